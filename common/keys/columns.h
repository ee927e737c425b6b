/*
 * columns - the header row of a CSV or TSV file.
 *
 * Rows come without their line feed and without a byte order mark. The caller adds the file's name
 * to any message.
 */
#ifndef TERAPIPE_COLUMNS_H
#define TERAPIPE_COLUMNS_H

#include "common/keys/ordering.h"
#include "common/records/layout.h"

/* How many rows columns_check_header can use. */
#define COLUMNS_CHECKED_ROWS 20

/* Finds a column by its name or its number, from 1. Text that could be either is an error. */
bool columns_pick(const struct layout *layout, struct bytes header_row, const char *text,
                  uint32_t *field, struct error *err);

/* Sets the fields of every key that names a column, and checks those of the others. */
bool columns_resolve(struct ordering *ordering, const struct layout *layout,
                     struct bytes header_row, struct error *err);

/*
 * Refuses a file whose row 0 is evidently not its header: a title, a blank line, Excel's "sep=;",
 * or the whole file because its rows end in lone carriage returns.
 */
bool columns_check_header(const struct layout *layout, const struct batch *first_rows,
                          struct error *err);

/* Whether the rows hold the same values, however they are quoted and ended. */
bool columns_same_header(const struct layout *layout, struct bytes a, struct bytes b);

#endif
