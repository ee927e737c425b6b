/* signals - has a supervising process read its signals from a descriptor, and so end in order. */
#ifndef TERAPIPE_SIGNALS_H
#define TERAPIPE_SIGNALS_H

#include <stdbool.h>

struct signals {
    int fd;
    int fatal; /* the signal that asks the process to end, or 0 */
    bool pipe_was_ignored;
};

/* Call before starting threads. A signal that the process was started ignoring stays ignored. */
void signals_take_over(struct signals *signals);

/* Reads all that have come, and returns whether a child has changed state. */
bool signals_read(struct signals *signals);

/* Dies of the fatal signal, so that the shell sees what it would from any other program. */
_Noreturn void signals_die(const struct signals *signals);

#endif
