#include "launch/flow/flow.h"

#include "common/base/clock.h"

bool flow_await(struct flow *flow, const size_t *outstanding, struct error *err)
{
    while (*outstanding > 0)
        if (!dispatch_step(flow->dispatch, err))
            return false;
    return true;
}

bool flow_call_roll(struct flow *flow, struct error *err)
{
    const char *listen = flow->request->deployment.listen;
    if (!listen || !endpoint_is_tcp(listen))
        return true;

    /* Until they stop coming. Those who are later still join in, at the next task. */
    const struct roster *roster = &flow->dispatch->roster;
    size_t joined = 0;
    for (uint64_t quiet_from_ms = clock_ms();
         clock_ms() - quiet_from_ms < 2 * (uint64_t)REDIAL_MS;) {
        if (!dispatch_step(flow->dispatch, err))
            return false;
        quiet_from_ms = roster->count > joined ? clock_ms() : quiet_from_ms;
        joined = roster->count;
    }
    return true;
}

static size_t hosts_with(const struct flow *flow, enum role role, uint32_t *hosts)
{
    size_t count = 0;
    for (uint32_t host = 1; host <= flow->job->host_count; host++) {
        const struct dispatch *dispatch = flow->dispatch;
        if (roster_count(&dispatch->roster, role, host) == 0 ||
            dispatch_heir(dispatch, host) != host)
            continue;
        if (hosts)
            hosts[count] = host;
        count++;
    }
    return count;
}

bool flow_await_hosts(struct flow *flow, enum role role, uint32_t count, uint32_t **hosts,
                      size_t *host_count, struct error *err)
{
    struct dispatch *dispatch = flow->dispatch;
    dispatch->missed =
        count > 1 ? arena_printf(flow->arena, "a %s on each of %u hosts", role_name(role), count)
                  : arena_printf(flow->arena, "a %s", role_name(role));
    while (hosts_with(flow, role, NULL) < count)
        if (!dispatch_step(dispatch, err))
            return false;
    dispatch->missed = NULL;
    *hosts = arena_new(flow->arena, flow->job->host_count, sizeof **hosts);
    *host_count = hosts_with(flow, role, *hosts);
    return true;
}

bool flow_staff(struct flow *flow, enum role role, uint32_t count, struct error *err)
{
    struct supervisor *supervisor = flow->dispatch->supervisor;
    return !supervisor || supervisor_ensure(supervisor, role, count, err);
}

bool flow_staff_fully(struct flow *flow, struct error *err)
{
    const struct staff staff = plan_staff(flow->request, &flow->budget, SIZE_LARGE);
    for (size_t role = 0; role < STAGE_COUNT; role++)
        if (!flow_staff(flow, (enum role)role, staff.counts[role], err))
            return false;
    return true;
}

void flow_plan(struct flow *flow, uint64_t input_bytes, bool is_guess)
{
    const uint32_t joined = roster_count(&flow->dispatch->roster, ROLE_MAPPER, 0);
    const struct workload workload = {input_bytes, is_guess,
                                      (uint32_t)max_u64(joined, flow->budget.mappers),
                                      flow->job->cuts.prefix.size};
    flow->job->plan = plan_job(flow->request, &flow->budget, workload);
    dispatch_publish_job(flow->dispatch);
}

bool flow_goes_on_after(struct flow *flow, enum role role)
{
    const struct request_debugging *debugging = &flow->request->debugging;
    flow->stopped_early = debugging->stops_early && debugging->stop_after == role;
    return !flow->stopped_early;
}

bool flow_frees_early(const struct flow *flow)
{
    const char *listen = flow->request->deployment.listen;
    return !flow->request->debugging.keep && !(listen && endpoint_is_tcp(listen));
}

void flow_release(struct flow *flow, struct release release)
{
    if (!flow->request->debugging.keep)
        herald_send(&flow->dispatch->herald, NULL,
                    &(struct message){.type = MESSAGE_RELEASE, .release = release});
}
