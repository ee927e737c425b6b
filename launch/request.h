/* request - what a command asks for: a job, its inputs and outputs, and how to run it. */
#ifndef TERAPIPE_REQUEST_H
#define TERAPIPE_REQUEST_H

#include "common/hadoop/partition_file.h"
#include "common/protocol/job.h"
#include "launch/machine.h"

struct path_list {
    const char **paths;
    size_t count;
};

struct request_inputs {
    struct path_list files;     /* "-" is standard input; empty only for JOB_GENERATE */
    struct path_list originals; /* validate --input */
    bool flat;                  /* a subdirectory is an error, as in Hadoop */
    bool skip_subdirectories;
    const char *partition_file; /* job.parts may then be 0, for as many as it describes */
};

struct request_outputs {
    const char *file;      /* with neither, standard output */
    const char *directory; /* must not exist */
    enum partition_form partition_form;
    bool omit_partition_file; /* as Hadoop does with SimplePartitioner */
    bool quiet;               /* sort -C */
};

/* A zero leaves the choice to the planner. */
struct request_resources {
    uint64_t memory_bytes; /* -S, for all processes together; too little is raised to the least */
    uint32_t cores;        /* --parallel */
    uint32_t mappers;
    uint32_t reducers;
    struct plan tuning;
    struct path_list scratch; /* -T; empty for the default */
};

struct request_deployment {
    const char *listen; /* NULL to start the stages here */
    const char *key_path;
    uint32_t local_disks; /* wait for this many hosts, each with its own inputs and outputs */
    uint32_t wait_s;      /* for a missing stage; at least 1 */
    uint32_t lease_s;     /* of silence, after which a remote stage is lost; at least 1 */
    const char *stage_commands[STAGE_COUNT]; /* --stage NAME=COMMAND */
};

enum progress_mode {
    PROGRESS_AUTO,
    PROGRESS_ALWAYS,
    PROGRESS_NEVER,
};

struct request_watching {
    enum progress_mode progress;
    bool verbose;
    bool stats;
    const char *log_json;
    const char *report;
    const char *trace;
};

struct request_debugging {
    const char *keep; /* a directory that must not exist */
    bool explain;
    bool stops_early;
    enum role stop_after;
};

struct request {
    const char *command; /* the whole command line, quoted for a shell */
    struct job job;
    struct request_inputs inputs;
    struct request_outputs outputs;
    struct request_resources resources;
    struct request_deployment deployment;
    struct request_watching watching;
    struct request_debugging debugging;
};

/* Runs the job to its end, reports any trouble on stderr, and returns the exit status. */
enum exit_status request_run(const struct request *request);

#endif
