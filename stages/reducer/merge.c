/*
 * A merge runs in rounds, so that it streams and yet any round can be redone. A round ends when it
 * has taken its share or a pipe's spool runs dry, and its receipt says where each input stands.
 *
 * With -u the next round must know the last string. So a round leaves its last record unconsumed,
 * and the next, in which that record is bound to win first, passes over it.
 */
#include <stdlib.h>

#include "common/sort/tournament.h"
#include "common/storage/spool.h"
#include "stages/reducer/reducer.h"

#define LEAST_CHUNK_BYTES (2 * KIB)

/* Each round reads a chunk of every input again, which should be little beside what it merges. */
#define LEAST_CHUNKS_PER_ROUND 16

struct input {
    struct reader *reader;
    struct encoder *encoder;
    struct batch records;
    struct batch strings;
    size_t next;
    uint64_t rows_before; /* the batch */
};

struct merge {
    struct work *work;
    struct input *inputs;
    size_t count;
    uint64_t share_bytes;
    struct writer writer;
    struct buffer last_string;
    size_t last_input;
    struct extent last_place; /* of the last record taken, in that input */
};

/* Rounds read more than they use, so it is a batch's first `count` records that are summed. */
static uint64_t spool_sum_of(const struct merge *merge, size_t index, size_t count)
{
    const struct input *input = &merge->inputs[index];
    if (count == 0 || !merge->work->task->extents[index].source.spool_site)
        return 0;
    const uint64_t offset = reader_offset(input->reader, 0);
    return spool_sum(offset, (struct bytes){batch_at(&input->records, 0).data,
                                            reader_offset(input->reader, count) - offset});
}

static bool refill(struct merge *merge, size_t index, struct error *err)
{
    struct input *input = &merge->inputs[index];
    merge->work->receipt.spool_sum += spool_sum_of(merge, index, input->records.count);
    input->rows_before += input->records.count;
    input->next = 0;
    if (!reader_next(input->reader, &input->records, err) ||
        !work_encode(input->encoder, input->reader, &input->records, REACH_LAST_RESORT,
                     &input->strings, err))
        return false;
    if (input->records.count == 0 && merge->work->task->extents[index].source.growing)
        merge->work->receipt.dry_input = (uint32_t)index + 1;
    return writer_check(&merge->writer, err) && work_progress(merge->work, 0, err);
}

static struct bytes head_of(const struct input *input)
{
    return input->next < input->records.count ? batch_at(&input->strings, input->next)
                                              : (struct bytes){0};
}

static struct extent rest_of(const struct merge *merge, size_t index)
{
    const struct input *input = &merge->inputs[index];
    struct extent rest = merge->work->task->extents[index];
    extent_advance(&rest, reader_offset(input->reader, input->next));
    rest.rows_before = input->rows_before + input->next;
    return rest;
}

static bool is_repeat(struct merge *merge, size_t winner)
{
    struct receipt *receipt = &merge->work->receipt;
    const struct bytes string = head_of(&merge->inputs[winner]);
    const bool repeat = receipt->repeats_last
                            ? bytes_equal(string, buffer_bytes(&merge->last_string)) &&
                                  !encoder_is_comment(merge->inputs[winner].encoder, string)
                            : merge->work->task->first_row > 0;
    if (repeat && !receipt->repeats_last)
        receipt->spool_sum -= spool_sum_of(merge, winner, 1); /* the round before has summed it */
    if (!repeat || !receipt->repeats_last)
        buffer_assign(&merge->last_string, string);
    receipt->repeats_last = true;
    merge->last_input = winner;
    merge->last_place = rest_of(merge, winner);
    return repeat;
}

