/*
 * Runs a request: sets up the job's directories, stages and sockets, hands over to its flow, and
 * takes everything down again, however the flow ended.
 */
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "launch/coordinator/porter.h"
#include "launch/flow/header.h"
#include "launch/flow/inputs.h"

/* For the last message to reach stages that are not ours to kill. */
#define FAREWELL_MS 500

struct run {
    const struct request *request;
    struct arena arena;
    struct job job;
    struct signals signals;
    struct scratch_roots roots;
    struct scratch *home; /* holds the sockets, and the note of the temporary output */
    struct destination destination;
    struct credentials key;
    const struct credentials *credentials;
    struct address address;
    struct listeners listeners;
    bool has_listeners;
    struct supervisor_options supervision;
    struct dispatch dispatch;
    struct flow flow;
    bool dispatching;
};

static bool load_partition_file(struct run *run, struct error *err)
{
    const char *path = run->request->inputs.partition_file;
    struct partition_file *file = &run->flow.given_cuts;
    if (!path)
        return true;
    struct buffer content = {0};
    const bool ok = file_load(path, PARTITION_LIMIT_BYTES, &content, err) &&
                    (partition_file_parse(buffer_bytes(&content), &run->arena, file, err) ||
                     error_set(err, "%s: %s", path, err->text));
    buffer_free(&content);
    if (ok && run->job.parts != 0 && run->job.parts != file->count + 1)
        return error_set(err, "%s describes %zu parts, not %u", path, file->count + 1,
                         run->job.parts);
    run->job.parts = (uint32_t)file->count + 1;
    return ok;
}

static bool describe_job(struct run *run, struct error *err)
{
    uint64_t unique;
    if (getrandom(&unique, sizeof unique, 0) < 0)
        return error_from_errno(err, "cannot draw a random name");
    struct job *job = &run->job;
    *job = run->request->job;
    job->id = arena_printf(&run->arena, "%d-%0*" PRIx64, getpid(), JOB_ID_DIGITS, unique);
    job->directory = path_absolute(&run->arena, "");
    job->lease_s = run->request->deployment.lease_s;
    job->own_disks = run->request->deployment.local_disks > 0;
    job->plan = plan_job(run->request, &run->flow.budget, (struct workload){.mappers = 1});
    header_presume_columns(job, &run->arena);
    return load_partition_file(run, err);
}

static bool open_directories(struct run *run, struct error *err)
{
    const struct request *request = run->request;
    const char *keep = request->debugging.keep;
    const struct scratch_roots sockets = {(const char *[]){SOCKET_ROOT}, .count = 1};
    run->roots = keep ? scratch_roots_of(&keep, 1, &run->arena)
                      : scratch_roots_of(request->resources.scratch.paths,
                                         request->resources.scratch.count, &run->arena);
    run->roots.kept = keep != NULL;
    if (keep && mkdir(keep, 0700) != 0)
        return error_from_errno(err, "cannot create %s", keep);

    scratch_sweep(&sockets);
    scratch_sweep(&run->roots);
    run->home = scratch_open(&sockets, run->job.id, err);
    run->flow.scratch = run->home ? scratch_open(&run->roots, run->job.id, err) : NULL;
    return run->flow.scratch &&
           destination_open(&run->destination, request, &run->job, run->home, &run->arena, err);
}

static bool open_endpoint(struct run *run, struct error *err)
{
    const struct request_deployment *deployment = &run->request->deployment;
    const char *endpoint = deployment->listen ? deployment->listen
                                              : arena_printf(&run->arena, "ipc://%s",
                                                             scratch_path(run->home, SOCKET_NAME));
    if (!address_of_endpoint(endpoint, &run->arena, &run->address, err) ||
        !credentials_for(endpoint, deployment->key_path, &run->key, &run->credentials, err))
        return false;
    run->has_listeners =
        !endpoint_is_tcp(endpoint) && listeners_open(&run->address, &run->listeners, err);
    return run->has_listeners || endpoint_is_tcp(endpoint);
}

