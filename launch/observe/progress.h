/*
 * progress - the line on standard error that shows a long job moving.
 *
 * On a terminal it is redrawn in place, and stays away from anyone else who may be writing there:
 * the person typing the input, the job's own output, a pager at the end of a pipe, or the shell
 * while the job is in the background. Elsewhere it is a plain line now and then, if asked for.
 */
#ifndef TERAPIPE_PROGRESS_H
#define TERAPIPE_PROGRESS_H

#include "common/protocol/event.h"
#include "launch/request.h"

struct progress;

/* NULL if there is nowhere to show it. */
struct progress *progress_new(const struct request *request);

void progress_event(struct progress *progress, const struct event *event);
void progress_snapshot(struct progress *progress, const struct snapshot *snapshot);

/* Takes the line off the terminal until the next snapshot. */
void progress_clear(struct progress *progress);

/* Clears the line too. Accepts NULL. */
void progress_free(struct progress *progress);

#endif
