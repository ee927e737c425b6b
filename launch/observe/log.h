/* log - an event as one line, for a person or for a program. Both append it with its line feed. */
#ifndef TERAPIPE_LOG_H
#define TERAPIPE_LOG_H

#include "common/protocol/event.h"

void log_as_text(const struct event *event, struct buffer *out);

/*
 * The keys are the members' names. Always there: time_us, kind, phase. About a worker: worker,
 * role, host, pid. About a task: role, task, attempt, task_kind, bytes. If it has one: text.
 */
void log_as_json(const struct event *event, struct buffer *out);

#endif
