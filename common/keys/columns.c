#include "common/keys/columns.h"

#include <stdlib.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/keys/cells.h"
#include "common/keys/code.h"

#define SHOWN_NAME_BYTES 60
#define SHOWN_LIST_BYTES 1000

struct separator {
    uint8_t byte;
    const char *option;
};

static const struct separator usual_separators[] = {
    {',', "-t ','"},
    {';', "-t ';'"},
    {'\t', "--format tsv or -t $'\\t'"},
    {'|', "-t '|'"},
};

static struct cell_reader read_row(struct bytes row, uint8_t separator)
{
    return (struct cell_reader){.rest = cells_of_row(row), .separator = separator};
}

struct row_shape {
    size_t cells;
    size_t filled;
};

static struct row_shape shape_of(struct bytes row, uint8_t separator)
{
    struct row_shape shape = {0, 0};
    struct cell_reader reader = read_row(row, separator);
    for (struct bytes cell; cell_next(&reader, &cell); shape.cells++) {
        const uint8_t *const end = cell.data + cell.size;
        shape.filled += skip_blanks(cell.data, end) < end && !bytes_equal(cell, bytes_of("\"\""));
    }
    return shape;
}

static bool equal_but_for_case_and_blanks(struct bytes value, struct bytes name)
{
    const uint8_t *const start = skip_blanks(value.data, value.data + value.size);
    const uint8_t *const end = value.data + value.size;
    return (size_t)(end - start) >= name.size &&
           strncasecmp((const char *)start, (const char *)name.data, name.size) == 0 &&
           skip_blanks(start + name.size, end) == end;
}

/* Gives the first two fields that match, with 0 for one that is not there. */
static void search_by(bool (*matches)(struct bytes value, struct bytes name), struct bytes row,
                      uint8_t separator, const char *name, uint32_t fields[2])
{
    fields[0] = fields[1] = 0;
    struct buffer room = {0};
    struct cell_reader reader = read_row(row, separator);
    struct bytes cell;
    for (uint32_t field = 1; fields[1] == 0 && cell_next(&reader, &cell); field++)
        if (matches(cell_value(cell, &room), bytes_of(name)))
            fields[fields[0] != 0] = field;
    buffer_free(&room);
}

static void search(struct bytes row, uint8_t separator, const char *name, uint32_t fields[2])
{
    search_by(bytes_equal, row, separator, name, fields);
    if (fields[0] == 0)
        search_by(equal_but_for_case_and_blanks, row, separator, name, fields);
}

/* The separator that would reveal the column, if named, or would split a header of one cell. */
static const struct separator *better_separator(struct bytes row, uint8_t current, const char *name)
{
    const struct separator *best = NULL;
    size_t most_cells = shape_of(row, current).cells > 1 ? SIZE_MAX : 1;
    for (size_t i = 0; i < COUNT_OF(usual_separators); i++) {
        const struct separator *other = &usual_separators[i];
        uint32_t fields[2] = {0};
        if (name)
            search(row, other->byte, name, fields);
        if (fields[0] != 0)
            return other;
        const size_t cells = shape_of(row, other->byte).cells;
        if (cells > most_cells) {
            most_cells = cells;
            best = other;
        }
    }
    return best;
}

static const char *append_name(struct buffer *out, struct bytes name)
{
    buffer_printf(out, "'");
    text_printable(out, bytes_prefix(name, SHOWN_NAME_BYTES));
    buffer_printf(out, "%s'", name.size > SHOWN_NAME_BYTES ? "..." : "");
    return (const char *)out->data;
}

static bool refuse_unknown(struct bytes row, uint8_t separator, const char *name, struct error *err)
{
    const struct separator *other = better_separator(row, separator, name);
    if (other)
        return error_set(
            err, "no column is named '%s': the header seems to use another separator; pass %s",
            name, other->option);

    struct buffer list = {0};
    struct buffer room = {0};
    struct cell_reader reader = read_row(row, separator);
    for (struct bytes cell; list.size < SHOWN_LIST_BYTES && cell_next(&reader, &cell);) {
        buffer_printf(&list, "%s", list.size > 0 ? ", " : "");
        append_name(&list, cell_value(cell, &room));
    }
    error_format(err, 0, "no column is named '%s': the columns are %s%s", name,
                 (const char *)list.data, reader.done ? "" : " and more");
    buffer_free(&room);
    buffer_free(&list);
    return false;
}

