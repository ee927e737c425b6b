#include "common/codec/decompressor.h"
#include "common/storage/spool.h"
#include "stages/splitter/splitter.h"

struct unpacking {
    struct work *work;
    struct decompressor *decompressor;
    struct buffer packed;
    struct buffer plain;
    uint64_t counted_bytes; /* safely in the spool, and known to the coordinator */
};

static bool write_plain(struct unpacking *unpacking, struct error *err)
{
    struct work *work = unpacking->work;
    const struct extent *spool = &work->task->spool;
    uint64_t *size = &work->receipt.written.size;
    if (spool->size > 0 && *size + unpacking->plain.size > spool->size)
        return error_set(err, "%s holds more than its headers say", spool->source.path);
    if (!spool_write(work->store, &spool->source, spool->offset + *size,
                     buffer_bytes(&unpacking->plain), &work->receipt.spool_sum, err))
        return false;
    *size += unpacking->plain.size;
    unpacking->plain.size = 0;

    /* Mappers start on the spool as it grows, so progress counts only bytes that they can read. */
    if (*size - unpacking->counted_bytes < SPOOL_SEGMENT_BYTES)
        return work_progress(work, 0, err);
    if (!store_flush(work->store, err) ||
        !work_progress(work, *size - unpacking->counted_bytes, err))
        return false;
    unpacking->counted_bytes = *size;
    work_announce(work);
    return true;
}

static bool inflate_extent(struct unpacking *unpacking, const struct extent *extent,
                           struct error *err)
{
    struct work *work = unpacking->work;
    for (uint64_t at = extent->offset; at < extent_end(extent); at += READER_CHUNK_BYTES) {
        const size_t size = min_u64(extent_end(extent) - at, READER_CHUNK_BYTES);
        uint8_t *packed = buffer_reserve(&unpacking->packed, size);
        if (!store_read_source(work->store, &extent->source, at, packed, size, err))
            return false;

        struct bytes input = {packed, size};
        for (bool full = true; full || input.size > 0;) {
            if (!decompressor_run(unpacking->decompressor, &input, &unpacking->plain, err))
                return error_set(err, "%s: %s", extent->source.path, err->text);
            full = unpacking->plain.size == unpacking->plain.capacity;
            if (full && !write_plain(unpacking, err))
                return false;
        }
    }
    if (!decompressor_finish(unpacking->decompressor, extent_end(extent) == extent->source.size,
                             err))
        return error_set(err, "%s: %s", extent->source.path, err->text);
    return write_plain(unpacking, err) && store_flush(work->store, err);
}

bool splitter_unpack(struct work *work, struct error *err)
{
    const struct extent *extent = &work->task->extents[0];
    struct unpacking unpacking = {
        .work = work, .decompressor = decompressor_new(codec_of_path(extent->source.path))};
    buffer_reserve(&unpacking.plain, 2 * READER_CHUNK_BYTES);
    const bool ok = inflate_extent(&unpacking, extent, err);
    decompressor_free(unpacking.decompressor);
    buffer_free(&unpacking.packed);
    buffer_free(&unpacking.plain);
    return ok;
}
