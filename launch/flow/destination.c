#include "launch/flow/destination.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/net/credentials.h"

#define MOST_LINKS 40

/* Whether a task can know where in the file its bytes belong. A merge's rounds go in turn. */
static bool offsets_are_foreseeable(const struct job *job)
{
    return job->kind == JOB_MERGE || job_knows_sizes(job);
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/*
 * `sort > file` is as common as -o, and is spared the porter's copy if nothing would notice. Others
 * may write through the same descriptor, so this is only for a job that can claim its whole range.
 */
static void choose_standard_output(struct destination *destination, const struct job *job,
                                   struct arena *arena)
{
    struct stat output;
    struct stat errors;
    const char *path = arena_printf(arena, "/proc/%d/fd/%d", getpid(), STDOUT_FILENO);
    destination->in_place = destination->in_place && job->kind == JOB_SORT &&
                            fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode) &&
                            (fcntl(STDOUT_FILENO, F_GETFL) & (O_APPEND | O_ACCMODE)) == O_WRONLY &&
                            lseek(STDOUT_FILENO, 0, SEEK_CUR) == output.st_size &&
                            !(fstat(STDERR_FILENO, &errors) == 0 && same_file(&output, &errors)) &&
                            access(path, W_OK) == 0;
    if (!destination->in_place)
        return;
    destination->kind = DESTINATION_REDIRECTED;
    destination->temporary = path;
}

/* Unlike realpath, this follows a link to a file that does not exist yet. */
static const char *follow_links(const char *path, struct arena *arena)
{
    for (int i = 0; i < MOST_LINKS; i++) {
        char target[PATH_MAX] = "";
        if (readlink(path, target, sizeof target - 1) < 0)
            break;
        path = target[0] == '/' ? arena_printf(arena, "%s", target)
                                : arena_printf(arena, "%s/%s", path_directory(arena, path), target);
    }
    return path;
}

static void name_temporary(struct destination *destination, const struct job *job,
                           struct arena *arena)
{
    destination->path = path_absolute(arena, destination->path);
    destination->temporary =
        arena_printf(arena, "%s/.terapipe-%s", path_directory(arena, destination->path), job->id);
}

static bool create(const char *path, const struct stat *replaced, const char *name,
                   struct error *err)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaced ? 0600 : 0666);
    if (fd < 0)
        return error_from_errno(err, "cannot create %s", name);
    if (replaced) {
        /* Only root may give a file away, and rights meant for one group must not go to another. */
        const bool same_group = fchown(fd, replaced->st_uid, replaced->st_gid) == 0 ||
                                fchown(fd, (uid_t)-1, replaced->st_gid) == 0;
        fchmod(fd, replaced->st_mode & (same_group ? 0777 : 0707));
    }
    return file_close(fd, name, err);
}

static bool open_file(struct destination *destination, const struct job *job, struct scratch *owner,
                      struct arena *arena, struct error *err)
{
    const char *name = destination->name;
    struct stat existing;
    const bool exists = stat(name, &existing) == 0;
    if (exists ? access(name, W_OK) != 0 : errno != ENOENT || *name == '\0')
        return error_from_errno(err, "cannot write %s", name);

    if (exists && (!S_ISREG(existing.st_mode) || path_names_descriptor(name))) {
        destination->in_place = false;
        destination->stream_fd = open(name, O_WRONLY | O_TRUNC | O_CLOEXEC);
        return destination->stream_fd >= 0 || error_from_errno(err, "cannot write %s", name);
    }
    destination->kind = DESTINATION_FILE;
    destination->path = follow_links(name, arena);
    destination->sync = job->sync && exists && existing.st_size > 0;
    name_temporary(destination, job, arena);
    return scratch_note_output(owner, destination->temporary, err) &&
           create(destination->temporary, exists ? &existing : NULL, name, err);
}

static size_t count_missing_parents(const char *path, struct arena *arena)
{
    size_t count = 0;
    for (path = path_directory(arena, path); access(path, F_OK) != 0 && errno == ENOENT; count++)
        path = path_directory(arena, path);
    return count;
}

static bool open_directory(struct destination *destination, const struct job *job,
                           struct scratch *owner, struct arena *arena, struct error *err)
{
    char *path = arena_printf(arena, "%s", destination->name);
    for (size_t size = strlen(path); size > 1 && path[size - 1] == '/'; size--)
        path[size - 1] = '\0';
    struct stat existing;
    if (lstat(path, &existing) == 0)
        return error_set(err, "output directory %s already exists", destination->name);
    if (errno != ENOENT || *path == '\0')
        return error_from_errno(err, "cannot create %s", destination->name);

