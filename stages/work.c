#include "stages/work.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/fault.h"

#define PULSE_MS 20

/* A new state of the job begins a new phase, which another stage needs the memory for. */
static void drop_tools(struct work *work, const struct stage *stage)
{
    if (!work->job)
        return;
    if (work->kit)
        stage->free_kit(work->kit);
    reader_free(work->reader);
    encoder_free(work->encoder);
    work->kit = NULL;
    work->reader = NULL;
    work->encoder = NULL;
    work->job = NULL;
    malloc_trim(0);
}

void work_clear(struct work *work, const struct stage *stage)
{
    drop_tools(work, stage);
    store_free(work->store);
    work->store = NULL;
    arena_free(&work->arena);
}

/* Such as "map-start" and "map-finish". */
static void task_fault_point(const struct task *task, const char *moment)
{
    char name[64];
    snprintf(name, sizeof name, "%s-%s", task_kind_name(task->kind), moment);
    fault_point(name);
}

bool work_perform(struct work *work, const struct stage *stage, const struct order *order,
                  struct error *err)
{
    if (!work->store)
        work->store = store_new(work->lifeline, work->scratch);
    arena_free(&work->arena);
    work->job = work->lifeline->job;
    work->task = &order->work;
    work->number = order->task;
    work->attempt = order->attempt;
    work->receipt = (struct receipt){0};

    task_fault_point(work->task, "start");
    if (!stage->perform(work, err))
        return false;
    task_fault_point(work->task, "finish");
    return true;
}

static void carry_out_order(struct work *work, const struct stage *stage, struct member *member)
{
    struct mail mail = member->order;
    member->order = (struct mail){0};
    member->has_order = false;

    struct status *status = &member->status;
    status->ticket = mail.message.order.ticket;
    status->state = WORKER_BUSY;
    status->progress = 0;
    status->receipt = (struct receipt){0};
    status->failure = (struct failure){0};

    struct error err;
    work->scratch = member->scratch;
    if (work_perform(work, stage, &mail.message.order, &err)) {
        status->state = WORKER_DONE;
        /* The receipt may point into the order, and may have to be repeated after that is gone. */
        wire_copy(&receipt_wire, &work->receipt, &work->arena, &status->receipt);
    } else {
        status->state = WORKER_FAILED;
        status->failure = store_failure(work->store);
        status->failure.text = arena_printf(&work->arena, "%s", err.text);
        status->failure.reader_gone = work->reader_gone;
    }
    if (!member->job_over)
        member_report(member);
    store_reset(work->store);
    mail_free(&mail);
}

enum exit_status work_for_coordinator(const struct stage *stage,
                                      const struct member_options *options)
{
    struct member member;
    struct error err;
    if (!member_join(&member, options, &err)) {
        notice("%s: %s", role_name(options->role), err.text);
        return STATUS_TROUBLE;
    }

    struct work work = {.lifeline = &member.lifeline, .member = &member};
    for (member_poll(&member); !member.finished; member_poll(&member)) {
        if (member.job_over) {
            work_clear(&work, stage);
            member_leave_job(&member);
            continue;
        }
        if (work.job != member.lifeline.job)
            drop_tools(&work, stage);
        /* Each state holds the cuts, and so a megabyte if the keys share that much. */
        if (member.state_count > 1) {
            member_forget_old_states(&member);
            malloc_trim(0);
        }
        if (member.has_order)
            carry_out_order(&work, stage, &member);
        else
            member_wait(&member, NULL);
    }
    work_clear(&work, stage);
    return member_quit(&member);
}

bool work_progress(struct work *work, uint64_t bytes, struct error *err)
{
    if (!work->member)
        return true;
    work->member->status.progress += bytes;
    const uint64_t now = clock_ms();
    if (now - work->pulsed_ms < PULSE_MS)
        return true;
    work->pulsed_ms = now;
    return work->lifeline->pulse(work->lifeline, NULL, err);
}

void work_announce(struct work *work)
{
    if (work->member)
        member_report(work->member);
}

struct reader *work_reader(struct work *work)
{
    if (!work->reader)
        work->reader =
            reader_new(work->store, work->job, work->job->counting.unit, READER_CHUNK_BYTES);
    return work->reader;
}

struct encoder *work_encoder(struct work *work)
{
    if (!work->encoder)
        work->encoder = encoder_new(&work->job->ordering, &work->job->layout);
    return work->encoder;
}

bool work_encode(struct encoder *encoder, const struct reader *reader, const struct batch *records,
                 enum reach reach, struct batch *strings, struct error *err)
{
    size_t bad_record = 0;
    return encoder_encode(encoder, records, reach, strings, &bad_record, err) ||
           reader_explain(reader, bad_record, err);
}

bool work_encode_one(struct encoder *encoder, struct bytes record, enum reach reach,
                     struct bytes *string, struct error *err)
{
    static const uint8_t nothing[SLACK_BYTES];
    const struct span whole = {0, (uint32_t)record.size};
    const struct batch alone = {record.data ? record.data : nothing, &whole, 1};
    struct batch strings;
    size_t bad_record;
    if (!encoder_encode(encoder, &alone, reach, &strings, &bad_record, err))
        return false;
    *string = batch_at(&strings, 0);
    return true;
}

bool work_cut_text(struct work *work, struct bytes record, struct buffer *out)
{
    const size_t start = out->size;
    bool holds_joiner = false;
    if (work->job->layout.kind == LAYOUT_CSV && memchr(record.data, '\0', record.size)) {
        encoder_key_text(work_encoder(work), record, ' ', out);
        holds_joiner = out->size > start && memchr(out->data + start, '\0', out->size - start);
        out->size = start;
    }
    encoder_key_text(work_encoder(work), record, job_cut_joiner(work->job), out);
    return !holds_joiner;
}

void work_open_writer(struct work *work, struct writer *writer)
{
    writer_open(writer, work->store, work->scratch, work->job, &work->task->target,
                piece_name(work->number, work->attempt));
}

void *work_keep(struct work *work, void *items, size_t count, size_t item_size)
{
    void *kept = arena_new(&work->arena, count, item_size);
    if (count > 0)
        memcpy(kept, items, count * item_size);
    free(items);
    return kept;
}

bool work_refuse_kind(const struct work *work, struct error *err)
{
    return error_set(err, "this stage does not take %s tasks", task_kind_name(work->task->kind));
}
