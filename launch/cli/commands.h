/* commands - what the program can be asked to do, and how each command is explained. */
#ifndef TERAPIPE_CLI_COMMANDS_H
#define TERAPIPE_CLI_COMMANDS_H

#include "common/base/bytes.h"
#include "common/base/error.h"

#define TERAPIPE_VERSION "0.1.0"
#define TERAPIPE_PURPOSE "sort and count files of any size"

/* In the order of enum role. */
#define STAGE_NAMES "splitter|sampler|mapper|broker|reducer|validator"

enum command_id {
    COMMAND_SORT,
    COMMAND_COUNT,
    COMMAND_SAMPLE,
    COMMAND_VALIDATE,
    COMMAND_TERAGEN,
    COMMAND_TERASORT,
    COMMAND_TERAVALIDATE,
    COMMAND_WORDCOUNT,
    COMMAND_STAGE,
    COMMAND_KEYGEN,
    COMMAND_INSPECT,
    COMMAND_TOP,
    COMMAND_TAP,
    COMMAND_HELP,
    COMMAND_LIMIT,
};

/* Sets of commands. */
#define IN(command) (1U << COMMAND_##command)
#define IN_KEYED (IN(SORT) | IN(COUNT) | IN(SAMPLE) | IN(VALIDATE))
#define IN_HADOOP (IN(TERAGEN) | IN(TERASORT) | IN(TERAVALIDATE) | IN(WORDCOUNT))
#define IN_JOBS (IN_KEYED | IN_HADOOP)
#define IN_ALL (IN(LIMIT) - 1)

static inline bool command_in(enum command_id command, unsigned set)
{
    return (set >> command) & 1;
}

#define ANY_NUMBER SIZE_MAX

struct command {
    const char *name;
    const char *operands;
    size_t least_operands;
    size_t most_operands;
    const char *summary;
    const char *description; /* one paragraph, not wrapped */
    const char *examples;    /* lines, each with its line feed */
    const char *choices;     /* "a|b" if the operand is a word, "" if a number; NULL for paths */
};

extern const struct command commands[COMMAND_LIMIT];

/* The error suggests the command that was probably meant. */
bool command_find(const char *name, enum command_id *command, struct error *err);

#endif