    destination->kind = DESTINATION_DIRECTORY;
    destination->path = path;
    destination->sync = job->sync;
    name_temporary(destination, job, arena);
    for (size_t i = 0; i < destination->part_count; i++) {
        destination->parts[i].name =
            arena_printf(arena, "part-%c-%05zu%s", job->kind == JOB_GENERATE ? 'm' : 'r', i,
                         codec_suffix(job->output_codec));
        destination->part_paths[i] =
            arena_printf(arena, "%s/%s", destination->temporary, destination->parts[i].name);
    }
    if (job->own_disks && destination->in_place)
        return true;

    destination->new_parents = count_missing_parents(destination->path, arena);
    if (!scratch_note_output(owner, destination->temporary, err) ||
        !file_make_parents(destination->path, err))
        return false;
    if (mkdir(destination->temporary, 0777) != 0)
        return error_from_errno(err, "cannot create %s", destination->name);
    for (size_t i = 0; i < destination->part_count; i++)
        if (!create(destination->part_paths[i], NULL, destination->name, err))
            return false;
    return true;
}

bool destination_open(struct destination *destination, const struct request *request,
                      const struct job *job, struct scratch *owner, struct arena *arena,
                      struct error *err)
{
    const struct request_outputs *outputs = &request->outputs;
    const char *listen = request->deployment.listen;
    const size_t count = outputs->directory ? job->parts : 1;
    *destination = (struct destination){
        .name = outputs->directory ? outputs->directory
                : outputs->file    ? outputs->file
                                   : "standard output",
        .stream_fd = STDOUT_FILENO,
        .skip_crc = !job->own_disks && !request->debugging.keep,
        /* A single file belongs to this host, which stages over TCP need not be on. */
        .in_place = offsets_are_foreseeable(job) &&
                    (outputs->directory || !listen || !(endpoint_is_tcp(listen) || job->own_disks)),
        .parts = arena_new(arena, count, sizeof *destination->parts),
        .part_paths = arena_new(arena, count, sizeof *destination->part_paths),
        .part_hosts = arena_new(arena, count, sizeof *destination->part_hosts),
        .part_count = count};
    if (request->debugging.explain)
        return true;
    if (outputs->directory)
        return open_directory(destination, job, owner, arena, err);

    destination->in_place = destination->in_place && (outputs->file || !listen);
    if (!outputs->file)
        choose_standard_output(destination, job, arena);
    else if (!open_file(destination, job, owner, arena, err))
        return false;
    destination->parts[0].name = destination->name;
    destination->part_paths[0] = destination->temporary;
    return true;
}

bool destination_has_room(const struct destination *destination, uint64_t bytes, struct error *err)
{
    const uint64_t room =
        destination->temporary ? file_system_room(destination->temporary) : UINT64_MAX;
    return bytes <= room ||
           error_set(err, "%s needs %s, but its disk has only %s free", destination->name,
                     text_size(bytes).text, text_size(room).text);
}

bool destination_claim(struct destination *destination, uint64_t bytes, struct error *err)
{
    if (destination->kind != DESTINATION_REDIRECTED)
        return true;
    const off_t end = lseek(STDOUT_FILENO, (off_t)bytes, SEEK_CUR);
    if (end < 0)
        return error_from_errno(err, "cannot write %s", destination->name);
    destination->base_offset = (uint64_t)end - bytes;
    destination->claimed_bytes = bytes;
    return true;
}

struct target destination_target(const struct destination *destination, size_t part,
                                 uint64_t offset, uint64_t size)
{
    return (struct target){.path = destination->part_paths[part],
                           .offset = destination->base_offset + offset,
                           .size = size,
                           .write_back = destination->sync,
                           .skip_crc = destination->skip_crc};
}

static void remove_new_parents(const struct destination *destination)
{
    struct arena arena = {0};
    const char *path = destination->temporary;
    file_remove_tree(path);
    for (size_t i = 0; i < destination->new_parents; i++) {
        path = path_directory(&arena, path);
        rmdir(path); /* fails, as it should, if anything else has been put there */
    }
    arena_free(&arena);
}

/* What others have written after our range must stay, and the range with it. */
static bool give_up_claim(const struct destination *destination)
{
    const off_t start = (off_t)destination->base_offset;
    const off_t end = start + (off_t)destination->claimed_bytes;
    struct stat output;
    return lseek(STDOUT_FILENO, 0, SEEK_CUR) == end && fstat(STDOUT_FILENO, &output) == 0 &&
           output.st_size <= end && ftruncate(STDOUT_FILENO, start) == 0 &&
           lseek(STDOUT_FILENO, start, SEEK_SET) == start;
}

void destination_abandon(const struct destination *destination)
{
    if (destination->new_parents > 0)
        remove_new_parents(destination);
    if (destination->claimed_bytes > 0 && !give_up_claim(destination))
        notice("standard output is left incomplete");
}

void destination_explain(const struct destination *destination, struct error *err)
{
    const char *found = destination->temporary ? strstr(err->text, destination->temporary) : NULL;
    if (found)
        error_format(err, 0, "%.*s%s%s", (int)(found - err->text), err->text, destination->name,
                     found + strlen(destination->temporary));
}
