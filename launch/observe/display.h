/* display - figures, rates and bars, as every view of a job shows them. */
#ifndef TERAPIPE_DISPLAY_H
#define TERAPIPE_DISPLAY_H

#include "common/base/text.h"
#include "common/protocol/message.h"

#define SECOND_US ((uint64_t)1000000)

static inline double seconds_of(uint64_t time_us)
{
    return (double)time_us / (double)SECOND_US;
}

/* Zero when there is no whole. */
static inline double share_of(uint64_t part, uint64_t whole)
{
    return whole > 0 ? (double)part / (double)whole : 0;
}

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static inline const char *phase_label(enum phase phase)
{
    return wire_enum_name(&phase_wire, (int)phase);
}

/* Such as "12 ms", "1.50 s" or "2 min 05 s". */
struct short_text display_duration(uint64_t time_us);

/* Such as "0:07" or "1:02:03". */
struct short_text display_clock(uint64_t time_us);

/* Such as "1,234,567"; in powers of ten past 18 digits. */
struct short_text display_count(uint64_t count);

/* Such as "1.50 GB/s". */
struct short_text display_rate(double bytes_per_second);

/* Appends a bar of `width` columns between brackets. */
void display_bar(struct buffer *out, double share, size_t width);

/* Appends text that came from elsewhere, which may be NULL, so that it cannot steer a terminal. */
void display_text(struct buffer *out, const char *text);

/* The start of printable text that is sure to fit in so many columns. */
struct bytes display_fit(struct bytes text, size_t columns);

/* Whether it is a terminal that knows escape sequences. */
bool display_can_redraw(int fd);

struct screen {
    size_t columns;
    size_t rows;
};

/* 80 by 24 if the terminal does not say. */
struct screen display_screen(int fd);

/* The recent rate of a growing total. A zeroed struct stands at zero at time zero. */
struct meter {
    uint64_t time_us;
    uint64_t total;
    double per_second;
    bool primed;
};

void meter_update(struct meter *meter, uint64_t time_us, uint64_t total);

#endif
