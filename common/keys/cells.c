#include "common/keys/cells.h"

/* The index of the first such byte from `from` on, or the size of the text. */
static size_t find(struct bytes text, size_t from, uint8_t byte)
{
    const uint8_t *found =
        from < text.size ? memchr(text.data + from, byte, text.size - from) : NULL;
    return found ? (size_t)(found - text.data) : text.size;
}

size_t cell_quoted_size(struct bytes text)
{
    size_t after = 0;
    do
        after = find(text, after + 1, '"') + 1;
    while (after < text.size && text.data[after] == '"');
    return min_u64(after, text.size);
}

struct bytes cell_unquote(struct bytes cell, struct buffer *room)
{
    const size_t first_quote = find(cell, 1, '"');
    if (first_quote + 1 >= cell.size)
        return (struct bytes){cell.data + 1, first_quote - 1};

    room->size = 0;
    uint8_t *const value = buffer_reserve(room, cell.size);
    size_t size = 0;
    bool within_quotes = true;
    for (size_t at = 1; at < cell.size; at++) {
        if (within_quotes && cell.data[at] == '"') {
            if (++at == cell.size)
                break;
            within_quotes = cell.data[at] == '"';
        }
        value[size++] = cell.data[at];
    }
    return (struct bytes){value, size};
}

bool cell_next(struct cell_reader *reader, struct bytes *cell)
{
    if (reader->done)
        return false;
    const struct bytes rest = reader->rest;
    const size_t quoted = !reader->literal && cell_is_quoted(rest) ? cell_quoted_size(rest) : 0;
    *cell = bytes_prefix(rest, find(rest, quoted, reader->separator));
    reader->done = cell->size == rest.size;
    if (!reader->done)
        reader->rest = (struct bytes){rest.data + cell->size + 1, rest.size - cell->size - 1};
    return true;
}
