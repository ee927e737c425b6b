/* Any message, as it comes off a socket and as `tap` shows it. */
#include "common/net/json.h"
#include "common/protocol/message.h"
#include "tests/fuzz/fuzz.h"

void fuzz(struct bytes input, struct arena *arena)
{
    struct buffer json = {0};
    struct error err;
    json_from_msgpack(input, input.size % 8, &json, &err);
    for (size_t i = 0; i < json.size; i++)
        assert(json.data[i] >= ' ');
    buffer_free(&json);

    struct message message;
    if (!message_unpack(input, arena, &message, &err))
        return;
    struct buffer first = {0}, second = {0};
    wire_pack(&message_wire, &message, &first);
    const bool accepted = message_unpack(buffer_bytes(&first), arena, &message, &err);
    wire_copy(&message_wire, &message, arena, &message);
    wire_pack(&message_wire, &message, &second);
    assert(accepted && bytes_equal(buffer_bytes(&first), buffer_bytes(&second)));
    buffer_free(&first);
    buffer_free(&second);
}
