/*
 * job - all that a stage knows about the job in hand.
 *
 * A command fills in the first half. The coordinator adds the rest as it learns it, and publishes
 * the whole again under a higher epoch, so a stage that starts late has missed nothing.
 */
#ifndef TERAPIPE_JOB_H
#define TERAPIPE_JOB_H

#include "common/codec/codec.h"
#include "common/hadoop/generator.h"
#include "common/hadoop/samplers.h"
#include "common/keys/ordering.h"
#include "common/records/layout.h"
#include "common/sort/cuts.h"

#define PART_LIMIT 10000

enum role {
    ROLE_SPLITTER,
    ROLE_SAMPLER,
    ROLE_MAPPER,
    ROLE_BROKER,
    ROLE_REDUCER,
    ROLE_VALIDATOR,
    ROLE_PORTER, /* a thread of the coordinator, for what cannot be replayed: pipes in and out */
};
#define STAGE_COUNT ((size_t)ROLE_PORTER)
#define ROLE_COUNT (STAGE_COUNT + 1)

enum job_kind {
    JOB_SORT,
    JOB_MERGE, /* sort -m */
    JOB_COUNT,
    JOB_SAMPLE,
    JOB_CHECK, /* sort -c: stops at the first disorder */
    JOB_VALIDATE,
    JOB_TERAVALIDATE,
    JOB_GENERATE,
};

struct counting {
    enum unit unit;
    uint32_t sum_field;     /* from 1; 0 counts records */
    const char *sum_column; /* a CSV column's name, until the header gives its number */
    uint64_t top;           /* 0 for all keys */
    bool like_uniq;         /* print as `uniq -c` does; ordering.stable is then false */
    struct bytes separator; /* between a key and its count */
};

struct generation {
    enum generator_layout layout;
    bool skew;
    unsigned __int128 start;
    uint64_t rows;
};

/* Sizes chosen by the planner, each for one process. */
struct plan {
    uint64_t split_bytes;  /* input for one map task */
    uint64_t run_bytes;    /* what a mapper gathers before it writes */
    uint64_t table_bytes;  /* the combiner's table */
    uint64_t sample_bytes; /* the sampler's keys */
    uint64_t bucket_bytes; /* the bucket that sorts fastest */
    uint64_t sort_bytes;   /* a bucket that needs more than this is partitioned again */
    uint64_t task_bytes;   /* output of one task */
    uint64_t credit_bytes; /* asked of other hosts and not yet used */
    uint64_t most_cuts;
};

/* Where a hub listens. */
struct address {
    const char *push;
    const char *subscribe;
};

/* A scratch directory and the broker that serves it. Sites and hosts are numbered from 1. */
struct site {
    const char *id;
    uint32_t host;
    struct address broker; /* empty while its broker is away */
    bool lost;
};

/* The runs written by an attempt that counts. */
struct run_set {
    uint32_t task;
    uint32_t attempt;
    uint32_t site;
    uint32_t runs;
};

struct job {
    enum job_kind kind;
    struct layout layout;
    struct ordering ordering;
    bool unique;
    struct counting counting;
    struct generation generation;
    struct sampler_rule sampler;
    uint32_t header_records; /* set aside from the top of each input */
    uint32_t parts;          /* at least 1 */
    enum codec output_codec;
    bool compress_scratch;
    bool trusted_network; /* data links are not encrypted */
    uint32_t lease_s;     /* the silence after which a remote stage is lost */
    bool sync;            /* flush a directory to disk before its _SUCCESS appears */

    const char *id;
    uint32_t epoch;
    const char *directory; /* the command's working directory */
    bool own_disks;        /* each host has inputs and outputs that the others cannot see */
    struct plan plan;
    struct bytes header; /* goes on top of every output file */
    bool crlf;           /* a last CSV row that lacks an ending gets CR LF */
    struct cuts cuts;
    const char **hosts;
    size_t host_count;
    struct site *sites;
    size_t site_count;
    struct run_set *mapped; /* in input order */
    size_t mapped_count;
    struct run_set *finalists; /* for --top: the candidates of each reduce task, in key order */
    size_t finalist_count;
};

/* How long a stage bears with a coordinator or a broker that it cannot hear. */
static inline uint64_t job_patience_ms(const struct job *job)
{
    return max_u64(job ? job->lease_s : 0, 30) * 1000;
}

/* Whether equal strings collapse into one row, so that the output's size cannot be foreseen. */
static inline bool job_combines(const struct job *job)
{
    return job->kind == JOB_COUNT || job->unique;
}

/* Whether the size of each task's output is known before it runs. */
static inline bool job_knows_sizes(const struct job *job)
{
    return (job->kind == JOB_SORT || job->kind == JOB_GENERATE) && !job_combines(job) &&
           job->output_codec == CODEC_NONE;
}

/* Whether an input may begin with something to set aside: a header or a byte order mark. */
static inline bool job_has_preamble(const struct job *job)
{
    return job->header_records > 0 || job->layout.kind == LAYOUT_CSV;
}

static inline bool job_sums(const struct job *job)
{
    return job->counting.sum_field != 0 || job->counting.sum_column;
}

/* What the audit conserves from mappers to output: the units counted, or else records in blocks. */
static inline bool job_weighs_units(const struct job *job)
{
    return job->kind == JOB_COUNT && !job_sums(job);
}

/* Whether a record can be refused for what it holds, so that messages need row numbers. */
static inline bool job_names_rows(const struct job *job)
{
    return job->layout.kind == LAYOUT_CSV || job_sums(job);
}

/* Whether a record is its own key, its own key text and its own sort string. */
static inline bool job_has_plain_keys(const struct job *job)
{
    return job->layout.kind == LAYOUT_LINES && job->ordering.key_count == 0 &&
           job->ordering.flags == 0 && job->ordering.comment_prefix.size == 0;
}

/* Hadoop refuses a repeated cut point, so where keys are plain lines, repeats are made longer. */
void part_cuts_make_distinct(const struct job *job, struct bytes *cuts, struct arena *arena);

/* The parts' cut points pass through several messages, and must fit in memory all together. */
static inline size_t job_most_cut_bytes(const struct job *job)
{
    return max_u64(job->plan.sample_bytes / 8 / max_u64(job->parts, 1), KIB);
}

/* Stands between the keys in a cut point's text: a byte that the keys themselves lack. */
static inline uint8_t job_cut_joiner(const struct job *job)
{
    return job->layout.kind == LAYOUT_LINES ? job->layout.terminator : '\0';
}

#endif
