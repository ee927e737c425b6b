/* How the types of task.h travel. */
#include "common/protocol/message.h"

/* clang-format off */
WIRE_ENUM(task_kind_wire, "list", "unpack", "cut", "sample", "map", "generate", "survey", "reduce",
    "nominate", "rank", "merge", "check", "judge", "audit", "publish", "feed", "deliver");

WIRE_STRUCT(source_wire, struct source,
    WIRE_FIELD(struct source, path),
    WIRE_FIELD(struct source, size),
    WIRE_FIELD(struct source, modified_ns),
    WIRE_FIELD(struct source, number),
    WIRE_FIELD(struct source, spool_site),
    WIRE_FIELD(struct source, growing),
    WIRE_ARRAY(struct source, holders, holder_count, wire_u32),
    WIRE_FIELD(struct source, bundle),
    WIRE_FIELD(struct source, bundled_files));

WIRE_STRUCT(extent_wire, struct extent,
    WIRE_NESTED(struct extent, source, source_wire),
    WIRE_FIELD(struct extent, offset),
    WIRE_FIELD(struct extent, size),
    WIRE_FIELD(struct extent, rows_before));

WIRE_STRUCT(bucket_range_wire, struct bucket_range,
    WIRE_FIELD(struct bucket_range, first),
    WIRE_FIELD(struct bucket_range, count));

static WIRE_STRUCT(target_wire, struct target,
    WIRE_FIELD(struct target, path),
    WIRE_FIELD(struct target, offset),
    WIRE_FIELD(struct target, size),
    WIRE_FIELD(struct target, starts_file),
    WIRE_FIELD(struct target, ends_file),
    WIRE_FIELD(struct target, skip_crc),
    WIRE_FIELD(struct target, write_back));

WIRE_STRUCT(finding_wire, struct finding,
    WIRE_FIELD(struct finding, path),
    WIRE_FIELD(struct finding, source),
    WIRE_FIELD(struct finding, records),
    WIRE_FIELD(struct finding, checksum),
    WIRE_FIELD(struct finding, digest),
    WIRE_FIELD(struct finding, duplicates),
    WIRE_FIELD(struct finding, disorders),
    WIRE_FIELD(struct finding, first_disorder),
    WIRE_FIELD(struct finding, disordered_record),
    WIRE_FIELD(struct finding, first_record),
    WIRE_FIELD(struct finding, last_record));

static WIRE_STRUCT(totals_wire, struct totals,
    WIRE_FIELD(struct totals, records),
    WIRE_FIELD(struct totals, bytes),
    WIRE_FIELD(struct totals, checksum));

static WIRE_STRUCT(account_wire, struct account,
    WIRE_FIELD(struct account, task),
    WIRE_NESTED(struct account, expected, totals_wire),
    WIRE_NESTED(struct account, taken, totals_wire),
    WIRE_FIELD(struct account, weight),
    WIRE_FIELD(struct account, first_string),
    WIRE_FIELD(struct account, last_string));

static WIRE_STRUCT(written_wire, struct written,
    WIRE_FIELD(struct written, site),
    WIRE_FIELD(struct written, size),
    WIRE_FIELD(struct written, crc));

static WIRE_STRUCT(named_file_wire, struct named_file,
    WIRE_FIELD(struct named_file, name),
    WIRE_FIELD(struct named_file, size),
    WIRE_FIELD(struct named_file, content),
    WIRE_ARRAY(struct named_file, stretches, stretch_count, written_wire));

static WIRE_STRUCT(publication_wire, struct publication,
    WIRE_FIELD(struct publication, temporary_path),
    WIRE_FIELD(struct publication, path),
    WIRE_FIELD(struct publication, is_directory),
    WIRE_FIELD(struct publication, sync),
    WIRE_ARRAY(struct publication, parts, part_count, named_file_wire),
    WIRE_ARRAY(struct publication, extras, extra_count, named_file_wire));

static WIRE_STRUCT(piece_wire, struct piece,
    WIRE_FIELD(struct piece, task),
    WIRE_FIELD(struct piece, attempt),
    WIRE_NESTED(struct piece, written, written_wire));

