/*
 * cells - the cells of one CSV row, and their values.
 *
 * A quote opens only at the start of a cell. Within quotes two quotes stand for one, and whatever
 * lies between the closing quote and the separator is part of the value. Nothing here needs slack.
 */
#ifndef TERAPIPE_CELLS_H
#define TERAPIPE_CELLS_H

#include "common/base/memory.h"

/* The row without the CR of a CRLF ending. */
static inline struct bytes cells_of_row(struct bytes row)
{
    row.size -= row.size > 0 && row.data[row.size - 1] == '\r';
    return row;
}

static inline bool cell_is_quoted(struct bytes text)
{
    return text.size > 0 && text.data[0] == '"';
}

/* For text that starts with a quote: its size up to and including the closing one, or all of it. */
size_t cell_quoted_size(struct bytes text);

/* The value of a quoted cell. It lies within the cell if it can, and otherwise fills `room`. */
struct bytes cell_unquote(struct bytes cell, struct buffer *room);

static inline struct bytes cell_value(struct bytes cell, struct buffer *room)
{
    return cell_is_quoted(cell) ? cell_unquote(cell, room) : cell;
}

/* Walks cells in turn. Even empty text has one. */
struct cell_reader {
    struct bytes rest;
    uint8_t separator;
    bool literal; /* quotes mean nothing */
    bool done;
};

/* Gives the next cell as it stands, quotes included. */
bool cell_next(struct cell_reader *reader, struct bytes *cell);

#endif
