/*
 * trace - a job as trace events: a process for each worker, and one for the phases.
 *
 * Processes are numbered by their place in the pipeline, since real ids can repeat across hosts.
 */
#include <inttypes.h>

#include "common/net/json.h"
#include "launch/observe/accounts.h"
#include "launch/observe/display.h"

#define JOB_PROCESS ((size_t)1)

static void put_process(struct buffer *out, size_t process, struct bytes name)
{
    buffer_printf(
        out, "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%zu,\"args\":{\"name\":", process);
    json_string(out, name);
    buffer_printf(out, "}}");
}

/* Leaves the object open. */
static void begin_slice(struct buffer *out, size_t process, const char *category, const char *name,
                        uint64_t start_us, uint64_t end_us)
{
    buffer_printf(out, ",\n{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"pid\":%zu,\"tid\":%zu",
                  category, name, process, process);
    buffer_printf(out, ",\"ts\":%" PRIu64 ",\"dur\":%" PRIu64, start_us, end_us - start_us);
}

static void put_lane(struct buffer *out, size_t process, const struct lane *lane)
{
    struct buffer name = {0};
    buffer_printf(&name, "%s %" PRIu32 " on %s", role_name(lane->role), lane->pid, lane->host);
    buffer_printf(out, ",\n");
    put_process(out, process, buffer_bytes(&name));
    buffer_free(&name);

    for (size_t i = 0; i < lane->stint_count; i++) {
        const struct stint *stint = &lane->stints[i];
        begin_slice(out, process, "task", task_kind_name(stint->kind), stint->start_us,
                    stint->end_us);
        buffer_printf(out, ",\"args\":{\"task\":%" PRIu32 ",\"attempt\":%" PRIu32, stint->task,
                      stint->attempt);
        buffer_printf(out, ",\"bytes\":%" PRIu64 ",\"outcome\":\"%s\"}}", stint->bytes,
                      stint_outcome_name(stint->outcome));
    }
}

void trace_write(const struct ended_job *job, struct buffer *out)
{
    const struct history *history = job->history;
    buffer_printf(out, "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n");
    put_process(out, JOB_PROCESS, bytes_of("job"));
    for (size_t i = 0; i < history->period_count; i++) {
        const struct period *period = &history->periods[i];
        begin_slice(out, JOB_PROCESS, "phase", phase_label(period->phase), period->start_us,
                    period->end_us);
        buffer_printf(out, "}");
    }
    for (size_t i = 0; i < history->lane_count; i++)
        put_lane(out, JOB_PROCESS + 1 + i, &history->lanes[i]);
    buffer_printf(out, "\n]}\n");
}
