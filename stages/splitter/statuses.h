/* statuses - asks about many files at once. Each answer is a system call, and on NFS a round trip.
 */
#ifndef TERAPIPE_STATUSES_H
#define TERAPIPE_STATUSES_H

#include <stddef.h>
#include <sys/stat.h>

struct file_status {
    const char *name;
    struct stat status;
    int error; /* an errno, or 0 */
};

/* Fills in the status or the error for each name within the directory, following links. */
void statuses_get(int directory_fd, struct file_status *files, size_t count);

#endif
