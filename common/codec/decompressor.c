/*
 * The libraries decode one member at a time. What lies between and after members follows the same
 * rules for both formats, and is decided here.
 */
#include "common/codec/decompressor.h"

#include <stdlib.h>

#include "common/codec/gzip_header.h"
#include "common/codec/libraries.h"

enum place {
    BETWEEN_MEMBERS,
    IN_MEMBER,
    IN_PADDING,
};

struct inflater {
    struct gzip_header header;
    struct inflate_state state;
};

struct decompressor {
    enum codec codec;
    enum place place;
    bool has_whole_member;
    bool lacks_end_marker; /* BGZF ends with an empty block, and the last was not one */
    struct inflater *inflater;
    ZSTD_DCtx *zstd;
};

struct decompressor *decompressor_new(enum codec codec)
{
    struct decompressor *decompressor = memory_new(1, sizeof *decompressor);
    decompressor->codec = codec;
    if (codec == CODEC_GZIP) {
        decompressor->inflater = memory_new(1, sizeof *decompressor->inflater);
        isal_inflate_init(&decompressor->inflater->state);
        decompressor->inflater->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
    }
    if (codec == CODEC_ZSTD) {
        decompressor->zstd = ZSTD_createDCtx();
        if (!decompressor->zstd)
            zstd_out_of_memory();
        /* Big archives are often written with --long=31, which the library refuses by default. */
        ZSTD_DCtx_setParameter(decompressor->zstd, ZSTD_d_windowLogMax,
                               ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    }
    return decompressor;
}

static const char *format_name(const struct decompressor *decompressor)
{
    return decompressor->codec == CODEC_GZIP ? "gzip" : "zstd";
}

static bool refuse_foreign_bytes(const struct decompressor *decompressor, struct error *err)
{
    if (decompressor->has_whole_member)
        return error_set(err, "garbage follows the %s data", format_name(decompressor));
    return error_set(err, "not in %s format", format_name(decompressor));
}

static void advance(struct bytes *input, size_t size)
{
    input->data += size;
    input->size -= size;
}

static void end_member(struct decompressor *decompressor)
{
    decompressor->place = BETWEEN_MEMBERS;
    decompressor->has_whole_member = true;
}

static bool run_gzip_member(struct decompressor *decompressor, struct bytes *input,
                            struct buffer *out, struct error *err)
{
    struct inflater *inflater = decompressor->inflater;
    switch (gzip_header_skip(&inflater->header, input)) {
    case GZIP_HEADER_INCOMPLETE:
        return true;
    case GZIP_HEADER_FOREIGN:
        return refuse_foreign_bytes(decompressor, err);
    case GZIP_HEADER_DAMAGED:
        return error_set(err, "damaged gzip data: invalid header");
    case GZIP_HEADER_COMPLETE:
        break;
    }

    /* ISA-L counts in 32 bits. */
    struct inflate_state *state = &inflater->state;
    state->next_in = isal_input(*input);
    state->avail_in = (uint32_t)min_u64(input->size, GIB);
    state->next_out = out->data + out->size;
    state->avail_out = (uint32_t)min_u64(out->capacity - out->size, GIB);
    const int status = isal_inflate(state);
    if (status == ISAL_INCORRECT_CHECKSUM)
        return error_set(err, "damaged gzip data: the checksum or length does not match");
    if (status != ISAL_DECOMP_OK)
        return error_set(err, "damaged gzip data: invalid deflate stream");

    advance(input, (size_t)(state->next_in - input->data));
    out->size = (size_t)(state->next_out - out->data);
    if (state->block_state == ISAL_BLOCK_FINISH) {
        decompressor->lacks_end_marker =
            memcmp(inflater->header.extra_id, "BC", 2) == 0 && state->total_out > 0;
        inflater->header = (struct gzip_header){0};
        isal_inflate_reset(state);
        end_member(decompressor);
    }
    return true;
}

static bool run_zstd_frame(struct decompressor *decompressor, struct bytes *input,
                           struct buffer *out, struct error *err)
{
    ZSTD_inBuffer from = {input->data, input->size, 0};
    ZSTD_outBuffer to = {out->data, out->capacity, out->size};
    const size_t status = ZSTD_decompressStream(decompressor->zstd, &to, &from);
    if (ZSTD_getErrorCode(status) == ZSTD_error_prefix_unknown)
        return refuse_foreign_bytes(decompressor, err);
    if (ZSTD_isError(status))
        return error_set(err, "cannot decode zstd data: %s", ZSTD_getErrorName(status));

    advance(input, from.pos);
    out->size = to.pos;
    if (status == 0)
        end_member(decompressor);
    return true;
}

static bool skip_padding(const struct decompressor *decompressor, struct bytes *input,
                         struct error *err)
{
    for (; input->size > 0; advance(input, 1))
        if (input->data[0] != 0)
            return refuse_foreign_bytes(decompressor, err);
    return true;
}

static void copy_plain(struct bytes *input, struct buffer *out)
{
    const size_t size = min_u64(input->size, out->capacity - out->size);
    if (size > 0) {
        buffer_append(out, input->data, size);
        advance(input, size);
    }
}

bool decompressor_run(struct decompressor *decompressor, struct bytes *input, struct buffer *out,
                      struct error *err)
{
    if (decompressor->codec == CODEC_NONE) {
        copy_plain(input, out);
        return true;
    }
    /* Even with no input, a member may have output left over from the last call. */
    do {
        if (decompressor->place == BETWEEN_MEMBERS) {
            if (input->size == 0)
                return true;
            const bool is_padding = decompressor->has_whole_member && input->data[0] == 0;
            decompressor->place = is_padding ? IN_PADDING : IN_MEMBER;
        }
        if (decompressor->place == IN_PADDING)
            return skip_padding(decompressor, input, err);
        if (!(decompressor->codec == CODEC_GZIP ? run_gzip_member(decompressor, input, out, err)
                                                : run_zstd_frame(decompressor, input, out, err)))
            return false;
    } while (input->size > 0 && out->size < out->capacity);
    return true;
}

bool decompressor_finish(struct decompressor *decompressor, bool ends_file, struct error *err)
{
    if (decompressor->place == IN_MEMBER)
        return error_set(err, "the %s data is cut short", format_name(decompressor));
    if (ends_file && decompressor->lacks_end_marker)
        return error_set(err, "the BGZF data is cut short: its end marker is missing");
    if (decompressor->codec != CODEC_NONE && !decompressor->has_whole_member)
        return error_set(err, "not in %s format: the file is empty", format_name(decompressor));
    return true;
}

void decompressor_free(struct decompressor *decompressor)
{
    if (!decompressor)
        return;
    free(decompressor->inflater);
    ZSTD_freeDCtx(decompressor->zstd);
    free(decompressor);
}
