/* file - system calls on files, carried through to the end and explained when they fail. */
#ifndef TERAPIPE_FILE_H
#define TERAPIPE_FILE_H

#include <sys/stat.h>
#include <sys/uio.h>

#include "common/base/error.h"
#include "common/base/memory.h"

/* An offset for a pipe, or for wherever the descriptor stands. */
#define FILE_POSITION UINT64_MAX

/* `name` is only for the message. Reaching the end of the file early is an error with number 0. */
bool file_read_at(int fd, const char *name, uint64_t offset, void *out, size_t size,
                  struct error *err);

bool file_write_at(int fd, const char *name, uint64_t offset, struct bytes content,
                   struct error *err);

/* Uses up the vectors. */
bool file_write_vectors(int fd, const char *name, uint64_t offset, struct iovec *vectors,
                        size_t count, struct error *err);

/* Takes the disk space now, which also makes the writes a third cheaper. The size stays. */
bool file_reserve(int fd, const char *name, uint64_t offset, uint64_t size, struct error *err);

/* Closes fd in any case. A network file system may report a failed write only now. */
bool file_close(int fd, const char *name, struct error *err);

bool file_load(const char *path, size_t most_bytes, struct buffer *out, struct error *err);
bool file_save(const char *path, struct bytes content, struct error *err);

/* As `mkdir -p` for the directory that holds the path. */
bool file_make_parents(const char *path, struct error *err);

/* The bytes free on the file system of this path, or UINT64_MAX if it does not say. */
uint64_t file_system_room(const char *path);

/* As `rm -rf`, and as silent. */
void file_remove_tree(const char *path);

const char *path_absolute(struct arena *arena, const char *path);
const char *path_directory(struct arena *arena, const char *path);
const char *path_name(const char *path);

/* Such as /dev/stdout, which means something else to each process. */
bool path_names_descriptor(const char *path);

static inline int64_t file_modified_ns(const struct stat *status)
{
    return (int64_t)((uint64_t)status->st_mtim.tv_sec * 1000000000 +
                     (uint64_t)status->st_mtim.tv_nsec);
}

static inline struct iovec vector_of(struct bytes content)
{
    /* writev does not write through the pointer; its type is shared with readv. */
    const union {
        const void *given;
        void *wanted;
    } pointer = {content.data};
    return (struct iovec){pointer.wanted, content.size};
}

#endif
