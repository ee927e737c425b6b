/* validator - checks files for users, and checks the pipeline's own receipts before it publishes.
 */
#ifndef TERAPIPE_VALIDATOR_H
#define TERAPIPE_VALIDATOR_H

#include "stages/work.h"

/* Reads a split, and gives a finding for each of its extents that has records. */
bool validator_check(struct work *work, struct error *err);

/* Compares the ends of neighbouring findings, and writes the report. */
bool validator_judge(struct work *work, struct error *err);

/* Whether a string may not follow another with which it compares so. */
bool is_out_of_order(struct work *work, int order, struct bytes string);

#endif
