#include "launch/debug/replay.h"

#include <stdio.h>
#include <unistd.h>

#include "common/base/file.h"
#include "launch/debug/kept.h"
#include "launch/tools.h"
#include "stages/stages.h"

/* No real attempt or input has these numbers, so a replay replaces nothing that was kept. */
#define REPLAY_ATTEMPT UINT32_MAX
#define REPLAY_SPOOL UINT32_MAX

static void divert(struct order *order)
{
    struct task *task = &order->work;
    order->attempt = REPLAY_ATTEMPT;
    task->spool.source.number = REPLAY_SPOOL;
    task->target.path = NULL;
    task->target.write_back = false;
    task->new_directory = NULL;
    for (size_t i = 0; i < task->extent_count; i++)
        task->extents[i].source.holder_count = 0;
}

static bool removes(struct scratch *scratch, struct name name)
{
    return unlink(scratch_path(scratch, name.text)) == 0;
}

static void remove_output(const struct order *order, struct scratch *scratch)
{
    removes(scratch, piece_name(order->task, REPLAY_ATTEMPT));
    for (uint32_t run = 0; removes(scratch, run_name(order->task, REPLAY_ATTEMPT, run));)
        run++;
    for (uint64_t segment = order->work.spool.offset / SPOOL_SEGMENT_BYTES;
         removes(scratch, spool_name(REPLAY_SPOOL, segment));)
        segment++;
}

bool replay_order(const struct job *job, struct order *order, struct scratch *scratch,
                  struct arena *arena, struct receipt *receipt, struct error *err)
{
    if (task_role(order->work.kind) == ROLE_PORTER)
        return error_set(err, "task %u moved bytes for the command, which cannot be done again",
                         order->task);
    divert(order);
    struct lifeline lifeline = {.name = "replay", .host = "this host", .site_id = "", .job = job};
    struct work work = {.lifeline = &lifeline, .scratch = scratch};
    const struct stage *stage = stage_of_role(task_role(order->work.kind));
    const bool ok = work_perform(&work, stage, order, err);
    if (ok)
        wire_copy(&receipt_wire, &work.receipt, arena, receipt);
    work_clear(&work, stage);
    remove_output(order, scratch);
    return ok;
}

/* Leaves out where the output was put, which is all that a replay does differently. */
static struct bytes comparable(struct receipt receipt, struct buffer *packed)
{
    receipt.site = receipt.written.site = 0;
    wire_pack(&receipt_wire, &receipt, packed);
    return buffer_bytes(packed);
}

static void print_receipt(const char *label, const struct receipt *receipt)
{
    printf("%s: ", label);
    print_json(&receipt_wire, receipt, 1, false);
}

static enum exit_status compare(const struct kept_task *task, const struct receipt *receipt)
{
    struct buffer recorded = {0};
    struct buffer replayed = {0};
    const bool same =
        bytes_equal(comparable(task->status.receipt, &recorded), comparable(*receipt, &replayed));
    buffer_free(&recorded);
    buffer_free(&replayed);

    printf("%s task %u: %s\n", task_kind_name(task->order.work.kind), task->order.task,
           !task->finished ? "it finished, and the job recorded no result to compare with"
           : same          ? "the result matches the recorded one"
                           : "the result differs from the recorded one");
    if (task->finished && !same)
        print_receipt("recorded", &task->status.receipt);
    if (!task->finished || !same)
        print_receipt("replayed", receipt);
    return task->finished && !same ? STATUS_MISMATCH : STATUS_DONE;
}

static bool prepare(enum role role, const char *directory, uint32_t number, struct arena *arena,
                    struct kept_task *task, struct scratch **scratch, struct error *err)
{
    if (!kept_task_load(directory, number, arena, task, err))
        return false;
    const enum task_kind kind = task->order.work.kind;
    if (task_role(kind) != role && task_role(kind) != ROLE_PORTER)
        return error_set(err, "task %u is a %s task, for the %s", number, task_kind_name(kind),
                         role_name(task_role(kind)));

    const struct scratch_roots roots = {(const char *[]){path_absolute(arena, directory)}, 1, true};
    if (task->job.directory && chdir(task->job.directory) != 0)
        notice("the job ran in %s, which cannot be entered; inputs are sought here",
               task->job.directory);
    *scratch = scratch_open(&roots, task->job.id, err);
    return *scratch != NULL;
}

enum exit_status replay_run(enum role role, const char *directory, const uint32_t *task)
{
    struct arena arena = {0};
    struct error err;
    struct kept_task kept;
    struct receipt receipt;
    struct scratch *scratch = NULL;
    enum exit_status status = STATUS_TROUBLE;
    if (!task)
        status = kept_list_tasks(directory, &role, &err) ? STATUS_DONE : STATUS_TROUBLE;
    else if (prepare(role, directory, *task, &arena, &kept, &scratch, &err) &&
             replay_order(&kept.job, &kept.order, scratch, &arena, &receipt, &err))
        status = compare(&kept, &receipt);
    if (status == STATUS_TROUBLE)
        notice("%s", err.text);
    scratch_close(scratch, false);
    arena_free(&arena);
    return status;
}
