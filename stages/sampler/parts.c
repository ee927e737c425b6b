#include "stages/sampler/parts.h"

#include <stdlib.h>

#include "stages/sampler/draw.h"

/* `terapipe sample` reads an input up to this size whole, and draws windows from a larger one. */
#define WHOLE_INPUT_BYTES (16 * MIB)
#define SAMPLE_WINDOWS 32768
#define WINDOW_RECORDS 8

struct keys {
    struct work *work;
    struct extent *files;
    uint64_t *file_sizes;
    size_t file_count;
    struct reader *line_finder;
    struct extent split;
    struct draw draw;
    size_t windows;
    struct batch records;
    bool misspelled;
};

/* Hadoop's rules speak of whole files. A CSV file can be entered only where the splitter cut it. */
static void gather_files(struct keys *keys)
{
    struct work *work = keys->work;
    const struct task *task = work->task;
    const bool is_csv = work->job->layout.kind == LAYOUT_CSV;
    keys->files = arena_new(&work->arena, task->extent_count, sizeof *keys->files);
    keys->file_sizes = arena_new(&work->arena, task->extent_count, sizeof *keys->file_sizes);
    for (size_t i = 0; i < task->extent_count; i++) {
        const struct extent *extent = &task->extents[i];
        if (is_csv || i == 0 || extent->source.number != extent[-1].source.number)
            keys->files[keys->file_count++] = *extent;
        else
            keys->files[keys->file_count - 1].size += extent->size;
        keys->file_sizes[keys->file_count - 1] = is_csv ? extent->size > 0 : extent_end(extent);
    }
}

/* A split owns the fixed records that begin in it, but the lines that begin just after a byte of
 * it. */
static bool owned_from(struct keys *keys, const struct extent *file, uint64_t edge, uint64_t *start,
                       struct error *err)
{
    const bool shifted = keys->work->job->layout.kind == LAYOUT_LINES && edge > 0;
    return reader_find_start(keys->line_finder, file, edge + shifted, start, err);
}

static bool open_split(void *context, struct hadoop_split split, struct error *err)
{
    struct keys *keys = context;
    const struct extent *file = &keys->files[split.file];
    keys->split = *file;
    if (keys->work->job->layout.kind != LAYOUT_CSV) {
        uint64_t end;
        if (!owned_from(keys, file, split.offset, &keys->split.offset, err) ||
            !owned_from(keys, file, split.offset + split.size, &end, err))
            return false;
        keys->split.size = end - keys->split.offset;
    }
    reader_open(work_reader(keys->work), &keys->split);
    return true;
}

static bool next_in_split(void *context, struct batch *strings, struct error *err)
{
    struct keys *keys = context;
    struct work *work = keys->work;
    return reader_next(work_reader(work), &keys->records, err) &&
           work_encode(work_encoder(work), work_reader(work), &keys->records, REACH_KEYS, strings,
                       err) &&
           work_progress(work, 0, err);
}

static bool open_draw(void *context, struct hadoop_split split, struct error *err)
{
    (void)context, (void)split, (void)err;
    return true;
}

static bool next_drawn(void *context, struct batch *strings, struct error *err)
{
    struct keys *keys = context;
    *strings = (struct batch){0};
    while (strings->count == 0 && keys->windows++ < SAMPLE_WINDOWS && !draw_is_spent(&keys->draw))
        if (!draw_next(&keys->draw, WINDOW_RECORDS, REACH_KEYS, &keys->records, strings, err))
            return false;
    return true;
}

static void describe(void *context, size_t index, struct buffer *out)
{
    struct keys *keys = context;
    const size_t end = out->size + job_most_cut_bytes(keys->work->job);
    keys->misspelled |= !work_cut_text(keys->work, batch_at(&keys->records, index), out);
    out->size = min_u64(out->size, end); /* the start of a key is a cut point too */
}

static bool take_sample(struct keys *keys, const struct sampler_rule *rule,
                        struct hadoop_sample *sample, struct error *err)
{
    const struct job *job = keys->work->job;
    if (job->sampler.kind == SAMPLER_DEFAULT && keys->draw.total_bytes > WHOLE_INPUT_BYTES)
        return hadoop_sample(rule, (const uint64_t[]){1}, 1,
                             &(struct key_source){keys, open_draw, next_drawn, describe},
                             job->plan.sample_bytes, sample, err);
    gather_files(keys);
    return hadoop_sample(rule, keys->file_sizes, keys->file_count,
                         &(struct key_source){keys, open_split, next_in_split, describe},
                         job->plan.sample_bytes, sample, err);
}

bool sampler_cut_parts(struct work *work, struct error *err)
{
    const struct job *job = work->job;
    const struct sampler_rule keep_all = {.kind = SAMPLER_INTERVAL, .frequency = 1};
    const struct sampler_rule *rule =
        job->sampler.kind == SAMPLER_DEFAULT ? &keep_all : &job->sampler;
    struct keys keys = {.work = work,
                        .line_finder = reader_new(work->store, job, UNIT_RECORDS, KIB),
                        .draw = draw_begin(work)};
    struct hadoop_sample sample = {0};
    const bool ok = (rule->kind == SAMPLER_SIMPLE || take_sample(&keys, rule, &sample, err)) &&
                    (!keys.misspelled ||
                     error_set(err, "%s: a key cell holds a NUL, which a cut point cannot",
                               keys.split.source.path ? keys.split.source.path : "the input"));
    if (ok) {
        work->receipt.part_cuts = hadoop_cuts(rule, &sample, job->parts, &work->arena);
        work->receipt.part_cut_count = job->parts - 1;
        work->receipt.sampling =
            (struct sampling){sample.splits, sample.splits_sampled, sample.keys};
        part_cuts_make_distinct(job, work->receipt.part_cuts, &work->arena);
    }
    hadoop_sample_free(&sample);
    reader_free(keys.line_finder);
    return ok;
}
