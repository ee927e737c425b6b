/*
 * Two texts are equal under -g if they round to one long double, so the code must be that of the
 * rounded binary value, and strtold takes a hundred nanoseconds or more to find it.
 *
 * For up to 19 digits we multiply them by a power of ten that is known to nearly 128 bits. The
 * product has more bits than a long double, and a known error. Unless it lies within that error of
 * the midpoint between two long doubles, it rounds as the true value does. Everything else (such
 * near ties, more digits, huge exponents, hexadecimal, infinity, NaN) is left to strtold.
 *
 * The first byte of a code gives its class. For a finite number it also starts the binary exponent,
 * which the mantissa follows without its leading one. A negative number is its magnitude inverted.
 */
#include "common/keys/general.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/keys/decimal.h"

/* Covers all that a double can print. */
#define POWER_LIMIT 350
#define EXPONENT_BIAS (LDBL_MANT_DIG - LDBL_MIN_EXP)
#define MANTISSA_BYTES ((size_t)(LDBL_MANT_DIG + 7) / 8)

/* The x87 format is padded to the size of its type. */
#define VALUE_BYTES (LDBL_MANT_DIG == 64 ? 10 : sizeof(long double))

enum {
    CLASS_NO_NUMBER = CODE_EMPTY,
    CLASS_NAN,
    CLASS_ZERO = 0x80,
    CLASS_FINITE, /* and up, by the exponent */
    CLASS_INFINITE = 0xf0,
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

/* Rounds digits * 10^scale, not zero, as strtold would, or returns false if that is in doubt. */
static bool round_quickly(uint64_t digits, int64_t scale, const struct general_powers *powers,
                          struct binary *rounded)
{
    if (llabs(scale) > POWER_LIMIT)
        return false;
    const struct binary power = powers->of_ten[POWER_LIMIT + scale];
    const int shift = __builtin_clzll(digits);
    digits <<= shift;

    uint128 product = (uint128)digits * (uint64_t)(power.mantissa >> 64) +
                      ((uint128)digits * (uint64_t)power.mantissa >> 64);
    const uint64_t short_by_a_bit = (uint64_t)(~product >> 127);
    product += product & -(uint128)short_by_a_bit;
    rounded->exponent = power.exponent + 64 - shift - (int)short_by_a_bit;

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

INLINE_ALWAYS uint8_t *write_binary(uint8_t *out, struct binary value, uint8_t flip)
{
    const uint64_t flips = code_flips(flip);
    const uint64_t exponent = (uint64_t)(value.exponent + EXPONENT_BIAS) + (CLASS_FINITE << 9);
    out = code_put(out, exponent >> 1 ^ flips, 2);
    code_put(out, ((uint64_t)(value.mantissa >> 64) ^ ~exponent << 63) ^ flips, 8);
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

/* The value of a run of up to DECIMAL_WORD_DIGITS digits. */
INLINE_ALWAYS uint64_t run_value(const uint8_t *digits, size_t count)
{
    /* Doubles print with 15 to 17 digits, so a branch at 16 would be a toss-up. */
    if (count <= 12)
        return lanes_number(lanes_load(digits), count);
    return lanes_number(lanes_load(digits), 8) * decimal_powers[count - 8] +
           lanes_number(lanes_load(digits + 8), count - 8);
}

uint8_t *general_write(uint8_t *out, struct bytes text, const struct general_powers *powers,
                       bool strict, uint8_t flip)
{
    const uint8_t *const end = text.data + text.size;
    const size_t negative = starts_with(text, '-');
    const uint8_t *const whole = text.data + (negative | starts_with(text, '+'));
    const size_t count = decimal_run(whole, end);
    const uint8_t *const fraction =
        whole + count + starts_with(bytes_between(whole + count, end), '.');
    const size_t places = decimal_run(fraction, end);
    int64_t scale = -(int64_t)places;
    const uint8_t *const rest = decimal_scan_exponent(&scale, fraction + places, end);
    if (count + places == 0 || !rest || (rest < end && (strict || (*rest | 0x20) == 'x')))
        return write_slowly(out, text, strict, flip);

    uint64_t digits;
    if (count + places <= DECIMAL_WORD_DIGITS) {
        digits = run_value(whole, count) * decimal_powers[places] + run_value(fraction, places);
    } else {
        /* It may fit without the zeros at its ends. */
        struct decimal number;
        decimal_scan(&number, whole, end, false);
        if (number.count > DECIMAL_WORD_DIGITS)
            return write_slowly(out, text, strict, flip);
        scale += (int64_t)places + number.exponent - (int64_t)number.count;
        digits = decimal_take(&number, number.count);
    }
    if (digits == 0)
        return write_class(out, CLASS_ZERO, flip);
    struct binary value;
    if (!round_quickly(digits, scale, powers, &value))
        return write_slowly(out, text, strict, flip);
    return write_binary(out, value, flip ^ (uint8_t)-negative);
}
