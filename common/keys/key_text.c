#include "common/keys/key_text.h"

#include "common/keys/steps.h"

static bool needs_quotes_in_tsv(struct bytes value)
{
    for (size_t i = 0; i < value.size; i++)
        if (value.data[i] == '\t' || value.data[i] == '\n' || value.data[i] == '\r')
            return true;
    return cell_is_quoted(value);
}

static void append_value(struct bytes value, bool as_tsv, struct buffer *out)
{
    if (!as_tsv || !needs_quotes_in_tsv(value)) {
        buffer_append(out, value.data, value.size);
        return;
    }
    buffer_append(out, "\"", 1);
    for (size_t i = 0; i < value.size; i++) {
        if (value.data[i] == '"')
            buffer_append(out, "\"", 1);
        buffer_append(out, &value.data[i], 1);
    }
    buffer_append(out, "\"", 1);
}

static void append_cells(struct workbench *bench, const struct step *step, struct bytes text,
                         uint8_t joiner, struct buffer *out)
{
    struct cell_reader cells = {.rest = text, .separator = bench->recipe.separator};
    struct bytes cell;
    for (uint32_t field = step->key.start_field; cell_next(&cells, &cell); field++) {
        const struct bytes value = step_trim_cell(step, cell_value(cell, &bench->unquoted), field);
        append_value(value, joiner == '\t', out);
        if (!cells.done)
            buffer_append(out, &joiner, 1);
    }
}

void key_text_append(struct workbench *bench, struct bytes record, uint8_t joiner,
                     struct buffer *out)
{
    const struct recipe *recipe = &bench->recipe;
    if (recipe->layout.kind == LAYOUT_FIXED) {
        buffer_append(out, record.data, min_u64(record.size, recipe->layout.key_size));
        return;
    }
    workbench_mark_alone(bench, record);
    for (size_t i = 0; i < recipe->step_count; i++) {
        const struct step *step = &recipe->steps[i];
        const struct bytes key = step_key(bench, step, 0);
        if (i > 0)
            buffer_append(out, &joiner, 1);
        if (step->many_cells)
            append_cells(bench, step, key, joiner, out);
        else
            append_value(key, recipe->layout.kind == LAYOUT_CSV && joiner == '\t', out);
    }
}

/* A short text stands for the key that goes on in zeros, which shows only when it is inverted. */
static void encode_fixed(const struct recipe *recipe, struct bytes text, struct buffer *out)
{
    text = bytes_prefix(text, recipe->layout.key_size);
    const size_t size = recipe->reversed ? recipe->layout.key_size : text.size;
    uint8_t *const string = buffer_reserve(out, size);
    for (size_t i = 0; i < size; i++)
        string[i] = (i < text.size ? text.data[i] : 0) ^ (recipe->reversed ? 0xff : 0);
    out->size += size;
}

/*
 * Copies a key to where it has slack. One that holds the terminator, as no line does, becomes the
 * next key above it that a line could have.
 */
static struct bytes copy_key(const struct layout *layout, struct bytes key, struct buffer *copy)
{
    buffer_assign(copy, key);
    uint8_t *const terminator = memchr(copy->data, layout->terminator, copy->size);
    if (terminator && layout->kind != LAYOUT_CSV) {
        ++*terminator;
        copy->size = (size_t)(terminator - copy->data) + 1;
    }
    return buffer_bytes(copy);
}

void key_text_encode(struct workbench *bench, struct bytes text, uint8_t joiner, struct buffer *out)
{
    const struct recipe *recipe = &bench->recipe;
    if (recipe->layout.kind == LAYOUT_FIXED) {
        encode_fixed(recipe, text, out);
        return;
    }
    if (recipe->keys_in_place) {
        buffer_append(out, text.data, text.size);
        return;
    }

    struct cell_reader pieces = {.rest = text, .separator = joiner, .literal = true};
    struct buffer copy = {0};
    for (size_t i = 0; i < recipe->step_count; i++) {
        const struct step *step = &recipe->steps[i];
        struct bytes key = pieces.done ? bytes_of("") : pieces.rest;
        if (step->many_cells || i + 1 == recipe->step_count)
            pieces.done = true;
        else
            cell_next(&pieces, &key);
        key = copy_key(&recipe->layout, key, &copy);

        uint8_t *const code =
            buffer_reserve(out, code_most_bytes(step_bound(recipe, step), key.size, 1));
        const uint8_t *end = step->many_cells
                                 ? step_write_cells(bench, step, code, key, joiner, SPLIT_SEPARATOR)
                                 : step_write(bench, step, code, key);

        /* What is no number counts as an empty cell, whose code is also that of an empty list. */
        if (!end)
            *code = CODE_EMPTY ^ step->flips[0];
        out->size += end ? (size_t)(end - code) : 1;
    }
    buffer_free(&copy);
}
