#include "common/hadoop/scheduler.h"

#include "common/base/random.h"
#include "tests/unit/suite.h"

#define MOST_SPLITS 2000
#define MOST_HOSTS 20
#define MOST_COPIES 3

struct cluster {
    size_t count;
    struct holders splits[MOST_SPLITS];
    uint32_t hosts[MOST_SPLITS][MOST_COPIES];
};

static bool holds(struct holders holders, uint32_t host)
{
    for (size_t i = 0; i < holders.count; i++)
        if (holders.hosts[i] == host)
            return true;
    return false;
}

static void add_split(struct cluster *cluster, struct random *random, uint32_t host_count,
                      size_t copies)
{
    uint32_t *hosts = cluster->hosts[cluster->count];
    struct holders holders = {hosts, 0};
    while (holders.count < min_u64(copies, host_count)) {
        const uint32_t host = (uint32_t)random_below(random, host_count);
        if (!holds(holders, host))
            hosts[holders.count++] = host;
    }
    cluster->splits[cluster->count++] = holders;
}

/* TeraScheduler's rule, with everything counted afresh at each step. */
struct plain_schedule {
    const struct cluster *cluster;
    bool assigned[MOST_SPLITS];
    uint32_t waiting[MOST_HOSTS];
    size_t waiting_count;
};

static size_t plain_unassigned(const struct plain_schedule *plain, uint32_t host)
{
    size_t count = 0;
    for (size_t split = 0; split < plain->cluster->count; split++)
        count += !plain->assigned[split] && holds(plain->cluster->splits[split], host);
    return count;
}

static bool plain_assign_one(struct plain_schedule *plain, uint32_t host)
{
    size_t best = 0, fewest = SIZE_MAX;
    for (size_t split = 0; split < plain->cluster->count; split++) {
        size_t rivals = 0;
        for (size_t i = 0; i < plain->waiting_count; i++)
            rivals += holds(plain->cluster->splits[split], plain->waiting[i]);
        if (!plain->assigned[split] && holds(plain->cluster->splits[split], host) &&
            rivals < fewest) {
            best = split;
            fewest = rivals;
        }
    }
    plain->assigned[best] |= fewest != SIZE_MAX;
    return fewest != SIZE_MAX;
}

static void plain_order(const struct cluster *cluster, uint32_t slots, uint32_t *order)
{
    struct plain_schedule plain = {.cluster = cluster};
    for (size_t split = 0; split < cluster->count; split++)
        for (size_t i = 0; i < cluster->splits[split].count; i++)
            if (!holds((struct holders){plain.waiting, plain.waiting_count},
                       cluster->hosts[split][i]))
                plain.waiting[plain.waiting_count++] = cluster->hosts[split][i];

    for (size_t left = cluster->count; plain.waiting_count > 0;) {
        size_t best = 0;
        for (size_t i = 0; i < plain.waiting_count; i++)
            if (plain_unassigned(&plain, plain.waiting[i]) <
                plain_unassigned(&plain, plain.waiting[best]))
                best = i;
        const uint32_t host = plain.waiting[best];
        for (plain.waiting_count--; best < plain.waiting_count; best++)
            plain.waiting[best] = plain.waiting[best + 1];
        uint64_t quota = slots;
        if (plain.waiting_count > 0)
            quota = min_u64(slots, divide_up(left, plain.waiting_count));
        for (; quota > 0 && plain_assign_one(&plain, host); quota--)
            left--;
    }
    for (uint32_t split = 0; split < cluster->count; split++)
        if (plain.assigned[split])
            *order++ = split;
    for (uint32_t split = (uint32_t)cluster->count; split-- > 0;)
        if (!plain.assigned[split])
            *order++ = split;
}

START_TEST(one_host_takes_its_slots_and_the_rest_go_backwards)
{
    struct cluster cluster = {0};
    while (cluster.count < 15)
        add_split(&cluster, &(struct random){0}, 1, 1);
    const uint32_t expected[] = {0, 1, 2, 3, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4};
    uint32_t order[15];
    tera_schedule(cluster.splits, 15, 4, order);
    ck_assert_mem_eq(order, expected, sizeof expected);
}
END_TEST

START_TEST(tera_order_matches_the_plain_rule)
{
    struct random random = {1};
    for (int round = 0; round < 500; round++) {
        struct cluster cluster = {0};
        const uint32_t host_count = 1 + (uint32_t)random_below(&random, 8);
        const uint32_t slots = 1 + (uint32_t)random_below(&random, 5);
        for (size_t count = random_below(&random, 40); cluster.count < count;)
            add_split(&cluster, &random, host_count, random_below(&random, MOST_COPIES + 1));
        uint32_t order[40] = {0}, expected[40] = {0};
        tera_schedule(cluster.splits, cluster.count, slots, order);
        plain_order(&cluster, slots, expected);
        ck_assert_mem_eq(order, expected, sizeof order);
    }
}
END_TEST

START_TEST(splits_go_to_holders_and_loads_end_within_a_split_of_the_mean)
{
    struct random random = {2};
    for (int round = 0; round < 60; round++) {
        struct cluster cluster = {0};
        const uint32_t host_count = 1 + round % MOST_HOSTS;
        uint64_t sizes[MOST_SPLITS], total = 0;
        for (size_t i = 0; i < MOST_SPLITS; i++) {
            add_split(&cluster, &random, host_count, random_below(&random, MOST_COPIES + 1));
            sizes[i] = round % 2 ? 1000 : random_below(&random, 1001);
            total += sizes[i];
        }
        uint32_t host_of[MOST_SPLITS];
        schedule_splits(cluster.splits, sizes, MOST_SPLITS, host_count, host_of);

        uint64_t loads[MOST_HOSTS] = {0}, heaviest = 0;
        for (size_t i = 0; i < MOST_SPLITS; i++) {
            if (host_of[i] >= host_count ||
                (cluster.splits[i].count > 0 && !holds(cluster.splits[i], host_of[i])))
                ck_abort_msg("split %zu went to a host without it", i);
            loads[host_of[i]] += sizes[i];
            heaviest = max_u64(heaviest, loads[host_of[i]]);
        }
        ck_assert_uint_le(heaviest, total / host_count + 1000);
    }
}
END_TEST

START_TEST(an_early_choice_is_undone_when_it_overloads_a_host)
{
    const struct holders first = {(uint32_t[]){0, 1}, 2}, second = {(uint32_t[]){0, 2}, 2};
    const struct holders splits[] = {first, second, {(uint32_t[]){2}, 1}};
    uint32_t host_of[3];
    schedule_splits(splits, (uint64_t[]){10, 10, 10}, 3, 3, host_of);
    ck_assert_mem_eq(host_of, ((uint32_t[]){1, 0, 2}), sizeof host_of);
}
END_TEST

SUITE("scheduler", one_host_takes_its_slots_and_the_rest_go_backwards,
      tera_order_matches_the_plain_rule,
      splits_go_to_holders_and_loads_end_within_a_split_of_the_mean,
      an_early_choice_is_undone_when_it_overloads_a_host)
