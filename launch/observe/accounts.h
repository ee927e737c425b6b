/* accounts - the ways to tell of a job that has ended. Each appends a whole document to out. */
#ifndef TERAPIPE_ACCOUNTS_H
#define TERAPIPE_ACCOUNTS_H

#include "launch/observe/history.h"
#include "launch/observe/observer.h"

struct ended_job {
    const struct request *request;
    const struct history *history; /* closed */
    const struct summary *summary;
};

/* --stats: text for a terminal. */
void stats_write(const struct ended_job *job, struct buffer *out);

/* --report: one HTML page that needs no script and no other file, and whose size has a bound. */
void report_write(const struct ended_job *job, struct buffer *out);

/* --trace: the trace-event JSON that Perfetto opens. */
void trace_write(const struct ended_job *job, struct buffer *out);

static inline uint64_t summary_rows(const struct summary *summary)
{
    uint64_t rows = 0;
    for (size_t i = 0; i < summary->part_count; i++)
        rows += summary->parts[i].rows;
    return rows;
}

#endif
