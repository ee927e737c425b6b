#include "common/records/tally.h"

#include <assert.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "digits are stored as they lie in memory");

typedef unsigned __int128 uint128;

size_t tally_write_wide(uint8_t *out, struct amount amount)
{
    const uint128 doubled = (uint128)amount.digits << 1;
    const uint128 folded = amount.digits < 0 ? ~doubled : doubled;
    const uint64_t high = (uint64_t)(folded >> 64);
    const int top_bit =
        high ? 127 - __builtin_clzll(high) : 63 - __builtin_clzll((uint64_t)folded | 1);

    out[0] = (uint8_t)(TALLY_WIDE + top_bit / 8);
    out[1] = amount.scale;
    memcpy(out + 2, &folded, sizeof folded);
    return tally_amount_bytes(out[0]);
}

struct amount tally_read_wide(const uint8_t *stored)
{
    const size_t digit_bytes = (stored[0] & ~(size_t)TALLY_WIDE) + 1;
    uint128 folded;
    memcpy(&folded, stored + 2, sizeof folded);
    folded &= ~(uint128)0 >> 8 * (sizeof folded - digit_bytes);
    return (struct amount){(__int128)(folded & 1 ? ~(folded >> 1) : folded >> 1), stored[1]};
}

/* Returns how many bytes spell the size, or 0 if tally_write would not have spelled it so. */
static size_t read_size(const uint8_t *stored, size_t *size)
{
    *size = 0;
    for (size_t used = 1; used <= TALLY_MOST_SIZE_BYTES; used++) {
        const uint8_t byte = stored[used - 1];
        *size |= (size_t)(byte & 0x7f) << 7 * (used - 1);
        if (byte < 0x80)
            return used == tally_size_bytes(*size) ? used : 0;
    }
    return 0;
}

static bool is_wide_amount(const uint8_t *stored)
{
    const struct amount amount = tally_read_wide(stored);
    return amount.scale <= AMOUNT_DIGITS && amount_digits_fit(amount.digits);
}

struct scan tally_scan(struct bytes text, struct span *spans, size_t capacity)
{
    struct scan scan = {.fault = SCAN_OK};
    while (scan.count < capacity && scan.consumed < text.size) {
        size_t size = text.data[scan.consumed];
        const size_t size_bytes = size < 0x80 ? 1 : read_size(text.data + scan.consumed, &size);
        const size_t start = scan.consumed + size_bytes;
        if (size_bytes == 0 || start + size >= text.size)
            break;

        const uint8_t *amount = text.data + start + size;
        size_t end = start + size + 1;
        if (*amount >= TALLY_WIDE) {
            end = start + size + tally_amount_bytes(*amount);
            if (end > text.size || !is_wide_amount(amount))
                break;
        }
        spans[scan.count++] = (struct span){(uint32_t)start, (uint32_t)size};
        scan.consumed = end;
    }
    return scan;
}
