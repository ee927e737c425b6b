#include "stages/reducer/rows.h"

#include <assert.h>
#include <stdlib.h>

#include "common/records/tally.h"

#define GROUPED_ROWS 1024

/* Receipts quote strings only to check the order between tasks, and keys only to show them. */
#define QUOTED_BYTES 256

struct group {
    struct amount amount;
    uint64_t records;
};

struct producer {
    struct work *work;
    const struct rows_source *source;
    const struct rows_sink *sink;
    bool counts;
    bool has_comments;
    uint64_t row; /* how many have been made, within the window or not */

    /* Finished groups of the chunk in hand. */
    uint32_t order[GROUPED_ROWS];
    struct amount amounts[GROUPED_ROWS];
    uint64_t weights[GROUPED_ROWS];

    /* The last group of the previous chunk, which this one may continue. */
    bool holding;
    struct group held;
    struct buffer held_record;
    struct buffer held_string;
    uint32_t held_bucket;

    struct buffer last_string;
    struct buffer hottest_key;
    uint32_t streak_bucket;
    uint64_t streak;
};

static void note_if_hottest(struct producer *producer, struct bytes record, uint64_t weight)
{
    struct work *work = producer->work;
    if (weight < 2 || weight <= work->receipt.hottest_weight || work->task->kind == TASK_RANK)
        return;
    work->receipt.hottest_weight = weight;
    producer->hottest_key.size = 0;
    encoder_key_text(work_encoder(work), record, ' ', &producer->hottest_key);
}

static void account_for(struct producer *producer, const struct rows *rows, const uint64_t *weights)
{
    struct work *work = producer->work;
    struct receipt *receipt = &work->receipt;
    if (receipt->rows == 0)
        receipt->first_string = arena_copy(
            &work->arena, bytes_prefix(batch_at(&rows->strings, rows->order[0]), QUOTED_BYTES));
    buffer_assign(
        &producer->last_string,
        bytes_prefix(batch_at(&rows->strings, rows->order[rows->count - 1]), QUOTED_BYTES));
    receipt->rows += rows->count;

    if (weights) {
        size_t heaviest = 0;
        for (size_t i = 0; i < rows->count; i++) {
            receipt->weight += weights[i];
            heaviest = weights[i] > weights[heaviest] ? i : heaviest;
        }
        note_if_hottest(producer, rows_record(rows, heaviest), weights[heaviest]);
        return;
    }
    receipt->weight += rows->count;
    if (bucket_is_one_string(rows->bucket)) {
        producer->streak =
            (rows->bucket == producer->streak_bucket ? producer->streak : 0) + rows->count;
        producer->streak_bucket = rows->bucket;
        note_if_hottest(producer, rows_record(rows, 0), producer->streak);
    }
}

static bool emit(struct producer *producer, struct rows rows, const uint64_t *weights,
                 struct error *err)
{
    const struct rows_source *source = producer->source;
    const uint64_t begin = max_u64(producer->row, source->first_row);
    const uint64_t end =
        min_u64(producer->row + rows.count,
                source->row_count ? source->first_row + source->row_count : UINT64_MAX);
    const uint64_t passed_over = begin - producer->row;
    producer->row += rows.count;
    if (begin >= end)
        return true;

    const uint64_t kept = end - begin;
    assert(passed_over < rows.count && kept <= rows.count - passed_over);
    rows.order += passed_over;
    rows.amounts = rows.amounts ? rows.amounts + passed_over : NULL;
    rows.count = kept;
    account_for(producer, &rows, weights ? weights + passed_over : NULL);
    return producer->sink->take(producer->sink->context, &rows, err);
}

static bool take_each(void *context, const struct sorted *chunk, struct error *err)
{
    const struct rows rows = {chunk->records, chunk->strings,       chunk->order,
                              NULL,           chunk->records.count, chunk->bucket};
    return emit(context, rows, NULL, err);
}

static uint64_t weight_of(const struct producer *producer, struct group group)
{
    return job_weighs_units(producer->work->job) ? (uint64_t)group.amount.digits : group.records;
}

