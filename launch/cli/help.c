#include "launch/cli/help.h"

#include <stdio.h>

#include "launch/cli/settings.h"

#define SCREEN_COLUMNS 80
#define LABEL_COLUMNS 30

const char help_on_keys[] =
    "KEYDEF is FIELD[.CHAR][FLAGS][,FIELD[.CHAR][FLAGS]]: where a key starts and ends, counting "
    "from 1. With no end it runs to the end of the line. FLAGS are the letters of order options, "
    "bdfghiMnRrV, and replace all of those for that key. Later keys break ties, and then the "
    "whole line does, unless -s or -u is given.";

const char help_on_sizes[] = "SIZE is in KiB, unless it ends in b for bytes, in K, M, G, T, P or E "
                             "for powers of 1024, or in % for a share of the memory.";

/* Starts where the cursor stands, which must be at column `indent`. */
static void print_wrapped(const char *text, int indent)
{
    int column = indent;
    while (*text != '\0') {
        const int size = (int)strcspn(text, " ");
        if (column > indent && column + 1 + size > SCREEN_COLUMNS)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", size, text);
        text += size + (text[size] == ' ');
    }
    putchar('\n');
}

static void print_entry(const char *margin, const char *label, const char *help)
{
    const int column = printf("%s%s", margin, label);
    if (column + 2 > LABEL_COLUMNS)
        printf("\n%*s", LABEL_COLUMNS, "");
    else
        printf("%*s", LABEL_COLUMNS - column, "");
    print_wrapped(help, LABEL_COLUMNS);
}

const char *help_option_label(struct arena *arena, const struct option_row *row)
{
    if (!row->name)
        return arena_printf(arena, "-%c%s%s", row->letter, row->value ? " " : "",
                            row->value ? row->value : "");
    const char *letter = row->letter ? arena_printf(arena, "-%c, ", row->letter) : "";
    if (!row->value)
        return arena_printf(arena, "%s--%s", letter, row->name);
    return arena_printf(arena, row->optional ? "%s--%s[=%s]" : "%s--%s=%s", letter, row->name,
                        row->value);
}

static void print_options(enum command_id command, bool all)
{
    struct arena arena = {0};
    const char *heading = "Options"; /* printed only once an option follows it */
    for (enum option_id id = 0; id < OPTION_LIMIT; id++) {
        const struct option_row *row = &options[id];
        if (all && row->heading)
            heading = row->heading;
        if (all ? !option_shown(id, command) : !command_in(command, row->featured))
            continue;
        if (heading)
            printf("\n%s:\n", heading);
        heading = NULL;
        print_entry(row->letter ? "  " : "      ", help_option_label(&arena, row), row->help);
    }
    arena_free(&arena);
}

static void print_settings(enum command_id command)
{
    printf("\nKeys for -D (any other is named on standard error, and ignored):\n");
    for (enum setting_id id = 0; id < SETTING_LIMIT; id++) {
        if (command_in(command, setting_rows[id].in))
            print_entry("  ", setting_rows[id].key, setting_rows[id].help);
    }
}

static void print_examples(const char *lines)
{
    printf("\nExamples:\n");
    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
        printf("  %.*s\n", (int)(end - lines), lines);
}

static void print_note(enum command_id command, enum option_id option, const char *note)
{
    if (!option_shown(option, command))
        return;
    putchar('\n');
    print_wrapped(note, 0);
}

void help_print_command(enum command_id command, bool all)
{
    printf("Usage: terapipe %s [OPTION]... %s\n", commands[command].name,
           commands[command].operands);
    print_wrapped(commands[command].description, 0);
    print_options(command, all);
    if (all) {
        if (command_in(command, IN_HADOOP))
            print_settings(command);
        print_note(command, OPTION_KEY, help_on_keys);
        print_note(command, OPTION_MEMORY, help_on_sizes);
    }
    print_examples(commands[command].examples);
}

void help_print_overview(void)
{
    printf("Usage: terapipe COMMAND [OPTION]... [OPERAND]...\n"
           "A pipeline to " TERAPIPE_PURPOSE ", in byte order.\n\nCommands:\n");
    for (enum command_id id = 0; id < COMMAND_LIMIT; id++)
        printf("  %-14s%s\n", commands[id].name, commands[id].summary);
    printf("\n'terapipe COMMAND --help' shows a command's options, with examples.\n"
           "Exit status: 0 done, 1 the data is out of order or does not match, 2 trouble.\n");
}
