#include "launch/coordinator/ledger.h"
#include "tests/unit/suite.h"

#define STALL_MS 1000

/* Workers of role 0, each on a host of its own, and tasks that any of them can take. */
static struct ledger *ledger_with(uint32_t workers, uint32_t tasks)
{
    struct ledger *ledger = ledger_new(STALL_MS);
    for (uint32_t i = 0; i < workers; i++)
        ck_assert_uint_eq(ledger_add_worker(ledger, 0, i + 1, 0), i);
    for (uint32_t i = 0; i < tasks; i++)
        ck_assert_uint_eq(ledger_add_task(ledger, (struct ledger_task){.weight = 999}), i);
    return ledger;
}

static struct assignment expect(struct ledger *ledger, uint64_t now, uint32_t task)
{
    struct assignment given;
    ck_assert(ledger_assign(ledger, now, &given));
    ck_assert_uint_eq(given.task, task);
    return given;
}

static bool is_quiet(struct ledger *ledger)
{
    struct assignment given;
    return !ledger_assign(ledger, 0, &given);
}

static enum ledger_verdict succeed(struct ledger *ledger, struct assignment given, uint64_t now)
{
    return ledger_succeed(ledger, given.worker, given.ticket, now);
}

static enum ledger_verdict give_up(struct ledger *ledger, struct assignment given, bool blame)
{
    return ledger_fail(ledger, given.worker, given.ticket, blame, 0);
}

START_TEST(a_task_counts_once_however_often_it_is_reported)
{
    struct ledger *ledger = ledger_with(1, 2);
    const struct assignment first = expect(ledger, 0, 0);
    ck_assert(first.attempt == 1 && first.ticket == 1 && is_quiet(ledger));
    ck_assert_int_eq(succeed(ledger, first, 1), LEDGER_ACCEPTED);
    ck_assert_int_eq(succeed(ledger, first, 1), LEDGER_IGNORED);

    struct assignment held;
    ck_assert(!ledger_holding(ledger, 0, &held));
    expect(ledger, 1, 1);
    ck_assert_int_eq(succeed(ledger, first, 2), LEDGER_IGNORED);
    ck_assert_int_eq(give_up(ledger, first, true), LEDGER_IGNORED);
    ck_assert(ledger_holding(ledger, 0, &held) && held.task == 1 && held.ticket == 2);
    ck_assert(ledger_is_done(ledger, 0) && !ledger_is_done(ledger, 1));
    ck_assert_uint_eq(ledger_open_count(ledger), 1);
    ledger_free(ledger);
}
END_TEST

START_TEST(tasks_wait_for_their_role_and_host)
{
    struct ledger *ledger = ledger_with(2, 0);
    ledger_add_task(ledger, (struct ledger_task){.role = 3});
    ledger_add_task(ledger, (struct ledger_task){.host = 2});
    ledger_add_task(ledger, (struct ledger_task){.host = 2});
    ledger_add_task(ledger, (struct ledger_task){0});
    ck_assert_uint_eq(expect(ledger, 0, 1).worker, 1);
    ck_assert_uint_eq(expect(ledger, 0, 3).worker, 0);

    uint32_t role, host;
    ck_assert(ledger_starved(ledger, &role, &host) && role == 3 && host == 0);
    ledger_add_worker(ledger, 3, 1, 0);
    ck_assert(!ledger_starved(ledger, &role, &host));
    ledger_lose(ledger, 1, false);
    ck_assert(ledger_starved(ledger, &role, &host) && role == 0 && host == 2);
    ck_assert_uint_eq(ledger_queued(ledger, 0), 2);
    ledger_free(ledger);
}
END_TEST

START_TEST(the_fourth_blamed_failure_exhausts)
{
    struct ledger *ledger = ledger_with(2, 1);
    for (int i = 0; i < 10; i++)
        ck_assert_int_eq(give_up(ledger, expect(ledger, 0, 0), false), LEDGER_RETRY);
    ck_assert_int_eq(give_up(ledger, expect(ledger, 0, 0), true), LEDGER_RETRY);
    const uint32_t dead = expect(ledger, 0, 0).worker;
    ck_assert_int_eq(ledger_lose(ledger, dead, false), LEDGER_RETRY);
    ck_assert_int_eq(ledger_lose(ledger, dead, true), LEDGER_IGNORED);
    ledger_heard(ledger, dead, 0);
    ck_assert_int_eq(succeed(ledger, expect(ledger, 0, 0), 0), LEDGER_ACCEPTED);
    ck_assert_int_eq(ledger_reopen(ledger, 0, true), LEDGER_RETRY);
    ck_assert_int_eq(give_up(ledger, expect(ledger, 0, 0), true), LEDGER_EXHAUSTED);
    ck_assert(is_quiet(ledger) && !ledger_is_done(ledger, 0));
    ledger_free(ledger);
}
END_TEST

