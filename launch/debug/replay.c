/* `terapipe stage NAME --replay`: one task of a kept job, in this process, with no sockets. */
#include <stdio.h>
#include <unistd.h>

#include "common/base/file.h"
#include "launch/debug/kept.h"
#include "launch/tools.h"
#include "stages/stages.h"

/* No real attempt has this number, so what a replay writes replaces nothing that was kept. */
#define REPLAY_ATTEMPT 255

/* Leaves out where the output was put, which is all that a replay does differently. */
static struct bytes comparable(struct receipt receipt, struct buffer *packed)
{
    receipt.site = receipt.written.site = 0;
    wire_pack(&receipt_wire, &receipt, packed);
    return buffer_bytes(packed);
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
        print_json("recorded: ", &receipt_wire, &task->status.receipt, false);
    if (!task->finished || !same)
        print_json("replayed: ", &receipt_wire, receipt, false);
    return task->finished && !same ? STATUS_MISMATCH : STATUS_DONE;
}

static enum exit_status perform_alone(struct kept_task *task, struct scratch *scratch,
                                      struct error *err)
{
    struct order *order = &task->order;
    order->attempt = REPLAY_ATTEMPT;
    order->work.target.path = NULL;
    order->work.target.write_back = false;
    for (size_t i = 0; i < order->work.extent_count; i++)
        order->work.extents[i].source.holder_count = 0;

    struct lifeline lifeline = {
        .name = "replay", .host = "this host", .site_id = "", .job = &task->job};
    struct work work = {.lifeline = &lifeline, .scratch = scratch};
    const struct stage *stage = stage_of_role(task_role(order->work.kind));
    const enum exit_status status =
        work_perform(&work, stage, order, err) ? compare(task, &work.receipt) : STATUS_TROUBLE;

    scratch_remove(scratch, piece_name(order->task, REPLAY_ATTEMPT).text);
    for (uint32_t run = 0;
         unlink(scratch_path(scratch, run_name(order->task, REPLAY_ATTEMPT, run).text)) == 0;)
        run++;
    work_clear(&work, stage);
    return status;
}

static bool prepare(enum role role, const char *directory, uint32_t number, struct arena *arena,
                    struct kept_task *task, struct scratch **scratch, struct error *err)
{
    if (!kept_task_load(directory, number, arena, task, err))
        return false;
    const enum task_kind kind = task->order.work.kind;
    if (task_role(kind) != role)
        return error_set(err, "task %u is a %s task, for the %s", number, task_kind_name(kind),
                         role_name(task_role(kind)));

    const struct scratch_roots roots = {(const char *[]){path_absolute(arena, directory)}, 1, true};
    if (task->job.directory && chdir(task->job.directory) != 0)
        notice("the job ran in %s, which cannot be entered; inputs are sought here",
               task->job.directory);
    *scratch = scratch_open(&roots, task->job.id, err);
    return *scratch != NULL;
}

enum exit_status replay_run(enum role role, const char *directory, const uint32_t *number)
{
    struct arena arena = {0};
    struct error err;
    struct kept_task task;
    struct scratch *scratch = NULL;
    enum exit_status status = STATUS_TROUBLE;
    if (!number)
        status = kept_list_tasks(directory, &role, &err) ? STATUS_DONE : STATUS_TROUBLE;
    else if (prepare(role, directory, *number, &arena, &task, &scratch, &err))
        status = perform_alone(&task, scratch, &err);
    if (status == STATUS_TROUBLE)
        notice("%s", err.text);
    scratch_close(scratch, false);
    arena_free(&arena);
    return status;
}
