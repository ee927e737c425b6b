/*
 * sample - strings drawn from the data, and the cut points that follow from them.
 *
 * Strings may be megabytes long and differ only near the end, so they are not kept whole. The first
 * is kept as a reference. Each other is kept as the length it shares with the reference and a short
 * tail from there on. A prefix that nearly all share then costs its size once, not once a string.
 */
#ifndef TERAPIPE_SAMPLE_H
#define TERAPIPE_SAMPLE_H

#include "common/base/memory.h"
#include "common/sort/cuts.h"

struct sample;

/* The budget is shared among about `expected_count` strings, and leaves out the reference. */
struct sample *sample_new(size_t budget_bytes, size_t expected_count);

/* Does nothing once the budget is spent. */
void sample_add(struct sample *sample, struct bytes string);

size_t sample_count(const struct sample *sample);

struct cut_wishes {
    size_t count;              /* cuts to draw from the sample, at most */
    const struct bytes *given; /* cuts to include as well, in order */
    size_t given_count;
    bool include_reference; /* whole, so that at least one string gets a bucket of its own */
};

/* Cuts that divide the sample evenly. A string that is frequent becomes a cut itself. */
struct cuts sample_cuts(const struct sample *sample, const struct cut_wishes *wishes,
                        struct arena *arena);

/* Accepts NULL. */
void sample_free(struct sample *sample);

#endif
