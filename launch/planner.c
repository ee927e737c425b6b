#include "launch/planner.h"

#define LEAST_MEMORY_BYTES (60 * MIB)

/* Measured as proportional set size: the libraries, then each process before it has any work. */
#define SHARED_BYTES (10 * MIB)
#define PROCESS_BYTES (3 * MIB / 2)
#define SINGLE_PROCESSES 4

/* A worker's chunks, cuts, trie and index, beside the buffers that are planned here. */
#define WORKER_TOOLS_BYTES (3 * MIB)
#define RECORDS_HELD 4 /* in them, which matters when the cuts show that records are huge */
#define LEAST_WORKER_BYTES (8 * MIB)

#define TINY_INPUT_BYTES (256 * KIB)

/* Sorting costs the same from 1 to 2 MB, 40% more at 4 MB, and three times as much at 32 MB. */
#define BUCKET_BYTES (5 * MIB / 2)
#define MOST_SORT_BYTES (96 * MIB)

/* Blocks number runs times buckets, and each costs a read. */
#define MOST_CUTS 2047
#define LEAST_BLOCK_BYTES (8 * KIB)
#define WANTED_RUNS 24
#define MOST_RUN_BYTES (256 * MIB)

#define MOST_SPLITS 4096
#define MOST_SPLIT_BYTES GIB
#define COMBINED_PIPE_SPLIT_BYTES (128 * MIB)
#define MOST_TABLE_BYTES (256 * MIB)
#define MOST_SAMPLE_BYTES (64 * MIB)
#define TASK_BYTES (8 * MIB)
#define MOST_CREDIT_BYTES (4 * MIB)

struct budget plan_budget(const struct request_resources *resources)
{
    /* The page cache is what makes the sort fast, so by default it keeps most of the memory. */
    const uint64_t memory =
        max_u64(resources->memory_bytes ? resources->memory_bytes : machine_memory_bytes() / 4,
                LEAST_MEMORY_BYTES);
    const uint32_t cores = resources->cores ? resources->cores : machine_cores();
    const uint64_t affordable = (memory - SHARED_BYTES - SINGLE_PROCESSES * PROCESS_BYTES) /
                                (2 * PROCESS_BYTES + WORKER_TOOLS_BYTES + LEAST_WORKER_BYTES);
    const uint32_t workers = (uint32_t)clamp_u64(cores, 1, affordable);
    return (struct budget){.memory_bytes = memory,
                           .mappers = resources->mappers ? resources->mappers : workers,
                           .reducers = resources->reducers ? resources->reducers : workers,
                           .cores = workers};
}

bool plan_is_tiny(const struct request_resources *resources, uint64_t input_bytes)
{
    return input_bytes <
           (resources->tuning.bucket_bytes ? resources->tuning.bucket_bytes : TINY_INPUT_BYTES);
}

struct staff plan_staff(const struct request *request, const struct budget *budget,
                        enum input_size size)
{
    const struct job *job = &request->job;
    const uint32_t mappers = size == SIZE_LARGE || request->resources.mappers ? budget->mappers : 1;
    const uint32_t reducers =
        size == SIZE_LARGE || request->resources.reducers ? budget->reducers : 1;
    switch (job->kind) {
    case JOB_SORT:
    case JOB_COUNT:
        return (struct staff){{[ROLE_SPLITTER] = 1,
                               [ROLE_SAMPLER] = size != SIZE_TINY ||
                                                job->sampler.kind != SAMPLER_DEFAULT ||
                                                request->inputs.partition_file,
                               [ROLE_MAPPER] = mappers,
                               [ROLE_BROKER] = 1,
                               [ROLE_REDUCER] = reducers,
                               [ROLE_VALIDATOR] = 1}};
    case JOB_MERGE:
        return (struct staff){{[ROLE_SPLITTER] = 1, [ROLE_BROKER] = 1, [ROLE_REDUCER] = reducers}};
    case JOB_SAMPLE:
        return (struct staff){{[ROLE_SPLITTER] = 1, [ROLE_SAMPLER] = 1}};
    case JOB_GENERATE:
        return (struct staff){
            {[ROLE_MAPPER] = mappers, [ROLE_BROKER] = job->output_codec != CODEC_NONE}};
    default:
        return (struct staff){
            {[ROLE_SPLITTER] = 1,
             [ROLE_BROKER] = job->kind == JOB_TERAVALIDATE || size == SIZE_UNKNOWN,
             [ROLE_VALIDATOR] = size == SIZE_LARGE ? budget->cores : 1}};
    }
}

