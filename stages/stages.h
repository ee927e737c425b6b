/* stages - the six programs of the pipeline. */
#ifndef TERAPIPE_STAGES_H
#define TERAPIPE_STAGES_H

#include "stages/work.h"

extern const struct stage splitter_stage, sampler_stage, mapper_stage, reducer_stage,
    validator_stage;

enum exit_status broker_serve(const struct member_options *options);

/* NULL for the broker, which takes no tasks. */
const struct stage *stage_of_role(enum role role);

/* Makes this process the stage that the options name, until there is reason to stop. */
enum exit_status stage_main(const struct member_options *options);

#endif
