/* The part of help.h that writes the manual page, in the man macros of roff. */
#include "launch/cli/help.h"

#include <stdio.h>

#include "launch/cli/settings.h"

struct term {
    const char *name;
    const char *meaning;
};

static const char description[] =
    "terapipe sorts and counts lines, CSV rows and fixed records, whether or not they fit in "
    "memory, on one machine or many. It samples the keys, cuts them into ranges and sorts each "
    "range alone, in a pipeline of small processes. The order is always that of bytes, as with "
    "LC_ALL=C. Run through a link named sort, the program is terapipe sort.";

static const struct term variables[] = {
    {"TERAPIPE_LISTEN", "the default for a job's --listen"},
    {"TERAPIPE_JOIN", "the default for a stage's --join"},
    {"TERAPIPE_KEY_FILE", "the default for --key-file"},
    {"TERAPIPE_HOST", "the default for a stage's --host"},
    {"TERAPIPE_SCRATCH", "the default for a stage's -T: directories, one on each line"},
    {"TERAPIPE_CPU", "plain or avx2 keeps the program from using wider vector instructions"},
};

static const struct term statuses[] = {
    {"0", "The work is done."},
    {"1", "The data is out of order, or is not the input's."},
    {"2", "There was trouble, which a line on standard error explains."},
};

/* Ends the line, unless the text does. Hyphens and quotes stay ones that a shell accepts. */
static void print_text(const char *text)
{
    bool line_starts = true;
    for (; *text != '\0'; text++) {
        if (line_starts && *text == '.')
            fputs("\\&", stdout);
        if (*text == '-')
            fputs("\\-", stdout);
        else if (*text == '\'')
            fputs("\\(aq", stdout);
        else if (*text == '\\')
            fputs("\\e", stdout);
        else
            putchar(*text);
        line_starts = *text == '\n';
    }
    if (!line_starts)
        putchar('\n');
}

static void print_term(const char *name, const char *meaning)
{
    fputs(".TP\n\\fB", stdout);
    print_text(name);
    fputs("\\fR", stdout);
    print_text(meaning);
}

static void print_terms(const char *section, const struct term *terms, size_t count)
{
    printf(".SH %s\n", section);
    for (size_t i = 0; i < count; i++)
        print_term(terms[i].name, terms[i].meaning);
}

/* Such as "(sort, count)". */
static void print_takers(unsigned set)
{
    if (set == IN_ALL)
        return;
    const char *joiner = "(";
    if ((set & IN_JOBS) == IN_JOBS) {
        printf("(every job");
        joiner = ", ";
        set &= ~IN_JOBS;
    }
    for (enum command_id id = 0; id < COMMAND_LIMIT; id++) {
        if (command_in(id, set)) {
            printf("%s%s", joiner, commands[id].name);
            joiner = ", ";
        }
    }
    puts(")");
}

static void print_commands(struct arena *arena)
{
    puts(".SH COMMANDS\nThe commands from sort to wordcount are jobs.");
    for (const struct command *command = commands; command < commands + COMMAND_LIMIT; command++) {
        print_term(arena_printf(arena, "%s %s", command->name, command->operands),
                   arena_printf(arena, "To %s. %s", command->summary, command->description));
        puts(".IP\n.EX");
        print_text(command->examples);
        puts(".EE");
    }
}

static void print_options(struct arena *arena)
{
    puts(".SH OPTIONS\nOptions may follow operands, and long ones may be abbreviated.\n.PP");
    print_text(help_on_keys);
    puts(".PP");
    print_text(help_on_sizes);
    for (const struct option_row *row = options; row < options + OPTION_LIMIT; row++) {
        if (row->heading)
            printf(".SS %s\n", row->heading);
        if (!row->help)
            continue;
        print_term(help_option_label(arena, row), row->help);
        print_takers(row->in);
    }
}

static void print_settings(void)
{
    puts(".SH HADOOP'S KEYS\nAny other key is named once on standard error, and ignored.");
    for (enum setting_id id = 0; id < SETTING_LIMIT; id++) {
        print_term(setting_rows[id].key, setting_rows[id].help);
        print_takers(setting_rows[id].in);
    }
}

void help_print_manual(void)
{
    struct arena arena = {0};
    puts(".TH TERAPIPE 1 \"\" \"terapipe " TERAPIPE_VERSION "\" \"User Commands\"\n"
         ".nr HY 0\n.nh\n.ad l\n"
         ".SH NAME\nterapipe \\- " TERAPIPE_PURPOSE "\n"
         ".SH SYNOPSIS\n.B terapipe\n\\fICOMMAND\\fR [\\fIOPTION\\fR]... [\\fIOPERAND\\fR]...\n"
         ".SH DESCRIPTION");
    print_text(description);
    print_commands(&arena);
    print_options(&arena);
    print_settings();
    print_terms("ENVIRONMENT", variables, COUNT_OF(variables));
    print_terms("EXIT STATUS", statuses, COUNT_OF(statuses));
    puts(".SH SEE ALSO\n.BR sort (1),\n.BR uniq (1)");
    arena_free(&arena);
}
