#include "stages/validator/validator.h"

#include <inttypes.h>

#include "common/storage/publish.h"
#include "stages/stages.h"

static bool audit(const struct task *task, struct error *err)
{
    uint64_t weight = 0;
    const struct account *previous = NULL;
    for (const struct account *account = task->accounts;
         account < task->accounts + task->account_count; account++) {
        const struct totals expected = account->expected;
        const struct totals taken = account->taken;
        if (taken.records != expected.records || taken.bytes != expected.bytes ||
            taken.checksum != expected.checksum)
            return error_set(err,
                             "task %u took in %" PRIu64 " records with checksum %" PRIx64
                             ", but the mappers wrote %" PRIu64 " with checksum %" PRIx64,
                             account->task, taken.records, taken.checksum, expected.records,
                             expected.checksum);
        if (account->weight == 0)
            continue;
        if (previous && bytes_compare(previous->last_string, account->first_string) > 0)
            return error_set(err, "the output of task %u does not follow that of task %u in order",
                             account->task, previous->task);
        previous = account;
        weight += account->weight;
    }
    return weight == task->mapped_weight ||
           error_set(err,
                     "the mappers read %" PRIu64 " records, but the reducers account for %" PRIu64,
                     task->mapped_weight, weight);
}

static bool perform(struct work *work, struct error *err)
{
    switch (work->task->kind) {
    case TASK_CHECK:
        return validator_check(work, err);
    case TASK_JUDGE:
        return validator_judge(work, err);
    case TASK_AUDIT:
        return audit(work->task, err);
    case TASK_PUBLISH:
        return publish(&work->task->publication, true, work->lifeline, err);
    default:
        return work_refuse_kind(work, err);
    }
}

const struct stage validator_stage = {perform, NULL};
