#include "stages/sampler/draw.h"

#include <math.h>

#include "common/storage/bundle.h"

#define LEAST_WINDOW_BYTES 512
#define MOST_WINDOW_BYTES (8 * MIB)

/* Past this a window's cost lies in its bytes, and it is better to take one record from each. */
#define CHEAP_WINDOW_BYTES (16 * KIB)

#define GOLDEN_RATIO 1.6180339887498949

struct draw draw_begin(struct work *work)
{
    const struct task *task = work->task;
    struct draw draw = {.work = work, .window_bytes = LEAST_WINDOW_BYTES, .position = 0.9};
    draw.ends = arena_new(&work->arena, task->extent_count, sizeof *draw.ends);
    for (size_t i = 0; i < task->extent_count; i++)
        draw.ends[i] = draw.total_bytes += task->extents[i].size;
    return draw;
}

bool draw_is_spent(const struct draw *draw)
{
    return draw->total_bytes == 0 || draw->spent_bytes > draw->total_bytes / 8 + 16 * MIB;
}

static size_t extent_at(const struct draw *draw, uint64_t place)
{
    size_t low = 0;
    size_t high = draw->work->task->extent_count - 1;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (draw->ends[middle] > place)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Finds the file that holds the draw's position, and the position's offset in it. */
static bool find_file(const struct draw *draw, struct arena *arena, const struct extent **file,
                      uint64_t *within, struct error *err)
{
    const uint64_t place =
        min_u64((uint64_t)(draw->position * (double)draw->total_bytes), draw->total_bytes - 1);
    const size_t index = extent_at(draw, place);
    const struct extent *extent = &draw->work->task->extents[index];
    size_t count;
    if (!bundle_unpack(extent, arena, file, &count, err))
        return false;
    for (*within = place - (draw->ends[index] - extent->size); *within >= (*file)->size; ++*file)
        *within -= (*file)->size;
    return true;
}

/* Entered in the middle, a window's first record is a fragment, and CSV may not parse at all. */
static bool read_window(struct draw *draw, const struct extent *extent, uint64_t within,
                        struct batch *records, struct error *err)
{
    const struct job *job = draw->work->job;
    const uint64_t size = min_u64(draw->window_bytes, extent->size);
    uint64_t offset = extent->offset + min_u64(within, extent->size - size);
    if (job->layout.kind == LAYOUT_FIXED)
        offset -= offset % job->layout.record_size;
    draw->window = (struct extent){.source = extent->source, .offset = offset, .size = size};
    draw->window.source.growing = offset + size < extent_end(extent);
    draw->spent_bytes += size;

    struct reader *reader = work_reader(draw->work);
    if (job->layout.kind == LAYOUT_CSV) {
        /* A line feed is most likely the end of a row, and a better start than a random byte. */
        uint64_t start;
        if (!reader_find_start(reader, extent, offset, &start, err))
            return false;
        extent_advance(&draw->window, min_u64(start, offset + size));
    }
    reader_open(reader, &draw->window);
    size_t fragments = job->layout.kind == LAYOUT_LINES && offset > extent->offset;
    do {
        if (!reader_next(reader, records, err)) {
            records->count = 0;
            return job->layout.kind == LAYOUT_CSV; /* a true fault is found by its mapper */
        }
        if (records->count == 0)
            return true;
        *records = batch_slice(records, fragments, records->count - fragments);
        fragments = 0;
    } while (records->count == 0);
    return true;
}

/* Widens the window until it holds a record. */
static bool find_records(struct draw *draw, struct batch *records, uint64_t *widest,
                         struct error *err)
{
    struct arena arena = {0};
    const struct extent *file;
    uint64_t within;
    bool ok = find_file(draw, &arena, &file, &within, err);
    for (; ok; draw->window_bytes *= 2) {
        *widest = min_u64(min_u64(MOST_WINDOW_BYTES, file->size),
                          max_u64(draw->work->job->plan.sample_bytes / 2, 4 * KIB));
        ok = read_window(draw, file, within, records, err) && work_progress(draw->work, 0, err);
        if (ok && (records->count > 0 || draw->window_bytes >= *widest))
            break;
    }
    arena_free(&arena);
    return ok;
}

bool draw_next(struct draw *draw, size_t most, enum reach reach, struct batch *records,
               struct batch *strings, struct error *err)
{
    draw->position = fmod(draw->position + GOLDEN_RATIO, 1);
    uint64_t widest;
    if (!find_records(draw, records, &widest, err))
        return false;
    *strings = (struct batch){0};
    if (records->count == 0)
        return true;

    const struct span last = records->spans[records->count - 1];
    const uint64_t covered = last.offset + last.size + 1 - records->spans[0].offset;
    draw->seen_bytes += covered;
    draw->seen_records += records->count;
    const uint64_t typical = divide_up(covered, records->count);
    draw->window_bytes = clamp_u64((most + 2) * typical, LEAST_WINDOW_BYTES,
                                   max_u64(CHEAP_WINDOW_BYTES, min_u64(2 * typical, widest)));

    struct error ignored;
    size_t bad_record;
    records->count = min_u64(records->count, most);
    if (!encoder_encode(work_encoder(draw->work), records, reach, strings, &bad_record, &ignored))
        *records = *strings = (struct batch){0};
    return true;
}