static bool run_round(struct merge *merge, struct tournament *tournament, struct error *err)
{
    struct receipt *receipt = &merge->work->receipt;
    const struct job *job = merge->work->job;
    const uint32_t trailing = layout_terminator_size(&job->layout);
    uint64_t taken_bytes = 0;
    size_t taken = 0;
    for (size_t winner = tournament_winner(tournament); receipt->dry_input == 0;) {
        struct input *input = &merge->inputs[winner];
        if (input->next == input->records.count || (taken_bytes >= merge->share_bytes && taken > 1))
            break;
        const struct bytes record = batch_at(&input->records, input->next);
        __builtin_prefetch(record.data + 2 * record.size + 128);
        __builtin_prefetch(record.data + 2 * record.size + 192);
        if (!job->unique || !is_repeat(merge, winner)) {
            writer_add(&merge->writer, (struct bytes){record.data, record.size + trailing});
            receipt->rows++;
        }
        taken_bytes += record.size + trailing;
        taken++;
        if (++input->next == input->records.count && !refill(merge, winner, err))
            return false;
        winner = tournament_replace(tournament, head_of(input));
    }
    return work_progress(merge->work, taken_bytes, err);
}

static bool open_and_merge(struct merge *merge, struct error *err)
{
    struct work *work = merge->work;
    const struct job *job = work->job;
    const size_t chunk_bytes = clamp_u64(min_u64(job->plan.sort_bytes / 8, MIB / 2) / merge->count,
                                         LEAST_CHUNK_BYTES, READER_CHUNK_BYTES);
    merge->share_bytes =
        max_u64(job->plan.task_bytes, (merge->count - 1) * chunk_bytes * LEAST_CHUNKS_PER_ROUND);

    uint64_t certain_bytes = 0;
    for (const struct extent *input = work->task->extents;
         input < work->task->extents + merge->count; input++)
        certain_bytes += input->source.growing ? 0 : input->size;
    if (!job->unique && job->output_codec == CODEC_NONE)
        merge->writer.least_bytes = min_u64(certain_bytes, merge->share_bytes);

    struct bytes *heads = arena_new(&work->arena, merge->count, sizeof *heads);
    for (size_t i = 0; i < merge->count; i++) {
        struct input *input = &merge->inputs[i];
        input->reader = reader_new(work->store, job, UNIT_RECORDS, chunk_bytes);
        input->encoder = encoder_new(&job->ordering, &job->layout);
        input->rows_before = work->task->extents[i].rows_before;
        reader_open(input->reader, &work->task->extents[i]);
        if (!refill(merge, i, err))
            return false;
        heads[i] = head_of(input);
    }
    struct tournament *tournament = tournament_new(heads, merge->count);
    const bool ok = run_round(merge, tournament, err);
    tournament_free(tournament);
    return ok;
}

/* Returns whether the merge is complete. */
static bool note_rests(struct merge *merge)
{
    struct work *work = merge->work;
    struct receipt *receipt = &work->receipt;
    receipt->rests = arena_new(&work->arena, merge->count, sizeof *receipt->rests);
    receipt->rest_count = merge->count;
    bool complete = true;
    for (size_t i = 0; i < merge->count; i++) {
        receipt->rests[i] = rest_of(merge, i);
        receipt->spool_sum += spool_sum_of(merge, i, merge->inputs[i].next);
        complete = complete && receipt->rests[i].size == 0 && !receipt->rests[i].source.growing;
    }
    if (receipt->repeats_last && !complete)
        receipt->rests[merge->last_input] = merge->last_place;
    receipt->repeats_last = receipt->repeats_last || work->task->first_row > 0;
    return complete;
}

bool reducer_merge(struct work *work, struct error *err)
{
    struct merge merge = {.work = work, .count = work->task->extent_count};
    merge.inputs = memory_new(merge.count, sizeof *merge.inputs);
    work_open_writer(work, &merge.writer);
    const bool ok = merge.count == 0 || open_and_merge(&merge, err);
    const bool complete = ok && note_rests(&merge);

    for (size_t i = 0; i < merge.count; i++) {
        reader_free(merge.inputs[i].reader);
        encoder_free(merge.inputs[i].encoder);
    }
    free(merge.inputs);
    buffer_free(&merge.last_string);
    return writer_close(&merge.writer, ok, complete, &work->receipt.written, err);
}
