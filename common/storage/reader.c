#include "common/storage/reader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "common/records/scan.h"
#include "common/storage/spool.h"

#define MOST_BATCH_RECORDS 4096
#define FIRST_PROBE_BYTES 512

struct reader {
    struct store *store;
    const struct job *job;
    enum unit unit;
    size_t chunk_bytes;
    struct span *spans;
    size_t capacity;

    const struct extent *extent;
    struct buffer text;
    uint64_t text_offset; /* of text.data[0] in the source */
    uint64_t read_offset; /* of the first byte not yet read */
    size_t batch_start;   /* within text */
    size_t batch_end;
    size_t batch_count;
    uint64_t rows_before; /* the batch */
    bool terminated;      /* the missing terminator has been added */
    uint64_t spool_sum;
};

struct reader *reader_new(struct store *store, const struct job *job, enum unit unit,
                          size_t chunk_bytes)
{
    struct reader *reader = memory_new(1, sizeof *reader);
    *reader = (struct reader){.store = store, .job = job, .unit = unit, .chunk_bytes = chunk_bytes};
    reader->capacity = clamp_u64(chunk_bytes / 32, 64, MOST_BATCH_RECORDS);
    reader->spans = memory_resize(NULL, reader->capacity + SCAN_SPARE_SPANS, sizeof(struct span));
    return reader;
}

void reader_open(struct reader *reader, const struct extent *extent)
{
    if (reader->text.capacity > 16 * MIB)
        buffer_free(&reader->text);
    buffer_reserve(&reader->text, 0);
    reader->text.size = 0;
    reader->extent = extent;
    reader->text_offset = reader->read_offset = extent->offset;
    reader->batch_start = reader->batch_end = reader->batch_count = 0;
    reader->rows_before = extent->rows_before;
    reader->terminated = false;
    reader->spool_sum = 0;
}

static bool refuse_long_record(const struct reader *reader, const struct source *source,
                               struct error *err)
{
    const bool is_csv = reader->job->layout.kind == LAYOUT_CSV;
    return error_set(err, "%s: a %s is longer than the limit of %zu MiB%s", source->path,
                     reader->unit == UNIT_WORDS ? "word"
                     : is_csv                   ? "row"
                                                : "line",
                     RECORD_LIMIT_BYTES / MIB, is_csv ? "; is a quote left unclosed?" : "");
}

static bool read_more(struct reader *reader, struct error *err)
{
    struct buffer *text = &reader->text;
    buffer_consume(text, reader->batch_start);
    reader->text_offset += reader->batch_start;
    reader->batch_start = reader->batch_end = 0;
    if (text->size > RECORD_LIMIT_BYTES)
        return refuse_long_record(reader, &reader->extent->source, err);

    /* Growing with a long record keeps the rescans of its beginning linear. */
    const size_t size = min_u64(
        min_u64(max_u64(reader->chunk_bytes, text->size / 2), RECORD_LIMIT_BYTES + 1 - text->size),
        extent_end(reader->extent) - reader->read_offset);
    uint8_t *fresh = buffer_reserve(text, size);
    const struct source *source = &reader->extent->source;
    if (!store_read_source(reader->store, source, reader->read_offset, fresh, size, err))
        return false;
    if (source->spool_site)
        reader->spool_sum += spool_sum(reader->read_offset, (struct bytes){fresh, size});
    /* A byte order mark is no part of the first word, and is not a character. */
    if (reader->unit != UNIT_RECORDS && reader->read_offset == 0 &&
        text_without_mark((struct bytes){fresh, size}).size < size)
        reader->batch_end = 3;
    text->size += size;
    reader->read_offset += size;
    return true;
}

static bool terminate_last_record(struct reader *reader, struct error *err)
{
    const struct layout *layout = &reader->job->layout;
    struct buffer *text = &reader->text;
    if (layout->kind == LAYOUT_FIXED)
        return error_set(err, "%s ends in the middle of a record", reader->extent->source.path);
    if (reader->terminated) {
        error_format(err, 0, "a quote is opened and never closed");
        return reader_explain(reader, 0, err);
    }
    if (text->size - reader->batch_start > RECORD_LIMIT_BYTES)
        return refuse_long_record(reader, &reader->extent->source, err);

    if (reader->job->crlf && text->data[text->size - 1] != '\r')
        buffer_append(text, "\r", 1);
    buffer_append(text, &layout->terminator, 1);
    reader->terminated = true;
    return true;
}

