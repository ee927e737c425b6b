/*
 * intake - turns a job's inputs into splits, in input order, as fast as the inputs arrive.
 *
 * Call order: begin; then advance and step the dispatcher in turn until it is complete; free.
 */
#ifndef TERAPIPE_INTAKE_H
#define TERAPIPE_INTAKE_H

#include "launch/flow/spools.h"

struct intake {
    struct inputs inputs;
    struct spools spools;
    struct split *splits;
    size_t split_count;
    uint64_t split_bytes; /* of all the splits so far */
    struct header header; /* the first that any input has */
    bool complete;

    /* Private. */
    struct flow *flow;
    bool planned;
    bool cutting;
    size_t next_input;
    size_t whole_count; /* inputs from that one on that are known to have ended */
    uint64_t whole_bytes;
    struct extent rest;  /* of the next input, past the last split */
    uint64_t tried_size; /* of that input, when it was last cut */
    uint64_t used_sum;
    uint32_t *readers; /* the task that has read each split, or LEDGER_NONE */
    size_t released_splits;
    size_t read_splits;
};

bool intake_begin(struct intake *intake, struct flow *flow, const struct path_list *paths,
                  uint32_t first_number, struct error *err);

/* Adds whatever tasks can start. While throttled, pipes wait if splits are piling up unread. */
bool intake_advance(struct intake *intake, bool throttled, struct error *err);

bool intake_await(struct intake *intake, struct error *err);

/* Adds a task for each split from *next to `end`, on a host that holds it. Each tag is the split's
 * index. */
void intake_hand_out(struct intake *intake, size_t *next, size_t end, const struct task *work,
                     struct terms terms);

/* Takes the first receipt for a split, and frees the spools behind it. */
void intake_split_read(struct intake *intake, const struct outcome *outcome);

/* Fails unless what was read from the spools is what was written. All splits must have been read.
 */
bool intake_verify_spools(const struct intake *intake, struct error *err);

/* The extents of all the splits so far. */
struct extent *intake_extents(const struct intake *intake, size_t *count);

void intake_free(struct intake *intake);

#endif
