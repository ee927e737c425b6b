#include "launch/observe/gauge.h"

#include <math.h>

#define NARROWEST_BAR 8
#define WIDEST_BAR 40

/* An estimate past this says only that the job has stalled. */
#define LONGEST_ESTIMATE_S (100 * 3600.0)

void gauge_begin_phase(struct gauge *gauge, enum phase phase, uint64_t time_us)
{
    /* Snapshots miss the last moments of a phase, and all of a short one. */
    if (gauge->end_in_sight && phase != gauge->phase)
        gauge->done_bytes[gauge->phase] = gauge->phase_bytes;
    gauge->phase = phase;
    gauge->end_in_sight = false;
    gauge->meter = (struct meter){.time_us = time_us, .total = gauge->done_bytes[phase]};
}

void gauge_update(struct gauge *gauge, const struct snapshot *snapshot)
{
    if (snapshot->phase != gauge->phase) {
        gauge_begin_phase(gauge, snapshot->phase, snapshot->time_us);
        gauge->meter.total = snapshot->done_bytes;
    }
    gauge->done_bytes[gauge->phase] = snapshot->done_bytes;
    gauge->phase_bytes = max_u64(snapshot->total_bytes, snapshot->done_bytes);
    gauge->left_bytes = gauge->phase_bytes - snapshot->done_bytes + snapshot->later_bytes;
    gauge->end_in_sight = snapshot->total_bytes > 0;
    meter_update(&gauge->meter, snapshot->time_us, snapshot->done_bytes);
}

static double share_done(const struct gauge *gauge)
{
    uint64_t done = 0;
    for (size_t phase = 0; phase < PHASE_COUNT; phase++)
        done += gauge->done_bytes[phase];
    return share_of(done, done + gauge->left_bytes);
}

static void put_figures(const struct gauge *gauge, struct buffer *out)
{
    const double rate = gauge->meter.per_second;
    const uint64_t done = gauge->done_bytes[gauge->phase];
    if (!gauge->end_in_sight) {
        if (done > 0)
            buffer_printf(out, " %s so far  %s ", text_size(done).text, display_rate(rate).text);
        buffer_printf(out, " %s elapsed", display_clock(gauge->meter.time_us).text);
        return;
    }
    buffer_printf(out, " %3.0f%%  %9s  ", floor(100 * share_done(gauge)), display_rate(rate).text);
    if ((double)gauge->left_bytes >= rate * LONGEST_ESTIMATE_S) {
        buffer_printf(out, "-:-- left");
        return;
    }
    const uint64_t left_s = (uint64_t)ceil((double)gauge->left_bytes / rate);
    buffer_printf(out, "%s left", display_clock(left_s * SECOND_US).text);
}

void gauge_describe(const struct gauge *gauge, size_t columns, struct buffer *out)
{
    struct buffer figures = {0};
    put_figures(gauge, &figures);

    const size_t start = out->size;
    buffer_printf(out, "%-6s ", phase_label(gauge->phase));
    const size_t taken = out->size - start + strlen("[]") + figures.size;
    if (gauge->end_in_sight && taken + NARROWEST_BAR <= columns)
        display_bar(out, share_done(gauge), min_u64(columns - taken, WIDEST_BAR));
    buffer_append(out, figures.data, figures.size);
    out->size = start + min_u64(out->size - start, columns);
    buffer_free(&figures);
}
