/* How the types of event.h and message.h travel. */
#include "common/protocol/message.h"

/* clang-format off */
WIRE_ENUM(event_kind_wire, "phase", "joined", "lost", "started", "done", "failed", "discarded",
    "reopened", "ended");

WIRE_ENUM(phase_wire, "splits", "scheduling", "sampling", "map", "cuts", "reduce", "generate",
    "check", "publish");

WIRE_STRUCT(event_wire, struct event,
    WIRE_NESTED(struct event, kind, event_kind_wire),
    WIRE_FIELD(struct event, time_us),
    WIRE_NESTED(struct event, phase, phase_wire),
    WIRE_FIELD(struct event, worker),
    WIRE_NESTED(struct event, role, role_wire),
    WIRE_FIELD(struct event, host),
    WIRE_FIELD(struct event, pid),
    WIRE_FIELD(struct event, task),
    WIRE_FIELD(struct event, attempt),
    WIRE_NESTED(struct event, task_kind, task_kind_wire),
    WIRE_FIELD(struct event, bytes),
    WIRE_FIELD(struct event, text));

static WIRE_STRUCT(worker_view_wire, struct worker_view,
    WIRE_FIELD(struct worker_view, worker),
    WIRE_NESTED(struct worker_view, role, role_wire),
    WIRE_FIELD(struct worker_view, host),
    WIRE_FIELD(struct worker_view, pid),
    WIRE_FIELD(struct worker_view, task),
    WIRE_FIELD(struct worker_view, attempt),
    WIRE_NESTED(struct worker_view, task_kind, task_kind_wire),
    WIRE_FIELD(struct worker_view, bytes),
    WIRE_FIELD(struct worker_view, busy_us),
    WIRE_FIELD(struct worker_view, memory_bytes),
    WIRE_FIELD(struct worker_view, queue),
    WIRE_FIELD(struct worker_view, retries),
    WIRE_FIELD(struct worker_view, silent_ms),
    WIRE_FIELD(struct worker_view, waiting_for));

WIRE_STRUCT(snapshot_wire, struct snapshot,
    WIRE_FIELD(struct snapshot, command),
    WIRE_FIELD(struct snapshot, time_us),
    WIRE_NESTED(struct snapshot, phase, phase_wire),
    WIRE_FIELD(struct snapshot, done_bytes),
    WIRE_FIELD(struct snapshot, total_bytes),
    WIRE_FIELD(struct snapshot, later_bytes),
    WIRE_ARRAY(struct snapshot, workers, worker_count, worker_view_wire));

WIRE_ENUM(message_type_wire, "welcome", "refusal", "status", "job", "order", "rest", "beat",
    "release", "end", "locate", "fetch", "put", "reply", "event", "snapshot", "tapped");

static WIRE_ENUM(worker_state_wire, "idle", "busy", "done", "failed");

static WIRE_STRUCT(status_wire, struct status,
    WIRE_NESTED(struct status, role, role_wire),
    WIRE_FIELD(struct status, host),
    WIRE_FIELD(struct status, pid),
    WIRE_FIELD(struct status, slot),
    WIRE_FIELD(struct status, site),
    WIRE_NESTED(struct status, broker, address_wire),
    WIRE_FIELD(struct status, epoch),
    WIRE_FIELD(struct status, ticket),
    WIRE_NESTED(struct status, state, worker_state_wire),
    WIRE_FIELD(struct status, progress),
    WIRE_FIELD(struct status, served),
    WIRE_FIELD(struct status, memory_bytes),
    WIRE_FIELD(struct status, waiting_for),
    WIRE_NESTED(struct status, receipt, receipt_wire),
    WIRE_NESTED(struct status, failure, failure_wire));

static WIRE_STRUCT(order_wire, struct order,
    WIRE_FIELD(struct order, ticket),
    WIRE_FIELD(struct order, epoch),
    WIRE_FIELD(struct order, task),
    WIRE_FIELD(struct order, attempt),
    WIRE_NESTED(struct order, work, task_wire));

static WIRE_STRUCT(release_wire, struct release,
    WIRE_ARRAY(struct release, names, name_count, wire_string),
    WIRE_FIELD(struct release, buckets_below));

static WIRE_STRUCT(exchange_wire, struct exchange,
    WIRE_FIELD(struct exchange, id),
    WIRE_ARRAY(struct exchange, run_sets, run_set_count, run_set_wire),
    WIRE_NESTED(struct exchange, buckets, bucket_range_wire),
    WIRE_FIELD(struct exchange, name),
    WIRE_NESTED(struct exchange, input, source_wire),
    WIRE_FIELD(struct exchange, offset),
    WIRE_FIELD(struct exchange, size),
    WIRE_NESTED(struct exchange, failure, failure_wire));

static WIRE_STRUCT(tapped_wire, struct tapped,
    WIRE_NESTED(struct tapped, role, role_wire),
    WIRE_FIELD(struct tapped, worker),
    WIRE_FIELD(struct tapped, from_stage),
    WIRE_FIELD(struct tapped, packed));

WIRE_STRUCT(message_wire, struct message,
    WIRE_FIELD(struct message, version),
    WIRE_NESTED(struct message, type, message_type_wire),
    WIRE_FIELD(struct message, job_id),
    WIRE_FIELD(struct message, sender),
    WIRE_FIELD(struct message, text),
    WIRE_NESTED(struct message, status, status_wire),
    WIRE_NESTED(struct message, job, job_wire),
    WIRE_NESTED(struct message, order, order_wire),
    WIRE_NESTED(struct message, release, release_wire),
    WIRE_NESTED(struct message, exchange, exchange_wire),
    WIRE_NESTED(struct message, event, event_wire),
    WIRE_NESTED(struct message, snapshot, snapshot_wire),
    WIRE_NESTED(struct message, tapped, tapped_wire));
/* clang-format on */
