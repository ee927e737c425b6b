/*
 * mapper - reads a split and sorts its records into buckets, or generates records.
 *
 * For counts and -u the records first pass through the combiner, unless it has lately found them
 * too varied to be worth it. What a task writes depends only on the task and the job.
 */
#include <stdlib.h>

#include "common/hadoop/checksum.h"
#include "common/sort/combiner.h"
#include "common/storage/bundle.h"
#include "stages/spiller.h"
#include "stages/stages.h"

/* After the combiner stops paying, this many records go around it before it is tried again. */
#define BYPASS_RECORDS ((uint64_t)4 << 20)

#define GENERATED_BATCH_ROWS (WRITER_CHUNK_BYTES / TERA_RECORD_BYTES / 4)

struct mapper {
    struct work *work;
    struct spiller *spiller;
    struct combiner *combiner; /* NULL if the job does not combine */
    uint64_t bypass_records;
    struct buffer amounts;
};

static struct mapper *mapper_new(struct work *work)
{
    const struct job *job = work->job;
    struct mapper *mapper = memory_new(1, sizeof *mapper);
    mapper->work = work;
    mapper->spiller = spiller_new(work, &job->cuts, job->plan.run_bytes);
    /* Comments share one string, and -u must keep them all. */
    if (job_combines(job) && job->ordering.comment_prefix.size == 0)
        mapper->combiner = combiner_new(max_u64(job->plan.table_bytes, COMBINER_LEAST_BYTES),
                                        !encoder_is_identity(work_encoder(work)), job_sums(job));
    return mapper;
}

static void mapper_free(void *kit)
{
    struct mapper *mapper = kit;
    spiller_free(mapper->spiller);
    combiner_free(mapper->combiner);
    buffer_free(&mapper->amounts);
    free(mapper);
}

static bool shuffle(struct mapper *mapper, const struct combined *entries, struct error *err)
{
    const struct job *job = mapper->work->job;
    if (job->kind == JOB_COUNT)
        return spiller_add_tallies(mapper->spiller, &entries->strings, &entries->records,
                                   entries->amounts, err);
    return spiller_add(mapper->spiller, &entries->strings, &entries->records,
                       layout_terminator_size(&job->layout), err);
}

static bool drain(struct mapper *mapper, struct error *err)
{
    for (struct combined entries; mapper->combiner && combiner_drain(mapper->combiner, &entries);)
        if (!shuffle(mapper, &entries, err) || !work_progress(mapper->work, 0, err))
            return false;
    return true;
}

static struct combined entries_slice(const struct combined *entries, size_t first, size_t count)
{
    return (struct combined){batch_slice(&entries->strings, first, count),
                             batch_slice(&entries->records, first, count),
                             entries->amounts ? entries->amounts + first : NULL};
}

static bool combine(struct mapper *mapper, struct combined entries, struct error *err)
{
    for (bool just_drained = false; entries.records.count > 0;) {
        if (mapper->bypass_records > 0) {
            mapper->bypass_records -= min_u64(mapper->bypass_records, entries.records.count);
            return shuffle(mapper, &entries, err);
        }
        size_t taken =
            combiner_add(mapper->combiner, &entries.strings, &entries.records, entries.amounts);
        if (taken == 0 && just_drained) {
            const struct combined oversized = entries_slice(&entries, 0, taken = 1);
            if (!shuffle(mapper, &oversized, err))
                return false;
        }
        entries = entries_slice(&entries, taken, entries.records.count - taken);

        if (!combiner_is_paying(mapper->combiner))
            mapper->bypass_records = BYPASS_RECORDS;
        just_drained = mapper->bypass_records > 0 || entries.records.count > 0;
        if (just_drained && !drain(mapper, err))
            return false;
    }
    return true;
}

static bool parse_amounts(struct mapper *mapper, struct combined *entries, struct error *err)
{
    struct work *work = mapper->work;
    const size_t count = entries->records.count;
    struct amount *amounts =
        (struct amount *)buffer_reserve(&mapper->amounts, count * sizeof *amounts);
    for (size_t i = 0; i < count; i++) {
        const struct bytes field = encoder_field(work_encoder(work), batch_at(&entries->records, i),
                                                 work->job->counting.sum_field);
        if (!amount_parse(field, &amounts[i], err))
            return reader_explain(work_reader(work), i, err);
    }
    entries->amounts = amounts;
    return true;
}

