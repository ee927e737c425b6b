/*
 * descent - brings the records of a range of buckets into order, within a fixed amount of memory.
 *
 * A bucket that fits is read, and sorted in the cache. One whose strings are all equal is in order
 * already, and is streamed. Any other is sampled and mapped again, into private runs, and each of
 * its smaller buckets is treated in the same way. One sampled string is always a cut, and so leaves
 * the bucket: every level makes progress, whatever the data.
 */
#ifndef TERAPIPE_DESCENT_H
#define TERAPIPE_DESCENT_H

#include "stages/work.h"

/* Records in order. The next chunk may begin with the string that this one ends with. */
struct sorted {
    struct batch records;
    struct batch strings;
    const uint32_t *order;
    uint32_t bucket;   /* the job's */
    bool may_continue; /* false if the next chunk is sure to begin with a greater string */
};

struct sorted_sink {
    void *context;
    bool (*take)(void *context, const struct sorted *chunk, struct error *err);
};

struct descent;

/* The ordering and layout make the strings to sort by, and must outlive the descent. */
struct descent *descent_new(struct work *work, const struct ordering *ordering,
                            const struct layout *layout);

/* Adds what it takes in to the work's receipt. Every call must give the same sets. */
bool descent_run(struct descent *descent, const struct run_set *sets, size_t set_count,
                 struct bucket_range range, const struct sorted_sink *sink, struct error *err);

/* Accepts NULL. */
void descent_free(struct descent *descent);

#endif