static bool emit_held(struct producer *producer, struct error *err)
{
    if (!producer->holding)
        return true;
    producer->holding = false;
    const struct span record = {0, (uint32_t)producer->held_record.size - 1};
    const struct span string = {0, (uint32_t)producer->held_string.size};
    const struct rows row = {{producer->held_record.data, &record, 1},
                             {producer->held_string.data, &string, 1},
                             (const uint32_t[]){0},
                             &producer->held.amount,
                             1,
                             producer->held_bucket};
    return emit(producer, row, (const uint64_t[]){weight_of(producer, producer->held)}, err);
}

static void hold(struct producer *producer, const struct sorted *chunk, uint32_t first,
                 struct group group)
{
    const struct bytes record = batch_at(&chunk->records, first);
    buffer_assign(&producer->held_record,
                  (struct bytes){record.data, record.size + 1}); /* terminated */
    buffer_assign(&producer->held_string, batch_at(&chunk->strings, first));
    producer->held = group;
    producer->held_bucket = chunk->bucket;
    producer->holding = true;
}

/* Adds to the group the records from *next on that have this string, and moves *next past them. */
static inline bool extend(const struct producer *producer, const struct sorted *chunk,
                          struct bytes string, size_t *next, struct group *group, struct error *err)
{
    if (producer->has_comments && group->records > 0 &&
        encoder_is_comment(work_encoder(producer->work), string))
        return true;
    for (; *next < chunk->records.count; ++*next) {
        const uint32_t index = chunk->order[*next];
        const struct bytes other = batch_at(&chunk->strings, index);
        if (other.size != string.size || compare_with_slack(other, string) != 0)
            break;
        group->records++;
        if (producer->counts &&
            !amount_add(&group->amount, tally_amount(batch_at(&chunk->records, index))))
            return error_set(err, "a sum has more than the limit of %d digits", AMOUNT_DIGITS);
    }
    return true;
}

static bool take_groups(void *context, const struct sorted *chunk, struct error *err)
{
    struct producer *producer = context;
    const size_t count = chunk->records.count;
    size_t next = 0;
    if (producer->holding &&
        !extend(producer, chunk, buffer_bytes(&producer->held_string), &next, &producer->held, err))
        return false;
    if (next < count && !emit_held(producer, err))
        return false;

    struct rows rows = {chunk->records, chunk->strings, producer->order, producer->amounts, 0,
                        chunk->bucket};
    while (next < count) {
        const uint32_t first = chunk->order[next++];
        struct group group = {.records = 1};
        if (producer->counts)
            group.amount = tally_amount(batch_at(&chunk->records, first));
        if (!extend(producer, chunk, batch_at(&chunk->strings, first), &next, &group, err))
            return false;
        if (next == count && chunk->may_continue) {
            hold(producer, chunk, first, group);
            break;
        }
        producer->order[rows.count] = first;
        producer->amounts[rows.count] = group.amount;
        producer->weights[rows.count] = weight_of(producer, group);
        if (++rows.count == GROUPED_ROWS) {
            if (!emit(producer, rows, producer->weights, err))
                return false;
            rows.count = 0;
        }
    }
    return emit(producer, rows, producer->weights, err);
}

bool rows_produce(struct work *work, const struct rows_source *source, const struct rows_sink *sink,
                  struct error *err)
{
    struct producer *producer = memory_new(1, sizeof *producer);
    producer->work = work;
    producer->source = source;
    producer->sink = sink;
    producer->counts = work->job->kind == JOB_COUNT;
    producer->has_comments = work->job->ordering.comment_prefix.size > 0;

    const struct sorted_sink intake = {producer, source->grouped ? take_groups : take_each};
    const bool ok = descent_run(source->descent, source->sets, source->set_count, source->buckets,
                                &intake, err) &&
                    emit_held(producer, err);
    work->receipt.last_string = arena_copy(&work->arena, buffer_bytes(&producer->last_string));
    work->receipt.hottest_key =
        arena_copy(&work->arena, bytes_prefix(buffer_bytes(&producer->hottest_key), QUOTED_BYTES));

    buffer_free(&producer->held_record);
    buffer_free(&producer->held_string);
    buffer_free(&producer->last_string);
    buffer_free(&producer->hottest_key);
    free(producer);
    return ok;
}
