/* The part of help.h that writes completions for bash and zsh. */
#include "launch/cli/help.h"

#include <stdio.h>

/* What can be offered for a value or an operand. */
struct offer {
    enum {
        OFFER_NOTHING,
        OFFER_WORDS,
        OFFER_COMMANDS,
        OFFER_FILES,
        OFFER_DIRECTORIES
    } kind;
    const char *words; /* "a|b" */
};

static struct offer offer_for_value(const struct option_row *row)
{
    if (row->choices)
        return (struct offer){OFFER_WORDS, row->choices};
    if (option_takes(row, "FILE") || option_takes(row, "PATH"))
        return (struct offer){.kind = OFFER_FILES};
    return (struct offer){.kind = option_takes(row, "DIR") ? OFFER_DIRECTORIES : OFFER_NOTHING};
}

static struct offer offer_for_operand(enum command_id command)
{
    const char *choices = commands[command].choices;
    if (command == COMMAND_HELP)
        return (struct offer){.kind = OFFER_COMMANDS};
    if (!choices)
        return (struct offer){.kind = OFFER_FILES};
    return (struct offer){choices[0] != '\0' ? OFFER_WORDS : OFFER_NOTHING, choices};
}

static void print_words(struct offer offer)
{
    for (const char *at = offer.words; at && *at != '\0'; at++)
        putchar(*at == '|' ? ' ' : *at);
    for (enum command_id id = 0; offer.kind == OFFER_COMMANDS && id < COMMAND_LIMIT; id++)
        printf("%s%s", id > 0 ? " " : "", commands[id].name);
}

/* Assigns compgen's arguments to the array `offer`. */
static void print_bash_offer(struct offer offer)
{
    if (offer.kind == OFFER_FILES || offer.kind == OFFER_DIRECTORIES) {
        printf("offer=(-%c)", offer.kind == OFFER_FILES ? 'f' : 'd');
        return;
    }
    printf("offer=(-W '");
    print_words(offer);
    printf("')");
}

static void print_bash_command(enum command_id command)
{
    printf("    %s)\n        ", commands[command].name);
    print_bash_offer(offer_for_operand(command));
    printf("\n        names='");
    for (enum option_id id = 0; id < OPTION_LIMIT; id++) {
        if (option_shown(id, command) && options[id].name)
            printf(" --%s", options[id].name);
    }
    printf("'\n        ;;\n");
}

static void print_bash_value(const struct option_row *row)
{
    printf("    ");
    if (row->letter && !row->optional)
        printf("-%c%s", row->letter, row->name ? " | " : "");
    if (row->name && !row->optional)
        printf("--%s | ", row->name);
    if (row->name)
        printf("--%s=", row->name);
    printf(") ");
    print_bash_offer(offer_for_value(row));
    printf(" ;;\n");
}

void help_print_bash(void)
{
    printf("# shellcheck shell=bash\n"
           "# Completions for terapipe, printed by `terapipe help --bash`.\n"
           "_terapipe() {\n"
           "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}\n"
           "    local names='--help --version' offer=(-W '')\n"
           "    # Bash makes three words of --name=value.\n"
           "    if [[ $word == = ]]; then\n"
           "        word='' before+='='\n"
           "    elif [[ $before == = ]]; then\n"
           "        before=${COMP_WORDS[COMP_CWORD - 2]}=\n"
           "    fi\n\n"
           "    local command=${COMP_WORDS[1]}\n"
           "    ((COMP_CWORD > 1)) || command=''\n"
           "    case $command in\n"
           "    '') ");
    print_bash_offer((struct offer){.kind = OFFER_COMMANDS});
    printf(" ;;\n");
    for (enum command_id id = 0; id < COMMAND_LIMIT; id++)
        print_bash_command(id);
    printf("    esac\n\n"
           "    case $before in\n");
    for (const struct option_row *row = options; row < options + OPTION_LIMIT; row++) {
        if (row->help && row->value)
            print_bash_value(row);
    }
    printf("    *) [[ $word != -* ]] || offer=(-W \"$names\") ;;\n"
           "    esac\n\n"
           "    [[ ${offer[0]} == -W ]] || compopt -o filenames 2>/dev/null\n"
           "    mapfile -t COMPREPLY < <(compgen \"${offer[@]}\" -- \"$word\")\n"
           "}\n"
           "complete -F _terapipe terapipe\n");
}

/* For use between single quotes, in a specification where brackets and colons are special. */
static void print_zsh_text(const char *text)
{
    for (; *text != '\0'; text++)
        printf(*text == '\'' ? "'\\%c'" : strchr("[]:\\", *text) ? "\\%c" : "%c", *text);
}

static void print_zsh_offer(const char *label, struct offer offer)
{
    putchar(':');
    print_zsh_text(label);
    if (offer.kind == OFFER_WORDS || offer.kind == OFFER_COMMANDS) {
        printf(":(");
        print_words(offer);
        putchar(')');
    } else {
        fputs(offer.kind == OFFER_FILES         ? ":_files"
              : offer.kind == OFFER_DIRECTORIES ? ":_files -/"
                                                : ": ",
              stdout);
    }
}

static void print_zsh_option(const struct option_row *row, bool by_name)
{
    const bool has_value = row->value && (by_name || !row->optional);
    if (by_name)
        printf("            '*--%s%s[", row->name, row->optional ? "=-" : has_value ? "=" : "");
    else
        printf("            '*-%c%s[", row->letter, has_value ? "+" : "");
    print_zsh_text(row->help);
    putchar(']');
    if (has_value && row->optional)
        putchar(':');
    if (has_value)
        print_zsh_offer(row->value, offer_for_value(row));
    printf("' \\\n");
}

static void print_zsh_command(enum command_id command)
{
    printf("    %s)\n        _arguments -s -S \\\n", commands[command].name);
    for (enum option_id id = 0; id < OPTION_LIMIT; id++) {
        if (option_shown(id, command) && options[id].letter)
            print_zsh_option(&options[id], false);
        if (option_shown(id, command) && options[id].name)
            print_zsh_option(&options[id], true);
    }
    printf("            '%s", commands[command].most_operands > 1 ? "*" : "");
    print_zsh_offer("operand", offer_for_operand(command));
    printf("'\n        ;;\n");
}

void help_print_zsh(void)
{
    printf("#compdef terapipe\n"
           "# Completions for terapipe, printed by `terapipe help --zsh`.\n"
           "if ((CURRENT == 2)); then\n"
           "    local -a described=(\n");
    for (enum command_id id = 0; id < COMMAND_LIMIT; id++) {
        printf("        '%s:", commands[id].name);
        print_zsh_text(commands[id].summary);
        printf("'\n");
    }
    printf("    )\n"
           "    _describe command described\n"
           "else\n"
           "    shift words\n"
           "    ((CURRENT--))\n"
           "    case $words[1] in\n");
    for (enum command_id id = 0; id < COMMAND_LIMIT; id++)
        print_zsh_command(id);
    printf("    esac\nfi\n");
}
