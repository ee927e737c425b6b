#include "launch/cli/settings.h"

#include <inttypes.h>
#include <strings.h>

#include "launch/cli/values.h"

#define IN_READERS (IN_HADOOP & ~IN(TERAGEN))

/* clang-format off */
const struct setting_row setting_rows[SETTING_LIMIT] = {
    [SETTING_MAPS] = {"mapreduce.job.maps",
        "the number of part files (default: 2)",
        .in = IN(TERAGEN), .low = 1, .high = PART_LIMIT, .old_key = "mapred.map.tasks"},
    [SETTING_REDUCES] = {"mapreduce.job.reduces",
        "the number of part files (default: 1)",
        .in = IN(TERASORT) | IN(WORDCOUNT), .low = 1, .high = PART_LIMIT,
        .old_key = "mapred.reduce.tasks"},
    [SETTING_SAMPLED_SPLITS] = {"mapreduce.terasort.num.partitions",
        "the most splits to sample (default: 10)",
        .in = IN(TERASORT), .low = 1, .high = INT32_MAX},
    [SETTING_SAMPLED_KEYS] = {"mapreduce.terasort.partitions.sample",
        "the keys to sample in all (default: 100000)",
        .in = IN(TERASORT), .low = 1, .high = INT64_MAX},
    [SETTING_SIMPLE_PARTITIONER] = {"mapreduce.terasort.simplepartitioner",
        "true cuts by the first three bytes, with no sample",
        .in = IN(TERASORT), .type = SETTING_IS_BOOLEAN},
    [SETTING_USE_SCHEDULER] = {"mapreduce.terasort.use.terascheduler",
        "false samples the splits in their own order",
        .in = IN(TERASORT), .type = SETTING_IS_BOOLEAN},
    [SETTING_SLOTS] = {"mapreduce.tasktracker.map.tasks.maximum",
        "the scheduler's slots, which sway the sample (default: 4)",
        .in = IN(TERASORT), .low = 1, .high = INT32_MAX,
        .old_key = "mapred.tasktracker.map.tasks.maximum"},
    [SETTING_SPLIT_MIN] = {"mapreduce.input.fileinputformat.split.minsize",
        "raises the size of sampled splits above 32 MiB, in bytes",
        .in = IN(TERASORT), .high = INT64_MAX, .old_key = "mapred.min.split.size"},
    [SETTING_SPLIT_MAX] = {"mapreduce.input.fileinputformat.split.maxsize",
        "lowers the size of sampled splits, in bytes",
        .in = IN(TERASORT), .low = 1, .high = INT64_MAX, .old_key = "mapred.max.split.size"},
    [SETTING_SYNC] = {"mapreduce.terasort.final.sync",
        "false is the same as --no-sync",
        .in = IN(TERAGEN) | IN(TERASORT), .type = SETTING_IS_BOOLEAN},
    [SETTING_RECURSIVE] = {"mapreduce.input.fileinputformat.input.dir.recursive",
        "true reads subdirectories, which are otherwise an error",
        .in = IN_READERS, .type = SETTING_IS_BOOLEAN, .old_key = "mapred.input.dir.recursive"},
    [SETTING_SKIP_SUBDIRECTORIES] = {
        "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs",
        "true skips subdirectories",
        .in = IN_READERS, .type = SETTING_IS_BOOLEAN},
    [SETTING_PARTITION_FILE] = {"mapreduce.totalorderpartitioner.path",
        "a partition file that says where to cut the parts",
        .in = IN(WORDCOUNT), .type = SETTING_IS_TEXT},
    [SETTING_SEPARATOR] = {"mapreduce.output.textoutputformat.separator",
        "what stands between a word and its count (default: a tab)",
        .in = IN(WORDCOUNT), .type = SETTING_IS_TEXT,
        .old_key = "mapred.textoutputformat.separator"},
};
/* clang-format on */

/* SETTING_LIMIT if the key means nothing to the command. */
static enum setting_id find_setting(struct bytes key, enum command_id command)
{
    for (enum setting_id id = 0; id < SETTING_LIMIT; id++) {
        const struct setting_row *row = &setting_rows[id];
        if (command_in(command, row->in) &&
            (bytes_equal(key, bytes_of(row->key)) ||
             (row->old_key && bytes_equal(key, bytes_of(row->old_key)))))
            return id;
    }
    return SETTING_LIMIT;
}

static void remark_ignored(struct arguments *args, struct bytes key)
{
    const char *remark = arena_printf(args->arena, "ignoring %.*s, which means nothing to %s",
                                      (int)key.size, key.data, commands[args->command].name);
    for (size_t i = 0; i < args->remarks.count; i++) {
        if (strcmp(args->remarks.paths[i], remark) == 0)
            return;
    }
    path_list_add(&args->remarks, args->arena, remark);
}

static bool read_value(const struct setting_row *row, const char *text, uint64_t *number,
                       struct error *err)
{
    if (row->type == SETTING_IS_BOOLEAN) {
        *number = strcasecmp(text, "true") == 0;
        return *number || strcasecmp(text, "false") == 0 ||
               error_set(err, "invalid %s '%s': expected true or false", row->key, text);
    }
    return row->type == SETTING_IS_TEXT || value_number(text, row->low, row->high, number) ||
           error_set(err, "invalid %s '%s': expected a number from %" PRIu64 " to %" PRIu64,
                     row->key, text, row->low, row->high);
}

bool settings_read(struct arguments *args, struct settings *settings, struct error *err)
{
    *settings = (struct settings){0};
    FOR_EACH (use, args) {
        struct bytes key;
        const char *text;
        if (use->option != OPTION_DEFINE)
            continue;
        if (!value_pair(use->value, &key, &text))
            return use_refuse(use, "KEY=VALUE", err);

        const enum setting_id id = find_setting(key, args->command);
        if (id == SETTING_LIMIT)
            remark_ignored(args, key);
        else if (read_value(&setting_rows[id], text, &settings->numbers[id], err))
            settings->texts[id] = text;
        else
            return false;
    }
    return true;
}
