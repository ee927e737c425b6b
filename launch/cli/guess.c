#include "launch/cli/guess.h"

#include <ctype.h>

#define LONGEST_WORD 31

/* How many letters must be added, dropped, changed or swapped with a neighbour. */
static size_t slips_between(struct bytes a, struct bytes b)
{
    size_t slips[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a.size; i++) {
        for (size_t j = 0; j <= b.size; j++) {
            if (i == 0 || j == 0) {
                slips[i][j] = i + j;
                continue;
            }
            size_t least = slips[i - 1][j - 1] + (tolower(a.data[i - 1]) != b.data[j - 1]);
            least = min_u64(least, min_u64(slips[i - 1][j], slips[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                least = min_u64(least, slips[i - 2][j - 2] + 1);
            slips[i][j] = least;
        }
    }
    return slips[a.size][b.size];
}

void guess_offer(struct guess *guess, const char *name)
{
    const struct bytes typed = bytes_prefix(guess->typed, LONGEST_WORD);
    const struct bytes offered = bytes_prefix(bytes_of(name), LONGEST_WORD);
    const size_t slips = slips_between(typed, offered);
    const bool begins_it = typed.size >= 3 && bytes_equal(typed, bytes_prefix(offered, typed.size));
    if ((begins_it || slips <= (offered.size + 1) / 3) && (!guess->best || slips < guess->slips)) {
        guess->best = name;
        guess->slips = slips;
    }
}
