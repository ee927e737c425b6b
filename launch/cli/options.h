/*
 * options - the one table of options.
 *
 * The parser, each command's help, the manual page and the completions are all made from it. What
 * an option does is decided where it is read, with the calls of arguments.h.
 */
#ifndef TERAPIPE_CLI_OPTIONS_H
#define TERAPIPE_CLI_OPTIONS_H

#include "launch/cli/commands.h"

/* In the order that help lists them. */
enum option_id {
    OPTION_BY,
    OPTION_SUM,
    OPTION_TOP,
    OPTION_UNIQ,

    OPTION_DEFINE,
    OPTION_LAYOUT,
    OPTION_SKEW,
    OPTION_START,

    OPTION_KEY,
    OPTION_SEPARATOR,
    OPTION_COLUMN,
    OPTION_NUMERIC,
    OPTION_GENERAL,
    OPTION_HUMAN,
    OPTION_VERSION_SORT,
    OPTION_MONTH,
    OPTION_RANDOM,
    OPTION_SORT,
    OPTION_REVERSE,
    OPTION_FOLD,
    OPTION_BLANKS,
    OPTION_DICTIONARY,
    OPTION_PRINTABLE,
    OPTION_STABLE,
    OPTION_UNIQUE,
    OPTION_SEED,
    OPTION_RANDOM_SOURCE,

    OPTION_MERGE,
    OPTION_CHECK,
    OPTION_CHECK_QUIETLY,
    OPTION_INPUT,

    OPTION_FORMAT,
    OPTION_ZERO,
    OPTION_RECORD_SIZE,
    OPTION_KEY_SIZE,
    OPTION_HEADER,
    OPTION_NO_HEADER,
    OPTION_COMMENTS,
    OPTION_FILES0,

    OPTION_OUTPUT,
    OPTION_OUTPUT_DIR,
    OPTION_PARTS,
    OPTION_COMPRESS,
    OPTION_NO_SYNC,
    OPTION_SAMPLER,
    OPTION_PARTITIONER,
    OPTION_PARTITION_FILE,
    OPTION_KEY_CLASS,

    OPTION_MEMORY,
    OPTION_SCRATCH,
    OPTION_PARALLEL,
    OPTION_MAPPERS,
    OPTION_REDUCERS,
    OPTION_COMPRESS_SCRATCH,
    OPTION_COMPRESS_PROGRAM,
    OPTION_BATCH_SIZE,
    OPTION_TUNE,
    OPTION_OLD_MEMORY,

    OPTION_LISTEN,
    OPTION_JOIN,
    OPTION_KEY_FILE,
    OPTION_TRUSTED_NETWORK,
    OPTION_LOCAL_DISKS,
    OPTION_WAIT,
    OPTION_LEASE,
    OPTION_HOST,
    OPTION_ADVERTISE,
    OPTION_HEALTH_FILE,

    OPTION_STATS,
    OPTION_NO_STATS,
    OPTION_PROGRESS,
    OPTION_NO_PROGRESS,
    OPTION_VERBOSE,
    OPTION_LOG_JSON,
    OPTION_REPORT,
    OPTION_TRACE,
    OPTION_PID,
    OPTION_ONCE,
    OPTION_FULL,

    OPTION_EXPLAIN,
    OPTION_KEEP,
    OPTION_STOP_AFTER,
    OPTION_STAGE,
    OPTION_REPLAY,
    OPTION_TASK,
    OPTION_DEBUG,

    OPTION_MAN,
    OPTION_BASH,
    OPTION_ZSH,
    OPTION_HELP,
    OPTION_HELP_ALL,
    OPTION_VERSION,
    OPTION_LIMIT,
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): ordered for the table to read well */
struct option_row {
    const char *name;  /* NULL if there is only a letter */
    char letter;       /* 0 if there is only a name */
    const char *value; /* what help calls it, or NULL for none; FILE, PATH and DIR are completed */
    const char *help;  /* NULL hides the option */

    const char *heading; /* starts a section of the help */
    unsigned in;         /* the commands that take it */
    unsigned featured;   /* the commands whose short help shows it */
    const char *choices; /* "a|b", if the value is one of these words */
    bool optional;       /* the value may be left out, and so must follow --name= */
    bool gnu;            /* GNU sort has it too, so its abbreviations there must work here */
    bool single;         /* may be repeated only with the same value */
};

extern const struct option_row options[OPTION_LIMIT];

static inline bool option_takes(const struct option_row *row, const char *value)
{
    return row->value && strcmp(row->value, value) == 0;
}

static inline bool option_shown(enum option_id option, enum command_id command)
{
    return options[option].help && command_in(command, options[option].in);
}

#endif
