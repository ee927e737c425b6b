/*
 * generator - the 100-byte records of Hadoop's TeraGen and of the Sort Benchmark's gensort.
 *
 * A record depends only on its number, so any process can make any range of them.
 */
#ifndef TERAPIPE_GENERATOR_H
#define TERAPIPE_GENERATOR_H

#include "common/base/bytes.h"

#define TERA_RECORD_BYTES 100
#define TERA_KEY_BYTES 10

enum generator_layout {
    GENERATOR_TERAGEN,
    GENERATOR_GENSORT, /* gensort's default: TeraGen's keys with other values */
    GENERATOR_ASCII,   /* gensort -a */
};

/*
 * Writes the records numbered from `first`, wrapping at 2^128. SLACK_BYTES must follow them in
 * `out`. With `skew` the keys are those of gensort -s. A call starts in well under a microsecond.
 */
void generate_records(enum generator_layout layout, bool skew, unsigned __int128 first,
                      size_t count, uint8_t *out);

/* Where TeraGen starts one of its maps. The first row of map number `maps` is `rows`. */
uint64_t teragen_first_row(uint64_t rows, uint32_t maps, uint32_t map);

#endif
