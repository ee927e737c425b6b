#include "common/codec/members.h"

#include <stdlib.h>
#include <zstd.h>

#include "common/base/memory.h"
#include "common/codec/bgzf.h"

/* From RFC 8878, section 3.1. */
enum {
    FRAME_MAGIC_BYTES = 4,
    FRAME_HEADER_MAX_BYTES = 18,
    FRAME_CHECKSUM_BYTES = 4,
    FRAME_HAS_CHECKSUM = 0x04,
    FRAME_IS_SINGLE_SEGMENT = 0x20,
    SKIPPABLE_HEADER_BYTES = 8,
    BLOCK_HEADER_BYTES = 3,
    BLOCK_TYPE_REPEATED_BYTE = 1,
};

/* One read spans a BGZF block's end and the next header, or a frame's header and first block's. */
enum {
    WINDOW_BYTES = 32
};

struct walk {
    bool (*read_at)(void *context, uint64_t offset, void *out, size_t size);
    void *context;
    uint64_t file_size;
    uint64_t offset; /* of the next thing to read */
    uint64_t window_offset;
    size_t window_size;
    uint8_t window[WINDOW_BYTES];
};

/* Returns the next `size` bytes, valid until the next call, or NULL if they cannot be had. */
static const uint8_t *peek(struct walk *walk, size_t size)
{
    if (walk->offset + size > walk->file_size)
        return NULL;
    if (walk->offset + size > walk->window_offset + walk->window_size) {
        walk->window_offset = walk->offset;
        walk->window_size = min_u64(WINDOW_BYTES, walk->file_size - walk->offset);
        if (!walk->read_at(walk->context, walk->offset, walk->window, walk->window_size))
            return NULL;
    }
    return walk->window + (walk->offset - walk->window_offset);
}

static uint32_t little_endian(const uint8_t *bytes, size_t size)
{
    uint32_t value = 0;
    while (size > 0)
        value = value << 8 | bytes[--size];
    return value;
}

static bool take_number(struct walk *walk, size_t size, uint32_t *value)
{
    const uint8_t *bytes = peek(walk, size);
    if (!bytes)
        return false;
    *value = little_endian(bytes, size);
    walk->offset += size;
    return true;
}

static bool pass_bgzf_block(struct walk *walk, uint64_t *plain_size)
{
    static const char START[] = BGZF_HEADER_START;
    const uint8_t *header = peek(walk, BGZF_HEADER_BYTES);
    if (!header || memcmp(header, START, BGZF_TIME_OFFSET) != 0 ||
        memcmp(header + BGZF_EXTRA_OFFSET, START + BGZF_EXTRA_OFFSET,
               BGZF_SIZE_OFFSET - BGZF_EXTRA_OFFSET) != 0)
        return false;
    const uint32_t size = little_endian(header + BGZF_SIZE_OFFSET, 2) + 1;
    if (size < BGZF_HEADER_BYTES + BGZF_TRAILER_BYTES)
        return false;

    uint32_t stated_size;
    walk->offset += size - sizeof stated_size;
    if (!take_number(walk, sizeof stated_size, &stated_size))
        return false;
    *plain_size = stated_size;
    return stated_size <= BGZF_MAX_BYTES;
}

static size_t frame_header_bytes(uint8_t descriptor)
{
    static const uint8_t DICTIONARY_BYTES[] = {0, 1, 2, 4};
    const bool has_window = !(descriptor & FRAME_IS_SINGLE_SEGMENT);
    const unsigned size_code = descriptor >> 6;
    const size_t content_size_bytes = size_code == 0 && has_window ? 0 : 1U << size_code;
    return FRAME_MAGIC_BYTES + sizeof descriptor + has_window + DICTIONARY_BYTES[descriptor & 3] +
           content_size_bytes;
}

/* A frame does not state its compressed size, but each of its blocks does. */
static bool pass_zstd_blocks(struct walk *walk, uint64_t *most_plain_bytes)
{
    for (bool is_last = false; !is_last; *most_plain_bytes += ZSTD_BLOCKSIZE_MAX) {
        uint32_t header;
        /* Zeros would pass for empty blocks, and take a long time to. */
        if (!take_number(walk, BLOCK_HEADER_BYTES, &header) || header == 0)
            return false;
        is_last = header & 1;
        walk->offset += (header >> 1 & 3) == BLOCK_TYPE_REPEATED_BYTE ? 1 : header >> 3;
    }
    return true;
}

static bool pass_zstd_frame(struct walk *walk, uint64_t *plain_size)
{
    const uint8_t *header =
        peek(walk, min_u64(FRAME_HEADER_MAX_BYTES + BLOCK_HEADER_BYTES,
                           max_u64(SKIPPABLE_HEADER_BYTES, walk->file_size - walk->offset)));
    if (!header)
        return false;
    const uint32_t magic = little_endian(header, FRAME_MAGIC_BYTES);
    if ((magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START) {
        walk->offset += SKIPPABLE_HEADER_BYTES;
        walk->offset += little_endian(header + FRAME_MAGIC_BYTES, 4);
        *plain_size = 0;
        return true;
    }

    const uint8_t descriptor = header[FRAME_MAGIC_BYTES];
    const size_t header_size = frame_header_bytes(descriptor);
    walk->offset += header_size;
    if (magic != ZSTD_MAGICNUMBER || walk->offset > walk->file_size)
        return false;
    *plain_size = ZSTD_getFrameContentSize(header, header_size);
    if (*plain_size == ZSTD_CONTENTSIZE_UNKNOWN || *plain_size == ZSTD_CONTENTSIZE_ERROR)
        return false;

    uint64_t most_plain_bytes = 0;
    if (!pass_zstd_blocks(walk, &most_plain_bytes))
        return false;
    if (descriptor & FRAME_HAS_CHECKSUM)
        walk->offset += FRAME_CHECKSUM_BYTES;
    return *plain_size <= most_plain_bytes;
}

static bool pass_member(struct walk *walk, enum codec codec, uint64_t *plain_size)
{
    const bool is_member = (codec == CODEC_GZIP && pass_bgzf_block(walk, plain_size)) ||
                           (codec == CODEC_ZSTD && pass_zstd_frame(walk, plain_size));
    return is_member && walk->offset <= walk->file_size;
}

struct member_run *members_find(enum codec codec, uint64_t file_size, uint64_t run_plain_bytes,
                                bool (*read_at)(void *context, uint64_t offset, void *out,
                                                size_t size),
                                void *context, size_t *count)
{
    struct walk walk = {.read_at = read_at, .context = context, .file_size = file_size};
    struct member_run *runs = NULL;
    struct member_run run = {0};
    *count = 0;
    do {
        uint64_t plain_size;
        if (!pass_member(&walk, codec, &plain_size)) {
            free(runs);
            *count = 0;
            return NULL;
        }
        /* An empty member is not worth a run of its own. */
        if (plain_size > 0 && run.plain_size >= max_u64(run_plain_bytes, 1)) {
            APPEND(runs, *count, run);
            run = (struct member_run){.offset = run.offset + run.size,
                                      .plain_offset = run.plain_offset + run.plain_size};
        }
        run.size = walk.offset - run.offset;
        run.plain_size += plain_size;
    } while (walk.offset < file_size);
    APPEND(runs, *count, run);
    return runs;
}
