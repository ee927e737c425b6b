#include "common/records/amount.h"

#include <endian.h>

#include "common/base/text.h"

#define SHOWN_BYTES 80 /* of a bad value, in its error */

/* Far more than the digits of any record can offset, and far less than overflows. */
#define EXPONENT_CAP ((int64_t)1 << 40)

typedef unsigned __int128 uint128;

/* A number as it is being read: magnitude * 10^exponent. */
struct reading {
    const uint8_t *next;
    const uint8_t *end;
    uint128 magnitude;
    int64_t exponent;
    bool negative;
    bool too_long;
};

static uint128 power_of_ten(unsigned exponent)
{
    static const uint64_t powers[] = {1,      10,      100,      1000,      10000,
                                      100000, 1000000, 10000000, 100000000, 1000000000};
    uint128 power = powers[exponent % 10];
    for (; exponent >= 10; exponent -= 10)
        power *= 10000000000;
    return power;
}

static uint128 magnitude_of(struct amount amount)
{
    return amount.digits < 0 ? -(uint128)amount.digits : (uint128)amount.digits;
}

static struct amount amount_of(uint128 magnitude, bool negative, uint8_t scale)
{
    return (struct amount){negative ? -(__int128)magnitude : (__int128)magnitude, scale};
}

/* 0 for 0. */
static unsigned count_digits(uint128 magnitude)
{
    const uint64_t high = (uint64_t)(magnitude >> 64);
    const uint64_t low = (uint64_t)magnitude;
    const int bits = high ? 128 - __builtin_clzll(high) : 64 - __builtin_clzll(low | 1);
    const unsigned least = (unsigned)bits * 1233 >> 12; /* log10(2) is nearly 1233 / 4096 */
    return least + (magnitude >= power_of_ten(least));
}

static struct bytes trim(struct bytes text)
{
    if (text.size > 0 && text.data[text.size - 1] == '\r')
        text.size--;
    while (text.size > 0 && (text.data[text.size - 1] == ' ' || text.data[text.size - 1] == '\t'))
        text.size--;
    while (text.size > 0 && (text.data[0] == ' ' || text.data[0] == '\t'))
        text = (struct bytes){text.data + 1, text.size - 1};
    return text;
}

static bool skip(struct reading *reading, uint8_t byte)
{
    const bool present = reading->next < reading->end && *reading->next == byte;
    reading->next += present;
    return present;
}

static bool at_digit(const struct reading *reading)
{
    return reading->next < reading->end && *reading->next >= '0' && *reading->next <= '9';
}

/* True for a minus. */
static bool read_sign(struct reading *reading)
{
    return !skip(reading, '+') && skip(reading, '-');
}

/* Appends a run of digits to the magnitude, and returns its length. */
static inline int64_t read_digits(struct reading *reading)
{
    const uint128 no_room = power_of_ten(AMOUNT_DIGITS - 1);
    const uint8_t *first = reading->next;
    for (; at_digit(reading); reading->next++) {
        reading->too_long |= reading->magnitude >= no_room;
        reading->magnitude = reading->magnitude * 10 + (unsigned)(*reading->next - '0');
    }
    return reading->next - first;
}

static bool read_exponent(struct reading *reading)
{
    const bool negative = read_sign(reading);
    if (!at_digit(reading))
        return false;

    int64_t exponent = 0;
    for (; at_digit(reading); reading->next++)
        if (exponent < EXPONENT_CAP)
            exponent = exponent * 10 + (*reading->next - '0');
    reading->exponent += negative ? -exponent : exponent;
    return true;
}

/* False unless all of the text is one number. */
static bool read_number(struct reading *reading)
{
    reading->negative = read_sign(reading);
    const int64_t whole = read_digits(reading);
    const int64_t decimals = skip(reading, '.') ? read_digits(reading) : 0;
    if (whole + decimals == 0)
        return false;

    reading->exponent = -decimals;
    if ((skip(reading, 'e') || skip(reading, 'E')) && !read_exponent(reading))
        return false;
    return reading->next == reading->end;
}

/* Turns a positive exponent into digits. False if the number is too long for an amount. */
static bool write_out(struct reading *reading)
{
    if (reading->too_long || reading->exponent < -AMOUNT_DIGITS)
        return false;
    if (reading->exponent <= 0)
        return true;

    if (reading->magnitude > 0) {
        if (count_digits(reading->magnitude) + reading->exponent > AMOUNT_DIGITS)
            return false;
        reading->magnitude *= power_of_ten((unsigned)reading->exponent);
    }
    reading->exponent = 0;
    return true;
}

