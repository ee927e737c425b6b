/*
 * Messages are lost, repeated and reordered, and a worker given up for dead may come back. Two
 * numbers make all that harmless. A report is entered only if it bears the ticket that its worker
 * holds, and entering it ends the holding, so nothing is entered twice. An attempt counts only if
 * its number is above the task's `void_through`, so one store disowns every attempt under way, with
 * no list of them to keep.
 *
 * Events change plain facts about a task or a worker, and then settle it: one function for each
 * derives from those facts whether it belongs in the matcher's queues. No event has its own idea
 * of when to requeue, so none can forget a case.
 */
#include "launch/coordinator/ledger.h"

#include <assert.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "launch/coordinator/matcher.h"

#define SLOWNESS_FACTOR 10

/* 50 MB/s, until a task of the role has finished. */
#define PRESUMED_MS_PER_BYTE 2e-5
#define MOST_BACKOFFS 16

struct task {
    struct ledger_task terms;
    uint32_t attempts;     /* begun so far */
    uint32_t void_through; /* attempts up to this one no longer count */
    uint32_t accepted;     /* 0 while open */
    uint32_t running;      /* attempts that count, on live workers */
    uint32_t failures;     /* blamed ones */
    uint8_t backoffs;      /* twins drawn since attempts were last voided */
    bool stalled;          /* every running attempt was, at the last tick */
    bool reopened;         /* and not done again yet */
};

enum presence {
    PRESENCE_LIVE,
    PRESENCE_SILENT,
    PRESENCE_DEAD,
};

struct worker {
    enum presence presence;
    uint32_t task; /* LEDGER_NONE if it holds nothing */
    uint32_t attempt;
    bool charged; /* its loss was blamed on the task */
    uint64_t ticket;
    uint64_t started_ms;
    uint64_t heard_ms;
};

/* Totals over a role's accepted attempts. */
struct pace {
    double weight;
    double elapsed_ms;
};

struct ledger {
    uint32_t stall_ms;
    struct matcher *matcher;
    struct task *tasks;
    size_t task_count;
    size_t open_count;
    struct worker *workers;
    size_t worker_count;
    size_t reopened[LEDGER_TIERS];
    struct pace paces[LEDGER_ROLES];
};

static struct task *task_at(const struct ledger *ledger, uint32_t task)
{
    assert(task < ledger->task_count);
    return &ledger->tasks[task];
}

static struct worker *worker_at(const struct ledger *ledger, uint32_t worker)
{
    assert(worker < ledger->worker_count);
    return &ledger->workers[worker];
}

/* The task that the worker holds, if its attempt still counts. */
static struct task *task_at_stake(const struct ledger *ledger, const struct worker *worker)
{
    if (worker->task == LEDGER_NONE)
        return NULL;
    struct task *task = task_at(ledger, worker->task);
    return worker->attempt > task->void_through ? task : NULL;
}

static struct task *task_running_on(const struct ledger *ledger, const struct worker *worker)
{
    return worker->presence == PRESENCE_LIVE ? task_at_stake(ledger, worker) : NULL;
}

/* Queues or unqueues the task as its state demands, and says what a setback has led to. */
static enum ledger_verdict settle_task(struct ledger *ledger, const struct task *task)
{
    const bool open = task->accepted == 0;
    const bool spent =
        task->failures >= LEDGER_MOST_FAILURES || (task->terms.once && task->attempts > 0);
    matcher_set_task(ledger->matcher, (uint32_t)(task - ledger->tasks), &task->terms,
                     open && !spent && (task->running == 0 || task->stalled));
    if (open && spent)
        return LEDGER_EXHAUSTED;
    return open && task->running == 0 ? LEDGER_RETRY : LEDGER_IGNORED;
}

static void settle_worker(struct ledger *ledger, const struct worker *worker)
{
    enum availability availability = AVAILABILITY_GONE;
    if (worker->presence == PRESENCE_LIVE)
        availability = worker->task == LEDGER_NONE ? AVAILABILITY_IDLE : AVAILABILITY_BUSY;
    matcher_set_worker(ledger->matcher, (uint32_t)(worker - ledger->workers), availability);
}

static void void_attempts(struct task *task)
{
    task->void_through = task->attempts;
    task->running = 0;
    task->backoffs = 0;
}

static uint64_t elapsed_ms(uint64_t since, uint64_t now)
{
    return now > since ? now - since : 0;
}

struct ledger *ledger_new(uint32_t stall_ms)
{
    struct ledger *ledger = memory_new(1, sizeof *ledger);
    ledger->stall_ms = stall_ms;
    ledger->matcher = matcher_new();
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    if (!ledger)
        return;
    matcher_free(ledger->matcher);
    free(ledger->tasks);
    free(ledger->workers);
    free(ledger);
}

