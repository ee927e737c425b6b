/*
 * supervisor - starts stage processes on this machine, and starts them again when they die.
 *
 * It knows nothing of jobs. A stage is simply forked for as long as this process has no ZeroMQ
 * context, which a fork would not survive; after that the program is executed anew. Children die
 * with their parent, however it goes.
 */
#ifndef TERAPIPE_SUPERVISOR_H
#define TERAPIPE_SUPERVISOR_H

#include "launch/tools.h"

struct supervisor_options {
    struct stage_request stage; /* for all of them; the role is filled in */
    bool for_one_job;           /* the parent is their coordinator */
    bool scratch_is_kept;
    const char *const *commands; /* by role: a shell command to run instead, or NULL */
};

struct supervisor;

/* The options must outlive it. The caller must learn of SIGCHLD by blocking it. */
struct supervisor *supervisor_new(const struct supervisor_options *options);

void supervisor_stop_forking(struct supervisor *supervisor);

/* Starts stages until this role has at least `count`. */
bool supervisor_ensure(struct supervisor *supervisor, enum role role, uint32_t count,
                       struct error *err);

/* Each start of a process has a new slot, numbered from 1. */
struct departure {
    uint32_t slot;
    char cause[64];
};

/* Takes note of one child that has died, or returns false if none has. */
bool supervisor_reap(struct supervisor *supervisor, uint64_t now_ms, struct departure *departure);

/*
 * Replaces the dead, and kills those that have lain stopped for long. Fails if a stage keeps
 * crashing or exiting without doing any work.
 */
bool supervisor_tend(struct supervisor *supervisor, uint64_t now_ms, struct error *err);

/* Notes that the process in this slot has joined the job. False if it has died since. */
bool supervisor_admit(struct supervisor *supervisor, uint32_t slot);

/* The process has shown that it can do its job. */
void supervisor_commend(struct supervisor *supervisor, uint32_t slot);

/* Signals the children that need no farewell, so that they do not wake to hear it. */
void supervisor_dismiss(const struct supervisor *supervisor);

/* Ends all children and waits for them. Accepts NULL. */
void supervisor_free(struct supervisor *supervisor);

#endif
