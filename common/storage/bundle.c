#include "common/storage/bundle.h"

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
    struct source source = {.path = arena_printf(arena, "%s", files[0].path),
                            .bundle = arena_copy(arena, buffer_bytes(&packed)),
                            .bundled_files = (uint32_t)count};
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

    struct bundle bundle;
    bool ok = wire_unpack(&bundle_wire, extent->source.bundle, arena, &bundle, err);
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
