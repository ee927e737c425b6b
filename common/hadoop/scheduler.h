/* scheduler - which host reads which split. Hosts are numbered from 0. */
#ifndef TERAPIPE_SCHEDULER_H
#define TERAPIPE_SCHEDULER_H

#include "common/base/bytes.h"

/* The hosts that hold one split, each named once. */
struct holders {
    const uint32_t *hosts;
    size_t count;
};

/*
 * Fills order[0..count) with the splits' indexes as Hadoop's TeraScheduler rearranges them when a
 * host runs `slots` maps at once. TeraSort samples in that order. The split of an empty file has
 * no holders.
 */
void tera_schedule(const struct holders *splits, size_t count, uint32_t slots, uint32_t *order);

/*
 * Gives each split to one of its holders, or to any host if it has none, so that the hosts' totals
 * of `sizes` come out nearly even. host_count is at least 1.
 */
void schedule_splits(const struct holders *splits, const uint64_t *sizes, size_t count,
                     uint32_t host_count, uint32_t *host_of_split);

#endif
