/* How the types of job.h travel. */
#include "common/protocol/message.h"

/* clang-format off */
WIRE_ENUM(role_wire, "splitter", "sampler", "mapper", "broker", "reducer", "validator", "porter");

WIRE_ENUM(job_kind_wire, "sort", "merge", "count", "sample", "check", "validate", "teravalidate",
    "generate");

static WIRE_ENUM(layout_kind_wire, "lines", "fixed", "csv");

static WIRE_STRUCT(layout_wire, struct layout,
    WIRE_NESTED(struct layout, kind, layout_kind_wire),
    WIRE_FIELD(struct layout, terminator),
    WIRE_FIELD(struct layout, separator),
    WIRE_FIELD(struct layout, record_size),
    WIRE_FIELD(struct layout, key_size));

static WIRE_STRUCT(key_wire, struct key,
    WIRE_FIELD(struct key, start_field),
    WIRE_FIELD(struct key, start_character),
    WIRE_FIELD(struct key, end_field),
    WIRE_FIELD(struct key, end_character),
    WIRE_FIELD(struct key, flags),
    WIRE_FIELD(struct key, column));

static WIRE_STRUCT(ordering_wire, struct ordering,
    WIRE_ARRAY(struct ordering, keys, key_count, key_wire),
    WIRE_FIELD(struct ordering, flags),
    WIRE_FIELD(struct ordering, has_separator),
    WIRE_FIELD(struct ordering, separator),
    WIRE_FIELD(struct ordering, stable),
    WIRE_FIELD(struct ordering, seed),
    WIRE_FIELD(struct ordering, comment_prefix));

static WIRE_ENUM(unit_wire, "records", "words", "characters");

static WIRE_STRUCT(counting_wire, struct counting,
    WIRE_NESTED(struct counting, unit, unit_wire),
    WIRE_FIELD(struct counting, sum_field),
    WIRE_FIELD(struct counting, sum_column),
    WIRE_FIELD(struct counting, top),
    WIRE_FIELD(struct counting, like_uniq),
    WIRE_FIELD(struct counting, separator));

static WIRE_ENUM(generator_layout_wire, "teragen", "gensort", "ascii");

static WIRE_STRUCT(generation_wire, struct generation,
    WIRE_NESTED(struct generation, layout, generator_layout_wire),
    WIRE_FIELD(struct generation, skew),
    WIRE_FIELD(struct generation, start),
    WIRE_FIELD(struct generation, rows));

static WIRE_ENUM(sampler_kind_wire, "default", "random", "split", "interval", "tera", "simple");

static WIRE_STRUCT(sampler_rule_wire, struct sampler_rule,
    WIRE_NESTED(struct sampler_rule, kind, sampler_kind_wire),
    WIRE_FIELD(struct sampler_rule, frequency),
    WIRE_FIELD(struct sampler_rule, samples),
    WIRE_FIELD(struct sampler_rule, max_splits),
    WIRE_FIELD(struct sampler_rule, seed),
    WIRE_FIELD(struct sampler_rule, slots),
    WIRE_FIELD(struct sampler_rule, split_min_bytes),
    WIRE_FIELD(struct sampler_rule, split_max_bytes));

static WIRE_ENUM(codec_wire, "none", "gzip", "zstd");

static WIRE_STRUCT(plan_wire, struct plan,
    WIRE_FIELD(struct plan, split_bytes),
    WIRE_FIELD(struct plan, run_bytes),
    WIRE_FIELD(struct plan, table_bytes),
    WIRE_FIELD(struct plan, sample_bytes),
    WIRE_FIELD(struct plan, bucket_bytes),
    WIRE_FIELD(struct plan, sort_bytes),
    WIRE_FIELD(struct plan, task_bytes),
    WIRE_FIELD(struct plan, credit_bytes),
    WIRE_FIELD(struct plan, most_cuts));

WIRE_STRUCT(cuts_wire, struct cuts,
    WIRE_FIELD(struct cuts, prefix),
    WIRE_ARRAY(struct cuts, suffixes, count, wire_bytes));

WIRE_STRUCT(address_wire, struct address,
    WIRE_FIELD(struct address, push),
    WIRE_FIELD(struct address, subscribe));

static WIRE_STRUCT(site_wire, struct site,
    WIRE_FIELD(struct site, id),
    WIRE_FIELD(struct site, host),
    WIRE_NESTED(struct site, broker, address_wire),
    WIRE_FIELD(struct site, lost));

WIRE_STRUCT(run_set_wire, struct run_set,
    WIRE_FIELD(struct run_set, task),
    WIRE_FIELD(struct run_set, attempt),
    WIRE_FIELD(struct run_set, site),
    WIRE_FIELD(struct run_set, runs));

WIRE_STRUCT(job_wire, struct job,
    WIRE_NESTED(struct job, kind, job_kind_wire),
    WIRE_NESTED(struct job, layout, layout_wire),
    WIRE_NESTED(struct job, ordering, ordering_wire),
    WIRE_FIELD(struct job, unique),
    WIRE_NESTED(struct job, counting, counting_wire),
    WIRE_NESTED(struct job, generation, generation_wire),
    WIRE_NESTED(struct job, sampler, sampler_rule_wire),
    WIRE_FIELD(struct job, header_records),
    WIRE_FIELD(struct job, parts),
    WIRE_NESTED(struct job, output_codec, codec_wire),
    WIRE_FIELD(struct job, compress_scratch),
    WIRE_FIELD(struct job, trusted_network),
    WIRE_FIELD(struct job, lease_s),
    WIRE_FIELD(struct job, sync),
    WIRE_FIELD(struct job, id),
    WIRE_FIELD(struct job, epoch),
    WIRE_FIELD(struct job, directory),
    WIRE_FIELD(struct job, own_disks),
    WIRE_NESTED(struct job, plan, plan_wire),
    WIRE_FIELD(struct job, header),
    WIRE_FIELD(struct job, crlf),
    WIRE_NESTED(struct job, cuts, cuts_wire),
    WIRE_ARRAY(struct job, hosts, host_count, wire_string),
    WIRE_ARRAY(struct job, sites, site_count, site_wire),
    WIRE_ARRAY(struct job, mapped, mapped_count, run_set_wire),
    WIRE_ARRAY(struct job, finalists, finalist_count, run_set_wire));
/* clang-format on */
