#include "launch/become.h"

#include <stdio.h>
#include <sys/prctl.h>

#include "common/base/file.h"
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
bool stage_describe(const struct stage_request *request, struct arena *arena,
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
    if (stage_describe(request, &arena, &credentials, &options, &err)) {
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
