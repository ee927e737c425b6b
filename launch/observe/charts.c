#include "launch/observe/charts.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>

#include "launch/observe/display.h"

/* Lengths are in the units of a view box, which are pixels when the page has its full width. */
#define WIDE 1040.0
#define LABELS 120.0
#define PLOT (WIDE - LABELS - 24)
#define AXIS 22.0
#define NARROW 496.0
#define NARROW_LABELS 44.0
#define TALL 130.0

#define MOST_LANES 400
#define MOST_MARKS 4000
#define MOST_COLUMNS 140
#define TIME_BINS 144
#define NAME_BYTES 60

void html_text(struct buffer *out, struct bytes text, size_t most_bytes)
{
    size_t size = min_u64(text.size, most_bytes);
    for (int i = 0; i < 3 && size > 0 && size < text.size && (text.data[size] & 0xc0) == 0x80; i++)
        size--;

    struct buffer printable = {0};
    for (const char *next = text_printable(&printable, bytes_prefix(text, size)); *next; next++) {
        if (strchr("<>&\"'", *next))
            buffer_printf(out, "&#%d;", *next);
        else
            buffer_append(out, next, 1);
    }
    buffer_printf(out, "%s", size < text.size ? "&hellip;" : "");
    buffer_free(&printable);
}

static void begin_chart(struct buffer *out, const char *label, double width, double height)
{
    buffer_printf(out, "<svg role=\"img\" aria-label=\"%s\" viewBox=\"0 0 %.0f %.0f\">\n", label,
                  width, height);
}

/* The caller appends the title's text, and then calls end_mark. */
static void begin_mark(struct buffer *out, const char *style, double x, double y, double width,
                       double height)
{
    buffer_printf(out,
                  "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"><title>",
                  style, x, y, width, height);
}

static void end_mark(struct buffer *out)
{
    buffer_printf(out, "</title></rect>\n");
}

