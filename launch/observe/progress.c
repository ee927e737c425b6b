#include "launch/observe/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "launch/observe/gauge.h"

#define REDRAW_US (SECOND_US / 10)
#define PLAIN_LINE_US (5 * SECOND_US)
#define PLAIN_COLUMNS 70

#define ERASE_REST "\033[K"

struct progress {
    struct gauge gauge;
    bool on_terminal;
    bool yields_to_output;
    bool silenced;
    bool drawn;
    uint64_t due_us;
};

static bool is_our_terminal(int fd)
{
    struct stat ours;
    struct stat theirs;
    return isatty(fd) && fstat(fd, &theirs) == 0 && fstat(STDERR_FILENO, &ours) == 0 &&
           ours.st_rdev == theirs.st_rdev;
}

static bool input_is_typed(const struct path_list *files)
{
    for (size_t i = 0; i < files->count; i++)
        if (strcmp(files->paths[i], "-") == 0)
            return is_our_terminal(STDIN_FILENO);
    return false;
}

/* What goes into a pipe comes out on the terminal too, as often as not: `| head`, `| less`. */
static bool output_may_show(const struct request *request)
{
    if (request->outputs.file || request->outputs.directory)
        return false;
    struct stat status;
    const bool piped = fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode);
    return is_our_terminal(STDOUT_FILENO) || (piped && request->watching.progress == PROGRESS_AUTO);
}

static bool in_background(void)
{
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

struct progress *progress_new(const struct request *request)
{
    const enum progress_mode mode = request->watching.progress;
    const bool on_terminal = display_can_redraw(STDERR_FILENO);
    if (mode == PROGRESS_NEVER || (mode == PROGRESS_AUTO && !on_terminal) ||
        input_is_typed(&request->inputs.files))
        return NULL;

    struct progress *progress = memory_new(1, sizeof *progress);
    progress->on_terminal = on_terminal;
    progress->yields_to_output = on_terminal && output_may_show(request);
    progress->due_us = SECOND_US;
    return progress;
}

static bool announces_output(const struct event *event)
{
    if (event->kind == EVENT_PHASE)
        return event->phase == PHASE_REDUCE || event->phase == PHASE_GENERATE;
    return event->kind == EVENT_STARTED && event->task_kind == TASK_DELIVER;
}

void progress_event(struct progress *progress, const struct event *event)
{
    if (event->kind == EVENT_PHASE)
        gauge_begin_phase(&progress->gauge, event->phase, event->time_us);
    if (event->kind == EVENT_ENDED || (progress->yields_to_output && announces_output(event))) {
        progress_clear(progress);
        progress->silenced = true;
    }
}

void progress_snapshot(struct progress *progress, const struct snapshot *snapshot)
{
    gauge_update(&progress->gauge, snapshot);
    if (progress->silenced || snapshot->time_us < progress->due_us)
        return;

    struct buffer line = {0};
    if (!progress->on_terminal) {
        gauge_describe(&progress->gauge, PLAIN_COLUMNS, &line);
        notice("%.*s", (int)line.size, (const char *)line.data);
    } else if (!in_background()) {
        /* Some terminals wrap as soon as the last column is written. */
        gauge_describe(&progress->gauge, display_screen(STDERR_FILENO).columns - 1, &line);
        fprintf(stderr, "\r%.*s" ERASE_REST, (int)line.size, (const char *)line.data);
        progress->drawn = true;
    }
    progress->due_us = snapshot->time_us + (progress->on_terminal ? REDRAW_US : PLAIN_LINE_US);
    buffer_free(&line);
}

void progress_clear(struct progress *progress)
{
    if (progress->drawn && !in_background())
        fputs("\r" ERASE_REST, stderr);
    progress->drawn = false;
}

void progress_free(struct progress *progress)
{
    if (progress)
        progress_clear(progress);
    free(progress);
}
