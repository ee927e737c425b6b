/* inputs - the files and pipes that a job reads, in order, as the splitters list them. */
#ifndef TERAPIPE_INPUTS_H
#define TERAPIPE_INPUTS_H

#include "launch/flow/flow.h"

enum input_kind {
    INPUT_FILE,
    INPUT_PIPE, /* or anything else that can be read only once, from the start */
    INPUT_COMPRESSED,
};

struct input {
    enum input_kind kind;
    struct source source;      /* what stages read: the file, or else its spool as it stands */
    struct spooling *spooling; /* NULL for a file */
};

struct inputs {
    struct input *items;
    size_t count;
};

/* NULL if there is none with that source number. */
static inline struct input *inputs_numbered(const struct inputs *inputs, uint32_t number)
{
    const uint32_t index = inputs->count > 0 ? number - inputs->items[0].source.number : 0;
    return index < inputs->count ? &inputs->items[index] : NULL;
}

/* Numbers the inputs from first_number. A compressed one's listing is left in its spooling. */
bool inputs_list(struct flow *flow, const struct path_list *paths, uint32_t first_number,
                 struct inputs *inputs, struct error *err);

/* The size once inflated and read, as far as it can be told. Sets *is_guess if a pipe is open. */
uint64_t inputs_expected_bytes(const struct inputs *inputs, bool *is_guess);

/* How an input is getting into its spool. */
struct spooling {
    struct listed packed; /* a compressed file, with at least one member run */
    bool *unpacked;       /* for each run */
    size_t runs_begun;
    size_t runs_done; /* in a row from the first */
    uint64_t freed_segments;
};

#endif
