/*
 * Two texts are equal under -g if they round to one long double, so the code must be that of the
 * rounded binary value, and strtold takes a hundred nanoseconds or more to find it.
 *
 * For up to 19 digits we multiply them by a power of ten that is known to nearly 128 bits. The
 * product has more bits than a long double, and a known error. Unless it lies within that error of
 * the midpoint between two long doubles, it rounds as the true value does. Everything else (such
 * near ties, more digits, huge exponents, hexadecimal, infinity, NaN) is left to strtold.
 *
 * The first byte of a code gives its class, and for everyday magnitudes the binary exponent too.
 * The mantissa follows. A negative number is its magnitude inverted.
 */
#include "common/keys/general.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/keys/decimal.h"

/* Covers all that a double can print. */
#define POWER_LIMIT 350
#define NEAR_EXPONENT_LIMIT 60
#define MANTISSA_BYTES ((size_t)(LDBL_MANT_DIG + 7) / 8)

/* The x87 format is padded to the size of its type. */
#define VALUE_BYTES (LDBL_MANT_DIG == 64 ? 10 : sizeof(long double))

enum {
    CLASS_NO_NUMBER = CODE_EMPTY,
    CLASS_NAN,
    CLASS_ZERO = 0x80,
    CLASS_TINY,
    CLASS_NEAR_ONE = CLASS_TINY + 1 + NEAR_EXPONENT_LIMIT,
    CLASS_HUGE = CLASS_NEAR_ONE + NEAR_EXPONENT_LIMIT + 1,
    CLASS_INFINITE,
};

typedef unsigned __int128 uint128;

/* The value is mantissa / 2^128 * 2^exponent, and the mantissa's top bit is set. */
struct binary {
    uint128 mantissa;
    int exponent;
};

/* Each step away from 10^0 rounds down by less than 4 in the last place of any later mantissa. */
struct general_powers {
    struct binary of_ten[2 * POWER_LIMIT + 1];
};

static struct binary times_ten(struct binary x)
{
    const uint128 five_quarters = x.mantissa + (x.mantissa >> 2);
    if (five_quarters > x.mantissa)
        return (struct binary){five_quarters, x.exponent + 3};
    return (struct binary){(x.mantissa >> 1) + (x.mantissa >> 3), x.exponent + 4};
}

static struct binary tenth(struct binary x)
{
    const uint128 fifth = x.mantissa / 5;
    const int shift = fifth >> 125 ? 2 : 3;
    return (struct binary){(fifth << shift) + (x.mantissa % 5 << shift) / 5,
                           x.exponent - 1 - shift};
}

struct general_powers *general_powers_new(void)
{
    struct general_powers *powers = memory_new(1, sizeof *powers);
    struct binary *const one = &powers->of_ten[POWER_LIMIT];
    *one = (struct binary){(uint128)1 << 127, 1};
    for (int i = 1; i <= POWER_LIMIT; i++) {
        one[i] = times_ten(one[i - 1]);
        one[-i] = tenth(one[1 - i]);
    }
    return powers;
}

/* Rounds a number other than zero as strtold would, or returns false if that is in doubt. */
static bool round_quickly(struct decimal number, const struct general_powers *powers,
                          struct binary *rounded)
{
    const int64_t scale = number.exponent - (int64_t)number.count;
    if (number.count > DECIMAL_WORD_DIGITS || llabs(scale) > POWER_LIMIT)
        return false;
    const struct binary power = powers->of_ten[POWER_LIMIT + scale];
    uint64_t digits = decimal_take(&number, number.count);
    const int shift = __builtin_clzll(digits);
    digits <<= shift;

    uint128 product = (uint128)digits * (uint64_t)(power.mantissa >> 64) +
                      ((uint128)digits * (uint64_t)power.mantissa >> 64);
    const bool short_by_a_bit = product >> 127 == 0;
    product += product & -(uint128)short_by_a_bit;
    rounded->exponent = power.exponent + 64 - shift - short_by_a_bit;

    const uint128 unit = (uint128)1 << (128 - LDBL_MANT_DIG);
    const uint64_t error = 4 * (uint64_t)llabs(scale) + 4;
    if (((unit / 2 - product) & (unit - 1)) <= error)
        return false;
    rounded->mantissa = (product + unit / 2) & -unit;
    if (rounded->mantissa == 0)
        *rounded = (struct binary){(uint128)1 << 127, rounded->exponent + 1};
    return true;
}

static uint8_t *write_class(uint8_t *out, int class, uint8_t flip)
{
    *out = (uint8_t) class ^ flip;
    return out + 1;
}

ALWAYS_INLINE uint8_t *write_binary(uint8_t *out, struct binary value, uint8_t flip)
{
    const uint64_t flips = (uint64_t)(int8_t)flip;
    if (abs(value.exponent) <= NEAR_EXPONENT_LIMIT) {
        out = write_class(out, CLASS_NEAR_ONE + value.exponent, flip);
    } else {
        out = write_class(out, value.exponent < 0 ? CLASS_TINY : CLASS_HUGE, flip);
        out = code_put(out, (uint64_t)(value.exponent + 0x8000) ^ flips, 2);
    }
    code_put(out, (uint64_t)(value.mantissa >> 64) ^ flips, 8);
    code_put(out + 8, (uint64_t)value.mantissa ^ flips, 8);
    return out + MANTISSA_BYTES;
}

static uint8_t *write_long_double(uint8_t *out, long double value, uint8_t flip)
{
    if (isnan(value)) {
        /* GNU sort orders NaNs by their bytes in memory. */
        *out = CLASS_NAN;
        memcpy(out + 1, &value, VALUE_BYTES);
        return code_flip(out, out + 1 + VALUE_BYTES, flip);
    }
    if (value == 0)
        return write_class(out, CLASS_ZERO, flip);
    flip ^= (uint8_t) - (value < 0);
    if (isinf(value))
        return write_class(out, CLASS_INFINITE, flip);
    struct binary parts;
    parts.mantissa = (uint128)(frexpl(fabsl(value), &parts.exponent) * 0x1p128L);
    return write_binary(out, parts, flip);
}

/* The program never leaves the C locale, so the point is '.'. */
static uint8_t *write_slowly(uint8_t *out, struct bytes text, bool strict, uint8_t flip)
{
    char *const copy = memcpy(out, text.data, text.size);
    copy[text.size] = '\0';
    char *end;
    const long double value = strtold(copy, &end);
    if (strict && end != copy + text.size)
        return NULL;
    if (end == copy)
        return write_class(out, CLASS_NO_NUMBER, flip);
    return write_long_double(out, value, flip);
}

uint8_t *general_write(uint8_t *out, struct bytes text, const struct general_powers *powers,
                       bool strict, uint8_t flip)
{
    const uint8_t *const end = text.data + text.size;
    const uint8_t first = text.size > 0 ? text.data[0] : 0;
    const bool negative = first == '-';
    struct decimal number;
    const uint8_t *rest =
        decimal_scan(&number, text.data + (negative | (first == '+')), end, false);
    rest = decimal_scan_exponent(&number, rest, end);

    if (number.found && rest && (rest == end || (!strict && (*rest | 0x20) != 'x'))) {
        struct binary value;
        if (number.count == 0)
            return write_class(out, CLASS_ZERO, flip);
        if (round_quickly(number, powers, &value))
            return write_binary(out, value, flip ^ (uint8_t)-negative);
    }
    return write_slowly(out, text, strict, flip);
}
