/*
 * fields - finds where the fields of a record end.
 *
 * One comparison of 32 bytes yields a bit for each end among them, so a short field costs only the
 * clearing of a bit. Every function takes the same `splitting` and `has_slack`, best as constants.
 */
#ifndef TERAPIPE_FIELDS_H
#define TERAPIPE_FIELDS_H

#include "common/keys/cells.h"
#include "common/keys/code.h"

#define FIELD_WINDOW (2 * LANE_COUNT)

enum splitting {
    SPLIT_BLANKS,    /* a field is a run of blanks and then a run of other bytes */
    SPLIT_SEPARATOR, /* one byte lies between fields */
    SPLIT_CELLS,     /* the same, but not within quotes */
};

#define GROUP_RECORDS 64

/* A field in each of up to GROUP_RECORDS records, by offsets. Starts are one gap early. */
struct column {
    const uint8_t *base;
    const uint32_t *starts;
    const uint32_t *ends;
    uint32_t gap;
};

static inline struct bytes column_at(struct column column, size_t index)
{
    const uint32_t end = column.ends[index];
    return bytes_between(column.base + min_u64(column.starts[index] + column.gap, end),
                         column.base + end);
}

struct field_walk {
    struct bytes record;
    lanes separator;
    size_t window;     /* where the bytes that `ends` describes start */
    uint32_t ends;     /* those not yet passed; some may lie beyond the record */
    size_t next_start; /* of a cell */
};

/* How many bytes lie between the end of a field and the start of the next. */
static inline uint32_t field_gap(enum splitting splitting)
{
    return splitting != SPLIT_BLANKS;
}

INLINE_ALWAYS void field_look_at(struct field_walk *walk, size_t window, enum splitting splitting,
                                 bool has_slack)
{
    const uint8_t *text = walk->record.data + window;
    uint8_t padded[FIELD_WINDOW] = {0};
    if (!has_slack && walk->record.size - window < FIELD_WINDOW)
        text =
            window < walk->record.size ? memcpy(padded, text, walk->record.size - window) : padded;

    uint32_t bits = 0;
#pragma GCC unroll 2
    for (size_t at = 0; at < FIELD_WINDOW; at += LANE_COUNT) {
        const lanes next = lanes_load(text + at);
        const lanes matches = splitting == SPLIT_BLANKS
                                  ? (lanes)(next == ' ') | lanes_within(next, '\t', '\n')
                                  : (lanes)(next == walk->separator);
        bits |= lanes_bits(matches) << at;
    }
    if (splitting == SPLIT_BLANKS)
        bits &= ~(bits << 1 | (window == 0 || is_blank(walk->record.data[window - 1])));
    walk->window = window;
    walk->ends = bits;
}

INLINE_ALWAYS struct field_walk field_walk_start(struct bytes record, lanes separator,
                                                 enum splitting splitting, bool has_slack)
{
    struct field_walk walk = {.record = record, .separator = separator};
    field_look_at(&walk, 0, splitting, has_slack);
    return walk;
}

/* Passes `count` fields, at least one, and returns where the last ends. Missing ones are empty. */
INLINE_ALWAYS size_t field_skip(struct field_walk *walk, uint32_t count, enum splitting splitting,
                                bool has_slack)
{
    const size_t size = walk->record.size;
    size_t end;
    do {
        const size_t start = walk->next_start;
        if (splitting == SPLIT_CELLS && start < size && walk->record.data[start] == '"') {
            const struct bytes rest = {walk->record.data + start, size - start};
            field_look_at(walk, start + cell_quoted_size(rest), splitting, has_slack);
        }
        while (walk->ends == 0) {
            if (walk->window + FIELD_WINDOW >= size) {
                walk->next_start = size;
                return size;
            }
            field_look_at(walk, walk->window + FIELD_WINDOW, splitting, has_slack);
        }
        end = walk->window + (size_t)__builtin_ctz(walk->ends);
        walk->ends &= walk->ends - 1;
        walk->next_start = end + 1;
    } while (--count > 0);
    return min_u64(end, size);
}

#endif
