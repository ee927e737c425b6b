/*
 * bundle - a run of small files that the coordinator handles as one source.
 *
 * Describing a file of 1 KB at every step from listing to mapping costs more than reading it. So
 * the splitter packs the descriptions once, and only those who read the files unpack them.
 */
#ifndef TERAPIPE_BUNDLE_H
#define TERAPIPE_BUNDLE_H

#include "common/protocol/message.h"

/* The result has the first file's path and the size of them all. It lives in the arena. */
struct source bundle_pack(struct source *files, size_t count, struct arena *arena);

/* Gives an extent for each file of a bundle, or else the extent itself. */
bool bundle_unpack(const struct extent *extent, struct arena *arena, const struct extent **files,
                   size_t *count, struct error *err);

#endif
