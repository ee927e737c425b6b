#include "common/keys/steps.h"

#include <stdlib.h>
#include <xxhash.h>

#include "common/base/text.h"
#include "common/keys/general.h"
#include "common/keys/number.h"
#include "common/keys/version.h"

#define SHOWN_VALUE_BYTES 60

/* In a list of cells, which ends after the last that is not empty. */
enum {
    LIST_END,
    LIST_CELL
};

void workbench_init(struct workbench *bench, const struct ordering *ordering,
                    const struct layout *layout)
{
    *bench = (struct workbench){0};
    recipe_init(&bench->recipe, ordering, layout);
    bench->marks = memory_new(MARK_FIRST_FIELD + bench->recipe.stride_count, sizeof *bench->marks);
    for (size_t i = 0; i < bench->recipe.step_count && !bench->powers; i++)
        if (bench->recipe.steps[i].reading == READ_GENERAL)
            bench->powers = general_powers_new();
}

void workbench_free(struct workbench *bench)
{
    recipe_free(&bench->recipe);
    free(bench->marks);
    free(bench->powers);
    buffer_free(&bench->unquoted);
    buffer_free(&bench->filtered);
}

INLINE_ALWAYS void mark_group(struct workbench *bench, struct batch group, enum splitting splitting,
                              bool has_slack)
{
    /* Locals, since to the compiler any store might change the bench. */
    uint32_t(*const marks)[GROUP_RECORDS] = bench->marks;
    const uint32_t *const strides = bench->recipe.strides;
    const size_t stride_count = bench->recipe.stride_count;
    const lanes separator = lanes_of(bench->recipe.separator);

    bench->base = group.base;
    for (size_t i = 0; i < group.count; i++) {
        const size_t offset = group.spans[i].offset;
        struct bytes record = batch_at(&group, i);
        if (splitting == SPLIT_CELLS)
            record = cells_of_row(record);
        marks[MARK_RECORD_START][i] = (uint32_t)(offset - field_gap(splitting));
        marks[MARK_RECORD_END][i] = (uint32_t)(offset + record.size);
        if (stride_count == 0)
            continue;
        struct field_walk walk = field_walk_start(record, separator, splitting, has_slack);
        for (size_t j = 0; j < stride_count; j++)
            marks[MARK_FIRST_FIELD + j][i] =
                (uint32_t)(offset + field_skip(&walk, strides[j], splitting, has_slack));
    }
}

INLINE_ALWAYS void mark_with_slack(struct workbench *bench, struct batch group)
{
    if (bench->recipe.splitting == SPLIT_BLANKS)
        mark_group(bench, group, SPLIT_BLANKS, true);
    else if (bench->recipe.splitting == SPLIT_SEPARATOR)
        mark_group(bench, group, SPLIT_SEPARATOR, true);
    else
        mark_group(bench, group, SPLIT_CELLS, true);
}

TARGET_AVX2 static void mark_with_slack_avx2(struct workbench *bench, struct batch group)
{
    mark_with_slack(bench, group);
}

void workbench_mark(struct workbench *bench, struct batch group)
{
    if (cpu_level() >= CPU_AVX2)
        mark_with_slack_avx2(bench, group);
    else
        mark_with_slack(bench, group);
}

void workbench_mark_alone(struct workbench *bench, struct bytes record)
{
    const struct span whole = {0, (uint32_t)record.size};
    mark_group(bench, (struct batch){record.data, &whole, 1}, bench->recipe.splitting, false);
}

/* Where `count` characters from `from` lead, not counting leading blanks if so asked. */
static size_t advance(struct bytes text, size_t from, bool past_blanks, size_t count)
{
    from = min_u64(from, text.size);
    if (past_blanks)
        from = (size_t)(skip_blanks(text.data + from, text.data + text.size) - text.data);
    return min_u64(from + count, text.size);
}

