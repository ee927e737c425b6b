/*
 * scatter - gathers records by bucket, copying each just once.
 *
 * Buckets grow a page at a time from one pool, so memory follows the data and not the worst
 * bucket. A record may straddle pages: a bucket's pages are only ever written out end to end.
 *
 * Call order: add until it is full, take the pages, clear, and again.
 */
#ifndef TERAPIPE_SCATTER_H
#define TERAPIPE_SCATTER_H

#include <sys/uio.h>

#include "common/base/bytes.h"

struct scatter;

/* A bucket's records, in the order in which they were added. */
struct scattered {
    const struct iovec *pages;
    size_t page_count;
    uint64_t bytes;
    uint32_t records;
    uint32_t crc;
};

struct scatter *scatter_new(uint32_t bucket_count, size_t pool_bytes);

/* Copies each record and the `trailing` bytes after it. Takes them all, even past the pool. */
void scatter_add(struct scatter *scatter, const struct batch *records, uint32_t trailing,
                 const uint16_t *buckets);

bool scatter_is_empty(const struct scatter *scatter);
bool scatter_is_full(const struct scatter *scatter);

/* One for each bucket, valid until the scatter is cleared. */
const struct scattered *scatter_take(struct scatter *scatter);

void scatter_clear(struct scatter *scatter);

/* Accepts NULL. */
void scatter_free(struct scatter *scatter);

#endif
