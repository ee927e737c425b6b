#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/sort/radix.h"
#include "common/storage/bundle.h"
#include "stages/splitter/splitter.h"
#include "stages/splitter/statuses.h"

#define MOST_FILES 4000000

/* Deeper than real trees go, and soon reached by a symbolic link that leads back to its parent. */
#define MOST_DEPTH 64

/* Bundles are never cut, so they stay well under the size of a split. */
#define MOST_BUNDLE_FILES 256
#define MOST_BUNDLE_BYTES MIB

#define STATUSES_AT_ONCE 1024

struct listing {
    struct work *work;
    uint32_t argument;
    struct listed *files;
    size_t count;
    size_t file_count;                      /* those in bundles too */
    struct source small[MOST_BUNDLE_FILES]; /* waiting to be bundled */
    size_t small_count;
    uint64_t small_bytes;
    uint32_t small_argument;
    struct arena small_paths;
};

struct probe {
    struct work *work;
    int fd;
};

static bool read_member_header(void *context, uint64_t offset, void *out, size_t size)
{
    const struct probe *probe = context;
    struct error ignored;
    return file_read_at(probe->fd, "", offset, out, size, &ignored) &&
           work_progress(probe->work, 0, &ignored);
}

static void find_members(struct work *work, struct listed *file)
{
    const enum codec codec = codec_of_path(file->source.path);
    if (codec == CODEC_NONE || file->source.size < MIB)
        return;
    struct probe probe = {work, open(file->source.path, O_RDONLY | O_CLOEXEC)};
    if (probe.fd < 0)
        return;
    struct member_run *runs = members_find(codec, file->source.size, SPOOL_SEGMENT_BYTES,
                                           read_member_header, &probe, &file->member_count);
    file->members = work_keep(work, runs, file->member_count, sizeof *runs);
    close(probe.fd);
}

static void close_bundle(struct listing *listing)
{
    if (listing->small_count > 0)
        APPEND(listing->files, listing->count,
               (struct listed){.source = bundle_pack(listing->small, listing->small_count,
                                                     &listing->work->arena),
                               .argument = listing->small_argument});
    listing->small_count = listing->small_bytes = 0;
    arena_free(&listing->small_paths);
}

static bool add_to_bundle(struct listing *listing, struct source file)
{
    const struct work *work = listing->work;
    const uint64_t most_bytes = min_u64(work->job->plan.split_bytes, MOST_BUNDLE_BYTES);
    if (!work->task->may_bundle || file.size > most_bytes / 2 ||
        codec_of_path(file.path) != CODEC_NONE)
        return false;
    if (listing->small_count == MOST_BUNDLE_FILES || listing->small_bytes + file.size > most_bytes)
        close_bundle(listing);
    if (listing->small_count == 0)
        listing->small_argument = listing->argument;
    file.path = (const char *)arena_copy(&listing->small_paths, bytes_of(file.path)).data;
    listing->small[listing->small_count++] = file;
    listing->small_bytes += file.size;
    return true;
}

/* Nothing else will ever open a file of no size, and those under /proc have content all the same.
 */
static bool is_truly_empty(const char *path, struct error *err)
{
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const ssize_t got = fd < 0 ? -1 : read(fd, &(char){0}, 1);
    const bool empty =
        got < 0
            ? error_from_errno(err, "cannot read %s", path)
            : got == 0 ||
                  error_set(err, "%s holds more than its size says; pass it through a pipe", path);
    if (fd >= 0)
        close(fd);
    return empty;
}

static bool add_file(struct listing *listing, const char *path, const struct stat *status,
                     struct error *err)
{
    if (!S_ISREG(status->st_mode))
        return error_set(err, "%s is not a regular file", path);
    if (listing->file_count++ == MOST_FILES)
        return error_set(err, "%s: there are more than the limit of %d inputs", path, MOST_FILES);
    if (status->st_size == 0 && !is_truly_empty(path, err))
        return false;

    struct listed file = {.argument = listing->argument,
                          .source = {.path = path,
                                     .size = (uint64_t)status->st_size,
                                     .modified_ns = file_modified_ns(status)}};
    if (!add_to_bundle(listing, file.source)) {
        close_bundle(listing);
        file.source.path = arena_printf(&listing->work->arena, "%s", path);
        find_members(listing->work, &file);
        APPEND(listing->files, listing->count, file);
    }
    return work_progress(listing->work, 0, err);
}

