#include "stages/splitter/splitter.h"

#include "stages/stages.h"

static bool perform(struct work *work, struct error *err)
{
    switch (work->task->kind) {
    case TASK_LIST:
        return splitter_list(work, err);
    case TASK_UNPACK:
        return splitter_unpack(work, err);
    case TASK_CUT:
        return splitter_cut(work, err);
    default:
        return work_refuse_kind(work, err);
    }
}

const struct stage splitter_stage = {perform, NULL};
