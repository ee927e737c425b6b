#include "common/storage/scratch.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>
#include <xxhash.h>

#include "common/base/file.h"

/* A symbolic link in the job's first directory, to its temporary output. */
#define OUTPUT_NOTE "output"

#define MOST_OPEN_READERS 1024

struct open_reader {
    uint64_t name_hash;
    int fd; /* 0 when unused */
};

struct scratch {
    const char **directories;
    int *locks;
    size_t count;
    bool kept;
    struct open_reader *readers; /* a reducer reads each run many times, a little at a time */
    size_t reader_count;
    struct buffer path;
    struct arena arena;
};

struct scratch_roots scratch_roots_of(const char *const *paths, size_t count, struct arena *arena)
{
    const char *chosen = getenv("TMPDIR");
    const char *usual = chosen && *chosen ? chosen : "/var/tmp";
    struct scratch_roots roots = {.count = max_u64(count, 1)};
    roots.paths = arena_new(arena, roots.count, sizeof *roots.paths);
    for (size_t i = 0; i < roots.count; i++)
        roots.paths[i] = arena_printf(arena, "%s", count > 0 ? paths[i] : usual);
    return roots;
}

const char *scratch_site_id(const struct scratch_roots *roots, struct arena *arena,
                            struct error *err)
{
    /* Device and inode numbers mean something only within one run of one kernel. */
    struct buffer identity = {0};
    bool ok = file_load("/proc/sys/kernel/random/boot_id", KIB, &identity, err);
    buffer_printf(&identity, "%u", geteuid());
    for (size_t i = 0; ok && i < roots->count; i++) {
        struct stat root;
        if (stat(roots->paths[i], &root) == 0)
            buffer_printf(&identity, " %ju:%ju", (uintmax_t)root.st_dev, (uintmax_t)root.st_ino);
        else
            ok = error_from_errno(err, "cannot use scratch directory %s", roots->paths[i]);
    }
    const uint64_t hash = XXH3_64bits(identity.data, identity.size);
    buffer_free(&identity);
    return ok ? arena_printf(arena, "%016" PRIx64, hash) : NULL;
}

/* Opens a directory only if it is truly this user's: anyone can make names in /tmp. */
static int open_own_directory(const char *path)
{
    const int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || (fstat(fd, &status) == 0 && status.st_uid == geteuid()))
        return fd;
    close(fd);
    errno = EACCES;
    return -1;
}

static int make_and_lock(const char *path)
{
    /* Another job's sweep may take the directory between our making it and locking it. */
    for (;;) {
        if (mkdir(path, 0700) != 0 && errno != EEXIST)
            return -1;
        const int fd = open_own_directory(path);
        if (fd < 0 && errno != ENOENT)
            return -1;
        if (fd < 0)
            continue;
        TEMP_FAILURE_RETRY(flock(fd, LOCK_SH));
        if (access(path, F_OK) == 0)
            return fd;
        close(fd);
    }
}

static size_t affordable_readers(void)
{
    struct rlimit descriptors = {0};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    return clamp_u64(descriptors.rlim_cur / 8, 1, MOST_OPEN_READERS);
}

struct scratch *scratch_open(const struct scratch_roots *roots, const char *job_id,
                             struct error *err)
{
    struct scratch *scratch = memory_new(1, sizeof *scratch);
    struct arena *arena = &scratch->arena;
    scratch->kept = roots->kept;
    scratch->directories = arena_new(arena, roots->count, sizeof *scratch->directories);
    scratch->locks = arena_new(arena, roots->count, sizeof *scratch->locks);
    scratch->reader_count = affordable_readers();
    scratch->readers = arena_new(arena, scratch->reader_count, sizeof *scratch->readers);

    for (size_t i = 0; i < roots->count; i++) {
        const char *root = roots->paths[i];
        scratch->directories[i] = roots->kept ? root
                                              : arena_printf(arena, "%s/" SCRATCH_DIRECTORY_FORMAT,
                                                             root, geteuid(), job_id);
        scratch->locks[i] = make_and_lock(scratch->directories[i]);
        if (scratch->locks[i] < 0) {
            error_format(err, errno, "cannot use scratch directory %s", root);
            scratch_close(scratch, true);
            return NULL;
        }
        scratch->count++;
    }
    return scratch;
}

static uint64_t hash_of(const char *name)
{
    return XXH3_64bits(name, strlen(name));
}

