#include "launch/observe/history.h"

#include <stdlib.h>

static const char *keep_text(struct history *history, const char *text)
{
    return arena_printf(&history->arena, "%s", text ? text : "");
}

/* Until the history is closed, worker N has lane N - 1. */
static struct lane *lane_of(struct history *history, const struct event *event)
{
    while (history->lane_count < event->worker)
        APPEND(history->lanes, history->lane_count, (struct lane){0});
    struct lane *lane = &history->lanes[event->worker - 1];
    if (lane->worker == 0)
        *lane = (struct lane){.worker = event->worker,
                              .role = event->role,
                              .host = keep_text(history, event->host),
                              .pid = event->pid};
    return lane;
}

static void end_stint(struct lane *lane, uint64_t time_us, enum stint_outcome outcome)
{
    if (!lane->busy)
        return;
    lane->stints[lane->stint_count - 1].end_us = time_us;
    lane->stints[lane->stint_count - 1].outcome = outcome;
    lane->busy = false;
}

static void begin_stint(struct history *history, struct lane *lane, const struct event *event)
{
    end_stint(lane, history->end_us, STINT_UNFINISHED);
    APPEND(lane->stints, lane->stint_count,
           (struct stint){.start_us = history->end_us,
                          .bytes = event->bytes,
                          .task = event->task,
                          .attempt = event->attempt,
                          .kind = event->task_kind,
                          .phase = history->phase});
    lane->busy = true;
    history->retries += event->attempt > 1;
}

static void settle_stint(struct lane *lane, const struct event *event, uint64_t time_us)
{
    if (!lane->busy)
        return;
    struct stint *stint = &lane->stints[lane->stint_count - 1];
    if (stint->task != event->task || stint->attempt != event->attempt)
        return;
    stint->bytes = max_u64(stint->bytes, event->bytes);
    end_stint(lane, time_us,
              event->kind == EVENT_DONE     ? STINT_DONE
              : event->kind == EVENT_FAILED ? STINT_FAILED
                                            : STINT_DISCARDED);
}

static void follow_worker(struct history *history, const struct event *event)
{
    struct lane *lane = lane_of(history, event);
    if (event->kind == EVENT_STARTED)
        begin_stint(history, lane, event);
    else if (event->kind == EVENT_LOST)
        end_stint(lane, history->end_us, STINT_LOST);
    else
        settle_stint(lane, event, history->end_us);
}

static void note_setback(struct history *history, const struct event *event)
{
    if (history->setback_count == SETBACKS_KEPT) {
        history->setbacks_left_out++;
        return;
    }
    struct event kept = *event;
    kept.host = keep_text(history, event->host);
    kept.text = keep_text(history, event->text);
    APPEND(history->setbacks, history->setback_count, kept);
}

void history_add(struct history *history, const struct event *event)
{
    history->end_us = max_u64(history->end_us, event->time_us);
    if (history->period_count > 0)
        history->periods[history->period_count - 1].end_us = history->end_us;
    if (event->worker != 0)
        follow_worker(history, event);

    switch (event->kind) {
    case EVENT_PHASE:
        history->phase = event->phase;
        APPEND(history->periods, history->period_count,
               (struct period){event->phase, history->end_us, history->end_us});
        break;
    case EVENT_DONE:
        history->tasks_done++;
        break;
    case EVENT_LOST:
    case EVENT_FAILED:
    case EVENT_DISCARDED:
    case EVENT_REOPENED:
        note_setback(history, event);
        break;
    case EVENT_ENDED:
        history->error = event->text && *event->text ? keep_text(history, event->text) : NULL;
        break;
    case EVENT_JOINED:
    case EVENT_STARTED:
        break;
    }
}

static int compare_lanes(const void *left, const void *right)
{
    const struct lane *a = left;
    const struct lane *b = right;
    if (a->role != b->role)
        return a->role < b->role ? -1 : 1;
    return (a->worker > b->worker) - (a->worker < b->worker);
}

void history_close(struct history *history)
{
    size_t known = 0;
    for (size_t i = 0; i < history->lane_count; i++) {
        end_stint(&history->lanes[i], history->end_us, STINT_UNFINISHED);
        if (history->lanes[i].worker != 0)
            history->lanes[known++] = history->lanes[i];
    }
    history->lane_count = known;
    if (known > 0)
        qsort(history->lanes, known, sizeof *history->lanes, compare_lanes);
}

bool stint_moved_records(const struct stint *stint)
{
    const enum task_kind kind = stint->kind;
    return stint->outcome == STINT_DONE &&
           (kind == TASK_MAP || kind == TASK_GENERATE || kind == TASK_SURVEY ||
            kind == TASK_REDUCE || kind == TASK_NOMINATE || kind == TASK_MERGE ||
            kind == TASK_CHECK);
}

struct phase_total history_phase_total(const struct history *history, enum phase phase)
{
    struct phase_total total = {0};
    for (size_t i = 0; i < history->period_count; i++) {
        const struct period *period = &history->periods[i];
        if (period->phase == phase) {
            total.entered = true;
            total.time_us += period->end_us - period->start_us;
        }
    }
    for (size_t i = 0; i < history->lane_count; i++) {
        const struct lane *lane = &history->lanes[i];
        for (size_t j = 0; j < lane->stint_count; j++)
            if (lane->stints[j].phase == phase && stint_moved_records(&lane->stints[j]))
                total.bytes += lane->stints[j].bytes;
    }
    return total;
}

const char *stint_outcome_name(enum stint_outcome outcome)
{
    static const char *const names[] = {"unfinished", "done", "failed", "lost", "discarded"};
    return names[outcome];
}

void history_free(struct history *history)
{
    for (size_t i = 0; i < history->lane_count; i++)
        free(history->lanes[i].stints);
    free(history->lanes);
    free(history->periods);
    free(history->setbacks);
    arena_free(&history->arena);
    *history = (struct history){0};
}
