#include "launch/flow/intake.h"

#include <stdlib.h>

#include "common/base/file.h"
#include "common/hadoop/scheduler.h"
#include "common/storage/reader.h"
#include "launch/flow/header.h"

bool intake_begin(struct intake *intake, struct flow *flow, const struct path_list *paths,
                  uint32_t first_number, struct error *err)
{
    *intake = (struct intake){.flow = flow};
    return inputs_list(flow, paths, first_number, &intake->inputs, err) &&
           spools_begin(&intake->spools, flow, &intake->inputs, err);
}

void intake_free(struct intake *intake)
{
    free(intake->splits);
    free(intake->readers);
}

static uint64_t split_size(const struct split *split)
{
    uint64_t size = 0;
    for (size_t i = 0; i < split->extent_count; i++)
        size += split->extents[i].size;
    return size;
}

static bool add_split(struct intake *intake, const struct split *cut, struct error *err)
{
    for (size_t i = 0; i < cut->extent_count; i++)
        if (!inputs_numbered(&intake->inputs, cut->extents[i].source.number))
            return error_set(err, "a splitter cut %s, which is not an input",
                             cut->extents[i].source.path);
    struct split split;
    wire_copy(&split_wire, cut, intake->flow->arena, &split);
    size_t count = intake->split_count;
    APPEND(intake->readers, count, LEDGER_NONE);
    APPEND(intake->splits, intake->split_count, split);
    intake->split_bytes += split_size(&split);
    intake->flow->summary.input_bytes += split_size(&split);
    intake->flow->summary.splits++;
    return true;
}

static bool take_cut(void *context, const struct outcome *outcome, struct error *err)
{
    struct intake *intake = context;
    const struct receipt *receipt = outcome->receipt;
    if (receipt->rest_count != 1)
        return error_set(err, "a splitter did not say how far it got");
    if (!header_take(intake->flow, &intake->header, receipt, intake->split_count == 0, err))
        return false;
    for (size_t i = 0; i < receipt->split_count; i++)
        if (!add_split(intake, &receipt->splits[i], err))
            return false;

    const struct source *last = &outcome->work->extents[outcome->work->extent_count - 1].source;
    intake->next_input += outcome->work->extent_count - last->growing;
    intake->rest = (struct extent){0};
    intake->tried_size = 0;
    if (last->growing) {
        intake->rest = (struct extent){.offset = receipt->rests[0].offset,
                                       .rows_before = receipt->rests[0].rows_before};
        intake->tried_size = last->size;
    }
    intake->used_sum += receipt->spool_sum;
    intake->cutting = false;
    return true;
}

static bool same_holders(const struct source *a, const struct source *b)
{
    size_t shared = 0;
    for (size_t i = 0; i < a->holder_count; i++)
        for (size_t k = 0; k < b->holder_count; k++)
            shared += a->holders[i] == b->holders[k];
    return shared == a->holder_count && shared == b->holder_count;
}

/* How many of the next inputs one task can cut: whole ones, and then one that has grown enough. */
static size_t count_ready(struct intake *intake)
{
    const struct input *first = &intake->inputs.items[intake->next_input];
    const uint64_t split_bytes = intake->flow->job->plan.split_bytes;
    for (;; intake->whole_count++) {
        const size_t count = intake->whole_count;
        const struct source *source = &first[count].source;
        if (intake->next_input + count == intake->inputs.count ||
            !same_holders(source, &first->source))
            return count;
        if (!source->growing) {
            intake->whole_bytes += source->size;
            continue;
        }
        const uint64_t start = count == 0 ? intake->rest.offset : 0;
        const bool has_grown = count > 0 || source->size > intake->tried_size;
        if (has_grown && source->size - start > split_bytes + split_bytes / 16)
            return count + 1;
        /* Small spools that end one by one wait for each other, to share a split. */
        return intake->whole_bytes >= split_bytes ? count : 0;
    }
}

static void cut_ready_inputs(struct intake *intake)
{
    const size_t count = intake->cutting ? 0 : count_ready(intake);
    if (count == 0)
        return;
    struct task task = {.kind = TASK_CUT, .extent_count = count};
    task.extents = arena_new(intake->flow->arena, count, sizeof *task.extents);
    task.extents[0] = intake->rest;
    for (size_t i = 0; i < count; i++) {
        task.extents[i].source = intake->inputs.items[intake->next_input + i].source;
        task.extents[i].size = task.extents[i].source.size - task.extents[i].offset;
    }
    const struct source *source = &task.extents[0].source;
    dispatch_add(intake->flow->dispatch, &task,
                 (struct terms){take_cut, .context = intake,
                                .host = source->holder_count > 0 ? source->holders[0] : 0});
    intake->cutting = true;
    intake->whole_count = intake->whole_bytes = 0;
}

/* Most pipes are short, so the plan waits until one has either ended or shown that it is not. */
static bool plan_when_ready(struct intake *intake, struct error *err)
{
    struct flow *flow = intake->flow;
    if (intake->planned)
        return true;
    if (!plan_is_tiny(&flow->request->resources, intake->spools.bytes) &&
        !flow_staff_fully(flow, err))
        return false;
    const uint64_t patience_bytes =
        flow->request->resources.tuning.split_bytes ? 1 : SPOOL_SEGMENT_BYTES;
    if (intake->spools.growing > 0 && intake->spools.bytes < patience_bytes)
        return true;

    bool is_guess;
    const uint64_t bytes = inputs_expected_bytes(&intake->inputs, &is_guess);
    flow_plan(flow, bytes, is_guess);
    intake->planned = true;
    return plan_is_tiny(&flow->request->resources, bytes) || flow_staff_fully(flow, err);
}