static uint64_t share_of(const struct budget *budget, uint32_t workers, uint64_t prefix_bytes)
{
    const uint64_t fixed = SHARED_BYTES +
                           workers * (WORKER_TOOLS_BYTES + RECORDS_HELD * prefix_bytes) +
                           (SINGLE_PROCESSES + budget->mappers + budget->reducers) *
                               (PROCESS_BYTES + 2 * prefix_bytes);
    return max_u64((budget->memory_bytes - min_u64(fixed, budget->memory_bytes)) / workers,
                   4 * MIB);
}

static uint64_t tuned(uint64_t by_user, uint64_t planned, uint64_t most)
{
    return clamp_u64(by_user ? by_user : planned, 1, most);
}

struct plan plan_job(const struct request *request, const struct budget *budget,
                     struct workload workload)
{
    const struct job *job = &request->job;
    const struct plan *tuning = &request->resources.tuning;
    const uint64_t input = workload.input_bytes;
    const uint64_t share = share_of(budget, (uint32_t)max_u64(budget->mappers, budget->reducers),
                                    workload.prefix_bytes);
    struct plan plan;

    /* A reducer that partitions again holds a block and a run; compression holds each twice more.
     */
    const uint64_t wanted_run =
        max_u64(input / max_u64(WANTED_RUNS, 4 * (uint64_t)workload.mappers),
                min_u64(2 * input + 64 * KIB, 2 * MIB));
    plan.run_bytes =
        tuned(tuning->run_bytes, min_u64(wanted_run, share / (job->compress_scratch ? 6 : 3)),
              MOST_RUN_BYTES);

    /* A split fills whole runs, less their half-used pages. A combiner wants few, large splits. */
    const uint64_t fill = plan.run_bytes * 3 / 4 + 1;
    uint64_t split = fill * max_u64(divide_up(input / MOST_SPLITS, fill), 1);
    if (job_combines(job))
        split = max_u64(split, workload.is_guess ? COMBINED_PIPE_SPLIT_BYTES
                                                 : divide_up(input, workload.mappers));
    plan.split_bytes = tuned(tuning->split_bytes, split, MOST_SPLIT_BYTES);

    const uint64_t beside_run =
        share - min_u64(share, plan.run_bytes * (job->compress_scratch ? 3 : 1));
    plan.table_bytes =
        tuned(tuning->table_bytes, min_u64(beside_run, 16 * input + 64 * KIB), MOST_TABLE_BYTES);
    plan.sample_bytes = tuned(tuning->sample_bytes, share_of(budget, 1, workload.prefix_bytes) / 2,
                              MOST_SAMPLE_BYTES);
    plan.credit_bytes = tuned(tuning->credit_bytes, min_u64(share / 8, MOST_CREDIT_BYTES), GIB);
    plan.sort_bytes = tuned(tuning->sort_bytes, min_u64(share - share / 4, MOST_SORT_BYTES), GIB);
    plan.bucket_bytes = tuned(
        tuning->bucket_bytes,
        clamp_u64(input / (8 * (uint64_t)budget->reducers), TINY_INPUT_BYTES / 2, BUCKET_BYTES),
        GIB);
    plan.task_bytes = tuned(tuning->task_bytes, TASK_BYTES, GIB);
    plan.most_cuts =
        tuned(tuning->most_cuts, clamp_u64(plan.run_bytes / LEAST_BLOCK_BYTES, 15, MOST_CUTS),
              CUT_LIMIT - PART_LIMIT);
    return plan;
}
