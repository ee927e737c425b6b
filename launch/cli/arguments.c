#include "launch/cli/arguments.h"

#include <inttypes.h>
#include <stdlib.h>

#include "launch/cli/values.h"

const char *arguments_text_or(const struct arguments *args, enum option_id option,
                              const char *variable)
{
    const char *text = args->last[option] ? args->last[option]->value : getenv(variable);
    return text && text[0] != '\0' ? text : NULL;
}

bool arguments_prefer(const struct arguments *args, enum option_id option, enum option_id opposite)
{
    return args->last[option] &&
           (!args->last[opposite] || args->last[option] > args->last[opposite]);
}

bool use_refuse(const struct use *use, const char *expected, struct error *err)
{
    return error_set(err, "invalid %s '%s': expected %s", use->spelling, use->value, expected);
}

bool arguments_u64(const struct arguments *args, enum option_id option, uint64_t low, uint64_t high,
                   uint64_t *out, struct error *err)
{
    const struct use *use = args->last[option];
    if (!use || !use->value || value_number(use->value, low, high, out))
        return true;
    const char *range = arena_printf(args->arena, "a number from %" PRIu64, low);
    if (high < UINT64_MAX)
        range = arena_printf(args->arena, "%s to %" PRIu64, range, high);
    return use_refuse(use, range, err);
}

bool arguments_u32(const struct arguments *args, enum option_id option, uint32_t low, uint32_t high,
                   uint32_t *out, struct error *err)
{
    uint64_t number = *out;
    const bool ok = arguments_u64(args, option, low, high, &number, err);
    *out = (uint32_t)number;
    return ok;
}

bool use_choice(const struct use *use, unsigned *out, struct error *err)
{
    if (!use || !use->value)
        return true;
    const char *choices = options[use->option].choices;
    return value_choice(bytes_of(use->value), choices, out) || use_refuse(use, choices, err);
}

bool arguments_forbid(const struct arguments *args, const enum option_id *forbidden,
                      const char *reason, struct error *err)
{
    for (; *forbidden != OPTION_LIMIT; forbidden++) {
        if (args->last[*forbidden])
            return error_set(err, "%s %s", args->last[*forbidden]->spelling, reason);
    }
    return true;
}

bool arguments_exclude(const struct arguments *args, enum option_id option,
                       const enum option_id *others, struct error *err)
{
    if (!args->last[option])
        return true;
    const char *spelling = args->last[option]->spelling;
    return arguments_forbid(args, others,
                            arena_printf(args->arena, "cannot be used with %s", spelling), err);
}

void path_list_add(struct path_list *list, struct arena *arena, const char *path)
{
    const bool full = (list->count & (list->count - 1)) == 0;
    if (full) {
        const char **paths = arena_new(arena, max_u64(1, 2 * list->count), sizeof *paths);
        for (size_t i = 0; i < list->count; i++)
            paths[i] = list->paths[i];
        list->paths = paths;
    }
    list->paths[list->count++] = path;
}
