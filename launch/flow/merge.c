/* The flow of `sort -m`: one round after another, with pipes read just ahead of them. */
#include <stdlib.h>

#include "common/storage/reader.h"
#include "launch/flow/balance.h"
#include "launch/flow/output.h"

/* A pipe is left to wait when this much of it is in the spool unmerged, unless the merge needs
 * more. */
#define READ_AHEAD_BYTES SPOOL_SEGMENT_BYTES

struct merging {
    struct flow *flow;
    struct intake intake;
    struct output output;
    struct extent *rests; /* one for each input */
    bool *wanted;
    uint64_t written_bytes;
    uint32_t dry_input;
    uint64_t dry_size; /* of that input when it ran dry */
    bool repeats_last;
    bool running;
    bool complete;
    size_t released_turns;
    const struct extent **turn_rests; /* where the inputs stood before each round */
};

static bool take_round(void *context, const struct outcome *outcome, struct error *err)
{
    struct merging *merging = context;
    const struct receipt *receipt = outcome->receipt;
    const size_t count = merging->intake.inputs.count;
    output_fill(&merging->output, outcome->tag, outcome);
    if (outcome->repeated)
        return true;
    if (receipt->rest_count != count || receipt->dry_input > count)
        return error_set(err, "a reducer did not say where its merge stands");

    merging->complete = true;
    for (size_t i = 0; i < count; i++) {
        merging->rests[i].offset = receipt->rests[i].offset;
        merging->rests[i].rows_before = receipt->rests[i].rows_before;
        merging->complete =
            merging->complete && receipt->rests[i].size == 0 && !receipt->rests[i].source.growing;
    }
    merging->intake.used_sum += receipt->spool_sum;
    merging->written_bytes += receipt->written.size;
    merging->repeats_last = receipt->repeats_last;
    merging->dry_input = receipt->dry_input;
    merging->dry_size = receipt->dry_input ? receipt->rests[receipt->dry_input - 1].source.size : 0;
    merging->running = false;
    return true;
}

/* The input that has run dry and brought nothing since, if any. */
static const struct input *awaited_input(const struct merging *merging)
{
    const struct input *dry =
        merging->dry_input ? &merging->intake.inputs.items[merging->dry_input - 1] : NULL;
    return dry && dry->source.growing && dry->source.size == merging->dry_size ? dry : NULL;
}

static bool can_start_round(const struct merging *merging)
{
    return !merging->running && output_has_room(&merging->output, ROLE_REDUCER) &&
           !awaited_input(merging);
}

static void start_round(struct merging *merging)
{
    struct flow *flow = merging->flow;
    const struct inputs *inputs = &merging->intake.inputs;
    struct task task = {
        .kind = TASK_MERGE, .extent_count = inputs->count, .first_row = merging->repeats_last};
    task.extents = arena_new(flow->arena, inputs->count, sizeof *task.extents);
    for (size_t i = 0; i < inputs->count; i++) {
        task.extents[i] = merging->rests[i];
        task.extents[i].source = inputs->items[i].source;
        task.extents[i].size = inputs->items[i].source.size - merging->rests[i].offset;
    }
    task.target = output_target(&merging->output, 0, merging->written_bytes, 0);
    task.target.starts_file = merging->output.count == 0;

    size_t count = merging->output.count;
    APPEND(merging->turn_rests, count, task.extents);
    dispatch_add(flow->dispatch, &task,
                 (struct terms){take_round, .context = merging,
                                .tag = output_add_turn(&merging->output, 0),
                                .host = flow->destination->part_hosts[0]});
    merging->running = true;
}

static bool keep_spools_moving(struct merging *merging, struct error *err)
{
    struct intake *intake = &merging->intake;
    const size_t oldest = merging->output.finished; /* which might yet have to be done again */
    const bool frees = oldest > merging->released_turns && oldest < merging->output.count &&
                       flow_frees_early(merging->flow);
    for (size_t i = 0; i < intake->inputs.count; i++) {
        struct input *input = &intake->inputs.items[i];
        merging->wanted[i] = input->source.size - merging->rests[i].offset < READ_AHEAD_BYTES ||
                             i + 1 == merging->dry_input;
        if (frees)
            spools_release(&intake->spools, input, merging->turn_rests[oldest][i].offset);
    }
    if (frees)
        merging->released_turns = oldest;

    /* Feeds that come back empty cost a task each, so a merge that stands still makes none. */
    const struct input *awaited = awaited_input(merging);
    if (merging->running || output_has_room(&merging->output, ROLE_REDUCER))
        spools_feed(&intake->spools, merging->wanted, awaited && awaited->kind == INPUT_PIPE);
    return spools_unpack(&intake->spools, err);
}

/* Headers and torn records are the splitter's business, and it needs whole inputs for that. */
static bool set_headers_aside(struct merging *merging, struct error *err)
{
    struct intake *intake = &merging->intake;
    const struct job *job = merging->flow->job;
    if (!job_has_preamble(job) && job->layout.kind == LAYOUT_LINES) {
        bool is_guess;
        flow_plan(merging->flow, inputs_expected_bytes(&intake->inputs, &is_guess), true);
        return true;
    }
    memset(merging->wanted, true, intake->inputs.count);
    while (intake->spools.growing > 0) {
        spools_feed(&intake->spools, merging->wanted, true);
        if (!spools_unpack(&intake->spools, err) || !dispatch_step(merging->flow->dispatch, err))
            return false;
    }
    if (!intake_await(intake, err))
        return false;
    size_t count;
    const struct extent *extents = intake_extents(intake, &count);
    for (size_t i = 0; i < count; i++)
        merging->rests[extents[i].source.number] = extents[i];
    return true;
}

static bool merge(struct merging *merging, struct error *err)
{
    struct flow *flow = merging->flow;
    const struct inputs *inputs = &merging->intake.inputs;
    merging->rests = arena_new(flow->arena, inputs->count, sizeof *merging->rests);
    merging->wanted = arena_new(flow->arena, inputs->count, sizeof *merging->wanted);
    if (!set_headers_aside(merging, err) ||
        !output_assign_hosts(&merging->output, ROLE_REDUCER, err))
        return false;

    bool is_guess;
    const uint64_t bytes = inputs_expected_bytes(inputs, &is_guess);
    flow_phase(flow, PHASE_REDUCE, is_guess ? 0 : bytes, 0);
    while (!merging->complete) {
        if (!keep_spools_moving(merging, err))
            return false;
        if (can_start_round(merging))
            start_round(merging);
        if (!dispatch_step(flow->dispatch, err))
            return false;
    }
    flow->summary.input_bytes = inputs_expected_bytes(inputs, &is_guess);
    const struct bytes partition_file = partition_file_of(flow, NULL);
    return intake_verify_spools(&merging->intake, err) && output_await(&merging->output, err) &&
           flow_goes_on_after(flow, ROLE_REDUCER) &&
           output_publish(&merging->output, &partition_file, err);
}

bool flow_merge(struct flow *flow, struct error *err)
{
    struct merging merging = {.flow = flow, .output = output_begin(flow)};
    flow_phase(flow, PHASE_SPLITS, 0, 0);
    const bool ok = intake_begin(&merging.intake, flow, &flow->request->inputs.files, 0, err) &&
                    merge(&merging, err);
    intake_free(&merging.intake);
    output_free(&merging.output);
    free(merging.turn_rests);
    return ok;
}
