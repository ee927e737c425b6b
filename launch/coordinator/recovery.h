/* recovery - what the dispatcher does when a task fails, or a worker, a site or a host is lost. */
#ifndef TERAPIPE_RECOVERY_H
#define TERAPIPE_RECOVERY_H

#include "launch/coordinator/dispatch.h"

/* Each fails if the job cannot go on. */
bool recover_from_failure(struct dispatch *dispatch, struct worker *worker,
                          const struct assignment *held, const struct failure *failure,
                          struct error *err);
bool recover_from_loss(struct dispatch *dispatch, struct worker *worker, enum presence presence,
                       const char *cause, struct error *err);

/* Says what the job is waiting for, and fails if it has waited too long. */
bool recover_from_absence(struct dispatch *dispatch, struct error *err);

/* Closes the worker's account of the task that it held, with an event of this kind. */
void note_attempt_over(struct dispatch *dispatch, struct worker *worker, enum event_kind kind,
                       const char *text);

#endif
