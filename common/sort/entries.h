/*
 * entries - sorts the numbers that stand for strings in the radix sort.
 *
 * An entry has a string's index in its low bits and a key above that; its top bit is clear. No two
 * are equal, and since the index breaks ties, their numeric order is the stable order of the keys.
 */
#ifndef TERAPIPE_ENTRIES_H
#define TERAPIPE_ENTRIES_H

#include "common/base/bytes.h"

#define ENTRY_BITS 63U
#define ENTRY_DIGIT_BITS 12U

struct entry_workspace {
    unsigned index_bits;
    uint64_t *spare; /* room for as many entries as are sorted */
    uint32_t counts[2][1 << ENTRY_DIGIT_BITS];
};

/* The entries come in rising order of index, and SLACK_BYTES after them may be read. */
void entries_sort(struct entry_workspace *workspace, uint64_t *entries, size_t count);

#endif
