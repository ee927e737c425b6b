#include "common/keys/steps.h"

#include <xxhash.h>

#include "common/base/text.h"
#include "common/keys/version.h"

#define SHOWN_VALUE_BYTES 60

/* In a list of cells, which ends after the last that is not empty. */
enum {
    LIST_END,
    LIST_CELL
};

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

struct bytes step_trim_line(const struct step *step, const size_t *marks, struct bytes record,
                            size_t gap)
{
    const struct key *key = &step->key;
    const size_t start = advance(record, marks[step->start_mark] + gap,
                                 key->flags & KEY_START_BLANKS, key->start_character - 1);
    size_t end = marks[step->end_mark];
    if (key->end_character > 0)
        end = advance(record, end + gap, key->flags & KEY_END_BLANKS, key->end_character);
    return slice(record, start, end);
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

static uint8_t *write_text(const struct recipe *recipe, const struct step *step, uint8_t *out,
                           struct bytes key)
{
    if (recipe->splitting == SPLIT_CELLS)
        return letters_write_cell(out, key, step->fold, step->flips);
    return letters_write_line(out, key, lanes_of(recipe->layout.terminator), step->fold,
                              step->flips);
}

/* The key follows its hash, so that two keys with one hash still stay apart. */
static uint8_t *write_random(const struct recipe *recipe, const struct step *step, uint8_t *out,
                             struct bytes key)
{
    const uint64_t hash = XXH3_64bits_withSeed(key.data, key.size, recipe->seed);
    const uint64_t above_empty = max_u64(hash, (uint64_t)(CODE_EMPTY + 1) << 56);
    out = code_put(out, above_empty ^ (uint64_t)(int8_t)step->flips[0], RECIPE_HASH_BYTES);
    return write_text(recipe, step, out, key);
}

/* What of a key its code depends on. */
static struct bytes prepare(struct workbench *bench, const struct step *step, struct bytes key)
{
    if (step->filter)
        return letter_filter_apply(step->filter, key, buffer_reserve(&bench->filtered, key.size));
    if (!(step->key.flags & (KEY_NUMERIC | KEY_GENERAL | KEY_HUMAN | KEY_MONTH)))
        return key;
    const uint8_t *end = key.data + key.size;
    const uint8_t *const start = skip_blanks(key.data, end);
    if (bench->recipe.splitting == SPLIT_CELLS)
        while (end > start && is_blank(end[-1]))
            end--;
    return bytes_between(start, end);
}

uint8_t *step_write_any(struct workbench *bench, const struct step *step, uint8_t *out,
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
        bench->bad_step = step;
    }
    return out;
}

uint8_t *step_write_cells(struct workbench *bench, const struct step *step, uint8_t *out,
                          struct cell_reader cells)
{
    const uint8_t flip = step->flips[0];
    uint8_t *list_end = out;
    struct bytes value;
    for (uint32_t field = step->key.start_field; cell_next(&cells, &value); field++) {
        if (!cells.literal)
            value = cell_value(value, &bench->unquoted);
        if (!cells.literal && step->trimmed)
            value = step_trim_cell(step, value, field);
        *out = LIST_CELL ^ flip;
        uint8_t *const code = out + 1;
        out = step_write_any(bench, step, code, value);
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
    if (!decimal_scan_exponent(&number, rest, end))
        return "its exponent has more than 9 digits";
    return "something follows the digits";
}

bool steps_explain(const struct workbench *bench, struct error *err)
{
    const struct step *step = bench->bad_step;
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
    return false;
}
