#include "common/protocol/job.h"

void part_cuts_make_distinct(const struct job *job, struct bytes *cuts, struct arena *arena)
{
    if (!job_has_plain_keys(job))
        return;
    for (size_t i = 1, first = 0; i + 1 < job->parts; i++) {
        if (!bytes_equal(cuts[i], cuts[first])) {
            first = i;
            continue;
        }
        /* Nothing but keys with NULs at that place can lie between this and the cut it repeats. */
        uint8_t *longer = arena_new(arena, cuts[first].size + 3, 1);
        if (cuts[first].size > 0)
            memcpy(longer, cuts[first].data, cuts[first].size);
        longer[cuts[first].size + 1] = (uint8_t)((i - first) >> 8);
        longer[cuts[first].size + 2] = (uint8_t)(i - first);
        cuts[i] = (struct bytes){longer, cuts[first].size + 3};
    }
    /* Such keys can be cuts too. Order matters more than distinctness. */
    for (size_t i = job->parts - 1; i-- > 1;)
        if (bytes_compare(cuts[i - 1], cuts[i]) > 0)
            cuts[i - 1] = cuts[i];
}
