#include "stages/stages.h"

#include <malloc.h>

const struct stage *stage_of_role(enum role role)
{
    static const struct stage *const stages[ROLE_COUNT] = {
        [ROLE_SPLITTER] = &splitter_stage,   [ROLE_SAMPLER] = &sampler_stage,
        [ROLE_MAPPER] = &mapper_stage,       [ROLE_REDUCER] = &reducer_stage,
        [ROLE_VALIDATOR] = &validator_stage,
    };
    return stages[role];
}

enum exit_status stage_main(const struct member_options *options)
{
    /* Frames and chunks come and go on the heap without page faults; larger buffers truly go. */
    mallopt(M_MMAP_THRESHOLD, 2 * MIB);
    mallopt(M_TRIM_THRESHOLD, 4 * MIB);

    /* A write that cannot be made is an error to report, not a reason to die. */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);

    channels_start();
    const struct stage *stage = stage_of_role(options->role);
    const enum exit_status status =
        stage ? work_for_coordinator(stage, options) : broker_serve(options);
    channels_stop();
    return status;
}