/* Finds the one column of that name, or else of it in another case or amid blanks. */
static bool find_column(const struct layout *layout, struct bytes header_row, const char *name,
                        uint32_t *field, struct error *err)
{
    uint32_t fields[2];
    search(header_row, layout->separator, name, fields);
    if (fields[0] == 0)
        return refuse_unknown(header_row, layout->separator, name, err);
    if (fields[1] != 0)
        return error_set(err,
                         "columns %u and %u are both named '%s': pick one by number, as in -k%u,%u",
                         fields[0], fields[1], name, fields[0], fields[0]);
    *field = fields[0];
    return true;
}

bool columns_pick(const struct layout *layout, struct bytes header_row, const char *text,
                  uint32_t *field, struct error *err)
{
    const uint64_t number = text[strspn(text, "0123456789")] == '\0' ? strtoull(text, NULL, 10) : 0;
    if (number == 0 || number > shape_of(header_row, layout->separator).cells)
        return find_column(layout, header_row, text, field, err);

    uint32_t named[2];
    search(header_row, layout->separator, text, named);
    *field = (uint32_t)number;
    return named[0] == 0 || named[0] == number ||
           error_set(err,
                     "%s is the number of one column and the name of column %u: write 0%s or 0%u",
                     text, named[0], text, named[0]);
}

/* Refuses a field that would be empty in every row because the separator is the wrong one. */
static bool check_field(const struct layout *layout, struct bytes header_row, uint32_t field,
                        struct error *err)
{
    const struct separator *other =
        field > 1 ? better_separator(header_row, layout->separator, NULL) : NULL;
    return !other ||
           error_set(err,
                     "there is no column %u: the header seems to use another separator; pass %s",
                     field, other->option);
}

bool columns_resolve(struct ordering *ordering, const struct layout *layout,
                     struct bytes header_row, struct error *err)
{
    for (size_t i = 0; i < ordering->key_count; i++) {
        struct key *key = &ordering->keys[i];
        if (key->column ? !find_column(layout, header_row, key->column, &key->start_field, err)
                        : !check_field(layout, header_row, key->start_field, err))
            return false;
        if (key->column)
            key->end_field = key->start_field;
    }
    return true;
}

static bool is_utf16(struct bytes row)
{
    const struct bytes mark = bytes_prefix(row, 2);
    return bytes_equal(mark, bytes_of("\xff\xfe")) || bytes_equal(mark, bytes_of("\xfe\xff"));
}

/* Outside quotes, and with more than further CRs after it. */
static bool has_lone_return(struct bytes row, uint8_t separator)
{
    while (cells_of_row(row).size < row.size)
        row.size--;
    struct cell_reader reader = read_row(row, separator);
    for (struct bytes cell; cell_next(&reader, &cell);) {
        const size_t quoted = cell_is_quoted(cell) ? cell_quoted_size(cell) : 0;
        if (quoted < cell.size && memchr(cell.data + quoted, '\r', cell.size - quoted))
            return true;
    }
    return false;
}

/* The byte that a line such as sep=; declares, or 0. */
static uint8_t declared_separator(struct bytes row)
{
    row = cells_of_row(row);
    if (row.size >= 2 && cell_is_quoted(row) && row.data[row.size - 1] == '"')
        row = (struct bytes){row.data + 1, row.size - 2};
    const bool declares = row.size == 5 && strncasecmp((const char *)row.data, "sep=", 4) == 0;
    return declares ? row.data[4] : 0;
}

/*
 * Honest files have ragged rows, unnamed columns (a data frame's index) and one name too few (R's
 * row names), so the evidence must be strong. A title fills only its first cell, while most rows
 * below fill several; or it has a few cells, and the rows below agree on at least two more.
 */
