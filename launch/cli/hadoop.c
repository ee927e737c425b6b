/* The commands that take the arguments of Hadoop's example programs. */
#include "launch/cli/topics.h"

#include <glob.h>
#include <unistd.h>

#include "common/base/file.h"
#include "launch/cli/settings.h"
#include "launch/cli/values.h"

#define DEFAULT_MAPS 2

/* So that the size of the output fits a file offset. */
#define ROW_LIMIT (INT64_MAX / TERA_RECORD_BYTES)

static const struct layout tera_layout = {
    .kind = LAYOUT_FIXED, .record_size = TERA_RECORD_BYTES, .key_size = TERA_KEY_BYTES};

static bool begins_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Hadoop's paths may be URIs, in which nothing is escaped. */
static bool local_path(const char *text, const char **path, struct error *err)
{
    const char *after_scheme = text + strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789");
    if (text[0] == '\0')
        return error_set(err, "a path cannot be empty");
    if (begins_with(text, "file:///") || begins_with(text, "file://localhost/"))
        *path = strchr(text + strlen("file://"), '/');
    else if (begins_with(after_scheme, "://"))
        return error_set(err, "cannot use %s: only files mounted on this machine are supported",
                         text);
    else
        *path = begins_with(text, "file:/") ? after_scheme + 1 : text;
    return true;
}

/* A pattern that matches nothing is kept, for the job to report or to find on another host. */
static void add_matches(struct path_list *files, struct arena *arena, const char *pattern)
{
    const size_t before = files->count;
    if (access(pattern, F_OK) != 0) {
        glob_t matches = {0};
        glob(pattern, GLOB_BRACE, NULL, &matches);
        for (size_t i = 0; i < matches.gl_pathc; i++) {
            const char initial = path_name(matches.gl_pathv[i])[0];
            if (initial != '_' && initial != '.')
                path_list_add(files, arena, arena_printf(arena, "%s", matches.gl_pathv[i]));
        }
        globfree(&matches);
    }
    if (files->count == before)
        path_list_add(files, arena, pattern);
}

/* Every operand but the last is an input. */
static bool read_inputs(const struct arguments *args, const struct settings *settings,
                        struct request_inputs *inputs, struct error *err)
{
    for (size_t i = 0; i + 1 < args->operands.count; i++) {
        const char *pattern;
        if (!local_path(args->operands.paths[i], &pattern, err))
            return false;
        add_matches(&inputs->files, args->arena, pattern);
    }
    if (!settings_get(settings, SETTING_RECURSIVE, false)) {
        inputs->skip_subdirectories = settings_get(settings, SETTING_SKIP_SUBDIRECTORIES, false);
        inputs->flat = !inputs->skip_subdirectories;
    }
    return true;
}

static bool read_teragen(const struct arguments *args, const struct settings *settings,
                         struct request *request, struct error *err)
{
    struct job *job = &request->job;
    job->kind = JOB_GENERATE;
    job->layout = tera_layout;
    job->parts = (uint32_t)settings_get(settings, SETTING_MAPS, DEFAULT_MAPS);
    request->outputs.omit_partition_file = true;

    const char *rows = args->operands.paths[0];
    if (!value_rows(rows, &job->generation.rows))
        return error_set(err,
                         "invalid number of rows '%s': expected one such as 1000, 5k, 10m, "
                         "2b or 1t",
                         rows);
    if (job->generation.rows > ROW_LIMIT)
        return error_set(err, "%s rows are too many: their size must fit in 63 bits", rows);

    const struct use *start = args->last[OPTION_START];
    if (start && !value_wide_number(start->value, &job->generation.start))
        return use_refuse(start, "a number of up to 128 bits", err);

    unsigned layout = GENERATOR_TERAGEN;
    if (!use_choice(args->last[OPTION_LAYOUT], &layout, err))
        return false;
    job->generation.layout = (enum generator_layout)layout;
    job->generation.skew = arguments_have(args, OPTION_SKEW);
    return true;
}

static bool read_terasort(const struct settings *settings, struct request *request,
                          struct error *err)
{
    struct sampler_rule *rule = &request->job.sampler;
    request->job.kind = JOB_SORT;
    request->job.layout = tera_layout;
    request->outputs.partition_form = PARTITION_TERA;
    if (settings_get(settings, SETTING_SIMPLE_PARTITIONER, false)) {
        rule->kind = SAMPLER_SIMPLE;
        request->outputs.omit_partition_file = true;
        return true;
    }

    if (!sampler_rule_parse("tera", rule, err))
        return false;
    rule->samples = settings_get(settings, SETTING_SAMPLED_KEYS, rule->samples);
    rule->max_splits = (uint32_t)settings_get(settings, SETTING_SAMPLED_SPLITS, rule->max_splits);
    rule->slots = settings_get(settings, SETTING_USE_SCHEDULER, true)
                      ? (uint32_t)settings_get(settings, SETTING_SLOTS, rule->slots)
                      : 0;
    rule->split_min_bytes = settings_get(settings, SETTING_SPLIT_MIN, 0);
    rule->split_max_bytes = settings_get(settings, SETTING_SPLIT_MAX, 0);
    return true;
}

static void describe_teravalidate(struct request *request)
{
    request->job.kind = JOB_TERAVALIDATE;
    request->job.layout = tera_layout;
    request->job.ordering.stable = true;
    request->outputs.omit_partition_file = true;
}

static bool read_wordcount(const struct settings *settings, struct request *request,
                           struct error *err)
{
    struct job *job = &request->job;
    job->kind = JOB_COUNT;
    job->layout = (struct layout){.kind = LAYOUT_LINES, .terminator = '\n'};
    job->ordering.stable = true;
    job->counting.unit = UNIT_WORDS;
    if (settings->texts[SETTING_SEPARATOR])
        job->counting.separator = bytes_of(settings->texts[SETTING_SEPARATOR]);

    const char *partition_file = settings->texts[SETTING_PARTITION_FILE];
    if (!partition_file)
        return true;
    job->parts = (uint32_t)settings_get(settings, SETTING_REDUCES, 0);
    return local_path(partition_file, &request->inputs.partition_file, err);
}

bool topic_hadoop_job(struct arguments *args, struct request *request, struct error *err)
{
    struct settings settings;
    const char *output = args->operands.paths[args->operands.count - 1];
    if (!settings_read(args, &settings, err) ||
        !local_path(output, &request->outputs.directory, err))
        return false;
    request->job.sync = request->job.sync && settings_get(&settings, SETTING_SYNC, true);
    request->job.parts = (uint32_t)settings_get(&settings, SETTING_REDUCES, 1);

    if (args->command == COMMAND_TERAGEN)
        return read_teragen(args, &settings, request, err);
    if (!read_inputs(args, &settings, &request->inputs, err))
        return false;
    if (args->command == COMMAND_TERASORT)
        return read_terasort(&settings, request, err);
    if (args->command == COMMAND_WORDCOUNT)
        return read_wordcount(&settings, request, err);
    describe_teravalidate(request);
    return true;
}
