/* event - what the coordinator tells those who watch a job. */
#ifndef TERAPIPE_EVENT_H
#define TERAPIPE_EVENT_H

#include "common/protocol/task.h"

enum phase {
    PHASE_SPLITS,
    PHASE_SCHEDULING,
    PHASE_SAMPLING,
    PHASE_MAP,
    PHASE_CUTS,
    PHASE_REDUCE,
    PHASE_GENERATE,
    PHASE_CHECK,
    PHASE_PUBLISH,
};
#define PHASE_COUNT ((size_t)PHASE_PUBLISH + 1)

/* Whether tasks of this kind are what the phase's bytes count. */
static inline bool task_advances(enum task_kind kind, enum phase phase)
{
    switch (kind) {
    case TASK_FEED:
    case TASK_UNPACK:
        return phase == PHASE_SPLITS;
    case TASK_MAP:
        return phase == PHASE_MAP;
    case TASK_SURVEY:
        return phase == PHASE_CUTS;
    case TASK_REDUCE:
    case TASK_NOMINATE:
    case TASK_MERGE:
        return phase == PHASE_REDUCE;
    default:
        return kind == TASK_GENERATE || kind == TASK_CHECK;
    }
}

enum event_kind {
    EVENT_PHASE, /* one begins, and the one before ends; a phase may come more than once */
    EVENT_JOINED,
    EVENT_LOST,
    EVENT_STARTED,
    EVENT_DONE,
    EVENT_FAILED,    /* text says why */
    EVENT_DISCARDED, /* the attempt finished, but a twin had won */
    EVENT_REOPENED,  /* a finished task's output is gone or damaged; no worker is named */
    EVENT_ENDED,     /* the job; text is its error, if any */
};

struct event {
    enum event_kind kind;
    uint64_t time_us; /* since the job began */
    enum phase phase;
    uint32_t worker; /* from 1, for this job; 0 if the event is about none */
    enum role role;
    const char *host;
    uint32_t pid;
    uint32_t task;
    uint32_t attempt; /* from 1; 0 if the event is about no task */
    enum task_kind task_kind;
    uint64_t bytes; /* the task's size */
    const char *text;
};

struct worker_view {
    uint32_t worker;
    enum role role;
    const char *host;
    uint32_t pid;
    uint32_t task;
    uint32_t attempt; /* 0 when it holds no task */
    enum task_kind task_kind;
    uint64_t bytes;   /* handled in this job so far */
    uint64_t busy_us; /* spent holding tasks */
    uint64_t memory_bytes;
    uint64_t queue;   /* tasks that wait for a worker of its role */
    uint32_t retries; /* attempts it was given that were not a task's first */
    uint64_t silent_ms;
    const char *waiting_for; /* in words, or NULL while it works */
};

/* The whole state of a job, a few times a second. */
struct snapshot {
    const char *command;
    uint64_t time_us;
    enum phase phase;
    uint64_t done_bytes;  /* in this phase */
    uint64_t total_bytes; /* in this phase; 0 while unknown */
    uint64_t later_bytes; /* for the phases to come */
    struct worker_view *workers;
    size_t worker_count;
};

#endif
