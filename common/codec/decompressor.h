/*
 * decompressor - reads a gzip or zstd file that arrives in pieces of any size.
 *
 * A file is one or more members (zstd calls them frames), then any number of zero bytes, as tapes
 * and block devices leave. Anything else is an error, an empty file too. Every checksum is
 * verified. A zstd frame takes as much memory as the window it was written with: 8 MiB or less at
 * the usual levels, and 2 GiB at most. CODEC_NONE copies.
 *
 * Call order: new, run any number of times, finish, free; after an error, only free.
 * Errors give the cause alone, for the caller to put after the file's name.
 */
#ifndef TERAPIPE_DECOMPRESSOR_H
#define TERAPIPE_DECOMPRESSOR_H

#include "common/base/error.h"
#include "common/base/memory.h"
#include "common/codec/codec.h"

struct decompressor;

struct decompressor *decompressor_new(enum codec codec);

/*
 * Advances input and appends to out, which it never grows, until the one is empty or the other is
 * full. Make room and call again while input remains or out came back full.
 */
bool decompressor_run(struct decompressor *decompressor, struct bytes *input, struct buffer *out,
                      struct error *err);

/* Fails unless the input so far is whole members and, if it ends the file, lacks no end marker. */
bool decompressor_finish(struct decompressor *decompressor, bool ends_file, struct error *err);

/* Accepts NULL. */
void decompressor_free(struct decompressor *decompressor);

#endif
