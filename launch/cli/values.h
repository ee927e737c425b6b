/* values - numbers, sizes and words as people type them. The caller words the error. */
#ifndef TERAPIPE_CLI_VALUES_H
#define TERAPIPE_CLI_VALUES_H

#include "common/base/bytes.h"

bool value_is_digits(const char *text);

/* Decimal digits, after any blanks and a plus sign. */
bool value_wide_number(const char *text, unsigned __int128 *number);
bool value_number(const char *text, uint64_t low, uint64_t high, uint64_t *number);

/* A number that may end in K, M, G, T, P or E, for powers of 1024, or in b. Else it is of `unit`.
 */
bool value_size(const char *text, uint64_t unit, uint64_t *bytes);

/* As GNU sort's -S: a size in KiB unless it says otherwise, or a percentage of total_bytes. */
bool value_memory(const char *text, uint64_t total_bytes, uint64_t *bytes);

/* A number that may end in k, m, b or t, for powers of 1000. */
bool value_rows(const char *text, uint64_t *rows);

/* Finds a word, or a beginning that only one word has, among choices written "a|b|c". */
bool value_choice(struct bytes word, const char *choices, unsigned *index);

/* Divides NAME=VALUE at the first equals sign. */
bool value_pair(const char *text, struct bytes *name, const char **value);

#endif
