#include "stages/splitter/statuses.h"

#include <errno.h>
#include <pthread.h>

#include "common/base/bytes.h"

#define MOST_HELPERS 3
#define FILES_PER_HELPER 256

/* Enough that threads seldom meet at the counter, or in one cache line. */
#define FILES_PER_TURN 16

struct asking {
    int directory_fd;
    struct file_status *files;
    size_t count;
    _Atomic size_t next;
};

static void *ask(void *context)
{
    struct asking *asking = context;
    for (size_t first; (first = (asking->next += FILES_PER_TURN) - FILES_PER_TURN) < asking->count;)
        for (size_t i = first; i < min_u64(first + FILES_PER_TURN, asking->count); i++) {
            struct file_status *file = &asking->files[i];
            file->error = fstatat(asking->directory_fd, file->name, &file->status, 0) ? errno : 0;
        }
    return NULL;
}

void statuses_get(int directory_fd, struct file_status *files, size_t count)
{
    struct asking asking = {directory_fd, files, count, 0};
    pthread_t helpers[MOST_HELPERS];
    size_t started = 0;
    while (started < min_u64(count / FILES_PER_HELPER, MOST_HELPERS) &&
           pthread_create(&helpers[started], NULL, ask, &asking) == 0)
        started++;
    ask(&asking);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}
