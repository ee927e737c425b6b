#include "launch/coordinator/herald.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/file.h"

uint64_t herald_time_us(const struct herald *herald)
{
    return clock_us() - herald->began_us;
}

static struct bytes publish(struct herald *herald, const char *topic, struct message *message)
{
    message->job_id = herald->job_id;
    return channel_send(herald->hub, topic, message, (struct bytes){0});
}

static void tap(struct herald *herald, const struct worker *worker, bool from_stage,
                struct bytes packed)
{
    if (!channel_has_audience(herald->hub, TOPIC_TAP))
        return;
    struct arena arena = {0};
    const struct tapped tapped = {.role = worker ? worker->view.role : ROLE_PORTER,
                                  .worker = worker ? worker->name : NULL,
                                  .from_stage = from_stage,
                                  .packed = arena_copy(&arena, packed)};
    publish(herald, TOPIC_TAP, &(struct message){.type = MESSAGE_TAPPED, .tapped = tapped});
    arena_free(&arena);
}

/* Losing a debugging aid is no reason to lose the job. */
static void keep(const struct herald *herald, const char *name, struct bytes packed,
                 struct arena *arena)
{
    struct error err;
    if (!file_save(arena_printf(arena, "%s/%s", herald->request->debugging.keep, name), packed,
                   &err))
        notice("%s", err.text);
}

void herald_send(struct herald *herald, const struct worker *worker, struct message *message)
{
    const struct bytes packed = publish(herald, worker ? worker->name : TOPIC_STAGES, message);
    if (herald->request->debugging.keep) {
        struct arena arena = {0};
        if (message->type == MESSAGE_JOB)
            keep(herald, arena_printf(&arena, KEPT_JOB_FORMAT, message->job.epoch), packed, &arena);
        else if (message->type == MESSAGE_ORDER)
            keep(herald, arena_printf(&arena, KEPT_TASK_FORMAT, message->order.task), packed,
                 &arena);
        arena_free(&arena);
    }
    tap(herald, worker, false, packed);
}

void herald_keep_receipt(struct herald *herald, uint32_t task, struct bytes packed)
{
    struct arena arena = {0};
    if (herald->request->debugging.keep)
        keep(herald, arena_printf(&arena, KEPT_RECEIPT_FORMAT, task), packed, &arena);
    arena_free(&arena);
}

void herald_broadcast(struct herald *herald, enum message_type type)
{
    static const char *const topics[] = {TOPIC_STAGES, TOPIC_EVENTS, TOPIC_SNAPSHOTS, TOPIC_TAP};
    for (size_t i = 0; i < COUNT_OF(topics); i++)
        publish(herald, topics[i], &(struct message){.type = type});
}

void herald_heard(struct herald *herald, const struct worker *worker, struct bytes packed)
{
    tap(herald, worker, true, packed);
}

void herald_event(struct herald *herald, const struct worker *worker, struct event event)
{
    event.time_us = herald_time_us(herald);
    event.phase = herald->progress.phase;
    if (worker) {
        event.worker = worker->view.worker;
        event.role = worker->view.role;
        event.host = worker->view.host;
        event.pid = worker->view.pid;
    }
    observer_event(herald->observer, &event);
    if (channel_has_audience(herald->hub, TOPIC_EVENTS))
        publish(herald, TOPIC_EVENTS, &(struct message){.type = MESSAGE_EVENT, .event = event});
}

void herald_phase(struct herald *herald, enum phase phase, uint64_t total_bytes,
                  uint64_t later_bytes)
{
    herald->progress =
        (struct snapshot){.phase = phase, .total_bytes = total_bytes, .later_bytes = later_bytes};
    herald_event(herald, NULL, (struct event){.kind = EVENT_PHASE, .bytes = total_bytes});
}

static const char *waiting_for(const struct worker *worker)
{
    if (worker->presence == SILENT)
        return "nothing: it is lost";
    if (worker->waiting_for[0] != '\0')
        return worker->waiting_for;
    if (worker->view.role == ROLE_BROKER)
        return "requests";
    return worker->view.attempt > 0 ? NULL : "a task";
}

void herald_snapshot(struct herald *herald, const struct roster *roster, const size_t *queued,
                     uint64_t now_ms)
{
    const bool published = channel_has_audience(herald->hub, TOPIC_SNAPSHOTS);
    if (!published && !observer_wants_snapshots(herald->observer))
        return;

    struct snapshot snapshot = herald->progress;
    snapshot.command = herald->request->command;
    snapshot.time_us = herald_time_us(herald);
    snapshot.workers = memory_new(roster->count, sizeof *snapshot.workers);
    for (size_t i = 0; i < roster->count; i++) {
        const struct worker *worker = roster->workers[i];
        if (worker->presence == DEAD)
            continue;
        struct worker_view view = worker->view;
        view.queue = queued[view.role];
        view.silent_ms = now_ms - worker->heard_ms;
        view.waiting_for = waiting_for(worker);
        if (view.attempt > 0) {
            view.bytes += worker->progress;
            view.busy_us += snapshot.time_us - worker->started_us;
            if (task_advances(view.task_kind, snapshot.phase))
                snapshot.done_bytes += min_u64(worker->progress, worker->task_bytes);
        }
        snapshot.workers[snapshot.worker_count++] = view;
    }
    if (snapshot.total_bytes > 0)
        snapshot.done_bytes = min_u64(snapshot.done_bytes, snapshot.total_bytes);

    if (observer_wants_snapshots(herald->observer))
        observer_snapshot(herald->observer, &snapshot);
    if (published)
        publish(herald, TOPIC_SNAPSHOTS,
                &(struct message){.type = MESSAGE_SNAPSHOT, .snapshot = snapshot});
    free(snapshot.workers);
}
