/* general - the code of -g, which orders text by the long double that strtold makes of it. */
#ifndef TERAPIPE_GENERAL_H
#define TERAPIPE_GENERAL_H

#include <float.h>

#include "common/keys/fields.h"

/* The code has a fixed size, but its place also serves to hand the text to strtold. */
#define GENERAL_BOUND ((struct code_bound){1, 3 + (LDBL_MANT_DIG + 7) / 8})

struct general_powers;

/* A table that the writer needs, released by free. */
struct general_powers *general_powers_new(void);

/* With `strict`, for CSV, returns NULL unless the number is the whole text. */
uint8_t *general_write(uint8_t *out, struct bytes text, const struct general_powers *powers,
                       bool strict, uint8_t flip);

/* Writes the code of each field of a line, past any blanks, at outs[i], and moves that past it. */
void general_write_column(uint8_t **outs, struct column column, size_t count,
                          const struct general_powers *powers, uint8_t flip);

#endif
