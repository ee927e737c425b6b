/*
 * task - the units of work, and the receipts that answer them.
 *
 * A task and the job are all that a stage needs, so any task can be given to another worker, or
 * replayed alone. Each kind fills only its own fields. docs/protocol.md describes them all.
 */
#ifndef TERAPIPE_TASK_H
#define TERAPIPE_TASK_H

#include "common/codec/members.h"
#include "common/protocol/job.h"

enum task_kind {
    TASK_LIST,     /* splitter: paths -> sources */
    TASK_UNPACK,   /* splitter: compressed bytes -> spool */
    TASK_CUT,      /* splitter: sources -> splits */
    TASK_SAMPLE,   /* sampler: extents -> cut points */
    TASK_MAP,      /* mapper: split -> runs */
    TASK_GENERATE, /* mapper: row numbers -> output */
    TASK_SURVEY,   /* reducer: buckets -> where the parts begin */
    TASK_REDUCE,   /* reducer: buckets -> output */
    TASK_NOMINATE, /* reducer: buckets -> runs of candidates for --top */
    TASK_RANK,     /* reducer: candidates -> output */
    TASK_MERGE,    /* reducer: sorted sources -> output, one round of it */
    TASK_CHECK,    /* validator: split -> findings */
    TASK_JUDGE,    /* validator: findings -> verdict */
    TASK_AUDIT,    /* validator: receipts -> leave to publish */
    TASK_PUBLISH,  /* porter, or each host's validator: temporary name -> final name */
    TASK_FEED,     /* porter: pipes -> spool */
    TASK_DELIVER,  /* porter: piece -> output */
};

static inline enum role task_role(enum task_kind kind)
{
    return kind <= TASK_CUT        ? ROLE_SPLITTER
           : kind == TASK_SAMPLE   ? ROLE_SAMPLER
           : kind <= TASK_GENERATE ? ROLE_MAPPER
           : kind <= TASK_MERGE    ? ROLE_REDUCER
           : kind <= TASK_AUDIT    ? ROLE_VALIDATOR
                                   : ROLE_PORTER;
}

/* An input: a file, or the spool into which a pipe or a compressed file is copied. */
struct source {
    const char *path; /* for a spool, only the name to use in messages */
    uint64_t size;
    int64_t modified_ns;
    uint32_t number;     /* its place among the inputs, from 0 */
    uint32_t spool_site; /* 0 unless it is a spool */
    bool growing;        /* a spool with more to come */
    uint32_t *holders;   /* the hosts whose own disks hold it; none on a shared file system */
    size_t holder_count;
    struct bytes bundle; /* the files that it stands for: see bundle.h */
    uint32_t bundled_files;
};

struct extent {
    struct source source;
    uint64_t offset;
    uint64_t size;
    uint64_t rows_before; /* counted only for jobs that may have to name a bad row */
};

/* Whole records, from one source or several small ones. */
struct split {
    struct extent *extents;
    size_t extent_count;
};

struct listed {
    struct source source;
    uint32_t argument;          /* which of the task's paths led to it */
    struct member_run *members; /* parts of a compressed file that inflate independently */
    size_t member_count;
};

/* Of blocks. The checksum is the sum of theirs. */
struct totals {
    uint64_t records;
    uint64_t bytes;
    uint64_t checksum;
};

/* Where a task's output goes: into a file at a known place or, with no path, into a piece. */
struct target {
    const char *path;
    uint64_t offset;
    uint64_t size;    /* 0 if it cannot be foreseen */
    bool starts_file; /* so the header goes first */
    bool ends_file;   /* so the codec's trailer goes last */
    bool write_back;  /* it will be synced, so start the disk early */
    bool skip_crc;    /* nobody will read it back or replay the task */
};

struct written {
    uint32_t site; /* where the piece lies */
    uint64_t size;
    uint32_t crc;
};

struct piece {
    uint32_t task;
    uint32_t attempt;
    struct written written;
};

struct bucket_range {
    uint32_t first;
    uint32_t count;
};

/* The first row of a part, counted from the start of its bucket. */
struct boundary {
    uint64_t rows;
    uint64_t bytes;
    struct bytes key_text;
    bool unspelled; /* the text is left out: too long, or ambiguous */
};

/* What one task found in the records of one source, which followed each other. */
struct finding {
    const char *path;
    uint32_t source;
    uint64_t records;
    unsigned __int128 checksum; /* the sum of CRC-32s */
    uint64_t digest;            /* a stronger sum, when there is an input to compare with */
    uint64_t duplicates;
    uint64_t disorders;
    uint64_t first_disorder; /* the index of that record */
    struct bytes disordered_record;
    struct bytes first_record;
    struct bytes last_record;
};

/* Adds up what does not depend on order. */
static inline void finding_add(struct finding *sum, const struct finding *more)
{
    sum->records += more->records;
    sum->checksum += more->checksum;
    sum->digest += more->digest;
    sum->duplicates += more->duplicates;
}

