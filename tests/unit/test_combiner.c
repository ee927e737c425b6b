#include "common/sort/combiner.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/random.h"
#include "tests/unit/suite.h"

#define BATCH 1000

/* Records drawn from a vocabulary, so that the reference can know a string by its number. */
struct trial {
    bool keeps_records;
    bool sums;
    size_t vocabulary;
    struct test_batch strings;
    struct test_batch records;
    size_t *numbers;
    struct amount *amounts;
};

/* Distinct for each number, but alike: sizes 0 to 40, of NULs but for two bytes at the end. */
static struct bytes spell(size_t number, uint8_t text[static 48])
{
    const size_t size = number < 41 ? number : 2 + number % 39;
    memset(text, 0, size);
    if (number >= 41) {
        text[size - 1] = (uint8_t)(number / 39);
        text[size - 2] = (uint8_t)(number / 39 >> 8);
    }
    return (struct bytes){text, size};
}

static void trial_fill(struct trial *trial, size_t count, struct random *random)
{
    trial->numbers = memory_new(count, sizeof *trial->numbers);
    trial->amounts = memory_new(count, sizeof *trial->amounts);
    for (size_t i = 0; i < count; i++) {
        uint8_t text[48];
        trial->numbers[i] = random_below(random, 1 + random_below(random, trial->vocabulary));
        test_batch_add(&trial->strings, spell(trial->numbers[i], text));
        test_batch_add(&trial->records, spell(i, text));
        trial->amounts[i] = (struct amount){(int32_t)random_next(random), (uint8_t)(i % 3)};
    }
}

static void trial_free(struct trial *trial)
{
    test_batch_free(&trial->strings);
    test_batch_free(&trial->records);
    free(trial->numbers);
    free(trial->amounts);
}

/* Adds from `first` on, in batches of random size, and returns where the combiner stopped. */
static size_t add_until_full(struct combiner *combiner, const struct trial *trial, size_t first,
                             struct random *random)
{
    const struct batch all_strings = test_batch_view(&trial->strings);
    const struct batch all_records = test_batch_view(&trial->records);
    while (first < all_strings.count) {
        const size_t count = min_u64(random_below(random, 1000), all_strings.count - first);
        const struct batch strings = batch_slice(&all_strings, first, count);
        const struct batch records = batch_slice(&all_records, first, count);
        const size_t taken = combiner_add(combiner, &strings, &records, trial->amounts + first);
        first += taken;
        if (taken < count)
            break;
    }
    return first;
}

static void check_entry(const struct combined *piece, size_t at, const struct trial *trial,
                        size_t index, struct amount total)
{
    const struct batch strings = test_batch_view(&trial->strings);
    const struct batch records = trial->keeps_records ? test_batch_view(&trial->records) : strings;
    const struct bytes record = batch_at(&piece->records, at);
    if (!bytes_equal(batch_at(&piece->strings, at), batch_at(&strings, index)) ||
        !bytes_equal(record, batch_at(&records, index)) || record.data[record.size] != '\n')
        ck_abort_msg("wrong bytes for record %zu", index);
    if (piece->amounts[at].digits != total.digits || piece->amounts[at].scale != total.scale)
        ck_abort_msg("wrong amount for record %zu", index);
    if (at > 0 && (piece->strings.spans[at].offset <= piece->strings.spans[at - 1].offset ||
                   piece->records.spans[at].offset <= piece->records.spans[at - 1].offset))
        ck_abort_msg("offsets do not rise at record %zu", index);
}

/* Checks that a drain gives the trial's records from `first` to `end`, combined. */
static void check_drain(struct combiner *combiner, const struct trial *trial, size_t first,
                        size_t end)
{
    struct amount *totals = memory_new(trial->vocabulary, sizeof *totals);
    bool *seen = memory_new(trial->vocabulary, sizeof *seen);
    for (size_t i = first; i < end; i++)
        amount_add(&totals[trial->numbers[i]],
                   trial->sums ? trial->amounts[i] : (struct amount){1, 0});

    struct combined piece = {0};
    size_t at = 0;
    for (size_t i = first; i < end; i++) {
        if (seen[trial->numbers[i]])
            continue;
        seen[trial->numbers[i]] = true;
        if (at == piece.strings.count) {
            if (!combiner_drain(combiner, &piece))
                ck_abort_msg("record %zu is lost", i);
            at = 0;
        }
        check_entry(&piece, at++, trial, i, totals[trial->numbers[i]]);
    }
    if (at != piece.strings.count || combiner_drain(combiner, &piece))
        ck_abort_msg("too many entries");
    free(totals);
    free(seen);
}

START_TEST(agrees_with_a_plain_count_at_any_budget)
{
    static const struct {
        size_t budget, vocabulary, records;
    } cases[] = {
        {KIB, 3, 2000},          {KIB, 100, 3000},        {3001, 500, 5000},
        {64 * KIB, 5000, 20000}, {4 * MIB, 30000, 50000}, {8 * GIB, 1000, 5000},
    };
    struct random random = {1};
    for (size_t i = 0; i < 4 * COUNT_OF(cases); i++) {
        struct trial trial = {
            .keeps_records = i & 1, .sums = i & 2, .vocabulary = cases[i / 4].vocabulary};
        trial_fill(&trial, cases[i / 4].records, &random);
        struct combiner *combiner =
            combiner_new(cases[i / 4].budget, trial.keeps_records, trial.sums);
        for (size_t first = 0; first < trial.strings.count;) {
            const size_t end = add_until_full(combiner, &trial, first, &random);
            if (end == first)
                ck_abort_msg("took nothing when empty");
            check_drain(combiner, &trial, first, end);
            first = end;
        }
        combiner_free(combiner);
        trial_free(&trial);
    }
}
END_TEST

