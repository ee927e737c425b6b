/* replay - one task, performed in this process with no sockets. */
#ifndef TERAPIPE_REPLAY_H
#define TERAPIPE_REPLAY_H

#include "common/protocol/message.h"
#include "common/storage/scratch.h"

/*
 * Diverts the order's output into files of its own in the scratch, performs it, and removes them.
 * All that the receipt points to is in the arena.
 */
bool replay_order(const struct job *job, struct order *order, struct scratch *scratch,
                  struct arena *arena, struct receipt *receipt, struct error *err);

#endif
