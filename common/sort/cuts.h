/* cuts - the strings that divide the key space into buckets. */
#ifndef TERAPIPE_CUTS_H
#define TERAPIPE_CUTS_H

#include "common/base/bytes.h"

#define CUT_LIMIT 30000

/* Cut i is the prefix and then suffix i. They rise strictly. */
struct cuts {
    struct bytes prefix;
    struct bytes *suffixes;
    size_t count;
};

/* Bucket 2i lies strictly below cut i, and bucket 2i + 1 holds the strings equal to it. */
static inline uint32_t cuts_bucket_count(const struct cuts *cuts)
{
    return 2 * (uint32_t)cuts->count + 1;
}

static inline bool bucket_is_one_string(uint32_t bucket)
{
    return bucket % 2 == 1;
}

#endif
