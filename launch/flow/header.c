#include "launch/flow/header.h"

#include <stdlib.h>

#include "common/base/text.h"
#include "common/keys/columns.h"
#include "common/records/scan.h"

/* The last row of a header names the columns. The text must have SLACK_BYTES after it. */
static struct bytes names_row(const struct job *job, struct bytes text)
{
    text = text_without_mark(text);
    struct bytes row = {text.data, 0};
    for (;;) {
        struct span spans[1 + SCAN_SPARE_SPANS];
        const struct scan scan = scan_records(&job->layout, text, spans, 1);
        if (scan.count == 0)
            return row;
        row = (struct bytes){text.data + spans[0].offset, spans[0].size};
        text = (struct bytes){text.data + scan.consumed, text.size - scan.consumed};
    }
}

static bool adopt(struct job *job, const struct header *header, struct error *err)
{
    if (job->kind == JOB_SORT || job->kind == JOB_MERGE)
        job->header = header->text;
    if (job->layout.kind != LAYOUT_CSV || job->header_records == 0)
        return true;

    const struct bytes names = names_row(job, header->text);
    struct counting *counting = &job->counting;
    if (!columns_resolve(&job->ordering, &job->layout, names, err) ||
        (counting->sum_column &&
         !columns_pick(&job->layout, names, counting->sum_column, &counting->sum_field, err)))
        return error_set(err, "%s: row %u: %s", header->path, job->header_records, err->text);
    return true;
}

bool headers_agree(const struct job *job, const struct header *a, const struct header *b)
{
    if (job->header_records == 0 || (!a->path && !b->path))
        return true;
    return a->path && b->path &&
           (job->layout.kind == LAYOUT_CSV
                ? columns_same_header(&job->layout, names_row(job, a->text),
                                      names_row(job, b->text))
                : bytes_equal(text_without_mark(a->text), text_without_mark(b->text)));
}

bool header_take(struct flow *flow, struct header *first, const struct receipt *cut, bool at_start,
                 struct error *err)
{
    struct job *job = flow->job;
    bool changed = at_start && cut->crlf;
    job->crlf = job->crlf || changed;

    for (const struct header *header = cut->headers; header < cut->headers + cut->header_count;
         header++) {
        if (!first->path) {
            /* With no header, this is a byte order mark, which belongs only at the very top. */
            if (job->header_records == 0 && !at_start)
                continue;
            *first = (struct header){arena_printf(flow->arena, "%s", header->path),
                                     arena_copy(flow->arena, header->text)};
            if (!adopt(job, first, err))
                return false;
            changed = true;
        } else if (job->layout.kind == LAYOUT_CSV && !headers_agree(job, first, header)) {
            return error_set(err, "%s: row %u: the header differs from that of %s", header->path,
                             job->header_records, first->path);
        }
    }
    if (changed)
        dispatch_publish_job(flow->dispatch);
    return true;
}

void header_presume_columns(struct job *job, struct arena *arena)
{
    struct key *keys = arena_new(arena, job->ordering.key_count, sizeof *keys);
    for (size_t i = 0; i < job->ordering.key_count; i++) {
        keys[i] = job->ordering.keys[i];
        if (keys[i].column)
            keys[i].start_field = keys[i].end_field = 1;
    }
    job->ordering.keys = keys;
}
