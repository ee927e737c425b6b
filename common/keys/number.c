#include "common/keys/number.h"

/* From this length on, the first byte only says that the length follows. */
#define LONG_WHOLE_DIGITS 100
#define NO_UNIT 0x80

INLINE_ALWAYS uint8_t *write_decimal(uint8_t *out, struct decimal number, bool negative,
                                     uint8_t flip)
{
    const int64_t exponent = number.count > 0 ? number.exponent : 0;
    flip ^= (uint8_t) - (negative & (number.count > 0));
    if (exponent >= LONG_WHOLE_DIGITS) {
        *out = (NUMBER_POSITIVE + LONG_WHOLE_DIGITS) ^ flip;
        return decimal_write_large(out + 1, &number, flip);
    }
    if (exponent > 0) {
        *out = (uint8_t)(NUMBER_POSITIVE + exponent) ^ flip;
        out = decimal_take_group(out + 1, &number, min_u64((size_t)exponent, LANE_COUNT), 0, flip);
        return decimal_write_digits(out, &number, flip);
    }

    *out = (NUMBER_POSITIVE + 1) ^ flip;
    out = decimal_take_group(out + 1, &number, 1, 1, flip);
    if (number.count == 0)
        return out;
    const size_t zeros = (size_t)-exponent;
    out = decimal_take_group(out, &number, DECIMAL_GROUP_DIGITS,
                             min_u64(zeros, DECIMAL_GROUP_DIGITS), flip);
    if (zeros >= DECIMAL_GROUP_DIGITS)
        out = code_put_sized(out, 0, zeros, (uint8_t)~flip);
    return decimal_write_digits(out, &number, flip);
}

INLINE_ALWAYS const uint8_t *scan_signed(struct decimal *number, bool *negative, struct bytes text,
                                         bool strict)
{
    const size_t minus = starts_with(text, '-');
    const size_t has_sign = minus | (strict ? starts_with(text, '+') : 0);
    *negative = minus;
    return decimal_scan(number, text.data + has_sign, text.data + text.size, !strict);
}

uint8_t *number_write_any(uint8_t *out, struct bytes text, bool strict, uint8_t flip)
{
    const uint8_t *const end = text.data + text.size;
    struct decimal number;
    bool negative;
    const uint8_t *rest = scan_signed(&number, &negative, text, strict);
    if (strict && (!number.found || decimal_scan_exponent(&number.exponent, rest, end) != end))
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
