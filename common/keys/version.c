/*
 * The manual of GNU sort gives these rules. The empty name, ".", ".." and other names that start
 * with a dot come first, in that order. Names are compared without their suffixes (".tar.gz"), and
 * whole only if that is a tie. A comparison takes turns between a run of other bytes and a run of
 * digits, which counts as 0 if it is missing. Among other bytes a tilde is lowest, lower even than
 * the end of the run; then come letters, and then the rest.
 *
 * So a code is a byte for the kind of name, the stem, a byte that ends the stem, and the suffix.
 * Each other byte becomes its rank. Each number starts with a byte between the ranks of the tilde
 * and the letters, and thereby also ends the run before it.
 *
 * Most bytes turn into exactly one, so that sixteen are coded at once. A lone digit has a rank of
 * its own. In a number of up to seven, the first digit gives way to the length, and each other
 * holds itself and the one before. That takes seven ranks more than there are digits, so the bytes
 * from 0xf8 up, which UTF-8 never uses, share one rank and follow it.
 *
 * Comparing whole names after a tie needs no second copy of the stem. Tied stems differ at most in
 * their zeros, and that shows only where one has a final 0 that the other leaves out: "a0.b" is
 * below "a.b", as a number is below a dot. The byte that ends the stem records that.
 */
#include "common/keys/version.h"

#include "common/keys/decimal.h"

#define SHORT_NUMBER_DIGITS 7
#define FIRST_ESCAPED_BYTE 0xf8

enum {
    NAME_EMPTY = CODE_EMPTY,
    NAME_DOT,
    NAME_DOT_DOT,
    NAME_HIDDEN,
    NAME_ORDINARY
};

enum {
    RANK_TILDE,
    RANK_NUMBER,                         /* plus a lone digit */
    RANK_SHORT_NUMBER = RANK_NUMBER + 8, /* plus its length, from 2 up */
    RANK_LONG_NUMBER = RANK_SHORT_NUMBER + SHORT_NUMBER_DIGITS + 1,
    RANK_LETTERS,
    RANK_OTHERS = RANK_LETTERS + 52,
    RANK_ESCAPE = 0xff,
};

/* These follow a number, as no other number can, so they may share the numbers' ranks. */
enum {
    END_OF_NAME = RANK_NUMBER,
    END_OF_STEM_IN_DIGIT,
    END_OF_STEM
};

/* Digits have no rank. The other bytes close up around the digits, the letters and the tilde. */
INLINE_ALWAYS lanes ranks_of(lanes text)
{
    const lanes past_capitals = (lanes)(text > 'Z');
    const lanes letters = lanes_within(text | 0x20, 'a', 'z');
    const lanes of_letters = text - ('A' - RANK_LETTERS) - (past_capitals & ('a' - 'Z' - 1));
    const lanes of_others = text + RANK_OTHERS - ((lanes)(text > '9') & 10) - (past_capitals & 26) -
                            ((lanes)(text > 'z') & 26) - ((lanes)(text > '~') & 1);
    return lanes_choose(letters, of_letters, of_others & (lanes)(text != '~'));
}

static uint32_t extension_starts(lanes text)
{
    return lanes_bits(lanes_within(text | 0x20, 'a', 'z') | (lanes)(text == '~'));
}

/* Where the longest match of (\.[A-Za-z~][A-Za-z0-9~]*)*$ starts. */
static size_t find_suffix(struct bytes name)
{
    size_t suffix = name.size;
    for (size_t at = 0; at < name.size; at += LANE_COUNT) {
        const lanes text = lanes_load(name.data + at);
        const uint32_t present = (1U << min_u64(name.size - at, LANE_COUNT + 1)) - 1;
        uint32_t dots = lanes_bits((lanes)(text == '.')) & present >> 1;
        if (dots == 0 && suffix == name.size)
            continue;
        dots &= extension_starts(lanes_load(name.data + at + 1));
        const uint32_t fitting = dots | extension_starts(text) | lanes_digit_bits(text);
        const uint32_t misfits = (uint16_t)(present & ~fitting);

        /* The suffix starts at the first dot after the last byte that cannot be part of it. */
        const int after_misfits = 31 ^ __builtin_clz(2 * misfits + 1);
        const uint32_t later_dots = dots >> after_misfits << after_misfits;
        const size_t first = later_dots ? at + (size_t)__builtin_ctz(later_dots) : name.size;
        suffix = min_u64(misfits ? name.size : suffix, first);
    }
    return suffix;
}

