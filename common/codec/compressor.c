#include "common/codec/compressor.h"

#include <assert.h>
#include <stdlib.h>

#include "common/codec/bgzf.h"
#include "common/codec/libraries.h"

enum {
    DEFLATE_LEVEL = 1,
    DEFLATE_WORK_BYTES = ISAL_DEF_LVL1_DEFAULT,
    ZSTD_LEVEL = 1,
    /* Leaves room in a block for data that deflate can only store. */
    BLOCK_PLAIN_BYTES = BGZF_MAX_BYTES - 256,
};

struct deflater {
    struct isal_zstream stream;
    uint8_t work[DEFLATE_WORK_BYTES];
};

struct compressor {
    enum codec codec;
    struct deflater *deflater;
    ZSTD_CCtx *zstd;
};

struct compressor *compressor_new(enum codec codec)
{
    struct compressor *compressor = memory_new(1, sizeof *compressor);
    compressor->codec = codec;
    if (codec == CODEC_GZIP)
        compressor->deflater = memory_new(1, sizeof *compressor->deflater);
    if (codec == CODEC_ZSTD) {
        compressor->zstd = ZSTD_createCCtx();
        if (!compressor->zstd)
            zstd_out_of_memory();
        ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
        ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_checksumFlag, 1);
    }
    return compressor;
}

static void add_bgzf_block(struct deflater *deflater, struct bytes plain, struct buffer *out)
{
    uint8_t *block = buffer_reserve(out, BGZF_MAX_BYTES);
    struct isal_zstream *stream = &deflater->stream;
    isal_deflate_stateless_init(stream);
    stream->level = DEFLATE_LEVEL;
    stream->level_buf = deflater->work;
    stream->level_buf_size = sizeof deflater->work;
    stream->gzip_flag = IGZIP_GZIP_NO_HDR;
    stream->end_of_stream = 1;
    stream->next_in = isal_input(plain);
    stream->avail_in = (uint32_t)plain.size;
    stream->next_out = block + BGZF_HEADER_BYTES;
    stream->avail_out = BGZF_MAX_BYTES - BGZF_HEADER_BYTES;
    const int status = isal_deflate_stateless(stream);
    assert(status == COMP_OK);
    (void)status;

    const size_t size = (size_t)(stream->next_out - block);
    memcpy(block, BGZF_HEADER_START, BGZF_SIZE_OFFSET);
    block[BGZF_SIZE_OFFSET] = (uint8_t)(size - 1);
    block[BGZF_SIZE_OFFSET + 1] = (uint8_t)((size - 1) >> 8);
    out->size += size;
}

static void add_zstd_frame(ZSTD_CCtx *zstd, struct bytes plain, struct buffer *out)
{
    const size_t room = ZSTD_compressBound(plain.size);
    const size_t size =
        ZSTD_compress2(zstd, buffer_reserve(out, room), room, plain.data, plain.size);
    /* Given room for the worst case, only an allocation can fail. */
    if (ZSTD_isError(size))
        zstd_out_of_memory();
    out->size += size;
}

void compressor_add(struct compressor *compressor, struct bytes plain, struct buffer *out)
{
    if (plain.size == 0)
        return;
    switch (compressor->codec) {
    case CODEC_NONE:
        buffer_append(out, plain.data, plain.size);
        break;
    case CODEC_GZIP:
        for (size_t done = 0; done < plain.size; done += BLOCK_PLAIN_BYTES) {
            const struct bytes rest = {plain.data + done, plain.size - done};
            add_bgzf_block(compressor->deflater, bytes_prefix(rest, BLOCK_PLAIN_BYTES), out);
        }
        break;
    case CODEC_ZSTD:
        add_zstd_frame(compressor->zstd, plain, out);
        break;
    }
}

void compressor_end_file(struct compressor *compressor, struct buffer *out)
{
    /* Readers of BGZF look for exactly this spelling of an empty block. */
    static const char LAST_BLOCK[] = BGZF_HEADER_START "\x1b\0\x03\0\0\0\0\0\0\0\0\0";

    if (compressor->codec == CODEC_GZIP)
        buffer_append(out, LAST_BLOCK, sizeof LAST_BLOCK - 1);
    if (compressor->codec == CODEC_ZSTD)
        add_zstd_frame(compressor->zstd, bytes_of(""), out);
}

void compressor_free(struct compressor *compressor)
{
    if (!compressor)
        return;
    free(compressor->deflater);
    ZSTD_freeCCtx(compressor->zstd);
    free(compressor);
}
