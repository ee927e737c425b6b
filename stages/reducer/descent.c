#include "stages/reducer/descent.h"

#include <stdlib.h>

#include "common/records/tally.h"
#include "common/sort/radix.h"
#include "common/sort/sample.h"
#include "stages/reducer/pile.h"
#include "stages/spiller.h"

#define STREAM_RECORDS 4096
#define SAMPLES_PER_CUT 16
#define LEAST_SAMPLED_RUNS 32

/* Smaller blocks would cost more to find than to read. */
#define LEAST_BLOCK_BYTES (16 * KIB)

/* Private runs are named as if by later attempts than any task will have. */
#define PRIVATE_ATTEMPT_STEP 256

struct descent {
    struct work *work;
    const struct ordering *ordering;
    const struct layout *layout;
    struct encoder *encoder;
    const struct sorted_sink *sink;
    uint32_t bucket;
    uint32_t private_sets;

    struct buffer text;
    struct buffer spare;
    struct buffer spans;
    struct sorter *sorter;
    struct totals high_water; /* the most that those buffers have been asked to hold */
    uint32_t in_order[STREAM_RECORDS];

    /* A whole bucket that those buffers still hold, since the next task may want other rows of it.
     */
    struct sorted kept;
    struct totals kept_totals;
};

/* What is done with each batch of a pile that is read a block at a time. */
struct visitor {
    void *context;
    bool (*visit)(struct descent *descent, void *context, const struct batch *records,
                  const struct batch *strings, struct error *err);
    size_t first_run;
    size_t skipped_runs; /* after each that is read */
};

struct descent *descent_new(struct work *work, const struct ordering *ordering,
                            const struct layout *layout)
{
    struct descent *descent = memory_new(1, sizeof *descent);
    descent->work = work;
    descent->ordering = ordering;
    descent->layout = layout;
    descent->encoder = encoder_new(ordering, layout);
    descent->sorter = sorter_new();
    for (uint32_t i = 0; i < STREAM_RECORDS; i++)
        descent->in_order[i] = i;
    return descent;
}

static void release_memory(struct descent *descent)
{
    buffer_free(&descent->text);
    buffer_free(&descent->spare);
    buffer_free(&descent->spans);
    sorter_free(descent->sorter);
    descent->sorter = sorter_new();
    encoder_free(descent->encoder);
    descent->encoder = encoder_new(descent->ordering, descent->layout);
    descent->high_water = (struct totals){0};
}

void descent_free(struct descent *descent)
{
    if (!descent)
        return;
    release_memory(descent);
    sorter_free(descent->sorter);
    encoder_free(descent->encoder);
    free(descent);
}

static uint64_t memory_to_sort(const struct descent *descent, struct totals totals)
{
    return totals.bytes + totals.records * sizeof(struct span) + sorter_memory(totals.records) -
           sorter_memory(0) + encoder_memory(descent->encoder, totals.bytes, totals.records);
}

static bool holds_tallies(const struct descent *descent)
{
    return descent->work->job->kind == JOB_COUNT;
}

/* Finds and encodes up to `most` records at the front of the text, and moves past them. */
static bool take_records(struct descent *descent, struct bytes *text, size_t most,
                         struct batch *records, struct batch *strings, struct error *err)
{
    struct span *spans =
        (struct span *)buffer_reserve(&descent->spans, (most + SCAN_SPARE_SPANS) * sizeof *spans);
    const struct scan scan = holds_tallies(descent)
                                 ? tally_scan(*text, spans, most)
                                 : scan_records(&descent->work->job->layout, *text, spans, most);
    if (scan.count == 0)
        return error_set(err, "a block ends in the middle of a record");
    *records = (struct batch){text->data, spans, scan.count};
    *text = (struct bytes){text->data + scan.consumed, text->size - scan.consumed};
    size_t bad_record;
    return encoder_encode(descent->encoder, records, REACH_LAST_RESORT, strings, &bad_record, err);
}

static bool read_block(struct descent *descent, const struct pile *pile, size_t run,
                       struct error *err)
{
    struct work *work = descent->work;
    return pile_read(pile, run, work->store, work->scratch, &descent->spare, &descent->text, err);
}

