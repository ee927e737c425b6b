/* history - a job's events, gathered into stretches of time: who did what, and from when to when.
 */
#ifndef TERAPIPE_HISTORY_H
#define TERAPIPE_HISTORY_H

#include "common/protocol/event.h"

#define SETBACKS_KEPT 100

struct period {
    enum phase phase;
    uint64_t start_us;
    uint64_t end_us;
};

enum stint_outcome {
    STINT_UNFINISHED, /* when the job ended, or the worker turned to another task */
    STINT_DONE,
    STINT_FAILED,
    STINT_LOST,
    STINT_DISCARDED,
};

/* One attempt at a task. */
struct stint {
    uint64_t start_us;
    uint64_t end_us;
    uint64_t bytes;
    uint32_t task;
    uint32_t attempt;
    enum task_kind kind;
    enum phase phase; /* in which it began */
    enum stint_outcome outcome;
};

/* One worker's doings. */
struct lane {
    uint32_t worker;
    enum role role;
    const char *host;
    uint32_t pid;
    struct stint *stints; /* one after another */
    size_t stint_count;
    bool busy; /* with the last of them */
};

/* A zeroed struct is empty. */
struct history {
    enum phase phase; /* the latest */
    struct period *periods;
    size_t period_count;
    struct lane *lanes; /* once closed, in the order of the pipeline */
    size_t lane_count;
    struct event *setbacks; /* the first failures, losses, discards and reopenings */
    size_t setback_count;
    uint64_t setbacks_left_out;
    uint64_t tasks_done;
    uint64_t retries; /* attempts that were not a task's first */
    uint64_t end_us;
    const char *error; /* NULL if the job succeeded */
    struct arena arena;
};

void history_add(struct history *history, const struct event *event);

/* Closes what is still open and puts the lanes in order. Nothing may be added afterwards. */
void history_close(struct history *history);

struct phase_total {
    bool entered;
    uint64_t time_us;
    uint64_t bytes; /* of the stints that moved records */
};

struct phase_total history_phase_total(const struct history *history, enum phase phase);

/* Whether its bytes count as throughput, where copying and bookkeeping would count them twice. */
bool stint_moved_records(const struct stint *stint);

const char *stint_outcome_name(enum stint_outcome outcome);

void history_free(struct history *history);

#endif
