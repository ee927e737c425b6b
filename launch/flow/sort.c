/* The flow of a sort or a count: shuffle, balance, reduce, audit, publish. */
#include <stdlib.h>

#include "launch/flow/balance.h"
#include "launch/flow/output.h"

/* Cutting runs short has a price for each, so it is done in a few large steps. */
#define RELEASE_STEPS 8
#define LEAST_RELEASE_BYTES (16 * MIB)

/* One reduce task. */
struct stretch {
    struct task task;
    uint32_t part;
    uint64_t bytes; /* of its rows, if they do not collapse */
};

struct reduction {
    struct flow *flow;
    struct shuffle shuffle;
    struct balance balance;
    struct output output;
    struct stretch *stretches;
    size_t count;
    struct account *accounts;
    size_t outstanding;
    size_t counted; /* stretches that unreleased_bytes takes in */
    uint64_t unreleased_bytes;
};

static void add_stretch(struct reduction *reduction, uint32_t part, struct task task,
                        uint64_t bytes)
{
    task.kind = reduction->flow->job->counting.top > 0 ? TASK_NOMINATE : TASK_REDUCE;
    APPEND(reduction->stretches, reduction->count, (struct stretch){task, part, bytes});
}

/* A bucket that a boundary falls in is a task of its own for each part that it gives rows to. */
static void divide_part(struct reduction *reduction, uint32_t part)
{
    const struct shuffle *shuffle = &reduction->shuffle;
    struct position at = reduction->balance.starts[part];
    const struct position end = reduction->balance.starts[part + 1];
    const size_t first = reduction->count;

    if (at.rows > 0 && at.bucket < end.bucket) {
        add_stretch(reduction, part, (struct task){.buckets = {at.bucket, 1}, .first_row = at.rows},
                    shuffle->buckets[at.bucket].bytes -
                        min_u64(at.bytes, shuffle->buckets[at.bucket].bytes));
        at = (struct position){.bucket = at.bucket + 1};
    }
    while (at.bucket < end.bucket) {
        const struct bucket_range range = shuffle_next_range(shuffle, at.bucket, end.bucket);
        add_stretch(reduction, part, (struct task){.buckets = range},
                    shuffle_totals(shuffle, range).bytes);
        at.bucket += range.count;
    }
    if (end.rows > at.rows)
        add_stretch(reduction, part,
                    (struct task){.buckets = {at.bucket, 1},
                                  .first_row = at.rows,
                                  .rows = end.rows - at.rows},
                    end.bytes - at.bytes);
    if (reduction->count == first)
        add_stretch(reduction, part, (struct task){.buckets.first = at.bucket}, 0);

    const struct job *job = reduction->flow->job;
    uint64_t offset = 0;
    for (size_t i = first; i < reduction->count; i++) {
        struct stretch *stretch = &reduction->stretches[i];
        const uint64_t size =
            job_knows_sizes(job) ? stretch->bytes + (i == first ? job->header.size : 0) : 0;
        stretch->task.target = output_target(&reduction->output, part, offset, size);
        stretch->task.target.starts_file = i == first;
        stretch->task.target.ends_file = i + 1 == reduction->count;
        offset += size;
    }
}

static bool take_reduced(void *context, const struct outcome *outcome, struct error *err)
{
    (void)err;
    struct reduction *reduction = context;
    struct flow *flow = reduction->flow;
    const struct receipt *receipt = outcome->receipt;
    if (outcome->work->kind == TASK_NOMINATE) {
        flow->job->finalists[outcome->tag] =
            (struct run_set){outcome->task, outcome->attempt, receipt->site, receipt->runs};
        if (flow->job->finalist_count > 0)
            dispatch_job_changed(flow->dispatch);
    } else {
        output_fill(&reduction->output, outcome->tag, outcome);
    }
    if (outcome->repeated)
        return true;

    reduction->outstanding--;
    reduction->accounts[outcome->tag] =
        (struct account){.task = outcome->task,
                         .expected = shuffle_totals(&reduction->shuffle, outcome->work->buckets),
                         .taken = receipt->taken,
                         .weight = receipt->weight,
                         .first_string = arena_copy(flow->arena, receipt->first_string),
                         .last_string = arena_copy(flow->arena, receipt->last_string)};
    if (receipt->hottest_weight > 0)
        flow->summary.hot_keys[flow->summary.hot_key_count++] = (struct hot_key){
            arena_copy(flow->arena, receipt->hottest_key), receipt->hottest_weight};
    return true;
}

