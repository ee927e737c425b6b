/*
 * report - the entries of TeraValidate's report.
 *
 * A report is the checksum, then the misorders, then the partitioning; with no records it is empty.
 * Each function appends to `out`. Names have no directory.
 */
#ifndef TERAPIPE_HADOOP_REPORT_H
#define TERAPIPE_HADOOP_REPORT_H

#include "common/base/memory.h"

void report_checksum(struct buffer *out, unsigned __int128 checksum);

/* For a key that is below the one before it in the same file. */
void report_misorder(struct buffer *out, const char *name, struct bytes previous_key,
                     struct bytes key);

struct file_ends {
    const char *name;
    struct bytes first_key;
    struct bytes last_key;
};

/*
 * Takes the files that are not empty, in any order. Sorts their labels, NAME:begin and NAME:end,
 * and reports each neighbouring pair whose keys descend. Returns the number of such pairs.
 */
size_t report_partitioning(struct buffer *out, const struct file_ends *files, size_t count);

#endif
