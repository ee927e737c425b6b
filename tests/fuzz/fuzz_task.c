/*
 * A job and an order in one message. If both would be accepted, the real stage performs the order,
 * as in a replay, on the inputs and the kept blocks that seeds.sh has left in this directory.
 */
#include <fnmatch.h>
#include <unistd.h>

#include "common/base/random.h"
#include "launch/debug/replay.h"
#include "tests/fuzz/fuzz.h"

#define MOST_ROWS 1000
#define MOST_PLANNED_BYTES MIB

static bool is_accepted_as(enum message_type type, struct message *message, struct arena *arena)
{
    struct buffer packed = {0};
    struct error err;
    message->type = type;
    wire_pack(&message_wire, message, &packed);
    const bool accepted = message_unpack(buffer_bytes(&packed), arena, message, &err);
    buffer_free(&packed);
    return accepted;
}

static bool stays_in_this_directory(const struct task *task)
{
    for (size_t i = 0; i < task->extent_count; i++)
        if (fnmatch("input.*", task->extents[i].source.path, FNM_PATHNAME) != 0)
            return false;
    return task->kind != TASK_LIST && task->kind != TASK_PUBLISH;
}

/* A stage is right to use the time, the memory and the disk space that it is told to. */
static bool is_small(const struct job *job, const struct task *task)
{
    const struct plan *plan = &job->plan;
    return task->rows <= MOST_ROWS && task->target.size <= MOST_PLANNED_BYTES &&
           max_u64(plan->run_bytes, max_u64(plan->table_bytes, plan->sort_bytes)) <=
               MOST_PLANNED_BYTES;
}

static bool is_worth_performing(struct message *message, struct arena *arena)
{
    return is_accepted_as(MESSAGE_JOB, message, arena) &&
           is_accepted_as(MESSAGE_ORDER, message, arena) &&
           stays_in_this_directory(&message->order.work) &&
           is_small(&message->job, &message->order.work);
}

void fuzz(struct bytes input, struct arena *arena)
{
    struct message message;
    struct error err;
    if (!wire_unpack(&message_wire, input, arena, &message, &err) ||
        !is_worth_performing(&message, arena))
        return;
    const char *kept = arena_printf(arena, "jobs/%s", message.job.id);
    if (access(kept, F_OK) != 0)
        return;

    struct scratch *scratch = scratch_open(&(struct scratch_roots){&kept, 1, true}, "", &err);
    assert(scratch);
    struct receipt receipt;
    replay_order(&message.job, &message.order, scratch, arena, &receipt, &err);
    scratch_close(scratch, false);
}

static void mutate(const struct wire_type *type, uint8_t *object, struct random *random,
                   struct arena *arena);

static void mutate_array(const struct wire_field *field, uint8_t *object, struct random *random,
                         struct arena *arena)
{
    uint8_t **items = (uint8_t **)(object + field->offset);
    size_t *count = (size_t *)(object + field->count_offset);
    if (*count == 0) {
        *items = arena_new(arena, 1, field->size);
        *count = field->type->kind != WIRE_KIND_STRING;
    }
    if (*count > 0)
        mutate(field->type, *items + random_below(random, *count) * field->size, random, arena);
    if (random_below(random, 4) == 0)
        *count = random_below(random, *count);
}

/* Changes one number, flag, choice or count, which changing bytes does only by luck. */
static void mutate(const struct wire_type *type, uint8_t *object, struct random *random,
                   struct arena *arena)
{
    if (type->kind == WIRE_KIND_STRUCT) {
        const struct wire_field *field = &type->fields[random_below(random, type->count)];
        if (field->is_array)
            mutate_array(field, object, random, arena);
        else
            mutate(field->type, object + field->offset, random, arena);
    } else if (type->kind == WIRE_KIND_BOOL || type->kind == WIRE_KIND_ENUM) {
        *object = (uint8_t)random_below(random, type->kind == WIRE_KIND_BOOL ? 2 : type->count);
    } else if (type->kind == WIRE_KIND_UNSIGNED) {
        const uint64_t power = (uint64_t)1 << random_below(random, 8 * type->size);
        const uint64_t choices[] = {0, random_below(random, 8), power, power - 1, UINT64_MAX};
        memcpy(object, &choices[random_below(random, COUNT_OF(choices))], type->size);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    struct random random = {seed};
    struct arena arena = {0};
    struct buffer packed = {0};
    struct message message;
    struct error err;
    /* Mutations pile up, and all that follow a refused one would be wasted. */
    while (packed.size == 0 && random_below(&random, 32) > 0 &&
           wire_unpack(&message_wire, (struct bytes){data, size}, &arena, &message, &err)) {
        if (random_below(&random, 2))
            mutate(&job_wire, (uint8_t *)&message.job, &random, &arena);
        else
            mutate(&task_wire, (uint8_t *)&message.order.work, &random, &arena);
        if (is_worth_performing(&message, &arena))
            wire_pack(&message_wire, &message, &packed);
    }
    if (packed.size > 0 && packed.size <= most)
        memcpy(data, packed.data, size = packed.size);
    else
        size = LLVMFuzzerMutate(data, size, most);
    buffer_free(&packed);
    arena_free(&arena);
    return size;
}
