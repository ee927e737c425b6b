#include "launch/coordinator/recovery.h"

#include <signal.h>
#include <stdio.h>

#include "launch/coordinator/spool_homes.h"

/* Stages that are merely starting up are not worth a word. */
#define QUIET_WAIT_MS 2000

void note_attempt_over(struct dispatch *dispatch, struct worker *worker, enum event_kind kind,
                       const char *text)
{
    struct worker_view *view = &worker->view;
    if (view->attempt == 0)
        return;
    herald_event(&dispatch->herald, worker,
                 (struct event){.kind = kind,
                                .task = view->task,
                                .attempt = view->attempt,
                                .task_kind = view->task_kind,
                                .bytes = worker->task_bytes,
                                .text = text});
    view->bytes += kind == EVENT_FAILED ? worker->progress : worker->task_bytes;
    view->busy_us += herald_time_us(&dispatch->herald) - worker->started_us;
    view->attempt = 0;
}

static bool give_up_on(struct dispatch *dispatch, uint32_t task, const char *cause,
                       struct error *err)
{
    const struct task *work = &dispatch->entries[task]->work;
    const bool has_input = work->extent_count > 0;
    dispatch->failed_task = task;
    dispatch->out_of_attempts = true;
    return error_set(err, "%s task %u%s%s failed %d times; the last time, %s",
                     task_kind_name(work->kind), task, has_input ? " on " : "",
                     has_input ? work->extents[0].source.path : "", LEDGER_MOST_FAILURES, cause);
}

static bool reopen(struct dispatch *dispatch, uint32_t task, bool blame, const char *cause,
                   struct error *err)
{
    const struct entry *entry = dispatch->entries[task];
    const uint32_t attempt = ledger_accepted_attempt(dispatch->ledger, task);
    if (attempt == 0)
        return true;
    if (entry->input_spent)
        return error_set(err, "%s, and the input that it came from cannot be read again", cause);
    herald_event(&dispatch->herald, NULL,
                 (struct event){.kind = EVENT_REOPENED,
                                .role = dispatch_role(entry),
                                .task = task,
                                .attempt = attempt,
                                .task_kind = entry->work.kind,
                                .text = cause});
    spool_homes_provide(dispatch, &entry->work);
    return ledger_reopen(dispatch->ledger, task, blame) != LEDGER_EXHAUSTED ||
           give_up_on(dispatch, task, cause, err);
}

static bool is_lost_site(const struct job *job, uint32_t site)
{
    return site - 1 < job->site_count && job->sites[site - 1].lost;
}

bool recover_from_failure(struct dispatch *dispatch, struct worker *worker,
                          const struct assignment *held, const struct failure *failure,
                          struct error *err)
{
    const struct entry *entry = dispatch->entries[held->task];
    note_attempt_over(dispatch, worker, EVENT_FAILED, failure->text);

    /* A late twin may find its input freed, and a host that was given up, its files gone. */
    if (!ledger_attempt_counts(dispatch->ledger, worker->number)) {
        ledger_fail(dispatch->ledger, worker->number, held->ticket, false, dispatch->now_ms);
        return true;
    }
    if (failure->reader_gone && !dispatch->signals->pipe_was_ignored)
        dispatch->signals->fatal = SIGPIPE;
    if (!failure->damaged ||
        (dispatch_role(entry) == ROLE_PORTER && entry->work.kind != TASK_DELIVER)) {
        dispatch->failed_task = held->task;
        return error_set(err, "%s", failure->text);
    }

    if (failure->task < dispatch->entry_count && failure->attempt != 0 &&
        failure->attempt == ledger_accepted_attempt(dispatch->ledger, failure->task)) {
        const bool blame = !is_lost_site(dispatch->job, dispatch->entries[failure->task]->site);
        if (!reopen(dispatch, failure->task, blame, failure->text, err))
            return false;
    }
    if (entry->work.kind != TASK_DELIVER) {
        /* With no other task to blame, nothing will have changed by the next attempt. */
        const bool blame = failure->attempt == 0 || failure->task == held->task;
        return ledger_fail(dispatch->ledger, worker->number, held->ticket, blame,
                           dispatch->now_ms) != LEDGER_EXHAUSTED ||
               give_up_on(dispatch, held->task, failure->text, err);
    }
    /* A porter's task is never repeated. It has written nothing, and the flow will add another. */
    ledger_succeed(dispatch->ledger, worker->number, held->ticket, dispatch->now_ms);
    const struct outcome outcome = {
        .task = held->task, .tag = entry->terms.tag, .work = &entry->work};
    return entry->terms.on_outcome(entry->terms.context, &outcome, err);
}

static bool lose_site(struct dispatch *dispatch, uint32_t site, struct error *err)
{
    dispatch->job->sites[site - 1].lost = true;
    spool_homes_leave(dispatch, site);
    for (uint32_t task = 0; task < dispatch->entry_count; task++)
        if (dispatch->entries[task]->site == site && !dispatch->entries[task]->output_spent &&
            !reopen(dispatch, task, false, "its broker is lost", err))
            return false;
    return true;
}

