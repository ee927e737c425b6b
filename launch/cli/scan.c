/* The part of arguments.h that drives getopt_long from the table of options. */
#include "launch/cli/arguments.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>

#include "launch/cli/guess.h"
#include "launch/cli/values.h"

/* What getopt_long returns, besides letters. A long option is FIRST_NAME plus its option_id. */
enum {
    OPERAND = 1,
    LACKS_VALUE = ':',
    REFUSED = '?',
    FIRST_NAME = 256,
};

struct syntax {
    char letters[2 * OPTION_LIMIT];
    struct option *names;
    size_t name_count;
};

static bool name_begins(const struct option_row *row, struct bytes beginning)
{
    return row->name && bytes_equal(bytes_prefix(bytes_of(row->name), beginning.size), beginning);
}

static bool unique_in_gnu(struct bytes abbreviation)
{
    size_t matches = 0;
    for (enum option_id id = 0; id < OPTION_LIMIT; id++)
        matches += options[id].gnu && name_begins(&options[id], abbreviation);
    return matches == 1;
}

static void add_name(struct syntax *syntax, const char *name, enum option_id id)
{
    const int value = !options[id].value     ? no_argument
                      : options[id].optional ? optional_argument
                                             : required_argument;
    APPEND(syntax->names, syntax->name_count,
           (struct option){name, value, NULL, FIRST_NAME + (int)id});
}

/*
 * Our own options would make some of GNU sort's abbreviations ambiguous: --par, --rev, --k. Listed
 * as names in their own right they match exactly, and after the true names they displace none.
 */
static void add_gnu_abbreviations(struct syntax *syntax, struct arena *arena)
{
    for (enum option_id id = 0; id < OPTION_LIMIT; id++) {
        if (!options[id].gnu)
            continue;
        struct bytes shorter = bytes_of(options[id].name);
        while (--shorter.size > 0 && unique_in_gnu(shorter))
            add_name(syntax, (const char *)arena_copy(arena, shorter).data, id);
    }
}

static struct syntax syntax_of(const struct arguments *args)
{
    /* Operands come back in their places, and getopt_long prints nothing. */
    struct syntax syntax = {.letters = "-:"};
    char *letters = syntax.letters + strlen(syntax.letters);
    for (enum option_id id = 0; id < OPTION_LIMIT; id++) {
        const struct option_row *row = &options[id];
        if (!command_in(args->command, row->in))
            continue;
        if (row->name)
            add_name(&syntax, row->name, id);
        if (row->letter)
            *letters++ = row->letter;
        if (row->letter && row->value && !row->optional)
            *letters++ = ':';
    }
    if (args->command == COMMAND_SORT)
        add_gnu_abbreviations(&syntax, args->arena);
    APPEND(syntax.names, syntax.name_count, (struct option){0});
    return syntax;
}

/* Names the option behind one of getopt_long's codes. */
static struct use use_of(const struct arguments *args, int code, const char *value)
{
    enum option_id id = 0;
    if (code >= FIRST_NAME) {
        id = (enum option_id)(code - FIRST_NAME);
        return (struct use){id, arena_printf(args->arena, "--%s", options[id].name), value};
    }
    while (options[id].letter != code)
        id++;
    return (struct use){id, arena_printf(args->arena, "-%c", code), value};
}

/* An empty path is mostly a script's unset variable. GNU sort lets -T pass, and a key is optional.
 */
static bool lacks_path(struct use use)
{
    const struct option_row *row = &options[use.option];
    return (option_takes(row, "FILE") || option_takes(row, "DIR") || option_takes(row, "PATH")) &&
           use.value && use.value[0] == '\0' && use.option != OPTION_SCRATCH &&
           use.option != OPTION_KEY_FILE;
}

static bool add_use(struct arguments *args, struct use use, struct error *err)
{
    if (lacks_path(use))
        return use_refuse(&use, "a path", err);
    const struct use *before = args->last[use.option];
    if (before && options[use.option].single && strcmp(before->value, use.value) != 0)
        return error_set(err, "%s is given twice, as '%s' and '%s'", use.spelling, before->value,
                         use.value);
    args->uses[args->use_count] = use;
    args->last[use.option] = &args->uses[args->use_count++];
    return true;
}

