/* combiner_table - the entries and the index of a combiner. Private to combiner.c. */
#ifndef TERAPIPE_COMBINER_TABLE_H
#define TERAPIPE_COMBINER_TABLE_H

#include "common/sort/digest.h"

#define ENTRY_ALIGNMENT 8

/*
 * The tail holds, each only where needed: the sum, the record's size, a long string, the record,
 * and a byte for the terminator.
 */
struct entry {
    struct digest digest;
    uint64_t count;
    uint8_t tail[];
};

/*
 * A slot is 0, or an entry's offset in units of ENTRY_ALIGNMENT beneath a tag of hash bits. The
 * entry at offset 0 is a stand-in that matches no digest, so an empty slot needs no test of its
 * own.
 */
struct table {
    uint8_t *entries;
    uint32_t *slots;
    uint32_t slot_count;
    uint32_t offset_mask;
};

/* Brings up the bits that had the least say in the home. */
static inline uint32_t tag_of(uint32_t hash)
{
    return __builtin_bswap32(hash);
}

static inline size_t after(const struct table *table, size_t place)
{
    return place + 1 < table->slot_count ? place + 1 : 0;
}

static inline uint32_t slot_of(const struct table *table, uint32_t hash, size_t offset)
{
    return (tag_of(hash) & ~table->offset_mask) | (uint32_t)(offset / ENTRY_ALIGNMENT);
}

static inline struct entry *entry_at(const struct table *table, size_t offset)
{
    return (struct entry *)(table->entries + offset);
}

static inline struct entry *entry_in(const struct table *table, size_t place)
{
    return entry_at(table, (size_t)(table->slots[place] & table->offset_mask) * ENTRY_ALIGNMENT);
}

/* The first place from here on whose slot is empty or has the hash's tag. */
static inline size_t probe(const struct table *table, uint32_t hash, size_t place)
{
    while (__builtin_expect((table->slots[place] ^ tag_of(hash)) > table->offset_mask, 0) &&
           table->slots[place] != 0)
        place = after(table, place);
    return place;
}

#endif
