/*
 * recipe - an ordering and a layout, worked out once into the steps that encode a record.
 *
 * All keys share one walk along the record, which notes the ends of just those fields that some key
 * starts after or ends with. These are the marks, and a step names its key by two of them.
 */
#ifndef TERAPIPE_RECIPE_H
#define TERAPIPE_RECIPE_H

#include "common/keys/fields.h"
#include "common/keys/letters.h"
#include "common/keys/ordering.h"
#include "common/records/layout.h"

/* The size of the hash that leads the code of a key under -R. */
#define RECIPE_HASH_BYTES 8

enum reading {
    READ_TEXT,
    READ_NUMBER,
    READ_GENERAL,
    READ_HUMAN,
    READ_MONTH,
    READ_VERSION,
    READ_RANDOM
};

enum {
    MARK_RECORD_START,
    MARK_RECORD_END,
    MARK_FIRST_FIELD
};

struct step {
    lanes flips; /* all ones if reversed */
    enum reading reading;
    uint32_t start_mark; /* the end of the field before the key's first */
    uint32_t end_mark;   /* the end of its last; in lines with end_character, of the one before */
    bool trimmed;        /* by character positions or by b */
    bool fold;
    bool many_cells;       /* CSV: as many as the row has in the key's range */
    letter_filter *filter; /* or NULL */
    struct key key;        /* with the flags in force */
};

struct recipe {
    struct layout layout;
    enum splitting splitting;
    uint8_t separator;
    uint64_t seed;
    struct bytes comment_prefix;

    struct step *steps;
    size_t step_count;
    uint32_t *strides; /* the fields from each mark to the next, from the start of the record on */
    size_t stride_count;

    bool last_resort;
    bool reversed;      /* the last resort, or a fixed record */
    bool keys_in_place; /* the string of the keys is the start of the record, or all of it */

    /* By the size of the record: its string without the last resort, and with it. */
    struct code_bound codes_bound;
    struct code_bound bound;

    struct arena arena;
};

/* Copies what it needs of both. */
void recipe_init(struct recipe *recipe, const struct ordering *ordering,
                 const struct layout *layout);
void recipe_free(struct recipe *recipe);

struct code_bound step_bound(const struct recipe *recipe, const struct step *step);

#endif
