/*
 * Whole jobs against the ledger, over a network that loses, repeats and reorders.
 *
 * A worker repeats its state on a timer: its latest ticket, and whether that is running, done or
 * failed. The coordinator resends the held order when an idle worker shows an older ticket. For a
 * while workers also die, freeze and fail, and tasks are reopened and moved; the network never
 * improves. Beside the ledger runs a plain account of which reports must count.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/random.h"
#include "launch/coordinator/ledger.h"
#include "tests/unit/suite.h"

#define STEP_MS 100
#define STALL_MS 600
#define LEASE_MS 1500
#define TROUBLE_MS 4000
#define DEADLINE_MS 600000
#define ROLES 2
#define TIERS 3

/* Not ck_assert, which costs a system call each time it passes. */
#define REQUIRE(world, condition)                                                               \
    do {                                                                                        \
        if (!(condition))                                                                       \
            ck_abort_msg("seed %" PRIu64 " at %" PRIu64 " ms: %s", (world)->seed, (world)->now, \
                         #condition);                                                           \
    } while (0)

enum news {
    ORDER,
    IDLE,
    BUSY,
    SUCCEEDED,
    FAILED,
};

struct message {
    enum news news;
    uint32_t worker;
    uint64_t ticket;
};

struct worker {
    uint32_t role, host;

    /* The process itself. */
    enum news state;
    uint64_t ticket, finish_ms, frozen_until_ms;
    bool dead;

    /* What the coordinator knows of it. */
    struct assignment held; /* ticket 0: nothing */
    uint32_t held_era;
    uint64_t last_ticket, heard_ms;
    bool lost, buried;
};

struct task {
    struct ledger_task terms;
    uint32_t attempts, openings, counted;
    uint32_t era;    /* rises when attempts under way stop counting */
    uint32_t blames; /* an upper bound: refunds are not taken off */
};

struct tally {
    size_t twins, resends, revivals, reopenings, moves, late_successes;
};

struct world {
    uint64_t seed, now;
    struct random random;
    struct ledger *ledger;
    struct worker *workers;
    struct task *tasks;
    struct message *network;
    size_t worker_count, task_count, message_count;
    uint32_t hosts, loss_percent;
    size_t reopened[TIERS];
    struct tally *tally;
};

static uint32_t pick(struct world *world, size_t bound)
{
    return (uint32_t)random_below(&world->random, bound);
}

static bool chance(struct world *world, uint32_t percent)
{
    return pick(world, 100) < percent;
}

static bool is_open(const struct task *task)
{
    return task->counted < task->openings;
}

/* No task is given a fourth blame, so every job must finish; test_ledger.c covers exhaustion. */
static bool may_blame(const struct task *task)
{
    return task->blames + 1 < LEDGER_MOST_FAILURES;
}

static void post(struct world *world, enum news news, uint32_t worker, uint64_t ticket)
{
    if (chance(world, world->loss_percent))
        return;
    do
        APPEND(world->network, world->message_count, (struct message){news, worker, ticket});
    while (chance(world, 15));
}

static void start_worker(struct world *world, uint32_t role, uint32_t host)
{
    REQUIRE(world, ledger_add_worker(world->ledger, role, host, world->now) == world->worker_count);
    APPEND(world->workers, world->worker_count,
           (struct worker){.role = role, .host = host, .state = IDLE, .heard_ms = world->now});
}

/* The task whose fate the worker's next report decides, if any. */
static struct task *at_stake(const struct world *world, const struct worker *worker)
{
    struct task *task = &world->tasks[worker->held.task];
    return worker->held.ticket != 0 && worker->held_era == task->era ? task : NULL;
}

static void lose(struct world *world, uint32_t index, bool for_good)
{
    struct worker *worker = &world->workers[index];
    struct task *task = worker->lost ? NULL : at_stake(world, worker);
    if (task && !may_blame(task))
        return; /* it is never declared lost, and a twin has to rescue the task */
    if (task)
        task->blames++;
    const enum ledger_verdict verdict = ledger_lose(world->ledger, index, for_good);
    REQUIRE(world, verdict == LEDGER_IGNORED || (task && verdict == LEDGER_RETRY));
    worker->lost = true;
    worker->buried |= for_good;
}

static void enter_success(struct world *world, struct message message, struct task *task)
{
    const enum ledger_verdict verdict =
        ledger_succeed(world->ledger, message.worker, message.ticket, world->now);
    REQUIRE(world, verdict == (task ? LEDGER_ACCEPTED : LEDGER_IGNORED));
    if (!task)
        return;
    const struct assignment held = world->workers[message.worker].held;
    REQUIRE(world, is_open(task));
    REQUIRE(world, ledger_accepted_attempt(world->ledger, held.task) == held.attempt);
    world->reopened[task->terms.tier] -= task->openings > 1;
    task->counted++;
    task->era++;
}

static void enter_failure(struct world *world, struct message message, struct task *task)
{
    const bool blame = !task || (may_blame(task) && chance(world, 50));
    if (task)
        task->blames += blame;
    const enum ledger_verdict verdict =
        ledger_fail(world->ledger, message.worker, message.ticket, blame, world->now);
    REQUIRE(world, verdict == LEDGER_IGNORED || (task && verdict == LEDGER_RETRY));
}

static void coordinator_receives(struct world *world, struct message message)
{
    struct worker *worker = &world->workers[message.worker];
    const bool is_result = message.news == SUCCEEDED || message.news == FAILED;
    const bool current = is_result && message.ticket == worker->held.ticket;
    struct task *task = current ? at_stake(world, worker) : NULL;
    world->tally->revivals += worker->lost && !worker->buried;
    world->tally->late_successes += worker->lost && task && message.news == SUCCEEDED;
    worker->lost = worker->buried;
    worker->heard_ms = world->now;

    ledger_heard(world->ledger, message.worker, world->now);
    if (message.news == SUCCEEDED)
        enter_success(world, message, task);
    else if (message.news == FAILED)
        enter_failure(world, message, task);
    if (current)
        worker->held.ticket = 0;

    struct assignment held = {0};
    const bool holding = ledger_holding(world->ledger, message.worker, &held);
    REQUIRE(world, held.ticket == worker->held.ticket);
    if (holding && message.news != BUSY && message.ticket < held.ticket) {
        post(world, ORDER, message.worker, held.ticket);
        world->tally->resends++;
    }
}

static void worker_receives(struct world *world, struct message order)
{
    struct worker *worker = &world->workers[order.worker];
    if (worker->dead || world->now < worker->frozen_until_ms || order.ticket <= worker->ticket)
        return;
    REQUIRE(world, worker->state != BUSY);
    worker->state = BUSY;
    worker->ticket = order.ticket;
    worker->finish_ms = world->now + pick(world, chance(world, 5) ? 4000 : 300);
}

/* Delivers about half of what is in flight, in any order. */
static void run_network(struct world *world)
{
    for (size_t left = divide_up(world->message_count, 2); left > 0; left--) {
        const size_t chosen = pick(world, world->message_count);
        const struct message message = world->network[chosen];
        world->network[chosen] = world->network[--world->message_count];
        (message.news == ORDER ? worker_receives : coordinator_receives)(world, message);
    }
}

static void run_worker(struct world *world, uint32_t index)
{
    struct worker *worker = &world->workers[index];
    if (worker->dead && !worker->buried && chance(world, 10))
        lose(world, index, true);
    else if (!worker->lost && world->now - worker->heard_ms > LEASE_MS)
        lose(world, index, false);
    if (worker->dead || world->now < worker->frozen_until_ms)
        return;

    const bool troubled = world->now < TROUBLE_MS;
    const bool finishes = worker->state == BUSY && world->now >= worker->finish_ms;
    if (finishes)
        worker->state = troubled && chance(world, 15) ? FAILED : SUCCEEDED;
    if (finishes || (world->now / STEP_MS + index) % 3 == 0)
        post(world, worker->state, index, worker->ticket);

    if (troubled && chance(world, 2)) {
        worker->frozen_until_ms = world->now + pick(world, 3 * LEASE_MS);
    } else if (troubled && chance(world, 1)) {
        worker->dead = true;
        start_worker(world, worker->role, worker->host);
    }
}

static void upset_a_task(struct world *world)
{
    const uint32_t index = pick(world, world->task_count);
    struct task *task = &world->tasks[index];
    if (task->terms.host != 0 && chance(world, 40)) {
        task->terms.host = 1 + pick(world, world->hosts);
        task->era++;
        REQUIRE(world, ledger_move(world->ledger, index, task->terms.host) ==
                           (is_open(task) ? LEDGER_RETRY : LEDGER_IGNORED));
        world->tally->moves++;
        return;
    }
    const bool blame = may_blame(task) && chance(world, 30);
    REQUIRE(world, ledger_reopen(world->ledger, index, blame) ==
                       (is_open(task) ? LEDGER_IGNORED : LEDGER_RETRY));
    if (is_open(task))
        return;
    task->blames += blame;
    task->openings++;
    world->reopened[task->terms.tier]++;
    world->tally->reopenings++;
}

static bool can_take(const struct world *world, const struct worker *worker,
                     const struct task *task)
{
    for (uint32_t tier = 0; tier < task->terms.tier; tier++)
        if (world->reopened[tier] > 0)
            return false;
    return is_open(task) && !worker->lost && worker->held.ticket == 0 &&
           worker->role == task->terms.role &&
           (task->terms.host == 0 || task->terms.host == worker->host);
}

static bool is_running(const struct world *world, const struct task *task)
{
    for (size_t i = 0; i < world->worker_count; i++)
        if (!world->workers[i].lost && at_stake(world, &world->workers[i]) == task)
            return true;
    return false;
}

/* No task below `end` may be left waiting beside a worker that could take it. */
static void require_none_passed_over(const struct world *world, size_t end)
{
    if (world->task_count > 100)
        return; /* the search is quadratic */
    for (const struct task *task = world->tasks; task < world->tasks + end; task++)
        if (is_open(task) && !is_running(world, task))
            for (size_t i = 0; i < world->worker_count; i++)
                REQUIRE(world, !can_take(world, &world->workers[i], task));
}

static void hand_out_tasks(struct world *world)
{
    struct assignment given;
    while (ledger_assign(world->ledger, world->now, &given)) {
        struct worker *worker = &world->workers[given.worker];
        struct task *task = &world->tasks[given.task];
        REQUIRE(world, can_take(world, worker, task));
        require_none_passed_over(world, given.task);
        world->tally->twins += is_running(world, task);
        task->attempts++;
        worker->last_ticket++;
        REQUIRE(world, given.attempt == task->attempts && given.ticket == worker->last_ticket);
        worker->held = given;
        worker->held_era = task->era;
        post(world, ORDER, given.worker, given.ticket);
    }
    require_none_passed_over(world, world->task_count);
}

static void populate(struct world *world, uint32_t most_workers)
{
    const bool big = most_workers > 100;
    const uint32_t workers = big ? most_workers : ROLES + pick(world, most_workers - ROLES + 1);
    world->hosts = 1 + pick(world, workers / ROLES);
    world->loss_percent = pick(world, 40);
    for (uint32_t i = 0; i < workers; i++)
        start_worker(world, i % ROLES, 1 + i / ROLES % world->hosts);

    for (uint32_t left = workers + pick(world, workers + 4); left > 0; left--) {
        struct task task = {.openings = 1};
        task.terms.role = pick(world, ROLES);
        task.terms.host = chance(world, 50) ? 0 : 1 + pick(world, world->hosts);
        task.terms.tier = pick(world, TIERS);
        task.terms.weight = pick(world, 1000);
        ledger_add_task(world->ledger, task.terms);
        APPEND(world->tasks, world->task_count, task);
    }
}

static void simulate(uint64_t seed, uint32_t most_workers, struct tally *tally)
{
    struct world world = {
        .seed = seed, .random = {seed}, .ledger = ledger_new(STALL_MS), .tally = tally};
    populate(&world, most_workers);
    for (; ledger_open_count(world.ledger) > 0; world.now += STEP_MS) {
        REQUIRE(&world, world.now < DEADLINE_MS);
        for (size_t i = 0; world.now < TROUBLE_MS && i <= world.task_count / 50; i++)
            if (chance(&world, 15))
                upset_a_task(&world);
        ledger_tick(world.ledger, world.now);
        hand_out_tasks(&world);
        for (uint32_t i = 0; i < world.worker_count; i++)
            run_worker(&world, i);
        run_network(&world);
    }

    for (uint32_t i = 0; i < world.task_count; i++) {
        REQUIRE(&world, world.tasks[i].counted == world.tasks[i].openings);
        REQUIRE(&world, ledger_is_done(world.ledger, i));
    }
    for (uint32_t role = 0; role < ROLES; role++)
        REQUIRE(&world, ledger_queued(world.ledger, role) == 0);
    ledger_free(world.ledger);
    free(world.workers);
    free(world.tasks);
    free(world.network);
}

static void simulate_many(uint64_t schedules, uint32_t most_workers)
{
    struct tally tally = {0};
    for (uint64_t seed = 0; seed < schedules; seed++)
        simulate(seed, most_workers, &tally);
    ck_assert_msg(tally.twins && tally.resends && tally.revivals && tally.reopenings &&
                      tally.moves && tally.late_successes,
                  "some kind of trouble never happened");
}

START_TEST(small_jobs_count_every_task_once)
{
    simulate_many(10000, 7);
}
END_TEST

START_TEST(jobs_of_a_thousand_workers_count_every_task_once)
{
    simulate_many(4, 1000);
}
END_TEST

SUITE("ledger_simulation", small_jobs_count_every_task_once,
      jobs_of_a_thousand_workers_count_every_task_once)