/* Leaves out names that begin with a dot or an underscore, such as _SUCCESS, as Hadoop does. */
static bool read_names(DIR *directory, struct buffer *text, struct span **names, size_t *count)
{
    for (const struct dirent *entry; errno = 0, (entry = readdir(directory));) {
        if (entry->d_name[0] == '.' || entry->d_name[0] == '_')
            continue;
        if (*count > MOST_FILES)
            break; /* that is enough to be refused */
        const size_t size = strlen(entry->d_name);
        APPEND(*names, *count, (struct span){(uint32_t)text->size, (uint32_t)size});
        buffer_append(text, entry->d_name, size + 1);
    }
    return errno == 0;
}

static bool add_directory(struct listing *listing, const char *path, unsigned depth,
                          struct error *err);

static bool add_children(struct listing *listing, const char *parent,
                         const struct file_status *files, size_t count, unsigned depth,
                         struct error *err)
{
    struct buffer child = {0};
    buffer_printf(&child, "%s%s", parent, parent[strlen(parent) - 1] == '/' ? "" : "/");
    bool ok = true;
    for (size_t i = 0, stem = child.size; ok && i < count; i++) {
        child.size = stem;
        buffer_append(&child, files[i].name, strlen(files[i].name) + 1);
        const char *path = (const char *)child.data;
        errno = files[i].error;
        if (errno != 0)
            ok = error_from_errno(err, "cannot read %s", path);
        else
            ok = S_ISDIR(files[i].status.st_mode) ? add_directory(listing, path, depth, err)
                                                  : add_file(listing, path, &files[i].status, err);
    }
    buffer_free(&child);
    return ok;
}

static bool add_directory(struct listing *listing, const char *path, unsigned depth,
                          struct error *err)
{
    const struct task *task = listing->work->task;
    if (depth > 0 && task->skip_subdirectories)
        return true;
    if (depth > 0 && task->flat)
        return error_set(err,
                         "%s is a directory; to read it, set "
                         "-Dmapreduce.input.fileinputformat.input.dir.recursive=true",
                         path);
    if (depth > MOST_DEPTH)
        return error_set(err, "%s lies more than %d directories deep", path, MOST_DEPTH);
    DIR *directory = opendir(path);
    if (!directory)
        return error_from_errno(err, "cannot read %s", path);

    struct buffer text = {0};
    struct span *spans = NULL;
    size_t count = 0;
    bool ok = read_names(directory, &text, &spans, &count) ||
              error_from_errno(err, "cannot read %s", path);
    const struct batch names = {text.data, spans, count};
    struct sorter *sorter = sorter_new();
    const uint32_t *order = sorter_sort(sorter, &names);

    struct file_status *files = memory_new(min_u64(count, STATUSES_AT_ONCE), sizeof *files);
    for (size_t first = 0; ok && first < count; first += STATUSES_AT_ONCE) {
        const size_t some = min_u64(count - first, STATUSES_AT_ONCE);
        for (size_t i = 0; i < some; i++)
            files[i].name = (const char *)batch_at(&names, order[first + i]).data;
        statuses_get(dirfd(directory), files, some);
        ok = add_children(listing, path, files, some, depth + 1, err);
    }
    free(files);
    sorter_free(sorter);
    free(spans);
    buffer_free(&text);
    closedir(directory);
    return ok;
}

bool splitter_list(struct work *work, struct error *err)
{
    const struct task *task = work->task;
    struct receipt *receipt = &work->receipt;
    struct stat status;
    if (task->new_directory && lstat(task->new_directory, &status) == 0)
        return error_set(err, "%s already exists on %s", task->new_directory, work->lifeline->host);

    struct listing listing = {.work = work};
    receipt->missing = arena_new(&work->arena, task->path_count, sizeof *receipt->missing);
    bool ok = true;
    for (; ok && listing.argument < task->path_count; listing.argument++) {
        const char *path = task->paths[listing.argument];
        if (stat(path, &status) == 0)
            ok = S_ISDIR(status.st_mode) ? add_directory(&listing, path, 0, err)
                                         : add_file(&listing, path, &status, err);
        else if (errno == ENOENT && work->job->own_disks)
            receipt->missing[receipt->missing_count++] = listing.argument;
        else
            ok = error_from_errno(err, "cannot read %s", path);
    }
    close_bundle(&listing);
    receipt->listed = work_keep(work, listing.files, listing.count, sizeof *listing.files);
    receipt->listed_count = listing.count;
    return ok;
}
