#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/file.h"
#include "stages/splitter/splitter.h"

#define MOST_FILES 4000000

/* Deeper than real trees go, and soon reached by a symbolic link that leads back to its parent. */
#define MOST_DEPTH 64

struct listing {
    struct work *work;
    uint32_t argument;
    struct listed *files;
    size_t count;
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

static bool add_file(struct listing *listing, const char *path, const struct stat *status,
                     struct error *err)
{
    if (!S_ISREG(status->st_mode))
        return error_set(err, "%s is not a regular file", path);
    if (listing->count == MOST_FILES)
        return error_set(err, "%s: there are more than the limit of %d inputs", path, MOST_FILES);
    /* Nothing else will ever open an empty file. */
    if (status->st_size == 0 && access(path, R_OK) != 0)
        return error_from_errno(err, "cannot read %s", path);

    struct listed file = {.argument = listing->argument,
                          .source = {.path = path,
                                     .size = (uint64_t)status->st_size,
                                     .modified_ns = file_modified_ns(status)}};
    find_members(listing->work, &file);
    APPEND(listing->files, listing->count, file);
    return work_progress(listing->work, 0, err);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Leaves out names that begin with a dot or an underscore, such as _SUCCESS, as Hadoop does. */
static bool read_paths(DIR *directory, const char *path, struct arena *arena, const char ***paths,
                       size_t *count, struct error *err)
{
    const size_t size = strlen(path) - (path[strlen(path) - 1] == '/');
    for (const struct dirent *entry; errno = 0, (entry = readdir(directory));) {
        if (entry->d_name[0] == '.' || entry->d_name[0] == '_')
            continue;
        char *child = arena_new(arena, size + strlen(entry->d_name) + 2, 1);
        stpcpy(stpcpy(mempcpy(child, path, size), "/"), entry->d_name);
        APPEND(*paths, *count, child);
    }
    if (errno != 0)
        return error_from_errno(err, "cannot read %s", path);
    if (*count > 0)
        qsort(*paths, *count, sizeof **paths, compare_names);
    return true;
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

    const char **paths = NULL;
    size_t count = 0;
    bool ok = read_paths(directory, path, &listing->work->arena, &paths, &count, err);
    for (size_t i = 0; ok && i < count; i++) {
        struct stat status;
        if (fstatat(dirfd(directory), path_name(paths[i]), &status, 0) != 0)
            ok = error_from_errno(err, "cannot read %s", paths[i]);
        else
            ok = S_ISDIR(status.st_mode) ? add_directory(listing, paths[i], depth + 1, err)
                                         : add_file(listing, paths[i], &status, err);
    }
    free(paths);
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
    receipt->listed = work_keep(work, listing.files, listing.count, sizeof *listing.files);
    receipt->listed_count = listing.count;
    return ok;
}