uint32_t ledger_add_task(struct ledger *ledger, struct ledger_task terms)
{
    assert(terms.role < LEDGER_ROLES && terms.tier < LEDGER_TIERS);
    assert(ledger->task_count < LEDGER_NONE);
    const uint32_t task = (uint32_t)ledger->task_count;
    APPEND(ledger->tasks, ledger->task_count, (struct task){.terms = terms});
    ledger->open_count++;
    matcher_add_task(ledger->matcher);
    settle_task(ledger, task_at(ledger, task));
    return task;
}

uint32_t ledger_add_worker(struct ledger *ledger, uint32_t role, uint32_t host, uint64_t now)
{
    assert(role < LEDGER_ROLES && host > 0);
    const uint32_t worker = (uint32_t)ledger->worker_count;
    APPEND(ledger->workers, ledger->worker_count,
           (struct worker){.presence = PRESENCE_LIVE, .task = LEDGER_NONE, .heard_ms = now});
    matcher_add_worker(ledger->matcher, role, host);
    settle_worker(ledger, worker_at(ledger, worker));
    return worker;
}

bool ledger_assign(struct ledger *ledger, uint64_t now, struct assignment *assignment)
{
    uint32_t top_tier = 0;
    while (top_tier < LEDGER_TIERS - 1 && ledger->reopened[top_tier] == 0)
        top_tier++;
    const uint32_t next = matcher_next_task(ledger->matcher, top_tier);
    if (next == LEDGER_NONE)
        return false;

    struct task *task = task_at(ledger, next);
    if (task->running > 0 && task->backoffs < MOST_BACKOFFS)
        task->backoffs++;
    task->attempts++;
    task->running++;
    task->stalled = false;

    const uint32_t worker = matcher_next_worker(ledger->matcher, &task->terms);
    struct worker *taker = worker_at(ledger, worker);
    taker->task = next;
    taker->attempt = task->attempts;
    taker->ticket++;
    taker->started_ms = now;

    settle_worker(ledger, taker);
    settle_task(ledger, task);
    return ledger_holding(ledger, worker, assignment);
}

bool ledger_holding(const struct ledger *ledger, uint32_t worker, struct assignment *assignment)
{
    const struct worker *holder = worker_at(ledger, worker);
    if (holder->task == LEDGER_NONE)
        return false;
    *assignment = (struct assignment){worker, holder->task, holder->attempt, holder->ticket};
    return true;
}

void ledger_heard(struct ledger *ledger, uint32_t worker, uint64_t now)
{
    struct worker *sender = worker_at(ledger, worker);
    sender->heard_ms = now;
    if (sender->presence != PRESENCE_SILENT)
        return;
    sender->presence = PRESENCE_LIVE;
    settle_worker(ledger, sender);
    if (!sender->charged)
        return;

    sender->charged = false;
    struct task *task = task_at(ledger, sender->task);
    task->failures--;
    if (task_at_stake(ledger, sender)) {
        task->running++;
        task->stalled = false;
    }
    settle_task(ledger, task);
}

/* Frees the worker if it holds this ticket. Returns the task if the report has a bearing on it. */
static struct task *take_report(struct ledger *ledger, uint32_t worker, uint64_t ticket,
                                uint64_t now)
{
    ledger_heard(ledger, worker, now);
    struct worker *sender = worker_at(ledger, worker);
    if (ticket != sender->ticket)
        return NULL;
    struct task *task = task_at_stake(ledger, sender);
    sender->task = LEDGER_NONE;
    settle_worker(ledger, sender);
    return task;
}

enum ledger_verdict ledger_succeed(struct ledger *ledger, uint32_t worker, uint64_t ticket,
                                   uint64_t now)
{
    struct task *task = take_report(ledger, worker, ticket, now);
    if (!task)
        return LEDGER_IGNORED;
    const struct worker *winner = worker_at(ledger, worker);
    struct pace *pace = &ledger->paces[task->terms.role];
    pace->weight += (double)task->terms.weight;
    pace->elapsed_ms += task->terms.weight > 0 ? (double)elapsed_ms(winner->started_ms, now) : 0;

    task->accepted = winner->attempt;
    ledger->open_count--;
    ledger->reopened[task->terms.tier] -= task->reopened;
    task->reopened = false;
    void_attempts(task);
    settle_task(ledger, task);
    return LEDGER_ACCEPTED;
}

static enum ledger_verdict end_attempt(struct ledger *ledger, struct task *task, bool blame)
{
    assert(task->running > 0);
    task->running--;
    task->failures += blame;
    return settle_task(ledger, task);
}

