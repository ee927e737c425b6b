/*
 * amount - an exact decimal number, for counts and for sums of a column.
 *
 * An amount keeps the decimals it was written with, so 1.50 + 2.50 is 4.00. It has at most
 * AMOUNT_DIGITS digits, its decimals included. A count has scale 0, and a zeroed struct is 0.
 */
#ifndef TERAPIPE_AMOUNT_H
#define TERAPIPE_AMOUNT_H

#include "common/base/bytes.h"
#include "common/base/error.h"

#define AMOUNT_DIGITS 38
#define AMOUNT_TEXT_BYTES (AMOUNT_DIGITS + 3) /* "-0." may come before the digits */
#define AMOUNT_KEY_BYTES 17

/* The value is digits / 10^scale. */
struct amount {
    __int128 digits;
    uint8_t scale;
};

/*
 * Accepts such as 12, -0.50, +.5, 5. and 1.2E+05, with blanks around and a CR at the end.
 * Text with nothing else in it is 0.
 */
bool amount_parse(struct bytes text, struct amount *amount, struct error *err);

/* Whether the digits are few enough for an amount. */
static inline bool amount_digits_fit(__int128 digits)
{
    const __int128 limit = (__int128)10000000000000000000U * 10000000000000000000U;
    return digits > -limit && digits < limit;
}

/* The slow path of amount_add. */
bool amount_add_rescaling(struct amount *total, struct amount addend);

/* The sum has the larger scale. Returns false, leaving total as it was, if the sum does not fit. */
static inline bool amount_add(struct amount *total, struct amount addend)
{
    if (total->scale != addend.scale)
        return amount_add_rescaling(total, addend);

    __int128 sum;
    if (__builtin_add_overflow(total->digits, addend.digits, &sum) || !amount_digits_fit(sum))
        return false;
    total->digits = sum;
    return true;
}

/* Orders by value, so 1.5 equals 1.50. */
int amount_compare(struct amount a, struct amount b);

/* Writes at most AMOUNT_TEXT_BYTES, with no exponent and no NUL, and returns how many. */
size_t amount_format(struct amount amount, char *out);

/* Writes AMOUNT_KEY_BYTES that memcmp puts largest value first. Equal values give equal bytes. */
void amount_descending_key(struct amount amount, uint8_t *out);

#endif
