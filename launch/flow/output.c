#include "launch/flow/output.h"

#include <stdlib.h>

#include "common/storage/names.h"

struct turn {
    size_t part;
    bool filled;
    bool in_place;
    struct piece piece; /* its attempt is 0 for text */
    struct bytes text;
};

struct output output_begin(struct flow *flow)
{
    return (struct output){.flow = flow};
}

void output_free(struct output *output)
{
    free(output->turns);
}

bool output_assign_hosts(struct output *output, enum role role, struct error *err)
{
    struct flow *flow = output->flow;
    struct destination *destination = flow->destination;
    if (!flow->request->deployment.listen || !destination->in_place ||
        destination->kind != DESTINATION_DIRECTORY)
        return true;

    /* Hosts that were there at the start but are lost by now are not waited for. */
    const bool just_begun = flow->job->kind == JOB_GENERATE;
    uint32_t *hosts;
    size_t host_count;
    if (!flow_await_hosts(flow, role,
                          just_begun ? (uint32_t)max_u64(flow->request->deployment.local_disks, 1)
                                     : 1,
                          &hosts, &host_count, err))
        return false;
    for (size_t part = 0; part < destination->part_count; part++)
        destination->part_hosts[part] = hosts[part % host_count];
    return true;
}

struct target output_target(const struct output *output, size_t part, uint64_t offset,
                            uint64_t size)
{
    const struct destination *destination = output->flow->destination;
    return destination->in_place ? destination_target(destination, part, offset, size)
                                 : (struct target){.size = size};
}

size_t output_add_turn(struct output *output, size_t part)
{
    struct turn *turn = arena_new(output->flow->arena, 1, sizeof *turn);
    turn->part = part;
    APPEND(output->turns, output->count, turn);
    return output->count - 1;
}

static void end_turn(struct output *output)
{
    struct flow *flow = output->flow;
    const struct turn *turn = output->turns[output->finished++];
    flow->destination->parts[turn->part].bytes += turn->piece.written.size;
    if (turn->in_place || turn->piece.attempt == 0 || turn->piece.written.size == 0)
        return;
    dispatch_spend_output(flow->dispatch, turn->piece.task);
    const struct name name = piece_name(turn->piece.task, turn->piece.attempt);
    flow_release(flow, (struct release){.names = (const char *[]){name.text}, .name_count = 1});
}

static void advance(struct output *output);

static bool take_delivery(void *context, const struct outcome *outcome, struct error *err)
{
    (void)err;
    struct output *output = context;
    struct turn *turn = output->turns[output->finished];
    output->delivering = false;
    if (outcome->receipt)
        end_turn(output);
    else if (turn->piece.attempt == outcome->work->piece.attempt)
        turn->filled = false; /* until its task has been done again */
    advance(output);
    return true;
}

static void advance(struct output *output)
{
    const struct destination *destination = output->flow->destination;
    while (!output->delivering && output->finished < output->count &&
           output->turns[output->finished]->filled) {
        const struct turn *turn = output->turns[output->finished];
        const uint64_t size = turn->piece.written.size;
        if (turn->in_place || size == 0) {
            end_turn(output);
            continue;
        }
        const struct task deliver = {
            .kind = TASK_DELIVER,
            .piece = turn->piece,
            .literal = turn->text,
            .target = destination_target(destination, turn->part,
                                         destination->parts[turn->part].bytes, size)};
        dispatch_add(output->flow->dispatch, &deliver,
                     (struct terms){take_delivery, .context = output, .bytes = size});
        output->delivering = true;
    }
}

void output_fill(struct output *output, size_t turn_number, const struct outcome *outcome)
{
    struct turn *turn = output->turns[turn_number];
    if (!outcome->repeated)
        output->flow->destination->parts[turn->part].rows += outcome->receipt->rows;
    turn->filled = true;
    turn->in_place = outcome->work->target.path != NULL;
    turn->piece = (struct piece){outcome->task, outcome->attempt, outcome->receipt->written};
    advance(output);
}

void output_add_text(struct output *output, struct bytes text)
{
    const size_t number = output_add_turn(output, 0);
    *output->turns[number] =
        (struct turn){.filled = true, .piece.written.size = text.size, .text = text};
    advance(output);
}

