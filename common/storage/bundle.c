#include "common/storage/bundle.h"

#include <lz4.h>
#include <stdlib.h>

/* Room for 256 paths of the greatest length. */
#define LISTING_LIMIT_BYTES (5 * MIB / 4)

struct bundle {
    struct source *files;
    size_t count;
};

static WIRE_STRUCT(bundle_wire, struct bundle,
                   WIRE_ARRAY(struct bundle, files, count, source_wire));

struct source bundle_pack(struct source *files, size_t count, struct arena *arena)
{
    struct buffer packed = {0};
    wire_pack(&bundle_wire, &(struct bundle){files, count}, &packed);

    /* Neighbouring paths are much alike, and several processes hold every bundle at once. */
    struct buffer small = {0};
    const int room = LZ4_compressBound((int)packed.size);
    small.size = (size_t)LZ4_compress_default((const char *)packed.data,
                                              (char *)buffer_reserve(&small, (size_t)room),
                                              (int)packed.size, room);
    struct source source = {.path = arena_printf(arena, "%s", files[0].path),
                            .bundle = arena_copy(arena, buffer_bytes(&small)),
                            .bundled_files = (uint32_t)count};
    buffer_free(&small);
    for (size_t i = 0; i < count; i++)
        source.size += files[i].size;
    buffer_free(&packed);
    return source;
}

bool bundle_unpack(const struct extent *extent, struct arena *arena, const struct extent **files,
                   size_t *count, struct error *err)
{
    *files = extent;
    *count = 1;
    if (extent->source.bundled_files == 0)
        return true;

    const struct bytes small = extent->source.bundle;
    const size_t room = LISTING_LIMIT_BYTES;
    uint8_t *packed = memory_resize(NULL, room, 1);
    const int size = LZ4_decompress_safe((const char *)small.data, (char *)packed,
                                         (int)min_u64(small.size, room), (int)room);
    struct bundle bundle = {0};
    bool ok = size > 0 &&
              wire_unpack(&bundle_wire, (struct bytes){packed, (size_t)size}, arena, &bundle, err);
    free(packed);

    struct extent *extents = arena_new(arena, bundle.count, sizeof *extents);
    uint64_t left = extent->size;
    for (size_t i = 0; ok && i < bundle.count; i++) {
        extents[i] = (struct extent){.source = bundle.files[i], .size = bundle.files[i].size};
        ok = extents[i].source.path && extents[i].size <= left;
        left -= extents[i].size;
    }
    *files = extents;
    *count = bundle.count;
    return (ok && left == 0) ||
           error_set(err, "the list of files from %s on is malformed", extent->source.path);
}
