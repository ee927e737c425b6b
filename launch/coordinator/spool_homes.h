/*
 * spool_homes - moves the spools of compressed files off a site that is lost.
 *
 * The flow goes on naming the site that it first chose. Tasks are corrected as they are ordered.
 */
#ifndef TERAPIPE_SPOOL_HOMES_H
#define TERAPIPE_SPOOL_HOMES_H

#include "launch/coordinator/dispatch.h"

/* Finds the spools another site, unless this one held a pipe too or was the only one. */
void spool_homes_leave(struct dispatch *dispatch, uint32_t lost_site);

/* Has the lost spools that a task is about to read unpacked again. Others may never be missed. */
void spool_homes_provide(struct dispatch *dispatch, const struct task *work);

/* Points the task at the sites where its spools are now. */
void spool_homes_correct(const struct dispatch *dispatch, struct task *work);

#endif
