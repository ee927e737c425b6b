#include "launch/flow/shuffle.h"

#include <stdlib.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/storage/run.h"

/* So much of a pipe is sampled, in the hope that mapping can begin while the rest arrives. */
#define HEAD_BYTES (64 * MIB)

/* Pieces wait in scratch for their turn, so they are kept smaller. */
#define IN_PLACE_TASK_FACTOR 4
#define TASKS_PER_REDUCER 3
#define LEAST_TASK_BYTES (512 * KIB)

/* Of index entries, which a reducer holds for all of its task's blocks. */
#define MOST_TASK_BLOCKS 32768

bool take_sample(struct flow *flow, const struct intake *intake, uint64_t input_bytes,
                 struct receipt *sample, struct error *err)
{
    struct task task = {.kind = TASK_SAMPLE,
                        .input_bytes = input_bytes,
                        .cuts_origin = flow->request->inputs.partition_file,
                        .given_cuts = flow->given_cuts.cuts,
                        .given_cut_count = flow->given_cuts.count};
    task.extents = intake_extents(intake, &task.extent_count);
    flow_phase(flow, PHASE_SAMPLING, 0, 2 * intake->split_bytes);
    if (!flow_staff(flow, ROLE_SAMPLER, 1, err) ||
        !dispatch_run(flow->dispatch, &task, 0, flow->arena, sample, err))
        return false;

    flow->summary.sampling = sample->sampling;
    const bool settles_parts = task.cuts_origin || flow->job->sampler.kind != SAMPLER_DEFAULT ||
                               flow->job->kind == JOB_SAMPLE;
    if ((settles_parts || sample->part_cut_count > 0) &&
        sample->part_cut_count != flow->job->parts - 1)
        return error_set(err, "the sampler gave %zu cut points for %u parts",
                         sample->part_cut_count, flow->job->parts);
    return true;
}

static bool has_room(const struct shuffle *shuffle, struct error *err)
{
    struct flow *flow = shuffle->flow;
    const struct job *job = flow->job;
    const uint64_t bytes = shuffle->intake.split_bytes;
    if (job_combines(job) || flow->request->deployment.listen || shuffle->intake.spools.bytes > 0)
        return true;
    const uint64_t room = scratch_free_bytes(flow->scratch);
    if (!job->compress_scratch && bytes > room)
        return error_set(
            err,
            "the sort needs %s of scratch, but only %s is free in %s; use -T or --compress-scratch",
            text_size(bytes).text, text_size(room).text,
            path_directory(flow->arena,
                           path_directory(flow->arena, scratch_path(flow->scratch, "run"))));
    return job->output_codec != CODEC_NONE || destination_has_room(flow->destination, bytes, err);
}

/* Samples the head of an input that is still arriving, or else all of it. */
static bool choose_cuts(struct shuffle *shuffle, struct error *err)
{
    struct flow *flow = shuffle->flow;
    struct intake *intake = &shuffle->intake;
    const uint64_t tuned_split = flow->request->resources.tuning.split_bytes;
    const uint64_t head_bytes = tuned_split ? min_u64(4 * tuned_split, HEAD_BYTES) : HEAD_BYTES;
    bool may_use_head = intake->spools.growing > 0 && flow->job->sampler.kind == SAMPLER_DEFAULT;
    bool is_guess;
    for (;;) {
        if (!intake_advance(intake, false, err))
            return false;
        if (intake->complete)
            break;
        if (may_use_head && intake->split_bytes >= head_bytes) {
            if (!take_sample(flow, intake, inputs_expected_bytes(&intake->inputs, &is_guess),
                             &shuffle->sample, err))
                return false;
            if (!shuffle->sample.drifting)
                return true;
            may_use_head = false;
            flow_phase(flow, PHASE_SPLITS, 0, 0);
        } else if (!dispatch_step(flow->dispatch, err)) {
            return false;
        }
    }

    if (intake->spools.bytes > head_bytes)
        flow_plan(flow, intake->split_bytes, false);
    const bool one_bucket = plan_is_tiny(&flow->request->resources, intake->split_bytes) &&
                            !flow->request->inputs.partition_file &&
                            flow->job->sampler.kind == SAMPLER_DEFAULT;
    shuffle->sample = (struct receipt){0};
    return has_room(shuffle, err) &&
           (one_bucket || take_sample(flow, intake, intake->split_bytes, &shuffle->sample, err));
}

static bool take_mapped(void *context, const struct outcome *outcome, struct error *err)
{
    struct shuffle *shuffle = context;
    const struct receipt *receipt = outcome->receipt;
    if (receipt->bucket_count != shuffle->bucket_count)
        return error_set(err, "a mapper filled %zu buckets in place of %u", receipt->bucket_count,
                         shuffle->bucket_count);
    shuffle->sets[outcome->tag] =
        (struct run_set){outcome->task, outcome->attempt, receipt->site, receipt->runs};
    if (outcome->repeated) {
        if (shuffle->flow->job->mapped)
            dispatch_job_changed(shuffle->flow->dispatch);
        return true;
    }

    for (size_t i = 0; i < receipt->bucket_count; i++) {
        totals_add(&shuffle->buckets[i], receipt->buckets[i]);
        shuffle->bytes += receipt->buckets[i].bytes;
    }
    shuffle->weight += receipt->weight;
    shuffle->runs += receipt->runs;
    shuffle->outstanding--;
    intake_split_read(&shuffle->intake, outcome);
    return shuffle->runs <= RUN_LIMIT ||
           error_set(err, "the input makes more than the limit of %zu runs; raise -S", RUN_LIMIT);
}

