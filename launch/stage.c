/* `terapipe stage`: one stage in this process, or one host's set under a supervisor. */
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "common/base/clock.h"
#include "launch/become.h"
#include "launch/planner.h"
#include "launch/signals.h"
#include "launch/supervisor.h"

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
    bool ok = stage_describe(request, &arena, &credentials, &checked, &err) &&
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
