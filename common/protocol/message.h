/* message - everything that travels between processes. docs/protocol.md is the specification. */
#ifndef TERAPIPE_MESSAGE_H
#define TERAPIPE_MESSAGE_H

#include "common/net/wire.h"
#include "common/protocol/event.h"

#define PROTOCOL_VERSION 1

#define HEARTBEAT_MS 200

/* The most bytes in one fetch or put, and the most runs in one job. */
#define EXCHANGE_LIMIT_BYTES MIB
#define RUN_LIMIT ((size_t)1 << 22)

/* Besides these, each process subscribes to its own name. No topic is a prefix of another. */
#define TOPIC_STAGES "stages."
#define TOPIC_EVENTS "events."
#define TOPIC_SNAPSHOTS "snapshots."
#define TOPIC_TAP "tap." /* a copy of each message to or from a stage, as MESSAGE_TAPPED */

enum message_type {
    MESSAGE_WELCOME, /* hub: your subscription has arrived */
    MESSAGE_REFUSAL, /* coordinator: text says why */
    MESSAGE_STATUS,
    MESSAGE_JOB,
    MESSAGE_ORDER,
    MESSAGE_REST, /* your receipt has arrived, and there is nothing to do */
    MESSAGE_BEAT,
    MESSAGE_RELEASE,
    MESSAGE_END,
    MESSAGE_LOCATE,
    MESSAGE_FETCH,
    MESSAGE_PUT,
    MESSAGE_REPLY,
    MESSAGE_EVENT,
    MESSAGE_SNAPSHOT,
    MESSAGE_TAPPED,
};

enum worker_state {
    WORKER_IDLE,
    WORKER_BUSY,
    WORKER_DONE,
    WORKER_FAILED,
};

struct status {
    enum role role;
    const char *host;
    uint32_t pid;
    uint32_t slot; /* the supervisor's number for this process, or 0 */
    const char *site;
    struct address broker;
    uint32_t epoch;
    uint64_t ticket; /* of the latest order taken */
    enum worker_state state;
    uint64_t progress; /* bytes of that task */
    uint64_t served;   /* a broker's bytes */
    uint64_t memory_bytes;
    const char *waiting_for;
    struct receipt receipt;
    struct failure failure;
};

struct order {
    uint64_t ticket;
    uint32_t epoch; /* the oldest state of the job that will do */
    uint32_t task;
    uint32_t attempt;
    struct task work;
};

/* Scratch that has served. */
struct release {
    const char **names;
    size_t name_count;
    uint32_t buckets_below;
};

/* A request to a broker, and its reply. Bytes travel in a frame of their own. */
struct exchange {
    uint64_t id;
    struct run_set *run_sets; /* locate */
    size_t run_set_count;
    struct bucket_range buckets;
    const char *name;    /* fetch, put: a scratch file */
    struct source input; /* fetch: or else an input on the broker's host */
    uint64_t offset;
    uint64_t size;
    struct failure failure;
};

struct tapped {
    enum role role;
    const char *worker; /* NULL if it went to every stage */
    bool from_stage;
    struct bytes packed;
};

struct message {
    uint32_t version;
    enum message_type type;
    const char *job_id;
    const char *sender;
    const char *text;
    struct status status;
    struct job job;
    struct order order;
    struct release release;
    struct exchange exchange;
    struct event event;
    struct snapshot snapshot;
    struct tapped tapped;
};

extern const struct wire_type message_wire, job_wire, task_wire, receipt_wire, event_wire,
    snapshot_wire, source_wire, extent_wire, split_wire, finding_wire, cuts_wire, failure_wire,
    run_set_wire, address_wire, bucket_range_wire, role_wire, task_kind_wire, phase_wire,
    event_kind_wire, message_type_wire, job_kind_wire;

static inline const char *role_name(enum role role)
{
    return wire_enum_name(&role_wire, (int)role);
}

static inline const char *task_kind_name(enum task_kind kind)
{
    return wire_enum_name(&task_kind_wire, (int)kind);
}

/* False unless the name is one of the six stages'. */
bool stage_named(const char *name, enum role *role);

/* Unpacks a message, and refuses one whose values a stage could not safely act on. */
bool message_unpack(struct bytes packed, struct arena *arena, struct message *message,
                    struct error *err);

#endif
