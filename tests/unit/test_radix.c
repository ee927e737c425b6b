#include "common/sort/radix.h"

#include "common/base/cpu.h"
#include "tests/unit/shapes.h"

/* Strictly rising (string, index) pairs cannot repeat an index, so they are also a permutation. */
static void check_order(const struct batch *strings, const uint32_t *order)
{
    for (size_t i = 0; i < strings->count; i++) {
        if (order[i] >= strings->count)
            ck_abort_msg("index %u is not among %zu strings", order[i], strings->count);
        if (i == 0)
            continue;
        const int side =
            bytes_compare(batch_at(strings, order[i - 1]), batch_at(strings, order[i]));
        if (side > 0 || (side == 0 && order[i - 1] >= order[i]))
            ck_abort_msg("place %zu of %zu is wrong at level %d", i, strings->count, cpu_level());
    }
}

/* Frees the strings. */
static void check_sort(struct sorter *sorter, struct test_batch *strings)
{
    const struct batch batch = test_batch_view(strings);
    for (enum cpu_level level = CPU_PLAIN; level <= CPU_AVX2; level++) {
        cpu_limit(level);
        check_order(&batch, sorter_sort(sorter, &batch));
    }
    test_batch_free(strings);
}

START_TEST(sorts_every_shape_stably_at_every_small_count)
{
    struct random random = {1};
    struct sorter *sorter = sorter_new();
    for (enum shape shape = 0; shape < SHAPE_COUNT; shape++) {
        for (size_t count = 0; count < 70; count++) {
            struct test_batch strings = {0};
            shape_add(&strings, shape, count, random_below(&random, 110), &random);
            check_sort(sorter, &strings);
        }
    }
    sorter_free(sorter);
}
END_TEST

START_TEST(sorts_mixtures_of_shapes)
{
    struct random random = {2};
    struct sorter *sorter = sorter_new();
    for (enum shape shape = 0; shape < SHAPE_COUNT; shape++) {
        for (size_t others = 0; others < 4; others++) {
            struct test_batch strings = {0};
            const size_t prefix_size = others * random_below(&random, 40);
            shape_add(&strings, shape, random_below(&random, 6000), prefix_size, &random);
            for (size_t i = 0; i < others; i++)
                shape_add(&strings, random_below(&random, SHAPE_COUNT), 1 + 100 * i * i,
                          prefix_size, &random);
            check_sort(sorter, &strings);
        }
    }
    sorter_free(sorter);
}
END_TEST

START_TEST(passes_a_megabyte_of_shared_prefix)
{
    struct random random = {3};
    struct sorter *sorter = sorter_new();
    struct test_batch strings = {0};
    shape_add(&strings, SHAPE_TINY, 12, MIB, &random);
    shape_add(&strings, SHAPE_TINY, 100, 5, &random);
    check_sort(sorter, &strings);
    sorter_free(sorter);
}
END_TEST

START_TEST(sorts_more_strings_than_fit_in_cache)
{
    const size_t count = MIB + 1000;
    struct random random = {4};
    struct test_batch strings = {0};
    for (size_t i = 0; i < count; i++) {
        const uint64_t value = random_next(&random);
        test_batch_add(&strings, (struct bytes){(const uint8_t *)&value, 3});
    }
    struct sorter *sorter = sorter_new();
    const struct batch batch = test_batch_view(&strings);
    check_order(&batch, sorter_sort(sorter, &batch));
    ck_assert_uint_le(sorter_memory(count), 17 * count);
    sorter_free(sorter);
    test_batch_free(&strings);
}
END_TEST

SUITE("radix", sorts_every_shape_stably_at_every_small_count, sorts_mixtures_of_shapes,
      passes_a_megabyte_of_shared_prefix, sorts_more_strings_than_fit_in_cache)