START_TEST(a_revived_worker_is_refunded_and_keeps_its_task)
{
    struct ledger *ledger = ledger_with(1, 1);
    const struct assignment given = expect(ledger, 0, 0);
    for (int i = 0; i < 10; i++) {
        ck_assert_int_eq(ledger_lose(ledger, 0, false), LEDGER_RETRY);
        ledger_heard(ledger, 0, 0);
        ck_assert_uint_eq(ledger_queued(ledger, 0), 0);
    }
    ledger_lose(ledger, 0, true);
    ck_assert_int_eq(succeed(ledger, given, 0), LEDGER_ACCEPTED);
    ledger_add_task(ledger, (struct ledger_task){0});
    ck_assert(is_quiet(ledger));
    ledger_free(ledger);
}
END_TEST

START_TEST(a_silent_worker_draws_a_twin_and_returns_harmlessly)
{
    struct ledger *ledger = ledger_with(2, 1);
    const struct assignment first = expect(ledger, 0, 0);
    ledger_tick(ledger, STALL_MS - 1);
    ck_assert(is_quiet(ledger));
    ledger_tick(ledger, STALL_MS);
    const struct assignment twin = expect(ledger, STALL_MS, 0);
    ck_assert_int_eq(succeed(ledger, twin, STALL_MS), LEDGER_ACCEPTED);
    ck_assert_int_eq(succeed(ledger, first, STALL_MS), LEDGER_IGNORED);
    ck_assert_uint_eq(ledger_accepted_attempt(ledger, 0), 2);
    struct assignment held;
    ck_assert(!ledger_holding(ledger, first.worker, &held));
    ledger_free(ledger);
}
END_TEST

START_TEST(slowness_is_judged_by_weight_and_the_pace_of_the_role)
{
    struct ledger *ledger = ledger_with(2, 1);
    succeed(ledger, expect(ledger, 0, 0), 500);
    ledger_add_task(ledger, (struct ledger_task){.weight = 3999});
    const struct assignment slow = expect(ledger, 500, 1);
    ledger_heard(ledger, slow.worker, 20400);
    ledger_tick(ledger, 20400);
    ck_assert(is_quiet(ledger));
    ledger_tick(ledger, 20600);
    ck_assert_int_eq(give_up(ledger, expect(ledger, 20600, 1), true), LEDGER_IGNORED);
    ledger_free(ledger);
}
END_TEST

static bool draws_a_twin(struct ledger *ledger, uint32_t task, uint64_t now)
{
    struct assignment twin;
    ledger_heard(ledger, 0, now);
    ledger_heard(ledger, 1, now);
    ledger_tick(ledger, now);
    return ledger_assign(ledger, now, &twin) && twin.task == task;
}

START_TEST(a_task_of_no_weight_is_never_slow_and_leaves_the_presumed_pace_alone)
{
    struct ledger *ledger = ledger_with(2, 0);
    const uint64_t later = 1000 * STALL_MS;
    const struct assignment weightless =
        expect(ledger, 0, ledger_add_task(ledger, (struct ledger_task){0}));
    ck_assert(!draws_a_twin(ledger, 0, later));
    succeed(ledger, weightless, later);

    /* One second's work at 50 MB/s is slow after ten. */
    expect(ledger, later, ledger_add_task(ledger, (struct ledger_task){.weight = 50000000}));
    ck_assert(!draws_a_twin(ledger, 1, later + 9900) && draws_a_twin(ledger, 1, later + 10100));
    ledger_free(ledger);
}
END_TEST

START_TEST(a_hard_task_draws_few_twins)
{
    enum {
        WORKERS = 20
    };
    struct ledger *ledger = ledger_with(WORKERS, 1);
    struct assignment latest = {0};
    for (uint64_t now = 0; now < 500 * STALL_MS; now += 100) {
        for (uint32_t worker = 0; worker < WORKERS; worker++)
            ledger_heard(ledger, worker, now);
        ledger_tick(ledger, now);
        ledger_assign(ledger, now, &latest);
    }
    ck_assert_uint_eq(latest.attempt, 4);
    ledger_free(ledger);
}
END_TEST

