#include "common/storage/run.h"

#include <assert.h>
#include <lz4.h>
#include <stdlib.h>

#include "common/base/crc.h"
#include "common/base/file.h"

static_assert(sizeof(struct block) == 32 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
              "the index is written as it lies in memory");

/* A full pool, and the longest record on top of it. */
#define BLOCK_LIMIT_BYTES GIB

/* One byte of LZ4 stands for at most this many, so a short block cannot claim much memory. */
#define LZ4_BEST_RATIO 255

static uint32_t entry_crc(const struct block *block)
{
    return crc_extend(0, block, offsetof(struct block, entry_crc));
}

/* Appends the block to image->compressed, as it is if LZ4 cannot shrink it. Returns its size. */
static uint32_t compress_block(struct run_image *image, const struct scattered *bucket)
{
    image->gathered.size = 0;
    for (size_t i = 0; i < bucket->page_count; i++)
        buffer_append(&image->gathered, bucket->pages[i].iov_base, bucket->pages[i].iov_len);

    const int size = (int)bucket->bytes;
    uint8_t *out = buffer_reserve(&image->compressed, bucket->bytes);
    int stored =
        LZ4_compress_default((const char *)image->gathered.data, (char *)out, size, size - 1);
    if (stored <= 0) {
        memcpy(out, image->gathered.data, bucket->bytes);
        stored = size;
    }
    image->compressed.size += (size_t)stored;
    return (uint32_t)stored;
}

void run_compose(struct run_image *image, const struct scattered *buckets, uint32_t bucket_count,
                 bool compress)
{
    image->index = memory_resize(image->index, bucket_count, sizeof *image->index);
    image->size = bucket_count * sizeof *image->index;
    image->compressed.size = 0;
    image->vector_count = 0;
    APPEND(image->vectors, image->vector_count, (struct iovec){image->index, image->size});

    for (uint32_t number = bucket_count; number-- > 0;) {
        const struct scattered *bucket = &buckets[number];
        assert(bucket->bytes <= BLOCK_LIMIT_BYTES);
        struct block block = {.offset = image->size,
                              .stored_size = (uint32_t)bucket->bytes,
                              .size = (uint32_t)bucket->bytes,
                              .records = bucket->records,
                              .crc = bucket->crc,
                              .bucket = number};
        for (size_t i = 0; !compress && i < bucket->page_count; i++)
            APPEND(image->vectors, image->vector_count, bucket->pages[i]);
        if (compress && block.size > 0)
            block.stored_size = compress_block(image, bucket);
        block.entry_crc = entry_crc(&block);
        image->index[number] = block;
        image->size += block.stored_size;
    }
    if (compress)
        APPEND(image->vectors, image->vector_count, vector_of(buffer_bytes(&image->compressed)));
}

void run_image_free(struct run_image *image)
{
    free(image->vectors);
    free(image->index);
    buffer_free(&image->gathered);
    buffer_free(&image->compressed);
    *image = (struct run_image){0};
}

bool block_is_sound(const struct block *block, uint32_t bucket)
{
    return block->bucket == bucket && block->entry_crc == entry_crc(block) &&
           block->offset <= INT64_MAX && block->size <= BLOCK_LIMIT_BYTES &&
           block->stored_size <= block->size && block->records <= block->size &&
           block->size <= (uint64_t)block->stored_size * LZ4_BEST_RATIO;
}

bool run_read_index(int fd, const char *path, struct bucket_range range, struct block *blocks,
                    struct error *err)
{
    if (!file_read_at(fd, path, range.first * sizeof *blocks, blocks, range.count * sizeof *blocks,
                      err))
        return false;
    for (uint32_t i = 0; i < range.count; i++)
        if (!block_is_sound(&blocks[i], range.first + i))
            return error_set(err, "the index of %s is damaged", path);
    return true;
}

bool block_unpack(const struct block *block, const uint8_t *stored, uint8_t *records)
{
    if (block->stored_size < block->size &&
        LZ4_decompress_safe((const char *)stored, (char *)records, (int)block->stored_size,
                            (int)block->size) != (int)block->size)
        return false;
    return crc_extend(0, records, block->size) == block->crc;
}
