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

/* Digits have no rank. The others close up around the digits, the letters and the tilde. */
#define RANK(byte)                                                                                \
    ((byte) == '~'                    ? RANK_TILDE                                                \
     : (byte) >= 'A' && (byte) <= 'Z' ? RANK_LETTERS - 'A' + (byte)                               \
     : (byte) >= 'a' && (byte) <= 'z'                                                             \
         ? RANK_LETTERS + 26 - 'a' + (byte)                                                       \
         : RANK_OTHERS + (byte)-10 * ((byte) > '9') - 26 * ((byte) > 'Z') - 26 * ((byte) > 'z') - \
               ((byte) > '~'))
#define RANKS_4(byte)                                                           \
    (uint8_t) RANK(byte), (uint8_t)RANK((byte) + 1), (uint8_t)RANK((byte) + 2), \
        (uint8_t)RANK((byte) + 3)
#define RANKS_16(byte) RANKS_4(byte), RANKS_4((byte) + 4), RANKS_4((byte) + 8), RANKS_4((byte) + 12)
#define RANKS_64(byte) \
    RANKS_16(byte), RANKS_16((byte) + 16), RANKS_16((byte) + 32), RANKS_16((byte) + 48)

static const uint8_t ranks[256] = {RANKS_64(0), RANKS_64(64), RANKS_64(128), RANKS_64(192)};

static bool starts_extension(uint8_t byte)
{
    return is_letter(byte) || byte == '~';
}

/* Where the longest match of (\.[A-Za-z~][A-Za-z0-9~]*)*$ starts. */
static const uint8_t *find_suffix(const uint8_t *start, const uint8_t *end)
{
    const uint8_t *suffix = end;
    for (const uint8_t *at = end; at > start;) {
        at--;
        if (*at == '.' && at + 1 < suffix && starts_extension(at[1]))
            suffix = at;
        else if (!starts_extension(*at) && !is_digit(*at))
            break;
    }
    return suffix;
}

static uint8_t *write_long_run(uint8_t *out, const uint8_t *start, const uint8_t *end)
{
    struct decimal number;
    decimal_scan(&number, start, end, false);
    if (number.exponent <= WORD_NUMBER_DIGITS)
        return code_put_sized(out, RANK_NUMBER, decimal_take(&number, (size_t)number.exponent), 0);
    *out = RANK_LARGE_NUMBER;
    return decimal_write_large(out + 1, number, 0);
}

ALWAYS_INLINE uint8_t *write_runs(uint8_t *out, const uint8_t *at, const uint8_t *end)
{
    do {
        for (; at < end && !is_digit(*at); at++)
            *out++ = ranks[*at];
        const size_t run = decimal_run(at, end);
        if (UNLIKELY(run > LANE_COUNT))
            out = write_long_run(out, at, at + run);
        else
            out = code_put_sized(out, RANK_NUMBER, lanes_number(lanes_load(at), run), 0);
        at += run;
    } while (at < end);
    return out;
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
        const uint8_t *const suffix = find_suffix(text.data, end);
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
