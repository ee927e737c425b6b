/*
 * shelf - reads and writes the files that this process can open for itself.
 *
 * A broker serves other hosts from its shelf, and a stage uses its own for whatever is at hand, so
 * a file is treated the same whether it travels as bytes or as a reference.
 */
#ifndef TERAPIPE_SHELF_H
#define TERAPIPE_SHELF_H

#include "common/storage/names.h"
#include "common/storage/run.h"
#include "common/storage/scratch.h"

/* Set scratch and leave the rest zero. */
struct shelf {
    struct scratch *scratch;
    int input_fd; /* 0 unless input_path is open */
    struct buffer input_path;
};

/* Fails if the file is no longer as it was listed. */
bool shelf_read_input(struct shelf *shelf, const struct source *source, uint64_t offset, void *out,
                      size_t size, struct error *err);

bool shelf_read(struct shelf *shelf, const char *name, uint64_t offset, void *out, size_t size,
                struct error *err);

/* Creates the file if need be, and reserves `reserved` bytes from the offset. Uses up the vectors.
 */
bool shelf_write(struct shelf *shelf, const char *name, uint64_t offset, uint64_t reserved,
                 struct iovec *vectors, size_t count, struct error *err);

/*
 * Appends range.count index entries for each run of each set. On failure, *failure names the
 * attempt whose run is missing or damaged.
 */
bool shelf_locate(struct shelf *shelf, const struct run_set *sets, size_t set_count,
                  struct bucket_range range, struct buffer *blocks, struct failure *failure,
                  struct error *err);

void shelf_close(struct shelf *shelf);

#endif
