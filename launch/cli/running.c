/* The topics that say how a job runs, and leave its result alone. */
#include "launch/cli/topics.h"

#include "launch/cli/values.h"

#define WORKER_LIMIT 1024
#define HOST_LIMIT 100000
#define SECONDS_LIMIT 1000000
#define DEFAULT_WAIT_S 60
#define DEFAULT_LEASE_S 10

#define TUNABLES "split|run|table|sample|bucket|sort|task|credit|cuts"

static bool read_tuning(const struct use *use, struct plan *plan, struct error *err)
{
    uint64_t *const fields[] = {&plan->split_bytes,  &plan->run_bytes,    &plan->table_bytes,
                                &plan->sample_bytes, &plan->bucket_bytes, &plan->sort_bytes,
                                &plan->task_bytes,   &plan->credit_bytes, &plan->most_cuts};
    struct bytes name;
    const char *value;
    unsigned index;
    if (!value_pair(use->value, &name, &value) || !value_choice(name, TUNABLES, &index))
        return use_refuse(use, "NAME=VALUE, where NAME is " TUNABLES, err);
    if (!value_size(value, 1, fields[index]) || *fields[index] == 0)
        return use_refuse(use, "a value from 1, such as 4096 or 2M", err);
    return true;
}

/* As in GNU sort, the largest of several sizes counts. */
static bool read_memory(const struct use *use, uint64_t *memory_bytes, struct error *err)
{
    uint64_t bytes;
    if (!value_memory(use->value, machine_memory_bytes(), &bytes))
        return use_refuse(use, "a size such as 512M, 2G or 50%", err);

    /* -S 0 asks for the least, whereas a zero would leave the choice to the planner. */
    *memory_bytes = max_u64(*memory_bytes, max_u64(bytes, 1));
    return true;
}

bool topic_resources(const struct arguments *args, struct request_resources *resources,
                     struct error *err)
{
    FOR_EACH (use, args) {
        if (use->option == OPTION_MEMORY && !read_memory(use, &resources->memory_bytes, err))
            return false;
        if (use->option == OPTION_TUNE && !read_tuning(use, &resources->tuning, err))
            return false;
        if (use->option == OPTION_SCRATCH && use->value[0] != '\0')
            path_list_add(&resources->scratch, args->arena, use->value);
    }

    uint64_t cores = 0, ignored;
    if (!arguments_u64(args, OPTION_PARALLEL, 1, UINT64_MAX, &cores, err))
        return false;
    resources->cores = (uint32_t)min_u64(cores, WORKER_LIMIT);
    return arguments_u32(args, OPTION_MAPPERS, 1, WORKER_LIMIT, &resources->mappers, err) &&
           arguments_u32(args, OPTION_REDUCERS, 1, WORKER_LIMIT, &resources->reducers, err) &&
           arguments_u64(args, OPTION_BATCH_SIZE, 2, UINT64_MAX, &ignored, err);
}

static bool read_stage_command(const struct use *use, const char **stage_commands,
                               struct error *err)
{
    struct bytes name;
    const char *command;
    unsigned role;
    if (!value_pair(use->value, &name, &command) || !value_choice(name, STAGE_NAMES, &role) ||
        command[0] == '\0')
        return use_refuse(use, "NAME=COMMAND, where NAME is " STAGE_NAMES, err);
    stage_commands[role] = command;
    return true;
}

static bool read_deployment(const struct arguments *args, struct request_deployment *deployment,
                            struct error *err)
{
    *deployment = (struct request_deployment){
        .listen = arguments_text_or(args, OPTION_LISTEN, "TERAPIPE_LISTEN"),
        .key_path = arguments_text_or(args, OPTION_KEY_FILE, "TERAPIPE_KEY_FILE"),
        .wait_s = DEFAULT_WAIT_S,
        .lease_s = DEFAULT_LEASE_S,
    };
    FOR_EACH (use, args) {
        if (use->option == OPTION_STAGE &&
            !read_stage_command(use, deployment->stage_commands, err))
            return false;
    }
    if (!arguments_u32(args, OPTION_LOCAL_DISKS, 1, HOST_LIMIT, &deployment->local_disks, err) ||
        !arguments_u32(args, OPTION_WAIT, 1, SECONDS_LIMIT, &deployment->wait_s, err) ||
        !arguments_u32(args, OPTION_LEASE, 1, SECONDS_LIMIT, &deployment->lease_s, err))
        return false;

    if (deployment->listen)
        return arguments_forbid(args, OPTIONS(OPTION_STAGE),
                                "cannot be used with --listen, which starts no stage", err);
    return arguments_forbid(args, OPTIONS(OPTION_LOCAL_DISKS, OPTION_TRUSTED_NETWORK),
                            "needs --listen", err);
}

static struct request_watching read_watching(const struct arguments *args)
{
    struct request_watching watching = {
        .verbose = arguments_have(args, OPTION_VERBOSE),
        .stats = command_in(args->command, IN_HADOOP)
                     ? !arguments_prefer(args, OPTION_NO_STATS, OPTION_STATS)
                     : arguments_prefer(args, OPTION_STATS, OPTION_NO_STATS),
        .log_json = arguments_text(args, OPTION_LOG_JSON),
        .report = arguments_text(args, OPTION_REPORT),
        .trace = arguments_text(args, OPTION_TRACE),
    };
    if (arguments_prefer(args, OPTION_PROGRESS, OPTION_NO_PROGRESS))
        watching.progress = PROGRESS_ALWAYS;
    else if (arguments_have(args, OPTION_NO_PROGRESS))
        watching.progress = PROGRESS_NEVER;
    return watching;
}

static bool read_debugging(const struct arguments *args, struct request_debugging *debugging,
                           struct error *err)
{
    unsigned last_stage = 0;
    if (!use_choice(args->last[OPTION_STOP_AFTER], &last_stage, err))
        return false;
    *debugging = (struct request_debugging){
        .keep = arguments_text(args, OPTION_KEEP),
        .explain = arguments_have(args, OPTION_EXPLAIN),
        .stops_early = arguments_have(args, OPTION_STOP_AFTER),
        .stop_after = (enum role)last_stage,
    };
    return arguments_forbid(args, OPTIONS(OPTION_DEBUG),
                            "is not supported: terapipe does not underline keys", err);
}

bool topic_running(const struct arguments *args, struct request *request, struct error *err)
{
    request->job.sync = !arguments_have(args, OPTION_NO_SYNC);
    request->job.trusted_network = arguments_have(args, OPTION_TRUSTED_NETWORK);
    request->job.compress_scratch = arguments_have(args, OPTION_COMPRESS_SCRATCH) ||
                                    arguments_have(args, OPTION_COMPRESS_PROGRAM);
    request->watching = read_watching(args);
    return topic_resources(args, &request->resources, err) &&
           read_deployment(args, &request->deployment, err) &&
           read_debugging(args, &request->debugging, err);
}
