/*
 * writer - a task's output: compressed if the job says so, and put in place or into a piece.
 *
 * Call order: open, add any number of times, close. The writer keeps its first error, so that hot
 * loops need not look; writer_check and writer_close report it.
 */
#ifndef TERAPIPE_WRITER_H
#define TERAPIPE_WRITER_H

#include "common/storage/store.h"

#define WRITER_CHUNK_BYTES (256 * KIB)

struct writer {
    struct buffer pending; /* callers append to this, then call writer_advance */
    uint64_t least_bytes;  /* sure to be written, and so reserved; a caller may raise it at first */

    /* Private. */
    struct store *store;
    const struct target *target;
    struct name piece;
    int fd;
    struct compressor *compressor;
    struct buffer compressed;
    struct written written;
    bool failed;
    struct error error;
};

void writer_open(struct writer *writer, struct store *store, struct scratch *scratch,
                 const struct job *job, const struct target *target, struct name piece);

void writer_flush(struct writer *writer);

static inline void writer_advance(struct writer *writer)
{
    if (writer->pending.size >= WRITER_CHUNK_BYTES)
        writer_flush(writer);
}

/* The content must have SLACK_BYTES after it. */
static inline void writer_add(struct writer *writer, struct bytes content)
{
    copy_with_slack(buffer_reserve(&writer->pending, content.size), content.data, content.size);
    writer->pending.size += content.size;
    writer_advance(writer);
}

bool writer_check(const struct writer *writer, struct error *err);

/*
 * Releases the writer. If `ok`, first finishes the output, with the codec's trailer if `ends_file`.
 * Returns whether all went well, and leaves *err alone if it was not `ok` to begin with.
 */
bool writer_close(struct writer *writer, bool ok, bool ends_file, struct written *written,
                  struct error *err);

#endif