static uint32_t choose_heir(const struct dispatch *dispatch, uint32_t lost)
{
    const uint32_t count = (uint32_t)dispatch->job->host_count;
    const enum role writer = dispatch->job->kind == JOB_GENERATE ? ROLE_MAPPER : ROLE_REDUCER;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t host = (lost + i) % count + 1;
        if (dispatch_heir(dispatch, host) == host &&
            roster_count(&dispatch->roster, writer, host) > 0)
            return host;
    }
    return 0;
}

/* A task that reads goes to another host with the file. With none, whoever takes it will say so. */
static uint32_t other_holder(const struct dispatch *dispatch, const struct source *source)
{
    for (size_t i = 0; i < source->holder_count; i++)
        if (roster_host_is_present(&dispatch->roster, source->holders[i]))
            return source->holders[i];
    return 0;
}

static bool lose_host(struct dispatch *dispatch, uint32_t host, struct error *err)
{
    const uint32_t heir = choose_heir(dispatch, host);
    if (heir == 0 || dispatch_heir(dispatch, host) != host)
        return true; /* with nobody to take over, its return is the only hope */
    while (dispatch->heir_count <= host)
        APPEND(dispatch->heirs, dispatch->heir_count, 0);
    dispatch->heirs[host] = heir;

    for (uint32_t task = 0; task < dispatch->entry_count; task++) {
        struct entry *entry = dispatch->entries[task];
        const struct task *work = &entry->work;
        if (entry->terms.host != host)
            continue;
        if (work->kind == TASK_PUBLISH || (work->kind == TASK_LIST && !entry->ever_done))
            return error_set(err, "host %s was lost before its %s task was through",
                             dispatch->job->hosts[host - 1], task_kind_name(work->kind));
        entry->terms.host = work->extent_count > 0 && !work->target.path
                                ? other_holder(dispatch, &work->extents[0].source)
                                : heir;
        ledger_move(dispatch->ledger, task, entry->terms.host);
        if (work->target.path && dispatch->job->own_disks &&
            !reopen(dispatch, task, false, "its part was on a host that is lost", err))
            return false;
    }
    return true;
}

bool recover_from_loss(struct dispatch *dispatch, struct worker *worker, enum presence presence,
                       const char *cause, struct error *err)
{
    char text[128];
    snprintf(text, sizeof text, "its %s %s", role_name(worker->view.role), cause);
    struct assignment held;
    const bool holding = ledger_holding(dispatch->ledger, worker->number, &held);
    worker->presence = presence;
    note_attempt_over(dispatch, worker, EVENT_FAILED, text);
    herald_event(&dispatch->herald, worker, (struct event){.kind = EVENT_LOST, .text = cause});
    if (ledger_lose(dispatch->ledger, worker->number, presence == DEAD) == LEDGER_EXHAUSTED &&
        holding)
        return give_up_on(dispatch, held.task, text, err);

    /* A child's replacement will find the same files. Of a remote broker we cannot know that. */
    const uint32_t site = roster_withdraw_broker(&dispatch->roster, worker);
    if (site != 0 && presence == SILENT) {
        if (!lose_site(dispatch, site, err))
            return false;
        dispatch_publish_job(dispatch);
    }
    return presence == DEAD || roster_host_is_present(&dispatch->roster, worker->host) ||
           lose_host(dispatch, worker->host, err);
}

static bool find_absence(const struct dispatch *dispatch, char *text, size_t size)
{
    uint32_t role = ROLE_BROKER;
    uint32_t host = 0;
    if (dispatch->missed)
        return snprintf(text, size, "%s", dispatch->missed) > 0;
    const bool needs_broker = dispatch->job->kind == JOB_SORT || dispatch->job->kind == JOB_COUNT ||
                              dispatch->job->kind == JOB_MERGE ||
                              dispatch->job->kind == JOB_TERAVALIDATE;
    if (!ledger_starved(dispatch->ledger, &role, &host) &&
        (!needs_broker || roster_count(&dispatch->roster, ROLE_BROKER, 0) > 0))
        return false;
    return snprintf(text, size, "a %s%s%s", role_name((enum role)role), host ? " on " : "",
                    host ? dispatch->job->hosts[host - 1] : "") > 0;
}

bool recover_from_absence(struct dispatch *dispatch, struct error *err)
{
    char absent[384];
    if (!find_absence(dispatch, absent, sizeof absent)) {
        dispatch->absence[0] = '\0';
        return true;
    }
    if (strcmp(absent, dispatch->absence) != 0) {
        memcpy(dispatch->absence, absent, sizeof absent);
        dispatch->absent_since_ms = dispatch->now_ms;
        dispatch->said_absent = false;
    }

    const struct request_deployment *deployment = &dispatch->herald.request->deployment;
    const uint64_t waited_ms = dispatch->now_ms - dispatch->absent_since_ms;
    const char *place = deployment->listen ? deployment->listen : "this job";
    const char *proviso = endpoint_is_tcp(place) ? " with this job's key" : "";
    if (waited_ms >= (uint64_t)deployment->wait_s * 1000)
        return error_set(err, "gave up after waiting %u s for %s to join %s%s", deployment->wait_s,
                         absent, place, proviso);
    if (deployment->listen && waited_ms >= QUIET_WAIT_MS && !dispatch->said_absent) {
        observer_clear(dispatch->herald.observer);
        notice("waiting up to %u s for %s to join %s%s", deployment->wait_s, absent, place,
               proviso);
        dispatch->said_absent = true;
    }
    return true;
}
