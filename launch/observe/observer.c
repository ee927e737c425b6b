#include "launch/observe/observer.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/file.h"
#include "launch/observe/accounts.h"
#include "launch/observe/log.h"
#include "launch/observe/progress.h"

/* A file to write. It is opened at the start, so that a bad path does not waste a whole job. */
struct sink {
    const char *path; /* NULL unless it is open */
    int fd;
};

struct observer {
    const struct request *request;
    struct progress *progress; /* may be NULL */
    struct sink log;
    struct sink report;
    struct sink trace;
    bool keeps_history;
    struct history history;
    struct buffer text;
    bool failed; /* to write a sink; the job goes on, and the first cause is told at its end */
    struct error failure;
};

static bool sink_open(struct sink *sink, const char *path, struct error *err)
{
    if (!path)
        return true;
    sink->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (sink->fd < 0)
        return error_from_errno(err, "cannot create %s", path);
    sink->path = path;
    return true;
}

static void remember_failure(struct observer *observer, const struct error *err)
{
    if (!observer->failed)
        observer->failure = *err;
    observer->failed = true;
}

static void sink_close(struct observer *observer, struct sink *sink)
{
    struct error err;
    if (sink->path && !file_close(sink->fd, sink->path, &err))
        remember_failure(observer, &err);
    sink->path = NULL;
}

static void send_text(struct observer *observer, struct sink *sink)
{
    struct error err;
    if (!file_write_at(sink->fd, sink->path, FILE_POSITION, buffer_bytes(&observer->text), &err)) {
        remember_failure(observer, &err);
        sink_close(observer, sink);
    }
    observer->text.size = 0;
}

static void print_text(struct observer *observer)
{
    observer_clear(observer);
    fwrite(observer->text.data, 1, observer->text.size, stderr);
    observer->text.size = 0;
}

struct observer *observer_new(const struct request *request, struct error *err)
{
    const struct request_watching *watching = &request->watching;
    struct observer *observer = memory_new(1, sizeof *observer);
    observer->request = request;
    observer->progress = progress_new(request);
    observer->keeps_history = watching->stats || watching->report || watching->trace;
    if (sink_open(&observer->log, watching->log_json, err) &&
        sink_open(&observer->report, watching->report, err) &&
        sink_open(&observer->trace, watching->trace, err))
        return observer;
    observer_free(observer);
    return NULL;
}

void observer_event(struct observer *observer, const struct event *event)
{
    if (observer->progress)
        progress_event(observer->progress, event);
    if (observer->keeps_history)
        history_add(&observer->history, event);
    if (observer->request->watching.verbose) {
        log_as_text(event, &observer->text);
        print_text(observer);
    }
    if (observer->log.path) {
        log_as_json(event, &observer->text);
        send_text(observer, &observer->log);
    }
}

bool observer_wants_snapshots(const struct observer *observer)
{
    return observer->progress != NULL;
}

void observer_snapshot(struct observer *observer, const struct snapshot *snapshot)
{
    if (observer->progress)
        progress_snapshot(observer->progress, snapshot);
}

void observer_clear(struct observer *observer)
{
    if (observer->progress)
        progress_clear(observer->progress);
}

static void close_sinks(struct observer *observer)
{
    sink_close(observer, &observer->log);
    sink_close(observer, &observer->report);
    sink_close(observer, &observer->trace);
}

bool observer_finish(struct observer *observer, const struct summary *summary, struct error *err)
{
    history_close(&observer->history);
    const struct ended_job job = {observer->request, &observer->history, summary};

    /* A table would only bury the error. */
    if (observer->request->watching.stats && !job.history->error) {
        stats_write(&job, &observer->text);
        print_text(observer);
    }
    if (observer->report.path) {
        report_write(&job, &observer->text);
        send_text(observer, &observer->report);
    }
    if (observer->trace.path) {
        trace_write(&job, &observer->text);
        send_text(observer, &observer->trace);
    }
    close_sinks(observer);
    if (observer->failed)
        *err = observer->failure;
    return !observer->failed;
}

void observer_free(struct observer *observer)
{
    if (!observer)
        return;
    close_sinks(observer);
    progress_free(observer->progress);
    history_free(&observer->history);
    buffer_free(&observer->text);
    free(observer);
}
