#include "launch/coordinator/dispatch.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "launch/coordinator/recovery.h"
#include "launch/coordinator/spool_homes.h"

/* A worker that is silent or slow for this long has its task given to another as well. */
#define STALL_MS 1500

/* A message that has had no effect after this long is taken to be lost. */
#define RESEND_MS 500

/* A longer gap between two steps means that we were suspended, and nobody else was late. */
#define LONGEST_STEP_MS 500

#define MOST_MAIL_PER_STEP 64

/* While a task is being done again, none of a higher tier starts: it might need the output. */
static uint32_t tier_of(enum task_kind kind)
{
    switch (kind) {
    case TASK_UNPACK:
    case TASK_FEED:
    case TASK_DELIVER:
        return 0;
    case TASK_SURVEY:
    case TASK_NOMINATE:
        return 2;
    case TASK_REDUCE:
    case TASK_RANK:
        return 3;
    case TASK_PUBLISH:
        return 4;
    default:
        return 1;
    }
}

enum role dispatch_role(const struct entry *entry)
{
    const bool on_own_disk = entry->work.kind == TASK_PUBLISH && entry->terms.host != 0;
    return on_own_disk ? ROLE_VALIDATOR : task_role(entry->work.kind);
}

void dispatch_init(struct dispatch *dispatch)
{
    roster_init(&dispatch->roster, dispatch->job);
    dispatch->ledger = ledger_new(STALL_MS);
    dispatch->failed_task = LEDGER_NONE;
    dispatch->clock_ms = dispatch->now_ms = dispatch->ticked_ms = clock_ms();
    dispatch->job->epoch = 1;
}

void dispatch_free(struct dispatch *dispatch)
{
    roster_free(&dispatch->roster);
    ledger_free(dispatch->ledger);
    free(dispatch->entries);
    free(dispatch->heirs);
    free(dispatch->spool_homes);
    free(dispatch->lost_unpacks);
    mail_free(&dispatch->mail);
    arena_free(&dispatch->arena);
}

uint32_t dispatch_heir(const struct dispatch *dispatch, uint32_t host)
{
    while (host < dispatch->heir_count && dispatch->heirs[host] != 0)
        host = dispatch->heirs[host];
    return host;
}

uint32_t dispatch_add(struct dispatch *dispatch, const struct task *work, struct terms terms)
{
    struct entry *entry = arena_new(&dispatch->arena, 1, sizeof *entry);
    *entry = (struct entry){.work = *work, .terms = terms};
    entry->terms.host = dispatch_heir(dispatch, terms.host);
    APPEND(dispatch->entries, dispatch->entry_count, entry);
    spool_homes_provide(dispatch, work);
    const enum role role = dispatch_role(entry);
    return ledger_add_task(dispatch->ledger, (struct ledger_task){.role = role,
                                                                  .host = entry->terms.host,
                                                                  .tier = tier_of(work->kind),
                                                                  .weight = terms.bytes,
                                                                  .once = role == ROLE_PORTER});
}

void dispatch_spend_output(struct dispatch *dispatch, uint32_t task)
{
    dispatch->entries[task]->output_spent = true;
}

void dispatch_spend_input(struct dispatch *dispatch, uint32_t task)
{
    dispatch->entries[task]->input_spent = true;
}

bool dispatch_is_idle(const struct dispatch *dispatch)
{
    return ledger_open_count(dispatch->ledger) == 0;
}

static void send_job(struct dispatch *dispatch, const struct worker *worker)
{
    herald_send(&dispatch->herald, worker,
                &(struct message){.type = MESSAGE_JOB, .job = *dispatch->job});
}

void dispatch_publish_job(struct dispatch *dispatch)
{
    dispatch->job->epoch++;
    dispatch->job_changed = false;
    dispatch->published_ms = dispatch->now_ms;
    send_job(dispatch, NULL);
}

void dispatch_job_changed(struct dispatch *dispatch)
{
    dispatch->job_changed = true;
}

static void send_order(struct dispatch *dispatch, struct worker *worker,
                       const struct assignment *assignment)
{
    struct task *work = &dispatch->entries[assignment->task]->work;
    spool_homes_correct(dispatch, work);
    if (dispatch->job_changed && work->kind != TASK_MAP)
        dispatch_publish_job(dispatch);
    const struct order order = {assignment->ticket, dispatch->job->epoch, assignment->task,
                                assignment->attempt, *work};
    herald_send(&dispatch->herald, worker,
                &(struct message){.type = MESSAGE_ORDER, .order = order});
    worker->ordered_ms = dispatch->now_ms;
}

static void hand_out_tasks(struct dispatch *dispatch)
{
    for (struct assignment assignment;
         ledger_assign(dispatch->ledger, dispatch->now_ms, &assignment);) {
        struct worker *worker = dispatch->roster.workers[assignment.worker];
        const struct entry *entry = dispatch->entries[assignment.task];
        send_order(dispatch, worker, &assignment);
        worker->view.task = assignment.task;
        worker->view.attempt = assignment.attempt;
        worker->view.task_kind = entry->work.kind;
        worker->view.retries += assignment.attempt > 1;
        worker->started_us = herald_time_us(&dispatch->herald);
        worker->task_bytes = entry->terms.bytes;
        worker->progress = 0;
        herald_event(&dispatch->herald, worker,
                     (struct event){.kind = EVENT_STARTED,
                                    .task = assignment.task,
                                    .attempt = assignment.attempt,
                                    .task_kind = entry->work.kind,
                                    .bytes = entry->terms.bytes});
    }
}

