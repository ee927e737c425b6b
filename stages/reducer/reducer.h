/* reducer - sorts buckets and does with their rows whatever the task asks. */
#ifndef TERAPIPE_REDUCER_H
#define TERAPIPE_REDUCER_H

#include "stages/reducer/rows.h"

/* Writes the rows to the task's target. */
bool reducer_write(struct work *work, const struct rows_source *source, struct error *err);

/* Counts each bucket's rows, and finds where the keys at the task's ranks begin. */
bool reducer_survey(struct work *work, const struct rows_source *source, struct error *err);

/* For --top: stores the rows that may be among the most frequent, as runs of their own. */
bool reducer_nominate(struct work *work, const struct rows_source *source, struct error *err);

/* For --top: sorts what was nominated, and writes the first rows. */
bool reducer_rank(struct work *work, struct error *err);

/* One round of `sort -m`. */
bool reducer_merge(struct work *work, struct error *err);

/* Writes a count's line. The record must have SLACK_BYTES after it. */
void write_count(struct work *work, struct writer *writer, struct bytes record,
                 struct amount amount);

#endif
