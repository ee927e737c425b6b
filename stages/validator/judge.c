#include <inttypes.h>
#include <stdlib.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/hadoop/checksum.h"
#include "common/hadoop/report.h"
#include "stages/validator/validator.h"

#define SHOWN_RECORD_BYTES 200

struct verdict {
    struct finding whole; /* path and first_disorder say where that is, within its file */
    struct buffer seams;  /* teravalidate's lines for disorder between two splits of a file */
    struct file_ends *files;
    size_t file_count;
    struct buffer string;
};

/* Compares the last record of one finding with the first of the next. */
static bool compare_seam(struct work *work, struct verdict *verdict, const struct finding *next,
                         enum reach reach, int *order, struct bytes *string, struct error *err)
{
    if (!work_encode_one(work_encoder(work), next[-1].last_record, reach, string, err))
        return false;
    buffer_assign(&verdict->string, *string);
    if (!work_encode_one(work_encoder(work), next->first_record, reach, string, err))
        return false;
    *order = bytes_compare(buffer_bytes(&verdict->string), *string);
    return true;
}

static void add_disorders(struct finding *whole, uint64_t count, const char *path, uint64_t index,
                          struct bytes record)
{
    if (whole->disorders == 0 && count > 0) {
        whole->path = path;
        whole->first_disorder = index;
        whole->disordered_record = record;
    }
    whole->disorders += count;
}

static bool judge_seam(struct work *work, struct verdict *verdict, const struct finding *next,
                       uint64_t index, struct error *err)
{
    int order;
    struct bytes string;
    if (!compare_seam(work, verdict, next, REACH_KEYS, &order, &string, err))
        return false;
    verdict->whole.duplicates += order == 0;
    if (!compare_seam(work, verdict, next, REACH_LAST_RESORT, &order, &string, err))
        return false;
    if (!is_out_of_order(work, order, string))
        return true;

    add_disorders(&verdict->whole, 1, next->path, index, next->first_record);
    if (work->job->kind == JOB_TERAVALIDATE && index > 0)
        report_misorder(&verdict->seams, path_name(next->path), buffer_bytes(&verdict->string),
                        string);
    return true;
}

static bool add_up(struct work *work, struct verdict *verdict, struct error *err)
{
    const struct task *task = work->task;
    const uint32_t key_size = work->job->layout.key_size;
    uint64_t index = task->first_row; /* of the finding's first record, within its file */
    if (task->resumes && task->finding_count > 0)
        verdict->whole = task->findings[0];
    for (size_t i = task->resumes; i < task->finding_count; i++) {
        const struct finding *finding = &task->findings[i];
        const bool starts_file = i == 0 || finding->source != finding[-1].source;
        index = starts_file ? 0 : index;
        if (starts_file || verdict->file_count == 0) {
            APPEND(verdict->files, verdict->file_count,
                   (struct file_ends){.name = path_name(finding->path),
                                      .first_key = bytes_prefix(finding->first_record, key_size)});
        }
        verdict->files[verdict->file_count - 1].last_key =
            bytes_prefix(finding->last_record, key_size);
        if (i > 0 && !judge_seam(work, verdict, finding, index, err))
            return false;

        add_disorders(&verdict->whole, finding->disorders, finding->path,
                      index + finding->first_disorder, finding->disordered_record);
        finding_add(&verdict->whole, finding);
        index += finding->records;
        verdict->whole.source = finding->source;
        verdict->whole.last_record = finding->last_record;
    }
    work->receipt.rows = index;
    return true;
}

/* Records are numbered from 1 in each file, as lines are, header and all. */
static uint64_t disorder_number(const struct work *work, const struct finding *whole)
{
    return whole->first_disorder + work->job->header_records + 1;
}

static void describe_disorder(const struct work *work, const struct finding *whole,
                              struct buffer *out)
{
    buffer_printf(out, "order: %" PRIu64 " out of place; the first is record %" PRIu64 " of ",
                  whole->disorders, disorder_number(work, whole));
    text_printable(out, bytes_of(whole->path));
    buffer_printf(out, ": ");
    const struct layout *layout = &work->job->layout;
    text_printable(out, bytes_prefix(whole->disordered_record, layout->kind == LAYOUT_FIXED
                                                                   ? layout->key_size
                                                                   : SHOWN_RECORD_BYTES));
    buffer_printf(out, "\n");
}

/* Returns whether they differ. */
static bool compare_with_input(const struct finding *whole, const struct task *task,
                               struct buffer *out)
{
    const struct finding *input = &task->input;
    if (whole->records < input->records)
        buffer_printf(out, "input: %" PRIu64 " of its %" PRIu64 " records lost\n",
                      input->records - whole->records, input->records);
    else if (whole->records > input->records)
        buffer_printf(out, "input: %" PRIu64 " added to its %" PRIu64 " records\n",
                      whole->records - input->records, input->records);
    else if (whole->digest != input->digest)
        buffer_printf(out, "input: as many records, but some are altered\n");
    else
        buffer_printf(out, "input: the same records%s\n",
                      task->other_header ? ", but another header" : "");
    return whole->records != input->records || whole->digest != input->digest || task->other_header;
}

static bool write_report(const struct work *work, struct verdict *verdict, struct buffer *out)
{
    const struct finding *whole = &verdict->whole;
    if (work->job->kind == JOB_CHECK) {
        if (whole->disorders > 0) {
            buffer_printf(out, "%s:%" PRIu64 ": disorder: ", whole->path,
                          disorder_number(work, whole));
            buffer_append(out, whole->disordered_record.data, whole->disordered_record.size);
        }
        return whole->disorders > 0;
    }
    if (work->job->kind == JOB_TERAVALIDATE) {
        if (whole->records > 0)
            report_checksum(out, whole->checksum);
        const size_t misplaced =
            report_partitioning(&verdict->seams, verdict->files, verdict->file_count);
        return whole->disorders + misplaced > 0;
    }

    buffer_printf(out, "records: %" PRIu64 "\nchecksum: %s\nduplicate keys: %" PRIu64 "\n",
                  whole->records, checksum_hex(whole->checksum).text, whole->duplicates);
    if (whole->disorders > 0)
        describe_disorder(work, whole, out);
    else
        buffer_printf(out, "order: sorted\n");
    return (work->task->compare_with_input && compare_with_input(whole, work->task, out)) ||
           whole->disorders > 0;
}

bool validator_judge(struct work *work, struct error *err)
{
    struct verdict verdict = {.whole.path = ""};
    struct buffer report = {0};
    const bool ok = add_up(work, &verdict, err);
    if (ok) {
        work->receipt.mismatch = write_report(work, &verdict, &report);
        work->receipt.findings = arena_new(&work->arena, 1, sizeof verdict.whole);
        work->receipt.findings[work->receipt.finding_count++] = verdict.whole;
        work->receipt.report = arena_copy(&work->arena, buffer_bytes(&report));
        work->receipt.report_ending = arena_copy(&work->arena, buffer_bytes(&verdict.seams));
    }
    buffer_free(&report);
    buffer_free(&verdict.seams);
    buffer_free(&verdict.string);
    free(verdict.files);
    return ok;
}