enum ledger_verdict ledger_fail(struct ledger *ledger, uint32_t worker, uint64_t ticket, bool blame,
                                uint64_t now)
{
    struct task *task = take_report(ledger, worker, ticket, now);
    /* A dead worker's attempt was ended by its death. */
    if (!task || worker_at(ledger, worker)->presence == PRESENCE_DEAD)
        return LEDGER_IGNORED;
    return end_attempt(ledger, task, blame);
}

enum ledger_verdict ledger_lose(struct ledger *ledger, uint32_t worker, bool for_good)
{
    struct worker *lost = worker_at(ledger, worker);
    struct task *task = task_running_on(ledger, lost);
    if (lost->presence != PRESENCE_DEAD)
        lost->presence = for_good ? PRESENCE_DEAD : PRESENCE_SILENT;
    settle_worker(ledger, lost);
    if (!task)
        return LEDGER_IGNORED;
    lost->charged = true;
    return end_attempt(ledger, task, true);
}

enum ledger_verdict ledger_restart(struct ledger *ledger, uint32_t task)
{
    struct task *undone = task_at(ledger, task);
    ledger->open_count += undone->accepted != 0;
    ledger->reopened[undone->terms.tier] += !undone->reopened;
    undone->accepted = 0;
    undone->reopened = true;
    void_attempts(undone);
    return settle_task(ledger, undone);
}

enum ledger_verdict ledger_reopen(struct ledger *ledger, uint32_t task, bool blame)
{
    if (!ledger_is_done(ledger, task))
        return LEDGER_IGNORED;
    task_at(ledger, task)->failures += blame;
    return ledger_restart(ledger, task);
}

enum ledger_verdict ledger_move(struct ledger *ledger, uint32_t task, uint32_t host)
{
    struct task *moved = task_at(ledger, task);
    matcher_set_task(ledger->matcher, task, &moved->terms, false);
    moved->terms.host = host;
    void_attempts(moved);
    return settle_task(ledger, moved);
}

static bool is_stalled(const struct ledger *ledger, const struct worker *worker,
                       const struct task *task, uint64_t now)
{
    if (elapsed_ms(worker->heard_ms, now) >= (uint64_t)ledger->stall_ms << task->backoffs)
        return true;

    if (task->terms.weight == 0)
        return false;

    const struct pace *pace = &ledger->paces[task->terms.role];
    const double usual_ms =
        (double)task->terms.weight *
        (pace->weight > 0 ? pace->elapsed_ms / pace->weight : PRESUMED_MS_PER_BYTE);
    const double slow_ms = SLOWNESS_FACTOR * usual_ms;
    const double patience_ms = slow_ms > ledger->stall_ms ? slow_ms : ledger->stall_ms;

    /* When a twin is slow too, the task is likely just hard, and more twins only compete. */
    const double backoff = (double)((uint64_t)1 << (3 * task->backoffs));
    return (double)elapsed_ms(worker->started_ms, now) > patience_ms * backoff;
}

void ledger_tick(struct ledger *ledger, uint64_t now)
{
    /* Presume each running task stalled, let any healthy attempt clear it, and then act. */
    for (size_t i = 0; i < ledger->worker_count; i++) {
        struct task *task = task_running_on(ledger, &ledger->workers[i]);
        if (task)
            task->stalled = true;
    }
    for (size_t i = 0; i < ledger->worker_count; i++) {
        struct task *task = task_running_on(ledger, &ledger->workers[i]);
        if (task && !is_stalled(ledger, &ledger->workers[i], task, now))
            task->stalled = false;
    }
    for (size_t i = 0; i < ledger->worker_count; i++) {
        const struct task *task = task_running_on(ledger, &ledger->workers[i]);
        if (task)
            settle_task(ledger, task);
    }
}

bool ledger_is_done(const struct ledger *ledger, uint32_t task)
{
    return task_at(ledger, task)->accepted != 0;
}

uint32_t ledger_accepted_attempt(const struct ledger *ledger, uint32_t task)
{
    return task_at(ledger, task)->accepted;
}

bool ledger_attempt_counts(const struct ledger *ledger, uint32_t worker)
{
    return task_at_stake(ledger, worker_at(ledger, worker)) != NULL;
}

size_t ledger_open_count(const struct ledger *ledger)
{
    return ledger->open_count;
}

size_t ledger_queued(const struct ledger *ledger, uint32_t role)
{
    assert(role < LEDGER_ROLES);
    return matcher_queued(ledger->matcher, role);
}

bool ledger_starved(const struct ledger *ledger, uint32_t *role, uint32_t *host)
{
    return matcher_starved(ledger->matcher, role, host);
}
