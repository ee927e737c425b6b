/* finder - this user's running jobs, known by the directories that hold their sockets. */
#ifndef TERAPIPE_FINDER_H
#define TERAPIPE_FINDER_H

#include "common/base/memory.h"

struct found_job {
    uint32_t pid;
    const char *endpoint;
    const char *command; /* empty if the system does not tell */
};

/* In order of process id; with a pid other than 0, only that one's. The caller frees the array. */
struct found_job *find_jobs(const char *root, uint32_t pid, struct arena *arena, size_t *count);

bool process_lives(uint32_t pid);

#endif
