#include "launch/observe/display.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Long enough to hide the steps in which tasks finish, and short enough to show a stall. */
#define METER_MEMORY_S 1.5

__attribute__((format(printf, 1, 2))) static struct short_text shown(const char *format, ...)
{
    struct short_text result;
    va_list args;
    va_start(args, format);
    vsnprintf(result.text, sizeof result.text, format, args);
    va_end(args);
    return result;
}

struct short_text display_duration(uint64_t time_us)
{
    const uint64_t whole = time_us / SECOND_US;
    if (time_us < 9950)
        return shown("%.1f ms", (double)time_us / 1000);
    if (time_us < 999500)
        return shown("%.0f ms", (double)time_us / 1000);
    if (whole < 60)
        return shown("%.*f s", whole < 10 ? 2 : 1, seconds_of(time_us));
    if (whole < 3600)
        return shown("%" PRIu64 " min %02" PRIu64 " s", whole / 60, whole % 60);
    return shown("%" PRIu64 " h %02" PRIu64 " min", whole / 3600, whole / 60 % 60);
}

struct short_text display_clock(uint64_t time_us)
{
    const uint64_t whole = time_us / SECOND_US;
    if (whole < 3600)
        return shown("%" PRIu64 ":%02" PRIu64, whole / 60, whole % 60);
    return shown("%" PRIu64 ":%02" PRIu64 ":%02" PRIu64, whole / 3600, whole / 60 % 60, whole % 60);
}

struct short_text display_count(uint64_t count)
{
    if (count < 1000)
        return shown("%" PRIu64, count);
    if (count >= 1000000000000000000)
        return shown("%.3g", (double)count);

    uint64_t unit = 1000;
    while (count / unit >= 1000)
        unit *= 1000;
    struct short_text result = shown("%" PRIu64, count / unit);
    while ((unit /= 1000) > 0)
        result = shown("%s,%03" PRIu64, result.text, count / unit % 1000);
    return result;
}

struct short_text display_rate(double bytes_per_second)
{
    return shown("%s/s", text_size((uint64_t)fmin(bytes_per_second, 1e18)).text);
}

void display_bar(struct buffer *out, double share, size_t width)
{
    const size_t filled = (size_t)lround(fmin(share, 1) * (double)width);
    buffer_printf(out, "[");
    for (size_t i = 0; i < width; i++)
        buffer_append(out, i < filled ? "#" : ".", 1);
    buffer_printf(out, "]");
}

void display_text(struct buffer *out, const char *text)
{
    text_printable(out, bytes_of(text ? text : ""));
}

/* Exact widths would need a locale. No character of under three bytes takes two columns. */
struct bytes display_fit(struct bytes text, size_t columns)
{
    size_t at = 0;
    while (at < text.size) {
        const size_t size = utf8_character_size((struct bytes){text.data + at, text.size - at});
        const size_t width = size < 3 ? 1 : 2;
        if (width > columns)
            break;
        columns -= width;
        at += max_u64(size, 1);
    }
    return bytes_prefix(text, at);
}

bool display_can_redraw(int fd)
{
    const char *kind = getenv("TERM");
    return isatty(fd) && !(kind && strcmp(kind, "dumb") == 0);
}

struct screen display_screen(int fd)
{
    struct winsize size = {0};
    if (ioctl(fd, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0)
        return (struct screen){80, 24};
    return (struct screen){size.ws_col, size.ws_row};
}

void meter_update(struct meter *meter, uint64_t time_us, uint64_t total)
{
    if (time_us <= meter->time_us)
        return;
    const double elapsed_s = seconds_of(time_us - meter->time_us);
    const double latest = (double)(total - min_u64(total, meter->total)) / elapsed_s;
    const double kept = meter->primed ? exp(-elapsed_s / METER_MEMORY_S) : 0;
    *meter = (struct meter){time_us, total, kept * meter->per_second + (1 - kept) * latest, true};
}
