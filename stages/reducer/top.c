/*
 * --top is a second, small sort. Each reduce task nominates its best rows, with a key in front that
 * orders them by descending amount. One more task sorts the nominations by that key alone. The sort
 * is stable and they arrive in key order, so ties come out in key order.
 */
#include <stdlib.h>

#include "common/records/tally.h"
#include "stages/reducer/reducer.h"
#include "stages/spiller.h"

/* For a longer list every row is nominated, rather than memory spent on keeping most of them out.
 */
#define MOST_PRUNED_TOP 50000

struct amount_key {
    uint8_t bytes[AMOUNT_KEY_BYTES];
};

struct nomination {
    struct spiller *spiller;
    uint64_t top;
    struct amount_key *best; /* up to twice `top`, of which the better half is kept when full */
    size_t best_count;
    bool has_threshold; /* best[top - 1] is a key that a row must beat */
    struct buffer candidate;
};

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, AMOUNT_KEY_BYTES);
}

static bool may_be_among_top(struct nomination *nomination, const struct amount_key *key)
{
    if (!nomination->best)
        return true;
    if (nomination->has_threshold && compare_keys(key, &nomination->best[nomination->top - 1]) >= 0)
        return false;
    nomination->best[nomination->best_count++] = *key;
    if (nomination->best_count == 2 * nomination->top) {
        qsort(nomination->best, nomination->best_count, sizeof *key, compare_keys);
        nomination->best_count = nomination->top;
        nomination->has_threshold = true;
    }
    return true;
}

static bool nominate(void *context, const struct rows *rows, struct error *err)
{
    struct nomination *nomination = context;
    for (size_t i = 0; i < rows->count; i++) {
        struct amount_key key;
        amount_descending_key(rows->amounts[i], key.bytes);
        if (!may_be_among_top(nomination, &key))
            continue;
        const struct bytes record = rows_record(rows, i);
        buffer_assign(&nomination->candidate, (struct bytes){key.bytes, sizeof key});
        buffer_append(&nomination->candidate, record.data, record.size);
        const struct span whole = {0, (uint32_t)nomination->candidate.size};
        const struct batch one = {nomination->candidate.data, &whole, 1};
        if (!spiller_add_tallies(nomination->spiller, &one, &one, &rows->amounts[i], err))
            return false;
    }
    return true;
}

bool reducer_nominate(struct work *work, const struct rows_source *source, struct error *err)
{
    struct run_set set = {.task = work->number, .attempt = work->attempt};
    if (!store_choose_site(work->store, &set.site, err))
        return false;
    struct nomination nomination = {.spiller = spiller_new(work, &(struct cuts){.count = 0},
                                                           min_u64(work->job->plan.run_bytes, MIB)),
                                    .top = work->job->counting.top};
    if (nomination.top > 0 && nomination.top <= MOST_PRUNED_TOP)
        nomination.best = memory_resize(NULL, 2 * nomination.top, sizeof *nomination.best);
    spiller_begin(nomination.spiller, set);

    struct totals *totals;
    const bool ok = rows_produce(work, source, &(struct rows_sink){&nomination, nominate}, err) &&
                    spiller_finish(nomination.spiller, &set, &totals, err);
    work->receipt.site = set.site;
    work->receipt.runs = set.runs;
    spiller_free(nomination.spiller);
    free(nomination.best);
    buffer_free(&nomination.candidate);
    return ok;
}

struct ranking {
    struct work *work;
    struct writer writer;
};

static bool write_ranked(void *context, const struct rows *rows, struct error *err)
{
    struct ranking *ranking = context;
    for (size_t i = 0; i < rows->count; i++) {
        const struct bytes candidate = rows_record(rows, i);
        const struct bytes record = {candidate.data + AMOUNT_KEY_BYTES,
                                     candidate.size - AMOUNT_KEY_BYTES};
        write_count(ranking->work, &ranking->writer, record, tally_amount(candidate));
    }
    return writer_check(&ranking->writer, err);
}

bool reducer_rank(struct work *work, struct error *err)
{
    const struct layout keyed_by_amount = {
        .kind = LAYOUT_FIXED, .record_size = RECORD_LIMIT_BYTES, .key_size = AMOUNT_KEY_BYTES};
    const struct rows_source source = {
        .descent = descent_new(work, &(struct ordering){.stable = true}, &keyed_by_amount),
        .sets = work->job->finalists,
        .set_count = work->job->finalist_count,
        .buckets = {0, 1},
        .row_count = work->job->counting.top};
    struct ranking ranking = {.work = work};
    work_open_writer(work, &ranking.writer);
    const bool ok = rows_produce(work, &source, &(struct rows_sink){&ranking, write_ranked}, err);
    descent_free(source.descent);
    return writer_close(&ranking.writer, ok, true, &work->receipt.written, err);
}
