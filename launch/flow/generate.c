/* The flow of teragen: mappers write their rows straight into the parts. */
#include "launch/flow/output.h"

struct generation_run {
    struct flow *flow;
    struct output output;
};

static bool take_generated(void *context, const struct outcome *outcome, struct error *err)
{
    (void)err;
    struct generation_run *run = context;
    if (!outcome->repeated)
        run->flow->summary.checksum += outcome->receipt->checksum;
    output_fill(&run->output, outcome->tag, outcome);
    return true;
}

static void add_task(struct generation_run *run, uint32_t part, uint64_t done, uint64_t most_rows)
{
    struct flow *flow = run->flow;
    const struct job *job = flow->job;
    const uint64_t first = teragen_first_row(job->generation.rows, job->parts, part);
    const uint64_t count = teragen_first_row(job->generation.rows, job->parts, part + 1) - first;
    if (done > 0 && done >= count)
        return;

    struct task task = {
        .kind = TASK_GENERATE, .first_row = first + done, .rows = min_u64(count - done, most_rows)};
    const uint64_t bytes = task.rows * TERA_RECORD_BYTES;
    task.target = output_target(&run->output, part, done * TERA_RECORD_BYTES,
                                job->output_codec == CODEC_NONE ? bytes : 0);
    task.target.ends_file = done + task.rows == count;
    dispatch_add(flow->dispatch, &task,
                 (struct terms){take_generated, .context = run,
                                .tag = output_add_turn(&run->output, part),
                                .host = flow->destination->part_hosts[part], .bytes = bytes});
}

static bool generate(struct generation_run *run, struct error *err)
{
    struct flow *flow = run->flow;
    const struct job *job = flow->job;
    const uint64_t rows = job->generation.rows;
    if (rows > INT64_MAX / TERA_RECORD_BYTES)
        return error_set(err, "that is more rows than a file system can hold");
    const uint64_t bytes = rows * TERA_RECORD_BYTES;
    if ((flow->destination->in_place && !job->own_disks &&
         !destination_has_room(flow->destination, bytes, err)) ||
        !output_assign_hosts(&run->output, ROLE_MAPPER, err))
        return false;

    /* Parts take turns, so that mappers seldom wait for the same file's lock. */
    flow_phase(flow, PHASE_GENERATE, bytes, 0);
    const uint64_t task_rows =
        divide_up(max_u64(job->plan.task_bytes, bytes >> 16), TERA_RECORD_BYTES);
    for (uint64_t done = 0; done <= rows / job->parts + task_rows; done += task_rows) {
        for (uint32_t part = 0; part < job->parts; part++) {
            while (!output_has_room(&run->output, ROLE_MAPPER))
                if (!dispatch_step(flow->dispatch, err))
                    return false;
            add_task(run, part, done, task_rows);
        }
    }
    if (!output_await(&run->output, err) || !flow_goes_on_after(flow, ROLE_MAPPER))
        return false;

    uint64_t written = 0;
    for (uint32_t part = 0; part < job->parts; part++)
        written += flow->destination->parts[part].rows;
    return written == rows ? output_publish(&run->output, NULL, err)
                           : error_set(err, "the mappers did not write every row");
}

bool flow_generate(struct flow *flow, struct error *err)
{
    struct generation_run run = {flow, output_begin(flow)};
    const bool ok = generate(&run, err);
    output_free(&run.output);
    return ok;
}
