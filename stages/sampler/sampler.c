/*
 * sampler - chooses the cut points that divide the key space into buckets.
 *
 * The output never depends on these cuts, only the speed does. Where the parts' cut points are
 * settled beforehand, by a file or by Hadoop's rules, they are simply among them.
 */
#include <math.h>
#include <stdlib.h>

#include "common/sort/radix.h"
#include "common/sort/sample.h"
#include "common/sort/trie.h"
#include "stages/sampler/draw.h"
#include "stages/sampler/parts.h"
#include "stages/stages.h"

/* Sixteen strings a bucket keep the largest bucket to about twice the mean. */
#define WINDOWS_PER_CUT 3
#define WINDOW_RECORDS 6

#define PILOT_WINDOWS 16
#define DRIFT_WINDOWS 256
#define DRIFT_RANGES 8

/* Balancing sorts a bucket again for each part that it straddles, so buckets must be the smaller.
 */
#define CUTS_PER_BALANCED_PART 8

/* Cuts made of keys alone never come between records with equal keys, which parts must not. */
static enum reach cut_reach(const struct work *work)
{
    const bool balances = work->job->parts > 1 && work->receipt.part_cut_count == 0;
    return balances ? REACH_KEYS : REACH_LAST_RESORT;
}

static bool count_cuts_wanted(struct work *work, size_t *count, struct error *err)
{
    struct draw pilot = draw_begin(work);
    for (size_t i = 0; i < PILOT_WINDOWS && !draw_is_spent(&pilot); i++) {
        struct batch records;
        struct batch strings;
        if (!draw_next(&pilot, WINDOW_RECORDS, REACH_KEYS, &records, &strings, err))
            return false;
    }

    const struct job *job = work->job;
    const uint64_t bytes = work->task->input_bytes;
    const uint64_t records =
        pilot.seen_records > 0 ? bytes / divide_up(pilot.seen_bytes, pilot.seen_records) : 0;
    uint64_t wanted = (bytes + sorter_memory(records)) / job->plan.bucket_bytes;
    if (cut_reach(work) == REACH_KEYS)
        wanted = max_u64(wanted,
                         min_u64((uint64_t)job->parts * CUTS_PER_BALANCED_PART, bytes / (4 * KIB)));
    *count = min_u64(wanted, job->plan.most_cuts);
    return true;
}

/*
 * The last resort adds nothing to the keys of an empty line. A cut at those keys would give such
 * lines a bucket of their own, apart from other records with the same keys.
 */
static bool find_barred_cut(struct work *work, struct bytes *barred, struct error *err)
{
    const struct job *job = work->job;
    *barred = (struct bytes){0};
    if (cut_reach(work) != REACH_KEYS || job->layout.kind != LAYOUT_LINES || job->ordering.stable ||
        job_has_plain_keys(job))
        return true;
    if (!work_encode_one(work_encoder(work), (struct bytes){0}, REACH_LAST_RESORT, barred, err))
        return false;
    *barred = arena_copy(&work->arena, *barred);
    return true;
}

static bool fill_sample(struct work *work, struct sample *sample, size_t windows, struct error *err)
{
    struct bytes barred;
    if (!find_barred_cut(work, &barred, err))
        return false;
    struct draw draw = draw_begin(work);
    for (size_t i = 0; i < windows && !draw_is_spent(&draw); i++) {
        struct batch records;
        struct batch strings;
        if (!draw_next(&draw, WINDOW_RECORDS, cut_reach(work), &records, &strings, err))
            return false;
        for (size_t k = 0; k < strings.count; k++)
            if (barred.size == 0 || !bytes_equal(batch_at(&strings, k), barred))
                sample_add(sample, batch_at(&strings, k));
    }
    return true;
}

