/* layout - how bytes divide into records. */
#ifndef TERAPIPE_LAYOUT_H
#define TERAPIPE_LAYOUT_H

#include "common/base/bytes.h"

/* Offsets within a batch have 32 bits, and a record is held whole with its sort string. */
#define RECORD_LIMIT_BYTES (256 * MIB)

enum layout_kind {
    LAYOUT_LINES, /* ended by the terminator */
    LAYOUT_FIXED, /* record_size bytes, of which the first key_size are the key */
    LAYOUT_CSV,   /* ended by a line feed outside quotes; also serves for TSV */
    LAYOUT_TALLY, /* a record with its count or sum, in scratch only: see tally.h */
};

struct layout {
    enum layout_kind kind;
    uint8_t terminator; /* lines: LF or NUL; CSV: LF */
    uint8_t separator;  /* CSV */
    uint32_t record_size;
    uint32_t key_size;
};

/* A record's span leaves out its terminator, which follows it in memory. A CSV row keeps its CR. */
static inline uint32_t layout_terminator_size(const struct layout *layout)
{
    return layout->kind == LAYOUT_LINES || layout->kind == LAYOUT_CSV;
}

/* What `count` counts. */
enum unit {
    UNIT_RECORDS,
    UNIT_WORDS,
    UNIT_CHARACTERS,
};

#endif
