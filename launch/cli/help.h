/* help - the tables of commands and options, printed on standard output for people and shells. */
#ifndef TERAPIPE_CLI_HELP_H
#define TERAPIPE_CLI_HELP_H

#include "common/base/memory.h"
#include "launch/cli/options.h"

void help_print_overview(void);

/* The common case fits a screen. With `all`, every option is shown. */
void help_print_command(enum command_id command, bool all);

void help_print_manual(void);
void help_print_bash(void);
void help_print_zsh(void);

/* Such as "-k, --key=KEYDEF". */
const char *help_option_label(struct arena *arena, const struct option_row *row);

/* The syntax of keys and sizes, as one paragraph each. */
extern const char help_on_keys[];
extern const char help_on_sizes[];

#endif
