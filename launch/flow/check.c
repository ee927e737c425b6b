/* The flow of `sort -c`, validate and teravalidate: validators read the splits, and one judges. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "launch/flow/header.h"
#include "launch/flow/intake.h"
#include "launch/flow/output.h"

struct checked_split {
    bool done;
    struct arena arena; /* of the receipt's findings, until they have been judged */
    struct receipt receipt;
    struct outcome outcome;
};

struct checking {
    struct flow *flow;
    struct intake intake;
    struct checked_split *splits;
    size_t handed_out;
    size_t settled; /* the splits before this are all done */
    size_t judged;  /* and those before this are summed up in the verdict */
    size_t weighed; /* and quoted_bytes takes in those from there to this */
    uint64_t quoted_bytes;
    bool disordered;
    struct receipt verdict;
    struct arena verdict_arena;
    struct output *report; /* once the judge has spoken, the pieces have turns from 1 on */
};

static void checking_free(struct checking *checking)
{
    for (size_t i = 0; i < checking->handed_out; i++)
        arena_free(&checking->splits[i].arena);
    free(checking->splits);
    arena_free(&checking->verdict_arena);
    intake_free(&checking->intake);
}

static bool take_findings(void *context, const struct outcome *outcome, struct error *err)
{
    (void)err;
    struct checking *checking = context;
    struct checked_split *split = &checking->splits[outcome->tag];
    wire_copy(&receipt_wire, outcome->receipt, &split->arena, &split->receipt);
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

/* Has the splits up to `end` added to the verdict, and forgets the records that they quote. */
static bool judge(struct checking *checking, size_t end, struct task task, struct error *err)
{
    struct flow *flow = checking->flow;
    task.kind = TASK_JUDGE;
    task.resumes = checking->verdict.finding_count > 0 && checking->verdict.findings[0].records > 0;
    task.first_row = checking->verdict.rows;
    size_t count = task.resumes;
    for (size_t i = checking->judged; i < end; i++)
        count += checking->splits[i].receipt.finding_count;
    task.findings = arena_new(flow->arena, count, sizeof *task.findings);
    if (task.resumes)
        task.findings[task.finding_count++] = checking->verdict.findings[0];
    for (size_t i = checking->judged; i < end; i++)
        for (size_t k = 0; k < checking->splits[i].receipt.finding_count; k++)
            task.findings[task.finding_count++] = checking->splits[i].receipt.findings[k];

    struct arena earlier = checking->verdict_arena;
    checking->verdict_arena = (struct arena){0};
    const bool ok =
        dispatch_run(flow->dispatch, &task, 0, &checking->verdict_arena, &checking->verdict, err);
    /* A late twin may still be sent the task. */
    for (size_t i = 0; i < count; i++)
        task.findings[i] = (struct finding){.path = ""};
    for (; checking->judged < end; checking->judged++)
        arena_free(&checking->splits[checking->judged].arena);
    arena_free(&earlier);
    return ok;
}

/* Findings quote whole records, so long ones must not pile up. Teravalidate's are short. */
static bool judge_in_batches(struct checking *checking, struct error *err)
{
    const struct job *job = checking->flow->job;
    while (job->kind != JOB_TERAVALIDATE && checking->weighed < checking->settled) {
        const struct receipt *receipt = &checking->splits[checking->weighed++].receipt;
        for (size_t i = 0; i < receipt->finding_count; i++)
            checking->quoted_bytes += receipt->findings[i].disordered_record.size +
                                      receipt->findings[i].first_record.size +
                                      receipt->findings[i].last_record.size;
        if (checking->quoted_bytes < job->plan.credit_bytes)
            continue;
        checking->quoted_bytes = 0;
        if (!judge(checking, checking->weighed, (struct task){0}, err))
            return false;
    }
    return true;
}

/*
 * Few tasks are under way at once, so that a judge gets its turn and `sort -c` stops soon after the
 * first disorder. But the scheduler, which deals splits out to hosts, needs to see them all.
 */
static size_t end_of_window(const struct checking *checking)
{
    const struct flow *flow = checking->flow;
    const size_t window = 2 * (size_t)roster_count(&flow->dispatch->roster, ROLE_VALIDATOR, 0) + 1;
    const bool unbounded = flow->job->own_disks && flow->job->kind != JOB_CHECK;
    return min_u64(checking->intake.split_count, unbounded ? SIZE_MAX : checking->settled + window);
}

static bool check_all(struct checking *checking, const struct task *task, struct error *err)
{
    struct flow *flow = checking->flow;
    struct intake *intake = &checking->intake;
    flow_phase(flow, PHASE_CHECK, 0, 0);
    while (judge_in_batches(checking, err) && intake_advance(intake, true, err)) {
        if (checking->disordered)
            return true;
        const size_t end = end_of_window(checking);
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

/* Notes in the judge's task what the sorted records are to be compared with. */
static bool add_up_originals(struct checking *originals, const struct intake *sorted,
                             struct task *judging, struct error *err)
{
    struct flow *flow = originals->flow;
    const struct task task = {.kind = TASK_CHECK, .compare_with_input = true, .any_order = true};
    if (!intake_begin(&originals->intake, flow, &flow->request->inputs.originals,
                      (uint32_t)sorted->inputs.count, err) ||
        !check_all(originals, &task, err))
        return false;
    for (size_t i = 0; i < originals->settled; i++)
        for (size_t k = 0; k < originals->splits[i].receipt.finding_count; k++)
            finding_add(&judging->input, &originals->splits[i].receipt.findings[k]);
    judging->other_header = !headers_agree(flow->job, &sorted->header, &originals->intake.header);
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

static bool report(struct checking *checking, struct output *output, struct error *err)
{
    struct flow *flow = checking->flow;
    const struct receipt *verdict = &checking->verdict;
    flow->mismatch = verdict->mismatch;
    if (flow->job->kind == JOB_CHECK) {
        if (verdict->mismatch && !flow->request->outputs.quiet)
            tell_of_disorder(flow, verdict->report);
        return true;
    }

    output_add_text(output, arena_copy(flow->arena, verdict->report));
    for (size_t i = 0; i < checking->settled; i++) {
        struct checked_split *split = &checking->splits[i];
        split->outcome.receipt = &split->receipt;
        output_fill(output, output_add_turn(output, 0), &split->outcome);
    }
    checking->report = output;
    output_add_text(output, arena_copy(flow->arena, verdict->report_ending));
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
    struct task judging = {.compare_with_input = compares};

    flow_phase(flow, PHASE_SPLITS, 0, 0);
    const bool ok =
        intake_begin(&sorted.intake, flow, &flow->request->inputs.files, 0, err) &&
        check_all(&sorted, &(struct task){.kind = TASK_CHECK, .compare_with_input = compares},
                  err) &&
        (!compares || add_up_originals(&originals, &sorted.intake, &judging, err)) &&
        judge(&sorted, sorted.settled, judging, err) && report(&sorted, &output, err);
    output_free(&output);
    checking_free(&sorted);
    checking_free(&originals);
    return ok;
}
