#include "common/base/cpu.h"
#include "stages/reducer/reducer.h"

/* As `uniq -c` pads its counts. */
#define UNIQ_WIDTH 7

/* Far enough to hide a trip to the last-level cache. */
#define PREFETCH_ROWS 12

struct printing {
    struct work *work;
    struct writer writer;
};

INLINE_ALWAYS void copy_rows(struct writer *writer, const struct rows *rows, uint32_t trailing)
{
    const uint8_t *const base = rows->records.base;
    const struct span *const spans = rows->records.spans;
    const uint32_t *const order = rows->order;
    const size_t count = rows->count;
    for (size_t i = 0; i < count;) {
        /* In locals, because any byte that is copied might, for all the compiler knows, be them. */
        struct buffer *pending = &writer->pending;
        uint8_t *out = buffer_reserve(pending, spans[order[i]].size + trailing);
        const uint8_t *const end = pending->data + pending->capacity;
        const uint8_t *const full = pending->data + WRITER_CHUNK_BYTES;
        do {
            const struct span span = spans[order[i]];
            if (span.size + trailing > (size_t)(end - out))
                break;
            if (i + PREFETCH_ROWS < count) {
                const struct span ahead = spans[order[i + PREFETCH_ROWS]];
                __builtin_prefetch(base + ahead.offset);
                __builtin_prefetch(base + ahead.offset + ahead.size);
            }
            copy_with_slack(out, base + span.offset, span.size + trailing);
            out += span.size + trailing;
        } while (++i < count && out < full);
        pending->size = (size_t)(out - pending->data);
        writer_advance(writer);
    }
}

TARGET_AVX2 static void copy_rows_avx2(struct writer *writer, const struct rows *rows,
                                       uint32_t trailing)
{
    copy_rows(writer, rows, trailing);
}

static bool write_records(void *context, const struct rows *rows, struct error *err)
{
    struct printing *printing = context;
    const uint32_t trailing = layout_terminator_size(&printing->work->job->layout);
    if (cpu_level() >= CPU_AVX2)
        copy_rows_avx2(&printing->writer, rows, trailing);
    else
        copy_rows(&printing->writer, rows, trailing);
    return writer_check(&printing->writer, err);
}

static inline void append_short(struct buffer *out, struct bytes content)
{
    copy_with_slack(buffer_reserve(out, content.size), content.data, content.size);
    out->size += content.size;
}

void write_count(struct work *work, struct writer *writer, struct bytes record,
                 struct amount amount)
{
    const struct job *job = work->job;
    struct buffer *out = &writer->pending;
    char digits[AMOUNT_TEXT_BYTES + SLACK_BYTES];
    const struct bytes number = {(const uint8_t *)digits, amount_format(amount, digits)};

    if (job->counting.like_uniq) {
        buffer_append(out, "      ", UNIQ_WIDTH - min_u64(number.size, UNIQ_WIDTH));
        append_short(out, number);
        buffer_append(out, " ", 1);
        append_short(out, record);
    } else {
        if (job_has_plain_keys(job))
            append_short(out, record);
        else
            encoder_key_text(work_encoder(work), record, '\t', out);
        if (job->counting.separator.size > 0)
            append_short(out, job->counting.separator);
        append_short(out, number);
    }
    *buffer_reserve(out, 1) = job->layout.kind == LAYOUT_LINES ? job->layout.terminator : '\n';
    out->size++;
    writer_advance(writer);
}

static bool write_counts(void *context, const struct rows *rows, struct error *err)
{
    struct printing *printing = context;
    for (size_t i = 0; i < rows->count; i++)
        write_count(printing->work, &printing->writer, rows_record(rows, i), rows->amounts[i]);
    return writer_check(&printing->writer, err);
}

bool reducer_write(struct work *work, const struct rows_source *source, struct error *err)
{
    struct printing printing = {.work = work};
    work_open_writer(work, &printing.writer);
    const struct rows_sink sink = {&printing,
                                   work->job->kind == JOB_COUNT ? write_counts : write_records};
    const bool ok = writer_check(&printing.writer, err) && rows_produce(work, source, &sink, err);
    return writer_close(&printing.writer, ok, work->task->target.ends_file, &work->receipt.written,
                        err);
}
