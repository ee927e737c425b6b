#include "stages/reducer/reducer.h"

struct survey {
    struct work *work;
    size_t next_rank;
    size_t settled;        /* boundaries that have their place */
    struct boundary here;  /* before the row in hand */
    struct boundary group; /* before the first row with the present key */
    bool group_taken;      /* a part begins with it already */
    struct buffer key;
    struct buffer text;
};

static void settle_here(struct survey *survey)
{
    for (; survey->settled < survey->next_rank; survey->settled++) {
        survey->work->receipt.boundaries[survey->settled].rows = survey->here.rows;
        survey->work->receipt.boundaries[survey->settled].bytes = survey->here.bytes;
    }
}

/*
 * A part begins where the key of the row at its rank does. If another begins there already, and the
 * cut can be made distinct, it begins just after that key, so that a hot key has a part to itself.
 */
static void place_boundary(struct survey *survey, struct bytes record)
{
    struct work *work = survey->work;
    struct boundary *boundary = &work->receipt.boundaries[survey->next_rank++];
    survey->text.size = 0;
    const bool spelled = work_cut_text(work, record, &survey->text);
    *boundary = survey->group;
    boundary->unspelled = !spelled || survey->text.size > job_most_cut_bytes(work->job);
    if (!boundary->unspelled)
        boundary->key_text = arena_copy(&work->arena, buffer_bytes(&survey->text));
    if (!survey->group_taken || !job_has_plain_keys(work->job))
        survey->settled = survey->next_rank;
    survey->group_taken = true;
}

static bool survey_row(struct survey *survey, struct bytes record, struct error *err)
{
    struct work *work = survey->work;
    struct bytes key;
    if (!work_encode_one(work_encoder(work), record, REACH_KEYS, &key, err))
        return false;
    if (survey->here.rows == 0 || !bytes_equal(key, buffer_bytes(&survey->key))) {
        settle_here(survey);
        buffer_assign(&survey->key, key);
        survey->group = survey->here;
        survey->group_taken = false;
    }
    while (survey->next_rank < work->task->rank_count &&
           work->task->ranks[survey->next_rank] == survey->here.rows)
        place_boundary(survey, record);
    survey->here.rows++;
    survey->here.bytes += record.size + layout_terminator_size(&work->job->layout);
    return true;
}

static bool take(void *context, const struct rows *rows, struct error *err)
{
    struct survey *survey = context;
    const struct task *task = survey->work->task;
    survey->work->receipt.bucket_rows[rows->bucket - task->buckets.first] += rows->count;
    for (size_t i = 0; i < rows->count && survey->settled < task->rank_count; i++)
        if (!survey_row(survey, rows_record(rows, i), err))
            return false;
    return true;
}

bool reducer_survey(struct work *work, const struct rows_source *source, struct error *err)
{
    struct receipt *receipt = &work->receipt;
    receipt->bucket_row_count = work->task->buckets.count;
    receipt->bucket_rows = arena_new(&work->arena, receipt->bucket_row_count, sizeof(uint64_t));
    receipt->boundaries = arena_new(&work->arena, work->task->rank_count, sizeof(struct boundary));

    struct survey survey = {.work = work};
    const bool ok = rows_produce(work, source, &(struct rows_sink){&survey, take}, err);
    settle_here(&survey);
    receipt->boundary_count = survey.settled;
    buffer_free(&survey.key);
    buffer_free(&survey.text);
    return ok;
}
