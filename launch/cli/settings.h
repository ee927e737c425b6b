/* settings - the configuration keys of Hadoop's that mean something here, given with -D. */
#ifndef TERAPIPE_CLI_SETTINGS_H
#define TERAPIPE_CLI_SETTINGS_H

#include "launch/cli/arguments.h"

enum setting_id {
    SETTING_MAPS,
    SETTING_REDUCES,
    SETTING_SAMPLED_SPLITS,
    SETTING_SAMPLED_KEYS,
    SETTING_SIMPLE_PARTITIONER,
    SETTING_USE_SCHEDULER,
    SETTING_SLOTS,
    SETTING_SPLIT_MIN,
    SETTING_SPLIT_MAX,
    SETTING_SYNC,
    SETTING_RECURSIVE,
    SETTING_SKIP_SUBDIRECTORIES,
    SETTING_PARTITION_FILE,
    SETTING_SEPARATOR,
    SETTING_LIMIT,
};

enum setting_type {
    SETTING_IS_NUMBER,
    SETTING_IS_BOOLEAN,
    SETTING_IS_TEXT,
};

struct setting_row {
    const char *key;
    const char *help;
    unsigned in; /* the commands that heed it */
    enum setting_type type;
    uint64_t low, high;  /* of a number */
    const char *old_key; /* Hadoop 1's name, which Hadoop still accepts, or NULL */
};

extern const struct setting_row setting_rows[SETTING_LIMIT];

struct settings {
    const char *texts[SETTING_LIMIT]; /* NULL if not given */
    uint64_t numbers[SETTING_LIMIT];  /* a boolean is 0 or 1 */
};

/* Checks every value. A key that the command has no use for is named in args->remarks. */
bool settings_read(struct arguments *args, struct settings *settings, struct error *err);

static inline uint64_t settings_get(const struct settings *settings, enum setting_id setting,
                                    uint64_t otherwise)
{
    return settings->texts[setting] ? settings->numbers[setting] : otherwise;
}

#endif
