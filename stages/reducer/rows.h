/*
 * rows - turns sorted records into the rows of the output.
 *
 * In a plain sort they are the same. For -u and for counts, equal strings become one row, which is
 * the first of their records. Only the rows within a window are passed on, and accounted for in the
 * work's receipt: a bucket that straddles parts is a task for each.
 */
#ifndef TERAPIPE_ROWS_H
#define TERAPIPE_ROWS_H

#include "common/records/amount.h"
#include "stages/reducer/descent.h"

struct rows {
    struct batch records;
    struct batch strings;
    const uint32_t *order;        /* `count` indexes into both */
    const struct amount *amounts; /* one for each row, if rows are grouped */
    size_t count;
    uint32_t bucket;
};

static inline struct bytes rows_record(const struct rows *rows, size_t index)
{
    return batch_at(&rows->records, rows->order[index]);
}

struct rows_sink {
    void *context;
    bool (*take)(void *context, const struct rows *rows, struct error *err);
};

struct rows_source {
    struct descent *descent;
    const struct run_set *sets;
    size_t set_count;
    struct bucket_range buckets;
    bool grouped;
    uint64_t first_row;
    uint64_t row_count; /* 0 for all */
};

bool rows_produce(struct work *work, const struct rows_source *source, const struct rows_sink *sink,
                  struct error *err);

#endif
