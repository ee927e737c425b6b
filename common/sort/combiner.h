/*
 * combiner - a table of bounded size that merges equal strings before they are shuffled.
 *
 * For each distinct string it keeps the first record that had it, and a count or a sum.
 *
 * Call order: add until it takes less than it is given or stops paying, drain until that returns
 * false, and begin again. All that it does depends only on its arguments to new and on the strings
 * added since it was last empty, so a repeated task repeats its output.
 */
#ifndef TERAPIPE_COMBINER_H
#define TERAPIPE_COMBINER_H

#include "common/base/bytes.h"
#include "common/records/amount.h"

#define COMBINER_LEAST_BYTES KIB

struct combiner;

struct combined {
    struct batch strings;
    struct batch records;         /* each followed by its terminator, if those added were */
    const struct amount *amounts; /* the sums, or else the counts */
};

/*
 * The budget, of at least COMBINER_LEAST_BYTES, covers everything. Memory is touched only as it is
 * needed: 32 bytes to count a string of up to 15, and its size on top of that for a longer one.
 * Without keeps_records, each string is its own record. Without sums, each counts 1, in 64 bits.
 */
struct combiner *combiner_new(size_t budget_bytes, bool keeps_records, bool sums);

/*
 * Returns how many strings it took from the front: fewer than all if it is full or a sum would
 * overflow. If it takes none when empty, the first is too big for it and must go around it.
 * Reads records only if it keeps them and amounts only if it sums; otherwise they may be NULL.
 */
size_t combiner_add(struct combiner *combiner, const struct batch *strings,
                    const struct batch *records, const struct amount *amounts);

/*
 * Hands out up to about a thousand more entries, valid until the next call, in the order in which
 * their strings first came. Returns false when none is left, and the combiner is then empty.
 */
bool combiner_drain(struct combiner *combiner, struct combined *combined);

/*
 * False when the strings added since it was last empty repeat too rarely to be worth combining in
 * a table of this size. The caller should then drain it and go around it for a while.
 */
bool combiner_is_paying(const struct combiner *combiner);

/* Accepts NULL. */
void combiner_free(struct combiner *combiner);

#endif
