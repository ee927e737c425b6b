#include "launch/planner.h"
#include "tests/unit/sandbox.h"

static struct request random_request(struct random *random)
{
    return (struct request){
        .job = {.kind = random_below(random, 2) ? JOB_SORT : JOB_COUNT,
                .compress_scratch = random_below(random, 2),
                .id = "j",
                .parts = 1},
        .resources = {.memory_bytes =
                          64 * MIB + random_below(random, MIB << random_below(random, 20)),
                      .cores = 1 + (uint32_t)random_below(random, 1u << random_below(random, 9))}};
}

START_TEST(the_buffers_of_all_workers_fit_in_the_budget)
{
    for (uint64_t seed = 0; seed < 20000; seed++) {
        struct random random = {seed};
        const struct request request = random_request(&random);
        const struct budget budget = plan_budget(&request.resources);
        const uint64_t input = random_below(&random, 1ull << random_below(&random, 48));
        const struct plan plan =
            plan_job(&request, &budget,
                     (struct workload){
                         .input_bytes = input, .is_guess = seed % 2, .mappers = budget.mappers});

        const uint64_t mapper = plan.run_bytes * (request.job.compress_scratch ? 3 : 1) +
                                (job_combines(&request.job) ? plan.table_bytes : 0);
        const uint64_t reducer = plan.sort_bytes + plan.credit_bytes;
        const uint64_t peak =
            max_u64(max_u64(mapper * budget.mappers, reducer * budget.reducers), plan.sample_bytes);
        const uint64_t processes = (8 + budget.mappers + budget.reducers) * MIB;
        if (peak + processes > request.resources.memory_bytes)
            ck_abort_msg("seed %d: the plan needs too much", (int)seed);
        if (budget.mappers == 0 || budget.mappers > request.resources.cores)
            ck_abort_msg("seed %d: %u mappers", (int)seed, budget.mappers);
    }
}
END_TEST

START_TEST(stages_accept_every_plan_however_it_is_tuned)
{
    for (uint64_t seed = 0; seed < 2000; seed++) {
        struct random random = {seed};
        struct request request = random_request(&random);
        uint64_t *tuning = (uint64_t *)&request.resources.tuning;
        tuning[seed % (sizeof(struct plan) / sizeof *tuning)] = random_next(&random) >> seed % 64;
        const struct budget budget = plan_budget(&request.resources);
        struct message message = {.type = MESSAGE_JOB, .job = request.job};
        message.job.plan =
            plan_job(&request, &budget,
                     (struct workload){.input_bytes = random_below(&random, 1ull << seed % 51),
                                       .mappers = 1});

        struct arena arena = {0};
        struct buffer packed = {0};
        wire_pack(&message_wire, &message, &packed);
        if (!message_unpack(buffer_bytes(&packed), &arena, &message, &(struct error){0}))
            ck_abort_msg("seed %d", (int)seed);
        buffer_free(&packed);
        arena_free(&arena);
    }
}
END_TEST

START_TEST(a_tiny_input_gets_one_worker_of_each_kind_unless_more_are_asked_for)
{
    struct request request = {.resources = {.memory_bytes = GIB, .cores = 8, .reducers = 3}};
    const struct budget budget = plan_budget(&request.resources);
    ck_assert(plan_is_tiny(&request.resources, KIB) && !plan_is_tiny(&request.resources, GIB));
    const struct staff tiny = plan_staff(&request, &budget, SIZE_TINY);
    const struct staff large = plan_staff(&request, &budget, SIZE_LARGE);
    ck_assert(tiny.counts[ROLE_MAPPER] == 1 && tiny.counts[ROLE_SAMPLER] == 0);
    ck_assert(large.counts[ROLE_MAPPER] == 8 && large.counts[ROLE_SAMPLER] == 1);
    ck_assert(tiny.counts[ROLE_REDUCER] == 3 && large.counts[ROLE_REDUCER] == 3);
}
END_TEST

SUITE("planner", the_buffers_of_all_workers_fit_in_the_budget,
      stages_accept_every_plan_however_it_is_tuned,
      a_tiny_input_gets_one_worker_of_each_kind_unless_more_are_asked_for)
