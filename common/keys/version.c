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
 * Comparing whole names after a tie needs no second copy of the stem. Tied stems differ at most in
 * their zeros, and that shows only where one has a final 0 that the other leaves out: "a0.b" is
 * below "a.b", as a number is below a dot. The byte that ends the stem records that.
 */
#include "common/keys/version.h"

#include "common/keys/decimal.h"

#define WORD_NUMBER_DIGITS 18

enum {
    NAME_EMPTY = CODE_EMPTY,
    NAME_DOT,
    NAME_DOT_DOT,
    NAME_HIDDEN,
    NAME_ORDINARY
};

enum {
    RANK_TILDE,
    RANK_NUMBER, /* plus its size, up to 8 */
    RANK_LARGE_NUMBER = RANK_NUMBER + 9,
    RANK_LETTERS,
    RANK_OTHERS = RANK_LETTERS + 52,
};

/* These follow a number, as no other number can, so they may share the numbers' ranks. */
enum {
    END_OF_NAME = RANK_NUMBER,
    END_OF_STEM_IN_DIGIT,
    END_OF_STEM
};

/* Digits have no rank. The other bytes close up around the digits, the letters and the tilde. */
static lanes ranks_of(lanes text)
{
    const lanes past_capitals = (lanes)(text > 'Z');
    const lanes letters = lanes_within(text | 0x20, 'a', 'z');
    const lanes of_letters = text - ('A' - RANK_LETTERS) - (past_capitals & ('a' - 'Z' - 1));
    const lanes of_others = text + RANK_OTHERS - ((lanes)(text > '9') & 10) - (past_capitals & 26) -
                            ((lanes)(text > 'z') & 26) - ((lanes)(text > '~') & 1);
    return (letters & of_letters) | (~letters & of_others & (lanes)(text != '~'));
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

static uint8_t *write_long_number(uint8_t *out, const uint8_t *start, const uint8_t *end)
{
    struct decimal number;
    decimal_scan(&number, start, end, false);
    if (number.exponent <= WORD_NUMBER_DIGITS)
        return code_put_sized(out, RANK_NUMBER, decimal_take(&number, (size_t)number.exponent), 0);
    *out = RANK_LARGE_NUMBER;
    return decimal_write_large(out + 1, &number, 0);
}

/* Each turn writes a run of other bytes and then a number, and mostly one load finds both. */
INLINE_ALWAYS uint8_t *write_runs(uint8_t *out, const uint8_t *at, const uint8_t *end)
{
    for (;;) {
        const size_t room = (size_t)(end - at);
        const lanes text = lanes_load(at);
        const uint32_t digits = lanes_digit_bits(text);
        const size_t others = min_u64((size_t)__builtin_ctz(digits | 1U << LANE_COUNT), room);
        lanes_store(out, ranks_of(text));
        out += others;
        at += others;
        if (others == LANE_COUNT)
            continue;

        size_t run = min_u64((size_t)__builtin_ctz(~(digits >> others)), room - others);
        if (UNLIKELY(others + run == LANE_COUNT))
            run = decimal_run(at, end);
        if (UNLIKELY(run > LANE_COUNT))
            out = write_long_number(out, at, at + run);
        else
            out = code_put_sized(out, RANK_NUMBER, lanes_number(lanes_load(at), run), 0);
        at += run;
        if (at == end)
            return out;
    }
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
