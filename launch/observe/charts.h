/*
 * charts - the report's pictures, as inline SVG that the page's style sheet colours.
 *
 * However large the job, each has a bounded number of marks. A mark's details are in its title
 * element, which browsers show under the pointer without any script.
 */
#ifndef TERAPIPE_CHARTS_H
#define TERAPIPE_CHARTS_H

#include "common/base/text.h"
#include "launch/observe/history.h"

/* Appends any bytes as HTML text, with an ellipsis for what lies past most_bytes. */
void html_text(struct buffer *out, struct bytes text, size_t most_bytes);

/* The phases, and under them each process's tasks. */
void chart_timeline(const struct history *history, struct buffer *out);

/* Bytes a second, along the same time axis. */
void chart_throughput(const struct history *history, struct buffer *out);

struct column {
    const char *name;
    uint64_t value;
};

struct columns {
    const char *noun; /* what one of them is */
    struct short_text (*show)(uint64_t value);
    struct column *items;
    size_t count; /* at least 1 */
};

/* Sizes against their mean, with a caption. */
void chart_sizes(const struct columns *columns, struct buffer *out);

#endif
