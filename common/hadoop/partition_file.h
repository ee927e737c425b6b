/* partition_file - cut points in the files that TeraSort and TotalOrderPartitioner keep them in. */
#ifndef TERAPIPE_PARTITION_FILE_H
#define TERAPIPE_PARTITION_FILE_H

#include "common/base/error.h"
#include "common/base/memory.h"

#define PARTITION_CUT_LIMIT 9999

/* Bounds a file, and separately what its compressed blocks inflate to. */
#define PARTITION_LIMIT_BYTES (256 * MIB)

enum partition_form {
    PARTITION_TEXT,  /* a SequenceFile of Text keys */
    PARTITION_BYTES, /* a SequenceFile of BytesWritable keys */
    PARTITION_TERA,  /* TeraSort's _partition.lst */
};

/*
 * Appends a whole file, uncompressed, and always the same for the same cuts. PARTITION_TERA pads
 * each cut with zeros, or shortens it, to ten bytes.
 */
void partition_file_write(enum partition_form form, const struct bytes *cuts, size_t count,
                          struct buffer *out);

struct partition_file {
    enum partition_form form;
    const char *compression; /* "none", "record" or "block" */
    struct bytes *cuts;
    size_t count;
};

/*
 * Reads any form, telling them apart by content; an empty file is PARTITION_TERA with no cuts. The
 * cuts are copied into the arena. The caller checks their order, which depends on the job, and
 * puts the file's name before an error.
 */
bool partition_file_parse(struct bytes content, struct arena *arena, struct partition_file *file,
                          struct error *err);

#endif
