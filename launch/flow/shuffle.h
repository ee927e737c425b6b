/* shuffle - the first half of a sort: sample the input, and map it into buckets. */
#ifndef TERAPIPE_SHUFFLE_H
#define TERAPIPE_SHUFFLE_H

#include "launch/flow/intake.h"

struct shuffle {
    struct receipt sample;  /* the one that was committed */
    struct totals *buckets; /* over all the splits */
    uint32_t bucket_count;
    uint64_t bytes;
    uint64_t weight;

    /* Private. */
    struct flow *flow;
    struct intake intake;
    size_t handed_out;
    size_t outstanding;
    uint64_t runs;
    uint64_t reducers;
    struct run_set *sets;
};

/* The shuffle must last, and stay in place, until the job ends: a map task may be done again. */
bool shuffle_run(struct shuffle *shuffle, struct flow *flow, struct error *err);
void shuffle_free(struct shuffle *shuffle);

/* Runs a sample task on the splits so far, as if the input had `input_bytes`. */
bool take_sample(struct flow *flow, const struct intake *intake, uint64_t input_bytes,
                 struct receipt *sample, struct error *err);

/* Of the buckets in a range. */
struct totals shuffle_totals(const struct shuffle *shuffle, struct bucket_range range);

/* The buckets from `first` that make one task, not reaching `end`. At least one. */
struct bucket_range shuffle_next_range(const struct shuffle *shuffle, uint32_t first, uint32_t end);

#endif
