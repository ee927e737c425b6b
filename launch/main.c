/* terapipe - reads the command line, and hands it to the one function that does what it asks. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/net/credentials.h"
#include "launch/cli/help.h"
#include "launch/cli/invocation.h"

static enum exit_status trouble(const struct error *err)
{
    notice("%s", err->text);
    return STATUS_TROUBLE;
}

/*
 * If a standard descriptor is closed, the next file or socket would take its number, and with it
 * our messages or output. Opened the wrong way round, it stays as useless as the caller left it.
 */
static void hold_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
}

static enum exit_status run(const struct invocation *invocation)
{
    struct error err;
    for (size_t i = 0; i < invocation->remarks.count; i++)
        notice("%s", invocation->remarks.paths[i]);

    switch (invocation->action) {
    case ACTION_JOB:
        return request_run(&invocation->request);
    case ACTION_STAGE:
        return stage_run(&invocation->stage);
    case ACTION_REPLAY:
        return replay_run(*invocation->role, invocation->path, invocation->task);
    case ACTION_KEYGEN:
        return credentials_create(invocation->path, &err) ? STATUS_DONE : trouble(&err);
    case ACTION_INSPECT:
        return inspect_run(invocation->path, invocation->full);
    case ACTION_TOP:
        return top_run(&invocation->joining, invocation->once);
    case ACTION_TAP:
        return tap_run(&invocation->joining, invocation->role, invocation->full);
    case ACTION_OVERVIEW:
        help_print_overview();
        break;
    case ACTION_HELP:
    case ACTION_HELP_ALL:
        help_print_command(invocation->command, invocation->action == ACTION_HELP_ALL);
        break;
    case ACTION_MANUAL:
        help_print_manual();
        break;
    case ACTION_BASH:
        help_print_bash();
        break;
    case ACTION_ZSH:
        help_print_zsh();
        break;
    case ACTION_VERSION:
        puts("terapipe " TERAPIPE_VERSION);
        break;
    }
    return STATUS_DONE;
}

static bool flush_output(struct error *err)
{
    errno = 0;
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           error_from_errno(err, "cannot write standard output");
}

int main(int argc, char **argv)
{
    hold_standard_descriptors();

    struct arena arena = {0};
    struct invocation invocation;
    struct error err;
    const enum exit_status status =
        invocation_parse(argc, argv, &arena, &invocation, &err) ? run(&invocation) : trouble(&err);
    arena_free(&arena);
    return (int)(flush_output(&err) ? status : trouble(&err));
}
