#include "common/storage/publish.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/crc.h"
#include "common/base/fault.h"
#include "common/base/file.h"

#define CHUNK_BYTES (256 * KIB)
#define SYNC_STEP_BYTES (64 * MIB)

/* Reading or syncing a host's parts can take many times the lease. */
static bool keep_in_touch(struct lifeline *lifeline, struct error *err)
{
    return !lifeline->coordinator || lifeline->pulse(lifeline, "the disk", err);
}

/* The first `size` bytes go in steps, which leaves fsync little to wait for. */
static bool sync_path(const char *path, int access, uint64_t size, struct lifeline *lifeline,
                      struct error *err)
{
    const int fd = open(path, access | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(err, "cannot sync %s", path);
    bool ok = keep_in_touch(lifeline, err);
    for (uint64_t at = 0; ok && at + SYNC_STEP_BYTES < size; at += SYNC_STEP_BYTES)
        ok =
            (sync_file_range(fd, (off_t)at, SYNC_STEP_BYTES, SYNC_FILE_RANGE_WRITE_AND_WAIT) == 0 ||
             error_from_errno(err, "cannot sync %s", path)) &&
            keep_in_touch(lifeline, err);
    ok = ok && (fsync(fd) == 0 || error_from_errno(err, "cannot sync %s", path));
    close(fd);
    return ok;
}

static bool has_size(const char *path, uint64_t size, struct error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_from_errno(err, "cannot find %s", path);
    return (uint64_t)status.st_size == size ||
           error_set(err, "%s has %jd bytes in place of %" PRIu64, path, (intmax_t)status.st_size,
                     size);
}

/* A host's stages may have been restarted, and have swept away what earlier tasks wrote. */
static bool has_content(const char *path, const struct named_file *part, struct lifeline *lifeline,
                        struct error *err)
{
    if (part->stretch_count == 0)
        return true;
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(err, "cannot read %s", path);

    uint8_t *chunk = memory_resize(NULL, CHUNK_BYTES, 1);
    bool ok = true;
    uint64_t at = 0;
    for (size_t i = 0; ok && i < part->stretch_count; i++) {
        uint32_t crc = 0;
        for (const uint64_t end = at + part->stretches[i].size; ok && at < end;) {
            const size_t size = min_u64(end - at, CHUNK_BYTES);
            ok = file_read_at(fd, path, at, chunk, size, err) && keep_in_touch(lifeline, err);
            crc = crc_extend(crc, chunk, size);
            at += size;
        }
        if (ok && crc != part->stretches[i].crc)
            ok = error_set(err, "%s has lost some of what was written to it", path);
    }
    free(chunk);
    close(fd);
    return ok;
}

static bool complete_directory(const struct publication *publication, struct lifeline *lifeline,
                               struct arena *arena, struct error *err)
{
    const char *directory = publication->temporary_path;
    for (size_t i = 0; i < publication->part_count; i++) {
        const char *path = arena_printf(arena, "%s/%s", directory, publication->parts[i].name);
        if (!has_size(path, publication->parts[i].size, err) ||
            !has_content(path, &publication->parts[i], lifeline, err) ||
            (publication->sync &&
             !sync_path(path, O_WRONLY, publication->parts[i].size, lifeline, err)))
            return false;
    }
    for (size_t i = 0; i < publication->extra_count; i++) {
        const struct named_file *extra = &publication->extras[i];
        const char *path = arena_printf(arena, "%s/%s", directory, extra->name);
        if (!file_save(path, extra->content, err) ||
            (publication->sync && extra->content.size > 0 &&
             !sync_path(path, O_WRONLY, 0, lifeline, err)))
            return false;
    }
    return !publication->sync || sync_path(directory, O_RDONLY, 0, lifeline, err);
}

static bool is_published(const struct publication *publication)
{
    return access(publication->temporary_path, F_OK) != 0 && access(publication->path, F_OK) == 0;
}

bool publish(const struct publication *publication, bool may_be_done, struct lifeline *lifeline,
             struct error *err)
{
    if (may_be_done && is_published(publication))
        return true;

    struct arena arena = {0};
    const bool complete = publication->is_directory
                              ? complete_directory(publication, lifeline, &arena, err)
                              : !publication->sync || sync_path(publication->temporary_path,
                                                                O_WRONLY, 0, lifeline, err);
    arena_free(&arena);
    if (!complete)
        return false;

    fault_point("publish-before-rename");
    return rename(publication->temporary_path, publication->path) == 0 ||
           error_from_errno(err, "cannot create %s", publication->path);
}
