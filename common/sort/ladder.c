#include "common/sort/ladder.h"

#include <assert.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/sort/word.h"

#define CELLS_PER_RUNG 64
#define MOST_CELL_BITS 15

struct ladder {
    uint64_t *rungs; /* followed by UINT64_MAX, as far as a search can stride */
    size_t count;
    uint64_t lowest;

    uint16_t *cells; /* how many rungs lie in the cells before each */
    uint64_t last_cell;
    unsigned shift;
    size_t first_stride;
};

INLINE_ALWAYS size_t cell_of(const struct ladder *ladder, uint64_t number)
{
    const uint64_t height = max_u64(number, ladder->lowest) - ladder->lowest;
    return min_u64(height >> ladder->shift, ladder->last_cell);
}

static void fill_cells(struct ladder *ladder)
{
    const uint64_t range =
        ladder->count > 0 ? ladder->rungs[ladder->count - 1] - ladder->lowest : 0;
    const uint64_t bits = min_u64(bit_width(ladder->count * CELLS_PER_RUNG), MOST_CELL_BITS);
    ladder->shift = (unsigned)(max_u64(bit_width(range), bits) - bits);
    ladder->last_cell = range >> ladder->shift;
    ladder->cells = memory_new(ladder->last_cell + 1, sizeof *ladder->cells);

    size_t fullest = 0;
    for (size_t cell = 0, end = 0; cell <= ladder->last_cell; cell++) {
        ladder->cells[cell] = (uint16_t)end;
        while (end < ladder->count && cell_of(ladder, ladder->rungs[end]) == cell)
            end++;
        fullest = max_u64(fullest, end - ladder->cells[cell]);
    }
    ladder->first_stride = ((size_t)1 << bit_width(fullest)) / 2;
}

struct ladder *ladder_new(const uint64_t *rungs, size_t count)
{
    assert(count <= UINT16_MAX);
    struct ladder *ladder = memory_new(1, sizeof *ladder);
    const size_t room = 2 * count + 1; /* no stride is longer than the count */
    ladder->rungs = memory_new(room, sizeof *rungs);
    for (size_t i = 0; i < room; i++)
        ladder->rungs[i] = i < count ? rungs[i] : UINT64_MAX;
    ladder->count = count;
    ladder->lowest = ladder->rungs[0];
    fill_cells(ladder);
    return ladder;
}

void ladder_find(const struct ladder *ladder, const uint64_t *numbers, size_t count,
                 uint32_t *places)
{
    const uint64_t *const rungs = ladder->rungs;
    for (size_t first = 0; first < count; first += LADDER_SEARCHES) {
        const uint64_t *sought = numbers + first;
        size_t below[LADDER_SEARCHES];
#pragma GCC unroll 8
        for (size_t i = 0; i < LADDER_SEARCHES; i++)
            below[i] = ladder->cells[cell_of(ladder, sought[i])];
        for (size_t stride = ladder->first_stride; stride > 0; stride /= 2) {
#pragma GCC unroll 8
            for (size_t i = 0; i < LADDER_SEARCHES; i++)
                below[i] += stride & -(size_t)(rungs[below[i] + stride - 1] < sought[i]);
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < LADDER_SEARCHES; i++)
            places[first + i] =
                (uint32_t)min_u64(2 * below[i] + (rungs[below[i]] == sought[i]), 2 * ladder->count);
    }
}

void ladder_free(struct ladder *ladder)
{
    if (!ladder)
        return;
    free(ladder->rungs);
    free(ladder->cells);
    free(ladder);
}
