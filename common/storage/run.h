/*
 * run - a scratch file that holds one block of records for each bucket.
 *
 *     index    a struct block for each bucket, lowest first, little-endian
 *     blocks   highest bucket first
 *
 * Reducers work from the lowest bucket up, so what has served is always the file's tail, and
 * truncating frees it on any file system. Each entry of the index and each block has its own CRC.
 */
#ifndef TERAPIPE_RUN_H
#define TERAPIPE_RUN_H

#include "common/base/error.h"
#include "common/base/memory.h"
#include "common/protocol/task.h"
#include "common/sort/scatter.h"

struct block {
    uint64_t offset;
    uint32_t stored_size; /* less than size if the block is LZ4-compressed */
    uint32_t size;
    uint32_t records;
    uint32_t crc; /* of the records, uncompressed */
    uint32_t bucket;
    uint32_t entry_crc; /* of the fields above */
};

/* A run laid out for writing. Start from a zeroed struct, which is then reused. */
struct run_image {
    struct iovec *vectors;
    size_t vector_count;
    uint64_t size;
    struct block *index;
    struct buffer gathered;
    struct buffer compressed;
};

/* The image borrows the buckets' pages. */
void run_compose(struct run_image *image, const struct scattered *buckets, uint32_t bucket_count,
                 bool compress);
void run_image_free(struct run_image *image);

/* Reads a range of the index, and verifies it. `path` is for messages. */
bool run_read_index(int fd, const char *path, struct bucket_range range, struct block *blocks,
                    struct error *err);

/* Whether the entry is as it was written, and is this bucket's. */
bool block_is_sound(const struct block *block, uint32_t bucket);

/*
 * Fills `records` with the block's `size` bytes, or returns false if they are damaged. For a block
 * that is not compressed, `stored` must be `records` itself.
 */
bool block_unpack(const struct block *block, const uint8_t *stored, uint8_t *records);

static inline void totals_add(struct totals *sum, struct totals more)
{
    sum->records += more.records;
    sum->bytes += more.bytes;
    sum->checksum += more.checksum;
}

static inline struct totals block_totals(const struct block *block)
{
    return (struct totals){block->records, block->size, block->crc};
}

#endif
