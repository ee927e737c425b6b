/*
 * steps - carries out a recipe on one record: finds each key, and hands it to the writer of its
 * code.
 *
 * What every record needs is inline, so that encoder.c gets one loop without calls for each way of
 * splitting. The rarer kinds of key go through steps.c.
 */
#ifndef TERAPIPE_STEPS_H
#define TERAPIPE_STEPS_H

#include "common/keys/general.h"
#include "common/keys/number.h"
#include "common/keys/recipe.h"

/* A recipe, with the working memory to follow it. */
struct workbench {
    struct recipe recipe;
    size_t *marks;
    struct general_powers *powers; /* or NULL if no step needs them */
    struct buffer unquoted;
    struct buffer filtered;

    /* The cell that was last refused as a number. */
    struct bytes bad_value;
    uint32_t bad_field;
    const struct step *bad_step;
};

/* Sets the marks of a record, from which a CSV row's CR is already removed. */
ALWAYS_INLINE void steps_mark(const struct recipe *recipe, size_t *marks, struct bytes record,
                              enum splitting splitting, bool has_slack)
{
    marks[MARK_RECORD_END] = record.size;
    if (recipe->stride_count == 0)
        return;
    struct field_walk walk =
        field_walk_start(record, lanes_of(recipe->separator), splitting, has_slack);
    for (size_t i = 0; i < recipe->stride_count; i++)
        marks[MARK_FIRST_FIELD + i] = field_skip(&walk, recipe->strides[i], splitting, has_slack);
}

/* Applies the character positions of a step, and its b, to the value of a cell in that field. */
struct bytes step_trim_cell(const struct step *step, struct bytes value, uint32_t field);

/* The key of a step that is trimmed, in a line. As in GNU sort, it may reach into later fields. */
struct bytes step_trim_line(const struct step *step, const size_t *marks, struct bytes record,
                            size_t gap);

/* A step's key in a marked record. For many_cells it is the cells as they stand. */
ALWAYS_INLINE struct bytes step_find(struct workbench *bench, const struct step *step,
                                     const size_t *marks, struct bytes record,
                                     enum splitting splitting)
{
    if (splitting != SPLIT_CELLS && UNLIKELY(step->trimmed))
        return step_trim_line(step, marks, record, field_gap(splitting));

    const size_t end = marks[step->end_mark];
    const size_t start = min_u64(marks[step->start_mark] + field_gap(splitting), end);
    const struct bytes key = {record.data + start, end - start};
    if (splitting != SPLIT_CELLS || step->many_cells)
        return key;
    const struct bytes value = cell_value(key, &bench->unquoted);
    return UNLIKELY(step->trimmed) ? step_trim_cell(step, value, step->key.start_field) : value;
}

/* Writes the code of any one key or cell. Returns NULL, and notes why, if a cell is no number. */
uint8_t *step_write_any(struct workbench *bench, const struct step *step, uint8_t *out,
                        struct bytes key);

/* The same for a step with many_cells. A literal reader gives values that need no trimming. */
uint8_t *step_write_cells(struct workbench *bench, const struct step *step, uint8_t *out,
                          struct cell_reader cells);

/* Explains the last NULL. Always returns false. */
bool steps_explain(const struct workbench *bench, struct error *err);

/* Writes the code of what step_find found. */
ALWAYS_INLINE uint8_t *step_write(struct workbench *bench, const struct step *step, uint8_t *out,
                                  struct bytes key, lanes terminator, enum splitting splitting)
{
    if (splitting == SPLIT_CELLS) {
        if (step->many_cells)
            return step_write_cells(
                bench, step, out,
                (struct cell_reader){.rest = key, .separator = bench->recipe.separator});
        if (step->reading == READ_TEXT && !step->filter)
            return letters_write_cell(out, key, step->fold, step->flips);
        uint8_t *end = NULL;
        if (step->reading == READ_NUMBER)
            end = number_write(out, key, true, step->flips[0]);
        return end ? end : step_write_any(bench, step, out, key);
    }
    if (step->reading == READ_NUMBER) {
        const uint8_t *const end = key.data + key.size;
        return number_write(out, bytes_between(skip_blanks(key.data, end), end), false,
                            step->flips[0]);
    }
    if (step->reading == READ_TEXT && !step->filter)
        return letters_write_line(out, key, terminator, step->fold, step->flips);
    return step_write_any(bench, step, out, key);
}

#endif
