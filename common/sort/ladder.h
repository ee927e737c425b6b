/*
 * ladder - finds the places of many numbers among sorted rungs, with no branch to mispredict.
 *
 * A table indexed by a number's leading bits says where to start, and a binary search does the
 * rest. Every search is as long as the fullest cell of the table needs: a step or two for even
 * rungs, and never more than a search of them all.
 */
#ifndef TERAPIPE_LADDER_H
#define TERAPIPE_LADDER_H

#include "common/base/bytes.h"

/* Searches run side by side, this many at a time. */
#define LADDER_SEARCHES ((size_t)8)

struct ladder;

/* Copies the rungs, which rise strictly. There may be none, and at most UINT16_MAX. */
struct ladder *ladder_new(const uint64_t *rungs, size_t count);

/*
 * A number's place is twice the count of rungs below it, and one more if a rung equals it. Both
 * arrays are used up to the next multiple of LADDER_SEARCHES.
 */
void ladder_find(const struct ladder *ladder, const uint64_t *numbers, size_t count,
                 uint32_t *places);

/* Accepts NULL. */
void ladder_free(struct ladder *ladder);

#endif