static bool is_title(const struct batch *rows, uint8_t separator)
{
    const struct bytes first_row = batch_at(rows, 0);
    const struct row_shape first = shape_of(first_row, separator);
    size_t rows_below = 0;
    size_t fuller = 0;
    size_t far_wider = 0;
    size_t width = 0;
    for (size_t i = 1; i < rows->count; i++) {
        const struct row_shape shape = shape_of(batch_at(rows, i), separator);
        if (shape.filled == 0)
            continue;
        rows_below++;
        fuller += shape.filled > 1;
        if (width == 0 && shape.filled >= first.cells + 2)
            width = shape.cells;
        far_wider += shape.cells == width;
    }
    const bool only_first_cell = first.filled == 1 && first_row.data[0] != separator &&
                                 !bytes_equal(bytes_prefix(first_row, 2), bytes_of("\"\""));
    if (only_first_cell)
        return 2 * fuller > rows_below;
    return rows_below >= 2 && far_wider == rows_below;
}

/* Decimal commas under a header such as a;b make wide rows too, but that is no title. */
static const struct separator *agreed_separator(const struct batch *rows)
{
    for (size_t i = 0; i < COUNT_OF(usual_separators); i++) {
        const uint8_t byte = usual_separators[i].byte;
        const size_t cells = shape_of(batch_at(rows, 0), byte).cells;
        if (cells > 1 && cells == shape_of(batch_at(rows, 1), byte).cells &&
            shape_of(batch_at(rows, 0), byte).filled > 1)
            return &usual_separators[i];
    }
    return NULL;
}

static bool refuse_title(const struct batch *rows, struct error *err)
{
    const struct separator *other = agreed_separator(rows);
    if (other)
        return error_set(err, "the header seems to use another separator; pass %s", other->option);
    struct buffer shown = {0};
    error_format(err, 0,
                 "row 1, %s, looks like a title rather than the header, as the rows below have "
                 "more cells: remove it, or pass --no-header",
                 append_name(&shown, cells_of_row(batch_at(rows, 0))));
    buffer_free(&shown);
    return false;
}

bool columns_check_header(const struct layout *layout, const struct batch *first_rows,
                          struct error *err)
{
    if (first_rows->count == 0)
        return true;
    const struct bytes header = batch_at(first_rows, 0);
    if (is_utf16(header))
        return error_set(err, "the text is UTF-16: convert it, as with iconv -f UTF-16 -t UTF-8");
    if (has_lone_return(header, layout->separator))
        return error_set(
            err, "rows end in a lone carriage return (CR): convert them, as with tr '\\r' '\\n'");
    const uint8_t declared = declared_separator(header);
    if (declared)
        return error_set(
            err,
            "row 1 is Excel's 'sep=%c' line rather than the header: remove it, and pass -t '%c'",
            declared, declared);

    if (shape_of(header, layout->separator).filled == 0) {
        /* A table of one unnamed column starts with "", which is how writers spell such a row. */
        const bool is_unnamed = cell_is_quoted(header);
        for (size_t i = 1; i < first_rows->count && !is_unnamed; i++)
            if (shape_of(batch_at(first_rows, i), layout->separator).filled > 0)
                return error_set(
                    err,
                    "row 1 is blank where the header should be: remove it, or pass --no-header");
        return true;
    }
    return !is_title(first_rows, layout->separator) || refuse_title(first_rows, err);
}

bool columns_same_header(const struct layout *layout, struct bytes a, struct bytes b)
{
    struct cell_reader left = read_row(a, layout->separator);
    struct cell_reader right = read_row(b, layout->separator);
    struct buffer left_room = {0};
    struct buffer right_room = {0};
    bool same = true;
    while (same && cell_next(&left, &a) && cell_next(&right, &b))
        same = left.done == right.done &&
               bytes_equal(cell_value(a, &left_room), cell_value(b, &right_room));
    buffer_free(&left_room);
    buffer_free(&right_room);
    return same;
}
