/* decimal - finds the parts of a number written in decimal digits, at any length. */
#ifndef TERAPIPE_DECIMAL_H
#define TERAPIPE_DECIMAL_H

#include "common/keys/code.h"

/* Any number of this many digits fits 64 bits. */
#define DECIMAL_WORD_DIGITS 19
#define DECIMAL_EXPONENT_LIMIT 999999999

/* A group of this many digits fills four bytes of a code. */
#define DECIMAL_GROUP_DIGITS 9

/* Moves a number of sixteen digits to the top of a word. */
#define DECIMAL_GROUP_SHIFT 10

/*
 * In the C locale GNU sort 9.1 takes this byte for a thousands separator under -n and -h, and skips
 * it anywhere before the point.
 */
#define DECIMAL_THOUSANDS_MARK 0x80

/* The value is 0.DIGITS times ten to the exponent. */
struct decimal {
    const uint8_t *digits; /* from the first that is not 0; a point or marks may lie among them */
    size_t count;          /* up to the last that is not 0, so none for zero */
    int64_t exponent;
    bool found;   /* whether there was any digit at all */
    bool grouped; /* whether any mark was skipped */
};

extern const uint64_t decimal_powers[DECIMAL_WORD_DIGITS + 1];

/* The bytes that a group of so many digits takes in a code. */
extern const uint8_t decimal_group_sizes[LANE_COUNT + 1];

/* One bit for each digit in two vectors, as doubles and 64-bit integers print with more than one.
 */
static inline uint32_t decimal_digit_bits(const uint8_t *text)
{
    return lanes_digit_bits(lanes_load(text)) | lanes_digit_bits(lanes_load(text + LANE_COUNT))
                                                    << LANE_COUNT;
}

static inline size_t decimal_run(const uint8_t *start, const uint8_t *end)
{
    const size_t most = (size_t)(end - start);
    size_t size = 0;
    size_t more;
    do {
        more = (size_t)__builtin_ctzll(~(uint64_t)decimal_digit_bits(start + size));
        size += more;
    } while (more == 2 * LANE_COUNT && size < most);
    return min_u64(size, most);
}

/* Reads DIGITS[.DIGITS], where either run may be empty, and returns where that ends. */
INLINE_ALWAYS const uint8_t *decimal_scan(struct decimal *number, const uint8_t *start,
                                          const uint8_t *end, bool skip_marks)
{
    *number = (struct decimal){0};
    const uint8_t *at = start;
    for (;; at++) {
        if (number->count == 0) {
            while (at < end && *at == '0')
                at++;
            number->digits = at;
        }
        const size_t run = decimal_run(at, end);
        number->count += run;
        at += run;
        if (!skip_marks || at == end || *at != DECIMAL_THOUSANDS_MARK)
            break;
        number->grouped = true;
    }
    number->exponent = (int64_t)number->count;
    number->found = at > start;

    if (at < end && *at == '.') {
        const uint8_t *const fraction = ++at;
        if (number->count == 0) {
            while (at < end && *at == '0')
                at++;
            number->digits = at;
            number->exponent = fraction - at;
        }
        const size_t run = decimal_run(at, end);
        number->count += run;
        at += run;
        number->found |= at > fraction;
    }

    if (number->count > 0)
        for (const uint8_t *last = at - 1; *last == '0' || !is_digit(*last); last--)
            number->count -= *last == '0';
    return at;
}

/*
 * Adds an exponent such as E+10 to the scale if one comes next, and returns where the number then
 * ends. Returns NULL for one past DECIMAL_EXPONENT_LIMIT.
 */
static inline const uint8_t *decimal_scan_exponent(int64_t *scale, const uint8_t *start,
                                                   const uint8_t *end)
{
    if (end - start < 2 || (*start | 0x20) != 'e')
        return start;
    const int64_t negative = start[1] == '-';
    const uint8_t *const digits = start + 1 + (negative | (start[1] == '+'));
    const uint8_t *at = digits;
    int64_t exponent = 0;
    for (; at < end && is_digit(*at); at++) {
        exponent = exponent * 10 + (*at - '0');
        if (exponent > DECIMAL_EXPONENT_LIMIT)
            return NULL;
    }
    *scale += (exponent ^ -negative) + negative; /* signs come at random */
    return at > digits ? at : start;
}

/* Removes up to DECIMAL_WORD_DIGITS leading digits and returns their value. Zeros follow the last.
 */
INLINE_ALWAYS uint64_t decimal_take(struct decimal *number, size_t wanted)
{
    size_t left = min_u64(wanted, number->count);
    const uint64_t padding = decimal_powers[wanted - left];
    number->count -= left;
    uint64_t value = 0;
    while (left > 0) {
        number->digits += !is_digit(*number->digits);
        const lanes text = lanes_load(number->digits);
        const size_t run = min_u64(lanes_digit_count(text), left);
        value = value * decimal_powers[run] + lanes_number(text, run);
        number->digits += run;
        left -= run;
    }
    return value * padding;
}

/*
 * Writes a group of 1 to 16 digits, given as by lanes_padded_number, and whether more follow. Such
 * values lie so far apart that their leading bytes tell them from each other, and from the points
 * halfway between them, which stand for "more". Sizing by the digits, and not by the exact value,
 * nearly halves the time that -n takes.
 */
static inline uint8_t *decimal_write_group(uint8_t *out, uint64_t padded, size_t digits, bool more,
                                           uint64_t flips)
{
    const uint64_t halfway = decimal_powers[LANE_COUNT - digits] << (DECIMAL_GROUP_SHIFT - 1);
    code_put(out, ((padded << DECIMAL_GROUP_SHIFT) + (halfway & -(uint64_t)more)) ^ flips,
             sizeof padded);
    return out + decimal_group_sizes[digits];
}

/* Takes and writes a group of that many digits, of which the first are `zeros`. */
INLINE_ALWAYS uint8_t *decimal_take_group(uint8_t *out, struct decimal *number, size_t digits,
                                          size_t zeros, uint8_t flip)
{
    const uint64_t padded =
        decimal_take(number, digits - zeros) * decimal_powers[LANE_COUNT - digits];
    return decimal_write_group(out, padded, digits, number->count > 0, code_flips(flip));
}

/* Writes all the digits that are left. */
INLINE_ALWAYS uint8_t *decimal_write_digits(uint8_t *out, struct decimal *number, uint8_t flip)
{
    while (number->count > 0)
        out = decimal_take_group(out, number, DECIMAL_GROUP_DIGITS, 0, flip);
    return out;
}

/* Writes a code for numbers with a positive exponent: that, and then the digits. */
INLINE_ALWAYS uint8_t *decimal_write_large(uint8_t *out, struct decimal *number, uint8_t flip)
{
    out = code_put_sized(out, 0, (uint64_t)number->exponent, flip);
    return decimal_write_digits(out, number, flip);
}

#endif
