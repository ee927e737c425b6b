/*
 * reader - the records of an extent, a batch at a time.
 *
 * A last record that lacks its terminator is given one. Call order: new, then open and next as
 * often as wanted, then free.
 */
#ifndef TERAPIPE_READER_H
#define TERAPIPE_READER_H

#include "common/storage/store.h"

/* With what is made of it, a chunk stays in the second-level cache. */
#define READER_CHUNK_BYTES (256 * KIB)

struct reader;

/* The job must outlive the reader. */
struct reader *reader_new(struct store *store, const struct job *job, enum unit unit,
                          size_t chunk_bytes);

/*
 * The extent must begin at a record, and outlive the reading. If its source is growing, it may end
 * in the middle of a record, which is then left unread.
 */
void reader_open(struct reader *reader, const struct extent *extent);

/* The batch lasts until the next call. Its count is 0 at the end. */
bool reader_next(struct reader *reader, struct batch *records, struct error *err);

/* Where record `index` of the last batch begins in the source; its count gives the batch's end. */
uint64_t reader_offset(const struct reader *reader, size_t index);

/* Puts the file's name, and the row of that record of the last batch, before the error. */
bool reader_explain(const struct reader *reader, size_t index, struct error *err);

/* The spool_sum of all that was read since the extent was opened, if it is in a spool. */
uint64_t reader_spool_sum(const struct reader *reader);

/*
 * Finds the first record that begins at or after `offset`, or a break between units soon after it,
 * without reading what comes before. Gives the extent's end if there is none. For CSV it is a
 * guess.
 */
bool reader_find_start(struct reader *reader, const struct extent *extent, uint64_t offset,
                       uint64_t *start, struct error *err);

/* Accepts NULL. */
void reader_free(struct reader *reader);

static inline uint64_t extent_end(const struct extent *extent)
{
    return extent->offset + extent->size;
}

/* Moves the extent's start forward to `offset`. */
static inline void extent_advance(struct extent *extent, uint64_t offset)
{
    extent->size = extent_end(extent) - offset;
    extent->offset = offset;
}

#endif
