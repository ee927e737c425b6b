#include "launch/flow/inputs.h"

#include <stdlib.h>
#include <sys/statvfs.h>

#include "common/base/file.h"

/* What text usually compresses by, and a size whose plan serves pipes of most sizes well. */
#define COMPRESSION_RATIO 4
#define OPEN_PIPE_BYTES (3 * GIB / 2)

struct sighting {
    struct listed file;
    uint32_t host;
};

struct listing {
    struct flow *flow;
    struct sighting *sightings;
    size_t count;
    uint32_t *misses; /* for each path, how many hosts lack it */
    size_t path_count;
    size_t outstanding;
};

/* File systems with no blocks, such as /proc and /sys, make files up and do not know their sizes.
 */
static bool is_made_up(const char *path, const struct stat *status)
{
    struct statvfs system;
    return status->st_blocks == 0 && codec_of_path(path) == CODEC_NONE &&
           statvfs(path, &system) == 0 && system.f_blocks == 0;
}

/* Whether only the coordinator can read what this path names. */
static bool path_is_pipe(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 || path_names_descriptor(path) ||
           (stat(path, &status) == 0 && !S_ISDIR(status.st_mode) &&
            (!S_ISREG(status.st_mode) || is_made_up(path, &status)));
}

static bool take_listing(void *context, const struct outcome *outcome, struct error *err)
{
    (void)err;
    struct listing *listing = context;
    struct receipt receipt;
    wire_copy(&receipt_wire, outcome->receipt, listing->flow->arena, &receipt);
    for (size_t i = 0; i < receipt.listed_count; i++)
        APPEND(listing->sightings, listing->count,
               (struct sighting){receipt.listed[i], outcome->host});
    for (size_t i = 0; i < receipt.missing_count; i++)
        if (receipt.missing[i] < listing->path_count)
            listing->misses[receipt.missing[i]]++;
    listing->outstanding--;
    return true;
}

static int compare_sightings(const void *a, const void *b)
{
    const struct listed *first = &((const struct sighting *)a)->file;
    const struct listed *second = &((const struct sighting *)b)->file;
    if (first->argument != second->argument)
        return first->argument < second->argument ? -1 : 1;

    /* As one host would list them: name by name, so a slash counts for less than any other byte. */
    const char *x = first->source.path;
    const char *y = second->source.path;
    for (; *x && *x == *y; x++, y++)
        continue;
    return (*x == '/' ? 1 : 2 * (uint8_t)*x) - (*y == '/' ? 1 : 2 * (uint8_t)*y);
}

/* The same path on several hosts is one file with copies, and only if the copies look alike. */
static bool merge_copies(struct listing *listing, struct error *err)
{
    const struct job *job = listing->flow->job;
    struct sighting *sightings = listing->sightings;
    if (listing->count > 0)
        qsort(sightings, listing->count, sizeof *sightings, compare_sightings);
    size_t kept = 0;
    for (size_t first = 0, end; first < listing->count; first = end) {
        for (end = first + 1;
             end < listing->count && compare_sightings(&sightings[first], &sightings[end]) == 0;
             end++)
            continue;
        struct sighting merged = sightings[first];
        struct source *source = &merged.file.source;
        source->holders = arena_new(listing->flow->arena, end - first, sizeof *source->holders);
        for (const struct sighting *copy = sightings + first; copy < sightings + end; copy++) {
            if (copy->file.source.size != source->size ||
                copy->file.source.modified_ns != source->modified_ns)
                return error_set(
                    err,
                    "%s differs between %s and %s; give different files different names, "
                    "and copies the same time (cp -p)",
                    source->path, job->hosts[merged.host - 1], job->hosts[copy->host - 1]);
            source->holders[source->holder_count++] = copy->host;
        }
        sightings[kept++] = merged;
    }
    listing->count = kept;
    return true;
}

static bool has_site(const struct job *job, uint32_t host)
{
    for (size_t i = 0; i < job->site_count; i++)
        if (job->sites[i].host == host)
            return true;
    return false;
}

/* Others read a host's files through its broker, and take a host that has none for lost. */
static bool await_broker(struct flow *flow, uint32_t host, struct error *err)
{
    flow->dispatch->missed =
        arena_printf(flow->arena, "a broker on %s", flow->job->hosts[host - 1]);
    while (!has_site(flow->job, host))
        if (!dispatch_step(flow->dispatch, err))
            return false;
    flow->dispatch->missed = NULL;
    return true;
}

