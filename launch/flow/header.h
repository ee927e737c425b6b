/* header - settles which header a job's output gets, and what its column names mean. */
#ifndef TERAPIPE_HEADER_H
#define TERAPIPE_HEADER_H

#include "launch/flow/flow.h"

/*
 * Takes the headers that a cut task found. The job's first is kept in *first; a later CSV header
 * must agree with it. `at_start` says that no records came before these.
 */
bool header_take(struct flow *flow, struct header *first, const struct receipt *cut, bool at_start,
                 struct error *err);

/* Gives columns a number to go on with. If no header ever names them, there are no rows either. */
void header_presume_columns(struct job *job, struct arena *arena);

/* CSV headers agree if they name the same columns, and others if they are the same bytes. */
bool headers_agree(const struct job *job, const struct header *a, const struct header *b);

#endif
