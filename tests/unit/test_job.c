#include <stdlib.h>

#include "common/protocol/job.h"
#include "tests/unit/shapes.h"

#define MOST_CUTS 600

static int compare(const void *a, const void *b)
{
    return bytes_compare(*(const struct bytes *)a, *(const struct bytes *)b);
}

START_TEST(repeated_cuts_stay_in_order_and_become_distinct_unless_keys_hold_nuls)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct random random = {seed};
        struct arena arena = {0};
        struct test_batch keys = {0};
        shape_add(&keys, seed % SHAPE_COUNT, 1 + random_below(&random, 20), 0, &random);
        const struct batch batch = test_batch_view(&keys);
        const bool has_nuls = memchr(keys.text.data, 0, keys.text.size);

        const size_t count = random_below(&random, MOST_CUTS);
        struct bytes before[MOST_CUTS], after[MOST_CUTS];
        for (size_t i = 0; i < count; i++)
            before[i] = batch_at(&batch, random_below(&random, batch.count));
        qsort(before, count, sizeof *before, compare);
        memcpy(after, before, count * sizeof *before);
        part_cuts_make_distinct(&(struct job){.parts = (uint32_t)count + 1}, after, &arena);

        for (size_t i = 0; i < count; i++) {
            if (i > 0 && bytes_compare(after[i - 1], after[i]) >= has_nuls)
                ck_abort_msg("seed %d: cut %zu does not rise", (int)seed, i);
            const bool repeats = i > 0 && bytes_equal(before[i], before[i - 1]);
            if (!bytes_equal(repeats ? bytes_prefix(after[i], before[i].size) : after[i],
                             before[i]))
                ck_abort_msg("seed %d: cut %zu has moved", (int)seed, i);
        }
        test_batch_free(&keys);
        arena_free(&arena);
    }
}
END_TEST

START_TEST(cuts_of_other_orders_are_left_as_they_are)
{
    struct bytes cuts[] = {bytes_of("1"), bytes_of("1")};
    part_cuts_make_distinct(&(struct job){.parts = 3, .ordering.flags = KEY_NUMERIC}, cuts,
                            &(struct arena){0});
    ck_assert(bytes_equal(cuts[1], bytes_of("1")));
}
END_TEST

SUITE("job", repeated_cuts_stay_in_order_and_become_distinct_unless_keys_hold_nuls,
      cuts_of_other_orders_are_left_as_they_are)
