/*
 * Two texts are equal under -g if they round to one long double, so the code must be that of the
 * rounded binary value, and strtold takes a hundred nanoseconds or more to find it.
 *
 * For up to 19 digits we multiply them by a power of ten that is known to nearly 128 bits. The
 * product has more bits than a long double, and a known error. Unless it lies within that error of
 * the midpoint between two long doubles, it rounds as the true value does. Everything else (such
 * near ties, more digits, huge exponents, hexadecimal, infinity, NaN) is left to strtold.
 *
 * Finding the digits, adding them up and rounding are each a long chain of steps that wait for one
 * another. A column takes each stage for all its fields in turn, so that several chains overlap.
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
#define SCANNED_BYTES (2 * LANE_COUNT)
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
INLINE_ALWAYS bool round_quickly(uint64_t digits, int64_t scale,
                                 const struct general_powers *powers, struct binary *rounded)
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

/* What the stages learn about a text, which is digits * 10^scale unless it is `odd`. */
struct numeral {
    struct bytes text;
    const uint8_t *whole;
    size_t count; /* of the digits before the point */
    size_t places;
    const uint8_t *after_digits;
    uint64_t digits;
    int64_t scale;
    uint8_t sign_flip;
    bool odd;
};

INLINE_ALWAYS void find_digits(struct numeral *numeral, struct bytes text)
{
    const size_t negative = starts_with(text, '-');
    const size_t sign = negative | starts_with(text, '+');
    const uint64_t present = ((uint64_t)1 << min_u64(text.size, SCANNED_BYTES)) - 1;
    const uint64_t others = ~(decimal_digit_bits(text.data) & present);
    const size_t count = (size_t)__builtin_ctzll(others >> sign);
    const size_t point = sign + count;
    const size_t fraction =
        point + starts_with((struct bytes){text.data + point, text.size - point}, '.');
    const size_t places = (size_t)__builtin_ctzll(others >> fraction);

    numeral->text = text;
    numeral->whole = text.data + sign;
    numeral->count = count;
    numeral->places = places;
    numeral->after_digits = text.data + fraction + places;
    numeral->sign_flip = (uint8_t)-negative;
    numeral->odd = count + places == 0 || fraction + places >= SCANNED_BYTES;
}

INLINE_ALWAYS void find_scale(struct numeral *numeral, bool strict)
{
    const uint8_t *const end = numeral->text.data + numeral->text.size;
    numeral->scale = -(int64_t)numeral->places;
    const uint8_t *const rest = decimal_scan_exponent(&numeral->scale, numeral->after_digits, end);
    if (UNLIKELY(!rest || (rest < end && (strict || (*rest | 0x20) == 'x'))))
        numeral->odd = true;
}

/* Too many digits may yet fit without the zeros at their ends. */
static void add_up_trimmed(struct numeral *numeral)
{
    struct decimal number;
    decimal_scan(&number, numeral->whole, numeral->after_digits, false);
    numeral->odd |= number.count > DECIMAL_WORD_DIGITS;
    numeral->scale += (int64_t)numeral->places + number.exponent - (int64_t)number.count;
    numeral->digits = decimal_take(&number, min_u64(number.count, DECIMAL_WORD_DIGITS));
}

/* Sixteen digits from `from` on, passing over the point. */
INLINE_ALWAYS lanes load_digits(const struct numeral *numeral, size_t from)
{
    const lanes before_point =
        lanes_first(clamp_u64(numeral->count, from, from + LANE_COUNT) - from);
    return (lanes_load(numeral->whole + from) & before_point) |
           (lanes_load(numeral->whole + from + 1) & ~before_point);
}

INLINE_ALWAYS void add_up(struct numeral *numeral)
{
    /* Doubles print with 15 to 17 digits, so a branch at 16 would be a toss-up. */
    const size_t total = numeral->count + numeral->places;
    if (total <= 12)
        numeral->digits = lanes_number(load_digits(numeral, 0), total);
    else if (total <= DECIMAL_WORD_DIGITS)
        numeral->digits = lanes_number(load_digits(numeral, 0), 8) * decimal_powers[total - 8] +
                          lanes_number(load_digits(numeral, 8), total - 8);
    else
        add_up_trimmed(numeral);
}

INLINE_ALWAYS uint8_t *write_numeral(uint8_t *out, const struct numeral *numeral,
                                     const struct general_powers *powers, bool strict, uint8_t flip)
{
    if (!numeral->odd && numeral->digits == 0)
        return write_class(out, CLASS_ZERO, flip);
    struct binary value;
    if (UNLIKELY(numeral->odd || !round_quickly(numeral->digits, numeral->scale, powers, &value)))
        return write_slowly(out, numeral->text, strict, flip);
    return write_binary(out, value, flip ^ numeral->sign_flip);
}

uint8_t *general_write(uint8_t *out, struct bytes text, const struct general_powers *powers,
                       bool strict, uint8_t flip)
{
    struct numeral numeral;
    find_digits(&numeral, text);
    find_scale(&numeral, strict);
    add_up(&numeral);
    return write_numeral(out, &numeral, powers, strict, flip);
}

void general_write_column(uint8_t **outs, struct column column, size_t count,
                          const struct general_powers *powers, uint8_t flip)
{
    struct numeral numerals[GROUP_RECORDS];
    for (size_t i = 0; i < count; i++)
        find_digits(&numerals[i], without_leading_blanks(column_at(column, i)));
    for (size_t i = 0; i < count; i++)
        find_scale(&numerals[i], false);
    for (size_t i = 0; i < count; i++)
        add_up(&numerals[i]);
    for (size_t i = 0; i < count; i++)
        outs[i] = write_numeral(outs[i], &numerals[i], powers, false, flip);
}