bool output_has_room(const struct output *output, enum role role)
{
    const struct flow *flow = output->flow;
    const size_t open = output->count - output->finished;
    return flow->destination->in_place || open < 4 ||
           open < 2 * (size_t)roster_count(&flow->dispatch->roster, role, 0) + 2;
}

bool output_await(struct output *output, struct error *err)
{
    /* The ledger may hold more than the turns show: a part whose host was lost is written again. */
    while (output->finished < output->count || !dispatch_is_idle(output->flow->dispatch))
        if (!dispatch_step(output->flow->dispatch, err))
            return false;
    return true;
}

static bool count_down(void *outstanding, const struct outcome *outcome, struct error *err)
{
    (void)outcome, (void)err;
    --*(size_t *)outstanding;
    return true;
}

static struct named_file *describe_parts(const struct output *output)
{
    struct flow *flow = output->flow;
    const struct destination *destination = flow->destination;
    struct named_file *parts = arena_new(flow->arena, destination->part_count, sizeof *parts);
    const size_t verified_turns = flow->job->own_disks ? output->count : 0;
    for (size_t i = 0; i < verified_turns; i++)
        parts[output->turns[i]->part].stretch_count += output->turns[i]->in_place;
    for (size_t i = 0; i < destination->part_count; i++)
        parts[i] = (struct named_file){
            destination->parts[i].name, .size = destination->parts[i].bytes,
            .stretches = arena_new(flow->arena, parts[i].stretch_count, sizeof(struct written))};
    for (size_t i = 0; i < verified_turns; i++) {
        struct named_file *part = &parts[output->turns[i]->part];
        if (output->turns[i]->in_place)
            part->stretches[part->stretch_count++] = output->turns[i]->piece.written;
    }
    return parts;
}

/* With own disks, each host publishes the parts that it wrote. Host 0 is the coordinator's. */
static size_t gather_parts(const struct flow *flow, const struct named_file *all, uint32_t host,
                           struct named_file **parts)
{
    const struct destination *destination = flow->destination;
    size_t count = 0;
    *parts = arena_new(flow->arena, destination->part_count, sizeof **parts);
    for (size_t i = 0; i < destination->part_count; i++)
        if ((flow->job->own_disks ? dispatch_heir(flow->dispatch, destination->part_hosts[i])
                                  : 0) == host)
            (*parts)[count++] = all[i];
    return count;
}

bool output_publish(struct output *output, const struct bytes *partition_file, struct error *err)
{
    struct flow *flow = output->flow;
    const struct destination *destination = flow->destination;
    if (!output_await(output, err) || !flow_goes_on_after(flow, ROLE_VALIDATOR))
        return false;
    flow->summary.parts = destination->parts;
    flow->summary.part_count = destination->part_count;
    if (!destination->path)
        return true;

    flow_phase(flow, PHASE_PUBLISH, 0, 0);
    struct task task = {.kind = TASK_PUBLISH};
    struct publication *publication = &task.publication;
    *publication =
        (struct publication){.temporary_path = destination->temporary,
                             .path = destination->path,
                             .is_directory = destination->kind == DESTINATION_DIRECTORY,
                             .sync = destination->sync,
                             .extras = arena_new(flow->arena, 2, sizeof(struct named_file))};
    if (!publication->is_directory)
        return dispatch_run(flow->dispatch, &task, 0, flow->arena, &(struct receipt){0}, err);

    if (partition_file)
        publication->extras[publication->extra_count++] =
            (struct named_file){"_partition.lst", .content = *partition_file};
    publication->extras[publication->extra_count++] = (struct named_file){.name = "_SUCCESS"};
    const struct named_file *parts = describe_parts(output);
    size_t outstanding = 0;
    for (uint32_t host = 0; host <= (flow->job->own_disks ? flow->job->host_count : 0); host++) {
        publication->part_count = gather_parts(flow, parts, host, &publication->parts);
        if (publication->part_count == 0)
            continue;
        dispatch_add(flow->dispatch, &task,
                     (struct terms){count_down, .context = &outstanding, .host = host});
        outstanding++;
    }
    return flow_await(flow, &outstanding, err);
}
