/*
 * store - the job's files, wherever they are.
 *
 * This is the one place that knows whether a file is at hand or on another host. At hand, a read
 * or write is a system call and only a reference ever travels. Otherwise the bytes go through that
 * site's broker, and the plan's credit bounds how many are on their way at a time.
 *
 * A failed call may leave a culprit behind: see store_failure. After any task, call store_reset.
 */
#ifndef TERAPIPE_STORE_H
#define TERAPIPE_STORE_H

#include "common/storage/lifeline.h"
#include "common/storage/shelf.h"

/* This process's own scratch, for files that no other will read. */
#define SITE_PRIVATE 0

struct store;

struct store *store_new(struct lifeline *lifeline, struct scratch *scratch);

bool store_is_at_hand(const struct store *store, uint32_t site);

/* Where new files should go: here if a broker serves this scratch, or else the nearest one's. */
bool store_choose_site(struct store *store, uint32_t *site, struct error *err);

/* As shelf_write. The bytes are safe only after store_flush. */
bool store_write(struct store *store, uint32_t site, const char *name, uint64_t offset,
                 uint64_t reserved, struct iovec *vectors, size_t count, struct error *err);
bool store_flush(struct store *store, struct error *err);

/* Announces a read, so that it can be on its way. Announced reads must all be made, in order. */
void store_expect(struct store *store, uint32_t site, const char *name, uint64_t offset,
                  size_t size);

bool store_read(struct store *store, uint32_t site, const char *name, uint64_t offset, void *out,
                size_t size, struct error *err);

/* Reads an input file or a spool. */
bool store_read_source(struct store *store, const struct source *source, uint64_t offset, void *out,
                       size_t size, struct error *err);

/* Asks the sets' brokers for range.count index entries of each run, and gives them in order. */
bool store_locate(struct store *store, const struct run_set *sets, size_t set_count,
                  struct bucket_range range, struct buffer *blocks, struct error *err);

/* Records that the last failure lay in what this attempt wrote. */
void store_blame(struct store *store, uint32_t task, uint32_t attempt);

/* All but the text. */
struct failure store_failure(const struct store *store);

/* Abandons whatever is on its way, and forgets the failure. */
void store_reset(struct store *store);

/* Accepts NULL. */
void store_free(struct store *store);

#endif
