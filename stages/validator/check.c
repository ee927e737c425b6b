#include <stdlib.h>
#include <xxhash.h>

#include "common/base/file.h"
#include "common/hadoop/checksum.h"
#include "common/hadoop/report.h"
#include "stages/validator/validator.h"

struct check {
    struct work *work;
    struct finding finding;
    struct buffer last_record;
    struct buffer last_string; /* of the batch before */
    struct buffer last_key;
    struct writer misorders; /* for teravalidate, which names every one */
};

bool is_out_of_order(struct work *work, int order, struct bytes string)
{
    return order > 0 ||
           (order == 0 && work->job->unique && !encoder_is_comment(work_encoder(work), string));
}

static void note_disorder(struct check *check, const struct batch *records, size_t index,
                          struct bytes previous, struct bytes string)
{
    struct finding *finding = &check->finding;
    if (finding->disorders++ == 0) {
        finding->first_disorder = finding->records + index;
        finding->disordered_record = arena_copy(&check->work->arena, batch_at(records, index));
    }
    if (check->work->job->kind == JOB_TERAVALIDATE) {
        report_misorder(&check->misorders.pending, path_name(finding->path), previous, string);
        writer_advance(&check->misorders);
    }
}

/* Compares each string with the one before: for order, for duplicates, or for both at once. */
static bool compare_neighbours(struct check *check, const struct batch *records, enum reach reach,
                               bool for_duplicates, struct error *err)
{
    struct work *work = check->work;
    struct batch strings;
    if (!work_encode(work_encoder(work), work_reader(work), records, reach, &strings, err))
        return false;

    struct buffer *last = reach == REACH_KEYS ? &check->last_key : &check->last_string;
    const size_t first = check->finding.records == 0;
    struct bytes previous = first ? batch_at(&strings, 0) : buffer_bytes(last);
    for (size_t i = first; i < strings.count; i++) {
        const struct bytes string = batch_at(&strings, i);
        const int order = compare_with_slack(previous, string);
        if (order >= 0) {
            check->finding.duplicates += for_duplicates && order == 0;
            if (reach == REACH_LAST_RESORT && is_out_of_order(work, order, string))
                note_disorder(check, records, i, previous, string);
        }
        previous = string;
    }
    buffer_assign(last, previous);
    return true;
}

static bool check_order(struct check *check, const struct batch *records, struct error *err)
{
    const struct job *job = check->work->job;
    const bool one_pass =
        job->kind != JOB_VALIDATE || job->ordering.stable || job_has_plain_keys(job);
    if (check->finding.records == 0)
        check->finding.first_record = arena_copy(&check->work->arena, batch_at(records, 0));
    buffer_assign(&check->last_record, batch_at(records, records->count - 1));
    return compare_neighbours(check, records, REACH_LAST_RESORT, one_pass, err) &&
           (one_pass || compare_neighbours(check, records, REACH_KEYS, true, err));
}

static bool check_batch(struct check *check, const struct batch *records, struct error *err)
{
    const struct work *work = check->work;
    if (!work->task->any_order && !check_order(check, records, err))
        return false;
    if (work->job->kind != JOB_CHECK && !work->task->any_order)
        check->finding.checksum += checksum_records(records);
    for (size_t i = 0; work->task->compare_with_input && i < records->count; i++)
        check->finding.digest += XXH3_64bits(batch_at(records, i).data, records->spans[i].size);
    check->finding.records += records->count;
    return true;
}

static bool has_seen_enough(const struct check *check)
{
    return check->work->job->kind == JOB_CHECK && check->finding.disorders > 0;
}

static bool check_extent(struct check *check, const struct extent *extent, struct error *err)
{
    struct work *work = check->work;
    struct reader *reader = work_reader(work);
    check->finding = (struct finding){.path = extent->source.path, .source = extent->source.number};
    reader_open(reader, extent);
    while (!has_seen_enough(check)) {
        struct batch records;
        if (!reader_next(reader, &records, err))
            return false;
        if (records.count == 0)
            break;
        if (!check_batch(check, &records, err) ||
            !work_progress(work, reader_offset(reader, records.count) - reader_offset(reader, 0),
                           err))
            return false;
    }
    work->receipt.spool_sum += reader_spool_sum(reader);
    if (check->finding.records > 0) {
        check->finding.last_record = arena_copy(&work->arena, buffer_bytes(&check->last_record));
        work->receipt.findings[work->receipt.finding_count++] = check->finding;
    }
    return true;
}

bool validator_check(struct work *work, struct error *err)
{
    const struct task *task = work->task;
    const bool names_misorders = work->job->kind == JOB_TERAVALIDATE;
    struct check check = {.work = work};
    work->receipt.findings = arena_new(&work->arena, task->extent_count, sizeof(struct finding));
    if (names_misorders)
        work_open_writer(work, &check.misorders);

    bool ok = true;
    for (size_t i = 0; ok && i < task->extent_count && !has_seen_enough(&check); i++)
        ok = check_extent(&check, &task->extents[i], err);

    buffer_free(&check.last_record);
    buffer_free(&check.last_string);
    buffer_free(&check.last_key);
    return names_misorders ? writer_close(&check.misorders, ok, false, &work->receipt.written, err)
                           : ok;
}