const char *scratch_path(struct scratch *scratch, const char *name)
{
    const char *directory = scratch->directories[hash_of(name) % scratch->count];
    buffer_assign(&scratch->path, bytes_of(directory));
    buffer_append(&scratch->path, "/", 1);
    buffer_append(&scratch->path, name, strlen(name) + 1);
    return (const char *)scratch->path.data;
}

static struct open_reader *reader_for(struct scratch *scratch, uint64_t name_hash)
{
    return &scratch->readers[(name_hash >> 32) % scratch->reader_count];
}

int scratch_reader(struct scratch *scratch, const char *name, struct error *err)
{
    const uint64_t hash = hash_of(name);
    struct open_reader *reader = reader_for(scratch, hash);
    if (reader->fd > 0 && reader->name_hash == hash)
        return reader->fd;

    const int fd = openat(scratch->locks[hash % scratch->count], name, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        const int cause = errno;
        error_format(err, cause, "cannot read %s", scratch_path(scratch, name));
        return -1;
    }
    if (reader->fd > 0)
        close(reader->fd);
    *reader = (struct open_reader){hash, fd};
    return fd;
}

void scratch_close_reader(struct scratch *scratch, const char *name)
{
    struct open_reader *reader = reader_for(scratch, hash_of(name));
    if (reader->fd > 0)
        close(reader->fd);
    reader->fd = 0;
}

void scratch_remove(struct scratch *scratch, const char *name)
{
    scratch_close_reader(scratch, name);
    unlink(scratch_path(scratch, name));
}

bool scratch_note_output(struct scratch *scratch, const char *path, struct error *err)
{
    return symlinkat(path_absolute(&scratch->arena, path), scratch->locks[0], OUTPUT_NOTE) == 0 ||
           errno == EEXIST || error_from_errno(err, "cannot write in %s", scratch->directories[0]);
}

uint64_t scratch_free_bytes(const struct scratch *scratch)
{
    uint64_t total = 0;
    for (size_t i = 0; i < scratch->count; i++)
        total += min_u64(file_system_room(scratch->directories[i]), UINT64_MAX / scratch->count);
    return total;
}

static void remove_directory(int fd, const char *path)
{
    char output[PATH_MAX] = "";
    if (readlinkat(fd, OUTPUT_NOTE, output, sizeof output - 1) > 0) {
        /* Out of reach first, so that it cannot be published while it is half removed. */
        char doomed[PATH_MAX + 1];
        snprintf(doomed, sizeof doomed, "%s~", output);
        file_remove_tree(rename(output, doomed) == 0 || errno == ENOENT ? doomed : output);
    }
    file_remove_tree(path);
}

void scratch_close(struct scratch *scratch, bool remove)
{
    if (!scratch)
        return;
    for (size_t i = 0; i < scratch->reader_count; i++)
        if (scratch->readers[i].fd > 0)
            close(scratch->readers[i].fd);
    for (size_t i = 0; i < scratch->count; i++) {
        if (remove && !scratch->kept)
            remove_directory(scratch->locks[i], scratch->directories[i]);
        close(scratch->locks[i]);
    }
    buffer_free(&scratch->path);
    arena_free(&scratch->arena);
    free(scratch);
}

/* Users name their own directories after the program too, so the whole name must fit. */
static bool names_a_job(const char *name)
{
    unsigned user;
    char job_suffix[JOB_ID_DIGITS + 1];
    int end = 0;
    /* NOLINTNEXTLINE(cert-err34-c): a number out of range simply fails to match */
    return sscanf(name, "terapipe-%u-%*u-%16[0-9a-f]%n", &user, job_suffix, &end) == 2 &&
           user == geteuid() && strlen(job_suffix) == JOB_ID_DIGITS && name[end] == '\0';
}

static void sweep_root(const char *root)
{
    DIR *listing = opendir(root);
    if (!listing)
        return;
    struct arena arena = {0};
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (!names_a_job(entry->d_name))
            continue;
        const char *path = arena_printf(&arena, "%s/%s", root, entry->d_name);
        const int fd = open_own_directory(path);
        if (fd < 0)
            continue;
        if (flock(fd, LOCK_EX | LOCK_NB) == 0)
            remove_directory(fd, path);
        close(fd);
    }
    arena_free(&arena);
    closedir(listing);
}

void scratch_sweep(const struct scratch_roots *roots)
{
    for (size_t i = 0; i < roots->count && !roots->kept; i++)
        sweep_root(roots->paths[i]);
}
