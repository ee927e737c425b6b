/*
 * dispatch - gets tasks done, whatever happens to the workers.
 *
 * A job's flow adds tasks, and steps the dispatcher until their handlers have brought it far
 * enough. Lost messages, dead and slow workers, damaged scratch and lost hosts are all dealt with
 * here, with the ledger deciding what runs where. The flow sees them only as a receipt that comes a
 * second time, for a task whose output had to be made again.
 */
#ifndef TERAPIPE_DISPATCH_H
#define TERAPIPE_DISPATCH_H

#include "launch/coordinator/herald.h"
#include "launch/coordinator/ledger.h"
#include "launch/signals.h"
#include "launch/supervisor.h"

struct outcome {
    uint32_t task;
    uint32_t attempt;
    size_t tag;
    uint32_t host; /* that did it */
    const struct task *work;
    const struct receipt
        *receipt; /* good during the call; NULL if a piece to deliver was damaged */
    bool repeated;
};

struct terms {
    bool (*on_outcome)(void *context, const struct outcome *outcome, struct error *err);
    bool (*on_progress)(void *context, size_t tag, uint64_t bytes, struct error *err); /* or NULL */
    void *context;
    size_t tag;
    uint32_t host;  /* 0 for any */
    uint64_t bytes; /* the task's size; with 0 it is never thought slow */
};

struct entry {
    struct task work;
    struct terms terms;
    uint32_t site; /* where its output lies in scratch */
    bool ever_done;
    bool output_spent; /* nobody needs its output any more */
    bool input_spent;  /* so it cannot be done again */
};

struct dispatch {
    struct job *job;
    struct herald herald;
    struct roster roster;
    struct supervisor *supervisor; /* NULL if the stages are started elsewhere */
    struct signals *signals;
    uint32_t failed_task; /* the one that ended the job, or LEDGER_NONE */
    bool out_of_attempts;
    const char *missed; /* set while the flow itself waits for someone to join, to say who */

    /* Private to dispatch.c, recovery.c and spool_homes.c. */
    struct ledger *ledger;
    struct entry **entries;
    size_t entry_count;
    uint32_t *heirs; /* by host: who took over its parts when it was lost, or 0 */
    size_t heir_count;
    uint32_t *spool_homes; /* by site: where the spools meant for it lie, once any site is lost */
    size_t spool_home_count;
    uint32_t *lost_unpacks; /* tasks whose spools are gone, and have not been missed yet */
    size_t lost_unpack_count;
    bool job_changed;
    uint64_t now_ms; /* stands still while the process is suspended */
    uint64_t clock_ms;
    uint64_t ticked_ms;
    uint64_t published_ms;
    char absence[384]; /* what has been missed since absent_since_ms, in words */
    uint64_t absent_since_ms;
    bool said_absent;
    struct mail mail;
    struct arena arena;
};

/* Set job, herald, supervisor and signals first. */
void dispatch_init(struct dispatch *dispatch);
void dispatch_free(struct dispatch *dispatch);

/* What the task points to must last as long as the dispatcher. */
uint32_t dispatch_add(struct dispatch *dispatch, const struct task *work, struct terms terms);

/* Waits a moment for news, and acts on it. Fails if the job must end. */
bool dispatch_step(struct dispatch *dispatch, struct error *err);

/* Runs one task to its end, and copies the receipt into the arena. */
bool dispatch_run(struct dispatch *dispatch, const struct task *work, uint32_t host,
                  struct arena *arena, struct receipt *receipt, struct error *err);

/* Tells the stages of a change to the job: at once, or before a task that may depend on it. */
void dispatch_publish_job(struct dispatch *dispatch);
void dispatch_job_changed(struct dispatch *dispatch);

/* Nobody needs the task's output any more, so its loss is no reason to run the task again. */
void dispatch_spend_output(struct dispatch *dispatch, uint32_t task);

/* The task's input is gone, so the loss of its output ends the job. */
void dispatch_spend_input(struct dispatch *dispatch, uint32_t task);

/* Whether every task is done, those that had to be done again too. */
bool dispatch_is_idle(const struct dispatch *dispatch);

/* The host itself or, if it was lost, the one that took over. */
uint32_t dispatch_heir(const struct dispatch *dispatch, uint32_t host);

enum role dispatch_role(const struct entry *entry);

#endif