START_TEST(a_task_that_cannot_be_replayed_runs_once)
{
    struct ledger *ledger = ledger_with(5, 0);
    struct assignment given[4];
    for (uint32_t i = 0; i < 4; i++)
        given[i] = expect(ledger, 0, ledger_add_task(ledger, (struct ledger_task){.once = true}));
    ledger_tick(ledger, 100 * STALL_MS);
    ck_assert_int_eq(give_up(ledger, given[0], false), LEDGER_EXHAUSTED);
    ck_assert_int_eq(ledger_lose(ledger, given[1].worker, true), LEDGER_EXHAUSTED);
    ck_assert_int_eq(ledger_move(ledger, 2, 5), LEDGER_EXHAUSTED);
    ck_assert_int_eq(succeed(ledger, given[3], 0), LEDGER_ACCEPTED);
    ck_assert_int_eq(ledger_reopen(ledger, 3, false), LEDGER_EXHAUSTED);
    ck_assert(is_quiet(ledger));
    ledger_free(ledger);
}
END_TEST

START_TEST(a_reopened_task_holds_back_higher_tiers_and_disowns_old_attempts)
{
    struct ledger *ledger = ledger_with(3, 1);
    const struct assignment old = expect(ledger, 0, 0);
    ledger_tick(ledger, STALL_MS);
    succeed(ledger, expect(ledger, STALL_MS, 0), STALL_MS);
    ledger_add_task(ledger, (struct ledger_task){.tier = 1});
    ledger_add_task(ledger, (struct ledger_task){.tier = 0});
    ck_assert_int_eq(ledger_reopen(ledger, 0, false), LEDGER_RETRY);
    ck_assert_int_eq(ledger_reopen(ledger, 0, true), LEDGER_IGNORED);
    ck_assert_int_eq(succeed(ledger, old, STALL_MS), LEDGER_IGNORED);

    const struct assignment again = expect(ledger, STALL_MS, 0);
    expect(ledger, STALL_MS, 2);
    ck_assert(is_quiet(ledger));
    ck_assert_int_eq(succeed(ledger, again, STALL_MS), LEDGER_ACCEPTED);
    expect(ledger, STALL_MS, 1);
    ledger_free(ledger);
}
END_TEST

START_TEST(a_task_restarted_while_it_runs_holds_back_higher_tiers)
{
    struct ledger *ledger = ledger_with(3, 1);
    const struct assignment old = expect(ledger, 0, 0);
    ledger_add_task(ledger, (struct ledger_task){.tier = 1});
    ck_assert_int_eq(ledger_restart(ledger, 0), LEDGER_RETRY);
    ck_assert_int_eq(ledger_restart(ledger, 0), LEDGER_RETRY);
    ck_assert_uint_eq(ledger_open_count(ledger), 2);
    ck_assert_int_eq(succeed(ledger, old, 0), LEDGER_IGNORED);

    const struct assignment again = expect(ledger, 0, 0);
    ck_assert(is_quiet(ledger));
    ck_assert_int_eq(succeed(ledger, again, 0), LEDGER_ACCEPTED);
    expect(ledger, 0, 1);
    ledger_free(ledger);
}
END_TEST

START_TEST(a_moved_task_counts_only_on_its_new_host)
{
    struct ledger *ledger = ledger_with(2, 0);
    const struct assignment old =
        expect(ledger, 0, ledger_add_task(ledger, (struct ledger_task){.host = 1}));
    ck_assert_int_eq(ledger_move(ledger, 0, 2), LEDGER_RETRY);
    ck_assert(!ledger_attempt_counts(ledger, old.worker));
    ck_assert_int_eq(succeed(ledger, old, 0), LEDGER_IGNORED);
    const struct assignment moved = expect(ledger, 0, 0);
    ck_assert(moved.worker == 1 && ledger_attempt_counts(ledger, moved.worker));
    ck_assert_int_eq(succeed(ledger, moved, 0), LEDGER_ACCEPTED);
    ledger_free(ledger);
}
END_TEST

SUITE("ledger", a_task_counts_once_however_often_it_is_reported, tasks_wait_for_their_role_and_host,
      the_fourth_blamed_failure_exhausts, a_revived_worker_is_refunded_and_keeps_its_task,
      a_silent_worker_draws_a_twin_and_returns_harmlessly,
      slowness_is_judged_by_weight_and_the_pace_of_the_role,
      a_task_of_no_weight_is_never_slow_and_leaves_the_presumed_pace_alone,
      a_hard_task_draws_few_twins, a_task_that_cannot_be_replayed_runs_once,
      a_reopened_task_holds_back_higher_tiers_and_disowns_old_attempts,
      a_task_restarted_while_it_runs_holds_back_higher_tiers,
      a_moved_task_counts_only_on_its_new_host)
