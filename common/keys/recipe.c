#include "common/keys/recipe.h"

#include <stdlib.h>

#include "common/keys/general.h"
#include "common/keys/number.h"
#include "common/keys/version.h"

/* A CSV key of up to this many cells becomes a step for each, which is faster than a list. */
#define UNROLLED_CELLS 256

static enum reading reading_of(uint32_t flags)
{
    return flags & KEY_NUMERIC   ? READ_NUMBER
           : flags & KEY_GENERAL ? READ_GENERAL
           : flags & KEY_HUMAN   ? READ_HUMAN
           : flags & KEY_MONTH   ? READ_MONTH
           : flags & KEY_RANDOM  ? READ_RANDOM
           : flags & KEY_VERSION ? READ_VERSION
                                 : READ_TEXT;
}

static void add_step(struct recipe *recipe, struct key key)
{
    struct step step = {
        .flips = lanes_of(key.flags & KEY_REVERSE ? 0xff : 0),
        .reading = reading_of(key.flags),
        .trimmed = key.start_character > 1 || key.end_character > 0 || key.flags & KEY_START_BLANKS,
        .fold = key.flags & KEY_FOLD,
        .many_cells = recipe->splitting == SPLIT_CELLS && key.start_field != key.end_field,
        .key = key,
    };
    const bool cannot_fold = step.reading == READ_VERSION || step.reading == READ_RANDOM;
    if (key.flags & (KEY_DICTIONARY | KEY_PRINTABLE) || (step.fold && cannot_fold))
        step.filter = letters_choose_filter();
    if (key.column)
        step.key.column = (const char *)arena_copy(&recipe->arena, bytes_of(key.column)).data;
    APPEND(recipe->steps, recipe->step_count, step);
}

static void add_key(struct recipe *recipe, const struct ordering *ordering, struct key key)
{
    key.flags = ordering_flags_for(ordering, &key);
    key.start_character = (uint32_t)max_u64(key.start_character, 1);
    if (key.end_field == 0)
        key.end_character = 0;
    if (recipe->splitting == SPLIT_CELLS && key.end_field > key.start_field &&
        key.end_field - key.start_field < UNROLLED_CELLS) {
        for (; key.start_field < key.end_field; key.start_field++) {
            struct key cell = key;
            cell.end_field = key.start_field;
            cell.end_character = 0;
            add_step(recipe, cell);
            key.start_character = 1;
        }
    }
    add_step(recipe, key);
}

/* Such a key leaves no ties for later keys or the last resort to break. */
static bool is_whole_line(const struct recipe *recipe, const struct step *step)
{
    return recipe->splitting != SPLIT_CELLS && step->key.start_field == 1 &&
           step->key.end_field == 0 && !step->trimmed && !step->fold && !step->filter &&
           (step->reading == READ_TEXT || step->reading == READ_RANDOM);
}

