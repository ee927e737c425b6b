/*
 * members - cuts a compressed file into runs that decompress in parallel, to known offsets.
 *
 * That takes members whose sizes can be read without decoding them: BGZF blocks, or zstd frames
 * that state their content's size. Sizes are taken on trust here; a decompressor fails by the end
 * of a run that misstates them, and may yield more than plain_size bytes before it does.
 */
#ifndef TERAPIPE_MEMBERS_H
#define TERAPIPE_MEMBERS_H

#include "common/base/bytes.h"
#include "common/codec/codec.h"

/* Whole members in a row, which a new decompressor reads as if they were a file. */
struct member_run {
    uint64_t offset;
    uint64_t size;
    uint64_t plain_offset;
    uint64_t plain_size;
};

/*
 * Returns runs that cover the file in order, for the caller to free. A run ends with the member
 * that brings it to run_plain_bytes, so a file of one member is one run however big it is.
 *
 * Returns NULL and a count of 0 at the first thing that is not such a member, or the first read
 * that fails. Reading the file in order then either works or tells what is wrong.
 *
 * read_at gets at most one call for each block, for a few bytes that lie within file_size.
 */
struct member_run *members_find(enum codec codec, uint64_t file_size, uint64_t run_plain_bytes,
                                bool (*read_at)(void *context, uint64_t offset, void *out,
                                                size_t size),
                                void *context, size_t *count);

#endif
