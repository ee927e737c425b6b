#include "common/sort/tournament.h"
#include "tests/unit/shapes.h"

#define MOST_INPUTS 40

static size_t least_head(const struct bytes *heads, size_t count)
{
    size_t least = 0;
    for (size_t i = 1; i < count; i++)
        if (heads[i].data && (!heads[least].data || bytes_compare(heads[i], heads[least]) < 0))
            least = i;
    return least;
}

static struct bytes draw_head(const struct batch *strings, struct random *random)
{
    return random_below(random, 12) == 0 ? (struct bytes){0}
                                         : batch_at(strings, random_below(random, strings->count));
}

/* The inputs are not even sorted: `sort -m` must treat such files as GNU sort does. */
START_TEST(the_winner_is_the_earliest_of_the_least_until_all_have_ended)
{
    for (uint64_t seed = 0; seed < 10 * MOST_INPUTS; seed++) {
        struct random random = {seed};
        struct test_batch strings = {0};
        shape_add(&strings, random_below(&random, SHAPE_COUNT), 30, random_below(&random, 12),
                  &random);
        const struct batch batch = test_batch_view(&strings);
        const size_t count = 1 + seed % MOST_INPUTS;
        struct bytes heads[MOST_INPUTS] = {0};
        for (size_t i = 0; i < count; i++)
            heads[i] = draw_head(&batch, &random);

        struct tournament *tournament = tournament_new(heads, count);
        size_t winner = tournament_winner(tournament);
        while (heads[least_head(heads, count)].data) {
            if (winner != least_head(heads, count))
                ck_abort_msg("seed %d: input %zu should not have won", (int)seed, winner);
            heads[winner] = draw_head(&batch, &random);
            winner = tournament_replace(tournament, heads[winner]);
        }
        ck_assert_uint_lt(winner, count);
        tournament_free(tournament);
        test_batch_free(&strings);
    }
}
END_TEST

SUITE("tournament", the_winner_is_the_earliest_of_the_least_until_all_have_ended)
