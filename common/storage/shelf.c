#include "common/storage/shelf.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/base/file.h"

static bool open_input(struct shelf *shelf, const char *path, struct error *err)
{
    if (shelf->input_fd > 0 && strcmp((const char *)shelf->input_path.data, path) == 0)
        return true;
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(err, "cannot read %s", path);
    if (shelf->input_fd > 0)
        close(shelf->input_fd);
    shelf->input_fd = fd;
    buffer_assign(&shelf->input_path, (struct bytes){(const uint8_t *)path, strlen(path) + 1});
    return true;
}

bool shelf_read_input(struct shelf *shelf, const struct source *source, uint64_t offset, void *out,
                      size_t size, struct error *err)
{
    if (!open_input(shelf, source->path, err))
        return false;
    const bool was_read = file_read_at(shelf->input_fd, source->path, offset, out, size, err);

    /* Afterwards, since a write changes the time before it changes the bytes. */
    struct stat now;
    if (fstat(shelf->input_fd, &now) != 0)
        return error_from_errno(err, "cannot read %s", source->path);
    if ((uint64_t)now.st_size != source->size || file_modified_ns(&now) != source->modified_ns)
        return error_set(err, "%s changed while it was being read", source->path);
    return was_read;
}

bool shelf_read(struct shelf *shelf, const char *name, uint64_t offset, void *out, size_t size,
                struct error *err)
{
    const int fd = scratch_reader(shelf->scratch, name, err);
    const bool ok =
        fd >= 0 && file_read_at(fd, scratch_path(shelf->scratch, name), offset, out, size, err);
    /* An open file keeps its space when deleted. Runs are truncated, so only they can stay open. */
    if (!is_run_name(name))
        scratch_close_reader(shelf->scratch, name);
    return ok;
}

bool shelf_write(struct shelf *shelf, const char *name, uint64_t offset, uint64_t reserved,
                 struct iovec *vectors, size_t count, struct error *err)
{
    const char *path = scratch_path(shelf->scratch, name);
    const int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_from_errno(err, "cannot create %s", path);
    if (file_reserve(fd, path, offset, reserved, err) &&
        file_write_vectors(fd, path, offset, vectors, count, err))
        return file_close(fd, path, err);
    close(fd);
    return false;
}

bool shelf_locate(struct shelf *shelf, const struct run_set *sets, size_t set_count,
                  struct bucket_range range, struct buffer *blocks, struct failure *failure,
                  struct error *err)
{
    const size_t size = range.count * sizeof(struct block);
    for (const struct run_set *set = sets; set < sets + set_count; set++) {
        for (uint32_t run = 0; run < set->runs; run++) {
            const struct name name = run_name(set->task, set->attempt, run);
            const int fd = scratch_reader(shelf->scratch, name.text, err);
            if (fd < 0 || !run_read_index(fd, scratch_path(shelf->scratch, name.text), range,
                                          (struct block *)buffer_reserve(blocks, size), err)) {
                *failure =
                    (struct failure){.damaged = true, .task = set->task, .attempt = set->attempt};
                return false;
            }
            blocks->size += size;
        }
    }
    return true;
}

void shelf_close(struct shelf *shelf)
{
    if (shelf->input_fd > 0)
        close(shelf->input_fd);
    shelf->input_fd = 0;
    buffer_free(&shelf->input_path);
}