static struct scan scan_text(const struct reader *reader, struct bytes text, bool complete)
{
    if (reader->unit == UNIT_RECORDS)
        return scan_records(&reader->job->layout, text, reader->spans, reader->capacity);
    if (!complete)
        text.size = scan_units_boundary(reader->unit, text);
    return scan_units(reader->unit, text, reader->spans, reader->capacity);
}

bool reader_next(struct reader *reader, struct batch *records, struct error *err)
{
    reader->rows_before += reader->batch_count;
    for (;;) {
        reader->batch_start = reader->batch_end;
        const struct bytes text = {reader->text.data + reader->batch_start,
                                   reader->text.size - reader->batch_start};
        const bool all_read = reader->read_offset == extent_end(reader->extent);
        const bool growing = reader->extent->source.growing;
        const struct scan scan = scan_text(reader, text, all_read && !growing);
        reader->batch_end += scan.consumed;
        reader->batch_count = scan.count;
        *records = (struct batch){text.data, reader->spans, scan.count};
        if (scan.count > 0)
            return true;

        if (scan.fault != SCAN_OK) {
            error_format(err, 0, "%s", scan_fault_text(scan.fault));
            return reader_explain(reader, 0, err);
        }
        reader->batch_start = reader->batch_end;
        if (all_read && (growing || scan.consumed == text.size))
            return true;
        if (!(all_read ? terminate_last_record(reader, err) : read_more(reader, err)))
            return false;
    }
}

uint64_t reader_offset(const struct reader *reader, size_t index)
{
    const size_t within = index < reader->batch_count
                              ? reader->batch_start + reader->spans[index].offset
                              : reader->batch_end;
    return min_u64(reader->text_offset + within, extent_end(reader->extent));
}

bool reader_explain(const struct reader *reader, size_t index, struct error *err)
{
    const char *path = reader->extent->source.path;
    if (!job_names_rows(reader->job))
        return error_set(err, "%s: %s", path, err->text);
    return error_set(err, "%s: %s %" PRIu64 ": %s", path,
                     reader->job->layout.kind == LAYOUT_CSV ? "row" : "line",
                     reader->rows_before + index + 1, err->text);
}

uint64_t reader_spool_sum(const struct reader *reader)
{
    return reader->spool_sum;
}

/* The offset of the first place where a unit may begin, given that text.data[0] lies before it. */
static size_t next_start(const struct reader *reader, struct bytes text)
{
    if (reader->unit == UNIT_RECORDS) {
        const uint8_t *end = memchr(text.data, reader->job->layout.terminator, text.size);
        return end ? (size_t)(end - text.data) + 1 : 0;
    }
    return scan_units_boundary(reader->unit, text);
}

bool reader_find_start(struct reader *reader, const struct extent *extent, uint64_t offset,
                       uint64_t *start, struct error *err)
{
    const uint64_t end = extent_end(extent);
    const struct layout *layout = &reader->job->layout;
    *start = clamp_u64(offset, extent->offset, end);
    if (layout->kind == LAYOUT_FIXED)
        *start = min_u64(end, divide_up(*start, layout->record_size) * layout->record_size);
    if (layout->kind == LAYOUT_FIXED || *start == extent->offset || *start == end)
        return true;

    reader_open(reader, extent);
    size_t size = FIRST_PROBE_BYTES;
    for (uint64_t at = offset - 1; at < end; at += size, size = min_u64(4 * size, MIB)) {
        if (at - (offset - 1) > RECORD_LIMIT_BYTES)
            return refuse_long_record(reader, &extent->source, err);
        size = min_u64(size, end - at);
        uint8_t *text = buffer_reserve(&reader->text, size);
        if (!store_read_source(reader->store, &extent->source, at, text, size, err))
            return false;
        const size_t found = next_start(reader, (struct bytes){text, size});
        *start = at + found;
        /* Close to the start of a probe, a character's first bytes may lie outside it. */
        if (found > (reader->unit == UNIT_CHARACTERS ? 3 : 0))
            return true;
    }
    *start = end;
    return true;
}

void reader_free(struct reader *reader)
{
    if (!reader)
        return;
    buffer_free(&reader->text);
    free(reader->spans);
    free(reader);
}