static struct bytes slice(struct bytes text, size_t start, size_t end)
{
    return (struct bytes){text.data + start, max_u64(start, end) - start};
}

/* As in GNU sort, character positions may reach into later fields. */
static struct bytes find_trimmed(const struct workbench *bench, const struct step *step,
                                 size_t index)
{
    const struct key *key = &step->key;
    const uint32_t gap = field_gap(bench->recipe.splitting);
    const struct bytes text = {bench->base, bench->marks[MARK_RECORD_END][index]};
    const size_t start = advance(text, bench->marks[step->start_mark][index] + gap,
                                 key->flags & KEY_START_BLANKS, key->start_character - 1);
    const uint32_t end_mark = bench->marks[step->end_mark][index];
    if (key->end_character == 0)
        return slice(text, start, end_mark);
    return slice(text, start,
                 advance(text, end_mark + gap, key->flags & KEY_END_BLANKS, key->end_character));
}

struct bytes step_trim_cell(const struct step *step, struct bytes value, uint32_t field)
{
    const struct key *key = &step->key;
    const size_t start = advance(value, 0, key->flags & KEY_START_BLANKS,
                                 field == key->start_field ? key->start_character - 1 : 0);
    size_t end = value.size;
    if (field == key->end_field && key->end_character > 0)
        end = advance(value, 0, key->flags & KEY_END_BLANKS, key->end_character);
    return slice(value, start, end);
}

struct bytes step_key(struct workbench *bench, const struct step *step, size_t index)
{
    const enum splitting splitting = bench->recipe.splitting;
    if (splitting != SPLIT_CELLS && step->trimmed)
        return find_trimmed(bench, step, index);
    const struct bytes key = column_at(step_column(bench, step), index);
    if (splitting != SPLIT_CELLS || step->many_cells)
        return key;
    const struct bytes value = cell_value(key, &bench->unquoted);
    return step->trimmed ? step_trim_cell(step, value, step->key.start_field) : value;
}

static uint8_t *write_text(const struct recipe *recipe, const struct step *step, uint8_t *out,
                           struct bytes key)
{
    if (recipe->splitting == SPLIT_CELLS)
        return letters_write_cell(out, key, step->fold, step->flips);
    return letters_write_line(out, key, 0, lanes_of(recipe->layout.terminator), step->fold,
                              step->flips);
}

/* The key follows its hash, so that two keys with one hash still stay apart. */
static uint8_t *write_random(const struct recipe *recipe, const struct step *step, uint8_t *out,
                             struct bytes key)
{
    const uint64_t hash = XXH3_64bits_withSeed(key.data, key.size, recipe->seed);
    const uint64_t above_empty = max_u64(hash, (uint64_t)(CODE_EMPTY + 1) << 56);
    out = code_put(out, above_empty ^ code_flips(step->flips[0]), RECIPE_HASH_BYTES);
    return write_text(recipe, step, out, key);
}

/* What of a key its code depends on. */
static struct bytes prepare(struct workbench *bench, const struct step *step, struct bytes key)
{
    if (step->filter)
        return step->filter(step->key.flags, key, buffer_reserve(&bench->filtered, key.size));
    if (!(step->key.flags & (KEY_NUMERIC | KEY_GENERAL | KEY_HUMAN | KEY_MONTH)))
        return key;
    const uint8_t *end = key.data + key.size;
    const uint8_t *const start = skip_blanks(key.data, end);
    if (bench->recipe.splitting == SPLIT_CELLS)
        while (end > start && is_blank(end[-1]))
            end--;
    return bytes_between(start, end);
}

