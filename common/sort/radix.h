/* radix - a stable sort of byte strings in memory, fastest when they fit in the cache. */
#ifndef TERAPIPE_RADIX_H
#define TERAPIPE_RADIX_H

#include "common/base/bytes.h"

struct sorter;

struct sorter *sorter_new(void);

/*
 * Returns the indexes of the strings in the order of bytes_compare, equal strings in the order
 * given. The array is the sorter's, and lasts until its next call. Takes under 2^31 strings.
 */
const uint32_t *sorter_sort(struct sorter *sorter, const struct batch *strings);

/* The bytes that a sorter has touched after sorting at most `count` strings at a time. */
size_t sorter_memory(size_t count);

/* Accepts NULL. */
void sorter_free(struct sorter *sorter);

#endif