static bool refuse(struct bytes text, const char *cause, struct error *err)
{
    struct buffer shown = {0};
    error_format(err, 0, "'%s%s' %s", text_printable(&shown, bytes_prefix(text, SHOWN_BYTES)),
                 text.size > SHOWN_BYTES ? "..." : "", cause);
    buffer_free(&shown);
    return false;
}

bool amount_parse(struct bytes text, struct amount *amount, struct error *err)
{
    text = trim(text);
    if (text.size == 0) {
        *amount = (struct amount){0};
        return true;
    }

    struct reading reading = {.next = text.data, .end = text.data + text.size};
    if (!read_number(&reading))
        return refuse(text, "is not a number", err);
    if (!write_out(&reading))
        return refuse(text, "has more than 38 digits when written out", err);
    *amount = amount_of(reading.magnitude, reading.negative, (uint8_t)-reading.exponent);
    return true;
}

bool amount_add_rescaling(struct amount *total, struct amount addend)
{
    const struct amount coarse = total->scale < addend.scale ? *total : addend;
    const struct amount fine = total->scale < addend.scale ? addend : *total;

    /* Unsigned, since a term too large for 127 bits may still cancel down to a sum that fits. */
    uint128 scaled;
    if (__builtin_mul_overflow(magnitude_of(coarse), power_of_ten(fine.scale - coarse.scale),
                               &scaled))
        return false;

    __int128 sum;
    const bool overflow = coarse.digits < 0 ? __builtin_sub_overflow(fine.digits, scaled, &sum)
                                            : __builtin_add_overflow(fine.digits, scaled, &sum);
    if (overflow || !amount_digits_fit(sum))
        return false;
    *total = (struct amount){sum, fine.scale};
    return true;
}

int amount_compare(struct amount a, struct amount b)
{
    if (a.scale == b.scale)
        return (a.digits > b.digits) - (a.digits < b.digits);

    uint8_t key_a[AMOUNT_KEY_BYTES];
    uint8_t key_b[AMOUNT_KEY_BYTES];
    amount_descending_key(a, key_a);
    amount_descending_key(b, key_b);
    return memcmp(key_b, key_a, AMOUNT_KEY_BYTES);
}

size_t amount_format(struct amount amount, char *out)
{
    if (amount.scale == 0 && (uint128)amount.digits < 10) {
        *out = (char)('0' + amount.digits);
        return 1;
    }

    uint128 magnitude = magnitude_of(amount);
    const size_t digits = max_u64(count_digits(magnitude), amount.scale + 1U);
    const size_t size = (amount.digits < 0) + digits + (amount.scale > 0);

    *out = '-'; /* unless a digit takes its place */
    char *next = out + size;
    for (size_t place = 0; place < digits; place++) {
        if (place > 0 && place == amount.scale)
            *--next = '.';
        /* Dividing 64 bits by a constant is only a multiplication. */
        const uint128 rest = magnitude >> 64 ? magnitude / 10 : (uint64_t)magnitude / 10;
        *--next = (char)('0' + (magnitude - rest * 10));
        magnitude = rest;
    }
    return size;
}

/*
 * The key is scientific notation: a byte for the sign and the place of the first digit, then the
 * digits padded to full length. It is built for a negative amount, where a larger magnitude comes
 * later, and inverted for a positive one.
 */
void amount_descending_key(struct amount amount, uint8_t *out)
{
    const uint128 magnitude = magnitude_of(amount);
    const unsigned digits = count_digits(magnitude);
    const unsigned place = magnitude > 0 ? AMOUNT_DIGITS + digits - amount.scale : 0;
    const uint128 padded = magnitude * power_of_ten(AMOUNT_DIGITS - digits);

    const uint64_t invert = amount.digits > 0 ? UINT64_MAX : 0;
    const uint64_t words[] = {htobe64((uint64_t)(padded >> 64) ^ invert),
                              htobe64((uint64_t)padded ^ invert)};
    out[0] = (uint8_t)((0x80 + place) ^ invert);
    memcpy(out + 1, words, sizeof words);
}
