/*
 * balance - decides where in the sorted output each part begins.
 *
 * Unless a file or a sampler has settled it, that waits until mapping ends, when the size of every
 * bucket is known exactly. Only the buckets that a boundary falls in then need a closer look.
 */
#ifndef TERAPIPE_BALANCE_H
#define TERAPIPE_BALANCE_H

#include "launch/flow/shuffle.h"

/* Before the row that comes after so many rows, and bytes, of a bucket. */
struct position {
    uint32_t bucket;
    uint64_t rows;
    uint64_t bytes;
};

struct balance {
    struct position *starts; /* of each part, and then the end */
    struct bytes *cuts;      /* the key text at which each part after the first begins */
    bool cuts_unspelled;     /* so they are not known, though the starts are */
};

bool balance_parts(struct flow *flow, const struct shuffle *shuffle, struct balance *balance,
                   struct error *err);

/* The content of a partition file with the job's cuts. */
struct bytes partition_file_of(struct flow *flow, const struct bytes *cuts);

#endif
