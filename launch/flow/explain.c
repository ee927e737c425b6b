/* --explain: lists the inputs, and prints the plan in place of carrying it out. */
#include <inttypes.h>
#include <stdio.h>

#include "common/base/text.h"
#include "launch/flow/inputs.h"

static void explain_shuffle(const struct job *job, uint64_t bytes, bool is_tiny)
{
    const struct plan *plan = &job->plan;
    const uint64_t buckets = is_tiny ? 1 : min_u64(bytes / plan->bucket_bytes, plan->most_cuts) + 1;
    printf("buckets:  about %" PRIu64 " of %s%s\n", buckets, text_size(bytes / buckets).text,
           bytes / buckets > plan->sort_bytes ? ", each partitioned again" : "");
    printf("buffers:  runs of %s, sorts of up to %s", text_size(plan->run_bytes).text,
           text_size(plan->sort_bytes).text);
    if (job_combines(job))
        printf(", tables of up to %s", text_size(plan->table_bytes).text);
    printf("\n");
}

static bool has_compressed_file(const struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i].kind == INPUT_COMPRESSED)
            return true;
    return false;
}

bool flow_explain(struct flow *flow, struct error *err)
{
    const struct job *job = flow->job;
    const struct request *request = flow->request;
    struct inputs inputs;
    if (!inputs_list(flow, &request->inputs.files, 0, &inputs, err))
        return false;
    bool is_guess;
    const uint64_t bytes =
        inputs_expected_bytes(&inputs, &is_guess) + job->generation.rows * TERA_RECORD_BYTES;
    flow_plan(flow, bytes, is_guess);

    const bool is_tiny = plan_is_tiny(&request->resources, bytes);
    const bool shuffles = job->kind == JOB_SORT || job->kind == JOB_COUNT;
    struct buffer text = {0};
    printf("job:      %s, to %s", wire_enum_name(&job_kind_wire, (int)job->kind),
           text_printable(&text, bytes_of(flow->destination->name)));
    printf(job->parts > 1 ? " in %u parts\n" : "\n", job->parts);
    if (job->kind == JOB_GENERATE)
        printf("output:   %s\n", text_size(bytes).text);
    else
        printf("input:    %s from %zu %s%s\n", text_size(bytes).text, inputs.count,
               inputs.count == 1 ? "source" : "sources",
               is_guess                       ? " (assumed for a pipe)"
               : has_compressed_file(&inputs) ? " (estimated, once unpacked)"
                                              : "");
    if (job->kind != JOB_GENERATE && job->kind != JOB_MERGE)
        printf("splits:   about %" PRIu64 " of up to %s\n", divide_up(bytes, job->plan.split_bytes),
               text_size(job->plan.split_bytes).text);
    if (shuffles)
        explain_shuffle(job, bytes, is_tiny);

    printf("workers: ");
    const struct staff staff = plan_staff(request, &flow->budget, is_tiny ? SIZE_TINY : SIZE_LARGE);
    for (size_t role = 0; role < STAGE_COUNT; role++)
        if (staff.counts[role] > 0)
            printf(" %s x%u", role_name((enum role)role), staff.counts[role]);
    printf("%s\nmemory:   at most %s\n", request->deployment.listen ? " assumed on each host" : "",
           text_size(flow->budget.memory_bytes).text);
    printf("scratch:  %s%s needed, %s free\n",
           shuffles && (job_combines(job) || job->compress_scratch) ? "up to " : "",
           text_size(shuffles ? bytes + bytes / 50 : 0).text,
           text_size(scratch_free_bytes(flow->scratch)).text);
    buffer_free(&text);
    return true;
}