static void put_line(struct buffer *out, const char *style, double x1, double y1, double x2,
                     double y2)
{
    buffer_printf(out, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>\n", style, x1, y1, x2, y2);
}

static void put_label(struct buffer *out, const char *style, double x, double y, const char *text)
{
    buffer_printf(out, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">%s</text>\n", style, x, y, text);
}

/* The least of 1, 2, 5, 10, 20 and so on that covers the range in so many steps. */
static double round_step(double range, int steps)
{
    const double least = fmax(range / steps, 1);
    const double decade = pow(10, floor(log10(least)));
    const double digit = least / decade;
    return decade * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static double x_of(const struct history *history, uint64_t time_us)
{
    return LABELS + PLOT * share_of(time_us, history->end_us);
}

static void put_time_axis(const struct history *history, double bottom, struct buffer *out)
{
    const uint64_t step_us = (uint64_t)round_step((double)history->end_us, 10);
    for (uint64_t time_us = 0; time_us <= history->end_us; time_us += step_us) {
        const double x = x_of(history, time_us);
        put_line(out, "grid", x, 0, x, bottom + 3);
        buffer_printf(out, "<text class=\"middle\" x=\"%.1f\" y=\"%.1f\">%g s</text>\n", x,
                      bottom + 13, seconds_of(time_us));
    }
}

static void put_periods(const struct history *history, double height, struct buffer *out)
{
    put_label(out, "name", 0, height / 2, "phase");
    for (size_t i = 0; i < min_u64(history->period_count, MOST_MARKS); i++) {
        const struct period *period = &history->periods[i];
        const char *name = phase_label(period->phase);
        const double x = x_of(history, period->start_us);
        const double width = x_of(history, period->end_us) - x;
        begin_mark(out, name, x, 0, width, height);
        buffer_printf(out, "%s: %s", name,
                      display_duration(period->end_us - period->start_us).text);
        end_mark(out);
        if (width > 7.5 * (double)strlen(name) + 6)
            put_label(out, "middle inverse", x + width / 2, height / 2, name);
    }
}

static bool went_wrong(const struct stint *stint)
{
    return stint->outcome == STINT_FAILED || stint->outcome == STINT_LOST;
}

/* One mark for stints that are too close to tell apart. Trouble in any of them colours it. */
static void put_stints(const struct history *history, const struct stint *stints, size_t count,
                       double y, double height, struct buffer *out)
{
    uint64_t bytes = 0;
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += stints[i].bytes;
        wrong += went_wrong(&stints[i]);
    }
    const bool wasted = count == 1 && stints->outcome != STINT_DONE;
    const char *style = wrong > 0 ? "wrong" : wasted ? "wasted" : phase_label(stints->phase);
    const uint64_t end_us = stints[count - 1].end_us;
    const double x = x_of(history, stints->start_us);

    begin_mark(out, style, x, y, fmax(x_of(history, end_us) - x - 0.8, 1.2), height);
    if (count == 1)
        buffer_printf(out, "%s task %" PRIu32 ", attempt %" PRIu32 ", %s",
                      task_kind_name(stints->kind), stints->task, stints->attempt,
                      stint_outcome_name(stints->outcome));
    else
        buffer_printf(out, "%zu tasks, %zu failed", count, wrong);
    buffer_printf(out, ": %s in %s", text_size(bytes).text,
                  display_duration(end_us - stints->start_us).text);
    end_mark(out);
}

static void put_lane(const struct history *history, const struct lane *lane, double y,
                     double height, uint64_t grain_us, struct buffer *out)
{
    buffer_printf(out, "<text class=\"name\" y=\"%.1f\">%s <tspan>%" PRIu32 "</tspan><title>on ",
                  y + height / 2, role_name(lane->role), lane->pid);
    html_text(out, bytes_of(lane->host), NAME_BYTES);
    buffer_printf(out, "</title></text>\n");
    put_line(out, "grid", LABELS, y + height / 2, LABELS + PLOT, y + height / 2);

    for (size_t first = 0, next = 0; first < lane->stint_count; first = next) {
        const uint64_t limit_us = lane->stints[first].start_us + grain_us;
        do
            next++;
        while (next < lane->stint_count && lane->stints[next].end_us < limit_us);
        put_stints(history, &lane->stints[first], next - first, y, height, out);
    }
}

void chart_timeline(const struct history *history, struct buffer *out)
{
    const size_t lanes = min_u64(history->lane_count, MOST_LANES);
    const double pitch = lanes <= 24 ? 20 : 13;
    const double top = 28;
    const double bottom = top + pitch * (double)lanes;

    /* Any two marks in a row span a grain, so a lane has at most twice as many marks as grains. */
    const uint64_t grains = min_u64(MOST_MARKS / 2 / max_u64(lanes, 1), (uint64_t)PLOT / 4);
    const uint64_t grain_us = history->end_us / grains + 1;

    begin_chart(out, "Each process's tasks over time", WIDE, bottom + AXIS);
    put_time_axis(history, bottom, out);
    put_periods(history, 20, out);
    for (size_t i = 0; i < lanes; i++)
        put_lane(history, &history->lanes[i], top + pitch * (double)i, pitch * 0.75, grain_us, out);
    buffer_printf(out, "</svg>\n");
    if (lanes < history->lane_count)
        buffer_printf(out, "<p>%zu more processes are not drawn; --trace has them all.</p>\n",
                      history->lane_count - lanes);
}

struct time_bin {
    double bytes[PHASE_COUNT];
    double all_bytes;
};

/* Takes a task to have moved its bytes evenly. */
static void spread_stint(const struct stint *stint, uint64_t end_us, struct time_bin *bins)
{
    const double from = TIME_BINS * share_of(stint->start_us, end_us + 1);
    const double to = TIME_BINS * share_of(stint->end_us + 1, end_us + 1);
    for (size_t bin = (size_t)from; bin < TIME_BINS && (double)bin < to; bin++) {
        const double overlap = fmin(to, (double)bin + 1) - fmax(from, (double)bin);
        const double bytes = (double)stint->bytes * overlap / (to - from);
        bins[bin].bytes[stint->phase] += bytes;
        bins[bin].all_bytes += bytes;
    }
}

void chart_throughput(const struct history *history, struct buffer *out)
{
    struct time_bin bins[TIME_BINS] = {0};
    for (size_t i = 0; i < history->lane_count; i++)
        for (size_t j = 0; j < history->lanes[i].stint_count; j++)
            if (stint_moved_records(&history->lanes[i].stints[j]))
                spread_stint(&history->lanes[i].stints[j], history->end_us, bins);

    const double bin_s = seconds_of(history->end_us + 1) / TIME_BINS;
    double peak = 1;
    for (size_t bin = 0; bin < TIME_BINS; bin++)
        peak = fmax(peak, bins[bin].all_bytes / bin_s);
    const double step = round_step(peak, 4);
    const double scale = (TALL - 10) / peak;

    begin_chart(out, "Bytes a second over time", WIDE, TALL + AXIS);
    put_time_axis(history, TALL, out);
    for (int i = 0; i * step <= peak; i++) {
        const double y = TALL - i * step * scale;
        put_line(out, "grid", LABELS, y, LABELS + PLOT, y);
        put_label(out, "end", LABELS - 10, y, display_rate(i * step).text);
    }
    for (size_t bin = 0; bin < TIME_BINS; bin++) {
        double y = TALL;
        for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
            const double rate = bins[bin].bytes[phase] / bin_s;
            if (rate <= 0)
                continue;
            y -= rate * scale;
            begin_mark(out, phase_label(phase), LABELS + PLOT * (double)bin / TIME_BINS, y,
                       PLOT / TIME_BINS - 1, rate * scale);
            buffer_printf(out, "%s: %s", phase_label(phase), display_rate(rate).text);
            end_mark(out);
        }
    }
    buffer_printf(out, "</svg>\n");
}

