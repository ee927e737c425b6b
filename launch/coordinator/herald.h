/*
 * herald - the coordinator's voice: it sends to stages, and lets watchers see what is going on.
 *
 * Events and snapshots go to the command's own observer and to anyone who subscribes, messages are
 * copied to `tap`, and with --keep those that a replay needs are saved. Nothing is built for a
 * watcher who is not there.
 */
#ifndef TERAPIPE_HERALD_H
#define TERAPIPE_HERALD_H

#include "common/net/channel.h"
#include "launch/coordinator/roster.h"
#include "launch/observe/observer.h"

/* In a kept job: the messages that carried each state, each task, and each receipt that counted. */
#define KEPT_JOB_FORMAT "job-%u.msgpack"
#define KEPT_TASK_FORMAT "task-%u.msgpack"
#define KEPT_RECEIPT_FORMAT "receipt-%u.msgpack"

struct herald {
    struct channel *hub;
    struct observer *observer;
    const struct request *request;
    const char *job_id;
    uint64_t began_us;
    struct snapshot progress; /* the flow keeps its phase and byte counts here */
};

uint64_t herald_time_us(const struct herald *herald);

/* To one worker or, if that is NULL, to every stage. */
void herald_send(struct herald *herald, const struct worker *worker, struct message *message);

/* To every stage and every watcher. */
void herald_broadcast(struct herald *herald, enum message_type type);

void herald_heard(struct herald *herald, const struct worker *worker, struct bytes packed);
void herald_keep_receipt(struct herald *herald, uint32_t task, struct bytes packed);

/* Fills in the time, the phase and, from the worker if there is one, who it is about. */
void herald_event(struct herald *herald, const struct worker *worker, struct event event);

void herald_phase(struct herald *herald, enum phase phase, uint64_t total_bytes,
                  uint64_t later_bytes);

/* `queued` has a count for each role. */
void herald_snapshot(struct herald *herald, const struct roster *roster, const size_t *queued,
                     uint64_t now_ms);

#endif