uint8_t *step_write(struct workbench *bench, const struct step *step, uint8_t *out,
                    struct bytes key)
{
    const bool is_cell = bench->recipe.splitting == SPLIT_CELLS;
    const uint8_t flip = step->flips[0];
    key = prepare(bench, step, key);
    if (is_cell && key.size == 0) {
        *out = CODE_EMPTY ^ flip;
        return out + 1;
    }
    switch (step->reading) {
    case READ_TEXT:
        return write_text(&bench->recipe, step, out, key);
    case READ_MONTH:
        return letters_write_month(out, key, flip);
    case READ_VERSION:
        return version_write(out, key, flip);
    case READ_RANDOM:
        return write_random(&bench->recipe, step, out, key);
    case READ_NUMBER:
        out = number_write(out, key, is_cell, flip);
        break;
    case READ_GENERAL:
        out = general_write(out, key, bench->powers, is_cell, flip);
        break;
    case READ_HUMAN:
        out = number_write_human(out, key, is_cell, step->fold, flip);
        break;
    }
    if (!out) {
        bench->bad_value = key;
        bench->bad_field = step->key.start_field;
    }
    return out;
}

uint8_t *step_write_cells(struct workbench *bench, const struct step *step, uint8_t *out,
                          struct bytes cells, uint8_t separator, enum splitting splitting)
{
    const uint8_t flip = step->flips[0];
    const bool is_plain = step->reading == READ_TEXT && !step->filter;
    struct field_walk walk = field_walk_start(cells, lanes_of(separator), splitting, true);
    uint8_t *list_end = out;
    uint32_t field = step->key.start_field;
    for (size_t start = 0; start < cells.size; field++) {
        const size_t end = field_skip(&walk, 1, splitting, true);
        struct bytes value = slice(cells, start, end);
        start = end + 1;
        if (splitting == SPLIT_CELLS) {
            value = cell_value(value, &bench->unquoted);
            value = step->trimmed ? step_trim_cell(step, value, field) : value;
        }
        *out = LIST_CELL ^ flip;
        uint8_t *const code = out + 1;
        out = is_plain ? letters_write_cell(code, value, step->fold, step->flips)
                       : step_write(bench, step, code, value);
        if (!out) {
            bench->bad_field = field;
            return NULL;
        }
        if ((*code ^ flip) != CODE_EMPTY)
            list_end = out;
    }
    *list_end = LIST_END ^ flip;
    return list_end + 1;
}

static const char *fault_of(struct bytes value, enum reading reading)
{
    size_t digits = 0;
    bool has_blank = false;
    for (size_t i = 0; i < value.size; i++) {
        digits += is_digit(value.data[i]);
        has_blank |= is_blank(value.data[i]);
    }
    if (digits == 0)
        return "it has no digits; leave the cell empty if the value is missing";
    if (memchr(value.data, ',', value.size))
        return "a comma could mark either decimals or thousands; write 1.5 or 1500";
    if (has_blank)
        return "it has a space inside";

    const uint8_t *const end = value.data + value.size;
    const bool has_sign = value.data[0] == '-' || value.data[0] == '+';
    struct decimal number;
    const uint8_t *rest = decimal_scan(&number, value.data + has_sign, end, false);
    if (!number.found)
        return "something comes before the digits";
    if (reading == READ_HUMAN)
        return "what follows the digits is not one of the units K, M, G, T, P, E, Z and Y";
    if (!decimal_scan_exponent(&number.exponent, rest, end))
        return "its exponent has more than 9 digits";
    return "something follows the digits";
}

void step_explain(const struct workbench *bench, const struct step *step, struct error *err)
{
    struct buffer column = {0};
    if (step->key.column)
        buffer_printf(&column, "'%s'", step->key.column);
    else
        buffer_printf(&column, "%u", bench->bad_field);
    struct buffer shown = {0};
    error_format(err, 0, "'%s%s' in column %s is not a number: %s",
                 text_printable(&shown, bytes_prefix(bench->bad_value, SHOWN_VALUE_BYTES)),
                 bench->bad_value.size > SHOWN_VALUE_BYTES ? "..." : "", (const char *)column.data,
                 fault_of(bench->bad_value, step->reading));
    buffer_free(&shown);
    buffer_free(&column);
}
