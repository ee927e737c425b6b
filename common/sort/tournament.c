#include "common/sort/tournament.h"

#include <stdlib.h>

#include "common/base/memory.h"

/* Most matches are settled by the first words, without touching the strings or taking a branch. */
struct player {
    uint64_t word;
    uint32_t input;
};

struct tournament {
    size_t count;
    struct bytes *heads;
    struct player *losers; /* of the match at each node; node 0 holds the winner */
};

static struct player player_of(uint32_t input, struct bytes head)
{
    return (struct player){head.data ? bytes_first_word(head) : UINT64_MAX, input};
}

static bool wins_tie(const struct tournament *tournament, size_t input, size_t other)
{
    const struct bytes a = tournament->heads[input];
    const struct bytes b = tournament->heads[other];
    if (!a.data || !b.data)
        return a.data != NULL;
    const int order = bytes_compare(a, b);
    return order < 0 || (order == 0 && input < other);
}

static inline bool wins(const struct tournament *tournament, struct player a, struct player b)
{
    if (__builtin_expect(a.word == b.word, false))
        return wins_tie(tournament, a.input, b.input);
    return a.word < b.word;
}

static struct player play(struct tournament *tournament, size_t node)
{
    if (node >= tournament->count)
        return player_of((uint32_t)(node - tournament->count),
                         tournament->heads[node - tournament->count]);
    const struct player left = play(tournament, 2 * node);
    const struct player right = play(tournament, 2 * node + 1);
    const bool left_wins = wins(tournament, left, right);
    tournament->losers[node] = left_wins ? right : left;
    return left_wins ? left : right;
}

struct tournament *tournament_new(const struct bytes *heads, size_t count)
{
    struct tournament *tournament = memory_new(1, sizeof *tournament);
    tournament->count = count;
    tournament->heads = memcpy(memory_new(count, sizeof *heads), heads, count * sizeof *heads);
    tournament->losers = memory_new(count, sizeof *tournament->losers);
    tournament->losers[0] = play(tournament, 1);
    return tournament;
}

size_t tournament_winner(const struct tournament *tournament)
{
    return tournament->losers[0].input;
}

size_t tournament_replace(struct tournament *tournament, struct bytes head)
{
    struct player *const losers = tournament->losers;
    struct player climber = player_of(losers[0].input, head);
    tournament->heads[climber.input] = head;
    for (size_t node = (climber.input + tournament->count) / 2; node > 0; node /= 2) {
        const struct player waiting = losers[node];
        const uint64_t swap = -(uint64_t)wins(tournament, waiting, climber);
        const uint64_t words = (waiting.word ^ climber.word) & swap;
        const uint32_t inputs = (waiting.input ^ climber.input) & (uint32_t)swap;
        losers[node] = (struct player){waiting.word ^ words, waiting.input ^ inputs};
        climber = (struct player){climber.word ^ words, climber.input ^ inputs};
    }
    losers[0] = climber;
    return climber.input;
}

void tournament_free(struct tournament *tournament)
{
    free(tournament->heads);
    free(tournament->losers);
    free(tournament);
}