START_TEST(fills_at_the_same_record_whatever_came_before)
{
    struct random random = {2};
    struct trial trial = {.vocabulary = 50000};
    trial_fill(&trial, 40000, &random);

    struct combiner *used = combiner_new(256 * KIB, false, false);
    for (size_t first = 0; first < trial.strings.count;) {
        struct combiner *fresh = combiner_new(256 * KIB, false, false);
        const size_t end = add_until_full(used, &trial, first, &random);
        ck_assert_uint_eq(add_until_full(fresh, &trial, first, &random), end);
        check_drain(used, &trial, first, end);
        combiner_free(fresh);
        first = end;
    }
    combiner_free(used);
    trial_free(&trial);
}
END_TEST

START_TEST(refuses_a_string_too_big_for_it)
{
    static const uint8_t big[2 * KIB];
    struct test_batch strings = {0};
    test_batch_add(&strings, (struct bytes){big, sizeof big});
    test_batch_add(&strings, bytes_of("small"));
    const struct batch both = test_batch_view(&strings);
    const struct batch small = batch_slice(&both, 1, 1);

    struct combiner *combiner = combiner_new(KIB, false, false);
    struct combined piece;
    ck_assert_uint_eq(combiner_add(combiner, &both, NULL, NULL), 0);
    ck_assert(!combiner_drain(combiner, &piece));
    ck_assert_uint_eq(combiner_add(combiner, &small, NULL, NULL), 1);
    combiner_free(combiner);
    test_batch_free(&strings);
}
END_TEST

START_TEST(stops_before_a_sum_overflows)
{
    const __int128 huge = (__int128)1 << 126;
    const struct amount amounts[] = {{huge, 0}, {1, 0}, {huge, 0}, {1, 0}};
    struct test_batch strings = {0};
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        test_batch_add(&strings, bytes_of("key"));
    const struct batch batch = test_batch_view(&strings);

    struct combiner *combiner = combiner_new(KIB, false, true);
    struct combined piece;
    ck_assert_uint_eq(combiner_add(combiner, &batch, NULL, amounts), 2);
    ck_assert(combiner_drain(combiner, &piece));
    ck_assert(piece.strings.count == 1 && piece.amounts[0].digits == huge + 1);
    combiner_free(combiner);
    test_batch_free(&strings);
}
END_TEST

static uint64_t draw_distinct(struct random *random)
{
    return random_next(random);
}

static uint64_t draw_distinct_or_blank(struct random *random)
{
    return random_below(random, 10) == 0 ? 0 : random_next(random);
}

static uint64_t draw_uniform(struct random *random)
{
    return random_below(random, 2000000);
}

static uint64_t draw_zipf(struct random *random)
{
    return (uint64_t)pow(2000000, random_fraction(random));
}

/* Adds 8-byte strings until the combiner is full or stops paying, and returns how many. */
static size_t count_paying(size_t budget_bytes, uint64_t (*draw)(struct random *), size_t most)
{
    uint64_t words[BATCH + SLACK_BYTES / sizeof(uint64_t)] = {0};
    struct span spans[BATCH];
    const struct batch batch = {(const uint8_t *)words, spans, BATCH};

    struct combiner *combiner = combiner_new(budget_bytes, false, false);
    struct random random = {3};
    size_t added = 0;
    for (size_t taken = BATCH; taken == BATCH && added < most && combiner_is_paying(combiner);) {
        for (size_t i = 0; i < BATCH; i++) {
            words[i] = draw(&random);
            spans[i] = (struct span){(uint32_t)(i * sizeof *words), sizeof *words};
        }
        taken = combiner_add(combiner, &batch, NULL, NULL);
        added += taken;
    }
    combiner_free(combiner);
    return added;
}

START_TEST(gives_up_early_on_strings_that_do_not_repeat_enough)
{
    ck_assert_uint_le(count_paying(4 * MIB, draw_distinct, 300000), 5000);
    ck_assert_uint_le(count_paying(GIB, draw_distinct, 300000), 70000);
    ck_assert_uint_le(count_paying(128 * MIB, draw_distinct_or_blank, 300000), 30000);
    ck_assert_uint_le(count_paying(4 * MIB, draw_uniform, 300000), 5000);
}
END_TEST

START_TEST(keeps_on_with_strings_that_will_repeat)
{
    ck_assert_uint_eq(count_paying(4 * MIB, draw_zipf, 200000), 200000);
    ck_assert_uint_eq(count_paying(64 * MIB, draw_uniform, 200000), 200000);
}
END_TEST

static uint64_t draw_twice(struct random *random)
{
    return random->state++ / 2;
}

START_TEST(holds_a_short_string_in_about_32_bytes)
{
    /* Unlike distinct strings, which would stop paying, each of these comes twice. */
    ck_assert_uint_ge(count_paying(4 * MIB, draw_twice, SIZE_MAX) / 2, 4 * MIB / 37);
    ck_assert_uint_le(count_paying(4 * MIB, draw_twice, SIZE_MAX) / 2, 4 * MIB / 32);
}
END_TEST

SUITE("combiner", agrees_with_a_plain_count_at_any_budget,
      fills_at_the_same_record_whatever_came_before, refuses_a_string_too_big_for_it,
      stops_before_a_sum_overflows, gives_up_early_on_strings_that_do_not_repeat_enough,
      keeps_on_with_strings_that_will_repeat, holds_a_short_string_in_about_32_bytes)
