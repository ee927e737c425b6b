/* become - turns this process into a stage, whether it was forked or run as a command. */
#ifndef TERAPIPE_BECOME_H
#define TERAPIPE_BECOME_H

#include "launch/tools.h"
#include "stages/member.h"

/* Fills in what the request says, loading its key, if it needs one, into `storage`. */
bool stage_describe(const struct stage_request *request, struct arena *arena,
                    struct credentials *storage, struct member_options *options, struct error *err);

/* Runs a stage in this process. `slot` is 0 unless a supervisor started it. */
enum exit_status stage_become(const struct stage_request *request, uint32_t slot, bool for_one_job,
                              bool scratch_is_kept);

#endif
