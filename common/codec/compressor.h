/*
 * compressor - turns chunks of a file into pieces that need only be joined.
 *
 * Each chunk becomes whole BGZF blocks, or one zstd frame with its size and checksum, and its
 * bytes do not depend on earlier chunks. So any number of processes can compress one file, and
 * members.h can take it apart again. Chunks of 256 KiB or more compress best. CODEC_NONE copies.
 */
#ifndef TERAPIPE_COMPRESSOR_H
#define TERAPIPE_COMPRESSOR_H

#include "common/base/memory.h"
#include "common/codec/codec.h"

struct compressor;

struct compressor *compressor_new(enum codec codec);

/* Appends the compressed chunk to out. An empty chunk appends nothing. */
void compressor_add(struct compressor *compressor, struct bytes plain, struct buffer *out);

/* Appends what follows a file's last chunk. That alone is a valid file with no data. */
void compressor_end_file(struct compressor *compressor, struct buffer *out);

/* Accepts NULL. */
void compressor_free(struct compressor *compressor);

#endif
