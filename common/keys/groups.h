/* groups - the hot loop: makes the strings of a batch of lines or CSV rows. */
#ifndef TERAPIPE_GROUPS_H
#define TERAPIPE_GROUPS_H

#include "common/keys/steps.h"

/* The first byte of every string, if the ordering has a comment prefix. */
enum {
    STRING_COMMENT,
    STRING_DATA
};

/* Where strings go. The caller has made room for the recipe's bound, and SLACK_BYTES. */
struct string_room {
    uint8_t *base;
    struct span *spans;
    size_t used;
};

/*
 * Appends the strings, and advances `spans` past them. Returns how many records come before the
 * first bad one, which the error then describes. The mean size of a record only guides the speed.
 */
size_t groups_encode(struct workbench *bench, struct batch records, size_t mean_size,
                     bool last_resort, struct string_room *room, struct error *err);

#endif
