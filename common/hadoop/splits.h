/* splits - how Hadoop's FileInputFormat cuts local files, which decides what its samplers see. */
#ifndef TERAPIPE_HADOOP_SPLITS_H
#define TERAPIPE_HADOOP_SPLITS_H

#include "common/base/bytes.h"

struct hadoop_split {
    uint32_t file; /* an index into file_sizes */
    uint64_t offset;
    uint64_t size;
};

/* Only a tiny maximum size gives more splits than this, or an input of over 300 TB. */
#define HADOOP_SPLIT_LIMIT 10000000

/*
 * Cuts each file in turn, with no regard for records, into 32 MiB blocks or the nearest size from
 * min_bytes to max_bytes (0 for no maximum). An empty file gives one empty split.
 *
 * The caller frees the result. It is NULL only if there would be over HADOOP_SPLIT_LIMIT splits.
 */
struct hadoop_split *hadoop_splits(const uint64_t *file_sizes, size_t file_count,
                                   uint64_t min_bytes, uint64_t max_bytes, size_t *count);

#endif
