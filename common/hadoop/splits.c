#include "common/hadoop/splits.h"

#include "common/base/memory.h"

#define BLOCK_BYTES (32 * MIB)

/* A file's last split may be this many times the usual size. */
#define LAST_SPLIT_STRETCH 1.1

static uint64_t count_splits(uint64_t file_bytes, uint64_t split_bytes)
{
    const uint64_t whole = file_bytes / split_bytes;
    if (whole == 0)
        return 1;
    const uint64_t last_bytes = split_bytes + file_bytes % split_bytes;
    return whole + ((double)last_bytes / (double)split_bytes > LAST_SPLIT_STRETCH);
}

struct hadoop_split *hadoop_splits(const uint64_t *file_sizes, size_t file_count,
                                   uint64_t min_bytes, uint64_t max_bytes, size_t *count)
{
    const uint64_t split_bytes =
        max_u64(min_bytes, max_bytes != 0 ? min_u64(max_bytes, BLOCK_BYTES) : BLOCK_BYTES);

    *count = 0;
    size_t total = 0;
    for (size_t file = 0; file < file_count; file++) {
        const uint64_t pieces = count_splits(file_sizes[file], split_bytes);
        if (pieces > HADOOP_SPLIT_LIMIT - total)
            return NULL;
        total += pieces;
    }

    struct hadoop_split *splits = memory_new(total, sizeof *splits);
    for (uint32_t file = 0; file < file_count; file++) {
        const uint64_t last = (count_splits(file_sizes[file], split_bytes) - 1) * split_bytes;
        for (uint64_t offset = 0; offset < last; offset += split_bytes)
            splits[(*count)++] = (struct hadoop_split){file, offset, split_bytes};
        splits[(*count)++] = (struct hadoop_split){file, last, file_sizes[file] - last};
    }
    return splits;
}