WIRE_STRUCT(task_wire, struct task,
    WIRE_NESTED(struct task, kind, task_kind_wire),
    WIRE_ARRAY(struct task, paths, path_count, wire_string),
    WIRE_FIELD(struct task, new_directory),
    WIRE_FIELD(struct task, flat),
    WIRE_FIELD(struct task, skip_subdirectories),
    WIRE_FIELD(struct task, may_bundle),
    WIRE_ARRAY(struct task, extents, extent_count, extent_wire),
    WIRE_NESTED(struct task, spool, extent_wire),
    WIRE_FIELD(struct task, input_bytes),
    WIRE_FIELD(struct task, patient),
    WIRE_FIELD(struct task, cuts_origin),
    WIRE_ARRAY(struct task, given_cuts, given_cut_count, wire_bytes),
    WIRE_NESTED(struct task, buckets, bucket_range_wire),
    WIRE_ARRAY(struct task, ranks, rank_count, wire_u64),
    WIRE_FIELD(struct task, first_row),
    WIRE_FIELD(struct task, rows),
    WIRE_NESTED(struct task, target, target_wire),
    WIRE_FIELD(struct task, compare_with_input),
    WIRE_FIELD(struct task, any_order),
    WIRE_ARRAY(struct task, findings, finding_count, finding_wire),
    WIRE_FIELD(struct task, resumes),
    WIRE_NESTED(struct task, input, finding_wire),
    WIRE_FIELD(struct task, other_header),
    WIRE_ARRAY(struct task, accounts, account_count, account_wire),
    WIRE_FIELD(struct task, mapped_weight),
    WIRE_NESTED(struct task, publication, publication_wire),
    WIRE_NESTED(struct task, piece, piece_wire),
    WIRE_FIELD(struct task, literal));

static WIRE_STRUCT(member_run_wire, struct member_run,
    WIRE_FIELD(struct member_run, offset),
    WIRE_FIELD(struct member_run, size),
    WIRE_FIELD(struct member_run, plain_offset),
    WIRE_FIELD(struct member_run, plain_size));

static WIRE_STRUCT(listed_wire, struct listed,
    WIRE_NESTED(struct listed, source, source_wire),
    WIRE_FIELD(struct listed, argument),
    WIRE_ARRAY(struct listed, members, member_count, member_run_wire));

WIRE_STRUCT(split_wire, struct split,
    WIRE_ARRAY(struct split, extents, extent_count, extent_wire));

static WIRE_STRUCT(header_wire, struct header,
    WIRE_FIELD(struct header, path),
    WIRE_FIELD(struct header, text));

static WIRE_STRUCT(sampling_wire, struct sampling,
    WIRE_FIELD(struct sampling, splits),
    WIRE_FIELD(struct sampling, splits_sampled),
    WIRE_FIELD(struct sampling, keys));

static WIRE_STRUCT(boundary_wire, struct boundary,
    WIRE_FIELD(struct boundary, rows),
    WIRE_FIELD(struct boundary, bytes),
    WIRE_FIELD(struct boundary, key_text),
    WIRE_FIELD(struct boundary, unspelled));

WIRE_STRUCT(receipt_wire, struct receipt,
    WIRE_ARRAY(struct receipt, listed, listed_count, listed_wire),
    WIRE_ARRAY(struct receipt, missing, missing_count, wire_u32),
    WIRE_ARRAY(struct receipt, splits, split_count, split_wire),
    WIRE_ARRAY(struct receipt, headers, header_count, header_wire),
    WIRE_FIELD(struct receipt, crlf),
    WIRE_ARRAY(struct receipt, rests, rest_count, extent_wire),
    WIRE_FIELD(struct receipt, spool_sum),
    WIRE_NESTED(struct receipt, cuts, cuts_wire),
    WIRE_ARRAY(struct receipt, part_cuts, part_cut_count, wire_bytes),
    WIRE_ARRAY(struct receipt, part_buckets, part_bucket_count, wire_u32),
    WIRE_NESTED(struct receipt, sampling, sampling_wire),
    WIRE_FIELD(struct receipt, drifting),
    WIRE_FIELD(struct receipt, site),
    WIRE_FIELD(struct receipt, runs),
    WIRE_ARRAY(struct receipt, buckets, bucket_count, totals_wire),
    WIRE_FIELD(struct receipt, weight),
    WIRE_ARRAY(struct receipt, bucket_rows, bucket_row_count, wire_u64),
    WIRE_ARRAY(struct receipt, boundaries, boundary_count, boundary_wire),
    WIRE_NESTED(struct receipt, taken, totals_wire),
    WIRE_FIELD(struct receipt, rows),
    WIRE_FIELD(struct receipt, first_string),
    WIRE_FIELD(struct receipt, last_string),
    WIRE_FIELD(struct receipt, hottest_key),
    WIRE_FIELD(struct receipt, hottest_weight),
    WIRE_NESTED(struct receipt, written, written_wire),
    WIRE_FIELD(struct receipt, checksum),
    WIRE_FIELD(struct receipt, repeats_last),
    WIRE_FIELD(struct receipt, dry_input),
    WIRE_ARRAY(struct receipt, findings, finding_count, finding_wire),
    WIRE_FIELD(struct receipt, mismatch),
    WIRE_FIELD(struct receipt, report),
    WIRE_FIELD(struct receipt, report_ending));

WIRE_STRUCT(failure_wire, struct failure,
    WIRE_FIELD(struct failure, text),
    WIRE_FIELD(struct failure, damaged),
    WIRE_FIELD(struct failure, task),
    WIRE_FIELD(struct failure, attempt),
    WIRE_FIELD(struct failure, reader_gone));
/* clang-format on */
