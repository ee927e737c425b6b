/* splitter - turns the paths that the user gave into splits of whole records. */
#ifndef TERAPIPE_SPLITTER_H
#define TERAPIPE_SPLITTER_H

#include "stages/work.h"

/* Finds the files under the task's paths, in order. */
bool splitter_list(struct work *work, struct error *err);

/* Inflates a compressed extent into a spool. */
bool splitter_unpack(struct work *work, struct error *err);

/* Sets headers aside, cuts big sources at record starts, and combines small ones. */
bool splitter_cut(struct work *work, struct error *err);

#endif
