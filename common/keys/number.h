/*
 * number - the codes of -n and -h, exact at any length.
 *
 * The first byte of a number that is not negative gives its class:
 *
 *   NUMBER_ZERO             nothing follows
 *   NUMBER_SMALL            under 1: the zeros after the point, counted and inverted; the digits
 *   NUMBER_WORD + size      under 10^18: twice the whole part, plus 1 if the digits of a fraction
 *                           follow, in `size` bytes
 *   NUMBER_LARGE            the count of digits before the point; the digits
 *
 * A negative number is its magnitude inverted. Under -h a byte for the unit comes first.
 */
#ifndef TERAPIPE_NUMBER_H
#define TERAPIPE_NUMBER_H

#include "common/keys/decimal.h"

#define NUMBER_BOUND ((struct code_bound){1, 10})

enum {
    NUMBER_ZERO = 0x80,
    NUMBER_SMALL,
    NUMBER_WORD = NUMBER_SMALL,
    NUMBER_LARGE = NUMBER_WORD + 9,
};

/*
 * Writers with `strict` set are for CSV. They accept a plus sign and, without a unit, an exponent,
 * and return NULL unless the number is the whole text. Otherwise, as in GNU sort, a number ends at
 * the first byte that does not fit, and no number is zero. The text has no leading blanks.
 */
uint8_t *number_write_any(uint8_t *out, struct bytes text, bool strict, uint8_t flip);
uint8_t *number_write_human(uint8_t *out, struct bytes text, bool strict, bool fold, uint8_t flip);

/* The same as number_write_any, but an integer of up to 15 digits takes no call. */
ALWAYS_INLINE uint8_t *number_write(uint8_t *out, struct bytes text, bool strict, uint8_t flip)
{
    const bool negative = (text.size > 0) & (text.data[0] == '-');
    const uint8_t *const digits = text.data + negative;
    const size_t room = text.size - negative;
    const lanes loaded = lanes_load(digits);
    const size_t count = min_u64(lanes_digit_count(loaded), room);
    const uint64_t value = lanes_number(loaded, count);

    const bool goes_on =
        count < room && (strict || digits[count] == '.' || digits[count] == DECIMAL_GROUP_MARK);
    if (UNLIKELY(goes_on || count == LANE_COUNT || (strict && count == 0)))
        return number_write_any(out, text, strict, flip);

    /* Zero has size 0, and lies one class lower. Signs and zeros come at random: no branches. */
    const bool nonzero = value != 0;
    flip ^= (uint8_t) - (negative & nonzero);
    return code_put_sized(out, (uint8_t)(NUMBER_ZERO + nonzero), 2 * value, flip);
}

#endif
