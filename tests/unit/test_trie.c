#include "common/sort/trie.h"

#include <stdlib.h>

#include "common/base/cpu.h"
#include "tests/unit/shapes.h"

static int compare_cuts(const void *a, const void *b)
{
    return bytes_compare(*(const struct bytes *)a, *(const struct bytes *)b);
}

static size_t sort_unique(struct bytes *cuts, size_t count)
{
    qsort(cuts, count, sizeof *cuts, compare_cuts);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || !bytes_equal(cuts[kept - 1], cuts[i]))
            cuts[kept++] = cuts[i];
    return kept;
}

static bool belongs(struct bytes string, size_t bucket, const struct bytes *cuts, size_t count)
{
    const size_t cut = bucket / 2;
    if (bucket > 2 * count)
        return false;
    if (bucket % 2 == 1)
        return bytes_equal(string, cuts[cut]);
    return (cut == 0 || bytes_compare(cuts[cut - 1], string) < 0) &&
           (cut == count || bytes_compare(string, cuts[cut]) < 0);
}

/* The cuts are whole, and the trie is told of their first prefix_size bytes apart. */
static void check_lookup(const struct batch *strings, const struct bytes *cuts, size_t count,
                         size_t prefix_size)
{
    struct bytes *suffixes = memory_new(count, sizeof *suffixes);
    for (size_t i = 0; i < count; i++)
        if (cuts[i].size > prefix_size)
            suffixes[i] = (struct bytes){cuts[i].data + prefix_size, cuts[i].size - prefix_size};
    const struct bytes prefix = {prefix_size > 0 ? cuts[0].data : NULL, prefix_size};
    struct trie *trie = trie_new(prefix, suffixes, count);
    free(suffixes);

    for (enum cpu_level level = CPU_PLAIN; level <= CPU_AVX2; level++) {
        cpu_limit(level);
        uint16_t *buckets = memory_new(strings->count, sizeof *buckets);
        memset(buckets, 0xff, strings->count * sizeof *buckets);
        trie_lookup(trie, strings, buckets);
        for (size_t i = 0; i < strings->count; i++)
            if (!belongs(batch_at(strings, i), buckets[i], cuts, count))
                ck_abort_msg("string %zu is not of bucket %u at level %d", i, buckets[i], level);
        free(buckets);
    }
    trie_free(trie);
}

/* Draws cuts, some of them shortened, from strings of one shape, and adds strangers to those. */
static void check_shape(enum shape shape, size_t count, size_t draws, size_t prefix_size,
                        struct random *random)
{
    struct test_batch strings = {0};
    shape_add(&strings, shape, count, prefix_size, random);
    for (size_t i = 0; i < 10; i++)
        shape_add(&strings, random_below(random, SHAPE_COUNT), 1,
                  random_below(random, prefix_size + 2), random);
    const struct batch batch = test_batch_view(&strings);

    struct bytes *cuts = memory_new(draws, sizeof *cuts);
    for (size_t i = 0; i < draws; i++) {
        cuts[i] = batch_at(&batch, random_below(random, count));
        if (random_below(random, 4) == 0)
            cuts[i].size -= random_below(random, cuts[i].size - prefix_size + 1);
    }
    const size_t cut_count = sort_unique(cuts, draws);
    check_lookup(&batch, cuts, cut_count, 0);
    if (cut_count > 0)
        check_lookup(&batch, cuts, cut_count,
                     prefix_size - random_below(random, 2) * prefix_size / 2);
    free(cuts);
    test_batch_free(&strings);
}

START_TEST(finds_the_bucket_for_every_shape)
{
    static const size_t draws[] = {0, 1, 2, 3, 9, 20, 100, 1000};
    struct random random = {1};
    for (enum shape shape = 0; shape < SHAPE_COUNT; shape++) {
        for (size_t i = 0; i < COUNT_OF(draws); i++) {
            check_shape(shape, 300 + draws[i], draws[i], 0, &random);
            check_shape(shape, 300 + draws[i], draws[i], random_below(&random, 80), &random);
        }
    }
}
END_TEST

START_TEST(passes_a_megabyte_of_shared_prefix)
{
    struct random random = {2};
    check_shape(SHAPE_TINY, 8, 4, MIB, &random);
}
END_TEST

START_TEST(takes_one_huge_cut_among_short_ones)
{
    struct random random = {3};
    struct test_batch strings = {0};
    shape_add(&strings, SHAPE_TINY, 8, MIB, &random);
    shape_add(&strings, SHAPE_TINY, 20, 100, &random);
    const struct batch batch = test_batch_view(&strings);
    struct bytes cuts[] = {batch_at(&batch, 0), batch_at(&batch, 10), batch_at(&batch, 11)};
    check_lookup(&batch, cuts, sort_unique(cuts, COUNT_OF(cuts)), 0);
    test_batch_free(&strings);
}
END_TEST

/* The short strings keep what the long ones share from being the stem of the whole trie. */
START_TEST(follows_cuts_that_part_after_kilobytes)
{
    struct random random = {5};
    struct test_batch strings = {0};
    shape_add(&strings, SHAPE_TINY, 4, 0, &random);
    for (size_t i = 0; i < 400; i++)
        shape_add(&strings, SHAPE_TINY, 1, 2035 * (1 + i % 3 / 2) + random_below(&random, 40),
                  &random);
    const struct batch batch = test_batch_view(&strings);
    struct bytes cuts[100];
    for (size_t i = 0; i < COUNT_OF(cuts); i++)
        cuts[i] = batch_at(&batch, i);
    check_lookup(&batch, cuts, sort_unique(cuts, COUNT_OF(cuts)), 0);
    test_batch_free(&strings);
}
END_TEST

START_TEST(takes_the_most_cuts_allowed)
{
    struct random random = {4};
    struct test_batch strings = {0};
    shape_add(&strings, SHAPE_RISING, 3 * TRIE_LIMIT_CUTS + 9, 0, &random);
    const struct batch batch = test_batch_view(&strings);
    struct bytes *cuts = memory_new(TRIE_LIMIT_CUTS, sizeof *cuts);
    for (size_t i = 0; i < TRIE_LIMIT_CUTS; i++)
        cuts[i] = batch_at(&batch, 3 * i + 3);
    check_lookup(&batch, cuts, TRIE_LIMIT_CUTS, 0);
    free(cuts);
    test_batch_free(&strings);
}
END_TEST

SUITE("trie", finds_the_bucket_for_every_shape, passes_a_megabyte_of_shared_prefix,
      takes_one_huge_cut_among_short_ones, follows_cuts_that_part_after_kilobytes,
      takes_the_most_cuts_allowed)