static bool sort_in_memory(struct descent *descent, const struct pile *pile, struct error *err)
{
    /* Long records swell one buffer and short ones another, and the budget is for both together. */
    struct totals *most = &descent->high_water;
    *most = (struct totals){.records = max_u64(most->records, pile->totals.records),
                            .bytes = max_u64(most->bytes, pile->totals.bytes)};
    if (memory_to_sort(descent, *most) > descent->work->job->plan.sort_bytes) {
        release_memory(descent);
        *most = pile->totals;
    }

    descent->text.size = 0;
    buffer_reserve(&descent->text, pile->totals.bytes);
    for (size_t run = 0; run < pile->piles->run_count; run++)
        if (!read_block(descent, pile, run, err))
            return false;

    struct bytes text = buffer_bytes(&descent->text);
    struct sorted chunk = {.bucket = descent->bucket};
    if (!take_records(descent, &text, pile->totals.records, &chunk.records, &chunk.strings, err))
        return false;
    if (text.size > 0 || chunk.records.count != pile->totals.records)
        return error_set(err, "a bucket does not hold the records that its index promises");
    chunk.order = sorter_sort(descent->sorter, &chunk.strings);
    if (descent->private_sets == 0) {
        descent->kept = chunk;
        descent->kept_totals = pile->totals;
    }
    return descent->sink->take(descent->sink->context, &chunk, err) &&
           work_progress(descent->work, pile->totals.bytes, err);
}

static bool visit_blocks(struct descent *descent, const struct pile *pile,
                         const struct visitor *visitor, struct error *err)
{
    const size_t run_count = pile->piles->run_count;
    for (size_t i = 0; i < run_count; i += 1 + visitor->skipped_runs) {
        descent->text.size = 0;
        if (!read_block(descent, pile, (visitor->first_run + i) % run_count, err))
            return false;
        descent->high_water.bytes = max_u64(descent->high_water.bytes, descent->text.size);
        for (struct bytes text = buffer_bytes(&descent->text); text.size > 0;) {
            struct batch records;
            struct batch strings;
            /* Few enough that their strings take little room beside the block, however long. */
            const size_t most = clamp_u64(
                READER_CHUNK_BYTES * pile->totals.records / pile->totals.bytes, 1, STREAM_RECORDS);
            if (!take_records(descent, &text, most, &records, &strings, err) ||
                !visitor->visit(descent, visitor->context, &records, &strings, err) ||
                !work_progress(descent->work, 0, err))
                return false;
        }
    }
    return true;
}

static bool pass_on(struct descent *descent, void *context, const struct batch *records,
                    const struct batch *strings, struct error *err)
{
    (void)context;
    const struct sorted chunk = {*records, *strings, descent->in_order, descent->bucket, true};
    return descent->sink->take(descent->sink->context, &chunk, err);
}

struct sampling_pass {
    struct sample *sample;
    uint64_t stride;
    uint64_t next; /* index in the coming batch */
};

static bool add_to_sample(struct descent *descent, void *context, const struct batch *records,
                          const struct batch *strings, struct error *err)
{
    (void)descent, (void)records, (void)err;
    struct sampling_pass *pass = context;
    for (; pass->next < strings->count; pass->next += pass->stride)
        sample_add(pass->sample, batch_at(strings, pass->next));
    pass->next -= strings->count;
    return true;
}

static bool choose_cuts(struct descent *descent, const struct pile *pile, struct arena *arena,
                        struct cuts *cuts, struct error *err)
{
    const struct plan *plan = &descent->work->job->plan;
    const uint64_t target_bytes = min_u64(plan->bucket_bytes, divide_up(plan->sort_bytes, 2));
    const uint64_t most =
        clamp_u64(plan->run_bytes / LEAST_BLOCK_BYTES, 8, max_u64(plan->most_cuts, 8));
    const struct cut_wishes wishes = {
        .count = min_u64(memory_to_sort(descent, pile->totals) / target_bytes, most),
        .include_reference = true};
    const size_t wanted = (wishes.count + 1) * SAMPLES_PER_CUT;

    /* A few runs will do, unless the bucket's records all lie in others. */
    bool ok = true;
    for (size_t step = divide_up(pile->piles->run_count, LEAST_SAMPLED_RUNS);; step = 1) {
        struct sampling_pass pass = {
            .sample = sample_new(min_u64(plan->sample_bytes, plan->run_bytes), wanted),
            .stride = divide_up(pile->totals.records, step * wanted)};
        pass.next = pass.stride / 2;
        /* The first string is the sample's reference, and must not be the least of sorted input. */
        const struct visitor visitor = {&pass, add_to_sample, pile_middle_run(pile), step - 1};
        ok = visit_blocks(descent, pile, &visitor, err);
        const bool enough = !ok || step == 1 || sample_count(pass.sample) > wishes.count;
        if (enough)
            *cuts = sample_cuts(pass.sample, &wishes, arena);
        sample_free(pass.sample);
        if (enough)
            return ok;
    }
}