/* A reduce task's receipt, beside what the mappers said that it would take in. */
struct account {
    uint32_t task;
    struct totals expected;
    struct totals taken;
    uint64_t weight;
    struct bytes first_string;
    struct bytes last_string;
};

struct named_file {
    const char *name;
    uint64_t size;
    struct bytes content;
    struct written *stretches; /* of a part, in order, if its bytes are to be verified */
    size_t stretch_count;
};

struct publication {
    const char *temporary_path;
    const char *path;
    bool is_directory;
    bool sync;
    struct named_file *parts; /* must be there with these sizes */
    size_t part_count;
    struct named_file *extras; /* to be written, in this order */
    size_t extra_count;
};

struct task {
    enum task_kind kind;

    const char **paths; /* list */
    size_t path_count;
    const char *new_directory; /* list: must not exist on this host */
    bool flat;                 /* list: a subdirectory is an error, as in Hadoop */
    bool skip_subdirectories;  /* list */

    bool may_bundle; /* list: the job need not know its files one by one */

    struct extent *extents; /* unpack, cut, sample, map, merge, check, feed */
    size_t extent_count;
    struct extent spool; /* unpack: where the bytes go */

    uint64_t input_bytes;    /* sample: the size to plan for; feed: enough for one task */
    bool patient;            /* feed, for a merge: it can do nothing until these pipes bring more */
    const char *cuts_origin; /* sample: the partition file that gave the parts' cuts, if any */
    struct bytes *given_cuts; /* sample */
    size_t given_cut_count;

    struct bucket_range buckets; /* survey, reduce, nominate */
    uint64_t *ranks;             /* survey: rows whose keys start parts */
    size_t rank_count;
    uint64_t first_row; /* generate; reduce and merge: rows to pass over */
    uint64_t rows;      /* generate; reduce: 0 for all */
    struct target target;

    bool compare_with_input;  /* check, judge */
    bool any_order;           /* check: these records are the input */
    struct finding *findings; /* judge */
    size_t finding_count;
    bool resumes; /* judge: the first finding is an earlier judge's sum, and first_row its rows */
    struct finding input; /* judge: the input's findings, added up */
    bool other_header;    /* judge: the input's header is not the same */

    struct account *accounts; /* audit, in key order */
    size_t account_count;
    uint64_t mapped_weight;

    struct publication publication;

    struct piece piece;   /* deliver */
    struct bytes literal; /* deliver, in place of a piece */
};

struct sampling {
    uint64_t splits;
    uint64_t splits_sampled;
    uint64_t keys;
};

struct header {
    const char *path;
    struct bytes text;
};

struct receipt {
    struct listed *listed; /* list */
    size_t listed_count;
    uint32_t *missing; /* list: paths that this host lacks */
    size_t missing_count;

    struct split *splits; /* cut */
    size_t split_count;
    struct header *headers; /* cut: each that differs from the one before */
    size_t header_count;
    bool crlf;            /* cut: the first CSV row ends in CR LF */
    struct extent *rests; /* cut, merge: what is left of the task's extents; feed: what is there */
    size_t rest_count;
    uint64_t spool_sum; /* unpack, feed: of bytes written; cut, map, check: of bytes used up */

    struct cuts cuts;        /* sample */
    struct bytes *part_cuts; /* sample: as key texts; none if the parts are to be balanced */
    size_t part_cut_count;
    uint32_t *part_buckets; /* sample: where each part after the first begins */
    size_t part_bucket_count;
    struct sampling sampling;
    bool drifting; /* sample: later input is unlike earlier input */

    uint32_t site; /* map, nominate */
    uint32_t runs;
    struct totals *buckets; /* map */
    size_t bucket_count;
    uint64_t weight; /* what must be conserved: units counted, or else records in blocks */

    uint64_t *bucket_rows; /* survey */
    size_t bucket_row_count;
    struct boundary *boundaries;
    size_t boundary_count;

    struct totals taken; /* reduce, nominate */
    uint64_t rows;
    struct bytes first_string; /* clipped */
    struct bytes last_string;
    struct bytes hottest_key; /* clipped */
    uint64_t hottest_weight;
    struct written written;     /* and generate, merge, check, unpack */
    unsigned __int128 checksum; /* generate */
    bool repeats_last;          /* merge: the next round's first row is this round's last */
    uint32_t dry_input;         /* merge: the spool that ran out, counted from 1 */

    struct finding *findings; /* check */
    size_t finding_count;
    bool mismatch;              /* judge */
    struct bytes report;        /* judge */
    struct bytes report_ending; /* judge: follows the check tasks' pieces */
};

/* Why an attempt failed. */
struct failure {
    const char *text;
    bool damaged;  /* another attempt's output could not be read, so redoing that may cure it */
    uint32_t task; /* that attempt */
    uint32_t attempt;
    bool reader_gone; /* the output is a pipe, and its far end has closed */
};

#endif
