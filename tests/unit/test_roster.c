#include "launch/coordinator/roster.h"
#include "tests/unit/suite.h"

static struct status broker_status(const char *host, const char *site, const char *endpoint)
{
    return (struct status){
        .role = ROLE_BROKER, .host = host, .site = site, .broker = {endpoint, endpoint}};
}

START_TEST(workers_are_found_by_name_and_counted_while_present)
{
    struct job job = {0};
    struct roster roster;
    roster_init(&roster, &job);
    struct worker *first = roster_add(&roster, "1", &(struct status){ROLE_MAPPER, .host = "a"});
    struct worker *second = roster_add(&roster, "2", &(struct status){ROLE_MAPPER, .host = "b"});
    roster_add(&roster, "3", &(struct status){ROLE_REDUCER, .host = "a"});
    ck_assert(roster_find(&roster, "1") == first && !roster_find(&roster, "4"));
    ck_assert(second->number == 1 && second->host == 2 && job.host_count == 2);
    ck_assert(roster_count(&roster, ROLE_MAPPER, 0) == 2 &&
              roster_count(&roster, ROLE_MAPPER, 1) == 1);

    first->presence = second->presence = SILENT;
    ck_assert_uint_eq(roster_count(&roster, ROLE_MAPPER, 0), 0);
    ck_assert(roster_host_is_present(&roster, 1) && !roster_host_is_present(&roster, 2));
    roster_free(&roster);
}
END_TEST

START_TEST(a_site_has_one_broker_until_that_falls_silent)
{
    struct job job = {0};
    struct roster roster;
    roster_init(&roster, &job);
    const struct status old = broker_status("a", "site", "ipc://old");
    const struct status new = broker_status("a", "site", "ipc://new");
    struct worker *first = roster_add(&roster, "1", &old);
    struct worker *second = roster_add(&roster, "2", &new);

    ck_assert(roster_offer_broker(&roster, first, &old, 0));
    ck_assert(!roster_offer_broker(&roster, first, &old, 0));
    ck_assert(!roster_offer_broker(&roster, second, &new, HEARTBEAT_MS));
    ck_assert(roster_offer_broker(&roster, second, &new, 60000));
    ck_assert(job.site_count == 1 && strcmp(job.sites[0].broker.push, "ipc://new") == 0);
    ck_assert_uint_eq(roster_withdraw_broker(&roster, first), 0);
    ck_assert(roster_withdraw_broker(&roster, second) == 1 && !job.sites[0].broker.push);
    roster_free(&roster);
}
END_TEST

START_TEST(the_nearest_site_is_on_the_host_unless_that_is_lost)
{
    struct job job = {0};
    struct roster roster;
    roster_init(&roster, &job);
    ck_assert_uint_eq(roster_site_near(&roster, 1), 0);
    const char *const names[] = {"a", "b", "c"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct status status = broker_status(names[i], names[i], "ipc://broker");
        roster_offer_broker(&roster, roster_add(&roster, names[i], &status), &status, 0);
    }
    for (uint32_t host = 1; host <= 3; host++)
        ck_assert_uint_eq(roster_site_near(&roster, host), host);
    job.sites[0].lost = job.sites[1].lost = true;
    ck_assert_uint_eq(roster_site_near(&roster, 2), 3);
    roster_free(&roster);
}
END_TEST

SUITE("roster", workers_are_found_by_name_and_counted_while_present,
      a_site_has_one_broker_until_that_falls_silent,
      the_nearest_site_is_on_the_host_unless_that_is_lost)