static bool map_again(struct descent *descent, void *spiller, const struct batch *records,
                      const struct batch *strings, struct error *err)
{
    if (!holds_tallies(descent))
        return spiller_add(spiller, strings, records,
                           layout_terminator_size(&descent->work->job->layout), err);

    struct span wholes[STREAM_RECORDS];
    for (size_t i = 0; i < records->count; i++) {
        const struct bytes whole = tally_whole(batch_at(records, i));
        wholes[i] = (struct span){(uint32_t)(whole.data - records->base), (uint32_t)whole.size};
    }
    return spiller_add(spiller, strings, &(struct batch){records->base, wholes, records->count}, 0,
                       err);
}

static bool partition(struct descent *descent, const struct pile *pile, struct run_set *set,
                      uint32_t *bucket_count, struct error *err)
{
    struct arena arena = {0};
    struct cuts cuts;
    bool ok = choose_cuts(descent, pile, &arena, &cuts, err);
    if (ok) {
        struct totals *totals;
        struct spiller *spiller =
            spiller_new(descent->work, &cuts, descent->work->job->plan.run_bytes);
        spiller_begin(spiller, *set);
        ok = visit_blocks(descent, pile, &(struct visitor){spiller, .visit = map_again}, err) &&
             spiller_finish(spiller, set, &totals, err);
        spiller_free(spiller);
        *bucket_count = cuts_bucket_count(&cuts);
    }
    arena_free(&arena);
    return ok;
}

static bool bring_into_order(struct descent *descent, const struct pile *pile, struct error *err);

static bool divide_and_descend(struct descent *descent, const struct pile *pile, struct error *err)
{
    struct work *work = descent->work;
    struct run_set set = {.task = work->number,
                          .attempt = work->attempt + ++descent->private_sets * PRIVATE_ATTEMPT_STEP,
                          .site = SITE_PRIVATE};
    uint32_t bucket_count = 0;
    release_memory(descent);
    bool ok = partition(descent, pile, &set, &bucket_count, err);
    release_memory(descent);

    struct piles smaller = {0};
    for (uint32_t bucket = 0; ok && bucket < bucket_count; bucket++) {
        ok = piles_locate(&smaller, work->store, &set, 1, (struct bucket_range){bucket, 1}, err);
        if (ok) {
            const struct pile part = pile_of(&smaller, bucket);
            ok = bring_into_order(descent, &part, err);
        }
    }
    piles_free(&smaller);
    for (uint32_t run = 0; run < set.runs; run++)
        scratch_remove(work->scratch, run_name(set.task, set.attempt, run).text);
    return ok;
}

static bool bring_into_order(struct descent *descent, const struct pile *pile, struct error *err)
{
    if (pile->totals.records == 0)
        return true;
    descent->kept.order = NULL;
    if (bucket_is_one_string(pile->bucket) || pile->totals.records == 1)
        return visit_blocks(descent, pile, &(struct visitor){.visit = pass_on}, err) &&
               work_progress(descent->work, pile->totals.bytes, err);
    if (memory_to_sort(descent, pile->totals) <= descent->work->job->plan.sort_bytes)
        return sort_in_memory(descent, pile, err);
    return divide_and_descend(descent, pile, err);
}

bool descent_run(struct descent *descent, const struct run_set *sets, size_t set_count,
                 struct bucket_range range, const struct sorted_sink *sink, struct error *err)
{
    struct work *work = descent->work;
    descent->sink = sink;
    descent->private_sets = 0;
    if (range.count == 1 && descent->kept.order && descent->kept.bucket == range.first) {
        totals_add(&work->receipt.taken, descent->kept_totals);
        return sink->take(sink->context, &descent->kept, err);
    }

    struct piles piles = {0};
    bool ok = range.count == 0 || piles_locate(&piles, work->store, sets, set_count, range, err);
    if (ok)
        piles_expect(&piles, work->store);
    for (uint32_t i = 0; ok && i < range.count; i++) {
        const struct pile pile = pile_of(&piles, descent->bucket = range.first + i);
        totals_add(&work->receipt.taken, pile.totals);
        ok = bring_into_order(descent, &pile, err);
    }
    piles_free(&piles);
    return ok;
}
