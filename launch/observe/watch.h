/* watch - follows one topic of a running job from outside, and prints what a viewer makes of it. */
#ifndef TERAPIPE_WATCH_H
#define TERAPIPE_WATCH_H

#include "common/protocol/message.h"
#include "launch/tools.h"

struct viewer {
    const char *picking; /* the command, up to where it takes a process id */
    const char *topic;
    /* Sees each message, MESSAGE_END included, and appends what to print. False ends the watch. */
    bool (*view)(void *state, const struct message *message, struct buffer *out);
    void *state;
};

/* Returns when the job ends, falls silent or turns us away. Reports its own trouble. */
enum exit_status watch_run(const struct joining *joining, const struct viewer *viewer);

#endif
