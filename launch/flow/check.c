/* The flow of `sort -c`, validate and teravalidate: validators read the splits, and one judges. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "launch/flow/intake.h"
#include "launch/flow/output.h"

struct checked_split {
    bool done;
    struct receipt receipt;
    struct outcome outcome;
};

struct checking {
    struct flow *flow;
    struct intake intake;
    struct checked_split *splits;
    size_t handed_out;
    size_t settled; /* the splits before this are all done */
    bool disordered;
    struct output *report; /* once the judge has spoken, the pieces have turns from 1 on */
};

static bool take_findings(void *context, const struct outcome *outcome, struct error *err)
{
    (void)err;
    struct checking *checking = context;
    struct checked_split *split = &checking->splits[outcome->tag];
    wire_copy(&receipt_wire, outcome->receipt, checking->flow->arena, &split->receipt);
    split->outcome = *outcome;
    split->done = true;
    if (checking->report)
        output_fill(checking->report, outcome->tag + 1, outcome);
    if (!outcome->repeated)
        intake_split_read(&checking->intake, outcome);

    for (; !checking->disordered && checking->settled < checking->handed_out &&
           checking->splits[checking->settled].done;
         checking->settled++) {
        const struct receipt *receipt = &checking->splits[checking->settled].receipt;
        for (size_t i = 0; checking->flow->job->kind == JOB_CHECK && i < receipt->finding_count;
             i++)
            checking->disordered = checking->disordered || receipt->findings[i].disorders > 0;
    }
    return true;
}

/* `sort -c` needs no more than the first disorder, so it never has many tasks under way. */
static bool check_all(struct checking *checking, const struct task *task, struct error *err)
{
    struct flow *flow = checking->flow;
    struct intake *intake = &checking->intake;
    flow_phase(flow, PHASE_CHECK, 0, 0);
    while (intake_advance(intake, true, err)) {
        if (checking->disordered)
            return true;
        const size_t window =
            2 * (size_t)roster_count(&flow->dispatch->roster, ROLE_VALIDATOR, 0) + 1;
        const size_t end =
            min_u64(intake->split_count,
                    flow->job->kind == JOB_CHECK ? checking->settled + window : SIZE_MAX);
        for (size_t count = checking->handed_out; count < end;)
            APPEND(checking->splits, count, (struct checked_split){0});
        intake_hand_out(intake, &checking->handed_out, end, task,
                        (struct terms){take_findings, .context = checking});
        if (intake->complete)
            flow->dispatch->herald.progress.total_bytes = intake->split_bytes;
        if (intake->complete && checking->settled == intake->split_count)
            return intake_verify_spools(intake, err);
        if (!dispatch_step(flow->dispatch, err))
            break;
    }
    return false;
}

static struct finding *gather_findings(const struct checking *checking, size_t *count)
{
    *count = 0;
    for (size_t i = 0; i < checking->settled; i++)
        *count += checking->splits[i].receipt.finding_count;
    struct finding *findings = arena_new(checking->flow->arena, *count, sizeof *findings);
    for (size_t i = 0, next = 0; i < checking->settled; i++)
        for (size_t k = 0; k < checking->splits[i].receipt.finding_count; k++)
            findings[next++] = checking->splits[i].receipt.findings[k];
    return findings;
}

static bool add_up_originals(struct checking *originals, uint32_t first_number, struct finding *sum,
                             struct error *err)
{
    struct flow *flow = originals->flow;
    const struct task task = {.kind = TASK_CHECK, .compare_with_input = true, .any_order = true};
    if (!intake_begin(&originals->intake, flow, &flow->request->inputs.originals, first_number,
                      err) ||
        !check_all(originals, &task, err))
        return false;
    size_t count;
    const struct finding *findings = gather_findings(originals, &count);
    for (size_t i = 0; i < count; i++)
        finding_add(sum, &findings[i]);
    return true;
}

/* As GNU sort prints it, with the record as it is unless a terminal would act on it. */
static void tell_of_disorder(struct flow *flow, struct bytes report)
{
    observer_clear(flow->dispatch->herald.observer);
    if (isatty(STDERR_FILENO)) {
        notice("%.*s", (int)min_u64(report.size, KIB), (const char *)report.data);
        return;
    }
    fprintf(stderr, "%s: ", program_invocation_short_name);
    fwrite(report.data, 1, report.size, stderr);
    fputc('\n', stderr);
}

static bool report(struct checking *checking, const struct receipt *verdict, struct output *output,
                   struct error *err)
{
    struct flow *flow = checking->flow;
    flow->mismatch = verdict->mismatch;
    if (flow->job->kind == JOB_CHECK) {
        if (verdict->mismatch && !flow->request->outputs.quiet)
            tell_of_disorder(flow, verdict->report);
        return true;
    }

    output_add_text(output, verdict->report);
    for (size_t i = 0; i < checking->settled; i++) {
        struct checked_split *split = &checking->splits[i];
        split->outcome.receipt = &split->receipt;
        output_fill(output, output_add_turn(output, 0), &split->outcome);
    }
    checking->report = output;
    output_add_text(output, verdict->report_ending);
    const bool ok = output_publish(output, NULL, err);
    flow->summary.part_count = 0;
    if (ok && verdict->mismatch && flow->job->kind == JOB_TERAVALIDATE)
        notice("the records are out of order: see %s/%s", flow->destination->name,
               flow->destination->parts[0].name);
    return ok;
}

bool flow_check(struct flow *flow, struct error *err)
{
    struct checking sorted = {.flow = flow};
    struct checking originals = {.flow = flow};
    struct output output = output_begin(flow);
    const bool compares = flow->request->inputs.originals.count > 0;
    struct task judge = {.kind = TASK_JUDGE, .compare_with_input = compares};
    struct receipt verdict;

    flow_phase(flow, PHASE_SPLITS, 0, 0);
    bool ok = intake_begin(&sorted.intake, flow, &flow->request->inputs.files, 0, err) &&
              check_all(&sorted, &(struct task){.kind = TASK_CHECK, .compare_with_input = compares},
                        err) &&
              (!compares || add_up_originals(&originals, (uint32_t)sorted.intake.inputs.count,
                                             &judge.input, err));
    if (ok) {
        judge.findings = gather_findings(&sorted, &judge.finding_count);
        ok = dispatch_run(flow->dispatch, &judge, 0, flow->arena, &verdict, err) &&
             report(&sorted, &verdict, &output, err);
    }
    output_free(&output);
    intake_free(&sorted.intake);
    intake_free(&originals.intake);
    free(sorted.splits);
    free(originals.splits);
    return ok;
}
