#include "launch/cli/invocation.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/base/file.h"
#include "launch/cli/topics.h"
#include "launch/cli/values.h"

static void append_quoted(struct buffer *line, const char *word)
{
    bool plain = word[0] != '\0';
    for (const char *at = word; *at != '\0'; at++)
        plain = plain && (isalnum((unsigned char)*at) || strchr("%+,-./:=@_", *at));
    if (plain) {
        buffer_printf(line, " %s", word);
        return;
    }
    buffer_printf(line, " '");
    for (const char *at = word; *at != '\0'; at++)
        buffer_printf(line, *at == '\'' ? "'\\%c'" : "%c", *at);
    buffer_printf(line, "'");
}

static const char *command_line(const struct arguments *args, int argc, char *const *argv)
{
    struct buffer line = {0};
    buffer_printf(&line, "terapipe %s", commands[args->command].name);
    for (int i = 1; i < argc; i++)
        append_quoted(&line, argv[i]);
    const struct bytes kept = arena_copy(args->arena, buffer_bytes(&line));
    buffer_free(&line);
    return (const char *)kept.data;
}

static bool read_job(struct arguments *args, struct request *request, struct error *err)
{
    request->job.counting.separator = bytes_of("\t");
    if (!topic_running(args, request, err))
        return false;
    return command_in(args->command, IN_HADOOP) ? topic_hadoop_job(args, request, err)
                                                : topic_keyed_job(args, request, err);
}

/* The word after the last stage's, where the command has one, is `all` and leaves *role NULL. */
static bool read_role(const struct arguments *args, const enum role **role, struct error *err)
{
    const char *name = args->operands.paths[0], *choices = commands[args->command].choices;
    unsigned index;
    if (!value_choice(bytes_of(name), choices, &index))
        return error_set(err, "unknown stage '%s': expected %s", name, choices);
    if (index < STAGE_COUNT) {
        enum role *chosen = arena_new(args->arena, 1, sizeof *chosen);
        *chosen = (enum role)index;
        *role = chosen;
    }
    return true;
}

static bool read_replay(const struct arguments *args, struct invocation *invocation,
                        struct error *err)
{
    invocation->action = ACTION_REPLAY;
    invocation->path = arguments_text(args, OPTION_REPLAY);
    if (!invocation->role)
        return error_set(err, "--replay needs the name of one stage");

    uint32_t *task = arena_new(args->arena, 1, sizeof *task);
    invocation->task = arguments_have(args, OPTION_TASK) ? task : NULL;
    return arguments_u32(args, OPTION_TASK, 0, UINT32_MAX, task, err) &&
           arguments_exclude(args, OPTION_REPLAY,
                             OPTIONS(OPTION_JOIN, OPTION_KEY_FILE, OPTION_HOST, OPTION_ADVERTISE,
                                     OPTION_HEALTH_FILE, OPTION_SCRATCH, OPTION_PARALLEL,
                                     OPTION_MAPPERS, OPTION_REDUCERS),
                             err);
}

static void add_inherited_scratch(struct path_list *scratch, struct arena *arena)
{
    const char *inherited = getenv("TERAPIPE_SCRATCH");
    char *lines = inherited ? arena_printf(arena, "%s", inherited) : NULL;
    for (const char *path; (path = strsep(&lines, "\n"));) {
        if (path[0] != '\0')
            path_list_add(scratch, arena, path);
    }
}

static bool read_stage(const struct arguments *args, struct invocation *invocation,
                       struct error *err)
{
    if (!read_role(args, &invocation->role, err))
        return false;
    if (arguments_have(args, OPTION_REPLAY))
        return read_replay(args, invocation, err);

    struct stage_request *stage = &invocation->stage;
    invocation->action = ACTION_STAGE;
    *stage = (struct stage_request){
        .all = !invocation->role,
        .role = invocation->role ? *invocation->role : ROLE_SPLITTER,
        .joining.endpoint = arguments_text_or(args, OPTION_JOIN, "TERAPIPE_JOIN"),
        .joining.key_path = arguments_text_or(args, OPTION_KEY_FILE, "TERAPIPE_KEY_FILE"),
        .host = arguments_text_or(args, OPTION_HOST, "TERAPIPE_HOST"),
        .advertise = arguments_text(args, OPTION_ADVERTISE),
        .health_file = arguments_text(args, OPTION_HEALTH_FILE),
    };
    if (!arguments_forbid(args, OPTIONS(OPTION_TASK), "needs --replay", err) ||
        !topic_resources(args, &stage->resources, err))
        return false;
    if (stage->resources.scratch.count == 0)
        add_inherited_scratch(&stage->resources.scratch, args->arena);