static void release_served_buckets(struct reduction *reduction)
{
    const size_t finished = reduction->output.finished;
    for (; reduction->counted < finished; reduction->counted++)
        reduction->unreleased_bytes += reduction->stretches[reduction->counted].bytes;
    if (finished == reduction->count || !flow_frees_early(reduction->flow) ||
        reduction->unreleased_bytes <
            max_u64(reduction->shuffle.bytes / RELEASE_STEPS, LEAST_RELEASE_BYTES))
        return;
    reduction->unreleased_bytes = 0;
    flow_release(
        reduction->flow,
        (struct release){.buckets_below = reduction->stretches[finished].task.buckets.first});
}

static bool reduce_all(struct reduction *reduction, struct error *err)
{
    struct flow *flow = reduction->flow;
    const bool nominates = flow->job->counting.top > 0;
    reduction->outstanding = reduction->count;
    for (size_t next = 0; reduction->outstanding > 0;) {
        for (; next < reduction->count &&
               (nominates || output_has_room(&reduction->output, ROLE_REDUCER));
             next++) {
            const struct stretch *stretch = &reduction->stretches[next];
            if (!nominates)
                output_add_turn(&reduction->output, stretch->part);
            dispatch_add(
                flow->dispatch, &stretch->task,
                (struct terms){
                    take_reduced, .context = reduction, .tag = next,
                    .host = flow->destination->part_hosts[stretch->part],
                    .bytes = shuffle_totals(&reduction->shuffle, stretch->task.buckets).bytes});
        }
        if (!dispatch_step(flow->dispatch, err))
            return false;
        release_served_buckets(reduction);
    }
    return true;
}

static bool take_ranking(void *output, const struct outcome *outcome, struct error *err)
{
    (void)err;
    output_fill(output, outcome->tag, outcome);
    return true;
}

static void rank_finalists(struct reduction *reduction)
{
    struct flow *flow = reduction->flow;
    flow->job->finalist_count = reduction->count;
    dispatch_publish_job(flow->dispatch);
    dispatch_add(flow->dispatch, &(struct task){.kind = TASK_RANK},
                 (struct terms){take_ranking, .context = &reduction->output,
                                .tag = output_add_turn(&reduction->output, 0)});
}

static bool reduce_and_publish(struct reduction *reduction, struct error *err)
{
    struct flow *flow = reduction->flow;
    struct job *job = flow->job;
    if (!output_assign_hosts(&reduction->output, ROLE_REDUCER, err) ||
        !destination_claim(flow->destination, job->header.size + reduction->shuffle.bytes, err))
        return false;
    for (uint32_t part = 0; part < job->parts; part++)
        divide_part(reduction, part);
    reduction->accounts = arena_new(flow->arena, reduction->count, sizeof *reduction->accounts);
    flow->summary.hot_keys =
        arena_new(flow->arena, reduction->count, sizeof *flow->summary.hot_keys);
    job->finalists = arena_new(flow->arena, reduction->count, sizeof *job->finalists);

    flow_phase(flow, PHASE_REDUCE, reduction->shuffle.bytes, 0);
    const struct task audit = {.kind = TASK_AUDIT,
                               .accounts = reduction->accounts,
                               .account_count = reduction->count,
                               .mapped_weight = reduction->shuffle.weight};
    if (!reduce_all(reduction, err))
        return false;
    if (!flow_goes_on_after(flow, ROLE_REDUCER)) {
        /* A pipe has had some of the output already, so it gets the rest. */
        flow->stopped_early = output_await(&reduction->output, err);
        return false;
    }
    if (!dispatch_run(flow->dispatch, &audit, 0, flow->arena, &(struct receipt){0}, err))
        return false;
    if (job->counting.top > 0)
        rank_finalists(reduction);

    const struct bytes partition_file = partition_file_of(flow, reduction->balance.cuts);
    const bool omitted =
        flow->request->outputs.omit_partition_file || reduction->balance.cuts_unspelled;
    if (!output_publish(&reduction->output, omitted ? NULL : &partition_file, err))
        return false;
    if (reduction->balance.cuts_unspelled) {
        observer_clear(flow->dispatch->herald.observer);
        notice(
            "%s has no _partition.lst, because a part begins with a key of more than %zu bytes%s",
            flow->destination->name, job_most_cut_bytes(job),
            job->layout.kind == LAYOUT_CSV ? " or with a NUL" : "");
    }
    return true;
}

bool flow_sort(struct flow *flow, struct error *err)
{
    struct reduction reduction = {.flow = flow, .output = output_begin(flow)};
    const bool ok = shuffle_run(&reduction.shuffle, flow, err) &&
                    balance_parts(flow, &reduction.shuffle, &reduction.balance, err) &&
                    reduce_and_publish(&reduction, err);
    shuffle_free(&reduction.shuffle);
    output_free(&reduction.output);
    free(reduction.stretches);
    return ok;
}