static void hand_out(struct shuffle *shuffle)
{
    for (size_t count = shuffle->handed_out; count < shuffle->intake.split_count;
         shuffle->outstanding++)
        APPEND(shuffle->sets, count, (struct run_set){0});
    intake_hand_out(&shuffle->intake, &shuffle->handed_out, shuffle->intake.split_count,
                    &(struct task){.kind = TASK_MAP},
                    (struct terms){take_mapped, .context = shuffle});
}

static bool map_all(struct shuffle *shuffle, struct error *err)
{
    struct flow *flow = shuffle->flow;
    struct intake *intake = &shuffle->intake;
    flow_phase(flow, PHASE_SCHEDULING, 0, 0);
    hand_out(shuffle);
    flow_phase(flow, PHASE_MAP, intake->complete ? intake->split_bytes : 0, intake->split_bytes);
    while (intake_advance(intake, true, err)) {
        hand_out(shuffle);
        if (intake->complete)
            flow->dispatch->herald.progress.total_bytes = intake->split_bytes;
        if (intake->complete && shuffle->outstanding == 0)
            return intake_verify_spools(intake, err);
        if (!dispatch_step(flow->dispatch, err))
            break;
    }
    return false;
}

bool shuffle_run(struct shuffle *shuffle, struct flow *flow, struct error *err)
{
    struct job *job = flow->job;
    *shuffle = (struct shuffle){.flow = flow};
    flow_phase(flow, PHASE_SPLITS, 0, 0);
    if (!intake_begin(&shuffle->intake, flow, &flow->request->inputs.files, 0, err) ||
        !choose_cuts(shuffle, err))
        return false;

    /* From here on the cuts never change, so every attempt at a task writes the same bytes. */
    job->cuts = shuffle->sample.cuts;
    bool is_guess;
    const uint64_t input_bytes = inputs_expected_bytes(&shuffle->intake.inputs, &is_guess);
    if (job->cuts.count > 0)
        flow_plan(flow, input_bytes, is_guess);
    shuffle->bucket_count = cuts_bucket_count(&job->cuts);
    shuffle->buckets = arena_new(flow->arena, shuffle->bucket_count, sizeof *shuffle->buckets);
    if (!flow_goes_on_after(flow, ROLE_SAMPLER) || !map_all(shuffle, err))
        return false;

    flow->summary.buckets = shuffle->buckets;
    flow->summary.bucket_count = shuffle->bucket_count;
    shuffle->reducers =
        max_u64(flow->budget.reducers, roster_count(&flow->dispatch->roster, ROLE_REDUCER, 0));
    job->mapped = shuffle->sets;
    job->mapped_count = shuffle->handed_out;
    dispatch_publish_job(flow->dispatch);
    return flow_goes_on_after(flow, ROLE_MAPPER) && flow_goes_on_after(flow, ROLE_BROKER);
}

void shuffle_free(struct shuffle *shuffle)
{
    intake_free(&shuffle->intake);
    free(shuffle->sets);
}

struct totals shuffle_totals(const struct shuffle *shuffle, struct bucket_range range)
{
    struct totals totals = {0};
    for (uint32_t i = 0; i < range.count; i++)
        totals_add(&totals, shuffle->buckets[range.first + i]);
    return totals;
}

struct bucket_range shuffle_next_range(const struct shuffle *shuffle, uint32_t first, uint32_t end)
{
    const struct flow *flow = shuffle->flow;
    /* Tasks shrink towards the end, so that there are few of them and yet all finish together. */
    const uint64_t left = shuffle->bytes / shuffle->bucket_count * (shuffle->bucket_count - first);
    /* Between hosts they do not: the network lies idle while a task starts. */
    const uint64_t share =
        (flow->job->site_count > 1 ? shuffle->bytes : left) / shuffle->reducers / TASKS_PER_REDUCER;
    const uint64_t limit =
        flow->job->plan.task_bytes * (flow->destination->in_place ? IN_PLACE_TASK_FACTOR : 1);
    const uint64_t most_bytes = min_u64(limit, max_u64(share, LEAST_TASK_BYTES));
    const uint64_t most_buckets = MOST_TASK_BLOCKS / (shuffle->runs + 1);

    struct bucket_range range = {first, 1};
    uint64_t bytes = shuffle->buckets[first].bytes;
    for (; first + range.count < end && range.count < most_buckets; range.count++) {
        const uint64_t next = shuffle->buckets[first + range.count].bytes;
        if (next > 0 && bytes >= most_bytes)
            break;
        bytes += next;
    }
    return range;
}
