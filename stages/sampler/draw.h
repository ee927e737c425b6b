/*
 * draw - records from all over the input, a small window at a time.
 *
 * Windows follow the golden-ratio sequence, so that however many are taken they are spread evenly.
 * Sorted input is then cut as well as random input, and a draw can stop when it has cost enough.
 */
#ifndef TERAPIPE_DRAW_H
#define TERAPIPE_DRAW_H

#include "stages/work.h"

struct draw {
    uint64_t total_bytes;
    double position; /* of the last window, from 0 to 1 */
    uint64_t seen_bytes;
    uint64_t seen_records;

    /* Private. */
    struct work *work;
    uint64_t *ends; /* of each extent, counted over all of them */
    struct extent window;
    uint64_t window_bytes;
    uint64_t spent_bytes;
};

/* Draws from the task's extents. The draw lives in the work's arena. */
struct draw draw_begin(struct work *work);

/* Whether the records are so long that further windows would cost more than they are worth. */
bool draw_is_spent(const struct draw *draw);

/* Gives up to `most` neighbouring records from the next window, and their strings. Maybe none. */
bool draw_next(struct draw *draw, size_t most, enum reach reach, struct batch *records,
               struct batch *strings, struct error *err);

#endif
