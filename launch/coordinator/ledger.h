/*
 * ledger - which worker runs which task, and which attempt counts.
 *
 * A state machine with no I/O and no clock: the caller reports events, in whatever order and as
 * often as the network delivers them, and passes the time in milliseconds. Tasks and workers are
 * numbered densely from 0, and hosts densely from 1. An event costs at most a heap's logarithm.
 *
 * A task is open until one attempt at it is accepted. A worker holds one assignment at a time and
 * is busy until it reports on that ticket, even if the attempt has ceased to matter.
 */
#ifndef TERAPIPE_LEDGER_H
#define TERAPIPE_LEDGER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LEDGER_NONE UINT32_MAX
#define LEDGER_ROLES 8
#define LEDGER_TIERS 8
#define LEDGER_MOST_FAILURES 4

struct ledger;

struct ledger_task {
    uint32_t role;   /* below LEDGER_ROLES */
    uint32_t host;   /* 0: any host; otherwise only this host's workers take it */
    uint32_t tier;   /* below LEDGER_TIERS; see ledger_reopen */
    uint64_t weight; /* in bytes, for judging slowness */
    bool once;       /* cannot be replayed: never twinned, and any setback exhausts it */
};

struct assignment {
    uint32_t worker;
    uint32_t task;
    uint32_t attempt; /* from 1, for each task */
    uint64_t ticket;  /* from 1, rising for each worker */
};

enum ledger_verdict {
    LEDGER_IGNORED,   /* nothing for the caller to do */
    LEDGER_ACCEPTED,  /* this attempt is the one that counts */
    LEDGER_RETRY,     /* the task is queued again */
    LEDGER_EXHAUSTED, /* the task stays open but is not handed out again */
};

struct ledger *ledger_new(uint32_t stall_ms);

/* Accepts NULL. */
void ledger_free(struct ledger *ledger);

uint32_t ledger_add_task(struct ledger *ledger, struct ledger_task terms);

/* The worker starts idle. */
uint32_t ledger_add_worker(struct ledger *ledger, uint32_t role, uint32_t host, uint64_t now);

/* Gives the lowest task that can start to the worker longest idle. Call until it returns false. */
bool ledger_assign(struct ledger *ledger, uint64_t now, struct assignment *assignment);

/*
 * What the worker was given and has not reported on, even if it is lost since. Serves to resend a
 * lost order and, before a report is entered, to learn which task that is about.
 */
bool ledger_holding(const struct ledger *ledger, uint32_t worker, struct assignment *assignment);

/* Any message came. Revives a worker that was lost, unless for good. Reports imply this call. */
void ledger_heard(struct ledger *ledger, uint32_t worker, uint64_t now);

/*
 * ACCEPTED exactly once for each opening of a task, from a lost worker too. Repeats, stale tickets
 * and late twins are IGNORED, though a late twin frees its worker.
 */
enum ledger_verdict ledger_succeed(struct ledger *ledger, uint32_t worker, uint64_t ticket,
                                   uint64_t now);

/*
 * Frees the worker. A task's fourth blamed failure, over all its openings, is EXHAUSTED. Otherwise
 * RETRY, or IGNORED if a twin still runs or the attempt no longer counted.
 */
enum ledger_verdict ledger_fail(struct ledger *ledger, uint32_t worker, uint64_t ticket, bool blame,
                                uint64_t now);

/*
 * The worker died (for_good) or fell silent past its lease. That is a blamed failure of what it
 * held, charged once however often it is reported, and refunded if the worker revives.
 */
enum ledger_verdict ledger_lose(struct ledger *ledger, uint32_t worker, bool for_good);

/*
 * A done task's output was lost or damaged. Until it is done again, by an attempt begun from now
 * on, no task of a higher tier is handed out. IGNORED if the task is open.
 */
enum ledger_verdict ledger_reopen(struct ledger *ledger, uint32_t task, bool blame);

/* The same, without blame, and even if the task is open: for output that is used as it grows. */
enum ledger_verdict ledger_restart(struct ledger *ledger, uint32_t task);

/*
 * Pins the task to another host; attempts begun so far no longer count. A done task stays done
 * (IGNORED). Otherwise RETRY, or EXHAUSTED for a `once` task that has begun.
 */
enum ledger_verdict ledger_move(struct ledger *ledger, uint32_t task, uint32_t host);

/*
 * Queues a twin of each task whose running attempts are all stalled, and withdraws it if one
 * recovers first. Stalled means unheard for stall_ms, or running longer than both stall_ms and ten
 * times what its weight takes at the mean rate of the role's finished tasks; a task of no weight is
 * never slow. Each twin doubles the task's patience with silence, and multiplies that with slowness
 * by eight. Call about ten times a second; it visits every worker.
 */
void ledger_tick(struct ledger *ledger, uint64_t now);

bool ledger_is_done(const struct ledger *ledger, uint32_t task);

/* 0 while the task is open. */
uint32_t ledger_accepted_attempt(const struct ledger *ledger, uint32_t task);

/* Whether the worker holds an attempt that could still be accepted. */
bool ledger_attempt_counts(const struct ledger *ledger, uint32_t worker);

size_t ledger_open_count(const struct ledger *ledger);

/* Tasks that wait for a worker, including twins and those held back by a reopening. */
size_t ledger_queued(const struct ledger *ledger, uint32_t role);

/* Finds a role and host (0: any) with a queued task and no live worker. Visits every host. */
bool ledger_starved(const struct ledger *ledger, uint32_t *role, uint32_t *host);

#endif
