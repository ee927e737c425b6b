/*
 * arguments - a command line, divided into options and operands but not yet understood.
 *
 * Dividing first lets each topic read its own options in one place, whatever order they came in.
 * The readers of values take an option's last use, and leave *out alone if it has none.
 */
#ifndef TERAPIPE_CLI_ARGUMENTS_H
#define TERAPIPE_CLI_ARGUMENTS_H

#include "launch/cli/options.h"
#include "launch/request.h"

struct use {
    enum option_id option;
    const char *spelling; /* "-k" or "--key", as the user chose */
    const char *value;    /* NULL if it has none */
};

struct arguments {
    enum command_id command;
    struct arena *arena; /* holds these arguments and all that is made from them */
    struct use *uses;
    size_t use_count;
    const struct use *last[OPTION_LIMIT]; /* NULL if the option was not given */
    struct path_list operands;
    struct path_list remarks; /* to tell the user, if the command line proves good */
};

/* argv[0] is the command's name. Stops at an option that asks for help or the version. */
bool arguments_scan(struct arguments *args, int argc, char *const *argv, struct error *err);

#define FOR_EACH(use, args) \
    for (const struct use *(use) = (args)->uses; (use) < (args)->uses + (args)->use_count; (use)++)

static inline bool arguments_have(const struct arguments *args, enum option_id option)
{
    return args->last[option] != NULL;
}

static inline const char *arguments_text(const struct arguments *args, enum option_id option)
{
    return args->last[option] ? args->last[option]->value : NULL;
}

/* Falls back on an environment variable. Empty text counts as none. */
const char *arguments_text_or(const struct arguments *args, enum option_id option,
                              const char *variable);

/* Whether `option` was given, and more recently than its opposite. */
bool arguments_prefer(const struct arguments *args, enum option_id option, enum option_id opposite);

bool arguments_u64(const struct arguments *args, enum option_id option, uint64_t low, uint64_t high,
                   uint64_t *out, struct error *err);
bool arguments_u32(const struct arguments *args, enum option_id option, uint32_t low, uint32_t high,
                   uint32_t *out, struct error *err);

/* Yields the position of the value among the option's choices. Accepts a NULL use. */
bool use_choice(const struct use *use, unsigned *out, struct error *err);

/* Says that the value is invalid, and what was expected. */
bool use_refuse(const struct use *use, const char *expected, struct error *err);

/* A list of options for the two calls below. */
#define OPTIONS(...) ((const enum option_id[]){__VA_ARGS__, OPTION_LIMIT})

/* Fails if any of the options was given, saying that it `reason`, such as "needs --listen". */
bool arguments_forbid(const struct arguments *args, const enum option_id *forbidden,
                      const char *reason, struct error *err);

/* Fails if `option` was given with any of the others. */
bool arguments_exclude(const struct arguments *args, enum option_id option,
                       const enum option_id *others, struct error *err);

/* The list must have begun empty, and have grown only by this call. */
void path_list_add(struct path_list *list, struct arena *arena, const char *path);

#endif
