#include "common/keys/number.h"

#define WORD_CLASS_DIGITS 18
#define NO_UNIT 0x80

ALWAYS_INLINE uint8_t *write_decimal(uint8_t *out, struct decimal number, bool negative,
                                     uint8_t flip)
{
    if (number.count == 0) {
        *out = NUMBER_ZERO ^ flip;
        return out + 1;
    }
    flip ^= (uint8_t)-negative;
    if (number.exponent > WORD_CLASS_DIGITS) {
        *out = NUMBER_LARGE ^ flip;
        return decimal_write_large(out + 1, number, flip);
    }
    if (number.exponent <= 0) {
        *out = NUMBER_SMALL ^ flip;
        out = code_put_sized(out + 1, 0, (uint64_t)-number.exponent, (uint8_t)~flip);
    } else {
        const uint64_t whole = decimal_take(&number, (size_t)number.exponent);
        out = code_put_sized(out, NUMBER_WORD, 2 * whole + (number.count > 0), flip);
    }
    return number.count > 0 ? decimal_write_digits(out, number, flip) : out;
}

ALWAYS_INLINE const uint8_t *scan_signed(struct decimal *number, bool *negative, struct bytes text,
                                         bool strict)
{
    const uint8_t first = text.size > 0 ? text.data[0] : 0;
    *negative = first == '-';
    const bool has_sign = *negative | (strict & (first == '+'));
    return decimal_scan(number, text.data + has_sign, text.data + text.size, !strict);
}

uint8_t *number_write_any(uint8_t *out, struct bytes text, bool strict, uint8_t flip)
{
    const uint8_t *const end = text.data + text.size;
    struct decimal number;
    bool negative;
    const uint8_t *rest = scan_signed(&number, &negative, text, strict);
    if (strict && (!number.found || decimal_scan_exponent(&number, rest, end) != end))
        return NULL;
    return write_decimal(out, number, negative, flip);
}

/* What may follow the letter of a unit, as in 4K, 4Ki, 4KB and 4KiB, or a bare number, as in 4B. */
static bool is_unit_ending(struct bytes rest, bool has_unit, bool fold)
{
    const uint8_t *at = rest.data;
    const uint8_t *const end = at + rest.size;
    at += has_unit && at < end && to_upper(*at) == 'I';
    at += at < end && (fold ? to_upper(*at) : *at) == 'B';
    return at == end;
}

uint8_t *number_write_human(uint8_t *out, struct bytes text, bool strict, bool fold, uint8_t flip)
{
    static const uint8_t unit_ranks[256] = {
        ['k'] = 1, ['K'] = 1, ['M'] = 2, ['G'] = 3, ['T'] = 4,
        ['P'] = 5, ['E'] = 6, ['Z'] = 7, ['Y'] = 8,
    };
    const uint8_t *const end = text.data + text.size;
    struct decimal number;
    bool negative;
    const uint8_t *rest = scan_signed(&number, &negative, text, strict);
    int rank = rest < end ? unit_ranks[fold ? to_upper(*rest) : *rest] : 0;
    if (strict &&
        !(number.found && is_unit_ending(bytes_between(rest + (rank > 0), end), rank > 0, fold)))
        return NULL;

    if (number.count == 0 || number.grouped)
        rank = 0;
    *out = (uint8_t)(NO_UNIT + (negative ? -rank : rank)) ^ flip;
    return write_decimal(out + 1, number, negative, flip);
}
