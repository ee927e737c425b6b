#include "launch/flow/spools.h"

#include "common/storage/names.h"

/* Soon enough that the rest of the stages can be started while a long pipe is still young. */
#define FIRST_FEED_BYTES MIB

bool spools_begin(struct spools *spools, struct flow *flow, struct inputs *inputs,
                  struct error *err)
{
    *spools = (struct spools){.flow = flow, .inputs = inputs};
    const struct roster *roster = &flow->dispatch->roster;
    for (struct input *input = inputs->items; input < inputs->items + inputs->count; input++) {
        if (!input->spooling)
            continue;
        if (!flow_staff(flow, ROLE_BROKER, 1, err))
            return false;
        flow->dispatch->missed = "a broker";
        while (roster_site_near(roster, COORDINATOR_HOST) == 0)
            if (!dispatch_step(flow->dispatch, err))
                return false;
        flow->dispatch->missed = NULL;

        const struct source *packed = &input->spooling->packed.source;
        input->source.spool_site = roster_site_near(
            roster, packed->holder_count > 0 ? packed->holders[0] : COORDINATOR_HOST);
        spools->growing++;
    }
    return true;
}

static void grow(struct spools *spools, struct input *input, uint64_t size, bool ended)
{
    size = max_u64(size, input->source.size);
    spools->bytes += size - input->source.size;
    spools->growing -= ended;
    input->source.size = size;
    input->source.growing = !ended;
}

/* A tag holds the input's index and the run's. */
#define TAG_SHIFT 32

static bool take_progress(void *context, size_t tag, uint64_t bytes, struct error *err)
{
    (void)err;
    struct spools *spools = context;
    struct input *input = &spools->inputs->items[tag >> TAG_SHIFT];
    const struct spooling *spooling = input->spooling;
    const size_t run = (uint32_t)tag;
    if (run == spooling->runs_done)
        grow(spools, input, spooling->packed.members[run].plain_offset + bytes, false);
    return true;
}

static bool take_unpacked(void *context, const struct outcome *outcome, struct error *err)
{
    struct spools *spools = context;
    struct input *input = &spools->inputs->items[outcome->tag >> TAG_SHIFT];
    struct spooling *spooling = input->spooling;
    struct member_run *members = spooling->packed.members;
    const size_t count = spooling->packed.member_count;
    const size_t run = (uint32_t)outcome->tag;
    const uint64_t size = outcome->receipt->written.size;
    if (count > 1 && size != members[run].plain_size)
        return error_set(err, "%s does not hold what its headers say", input->source.path);
    if (outcome->repeated)
        return true;

    members[run].plain_size = size;
    spooling->unpacked[run] = true;
    spools->unpacking--;
    spools->sum += outcome->receipt->spool_sum;
    while (spooling->runs_done < count && spooling->unpacked[spooling->runs_done]) {
        const struct member_run *done = &members[spooling->runs_done++];
        grow(spools, input, done->plain_offset + done->plain_size, spooling->runs_done == count);
    }
    return true;
}

static void unpack_next_run(struct spools *spools, size_t index)
{
    struct flow *flow = spools->flow;
    const struct input *input = &spools->inputs->items[index];
    const size_t run = input->spooling->runs_begun++;
    const struct member_run *member = &input->spooling->packed.members[run];
    struct extent *packed = arena_new(flow->arena, 1, sizeof *packed);
    *packed = (struct extent){input->spooling->packed.source, .offset = member->offset,
                              .size = member->size};

    const struct task task = {
        .kind = TASK_UNPACK,
        .extents = packed,
        .extent_count = 1,
        .spool = {input->source, .offset = member->plain_offset, .size = member->plain_size}};
    dispatch_add(flow->dispatch, &task,
                 (struct terms){take_unpacked, take_progress, spools, index << TAG_SHIFT | run,
                                packed->source.holder_count > 0 ? packed->source.holders[0] : 0,
                                member->size});
    spools->unpacking++;
}

bool spools_unpack(struct spools *spools, struct error *err)
{
    struct flow *flow = spools->flow;
    while (spools->next_compressed < spools->inputs->count) {
        const struct input *input = &spools->inputs->items[spools->next_compressed];
        if (input->kind != INPUT_COMPRESSED ||
            input->spooling->runs_begun == input->spooling->packed.member_count) {
            spools->next_compressed++;
            continue;
        }
        /* One splitter stays free to cut what the others unpack. */
        const size_t most =
            flow->dispatch->supervisor
                ? flow->budget.cores
                : max_u64(roster_count(&flow->dispatch->roster, ROLE_SPLITTER, 0), 2) - 1;
        if (spools->unpacking >= most)
            break;
        unpack_next_run(spools, spools->next_compressed);
        if ((input->spooling->packed.source.size >= MIB || spools->unpacking > 1) &&
            !flow_staff(flow, ROLE_SPLITTER, (uint32_t)spools->unpacking + 1, err))
            return false;
    }
    return true;
}

static bool take_fed(void *context, const struct outcome *outcome, struct error *err)
{
    (void)err;
    struct spools *spools = context;
    const struct receipt *receipt = outcome->receipt;
    for (size_t i = 0; i < receipt->rest_count; i++) {
        const struct source *spool = &receipt->rests[i].source;
        grow(spools, inputs_numbered(spools->inputs, spool->number), spool->size, !spool->growing);
    }
    spools->sum += receipt->spool_sum;
    spools->feeding = false;
    return true;
}

static bool is_open_pipe(const struct input *input)
{
    return input->kind == INPUT_PIPE && input->source.growing;
}

void spools_feed(struct spools *spools, const bool *wanted, bool patient)
{
    const struct inputs *inputs = spools->inputs;
    while (spools->next_pipe < inputs->count && !is_open_pipe(&inputs->items[spools->next_pipe]))
        spools->next_pipe++;
    if (spools->feeding || spools->next_pipe == inputs->count)
        return;

    const size_t end = wanted ? inputs->count : spools->next_pipe + 1;
    struct task task = {.kind = TASK_FEED,
                        .patient = patient,
                        .input_bytes = spools->bytes > 0 ? SPOOL_SEGMENT_BYTES : FIRST_FEED_BYTES};
    for (size_t i = spools->next_pipe; i < end; i++) {
        if (!is_open_pipe(&inputs->items[i]) || (wanted && !wanted[i]))
            continue;
        if (!task.extents)
            task.extents = arena_new(spools->flow->arena, end - i, sizeof *task.extents);
        task.extents[task.extent_count++] = (struct extent){.source = inputs->items[i].source};
    }
    spools->feeding = task.extent_count > 0;
    if (spools->feeding)
        dispatch_add(spools->flow->dispatch, &task, (struct terms){take_fed, .context = spools});
}

void spools_release(struct spools *spools, struct input *input, uint64_t offset)
{
    if (!input->spooling)
        return;
    const bool whole = !input->source.growing && offset == input->source.size;
    const uint64_t segments =
        whole ? divide_up(offset, SPOOL_SEGMENT_BYTES) : offset / SPOOL_SEGMENT_BYTES;
    while (input->spooling->freed_segments < segments) {
        const struct name name =
            spool_name(input->source.number, input->spooling->freed_segments++);
        flow_release(spools->flow,
                     (struct release){.names = (const char *[]){name.text}, .name_count = 1});
    }
}
