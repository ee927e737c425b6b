/*
 * output - what the tasks write, on its way to being the job's result.
 *
 * Each writing task has a turn. If it writes in place, its turn is over when its receipt comes.
 * Otherwise it writes a piece, which a porter appends when the turns before are over.
 */
#ifndef TERAPIPE_OUTPUT_H
#define TERAPIPE_OUTPUT_H

#include "launch/flow/flow.h"

struct output {
    size_t count;    /* of turns */
    size_t finished; /* the turns before this are over */

    /* Private. */
    struct flow *flow;
    struct turn **turns;
    bool delivering;
};

struct output output_begin(struct flow *flow);
void output_free(struct output *output);

/* Gives each part the one host that will write it, where stages in this role write in place. */
bool output_assign_hosts(struct output *output, enum role role, struct error *err);

/* The target for a task whose bytes begin at this offset in the part, if that matters. */
struct target output_target(const struct output *output, size_t part, uint64_t offset,
                            uint64_t size);

size_t output_add_turn(struct output *output, size_t part);

/* Takes a task's receipt, for the first time or again. */
void output_fill(struct output *output, size_t turn, const struct outcome *outcome);

/* Adds a turn for text from the coordinator itself, which must last. */
void output_add_text(struct output *output, struct bytes text);

/* Whether another task may start. Pieces must not pile up behind a slow reader. */
bool output_has_room(const struct output *output, enum role role);

/* Waits until every turn is over. */
bool output_await(struct output *output, struct error *err);

/* Gives the output its name. A directory also gets the partition file, unless NULL, and _SUCCESS.
 */
bool output_publish(struct output *output, const struct bytes *partition_file, struct error *err);

#endif