static bool refuse_name(const struct arguments *args, const char *word, struct error *err)
{
    const char *command = commands[args->command].name;
    const struct bytes typed = {(const uint8_t *)word + 2, strcspn(word + 2, "=")};
    struct guess guess = {.typed = typed};
    const char *matches = "";
    word = arena_printf(args->arena, "%.*s", (int)typed.size + 2, word);

    for (enum option_id id = 0; id < OPTION_LIMIT; id++) {
        const char *name = options[id].name;
        if (name && bytes_equal(bytes_of(name), typed))
            return error_set(err, "%s is not an option of %s", word, command);
        if (!name || !option_shown(id, args->command))
            continue;
        guess_offer(&guess, name);
        if (typed.size > 0 && name_begins(&options[id], typed))
            matches = arena_printf(args->arena, "%s --%s", matches, name);
    }
    if (matches[0] != '\0')
        return error_set(err, "%s is ambiguous:%s", word, matches);
    if (guess.best)
        return error_set(err, "unknown option %s; did you mean --%s?", word, guess.best);
    return error_set(err, "unknown option %s; see 'terapipe %s --help-all'", word, command);
}

static bool refuse_option(struct arguments *args, const char *word, struct error *err)
{
    if (optopt == 0)
        return refuse_name(args, word, err);
    if (optopt >= FIRST_NAME)
        return error_set(err, "%s takes no value", use_of(args, optopt, NULL).spelling);
    if (optopt == 'h')
        return add_use(args, use_of(args, FIRST_NAME + OPTION_HELP, NULL), err);
    return error_set(err, "unknown option -%c; see 'terapipe %s --help-all'", optopt,
                     commands[args->command].name);
}

/* FIELD[.CHARACTER][FLAGS] after a sign, counting from 0. */
struct old_position {
    uint64_t field;
    uint64_t character;
    const char *flags;
};

static bool read_old_position(const char *word, char sign, struct old_position *position)
{
    if (word[0] != sign || !isdigit((unsigned char)word[1]))
        return false;
    char *end;
    *position = (struct old_position){.field = min_u64(strtoull(word + 1, &end, 10), UINT32_MAX)};
    if (end[0] == '.' && isdigit((unsigned char)end[1]))
        position->character = min_u64(strtoull(end + 1, &end, 10), UINT32_MAX);
    position->flags = end;
    while (*end != '\0' && key_flag_of(*end) != 0)
        end++;
    return *end == '\0';
}

/* Rewrites the obsolete +POS1 [-POS2] as an argument of -k. NULL if the word is a file's name. */
static const char *take_old_key(struct arena *arena, const char *word, int argc, char *const *argv)
{
    struct old_position start, end;
    if (!read_old_position(word, '+', &start))
        return NULL;
    const char *key = arena_printf(arena, "%" PRIu64 ".%" PRIu64 "%s", start.field + 1,
                                   start.character + 1, start.flags);
    if (optind == argc || !read_old_position(argv[optind], '-', &end))
        return key;
    optind++;
    return arena_printf(arena, "%s,%" PRIu64 ".%" PRIu64 "%s", key,
                        max_u64(1, end.field + (end.character > 0)), end.character, end.flags);
}

static bool take(struct arguments *args, int code, int argc, char *const *argv, struct error *err)
{
    if (code == REFUSED)
        return refuse_option(args, argv[optind - 1], err);
    if (code == LACKS_VALUE)
        return error_set(err, "%s needs a value", use_of(args, optopt, NULL).spelling);
    if (code == OPERAND) {
        const char *key =
            args->command == COMMAND_SORT ? take_old_key(args->arena, optarg, argc, argv) : NULL;
        if (key)
            return add_use(args, use_of(args, 'k', key), err);
        path_list_add(&args->operands, args->arena, optarg);
        return true;
    }

    /* The obsolete -y takes the next word only if that is a number. */
    if (code == 'y' && optarg == argv[optind - 1] && optarg[0] != '\0' && !value_is_digits(optarg))
        optind--;
    return add_use(args, use_of(args, code, optarg), err);
}

static bool only_asks(const struct arguments *args)
{
    return args->last[OPTION_HELP] || args->last[OPTION_HELP_ALL] || args->last[OPTION_VERSION];
}

bool arguments_scan(struct arguments *args, int argc, char *const *argv, struct error *err)
{
    size_t most_uses = 0;
    for (int i = 1; i < argc; i++)
        most_uses += argv[i][0] == '-' ? strlen(argv[i]) : 1;
    args->uses = arena_new(args->arena, most_uses, sizeof *args->uses);

    struct syntax syntax = syntax_of(args);
    bool ok = true;
    optind = 0; /* makes getopt_long start afresh */
    while (ok && !only_asks(args)) {
        const int code = getopt_long(argc, argv, syntax.letters, syntax.names, NULL);
        if (code == -1)
            break;
        ok = take(args, code, argc, argv, err);
    }
    free(syntax.names);

    for (int i = optind; i < argc; i++)
        path_list_add(&args->operands, args->arena, argv[i]);
    return ok;
}
