/*
 * matcher - pairs queued tasks with idle workers, for the ledger.
 *
 * The ledger decides who is queued, live and idle; this only finds the next pair quickly. The
 * setters may repeat what is already so.
 */
#ifndef TERAPIPE_MATCHER_H
#define TERAPIPE_MATCHER_H

#include "launch/coordinator/ledger.h"

struct matcher;

enum availability {
    AVAILABILITY_GONE,
    AVAILABILITY_BUSY,
    AVAILABILITY_IDLE,
};

struct matcher *matcher_new(void);
void matcher_free(struct matcher *matcher);

/* Both are numbered from 0 in order of arrival. A task starts unqueued, and a worker gone. */
void matcher_add_task(struct matcher *matcher);
void matcher_add_worker(struct matcher *matcher, uint32_t role, uint32_t host);

/* A task's terms must not change while it is queued. */
void matcher_set_task(struct matcher *matcher, uint32_t task, const struct ledger_task *terms,
                      bool queued);
void matcher_set_worker(struct matcher *matcher, uint32_t worker, enum availability availability);

/* The lowest queued task, of top_tier or below, that an idle worker can take; or LEDGER_NONE. */
uint32_t matcher_next_task(const struct matcher *matcher, uint32_t top_tier);

/* The worker longest idle among those that fit the terms. There must be one. */
uint32_t matcher_next_worker(const struct matcher *matcher, const struct ledger_task *terms);

size_t matcher_queued(const struct matcher *matcher, uint32_t role);
bool matcher_starved(const struct matcher *matcher, uint32_t *role, uint32_t *host);

#endif
