#include <stdlib.h>

#include "common/sort/sample.h"
#include "common/sort/trie.h"
#include "tests/unit/sandbox.h"
#include "tests/unit/shapes.h"

#define STRINGS 1000
#define CUTS 19

static struct cuts cuts_of(const struct batch *strings, size_t budget_bytes,
                           struct cut_wishes wishes, struct arena *arena)
{
    struct sample *sample = sample_new(budget_bytes, strings->count);
    for (size_t i = 0; i < strings->count; i++)
        sample_add(sample, batch_at(strings, i));
    const struct cuts cuts = sample_cuts(sample, &wishes, arena);
    sample_free(sample);
    for (size_t i = 1; i < cuts.count; i++)
        ck_assert(bytes_compare(cuts.suffixes[i - 1], cuts.suffixes[i]) < 0);
    return cuts;
}

static const uint16_t *buckets_of(const struct cuts *cuts, const struct batch *strings,
                                  struct arena *arena)
{
    uint16_t *buckets = arena_new(arena, strings->count, sizeof *buckets);
    struct trie *trie = trie_new(cuts->prefix, cuts->suffixes, cuts->count);
    trie_lookup(trie, strings, buckets);
    trie_free(trie);
    return buckets;
}

START_TEST(no_bucket_that_needs_sorting_gets_much_more_than_its_share)
{
    for (enum shape shape = 0; shape < SHAPE_COUNT; shape++) {
        for (size_t prefix_size = 0; prefix_size <= 6000; prefix_size += 6000) {
            struct arena arena = {0};
            struct test_batch strings = {0};
            shape_add(&strings, shape, STRINGS, prefix_size, &(struct random){shape});
            const struct batch batch = test_batch_view(&strings);
            const struct cuts cuts =
                cuts_of(&batch, 16 * MIB, (struct cut_wishes){.count = CUTS}, &arena);
            ck_assert_uint_le(cuts.count, CUTS);

            const uint16_t *buckets = buckets_of(&cuts, &batch, &arena);
            size_t sizes[2 * CUTS + 1] = {0};
            for (size_t i = 0; i < batch.count; i++)
                if (++sizes[buckets[i]] > 2 * STRINGS / CUTS && !bucket_is_one_string(buckets[i]))
                    ck_abort_msg("shape %d, prefix %zu, bucket %u", shape, prefix_size, buckets[i]);
            test_batch_free(&strings);
            arena_free(&arena);
        }
    }
}
END_TEST

START_TEST(the_reference_and_the_given_cuts_get_buckets_of_their_own_on_any_budget)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct random random = {seed};
        struct arena arena = {0};
        struct test_batch strings = {0};
        shape_add(&strings, seed % SHAPE_COUNT, 50, random_below(&random, 500), &random);
        const struct batch batch = test_batch_view(&strings);
        const struct bytes given = batch_at(&batch, 49);
        const struct cuts cuts = cuts_of(&batch, (size_t)1 << random_below(&random, 16),
                                         (struct cut_wishes){3, &given, 1, true}, &arena);
        const uint16_t *buckets = buckets_of(&cuts, &batch, &arena);
        ck_assert(bucket_is_one_string(buckets[0]) && bucket_is_one_string(buckets[49]));
        test_batch_free(&strings);
        arena_free(&arena);
    }
}
END_TEST

START_TEST(a_sample_is_empty_at_first_and_stops_at_its_budget)
{
    struct arena arena = {0};
    struct sample *sample = sample_new(10 * KIB, 100);
    ck_assert_uint_eq(sample_cuts(sample, &(struct cut_wishes){.count = CUTS}, &arena).count, 0);
    struct random random = {1};
    for (int i = 0; i < 5000; i++)
        sample_add(sample, random_bytes(&random, 20, &arena));
    ck_assert(sample_count(sample) >= 100 && sample_count(sample) <= 10 * KIB / 20);
    sample_free(sample);
    arena_free(&arena);
}
END_TEST

SUITE("sample", no_bucket_that_needs_sorting_gets_much_more_than_its_share,
      the_reference_and_the_given_cuts_get_buckets_of_their_own_on_any_budget,
      a_sample_is_empty_at_first_and_stops_at_its_budget)