/* Compares the two halves of what a pipe has brought so far. Sorted or dated input fails this. */
static bool judge_drift(struct work *work, const struct trie *trie, struct error *err)
{
    const uint32_t bucket_count = cuts_bucket_count(&work->receipt.cuts);
    double seen[2][DRIFT_RANGES] = {{0}};
    double total[2] = {0};
    double repeats = 0;
    struct draw draw = draw_begin(work);
    for (size_t i = 0; i < DRIFT_WINDOWS && !draw_is_spent(&draw); i++) {
        struct batch records;
        struct batch strings;
        uint16_t bucket;
        if (!draw_next(&draw, 1, cut_reach(work), &records, &strings, err))
            return false;
        if (strings.count == 0)
            continue;
        trie_lookup(trie, &strings, &bucket);
        seen[draw.position >= 0.5][(uint32_t)bucket * DRIFT_RANGES / bucket_count]++;
        total[draw.position >= 0.5]++;
        repeats += bucket_is_one_string(bucket);
    }

    double distance = 0;
    for (size_t i = 0; i < DRIFT_RANGES; i++)
        distance += fabs(seen[0][i] / fmax(total[0], 1) - seen[1][i] / fmax(total[1], 1)) / 2;
    const bool combines_away = job_combines(work->job) && repeats > (total[0] + total[1]) / 2;
    work->receipt.drifting = distance > 0.5 && !combines_away;
    return true;
}

static bool encode_part_cuts(struct work *work, struct bytes *strings, struct error *err)
{
    const struct receipt *receipt = &work->receipt;
    struct buffer string = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < receipt->part_cut_count; i++) {
        string.size = 0;
        encoder_encode_key_text(work_encoder(work), receipt->part_cuts[i],
                                job_cut_joiner(work->job), &string);
        strings[i] = arena_copy(&work->arena, buffer_bytes(&string));
        if (i > 0 && bytes_compare(strings[i - 1], strings[i]) > 0)
            ok = error_set(err, "%s: cut points %zu and %zu are not in this job's order",
                           work->task->cuts_origin ? work->task->cuts_origin : "the sample", i,
                           i + 1);
    }
    buffer_free(&string);
    return ok;
}

static void find_part_buckets(struct work *work, const struct trie *trie,
                              const struct bytes *strings)
{
    struct receipt *receipt = &work->receipt;
    receipt->part_bucket_count = receipt->part_cut_count;
    receipt->part_buckets = arena_new(&work->arena, receipt->part_cut_count, sizeof(uint32_t));
    for (size_t i = 0; i < receipt->part_cut_count; i++) {
        uint16_t bucket;
        const struct span whole = {0, (uint32_t)strings[i].size};
        trie_lookup(trie, &(struct batch){strings[i].data, &whole, 1}, &bucket);
        receipt->part_buckets[i] = bucket;
    }
}

static bool cut_buckets(struct work *work, struct error *err)
{
    struct receipt *receipt = &work->receipt;
    struct bytes *given = arena_new(&work->arena, receipt->part_cut_count, sizeof *given);
    struct cut_wishes wishes = {.given = given, .given_count = receipt->part_cut_count};
    if (!encode_part_cuts(work, given, err) || !count_cuts_wanted(work, &wishes.count, err))
        return false;

    const size_t windows = wishes.count * WINDOWS_PER_CUT;
    struct sample *sample = sample_new(work->job->plan.sample_bytes / 2, windows * WINDOW_RECORDS);
    bool ok = fill_sample(work, sample, windows, err);
    receipt->cuts = sample_cuts(sample, &wishes, &work->arena);
    if (receipt->sampling.splits == 0)
        receipt->sampling.keys = sample_count(sample);
    sample_free(sample);

    const bool more_to_come = work->task->input_bytes > draw_begin(work).total_bytes;
    if (ok && (more_to_come || wishes.given_count > 0)) {
        struct trie *trie =
            trie_new(receipt->cuts.prefix, receipt->cuts.suffixes, receipt->cuts.count);
        find_part_buckets(work, trie, given);
        ok = !more_to_come || judge_drift(work, trie, err);
        trie_free(trie);
    }
    return ok;
}

static bool perform(struct work *work, struct error *err)
{
    const struct job *job = work->job;
    if (work->task->kind != TASK_SAMPLE)
        return work_refuse_kind(work, err);

    if (work->task->cuts_origin) {
        work->receipt.part_cuts = work->task->given_cuts;
        work->receipt.part_cut_count = work->task->given_cut_count;
    } else if (job->sampler.kind != SAMPLER_DEFAULT || job->kind == JOB_SAMPLE) {
        if (!sampler_cut_parts(work, err))
            return false;
    }
    return job->kind == JOB_SAMPLE || cut_buckets(work, err);
}

const struct stage sampler_stage = {perform, NULL};
