#include <inttypes.h>
#include <stdlib.h>

#include "stages/splitter/preamble.h"
#include "stages/splitter/splitter.h"

/* Opening a file takes about as long as mapping this much of it. */
#define FILE_COST_BYTES (8 * KIB)

struct cutting {
    struct work *work;
    struct split *splits;
    size_t split_count;
    struct split open; /* the one being filled */
    uint64_t open_bytes;
    struct preamble preamble;
    bool has_rows;
    struct header *headers;
    size_t header_count;
};

static void close_split(struct cutting *cutting)
{
    struct split *split = &cutting->open;
    if (split->extent_count == 0)
        return;
    split->extents =
        work_keep(cutting->work, split->extents, split->extent_count, sizeof *split->extents);
    APPEND(cutting->splits, cutting->split_count, *split);
    *split = (struct split){0};
    cutting->open_bytes = 0;
}

static void add_extent(struct cutting *cutting, struct extent extent)
{
    extent.source.growing = false; /* whatever may follow, this much is whole records */
    APPEND(cutting->open.extents, cutting->open.extent_count, extent);
    cutting->open_bytes += extent.size + FILE_COST_BYTES;
    if (cutting->open_bytes >= cutting->work->job->plan.split_bytes)
        close_split(cutting);
}

/* A line feed in CSV may lie within quotes, so only reading from the start tells where rows begin.
 */
static bool read_up_to(struct work *work, const struct extent *extent, uint64_t offset,
                       struct extent *rest, struct error *err)
{
    struct reader *reader = work_reader(work);
    reader_open(reader, extent);
    for (;;) {
        struct batch rows;
        if (!reader_next(reader, &rows, err) || !work_progress(work, 0, err))
            return false;
        if (rows.count == 0) {
            extent_advance(rest, extent_end(extent));
            return true;
        }
        size_t taken = rows.count;
        while (taken > 1 && reader_offset(reader, taken - 1) >= offset)
            taken--;
        rest->rows_before += taken;
        if (reader_offset(reader, taken) >= offset) {
            extent_advance(rest, reader_offset(reader, taken));
            return true;
        }
    }
}

/* Gives what is left of the extent from the first record that begins at or after the offset. */
static bool find_rest(struct work *work, const struct extent *extent, uint64_t offset,
                      struct extent *rest, struct error *err)
{
    *rest = *extent;
    if (job_names_rows(work->job))
        return read_up_to(work, extent, offset, rest, err);
    uint64_t start;
    if (!reader_find_start(work_reader(work), extent, offset, &start, err))
        return false;
    extent_advance(rest, start);
    return work_progress(work, 0, err);
}

/* Leaves in *extent what must wait for its spool to grow. */
static bool cut_extent(struct cutting *cutting, struct extent *extent, struct error *err)
{
    const struct job *job = cutting->work->job;
    const bool growing = extent->source.growing;
    while (job->kind != JOB_MERGE && extent->source.bundled_files == 0) {
        const uint64_t room = job->plan.split_bytes - cutting->open_bytes;
        if (extent->size <= room + job->plan.split_bytes / 16)
            break;
        struct extent rest;
        if (!find_rest(cutting->work, extent, extent->offset + room, &rest, err))
            return false;
        if (rest.size == 0)
            break;
        extent->size -= rest.size;
        add_extent(cutting, *extent);
        *extent = rest;
    }
    if (!growing) {
        add_extent(cutting, *extent);
        extent_advance(extent, extent_end(extent));
    }
    return true;
}

static void note_header(struct cutting *cutting, const char *path)
{
    const struct bytes text = buffer_bytes(&cutting->preamble.text);
    const size_t count = cutting->header_count;
    /* Only CSV headers have to agree; of others, the first is all that matters. */
    if (text.size == 0 || (count > 0 && (cutting->work->job->layout.kind != LAYOUT_CSV ||
                                         bytes_equal(text, cutting->headers[count - 1].text))))
        return;
    APPEND(cutting->headers, cutting->header_count,
           (struct header){path, arena_copy(&cutting->work->arena, text)});
}

static bool cut_source(struct cutting *cutting, struct extent *extent, struct error *err)
{
    const struct layout *layout = &cutting->work->job->layout;
    const uint64_t torn =
        layout->kind == LAYOUT_FIXED ? extent_end(extent) % layout->record_size : 0;
    if (torn != 0 && !extent->source.growing)
        return error_set(err, "%s ends with %" PRIu64 " bytes of a %" PRIu32 "-byte record",
                         extent->source.path, torn, layout->record_size);

    if (extent->offset == 0) {
        if (!preamble_take(cutting->work, extent, &cutting->preamble, err))
            return false;
        if (cutting->preamble.incomplete)
            return true;
        /* The first row of all says how rows end, and whether a byte order mark goes on top. */
        cutting->work->receipt.crlf |= cutting->preamble.crlf && !cutting->has_rows;
        if (!cutting->has_rows || cutting->work->job->header_records > 0)
            note_header(cutting, extent->source.path);
        cutting->has_rows = cutting->has_rows || extent->size > 0 || extent->rows_before > 0;
    }
    return cut_extent(cutting, extent, err) && work_progress(cutting->work, 0, err);
}

bool splitter_cut(struct work *work, struct error *err)
{
    struct receipt *receipt = &work->receipt;
    struct cutting cutting = {.work = work};
    receipt->rests = arena_new(&work->arena, 1, sizeof *receipt->rests);
    bool ok = true;
    for (size_t i = 0; ok && i < work->task->extent_count; i++) {
        receipt->rests[0] = work->task->extents[i];
        receipt->rest_count = 1;
        ok = cut_source(&cutting, &receipt->rests[0], err);
    }
    close_split(&cutting);
    buffer_free(&cutting.preamble.text);
    receipt->splits = work_keep(work, cutting.splits, cutting.split_count, sizeof *cutting.splits);
    receipt->split_count = cutting.split_count;
    receipt->headers =
        work_keep(work, cutting.headers, cutting.header_count, sizeof *cutting.headers);
    receipt->header_count = cutting.header_count;
    return ok;
}
