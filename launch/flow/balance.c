#include "launch/flow/balance.h"

struct surveys {
    struct flow *flow;
    const struct shuffle *shuffle;
    struct balance *balance;
    uint64_t *bucket_rows;
    size_t outstanding;
};

static bool take_survey(void *context, const struct outcome *outcome, struct error *err)
{
    struct surveys *surveys = context;
    const struct task *task = outcome->work;
    const struct receipt *receipt = outcome->receipt;
    if (receipt->bucket_row_count != task->buckets.count ||
        receipt->boundary_count != task->rank_count)
        return error_set(err, "a reducer did not answer all of its survey");
    memcpy(&surveys->bucket_rows[task->buckets.first], receipt->bucket_rows,
           task->buckets.count * sizeof(uint64_t));

    for (size_t i = 0; i < receipt->boundary_count; i++) {
        const struct boundary *boundary = &receipt->boundaries[i];
        const size_t part = outcome->tag + i;
        const uint32_t bucket = task->buckets.first;
        surveys->balance->starts[part] =
            boundary->rows < surveys->bucket_rows[bucket]
                ? (struct position){bucket, boundary->rows, boundary->bytes}
                : (struct position){.bucket = bucket + 1};
        surveys->balance->cuts_unspelled |= boundary->unspelled;
        surveys->balance->cuts[part - 1] = arena_copy(surveys->flow->arena, boundary->key_text);
    }
    surveys->outstanding--;
    return true;
}

static void add_survey(struct surveys *surveys, struct task task, size_t first_part)
{
    struct dispatch *dispatch = surveys->flow->dispatch;
    const uint64_t bytes = shuffle_totals(surveys->shuffle, task.buckets).bytes;
    task.kind = TASK_SURVEY;
    dispatch_add(
        dispatch, &task,
        (struct terms){take_survey, .context = surveys, .tag = first_part, .bytes = bytes});
    dispatch->herald.progress.total_bytes += bytes;
    surveys->outstanding++;
}

/* Where equal records collapse, only reducing a bucket tells how many rows it has. */
static bool count_rows(struct surveys *surveys, struct error *err)
{
    const struct shuffle *shuffle = surveys->shuffle;
    for (uint32_t bucket = 0; bucket < shuffle->bucket_count; bucket++)
        surveys->bucket_rows[bucket] = shuffle->buckets[bucket].records;
    for (uint32_t first = 0; job_combines(surveys->flow->job) && first < shuffle->bucket_count;) {
        const struct bucket_range range = shuffle_next_range(shuffle, first, shuffle->bucket_count);
        add_survey(surveys, (struct task){.buckets = range}, 0);
        first += range.count;
    }
    return flow_await(surveys->flow, &surveys->outstanding, err);
}

static bool find_boundaries(struct surveys *surveys, struct error *err)
{
    struct flow *flow = surveys->flow;
    const uint32_t parts = flow->job->parts;
    const uint32_t bucket_count = surveys->shuffle->bucket_count;
    unsigned __int128 total = 0;
    for (uint32_t bucket = 0; bucket < bucket_count; bucket++)
        total += surveys->bucket_rows[bucket];

    uint64_t *ranks = arena_new(flow->arena, parts, sizeof *ranks);
    uint64_t before = 0;
    for (uint32_t bucket = 0, part = 1; bucket < bucket_count;
         before += surveys->bucket_rows[bucket++]) {
        const uint32_t first = part;
        for (; part < parts && total * part / parts < before + surveys->bucket_rows[bucket]; part++)
            ranks[part] = (uint64_t)(total * part / parts) - before;
        if (part > first)
            add_survey(surveys,
                       (struct task){.buckets = {bucket, 1},
                                     .ranks = ranks + first,
                                     .rank_count = part - first},
                       first);
    }
    return flow_await(flow, &surveys->outstanding, err);
}

static bool adopt_given_cuts(const struct shuffle *shuffle, struct balance *balance,
                             struct error *err)
{
    const struct receipt *sample = &shuffle->sample;
    balance->cuts = sample->part_cuts;
    for (size_t i = 0; i < sample->part_cut_count; i++) {
        if (i >= sample->part_bucket_count || sample->part_buckets[i] < balance->starts[i].bucket ||
            sample->part_buckets[i] >= shuffle->bucket_count)
            return error_set(err, "the sampler did not say where part %zu begins", i + 1);
        balance->starts[i + 1].bucket = sample->part_buckets[i];
    }
    return true;
}

bool balance_parts(struct flow *flow, const struct shuffle *shuffle, struct balance *balance,
                   struct error *err)
{
    const uint32_t parts = flow->job->parts;
    balance->starts = arena_new(flow->arena, parts + 1, sizeof *balance->starts);
    balance->starts[parts].bucket = shuffle->bucket_count;
    balance->cuts = arena_new(flow->arena, parts, sizeof *balance->cuts);
    if (parts == 1)
        return true;

    flow_phase(flow, PHASE_CUTS, 0, shuffle->bytes);
    if (shuffle->sample.part_cut_count > 0)
        return adopt_given_cuts(shuffle, balance, err);

    struct surveys surveys = {flow, shuffle, balance,
                              .bucket_rows =
                                  arena_new(flow->arena, shuffle->bucket_count, sizeof(uint64_t))};
    if (!count_rows(&surveys, err) || !find_boundaries(&surveys, err))
        return false;
    part_cuts_make_distinct(flow->job, balance->cuts, flow->arena);
    return true;
}

struct bytes partition_file_of(struct flow *flow, const struct bytes *cuts)
{
    struct buffer content = {0};
    partition_file_write(flow->request->outputs.partition_form, cuts, flow->job->parts - 1,
                         &content);
    const struct bytes kept = arena_copy(flow->arena, buffer_bytes(&content));
    buffer_free(&content);
    return kept;
}
