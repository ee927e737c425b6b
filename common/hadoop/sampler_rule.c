/* The part of samplers.h that reads a rule from the command line. */
#include "common/hadoop/samplers.h"

#include <ctype.h>
#include <stdlib.h>

#define TERA_SAMPLES 100000
#define TERA_MAX_SPLITS 10
#define TERA_SLOTS 4

static const struct syntax {
    const char *prefix;
    const char *arguments;
    enum sampler_kind kind;
} syntaxes[] = {
    {"random:", "FREQ,NUM[,MAXSPLITS]", SAMPLER_RANDOM},
    {"split:", "NUM[,MAXSPLITS]", SAMPLER_SPLIT},
    {"interval:", "FREQ[,MAXSPLITS]", SAMPLER_INTERVAL},
};

/* Each take_ function moves *text past what it accepts. */
static bool take_text(const char **text, const char *expected)
{
    if (strncmp(*text, expected, strlen(expected)) != 0)
        return false;
    *text += strlen(expected);
    return true;
}

static bool take_frequency(const char **text, double *frequency)
{
    char *end;
    *frequency = strtod(*text, &end);
    *text = end;
    return *frequency > 0 && *frequency <= 1;
}

static bool take_count(const char **text, uint64_t *count)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    errno = 0;
    *count = strtoull(*text, &end, 10);
    *text = end;
    return errno == 0 && *count > 0;
}

static bool parse_arguments(const char *text, struct sampler_rule *rule)
{
    if (rule->kind != SAMPLER_SPLIT && !take_frequency(&text, &rule->frequency))
        return false;
    if (rule->kind == SAMPLER_RANDOM && !take_text(&text, ","))
        return false;
    if (rule->kind != SAMPLER_INTERVAL && !take_count(&text, &rule->samples))
        return false;

    uint64_t max_splits = 0;
    if (take_text(&text, ",") && !take_count(&text, &max_splits))
        return false;
    rule->max_splits = (uint32_t)min_u64(max_splits, UINT32_MAX);
    return *text == '\0';
}

bool sampler_rule_parse(const char *text, struct sampler_rule *rule, struct error *err)
{
    *rule = (struct sampler_rule){.seed = rule->seed,
                                  .split_min_bytes = rule->split_min_bytes,
                                  .split_max_bytes = rule->split_max_bytes};
    if (strcmp(text, "tera") == 0) {
        rule->kind = SAMPLER_TERA;
        rule->samples = TERA_SAMPLES;
        rule->max_splits = TERA_MAX_SPLITS;
        rule->slots = TERA_SLOTS;
        return true;
    }
    for (const struct syntax *form = syntaxes; form < syntaxes + COUNT_OF(syntaxes); form++) {
        const char *arguments = text;
        if (!take_text(&arguments, form->prefix))
            continue;
        rule->kind = form->kind;
        if (!parse_arguments(arguments, rule))
            return error_set(err, "invalid sampler '%s': expected %s%s, with %scounts from 1", text,
                             form->prefix, form->arguments,
                             form->kind != SAMPLER_SPLIT ? "0 < FREQ <= 1 and " : "");
        return true;
    }
    return error_set(err,
                     "invalid sampler '%s': expected random:FREQ,NUM[,MAXSPLITS], "
                     "split:NUM[,MAXSPLITS], interval:FREQ[,MAXSPLITS] or tera",
                     text);
}