static const struct column *largest_of(const struct column *items, size_t count)
{
    const struct column *largest = items;
    for (size_t i = 1; i < count; i++)
        if (items[i].value > largest->value)
            largest = &items[i];
    return largest;
}

void chart_sizes(const struct columns *columns, struct buffer *out)
{
    assert(columns->count > 0);
    uint64_t sum = 0;
    for (size_t i = 0; i < columns->count; i++)
        sum += columns->items[i].value;
    const double mean = share_of(sum, columns->count);
    const uint64_t most = largest_of(columns->items, columns->count)->value;
    const size_t group = (columns->count - 1) / MOST_COLUMNS + 1;
    const double pitch = (NARROW - NARROW_LABELS) / (double)divide_up(columns->count, group);
    const double scale = (TALL - 10) / fmax((double)most, 1);

    begin_chart(out, "Sizes against their mean", NARROW, TALL + 8);
    double x = NARROW_LABELS;
    for (size_t first = 0; first < columns->count; first += group) {
        const struct column *column =
            largest_of(columns->items + first, min_u64(group, columns->count - first));
        const double value = (double)column->value;
        begin_mark(out, value > 2 * mean ? "outsize" : "size", x + pitch * 0.1,
                   TALL - value * scale, pitch * 0.8, value * scale);
        html_text(out, bytes_of(column->name), NAME_BYTES);
        buffer_printf(out, ": %s", columns->show(column->value).text);
        end_mark(out);
        x += pitch;
    }
    put_line(out, "grid", NARROW_LABELS, TALL, NARROW, TALL);
    put_line(out, "mean", NARROW_LABELS, TALL - mean * scale, NARROW, TALL - mean * scale);
    put_label(out, "end", NARROW_LABELS - 8, TALL - mean * scale, "mean");
    buffer_printf(out, "</svg>\n<p>%s %s%s. Mean %s; largest %s (%+.1f%%).",
                  display_count(columns->count).text, columns->noun, plural(columns->count),
                  columns->show((uint64_t)llround(mean)).text, columns->show(most).text,
                  sum > 0 ? 100 * ((double)most / mean - 1) : 0);
    if (group > 1)
        buffer_printf(out, " Each bar is the largest of %zu.", group);
    buffer_printf(out, "</p>\n");
}
