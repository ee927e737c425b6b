/*
 * ordering - which order a job asks for, in GNU sort's terms.
 *
 * This is plain data, as it was typed, and travels in messages. encoder.h gives it meaning.
 */
#ifndef TERAPIPE_ORDERING_H
#define TERAPIPE_ORDERING_H

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/memory.h"

enum key_flag {
    KEY_NUMERIC = 1 << 0,       /* n */
    KEY_GENERAL = 1 << 1,       /* g */
    KEY_HUMAN = 1 << 2,         /* h */
    KEY_VERSION = 1 << 3,       /* V */
    KEY_MONTH = 1 << 4,         /* M */
    KEY_RANDOM = 1 << 5,        /* R */
    KEY_DICTIONARY = 1 << 6,    /* d */
    KEY_FOLD = 1 << 7,          /* f */
    KEY_PRINTABLE = 1 << 8,     /* i */
    KEY_REVERSE = 1 << 9,       /* r */
    KEY_START_BLANKS = 1 << 10, /* b, before the comma */
    KEY_END_BLANKS = 1 << 11,   /* b, after the comma */
};

/* Positions count from 1, as typed. */
struct key {
    uint32_t start_field;
    uint32_t start_character;
    uint32_t end_field;     /* 0: the end of the line */
    uint32_t end_character; /* 0: the end of the field */
    uint32_t flags;         /* 0: the ordering's */
    const char *column;     /* a CSV column's name, or NULL; columns_resolve sets its fields */
};

struct ordering {
    struct key *keys;
    size_t key_count;
    uint32_t flags; /* those given outside any key */
    bool has_separator;
    uint8_t separator;
    bool stable;                 /* no last resort: -s, -u, counts, CSV */
    uint64_t seed;               /* for KEY_RANDOM */
    struct bytes comment_prefix; /* empty: none */
};

/* Reads the argument of -k: FIELD[.CHARACTER][FLAGS][,FIELD[.CHARACTER][FLAGS]]. */
bool key_parse(const char *text, struct key *key, struct error *err);

/*
 * Reads NAME[:FLAGS], copying the name into the arena. What follows the last colon is FLAGS only if
 * it is nothing but flag letters, so "dc:title" is a name, and "a:b:" names the column "a:b".
 */
bool key_parse_column(const char *text, struct arena *arena, struct key *key, struct error *err);

/* The flag that a letter stands for, or 0. The letter b gives both flags for blanks. */
uint32_t key_flag_of(char letter);

/* Refuses flags that contradict each other within a key. */
bool ordering_check(const struct ordering *ordering, struct error *err);

/* The flags in force for a key: its own, or the ordering's if it has none. */
static inline uint32_t ordering_flags_for(const struct ordering *ordering, const struct key *key)
{
    return key->flags != 0 ? key->flags : ordering->flags;
}

#endif
