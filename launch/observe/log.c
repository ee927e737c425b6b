#include "launch/observe/log.h"

#include <inttypes.h>

#include "common/net/json.h"
#include "launch/observe/display.h"

static const char *kind_name(const struct event *event)
{
    return wire_enum_name(&event_kind_wire, (int)event->kind);
}

/* A reopened task has a stage but no worker. */
static bool names_stage(const struct event *event)
{
    return event->worker != 0 || event->attempt != 0;
}

void log_as_text(const struct event *event, struct buffer *out)
{
    buffer_printf(out, "%8.3f %-9s %s", seconds_of(event->time_us),
                  names_stage(event) ? role_name(event->role) : "job", kind_name(event));
    if (event->kind == EVENT_PHASE)
        buffer_printf(out, " %s", phase_label(event->phase));
    if (event->attempt != 0)
        buffer_printf(out, " %s task %" PRIu32 " attempt %" PRIu32,
                      task_kind_name(event->task_kind), event->task, event->attempt);
    if (event->bytes != 0)
        buffer_printf(out, ", %s", text_size(event->bytes).text);
    if (event->worker != 0) {
        buffer_printf(out, " (pid %" PRIu32 "%s", event->pid, event->host ? " on " : "");
        display_text(out, event->host);
        buffer_printf(out, ")");
    }
    if (event->text && *event->text) {
        buffer_printf(out, ": ");
        display_text(out, event->text);
    }
    buffer_printf(out, "\n");
}

/* Not through event_wire, which leaves out zeros: task 0 and the first of each enum matter here. */
void log_as_json(const struct event *event, struct buffer *out)
{
    buffer_printf(out, "{\"time_us\":%" PRIu64 ",\"kind\":\"%s\",\"phase\":\"%s\"", event->time_us,
                  kind_name(event), phase_label(event->phase));
    if (names_stage(event))
        buffer_printf(out, ",\"role\":\"%s\"", role_name(event->role));
    if (event->worker != 0) {
        buffer_printf(out, ",\"worker\":%" PRIu32 ",\"pid\":%" PRIu32 ",\"host\":", event->worker,
                      event->pid);
        json_string(out, bytes_of(event->host ? event->host : ""));
    }
    if (event->attempt != 0) {
        buffer_printf(out, ",\"task\":%" PRIu32 ",\"attempt\":%" PRIu32, event->task,
                      event->attempt);
        buffer_printf(out, ",\"task_kind\":\"%s\",\"bytes\":%" PRIu64,
                      task_kind_name(event->task_kind), event->bytes);
    }
    if (event->text && *event->text) {
        buffer_printf(out, ",\"text\":");
        json_string(out, bytes_of(event->text));
    }
    buffer_printf(out, "}\n");
}
