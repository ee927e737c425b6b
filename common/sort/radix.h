/* radix - a stable sort of byte strings in memory, fastest on a megabyte or two. */
#ifndef TERAPIPE_RADIX_H
#define TERAPIPE_RADIX_H

#include "common/base/bytes.h"

struct sorter;

struct sorter *sorter_new(void);

/*
 * Returns the indexes of the strings in the order of bytes_compare, equal strings in the order
 * given. The array is the sorter's, and lasts until its next call. Takes under 2^31 strings, each
 * under 2 GiB.
 */
const uint32_t *sorter_sort(struct sorter *sorter, const struct batch *strings);

/* The bytes in use after sorting at most `count` strings at a time, give or take a huge page. */
size_t sorter_memory(size_t count);

/* Accepts NULL. */
void sorter_free(struct sorter *sorter);

#endif