/* How many digits there are from each lane on, up to eight. */
INLINE_ALWAYS lanes run_lengths(lanes digits)
{
    lanes lengths = digits & 1;
    lengths += digits & lanes_ahead(lengths, 1);
    lengths += (lanes)(lengths == 2) & lanes_ahead(lengths, 2);
    return lengths + ((lanes)(lengths == 4) & lanes_ahead(lengths, 4));
}

/* Deals with an escaped byte, needless zeros or a long number, and moves *at past that. */
static uint8_t *write_irregular(uint8_t *out, const uint8_t **at, const uint8_t *end)
{
    const uint8_t *const start = *at;
    if (!is_digit(*start)) {
        ++*at;
        return code_put(out, RANK_ESCAPE << 8 | *start, 2);
    }
    struct decimal number;
    *at += decimal_run(start, end);
    decimal_scan(&number, start, *at, false);
    if (number.exponent > SHORT_NUMBER_DIGITS) {
        *out = RANK_LONG_NUMBER;
        return decimal_write_large(out + 1, &number, 0);
    }
    *at -= max_u64((size_t)number.exponent, 1);
    return out;
}

/* Each turn starts outside a number, and stops short of one that it cannot see the end of. */
INLINE_ALWAYS uint8_t *write_runs(uint8_t *out, const uint8_t *at, const uint8_t *end)
{
    const bool ends_in_digit = at < end && is_digit(end[-1]);
    while (at < end) {
        const size_t room = (size_t)(end - at);
        const lanes text = lanes_load(at) & lanes_first(min_u64(room, LANE_COUNT));
        const lanes digits = lanes_within(text, '0', '9');
        const lanes values = text & 15;
        const lanes lengths = run_lengths(digits);
        const lanes later = lanes_behind(digits);
        const lanes lone = (lanes)(lengths == 1);
        const lanes of_first =
            lanes_choose(lone, values + RANK_NUMBER, lengths + RANK_SHORT_NUMBER);
        const lanes of_digits = lanes_choose(later, lanes_behind(values) << 4 | values, of_first);
        lanes_store(out, lanes_choose(digits, of_digits, ranks_of(text)));

        const uint32_t irregular = lanes_bits(((lanes)(text == '0') & ~later & ~lone) |
                                              (lanes)(lengths == SHORT_NUMBER_DIGITS + 1) |
                                              (lanes)(text >= FIRST_ESCAPED_BYTE));
        if (UNLIKELY(irregular != 0)) {
            const int regular = __builtin_ctz(irregular);
            at += regular;
            out = write_irregular(out + regular, &at, end);
            continue;
        }
        const size_t before_last_number = 32 - (size_t)__builtin_clz(lanes_bits(~digits));
        const size_t taken = room > LANE_COUNT ? before_last_number : room;
        out += taken;
        at += taken;
    }
    *out = RANK_NUMBER;
    return out + !ends_in_digit;
}

static uint8_t kind_of_name(struct bytes name)
{
    if (name.size == 0)
        return NAME_EMPTY;
    if (name.data[0] != '.')
        return NAME_ORDINARY;
    if (name.size == 1)
        return NAME_DOT;
    return name.size == 2 && name.data[1] == '.' ? NAME_DOT_DOT : NAME_HIDDEN;
}

uint8_t *version_write(uint8_t *out, struct bytes text, uint8_t flip)
{
    uint8_t *const code = out;
    const uint8_t kind = kind_of_name(text);
    *out++ = kind;
    if (kind >= NAME_HIDDEN) {
        const uint8_t *const end = text.data + text.size;
        const uint8_t *const suffix = text.data + find_suffix(text);
        out = write_runs(out, text.data, suffix);
        if (suffix < end) {
            const bool in_digit = suffix > text.data && is_digit(suffix[-1]);
            *out++ = in_digit ? END_OF_STEM_IN_DIGIT : END_OF_STEM;
            out = write_runs(out, suffix, end);
        }
        *out++ = END_OF_NAME;
    }
    return code_flip(code, out, flip);
}
