/*
 * scratch - a job's private directories, which never outlast it for long.
 *
 * Under each root a job has the directory terapipe-UID-JOB, with mode 0700. Every process that uses
 * it holds a shared lock on it. One that nobody has locked belongs to a dead job, and is swept away
 * by the next, along with the temporary output that is noted in it.
 */
#ifndef TERAPIPE_SCRATCH_H
#define TERAPIPE_SCRATCH_H

#include "common/base/error.h"
#include "common/base/memory.h"

/*
 * A job's sockets are in a directory of the same kind under this root. It is short, as socket paths
 * must be, and the same for every job, so that they can be found.
 */
#define SOCKET_ROOT "/tmp"
#define SOCKET_NAME "coordinator" /* ipc://SOCKET_ROOT/terapipe-UID-PID-RANDOM/coordinator */

#define SCRATCH_DIRECTORY_FORMAT "terapipe-%u-%s"

/* A job is named by its coordinator's process id, a dash, and this many random hex digits. */
#define JOB_ID_DIGITS 16

struct scratch_roots {
    const char **paths;
    size_t count;
    bool kept; /* the one root is the job's directory itself, and nothing in it is removed */
};

struct scratch;

/* Copies the paths. With none, the root is $TMPDIR or else /var/tmp: /tmp is often memory. */
struct scratch_roots scratch_roots_of(const char *const *paths, size_t count, struct arena *arena);

/* Equal for two processes only if they see the same files under their roots. */
const char *scratch_site_id(const struct scratch_roots *roots, struct arena *arena,
                            struct error *err);

/* Makes the job's directories if need be, and locks them. */
struct scratch *scratch_open(const struct scratch_roots *roots, const char *job_id,
                             struct error *err);

/* Where the file of this name belongs, until the next call. Names spread over the roots. */
const char *scratch_path(struct scratch *scratch, const char *name);

/* An open descriptor for reading, which stays the scratch's and is good until the next call. */
int scratch_reader(struct scratch *scratch, const char *name, struct error *err);

void scratch_close_reader(struct scratch *scratch, const char *name);

void scratch_remove(struct scratch *scratch, const char *name);

/* Has a temporary output removed with the scratch, unless it has been renamed by then. */
bool scratch_note_output(struct scratch *scratch, const char *path, struct error *err);

uint64_t scratch_free_bytes(const struct scratch *scratch);

/* Accepts NULL. */
void scratch_close(struct scratch *scratch, bool remove);

/* Removes what this user's dead jobs left under the roots. */
void scratch_sweep(const struct scratch_roots *roots);

#endif
