/*
 * flow - the steps of each kind of job, as the coordinator takes them.
 *
 * A flow reads top to bottom: it adds tasks, and steps the dispatcher until their receipts are in.
 * It never sees a record, a socket or a retry.
 */
#ifndef TERAPIPE_FLOW_H
#define TERAPIPE_FLOW_H

#include "common/storage/scratch.h"
#include "launch/coordinator/dispatch.h"
#include "launch/flow/destination.h"
#include "launch/planner.h"

struct flow {
    const struct request *request;
    struct job *job;
    struct dispatch *dispatch;
    struct destination *destination;
    struct scratch *scratch;
    struct budget budget;
    struct partition_file given_cuts;
    struct arena *arena; /* lasts as long as the dispatcher */

    struct summary summary;
    bool mismatch;      /* the verdict of a check */
    bool stopped_early; /* as asked, which a step passes up by failing with no error */
};

bool flow_sort(struct flow *flow, struct error *err); /* and count */
bool flow_merge(struct flow *flow, struct error *err);
bool flow_sample(struct flow *flow, struct error *err);
bool flow_check(struct flow *flow, struct error *err); /* and both kinds of validation */
bool flow_generate(struct flow *flow, struct error *err);
bool flow_explain(struct flow *flow, struct error *err);

/* Steps until the count, which handlers lower, is 0. */
bool flow_await(struct flow *flow, const size_t *outstanding, struct error *err);

/* Lets standing stages find a job over TCP, so that its work is spread over all their hosts. */
bool flow_call_roll(struct flow *flow, struct error *err);

/* Waits until `count` hosts have a stage in this role, and lists all that do. */
bool flow_await_hosts(struct flow *flow, enum role role, uint32_t count, uint32_t **hosts,
                      size_t *host_count, struct error *err);

/* Has this many stages in the role, if it is ours to start them. */
bool flow_staff(struct flow *flow, enum role role, uint32_t count, struct error *err);

/* Starts the rest of the stages that a large input wants. */
bool flow_staff_fully(struct flow *flow, struct error *err);

/* Plans for an input of this size, and tells the stages. */
void flow_plan(struct flow *flow, uint64_t input_bytes, bool is_guess);

/* False if --stop-after names this stage. */
bool flow_goes_on_after(struct flow *flow, enum role role);

/* Whether scratch may go as soon as it has served. A lost host's work would need it again. */
bool flow_frees_early(const struct flow *flow);

/* Has the brokers delete files, and cut runs short. The names may go after the call. */
void flow_release(struct flow *flow, struct release release);

static inline void flow_phase(struct flow *flow, enum phase phase, uint64_t total_bytes,
                              uint64_t later_bytes)
{
    herald_phase(&flow->dispatch->herald, phase, total_bytes, later_bytes);
}

#endif
