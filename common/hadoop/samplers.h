/*
 * samplers - cut points by the rules of Hadoop's InputSampler and of TeraSort.
 *
 * Call order: hadoop_sample, hadoop_cuts, hadoop_sample_free.
 */
#ifndef TERAPIPE_HADOOP_SAMPLERS_H
#define TERAPIPE_HADOOP_SAMPLERS_H

#include "common/base/error.h"
#include "common/base/memory.h"
#include "common/hadoop/splits.h"

enum sampler_kind {
    SAMPLER_DEFAULT,  /* not Hadoop's, and not for the functions here */
    SAMPLER_RANDOM,   /* each key with some probability, from splits in random order */
    SAMPLER_SPLIT,    /* the heads of the first splits */
    SAMPLER_INTERVAL, /* evenly spaced keys of the first splits */
    SAMPLER_TERA,     /* the heads of evenly spaced splits */
    SAMPLER_SIMPLE,   /* SimplePartitioner: no sample, equal ranges of the first three bytes */
};

struct sampler_rule {
    enum sampler_kind kind;
    double frequency;         /* random and interval */
    uint64_t samples;         /* random, split and tera: keys in all */
    uint32_t max_splits;      /* 0 for all */
    uint64_t seed;            /* random */
    uint32_t slots;           /* for tera_schedule; 0 keeps the splits in order */
    uint64_t split_min_bytes; /* for hadoop_splits */
    uint64_t split_max_bytes;
};

/*
 * Reads random:FREQ,NUM[,MAXSPLITS], split:NUM[,MAXSPLITS], interval:FREQ[,MAXSPLITS] or tera, and
 * fills in Hadoop's defaults. Leaves the seed and the split sizes alone.
 */
bool sampler_rule_parse(const char *text, struct sampler_rule *rule, struct error *err);

/* Reads the keys of splits. A split may be left for the next before its end. */
struct key_source {
    void *context;
    bool (*open)(void *context, struct hadoop_split split, struct error *err);

    /* Yields the sort strings of the split's next keys, or a count of 0 at its end. */
    bool (*next)(void *context, struct batch *keys, struct error *err);

    /* Appends the text, as a partition file holds it, of one key of the last batch. */
    void (*describe)(void *context, size_t index, struct buffer *out);
};

/* A zeroed struct is an empty sample. */
struct hadoop_sample {
    size_t splits;
    size_t splits_sampled;
    size_t keys;

    /* Private. */
    struct buffer storage;
    struct sampled_key *entries;
};

/*
 * Splits the files, orders the splits and draws keys from them. A sample that would pass
 * budget_bytes is thinned evenly, and its cuts then differ from Hadoop's; TeraSort's default
 * sample needs a budget of 6 MB. On failure *out is left empty.
 */
bool hadoop_sample(const struct sampler_rule *rule, const uint64_t *file_sizes, size_t file_count,
                   const struct key_source *source, size_t budget_bytes, struct hadoop_sample *out,
                   struct error *err);

void hadoop_sample_free(struct hadoop_sample *sample);

/*
 * Returns parts - 1 key texts whose sort strings never descend. Where too few keys would stop
 * Hadoop, the highest is repeated; with no keys, the cuts are empty.
 *
 * SAMPLER_SIMPLE accepts a NULL sample. Its cuts have three bytes, except that with thousands of
 * parts Hadoop leaves the last few unreachable: those cuts are 11 bytes of 0xff, above any key.
 */
struct bytes *hadoop_cuts(const struct sampler_rule *rule, struct hadoop_sample *sample,
                          uint32_t parts, struct arena *arena);

#endif
