/*
 * number - the codes of -n and -h, exact at any length.
 *
 * A number that is not negative has a byte for how many digits its whole part has, at least one;
 * then those digits, up to 16, as one group; then any other digits in groups of nine. So a small
 * integer takes two bytes, and one of nine digits five.
 *
 * An exponent in CSV can stand for a billion zeros, so those are counted rather than written. A
 * long whole part has its length after the first byte. If the first group after "0." is all zeros,
 * the count of the zeros follows it, inverted.
 *
 * A negative number is its magnitude inverted. Under -h a byte for the unit comes first.
 */
#ifndef TERAPIPE_NUMBER_H
#define TERAPIPE_NUMBER_H

#include "common/keys/decimal.h"

#define NUMBER_BOUND ((struct code_bound){1, 8})

/* The first byte is this plus the length of the whole part. */
#define NUMBER_POSITIVE 0x80

/*
 * Writers with `strict` set are for CSV. They accept a plus sign and, without a unit, an exponent,
 * and return NULL unless the number is the whole text. Otherwise, as in GNU sort, a number ends at
 * the first byte that does not fit, and no number is zero. The text has no leading blanks.
 */
uint8_t *number_write_any(uint8_t *out, struct bytes text, bool strict, uint8_t flip);
uint8_t *number_write_human(uint8_t *out, struct bytes text, bool strict, bool fold, uint8_t flip);

/* Writes a whole part of up to 16 digits, given as by lanes_padded_number. */
static inline uint8_t *number_write_whole(uint8_t *out, uint64_t padded, size_t digits, bool more,
                                          uint64_t flips)
{
    *out = (uint8_t)((NUMBER_POSITIVE + digits) ^ flips);
    return decimal_write_group(out + 1, padded, digits, more, flips);
}

/* The same as number_write_any, but up to 15 digits before the point and 9 after take no call. */
INLINE_ALWAYS uint8_t *number_write(uint8_t *out, struct bytes text, bool strict, uint8_t flip)
{
    const size_t negative = starts_with(text, '-');
    const uint8_t *const digits = text.data + negative;
    const size_t room = text.size - negative;
    const lanes loaded = lanes_load(digits);
    const size_t count = min_u64(lanes_digit_count(loaded), room);
    const uint64_t whole = lanes_padded_number(loaded, count);

    /* Only a lone 0 without a sign may start with 0. Zeros come at random, so that is one branch.
     */
    const size_t excess_zero = ((size_t)(digits[0] ^ '0') - 1) & (1 - count - negative);
    if (UNLIKELY(count == 0 || count == LANE_COUNT || excess_zero >> 63))
        return number_write_any(out, text, strict, flip);

    const uint64_t flips = code_flips(flip) ^ -negative;
    if (count == room ||
        (!strict && digits[count] != '.' && digits[count] != DECIMAL_THOUSANDS_MARK))
        return number_write_whole(out, whole, count, false, flips);

    const lanes after_point = lanes_load(digits + count + 1);
    const size_t places = min_u64(lanes_digit_count(after_point), room - count - 1);
    if (digits[count] != '.' || places > DECIMAL_GROUP_DIGITS ||
        (strict && count + 1 + places < room))
        return number_write_any(out, text, strict, flip);
    const uint64_t fraction = lanes_padded_number(after_point, places);
    out = number_write_whole(out, whole, count, fraction != 0, flips);
    uint8_t *const end = decimal_write_group(out, fraction, DECIMAL_GROUP_DIGITS, false, flips);
    return fraction != 0 ? end : out;
}

#endif
