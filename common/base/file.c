#include "common/base/file.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

bool file_read_at(int fd, const char *name, uint64_t offset, void *out, size_t size,
                  struct error *err)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got = TEMP_FAILURE_RETRY(
            pread(fd, (uint8_t *)out + done, size - done, (off_t)(offset + done)));
        if (got < 0)
            return error_from_errno(err, "cannot read %s", name);
        if (got == 0)
            return error_set(err, "%s is shorter than it was", name);
        done += (size_t)got;
    }
    return true;
}

bool file_write_vectors(int fd, const char *name, uint64_t offset, struct iovec *vectors,
                        size_t count, struct error *err)
{
    while (count > 0) {
        const ssize_t put = TEMP_FAILURE_RETRY(
            pwritev2(fd, vectors, (int)min_u64(count, IOV_MAX), (off_t)offset, 0));
        if (put < 0 && errno == EAGAIN) {
            /* Whoever shares this pipe or terminal has made it non-blocking. */
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
            continue;
        }
        if (put < 0)
            return error_from_errno(err, "cannot write %s", name);

        size_t left = (size_t)put;
        if (offset != FILE_POSITION)
            offset += left;
        for (; count > 0 && left >= vectors->iov_len; vectors++, count--)
            left -= vectors->iov_len;
        if (count > 0)
            *vectors = (struct iovec){(uint8_t *)vectors->iov_base + left, vectors->iov_len - left};
    }
    return true;
}

bool file_write_at(int fd, const char *name, uint64_t offset, struct bytes content,
                   struct error *err)
{
    struct iovec whole = vector_of(content);
    return file_write_vectors(fd, name, offset, &whole, content.size > 0, err);
}

bool file_reserve(int fd, const char *name, uint64_t offset, uint64_t size, struct error *err)
{
    /* For less, allocating blocks costs more than it saves. */
    if (size < MIB || fallocate(fd, FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size) == 0)
        return true;
    const bool no_room = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return !no_room || error_from_errno(err, "cannot write %s", name);
}

bool file_close(int fd, const char *name, struct error *err)
{
    return close(fd) == 0 || error_from_errno(err, "cannot finish writing %s", name);
}

bool file_load(const char *path, size_t most_bytes, struct buffer *out, struct error *err)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(err, "cannot read %s", path);

    bool ok = true;
    for (ssize_t got = 1; ok && got > 0;) {
        got = TEMP_FAILURE_RETRY(read(fd, buffer_reserve(out, 64 * KIB), 64 * KIB));
        if (got < 0)
            ok = error_from_errno(err, "cannot read %s", path);
        else if ((out->size += (size_t)got) > most_bytes)
            ok = error_set(err, "%s is larger than the limit of %zu bytes", path, most_bytes);
    }
    close(fd);
    return ok;
}

bool file_save(const char *path, struct bytes content, struct error *err)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_from_errno(err, "cannot create %s", path);
    if (file_write_at(fd, path, FILE_POSITION, content, err))
        return file_close(fd, path, err);
    close(fd);
    return false;
}

bool file_make_parents(const char *path, struct error *err)
{
    struct arena arena = {0};
    char *prefix = arena_printf(&arena, "%s", path);
    bool ok = true;
    for (char *slash = strchr(prefix + 1, '/'); ok && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(prefix, F_OK) != 0 && mkdir(prefix, 0777) != 0 && errno != EEXIST)
            ok = error_from_errno(err, "cannot create directory %s", prefix);
        *slash = '/';
    }
    arena_free(&arena);
    return ok;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void file_remove_tree(const char *path)
{
    nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

const char *path_absolute(struct arena *arena, const char *path)
{
    char *here = path[0] == '/' ? NULL : getcwd(NULL, 0);
    const char *whole = arena_printf(arena, "%s%s%s", here ? here : "", here ? "/" : "", path);
    free(here);
    return whole;
}

const char *path_directory(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : arena_printf(arena, "%.*s", (int)(slash - path), path);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

uint64_t file_system_room(const char *path)
{
    struct statvfs space;
    if (statvfs(path, &space) != 0 || space.f_blocks == 0)
        return UINT64_MAX;
    return (uint64_t)space.f_bavail * space.f_frsize;
}

bool path_names_descriptor(const char *path)
{
    return fnmatch("/dev/@(stdin|stdout|stderr|fd/*)", path, FNM_EXTMATCH | FNM_PATHNAME) == 0 ||
           fnmatch("/proc/*/fd/*", path, FNM_PATHNAME) == 0;
}