static bool take_receipt(struct dispatch *dispatch, struct worker *worker,
                         const struct assignment *held, const struct receipt *receipt,
                         struct error *err)
{
    struct entry *entry = dispatch->entries[held->task];
    if (ledger_succeed(dispatch->ledger, worker->number, held->ticket, dispatch->now_ms) !=
        LEDGER_ACCEPTED) {
        note_attempt_over(dispatch, worker, EVENT_DISCARDED, NULL);
        return true;
    }
    if (entry->terms.bytes == 0)
        worker->task_bytes = receipt->written.size;
    if (!entry->ever_done && task_advances(entry->work.kind, dispatch->herald.progress.phase))
        dispatch->herald.progress.done_bytes += worker->task_bytes;
    note_attempt_over(dispatch, worker, EVENT_DONE, NULL);
    herald_keep_receipt(&dispatch->herald, held->task, dispatch->mail.packed);
    if (dispatch->supervisor)
        supervisor_commend(dispatch->supervisor, worker->slot);

    const struct outcome outcome = {held->task,   held->attempt, entry->terms.tag, worker->host,
                                    &entry->work, receipt,       entry->ever_done};
    entry->ever_done = true;
    entry->site = receipt->runs > 0           ? receipt->site
                  : receipt->written.size > 0 ? receipt->written.site
                                              : 0;
    return entry->terms.on_outcome(entry->terms.context, &outcome, err);
}

/* Answers a worker's state with whatever it turns out to lack. */
static bool take_report(struct dispatch *dispatch, struct worker *worker,
                        const struct status *status, struct error *err)
{
    struct assignment held;
    const bool holding = ledger_holding(dispatch->ledger, worker->number, &held);
    const bool finished = status->state == WORKER_DONE || status->state == WORKER_FAILED;
    if (holding && status->ticket != held.ticket) {
        if (status->state != WORKER_BUSY && dispatch->now_ms - worker->ordered_ms >= RESEND_MS)
            send_order(dispatch, worker, &held);
        return true;
    }
    if (holding && !finished) {
        const struct terms *terms = &dispatch->entries[held.task]->terms;
        worker->progress = status->progress;
        return !terms->on_progress || ledger_is_done(dispatch->ledger, held.task) ||
               terms->on_progress(terms->context, terms->tag, status->progress, err);
    }
    if (holding && !(status->state == WORKER_DONE
                         ? take_receipt(dispatch, worker, &held, &status->receipt, err)
                         : recover_from_failure(dispatch, worker, &held, &status->failure, err)))
        return false;

    /* A new order tells the worker as well as a rest does that its receipt has arrived. */
    if (finished)
        hand_out_tasks(dispatch);
    if (finished && !ledger_holding(dispatch->ledger, worker->number, &held))
        herald_send(&dispatch->herald, worker,
                    &(struct message){.type = MESSAGE_REST, .order.ticket = status->ticket});
    return true;
}

static struct worker *admit(struct dispatch *dispatch, const char *name,
                            const struct status *status)
{
    if (dispatch->supervisor && status->slot != 0 &&
        !supervisor_admit(dispatch->supervisor, status->slot))
        return NULL; /* its first words have outlived it */
    struct worker *worker = roster_add(&dispatch->roster, name, status);
    ledger_add_worker(dispatch->ledger, status->role, worker->host, dispatch->now_ms);
    herald_event(&dispatch->herald, worker, (struct event){.kind = EVENT_JOINED});
    return worker;
}

static bool take_status(struct dispatch *dispatch, const struct message *message, struct error *err)
{
    const struct status *status = &message->status;
    const bool knows_job = message->job_id && strcmp(message->job_id, dispatch->job->id) == 0;
    struct worker *worker = roster_find(&dispatch->roster, message->sender);
    if (!worker)
        worker = admit(dispatch, message->sender, status);
    if (!worker || worker->presence == DEAD)
        return true;

    herald_heard(&dispatch->herald, worker, dispatch->mail.packed);
    ledger_heard(dispatch->ledger, worker->number, dispatch->now_ms);
    worker->presence = PRESENT;
    worker->heard_ms = dispatch->now_ms;
    worker->view.memory_bytes = status->memory_bytes;
    snprintf(worker->waiting_for, sizeof worker->waiting_for, "%s",
             status->waiting_for ? status->waiting_for : "");

    const bool outdated = !knows_job || (status->epoch < dispatch->job->epoch &&
                                         dispatch->now_ms - dispatch->published_ms >= RESEND_MS);
    if (outdated && dispatch->now_ms - worker->briefed_ms >= RESEND_MS) {
        if (dispatch->job_changed)
            dispatch_publish_job(dispatch); /* one epoch never stands for two states */
        send_job(dispatch, worker);
        worker->briefed_ms = dispatch->now_ms;
    }
    if (!knows_job)
        return true;
    if (worker->view.role != ROLE_BROKER)
        return take_report(dispatch, worker, status, err);

    worker->view.bytes = status->served;
    if (status->broker.push &&
        roster_offer_broker(&dispatch->roster, worker, status, dispatch->now_ms))
        dispatch_publish_job(dispatch);
    return true;
}

