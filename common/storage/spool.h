/* spool - a copy in scratch of an input that cannot be entered in the middle. */
#ifndef TERAPIPE_SPOOL_H
#define TERAPIPE_SPOOL_H

#include "common/storage/store.h"

/*
 * A checksum in which each byte's share depends only on its place in the spool. So the sums of all
 * that is written and all that is read agree, however differently the two were cut up.
 */
uint64_t spool_sum(uint64_t offset, struct bytes content);

/* Adds the content's checksum to *sum. The bytes are safe only after store_flush. */
bool spool_write(struct store *store, const struct source *spool, uint64_t offset,
                 struct bytes content, uint64_t *sum, struct error *err);

#endif
