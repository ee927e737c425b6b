/*
 * spiller - finds each record's bucket and writes the buckets out as runs.
 *
 * This is the map step. Mappers use it on splits, and reducers on a bucket too big to sort.
 *
 * Call order: new; then begin, add any number of times, and finish, as often as wanted; free.
 */
#ifndef TERAPIPE_SPILLER_H
#define TERAPIPE_SPILLER_H

#include "common/records/amount.h"
#include "stages/work.h"

struct spiller;

/* The cuts must outlive it. */
struct spiller *spiller_new(struct work *work, const struct cuts *cuts, size_t pool_bytes);

/* The set's task, attempt and site say where the runs go. */
void spiller_begin(struct spiller *spiller, struct run_set set);

/* Stores each record, and the `trailing` bytes after it, in the bucket of its string. */
bool spiller_add(struct spiller *spiller, const struct batch *strings, const struct batch *records,
                 uint32_t trailing, struct error *err);

/* The same as tallies. Without amounts, each record counts 1. */
bool spiller_add_tallies(struct spiller *spiller, const struct batch *strings,
                         const struct batch *records, const struct amount *amounts,
                         struct error *err);

/* Gives the set, with its count of runs, and each bucket's totals until the next begin. */
bool spiller_finish(struct spiller *spiller, struct run_set *set, struct totals **buckets,
                    struct error *err);

/* Accepts NULL. */
void spiller_free(struct spiller *spiller);

#endif
