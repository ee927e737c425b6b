/* `terapipe stage`: one stage in this process, or one host's set under a supervisor. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "launch/planner.h"
#include "launch/signals.h"
#include "launch/supervisor.h"
#include "stages/stages.h"

static volatile sig_atomic_t interrupted;

static void interrupt(int number)
{
    (void)number;
    interrupted = true;
}

static const char *copy_of(const char *text, struct arena *arena)
{
    return text ? arena_printf(arena, "%s", text) : NULL;
}

/* Names the process for ps, whose long form shows the memory that the arguments came in. */
static void take_name(enum role role, bool overwrite_arguments)
{
    char name[16];
    snprintf(name, sizeof name, "tp-%s", role_name(role));
    prctl(PR_SET_NAME, name);

    struct buffer arguments = {0};
    struct error ignored;
    if (overwrite_arguments && file_load("/proc/self/cmdline", SIZE_MAX, &arguments, &ignored) &&
        strcmp((const char *)arguments.data, program_invocation_name) == 0)
        snprintf(memset(program_invocation_name, 0, arguments.size), arguments.size, "%s", name);
    buffer_free(&arguments);
}

/* Copies every string, since take_name destroys the arguments that they may lie in. */
static bool describe(const struct stage_request *request, struct arena *arena,
                     struct credentials *storage, struct member_options *options, struct error *err)
{
    const char *endpoint = copy_of(request->joining.endpoint, arena);
    options->role = request->role;
    options->host = request->host ? copy_of(request->host, arena) : machine_name(arena);
    options->advertise = copy_of(request->advertise, arena);
    options->health_file = copy_of(request->health_file, arena);
    const struct path_list *roots = &request->resources.scratch;
    options->scratch = scratch_roots_of(roots->paths, roots->count, arena);
    return address_of_endpoint(endpoint, arena, &options->coordinator, err) &&
           credentials_for(endpoint, request->joining.key_path, storage, &options->credentials,
                           err);
}

enum exit_status stage_become(const struct stage_request *request, uint32_t slot, bool for_one_job,
                              bool scratch_is_kept)
{
    struct arena arena = {0};
    struct credentials credentials;
    struct member_options options = {.slot = for_one_job ? slot : 0, .for_one_job = for_one_job};
    struct error err;
    enum exit_status status = STATUS_TROUBLE;
    if (describe(request, &arena, &credentials, &options, &err)) {
        options.scratch.kept = scratch_is_kept;
        take_name(options.role, slot != 0);
        if (!for_one_job) {
            options.interrupted = &interrupted;
            signal(SIGTERM, interrupt);
            if (slot == 0)
                signal(SIGINT, interrupt);
            scratch_sweep(&options.scratch);
        }
        status = stage_main(&options);
    } else {
        notice("%s", err.text);
    }
    arena_free(&arena);
    return status;
}

static bool supervise(struct supervisor *supervisor, struct signals *signals,
                      const struct budget *budget, struct error *err)
{
    const uint32_t counts[STAGE_COUNT] = {
        [ROLE_SPLITTER] = budget->cores + 1, [ROLE_SAMPLER] = 1,
        [ROLE_MAPPER] = budget->mappers,     [ROLE_BROKER] = 1,
        [ROLE_REDUCER] = budget->reducers,   [ROLE_VALIDATOR] = budget->cores};
    for (size_t role = 0; role < STAGE_COUNT; role++)
        if (!supervisor_ensure(supervisor, (enum role)role, counts[role], err))
            return false;

    for (signals_read(signals); !signals->fatal; signals_read(signals)) {
        for (struct departure departure; supervisor_reap(supervisor, clock_ms(), &departure);)
            continue;
        if (!supervisor_tend(supervisor, clock_ms(), err))
            return false;
        poll(&(struct pollfd){.fd = signals->fd, .events = POLLIN}, 1, HEARTBEAT_MS);
    }
    return true;
}

static enum exit_status run_all(const struct stage_request *request)
{
    /* What would stop every stage is better said once. */
    struct arena arena = {0};
    struct credentials credentials;
    struct member_options checked;
    struct error err;
    bool ok = describe(request, &arena, &credentials, &checked, &err) &&
              scratch_site_id(&checked.scratch, &arena, &err);
    if (ok) {
        struct signals signals;
        signals_take_over(&signals);
        const struct supervisor_options options = {.stage = *request};
        const struct budget budget = plan_budget(&request->resources);
        struct supervisor *supervisor = supervisor_new(&options);
        ok = supervise(supervisor, &signals, &budget, &err);
        supervisor_free(supervisor);
        scratch_sweep(&checked.scratch);
    }
    if (!ok)
        notice("%s", err.text);
    arena_free(&arena);
    return ok ? STATUS_DONE : STATUS_TROUBLE;
}

enum exit_status stage_run(const struct stage_request *request)
{
    if (request->all)
        return run_all(request);

    /* Started by a job's own supervisor, perhaps under a wrapper that it must not outlive. */
    const char *slot = getenv("TERAPIPE_SLOT");
    const char *kept = getenv("TERAPIPE_KEPT");
    if (slot)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    return stage_become(request, slot ? (uint32_t)strtoul(slot, NULL, 10) : 0, slot != NULL,
                        kept && *kept);
}
