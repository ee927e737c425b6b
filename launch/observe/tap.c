/*
 * tap - a running job's messages, one a line: seconds since tapping began, the stage, the process,
 * "->" for a message from it or "<-" for one to it, the type, and the whole as JSON.
 */
#include "common/base/clock.h"
#include "common/net/json.h"
#include "launch/observe/display.h"
#include "launch/observe/watch.h"

/* Enough for most paths, and few enough that a thousand cut points do not flood the screen. */
#define ITEMS_SHOWN 64

struct tap {
    const enum role *role;
    bool full;
    uint64_t start_us;
};

/* Only the type, so that a message which a stage would reject can still be seen. */
static WIRE_STRUCT(type_only_wire, struct message,
                   WIRE_NESTED(struct message, type, message_type_wire));

static const char *type_name(struct bytes packed)
{
    struct arena arena = {0};
    struct message message;
    struct error ignored;
    const bool known = wire_unpack(&type_only_wire, packed, &arena, &message, &ignored);
    arena_free(&arena);
    return known ? wire_enum_name(&message_type_wire, (int)message.type) : "unknown";
}

static bool view(void *state, const struct message *message, struct buffer *out)
{
    const struct tap *tap = state;
    const struct tapped *tapped = &message->tapped;
    if (message->type != MESSAGE_TAPPED ||
        (tap->role && tapped->worker && tapped->role != *tap->role))
        return true;

    buffer_printf(out, "%8.3f %-9s ", seconds_of(clock_us() - tap->start_us),
                  tapped->worker ? role_name(tapped->role) : "all");
    display_text(out, tapped->worker ? tapped->worker : "*");
    buffer_printf(out, " %s %s ", tapped->from_stage ? "->" : "<-", type_name(tapped->packed));
    struct error err;
    if (!json_from_msgpack(tapped->packed, tap->full ? 0 : ITEMS_SHOWN, out, &err))
        json_string(out, bytes_of(err.text));
    buffer_printf(out, "\n");
    return true;
}

enum exit_status tap_run(const struct joining *joining, const enum role *role, bool full)
{
    struct tap tap = {role, full, clock_us()};
    return watch_run(joining, &(struct viewer){"tap --pid", TOPIC_TAP, view, &tap});
}
