/*
 * destination - where a job's output goes, and the temporary name that it has until it is whole.
 *
 * Call order: open, claim, target for each write, and abandon if the job fails.
 * Publishing is in output.h.
 */
#ifndef TERAPIPE_DESTINATION_H
#define TERAPIPE_DESTINATION_H

#include "common/storage/scratch.h"
#include "launch/observe/observer.h"

enum destination_kind {
    DESTINATION_STREAM,     /* a pipe, a terminal or a device, written in order */
    DESTINATION_REDIRECTED, /* standard output, at the end of a file that stages can open too */
    DESTINATION_FILE,
    DESTINATION_DIRECTORY,
};

struct destination {
    enum destination_kind kind;
    const char *name;      /* for messages */
    const char *path;      /* the final one, past any symbolic links */
    const char *temporary; /* what is written to, unless it is a stream */
    size_t new_parents;    /* directories above the output that were made for it */
    int stream_fd;
    uint64_t base_offset; /* of the range claimed in redirected output */
    uint64_t claimed_bytes;
    bool sync;
    bool skip_crc;

    /* Stages write where the output belongs, rather than into pieces for a porter. */
    bool in_place;

    struct part_summary *parts;
    const char **part_paths;
    uint32_t *part_hosts; /* the one that writes each; 0 for any, or for a porter */
    size_t part_count;
};

/* The temporary output is noted in `owner`, and goes with it unless it has been published. */
bool destination_open(struct destination *destination, const struct request *request,
                      const struct job *job, struct scratch *owner, struct arena *arena,
                      struct error *err);

/* Refuses at once an output that cannot fit. */
bool destination_has_room(const struct destination *destination, uint64_t bytes, struct error *err);

/* Moves redirected output's position past all that the job will write, as one write would. */
bool destination_claim(struct destination *destination, uint64_t bytes, struct error *err);

/* Where these bytes of a part go, for a stage or for a porter. `size` is 0 if it is not known. */
struct target destination_target(const struct destination *destination, size_t part,
                                 uint64_t offset, uint64_t size);

/* Leaves all as it was before the job. */
void destination_abandon(const struct destination *destination);

/* Puts the user's name for the output in place of the temporary one. */
void destination_explain(const struct destination *destination, struct error *err);

#endif