static void turn_away(struct dispatch *dispatch, const struct message *stranger)
{
    if (!stranger->sender)
        return;
    observer_clear(dispatch->herald.observer);
    notice("turning away %s, which speaks protocol version %u and not %d", stranger->sender,
           stranger->version, PROTOCOL_VERSION);
    channel_send(
        dispatch->herald.hub, stranger->sender,
        &(struct message){.type = MESSAGE_REFUSAL, .text = "its protocol version is another"},
        (struct bytes){0});
}

static bool take_mail(struct dispatch *dispatch, struct error *err)
{
    const struct message *message = &dispatch->mail.message;
    if (dispatch->mail.foreign)
        turn_away(dispatch, message);
    else if (message->type == MESSAGE_STATUS)
        return take_status(dispatch, message, err);
    else if (message->type == MESSAGE_REFUSAL && message->job_id &&
             strcmp(message->job_id, dispatch->job->id) == 0)
        return error_set(err, "%s", message->text);
    return true;
}

static bool tend_children(struct dispatch *dispatch, struct error *err)
{
    struct departure departure;
    while (supervisor_reap(dispatch->supervisor, dispatch->now_ms, &departure))
        for (size_t i = 0; i < dispatch->roster.count; i++)
            if (dispatch->roster.workers[i]->slot == departure.slot &&
                !recover_from_loss(dispatch, dispatch->roster.workers[i], DEAD, departure.cause,
                                   err))
                return false;
    return supervisor_tend(dispatch->supervisor, dispatch->now_ms, err);
}

static bool tick(struct dispatch *dispatch, struct error *err)
{
    dispatch->ticked_ms = dispatch->now_ms;
    herald_broadcast(&dispatch->herald, MESSAGE_BEAT);
    ledger_tick(dispatch->ledger, dispatch->now_ms);

    /* Only silence tells of a remote worker's death. Children and threads need no lease. */
    const uint64_t lease_ms = (uint64_t)dispatch->job->lease_s * 1000;
    for (size_t i = 0; i < dispatch->roster.count; i++) {
        struct worker *worker = dispatch->roster.workers[i];
        if (worker->presence == PRESENT && worker->slot == 0 && worker->view.role != ROLE_PORTER &&
            dispatch->now_ms - worker->heard_ms > lease_ms &&
            !recover_from_loss(dispatch, worker, SILENT, "fell silent", err))
            return false;
    }

    size_t queued[ROLE_COUNT];
    for (uint32_t role = 0; role < ROLE_COUNT; role++)
        queued[role] = ledger_queued(dispatch->ledger, role);
    herald_snapshot(&dispatch->herald, &dispatch->roster, queued, dispatch->now_ms);
    return recover_from_absence(dispatch, err);
}

bool dispatch_step(struct dispatch *dispatch, struct error *err)
{
    hand_out_tasks(dispatch);
    channels_wait(&dispatch->herald.hub, 1, dispatch->signals->fd, HEARTBEAT_MS / 4);
    const uint64_t now = clock_ms();
    dispatch->now_ms += min_u64(now - dispatch->clock_ms, LONGEST_STEP_MS);
    dispatch->clock_ms = now;

    const bool child_changed = signals_read(dispatch->signals);
    if (dispatch->signals->fatal)
        return error_set(err, "interrupted");
    for (int i = 0;
         i < MOST_MAIL_PER_STEP && channel_receive(dispatch->herald.hub, &dispatch->mail); i++)
        if (!take_mail(dispatch, err))
            return false;

    const bool due = dispatch->now_ms - dispatch->ticked_ms >= HEARTBEAT_MS;
    if (dispatch->supervisor && (child_changed || due) && !tend_children(dispatch, err))
        return false;
    return !due || tick(dispatch, err);
}

struct errand {
    struct arena *arena;
    struct receipt *receipt;
    bool done;
};

static bool finish_errand(void *context, const struct outcome *outcome, struct error *err)
{
    (void)err;
    struct errand *errand = context;
    wire_copy(&receipt_wire, outcome->receipt, errand->arena, errand->receipt);
    errand->done = true;
    return true;
}

bool dispatch_run(struct dispatch *dispatch, const struct task *work, uint32_t host,
                  struct arena *arena, struct receipt *receipt, struct error *err)
{
    struct errand errand = {arena, receipt, false};
    const uint32_t task = dispatch_add(
        dispatch, work, (struct terms){finish_errand, .context = &errand, .host = host});
    dispatch_spend_output(dispatch, task);
    while (!errand.done)
        if (!dispatch_step(dispatch, err))
            return false;
    return true;
}
