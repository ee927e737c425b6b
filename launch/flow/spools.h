/* spools - gets pipes and compressed files into scratch, and out of it once they have been read. */
#ifndef TERAPIPE_SPOOLS_H
#define TERAPIPE_SPOOLS_H

#include "launch/flow/inputs.h"

struct spools {
    uint64_t bytes; /* in all of them so far */
    uint64_t sum;   /* their spool_sum */
    size_t growing;

    /* Private. */
    struct flow *flow;
    struct inputs *inputs;
    size_t next_pipe;
    bool feeding;
    size_t next_compressed;
    size_t unpacking;
};

/* Finds each spool a broker, waiting for one if need be. */
bool spools_begin(struct spools *spools, struct flow *flow, struct inputs *inputs,
                  struct error *err);

/* Keeps the splitters busy with compressed files. */
bool spools_unpack(struct spools *spools, struct error *err);

/*
 * Reads on from the first open pipe or, given `wanted` for each input, from all so marked. With
 * `patient`, the caller will not want others until one of these has brought more.
 */
void spools_feed(struct spools *spools, const bool *wanted, bool patient);

/* Nothing before this offset of the input will be read again. */
void spools_release(struct spools *spools, struct input *input, uint64_t offset);

#endif
