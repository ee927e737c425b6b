/* tools - the commands that are not jobs. Each reports its own trouble. */
#ifndef TERAPIPE_TOOLS_H
#define TERAPIPE_TOOLS_H

#include "launch/request.h"

/* How a process finds a coordinator. */
struct joining {
    const char *endpoint; /* for top and tap, NULL means a job of this user on this machine */
    const char *key_path;
    uint32_t pid; /* top and tap: which job on this machine, by its command's process, or 0 */
};

struct stage_request {
    bool all; /* one host's set, supervised */
    enum role role;
    struct joining joining;
    const char *host;      /* NULL for the host name */
    const char *advertise; /* a broker's IP address; NULL for the one that reaches the job */
    struct request_resources resources; /* scratch; and cores, mappers, reducers for `all` */
    const char *health_file;            /* touched for as long as the stage is responsive */
};

enum exit_status stage_run(const struct stage_request *request);

/* Runs one task of a kept job. Without a task, lists the stage's tasks. */
enum exit_status replay_run(enum role role, const char *directory, const uint32_t *task);

/* Prints a partition file, a kept job or any file in one. `full` leaves nothing out. */
enum exit_status inspect_run(const char *path, bool full);

enum exit_status top_run(const struct joining *joining, bool once);

/* With a role, only that stage's messages. */
enum exit_status tap_run(const struct joining *joining, const enum role *role, bool full);

#endif
