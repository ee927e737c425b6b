/* parts - cut points for output files that come from a sample: Hadoop's rules, or our own. */
#ifndef TERAPIPE_SAMPLER_PARTS_H
#define TERAPIPE_SAMPLER_PARTS_H

#include "stages/work.h"

/* Fills in the receipt's part_cuts and sampling. */
bool sampler_cut_parts(struct work *work, struct error *err);

#endif
