/* steps - finds the key of a recipe's step in a record, and has the right writer make its code. */
#ifndef TERAPIPE_STEPS_H
#define TERAPIPE_STEPS_H

#include "common/keys/recipe.h"

/* A recipe, with the working memory to follow it. */
struct workbench {
    struct recipe recipe;

    /* The marks of a group of records: offsets from base, with the start one field_gap early. */
    const uint8_t *base;
    uint32_t (*marks)[GROUP_RECORDS];

    struct general_powers *powers; /* or NULL if no step needs them */
    struct buffer unquoted;
    struct buffer filtered;

    /* The cell that was last refused as a number. */
    struct bytes bad_value;
    uint32_t bad_field;
};

void workbench_init(struct workbench *bench, const struct ordering *ordering,
                    const struct layout *layout);
void workbench_free(struct workbench *bench);

/* Marks up to GROUP_RECORDS records. */
void workbench_mark(struct workbench *bench, struct batch group);

/* Marks a record that has no slack after it, as a group of one. */
void workbench_mark_alone(struct workbench *bench, struct bytes record);

static inline struct column step_column(const struct workbench *bench, const struct step *step)
{
    return (struct column){bench->base, bench->marks[step->start_mark],
                           bench->marks[step->end_mark], field_gap(bench->recipe.splitting)};
}

/* A step's key in a marked record. For many_cells it is the cells as they stand. */
struct bytes step_key(struct workbench *bench, const struct step *step, size_t index);

/* Applies the character positions of a step, and its b, to the value of a cell in that field. */
struct bytes step_trim_cell(const struct step *step, struct bytes value, uint32_t field);

/* Writes the code of one key or cell. Returns NULL if a cell is no number. */
uint8_t *step_write(struct workbench *bench, const struct step *step, uint8_t *out,
                    struct bytes key);

/* The same for many_cells. Under SPLIT_SEPARATOR they are values, already unquoted and trimmed. */
uint8_t *step_write_cells(struct workbench *bench, const struct step *step, uint8_t *out,
                          struct bytes cells, uint8_t separator, enum splitting splitting);

/* Says why the step has just returned NULL. */
void step_explain(const struct workbench *bench, const struct step *step, struct error *err);

#endif