static bool ask_splitters(struct listing *listing, struct task *task, struct error *err)
{
    struct flow *flow = listing->flow;
    const uint32_t wanted = flow->request->deployment.local_disks;
    uint32_t *hosts = &(uint32_t){0};
    size_t host_count = 1;
    if (wanted > 0) {
        if (!flow_await_hosts(flow, ROLE_SPLITTER, wanted, &hosts, &host_count, err))
            return false;
        for (size_t i = 0; i < host_count; i++)
            if (!await_broker(flow, hosts[i], err))
                return false;
        task->new_directory =
            flow->destination->kind == DESTINATION_DIRECTORY ? flow->destination->path : NULL;
    }
    for (; listing->outstanding < host_count; listing->outstanding++)
        dispatch_add(
            flow->dispatch, task,
            (struct terms){take_listing, .context = listing, .host = hosts[listing->outstanding]});
    if (!flow_await(flow, &listing->outstanding, err))
        return false;

    for (size_t i = 0; i < task->path_count; i++)
        if (listing->misses[i] == host_count)
            return error_set(err, "cannot read %s: no host has it", task->paths[i]);
    return wanted == 0 || merge_copies(listing, err);
}

static struct input input_of(struct flow *flow, enum input_kind kind, struct listed file)
{
    if (kind == INPUT_FILE)
        return (struct input){kind, file.source, NULL};

    if (file.member_count == 0) {
        file.members = arena_new(flow->arena, file.member_count = 1, sizeof *file.members);
        file.members[0].size = file.source.size;
    }
    struct spooling *spooling = arena_new(flow->arena, 1, sizeof *spooling);
    spooling->packed = file;
    spooling->unpacked = arena_new(flow->arena, file.member_count, sizeof *spooling->unpacked);
    return (struct input){kind, {.path = file.source.path, .growing = true}, spooling};
}

bool inputs_list(struct flow *flow, const struct path_list *paths, uint32_t first_number,
                 struct inputs *inputs, struct error *err)
{
    struct arena *arena = flow->arena;
    const struct request *request = flow->request;
    struct task task = {.kind = TASK_LIST,
                        .paths = arena_new(arena, paths->count, sizeof *task.paths),
                        .flat = request->inputs.flat,
                        .skip_subdirectories = request->inputs.skip_subdirectories};
    bool *is_pipe = arena_new(arena, paths->count, sizeof *is_pipe);
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->paths[i];
        is_pipe[i] = path_is_pipe(path);
        if (is_pipe[i] && codec_of_path(path) != CODEC_NONE)
            return error_set(err, "%s is a pipe, and only files are decompressed by name", path);
        if (!is_pipe[i])
            task.paths[task.path_count++] =
                request->deployment.listen ? path_absolute(arena, path) : path;
    }

    const struct job *job = flow->job;
    task.may_bundle = (job->kind == JOB_SORT || job->kind == JOB_COUNT) &&
                      job->layout.kind == LAYOUT_LINES && !job_has_preamble(job) &&
                      !job_names_rows(job) && job->sampler.kind == SAMPLER_DEFAULT &&
                      !job->own_disks && task.path_count == paths->count;

    struct listing listing = {.flow = flow,
                              .misses = arena_new(arena, task.path_count, sizeof *listing.misses),
                              .path_count = task.path_count};
    const bool ok =
        (task.path_count == 0 && !flow->job->own_disks) || ask_splitters(&listing, &task, err);

    *inputs = (struct inputs){
        .items = arena_new(arena, listing.count + paths->count, sizeof *inputs->items)};
    for (size_t i = 0, argument = 0, next = 0; ok && i < paths->count; i++) {
        if (is_pipe[i]) {
            inputs->items[inputs->count++] =
                input_of(flow, INPUT_PIPE, (struct listed){.source.path = paths->paths[i]});
            continue;
        }
        for (; next < listing.count && listing.sightings[next].file.argument == argument; next++) {
            const struct listed *file = &listing.sightings[next].file;
            const bool plain = codec_of_path(file->source.path) == CODEC_NONE;
            inputs->items[inputs->count++] =
                input_of(flow, plain ? INPUT_FILE : INPUT_COMPRESSED, *file);
        }
        argument++;
    }
    for (size_t i = 0; i < inputs->count; i++) {
        inputs->items[i].source.number = first_number + (uint32_t)i;
        flow->summary.input_files += max_u64(inputs->items[i].source.bundled_files, 1);
    }
    free(listing.sightings);
    return ok;
}

uint64_t inputs_expected_bytes(const struct inputs *inputs, bool *is_guess)
{
    uint64_t bytes = 0;
    *is_guess = false;
    for (const struct input *input = inputs->items; input < inputs->items + inputs->count;
         input++) {
        uint64_t expected = input->source.size;
        if (input->source.growing && input->kind == INPUT_COMPRESSED) {
            const struct listed *packed = &input->spooling->packed;
            const struct member_run *last = &packed->members[packed->member_count - 1];
            expected = max_u64(expected + 1, last->plain_size > 0
                                                 ? last->plain_offset + last->plain_size
                                                 : packed->source.size * COMPRESSION_RATIO);
        }
        *is_guess = *is_guess || (input->source.growing && input->kind == INPUT_PIPE);
        bytes += expected;
    }
    return bytes + (*is_guess ? OPEN_PIPE_BYTES : 0);
}
