/* guess - the name that a mistyped word was probably meant to be. */
#ifndef TERAPIPE_CLI_GUESS_H
#define TERAPIPE_CLI_GUESS_H

#include "common/base/bytes.h"

/* Set `typed`, zero the rest, and offer every name. */
struct guess {
    struct bytes typed;
    const char *best; /* NULL while no name is near enough */
    size_t slips;
};

/* Of equally near names, the first stays. */
void guess_offer(struct guess *guess, const char *name);

#endif
