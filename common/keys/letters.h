/*
 * letters - the codes of keys that are read as text: plain, under -d, -f and -i, and as months.
 *
 * Text ends in a zero byte, so no byte of the text may become zero. A line lacks one value, its
 * terminator, and the bytes below that move up by one into the gap. A CSV cell can hold all 256
 * values, so there the bytes 0 and 1 become the pairs 1 1 and 1 2.
 */
#ifndef TERAPIPE_LETTERS_H
#define TERAPIPE_LETTERS_H

#include "common/keys/code.h"

#define LETTERS_LINE_BOUND ((struct code_bound){1, 1})
#define LETTERS_CELL_BOUND ((struct code_bound){2, 1})
#define LETTERS_MONTH_BOUND ((struct code_bound){0, 1})

#define LETTERS_ESCAPE 1

/* Applies -d, -f and -i among a key's flags. Needs room for the text's size, and slack after it. */
typedef struct bytes letter_filter(uint32_t flags, struct bytes text, uint8_t *room);

letter_filter *letters_choose_filter(void);

/* The text has no leading blanks. */
uint8_t *letters_write_month(uint8_t *out, struct bytes text, uint8_t flip);

uint8_t *letters_write_escaped(uint8_t *out, struct bytes text, bool fold, uint8_t flip);

static inline lanes letters_fold(lanes text)
{
    return text ^ (lanes_within(text, 'a', 'z') & 0x20);
}

/*
 * Every lane of `terminator` holds the layout's, and every lane of `flips` the flip. Works through
 * `sweep` bytes even if the text is shorter, which can make the end of the loop predictable.
 */
INLINE_ALWAYS uint8_t *letters_write_line(uint8_t *out, struct bytes text, size_t sweep,
                                          lanes terminator, bool fold, lanes flips)
{
    size_t at = 0;
    do {
        lanes next = lanes_load(text.data + at);
        if (fold)
            next = letters_fold(next);
        lanes_store(out + at, (next - (lanes)(next <= terminator)) ^ flips);
        at += LANE_COUNT;
    } while (at < max_u64(text.size, sweep));
    out[text.size] = flips[0];
    return out + text.size + 1;
}

INLINE_ALWAYS uint8_t *letters_write_cell(uint8_t *out, struct bytes text, bool fold, lanes flips)
{
    size_t at = 0;
    do {
        const lanes next = lanes_load(text.data + at);
        const uint32_t low = lanes_bits((lanes)(next <= LETTERS_ESCAPE));
        if (UNLIKELY(low != 0 && at + (size_t)__builtin_ctz(low) < text.size))
            return letters_write_escaped(out, text, fold, flips[0]);
        lanes_store(out + at, (fold ? letters_fold(next) : next) ^ flips);
        at += LANE_COUNT;
    } while (at < text.size);
    out[text.size] = flips[0];
    return out + text.size + 1;
}

#endif
