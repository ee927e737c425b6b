/* gauge - how far a job has come, how fast it goes and when it will end, in one line. */
#ifndef TERAPIPE_GAUGE_H
#define TERAPIPE_GAUGE_H

#include "launch/observe/display.h"

/* A zeroed struct has seen nothing. */
struct gauge {
    enum phase phase;
    uint64_t done_bytes[PHASE_COUNT];
    uint64_t phase_bytes;
    uint64_t left_bytes; /* in this phase and those to come */
    bool end_in_sight;
    struct meter meter;
};

/* Optional: a phase whose start is known has a rate from its first snapshot. */
void gauge_begin_phase(struct gauge *gauge, enum phase phase, uint64_t time_us);

void gauge_update(struct gauge *gauge, const struct snapshot *snapshot);

/* Appends at most `columns` characters, with no line feed. */
void gauge_describe(const struct gauge *gauge, size_t columns, struct buffer *out);

#endif
