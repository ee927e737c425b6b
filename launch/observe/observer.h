/*
 * observer - shows a job to the person who started it: progress, logs, statistics and pictures.
 *
 * Call order: new; event and snapshot any number of times; finish; free.
 */
#ifndef TERAPIPE_OBSERVER_H
#define TERAPIPE_OBSERVER_H

#include "common/protocol/event.h"
#include "launch/request.h"

struct part_summary {
    const char *name;
    uint64_t rows;
    uint64_t bytes;
};

struct hot_key {
    struct bytes text;
    uint64_t records;
};

/* What is known only at the end. Whatever the job did not reach is zero. */
struct summary {
    uint64_t input_files;
    uint64_t input_bytes;
    uint64_t splits;
    struct sampling sampling;
    uint64_t local_reads;   /* with --local-disks: splits read by a host that holds them */
    uint64_t remote_reads;  /* and by one that does not */
    struct totals *buckets; /* as mapped; see cuts.h for the odd ones */
    size_t bucket_count;
    struct part_summary *parts;
    size_t part_count;
    struct hot_key *hot_keys; /* the hottest of each reduce task, in no order */
    size_t hot_key_count;
    unsigned __int128 checksum; /* of generated rows */
};

struct observer;

/* Fails if a file that it is to write cannot be made. The request must outlive it. */
struct observer *observer_new(const struct request *request, struct error *err);

void observer_event(struct observer *observer, const struct event *event);

bool observer_wants_snapshots(const struct observer *observer);
void observer_snapshot(struct observer *observer, const struct snapshot *snapshot);

/* Takes the progress line off the terminal, before something else is printed there. */
void observer_clear(struct observer *observer);

/* Follows EVENT_ENDED, whether the job succeeded or not. */
bool observer_finish(struct observer *observer, const struct summary *summary, struct error *err);

void observer_free(struct observer *observer);

#endif