static int compare_fields(const void *a, const void *b)
{
    const uint32_t left = *(const uint32_t *)a;
    const uint32_t right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

/* The field whose end a step's end is measured from. */
static uint32_t end_anchor(const struct recipe *recipe, const struct key *key)
{
    return key->end_field - (key->end_character > 0 && recipe->splitting != SPLIT_CELLS);
}

static uint32_t mark_of(uint32_t field, const uint32_t *fields, size_t count)
{
    const uint32_t *found = bsearch(&field, fields, count, sizeof *fields, compare_fields);
    return found ? (uint32_t)(found - fields) + MARK_FIRST_FIELD : MARK_RECORD_START;
}

static void place_marks(struct recipe *recipe)
{
    uint32_t *fields = arena_new(&recipe->arena, 2 * recipe->step_count, sizeof *fields);
    for (size_t i = 0; i < recipe->step_count; i++) {
        fields[2 * i] = recipe->steps[i].key.start_field - 1;
        fields[2 * i + 1] = end_anchor(recipe, &recipe->steps[i].key);
    }
    qsort(fields, 2 * recipe->step_count, sizeof *fields, compare_fields);

    recipe->strides = arena_new(&recipe->arena, 2 * recipe->step_count, sizeof *recipe->strides);
    size_t count = 0;
    for (size_t i = 0; i < 2 * recipe->step_count; i++) {
        const uint32_t previous = count > 0 ? fields[count - 1] : 0;
        if (fields[i] > previous) {
            recipe->strides[count] = fields[i] - previous;
            fields[count++] = fields[i];
        }
    }
    recipe->stride_count = count;

    for (size_t i = 0; i < recipe->step_count; i++) {
        struct step *step = &recipe->steps[i];
        step->start_mark = mark_of(step->key.start_field - 1, fields, count);
        step->end_mark = step->key.end_field == 0
                             ? MARK_RECORD_END
                             : mark_of(end_anchor(recipe, &step->key), fields, count);
    }
}

struct code_bound step_bound(const struct recipe *recipe, const struct step *step)
{
    const struct code_bound text =
        recipe->splitting == SPLIT_CELLS ? LETTERS_CELL_BOUND : LETTERS_LINE_BOUND;
    const struct code_bound bounds[] = {
        [READ_TEXT] = text,
        [READ_NUMBER] = NUMBER_BOUND,
        [READ_GENERAL] = GENERAL_BOUND,
        [READ_HUMAN] = NUMBER_BOUND,
        [READ_MONTH] = LETTERS_MONTH_BOUND,
        [READ_VERSION] = VERSION_BOUND,
        [READ_RANDOM] = {text.per_byte, text.fixed + RECIPE_HASH_BYTES},
    };
    const struct code_bound one = bounds[step->reading];
    if (!step->many_cells)
        return one;

    /* Each cell of a list takes a byte more. At worst it is one byte and its separator. */
    const size_t per_byte = max_u64(2, divide_up(one.per_byte + one.fixed + 1, 2));
    return (struct code_bound){per_byte, per_byte + 1};
}

static bool may_cover(const struct recipe *recipe, const struct key *key, uint32_t field)
{
    const bool runs_on = key->end_field == 0 || end_anchor(recipe, key) != key->end_field;
    return field >= key->start_field && (runs_on || field <= key->end_field);
}

/* A byte costs only in the keys that cover it, and most cover it where one of them starts. */
static struct code_bound bound_of_keys(const struct recipe *recipe)
{
    struct code_bound total = {0, 0};
    for (size_t i = 0; i < recipe->step_count; i++) {
        size_t per_byte = 0;
        for (size_t j = 0; j < recipe->step_count; j++)
            if (may_cover(recipe, &recipe->steps[j].key, recipe->steps[i].key.start_field))
                per_byte += step_bound(recipe, &recipe->steps[j]).per_byte;
        total.per_byte = max_u64(total.per_byte, per_byte);
        total.fixed += step_bound(recipe, &recipe->steps[i]).fixed;
    }
    return total;
}

void recipe_init(struct recipe *recipe, const struct ordering *ordering,
                 const struct layout *layout)
{
    const bool is_csv = layout->kind == LAYOUT_CSV;
    *recipe = (struct recipe){
        .layout = *layout,
        .splitting = is_csv                    ? SPLIT_CELLS
                     : ordering->has_separator ? SPLIT_SEPARATOR
                                               : SPLIT_BLANKS,
        .separator = is_csv ? layout->separator : ordering->separator,
        .seed = ordering->seed,
        .last_resort = !ordering->stable && !is_csv,
        .reversed = ordering->flags & KEY_REVERSE,
    };
    if (layout->kind == LAYOUT_FIXED) {
        recipe->last_resort &= layout->key_size < layout->record_size;
        recipe->keys_in_place = !recipe->reversed;
        recipe->bound.per_byte = recipe->reversed;
        return;
    }

    recipe->comment_prefix = arena_copy(&recipe->arena, ordering->comment_prefix);
    for (size_t i = 0; i < ordering->key_count; i++)
        add_key(recipe, ordering, ordering->keys[i]);
    if (ordering->key_count == 0)
        add_key(recipe, ordering, (struct key){.start_field = 1});
    place_marks(recipe);

    for (size_t i = 0; i < recipe->step_count; i++)
        recipe->last_resort &= !is_whole_line(recipe, &recipe->steps[i]);
    const bool has_comments = recipe->comment_prefix.size > 0;
    recipe->keys_in_place = recipe->step_count == 1 && is_whole_line(recipe, recipe->steps) &&
                            recipe->steps->key.flags == 0 && !has_comments;

    recipe->codes_bound = bound_of_keys(recipe);
    recipe->codes_bound.fixed += has_comments;
    recipe->bound.per_byte = recipe->codes_bound.per_byte + recipe->last_resort;
    recipe->bound.fixed = recipe->codes_bound.fixed + recipe->last_resort;
}

void recipe_free(struct recipe *recipe)
{
    free(recipe->steps);
    arena_free(&recipe->arena);
}