    if (!stage->joining.endpoint)
        return error_set(err, "stage needs --join ENDPOINT or --replay DIR");
    return stage->all ||
           arguments_forbid(args, OPTIONS(OPTION_PARALLEL, OPTION_MAPPERS, OPTION_REDUCERS),
                            "is only for 'stage all'", err);
}

/* `pid` may be NULL. */
static bool read_joining(const struct arguments *args, const char *pid, struct joining *joining,
                         struct error *err)
{
    uint64_t number = 0;
    if (pid && !value_number(pid, 1, INT32_MAX, &number))
        return error_set(err, "invalid process id '%s'", pid);
    *joining = (struct joining){
        .endpoint = arguments_text(args, OPTION_JOIN),
        .key_path = arguments_text_or(args, OPTION_KEY_FILE, "TERAPIPE_KEY_FILE"),
        .pid = (uint32_t)number,
    };
    return !pid ||
           arguments_forbid(args, OPTIONS(OPTION_JOIN), "cannot be used with a process id", err);
}

static bool read_help(const struct arguments *args, struct invocation *invocation,
                      struct error *err)
{
    if (args->use_count + args->operands.count > 1)
        return error_set(err, "help takes one of COMMAND, --man, --bash and --zsh");
    invocation->action = arguments_have(args, OPTION_MAN)    ? ACTION_MANUAL
                         : arguments_have(args, OPTION_BASH) ? ACTION_BASH
                         : arguments_have(args, OPTION_ZSH)  ? ACTION_ZSH
                         : args->operands.count > 0          ? ACTION_HELP
                                                             : ACTION_OVERVIEW;
    return args->operands.count == 0 ||
           command_find(args->operands.paths[0], &invocation->command, err);
}

static bool read_command(struct arguments *args, struct invocation *invocation, struct error *err)
{
    const struct command *command = &commands[args->command];
    if (args->operands.count < command->least_operands)
        return error_set(err, "missing operand: expected %s %s", command->name, command->operands);
    if (args->operands.count > command->most_operands)
        return error_set(err, "extra operand '%s': expected %s %s",
                         args->operands.paths[command->most_operands], command->name,
                         command->operands);

    const char *operand = args->operands.count > 0 ? args->operands.paths[0] : NULL;
    invocation->full = arguments_have(args, OPTION_FULL);
    invocation->once = arguments_have(args, OPTION_ONCE);
    switch (args->command) {
    case COMMAND_STAGE:
        return read_stage(args, invocation, err);
    case COMMAND_KEYGEN:
    case COMMAND_INSPECT:
        invocation->action = args->command == COMMAND_KEYGEN ? ACTION_KEYGEN : ACTION_INSPECT;
        invocation->path = operand;
        return true;
    case COMMAND_TOP:
        invocation->action = ACTION_TOP;
        return read_joining(args, operand, &invocation->joining, err);
    case COMMAND_TAP:
        invocation->action = ACTION_TAP;
        return (!operand || read_role(args, &invocation->role, err)) &&
               read_joining(args, arguments_text(args, OPTION_PID), &invocation->joining, err);
    case COMMAND_HELP:
        return read_help(args, invocation, err);
    default:
        invocation->action = ACTION_JOB;
        return read_job(args, &invocation->request, err);
    }
}

/* Whether the user only asks how the command is used, or which version this is. */
static bool read_question(const struct arguments *args, bool command_named, enum action *action)
{
    if (arguments_have(args, OPTION_VERSION))
        *action = ACTION_VERSION;
    else if (!arguments_have(args, OPTION_HELP) && !arguments_have(args, OPTION_HELP_ALL))
        return false;
    else if (!command_named)
        *action = ACTION_OVERVIEW;
    else
        *action = arguments_have(args, OPTION_HELP) ? ACTION_HELP : ACTION_HELP_ALL;
    return true;
}

bool invocation_parse(int argc, char *const *argv, struct arena *arena,
                      struct invocation *invocation, struct error *err)
{
    struct arguments args = {.command = COMMAND_HELP, .arena = arena};
    bool command_named = true;
    if (argc > 0 && strcmp(path_name(argv[0]), "sort") == 0) {
        args.command = COMMAND_SORT;
    } else if (argc < 2) {
        return error_set(err, "missing command; 'terapipe help' lists them");
    } else if (argv[1][0] == '-') {
        command_named = false;
    } else {
        argc--, argv++;
        if (!command_find(argv[0], &args.command, err))
            return false;
    }

    *invocation = (struct invocation){.command = args.command};
    const bool scanned = arguments_scan(&args, argc, argv, err);
    if (scanned && read_question(&args, command_named, &invocation->action))
        return true;
    if (!command_named)
        return error_set(err, "a command must come before %s, as in 'terapipe sort'", argv[1]);
    if (!scanned || !read_command(&args, invocation, err))
        return false;
    invocation->request.command = command_line(&args, argc, argv);
    invocation->remarks = args.remarks;
    return true;
}
