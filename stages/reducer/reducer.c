#include "stages/reducer/reducer.h"

#include "stages/stages.h"

static struct rows_source task_rows(struct work *work)
{
    const struct job *job = work->job;
    if (!work->kit)
        work->kit = descent_new(work, &job->ordering, &job->layout);
    return (struct rows_source){.descent = work->kit,
                                .sets = job->mapped,
                                .set_count = job->mapped_count,
                                .buckets = work->task->buckets,
                                .grouped = job_combines(job),
                                .first_row = work->task->first_row,
                                .row_count = work->task->rows};
}

static void free_kit(void *kit)
{
    descent_free(kit);
}

static bool perform(struct work *work, struct error *err)
{
    const enum task_kind kind = work->task->kind;
    if ((kind == TASK_NOMINATE || kind == TASK_RANK) && work->job->counting.top == 0)
        return work_refuse_kind(work, err);
    if (kind == TASK_MERGE)
        return reducer_merge(work, err);
    if (kind == TASK_RANK)
        return reducer_rank(work, err);

    const struct rows_source source = task_rows(work);
    switch (kind) {
    case TASK_REDUCE:
        return reducer_write(work, &source, err);
    case TASK_SURVEY:
        return reducer_survey(work, &source, err);
    case TASK_NOMINATE:
        return reducer_nominate(work, &source, err);
    default:
        return work_refuse_kind(work, err);
    }
}

const struct stage reducer_stage = {perform, free_kit};