bool intake_advance(struct intake *intake, bool throttled, struct error *err)
{
    if (intake->complete)
        return true;
    struct flow *flow = intake->flow;
    const size_t readers =
        max_u64(flow->budget.mappers, roster_count(&flow->dispatch->roster, ROLE_MAPPER, 0));
    if (!throttled || intake->split_count - intake->read_splits <= readers + 1) {
        spools_feed(&intake->spools, NULL, true);
        if (!spools_unpack(&intake->spools, err))
            return false;
    }
    if (!plan_when_ready(intake, err))
        return false;
    if (intake->planned && intake->next_input < intake->inputs.count)
        cut_ready_inputs(intake);
    intake->complete = intake->planned && intake->next_input == intake->inputs.count;
    return !intake->complete || flow_goes_on_after(flow, ROLE_SPLITTER);
}

bool intake_await(struct intake *intake, struct error *err)
{
    while (intake_advance(intake, false, err)) {
        if (intake->complete)
            return true;
        if (!dispatch_step(intake->flow->dispatch, err))
            break;
    }
    return false;
}

/* The scheduler numbers hosts from 0, and has no use for those that are lost. */
static uint32_t *schedule(const struct intake *intake, const struct split *splits, size_t count,
                          struct arena *arena)
{
    const struct flow *flow = intake->flow;
    uint32_t *hosts = arena_new(arena, count, sizeof *hosts);
    if (!flow->job->own_disks)
        return hosts;

    struct holders *holders = arena_new(arena, count, sizeof *holders);
    uint64_t *sizes = arena_new(arena, count, sizeof *sizes);
    for (size_t i = 0; i < count; i++) {
        const struct source *source = &splits[i].extents[0].source;
        uint32_t *able = arena_new(arena, source->holder_count + 1, sizeof *able);
        for (size_t k = 0; k < source->holder_count; k++)
            if (roster_host_is_present(&flow->dispatch->roster, source->holders[k]))
                able[holders[i].count++] = source->holders[k] - 1;
        if (source->spool_site - 1 < flow->job->site_count)
            able[holders[i].count++] = flow->job->sites[source->spool_site - 1].host - 1;
        holders[i].hosts = able;
        sizes[i] = split_size(&splits[i]);
    }
    schedule_splits(holders, sizes, count, (uint32_t)flow->job->host_count, hosts);
    for (size_t i = 0; i < count; i++)
        hosts[i] = holders[i].count > 0 ? hosts[i] + 1 : 0;
    return hosts;
}

void intake_hand_out(struct intake *intake, size_t *next, size_t end, const struct task *work,
                     struct terms terms)
{
    const size_t first = *next;
    if (first >= end)
        return;
    struct arena arena = {0};
    const uint32_t *hosts = schedule(intake, intake->splits + first, end - first, &arena);
    for (; *next < end; ++*next) {
        const struct split *split = &intake->splits[*next];
        struct task task = *work;
        task.extents = split->extents;
        task.extent_count = split->extent_count;
        terms.tag = *next;
        terms.host = hosts[*next - first];
        terms.bytes = split_size(split);
        dispatch_add(intake->flow->dispatch, &task, terms);
    }
    arena_free(&arena);
}

static void count_read(struct summary *summary, const struct source *source, uint32_t host)
{
    bool local = false;
    for (size_t i = 0; i < source->holder_count; i++)
        local = local || source->holders[i] == host;
    summary->local_reads += local;
    summary->remote_reads += !local && source->holder_count > 0;
}

void intake_split_read(struct intake *intake, const struct outcome *outcome)
{
    struct flow *flow = intake->flow;
    count_read(&flow->summary, &outcome->work->extents[0].source, outcome->host);
    intake->used_sum += outcome->receipt->spool_sum;
    intake->readers[outcome->tag] = outcome->task;
    intake->read_splits++;

    for (; flow_frees_early(flow) && intake->released_splits < intake->split_count &&
           intake->readers[intake->released_splits] != LEDGER_NONE;
         intake->released_splits++) {
        const struct split *split = &intake->splits[intake->released_splits];
        for (const struct extent *extent = split->extents;
             extent < split->extents + split->extent_count; extent++) {
            spools_release(&intake->spools, inputs_numbered(&intake->inputs, extent->source.number),
                           extent_end(extent));
            if (extent->source.spool_site != 0)
                dispatch_spend_input(flow->dispatch, intake->readers[intake->released_splits]);
        }
    }
}

bool intake_verify_spools(const struct intake *intake, struct error *err)
{
    struct flow *flow = intake->flow;
    return intake->used_sum == intake->spools.sum ||
           error_set(err, "the copy of the input in %s was damaged before it was read",
                     path_directory(flow->arena, scratch_path(flow->scratch, "spool")));
}

struct extent *intake_extents(const struct intake *intake, size_t *count)
{
    *count = 0;
    for (size_t i = 0; i < intake->split_count; i++)
        *count += intake->splits[i].extent_count;
    struct extent *extents = arena_new(intake->flow->arena, *count, sizeof *extents);
    struct extent *end = extents;
    for (const struct split *split = intake->splits; end < extents + *count; split++)
        end = mempcpy(end, split->extents, split->extent_count * sizeof *extents);
    return extents;
}
