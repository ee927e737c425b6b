#include "stages/splitter/preamble.h"

#include "common/base/text.h"
#include "common/keys/columns.h"
#include "common/storage/spool.h"

/* The header travels to every stage with the job. */
#define HEADER_LIMIT_BYTES (16 * MIB)

static bool take_byte_order_mark(struct work *work, struct extent *extent, struct buffer *text,
                                 struct error *err)
{
    if (work->job->layout.kind != LAYOUT_CSV)
        return true;

    uint8_t first[3] = {0};
    if (!store_read_source(work->store, &extent->source, 0, first, min_u64(extent->size, 3), err))
        return false;
    if (memcmp(first, "\xff\xfe", 2) == 0 || memcmp(first, "\xfe\xff", 2) == 0)
        return error_set(err,
                         "%s is in UTF-16; save it as UTF-8, or convert it with "
                         "`iconv -f UTF-16 -t UTF-8`",
                         extent->source.path);
    if (text_without_mark((struct bytes){first, 3}).size == 0) {
        buffer_append(text, first, 3);
        extent_advance(extent, 3);
    }
    return true;
}

static bool inspect_first_rows(const struct job *job, const struct batch *rows, const char *path,
                               struct preamble *preamble, struct error *err)
{
    const struct bytes first = batch_at(rows, 0);
    preamble->crlf = first.size > 0 && first.data[first.size - 1] == '\r';
    if (job->header_records == 0 || job->header_records > rows->count)
        return true;

    /* Any rows above the last of the header are a title that the user has told us about. */
    const size_t names = job->header_records - 1;
    const struct batch table =
        batch_slice(rows, names, min_u64(rows->count - names, COLUMNS_CHECKED_ROWS));
    return columns_check_header(&job->layout, &table, err) ||
           error_set(err, "%s: %s", path, err->text);
}

static bool take_header(struct work *work, struct extent *extent, struct preamble *preamble,
                        struct error *err)
{
    const struct job *job = work->job;
    struct reader *reader = work_reader(work);
    const struct extent whole = *extent;
    reader_open(reader, &whole);
    do {
        struct batch rows;
        if (!reader_next(reader, &rows, err))
            return false;
        if (rows.count == 0) {
            preamble->incomplete = whole.source.growing;
            return true;
        }
        if (job->layout.kind == LAYOUT_CSV && extent->rows_before == 0 &&
            !inspect_first_rows(job, &rows, whole.source.path, preamble, err))
            return false;

        const size_t taken = min_u64(rows.count, job->header_records - extent->rows_before);
        for (size_t i = 0; i < taken; i++)
            buffer_append(&preamble->text, batch_at(&rows, i).data,
                          rows.spans[i].size + layout_terminator_size(&job->layout));
        if (preamble->text.size > HEADER_LIMIT_BYTES)
            return error_set(err, "%s: the header is longer than the limit of %zu MiB",
                             whole.source.path, HEADER_LIMIT_BYTES / MIB);
        extent_advance(extent, reader_offset(reader, taken));
        extent->rows_before += taken;
    } while (extent->rows_before < job->header_records);
    return true;
}

bool preamble_take(struct work *work, struct extent *extent, struct preamble *preamble,
                   struct error *err)
{
    const struct job *job = work->job;
    preamble->text.size = 0;
    preamble->crlf = false;
    preamble->incomplete = extent->source.growing && extent->size < 3;
    if (extent->size == 0 || preamble->incomplete)
        return true;

    struct extent rest = *extent;
    if (!take_byte_order_mark(work, &rest, &preamble->text, err))
        return false;
    if (job_has_preamble(job) && !take_header(work, &rest, preamble, err))
        return false;
    if (preamble->incomplete)
        return true;

    if (extent->source.spool_site)
        work->receipt.spool_sum +=
            spool_sum(0, bytes_prefix(buffer_bytes(&preamble->text), rest.offset));
    /* A mark with no header after it, as in an empty spreadsheet, is not a header that differs. */
    if (job->header_records > 0 && rest.rows_before == 0)
        preamble->text.size = 0;
    *extent = rest;
    return true;
}
