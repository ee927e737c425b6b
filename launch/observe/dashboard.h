/* dashboard - a running job as a table of its processes, under a line that names the bottleneck. */
#ifndef TERAPIPE_DASHBOARD_H
#define TERAPIPE_DASHBOARD_H

#include "launch/observe/gauge.h"

/* A zeroed struct has seen nothing. Rates need two snapshots. */
struct dashboard {
    struct gauge gauge;
    const char *command;
    uint64_t time_us;
    struct dashboard_row *rows;
    size_t row_count;
    struct arena arena;
};

void dashboard_update(struct dashboard *dashboard, const struct snapshot *snapshot);

/* Appends whole lines. Given a screen, they fit it, stress what matters and erase what was there.
 */
void dashboard_draw(const struct dashboard *dashboard, const struct screen *screen,
                    struct buffer *out);

void dashboard_free(struct dashboard *dashboard);

#endif