static bool map_extent(struct mapper *mapper, const struct extent *extent, struct error *err)
{
    struct work *work = mapper->work;
    struct reader *reader = work_reader(work);
    reader_open(reader, extent);
    for (;;) {
        struct combined entries = {0};
        if (!reader_next(reader, &entries.records, err))
            return false;
        const size_t count = entries.records.count;
        if (count == 0)
            break;
        work->receipt.weight += count;
        if ((job_sums(work->job) && !parse_amounts(mapper, &entries, err)) ||
            !work_encode(work_encoder(work), reader, &entries.records, REACH_LAST_RESORT,
                         &entries.strings, err) ||
            !(mapper->combiner ? combine(mapper, entries, err) : shuffle(mapper, &entries, err)) ||
            !work_progress(work, reader_offset(reader, count) - reader_offset(reader, 0), err))
            return false;
    }
    work->receipt.spool_sum += reader_spool_sum(reader);
    return true;
}

static bool map_files(struct mapper *mapper, const struct extent *extent, struct error *err)
{
    struct arena arena = {0};
    const struct extent *files;
    size_t count;
    bool ok = bundle_unpack(extent, &arena, &files, &count, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = map_extent(mapper, &files[i], err);
    arena_free(&arena);
    return ok;
}

static bool map_split(struct mapper *mapper, struct error *err)
{
    struct work *work = mapper->work;
    struct receipt *receipt = &work->receipt;
    struct run_set set = {.task = work->number, .attempt = work->attempt};
    if (!store_choose_site(work->store, &set.site, err))
        return false;
    spiller_begin(mapper->spiller, set);
    mapper->bypass_records = 0;

    for (size_t i = 0; i < work->task->extent_count; i++)
        if (!map_files(mapper, &work->task->extents[i], err))
            return false;
    if (!drain(mapper, err) || !spiller_finish(mapper->spiller, &set, &receipt->buckets, err))
        return false;

    receipt->site = set.site;
    receipt->runs = set.runs;
    receipt->bucket_count = cuts_bucket_count(&work->job->cuts);
    if (!job_weighs_units(work->job)) {
        receipt->weight = 0;
        for (size_t i = 0; i < receipt->bucket_count; i++)
            receipt->weight += receipt->buckets[i].records;
    }
    return true;
}

static bool map(struct work *work, struct error *err)
{
    if (!work->kit)
        work->kit = mapper_new(work);
    if (map_split(work->kit, err))
        return true;
    /* The combiner may hold part of this split, which must not leak into the next. */
    mapper_free(work->kit);
    work->kit = NULL;
    return false;
}

static bool generate(struct work *work, struct error *err)
{
    const struct generation *generation = &work->job->generation;
    const struct task *task = work->task;
    struct span spans[GENERATED_BATCH_ROWS];
    for (uint32_t i = 0; i < COUNT_OF(spans); i++)
        spans[i] = (struct span){i * TERA_RECORD_BYTES, TERA_RECORD_BYTES};

    struct writer writer;
    work_open_writer(work, &writer);
    bool ok = true;
    for (uint64_t done = 0; ok && done < task->rows; done += COUNT_OF(spans)) {
        const size_t count = min_u64(task->rows - done, COUNT_OF(spans));
        const size_t size = count * TERA_RECORD_BYTES;
        uint8_t *out = buffer_reserve(&writer.pending, size);
        generate_records(generation->layout, generation->skew,
                         generation->start + task->first_row + done, count, out);
        work->receipt.checksum += checksum_records(&(struct batch){out, spans, count});
        writer.pending.size += size;
        writer_advance(&writer);
        ok = writer_check(&writer, err) && work_progress(work, size, err);
    }
    work->receipt.rows = task->rows;
    return writer_close(&writer, ok, task->target.ends_file, &work->receipt.written, err);
}

static bool perform(struct work *work, struct error *err)
{
    switch (work->task->kind) {
    case TASK_MAP:
        return map(work, err);
    case TASK_GENERATE:
        return generate(work, err);
    default:
        return work_refuse_kind(work, err);
    }
}

const struct stage mapper_stage = {perform, mapper_free};