/* A glance at the arguments, to start the right stages before the splitter has listed anything. */
static enum input_size glance_at_inputs(const struct run *run)
{
    const struct request *request = run->request;
    uint64_t bytes = run->job.generation.rows * TERA_RECORD_BYTES;
    enum input_size size = SIZE_TINY;
    for (size_t i = 0; i < request->inputs.files.count && plan_is_tiny(&request->resources, bytes);
         i++) {
        const char *path = request->inputs.files.paths[i];
        struct stat status;
        const bool known =
            (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0;
        if (known && S_ISREG(status.st_mode))
            bytes += (uint64_t)status.st_size;
        else if (known)
            size = SIZE_UNKNOWN;
    }
    return plan_is_tiny(&request->resources, bytes) ? size : SIZE_LARGE;
}

static bool start_stages(struct run *run, const char *host, struct error *err)
{
    const struct request *request = run->request;
    if (request->deployment.listen)
        return true;
    run->supervision = (struct supervisor_options){
        .stage = {.joining.endpoint = run->address.push,
                  .host = host,
                  .resources.scratch = {run->roots.paths, run->roots.count}},
        .for_one_job = true,
        .scratch_is_kept = run->roots.kept,
        .commands = request->deployment.stage_commands};
    run->dispatch.supervisor = supervisor_new(&run->supervision);

    const struct staff staff = request->debugging.explain
                                   ? (struct staff){{[ROLE_SPLITTER] = 1}}
                                   : plan_staff(request, &run->flow.budget, glance_at_inputs(run));
    for (size_t role = 0; role < STAGE_COUNT; role++)
        if (!supervisor_ensure(run->dispatch.supervisor, (enum role)role, staff.counts[role], err))
            return false;
    supervisor_stop_forking(run->dispatch.supervisor);
    return true;
}

static bool start_coordinator(struct run *run, const char *host, struct error *err)
{
    struct dispatch *dispatch = &run->dispatch;
    const char *site_id = scratch_site_id(&run->roots, &run->arena, err);
    if (!site_id)
        return false;
    channels_start();
    dispatch->herald.job_id = run->job.id;
    dispatch->herald.hub = channel_listen(
        &run->address, run->has_listeners ? &run->listeners : NULL, run->credentials, err);
    if (!dispatch->herald.hub)
        return false;
    dispatch_init(dispatch);
    run->dispatching = true;

    /* Our own broker is sure to come, so nobody need wait for it before writing. */
    roster_host(&dispatch->roster, host);
    if (dispatch->supervisor)
        roster_site(&dispatch->roster, site_id, COORDINATOR_HOST);

    const struct member_options porter = {.role = ROLE_PORTER,
                                          .coordinator =
                                              channel_open_to_threads(dispatch->herald.hub),
                                          .credentials = run->credentials,
                                          .host = host,
                                          .scratch = run->roots,
                                          .for_one_job = true};
    return porters_start(&porter, run->job.kind == JOB_MERGE ? MOST_PORTERS : 1,
                         run->destination.stream_fd, run->destination.name, err);
}

static bool follow_flow(struct flow *flow, struct error *err)
{
    if (flow->request->debugging.explain)
        return flow_explain(flow, err);
    if (!flow_call_roll(flow, err))
        return false;
    switch (flow->job->kind) {
    case JOB_SORT:
    case JOB_COUNT:
        return flow_sort(flow, err);
    case JOB_MERGE:
        return flow_merge(flow, err);
    case JOB_SAMPLE:
        return flow_sample(flow, err);
    case JOB_GENERATE:
        return flow_generate(flow, err);
    default:
        return flow_check(flow, err);
    }
}

static void tell_how_to_replay(const struct run *run)
{
    const struct dispatch *dispatch = &run->dispatch;
    const char *keep = run->request->debugging.keep;
    if (!run->dispatching || dispatch->failed_task == LEDGER_NONE)
        return;
    const enum role role = dispatch_role(dispatch->entries[dispatch->failed_task]);
    if (role == ROLE_PORTER)
        return;
    if (keep)
        notice("to run that task alone: terapipe stage %s --replay %s --task %u", role_name(role),
               keep, dispatch->failed_task);
    else if (dispatch->out_of_attempts)
        notice("to run that task alone, run the job again with --keep DIR, and then: terapipe "
               "stage %s --replay DIR --task %u",
               role_name(role), dispatch->failed_task);
}

static void tell_outcome(struct run *run, bool ok, struct error *err)
{
    struct herald *herald = &run->dispatch.herald;
    if (!ok)
        destination_explain(&run->destination, err);
    if (run->dispatch.supervisor)
        supervisor_dismiss(run->dispatch.supervisor);
    if (run->dispatching) {
        herald_event(herald, NULL,
                     (struct event){.kind = EVENT_ENDED, .text = ok ? NULL : err->text});
        herald_broadcast(herald, MESSAGE_END);
    }
    if (herald->observer)
        observer_clear(herald->observer);
    if (!ok && !run->signals.fatal) {
        notice("%s", err->text);
        tell_how_to_replay(run);
    }
    if (run->flow.stopped_early)
        notice("stopped after the %s, as asked", role_name(run->request->debugging.stop_after));
    /* The output is in place by now, so a report that cannot be written does not fail the job. */
    if (run->dispatching && !run->request->debugging.explain &&
        !observer_finish(herald->observer, &run->flow.summary, err))
        notice("%s", err->text);
}

/* The stages go first, so that nothing writes to what is then removed. */
static void take_down(struct run *run, bool succeeded, enum exit_status status)
{
    const bool foreign_stages = !run->dispatch.supervisor;
    supervisor_free(run->dispatch.supervisor);
    if (!succeeded)
        destination_abandon(&run->destination);
    scratch_close(run->flow.scratch, true);
    scratch_close(run->home, true);
    if (run->has_listeners && foreign_stages)
        listeners_remove(&run->address);

    const bool porters_gone = porters_stop();
    if (run->dispatching)
        dispatch_free(&run->dispatch);
    if (run->dispatch.herald.observer)
        observer_free(run->dispatch.herald.observer);
    channel_close(run->dispatch.herald.hub, foreign_stages ? FAREWELL_MS : HEARTBEAT_MS / 10);
    if (porters_gone)
        channels_stop();
    if (run->signals.fatal)
        signals_die(&run->signals);
    if (!porters_gone)
        _exit((int)status);
    close(run->signals.fd);
    arena_free(&run->arena);
}

enum exit_status request_run(const struct request *request)
{
    struct run run = {.request = request};
    run.flow = (struct flow){.request = request,
                             .job = &run.job,
                             .dispatch = &run.dispatch,
                             .destination = &run.destination,
                             .budget = plan_budget(&request->resources),
                             .arena = &run.arena};
    run.dispatch = (struct dispatch){.job = &run.job,
                                     .signals = &run.signals,
                                     .herald = {.request = request, .began_us = clock_us()}};
    const char *host = machine_name(&run.arena);

    /* Opening a FIFO for output may block, and until the signals are ours they simply kill. */
    struct error err = {0};
    bool ok = describe_job(&run, &err) &&
              (run.dispatch.herald.observer = observer_new(request, &err)) &&
              open_directories(&run, &err);
    signals_take_over(&run.signals);
    ok = ok && open_endpoint(&run, &err) && start_stages(&run, host, &err) &&
         start_coordinator(&run, host, &err) &&
         (follow_flow(&run.flow, &err) || run.flow.stopped_early);

    const bool succeeded = ok && !run.flow.stopped_early;
    tell_outcome(&run, ok, &err);
    const enum exit_status status = !ok                 ? STATUS_TROUBLE
                                    : run.flow.mismatch ? STATUS_MISMATCH
                                                        : STATUS_DONE;
    take_down(&run, succeeded, status);
    return status;
}
