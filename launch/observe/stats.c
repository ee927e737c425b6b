/* stats - a job in figures. Counts have no separators, so that scripts can read them. */
#include <inttypes.h>

#include "common/hadoop/checksum.h"
#include "launch/observe/accounts.h"
#include "launch/observe/display.h"

static void put_steps(const struct ended_job *job, struct buffer *out)
{
    /* A sort lists all its steps, even those that a small input let it skip. */
    const enum job_kind kind = job->request->job.kind;
    const bool sorts = kind == JOB_SORT || kind == JOB_COUNT;
    const uint64_t end_us = job->history->end_us;

    buffer_printf(out, "%-12s %11s %7s\n", "step", "time", "share");
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        const struct phase_total total = history_phase_total(job->history, phase);
        if (!total.entered && !(sorts && phase <= PHASE_REDUCE))
            continue;
        buffer_printf(out, "%-12s %9.3f s %6.1f%%", phase_label(phase), seconds_of(total.time_us),
                      100 * share_of(total.time_us, end_us));
        if (total.bytes > 0 && total.time_us > 0)
            buffer_printf(out, " %11s",
                          display_rate((double)total.bytes / seconds_of(total.time_us)).text);
        buffer_printf(out, "\n");
    }
    buffer_printf(out, "%-12s %9.3f s\n\n", "total", seconds_of(end_us));
}

static void put_parts(const struct summary *summary, struct buffer *out)
{
    if (summary->part_count == 0)
        return;
    const uint64_t rows = summary_rows(summary);
    buffer_printf(out, "%-12s %11s %7s %11s\n", "part", "records", "share", "size");

    struct buffer name = {0};
    for (size_t i = 0; i < summary->part_count; i++) {
        const struct part_summary *part = &summary->parts[i];
        name.size = 0;
        display_text(&name, part->name ? part->name : "-");
        buffer_printf(out, "%-12s %11" PRIu64 " %6.2f%% %11s\n", (const char *)name.data,
                      part->rows, 100 * share_of(part->rows, rows), text_size(part->bytes).text);
    }
    buffer_free(&name);
    buffer_printf(out, "\n");
}

static void put_counters(const struct ended_job *job, struct buffer *out)
{
    const struct summary *summary = job->summary;
    const struct sampling *sampling = &summary->sampling;
    const uint64_t reads = summary->local_reads + summary->remote_reads;

    if (summary->input_files > 0)
        buffer_printf(out, "%-12s %s in %" PRIu64 " file%s, %" PRIu64 " split%s\n", "input",
                      text_size(summary->input_bytes).text, summary->input_files,
                      plural(summary->input_files), summary->splits, plural(summary->splits));
    /* Only Hadoop's samplers go by splits; the default one draws from everywhere. */
    if (sampling->splits == 0 && sampling->keys > 0)
        buffer_printf(out, "%-12s %" PRIu64 " key%s\n", "sampled", sampling->keys,
                      plural(sampling->keys));
    if (sampling->splits > 0)
        buffer_printf(out, "%-12s %" PRIu64 " key%s from %" PRIu64 " of %" PRIu64 " split%s\n",
                      "sampled", sampling->keys, plural(sampling->keys), sampling->splits_sampled,
                      sampling->splits, plural(sampling->splits));
    if (reads > 0)
        buffer_printf(out, "%-12s %.1f%% (%" PRIu64 " of %" PRIu64 ")\n", "local reads",
                      100 * share_of(summary->local_reads, reads), summary->local_reads, reads);
    buffer_printf(out, "%-12s %" PRIu64 "\n", "retries", job->history->retries);

    /* Hadoop's counter is the low 64 bits, signed; TeraValidate prints them all, in hex. */
    if (job->request->job.kind == JOB_GENERATE && !job->history->error)
        buffer_printf(out, "%-12s %s (CHECKSUM=%" PRId64 ")\n", "checksum",
                      checksum_hex(summary->checksum).text, (int64_t)(uint64_t)summary->checksum);
}

void stats_write(const struct ended_job *job, struct buffer *out)
{
    put_steps(job, out);
    put_parts(job->summary, out);
    put_counters(job, out);
}
