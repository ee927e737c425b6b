/*
 * invocation - what a command line asks for, as plain data.
 *
 * Parsing starts nothing and prints nothing. It does read the environment, expand Hadoop's
 * patterns, and open the files named by --files0-from and --random-source.
 */
#ifndef TERAPIPE_CLI_INVOCATION_H
#define TERAPIPE_CLI_INVOCATION_H

#include "launch/cli/commands.h"
#include "launch/tools.h"

enum action {
    ACTION_JOB,
    ACTION_STAGE,
    ACTION_REPLAY,
    ACTION_KEYGEN,
    ACTION_INSPECT,
    ACTION_TOP,
    ACTION_TAP,
    ACTION_OVERVIEW,
    ACTION_HELP,
    ACTION_HELP_ALL,
    ACTION_MANUAL,
    ACTION_BASH,
    ACTION_ZSH,
    ACTION_VERSION,
};

struct invocation {
    enum action action;
    enum command_id command;    /* the one to run or to explain */
    struct path_list remarks;   /* lines for standard error, such as the keys that are ignored */
    struct request request;     /* a job */
    struct stage_request stage; /* stage */
    struct joining joining;     /* top and tap */
    const char *path;           /* replay, keygen and inspect */
    const enum role *role;      /* replay and tap; NULL for every stage */
    const uint32_t *task;       /* replay; NULL to list them */
    bool full;
    bool once;
};

/*
 * Takes main's arguments. A program named `sort` is the sort command. The result points into argv,
 * the environment and the arena.
 */
bool invocation_parse(int argc, char *const *argv, struct arena *arena,
                      struct invocation *invocation, struct error *err);

#endif
