#include "common/sort/ladder.h"

#include "common/base/random.h"
#include "tests/unit/suite.h"

#define MOST_RUNGS 200
#define NUMBERS (3 * MOST_RUNGS + LADDER_SEARCHES)

/* The gaps between the rungs are of every magnitude up to that many bits, so cells fill unevenly.
 */
static size_t draw_rungs(uint64_t *rungs, size_t most, unsigned gap_bits, struct random *random)
{
    size_t count = 0;
    for (uint64_t next = random_below(random, 2); count < most;) {
        rungs[count++] = next;
        const uint64_t gap =
            1 + random_below(random, (uint64_t)1 << random_below(random, gap_bits));
        if (next == UINT64_MAX)
            break;
        next += min_u64(gap, UINT64_MAX - next);
    }
    return count;
}

START_TEST(places_agree_with_counting)
{
    struct random random = {1};
    for (size_t round = 0; round < 600; round++) {
        uint64_t rungs[MOST_RUNGS];
        const size_t count = draw_rungs(rungs, round / 3, round % 2 ? 64 : 1 + round % 64, &random);
        uint64_t numbers[NUMBERS] = {0, UINT64_MAX};
        for (size_t i = 0; i < 3 * count; i++)
            numbers[2 + i] = rungs[i / 3] + i % 3 - 1;

        uint32_t places[NUMBERS];
        struct ladder *ladder = ladder_new(rungs, count);
        ladder_find(ladder, numbers, 2 + 3 * count, places);
        ladder_free(ladder);
        for (size_t i = 0; i < 2 + 3 * count; i++) {
            uint32_t expected = 0;
            for (size_t j = 0; j < count; j++)
                expected += (rungs[j] < numbers[i]) + (rungs[j] <= numbers[i]);
            if (places[i] != expected)
                ck_abort_msg("round %zu, number %zu: %u, not %u", round, i, places[i], expected);
        }
    }
}
END_TEST

SUITE("ladder", places_agree_with_counting)
