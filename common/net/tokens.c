#include "common/net/tokens.h"

#include <assert.h>

enum lead {
    LEAD_FIXMAP = 0x80,
    LEAD_FIXARRAY = 0x90,
    LEAD_FIXSTR = 0xa0,
    LEAD_NIL = 0xc0,
    LEAD_ARRAY_16 = 0xdc,
    LEAD_ARRAY_32 = 0xdd,
    LEAD_MAP_16 = 0xde,
    LEAD_MAP_32 = 0xdf,
};

/* These readers return the token's size in bytes, or 0 if it is malformed or cut short. */

static size_t read_header(struct bytes rest, bool is_map, size_t length_bytes,
                          msgpack_object *token)
{
    if (length_bytes >= rest.size)
        return 0;
    uint32_t length = length_bytes == 0 ? rest.data[0] & 0x0f : 0;
    for (size_t i = 1; i <= length_bytes; i++)
        length = length << 8 | rest.data[i];
    if (is_map)
        *token = (msgpack_object){MSGPACK_OBJECT_MAP, {.map = {.size = length}}};
    else
        *token = (msgpack_object){MSGPACK_OBJECT_ARRAY, {.array = {.size = length}}};
    return 1 + length_bytes;
}

/* Half of all tokens are keys, and short ones are not worth a call into the library. */
static size_t read_short_string(struct bytes rest, msgpack_object *token)
{
    const uint32_t size = rest.data[0] & 0x1f;
    *token = (msgpack_object){MSGPACK_OBJECT_STR, {.str = {size, (const char *)rest.data + 1}}};
    return size < rest.size ? 1 + size : 0;
}

static size_t read_scalar(struct bytes rest, msgpack_object *token)
{
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    size_t size = 0;
    const msgpack_unpack_return result =
        msgpack_unpack_next(&unpacked, (const char *)rest.data, rest.size, &size);
    *token = unpacked.data;
    msgpack_unpacked_destroy(&unpacked);

    /* The library's 32-bit sum wraps on the longest extension, and takes it for an empty one. */
    const bool wrapped = token->type == MSGPACK_OBJECT_EXT && token->via.ext.size > size;
    return result == MSGPACK_UNPACK_SUCCESS && !wrapped ? size : 0;
}

static size_t read_token(struct bytes rest, msgpack_object *token)
{
    if (rest.size == 0)
        return 0;
    const uint8_t lead = rest.data[0];
    switch (lead) {
    case LEAD_FIXSTR ... LEAD_NIL - 1:
        return read_short_string(rest, token);
    case LEAD_FIXMAP ... LEAD_FIXSTR - 1:
        return read_header(rest, lead < LEAD_FIXARRAY, 0, token);
    case LEAD_ARRAY_16:
    case LEAD_MAP_16:
        return read_header(rest, lead == LEAD_MAP_16, 2, token);
    case LEAD_ARRAY_32:
    case LEAD_MAP_32:
        return read_header(rest, lead == LEAD_MAP_32, 4, token);
    default:
        return read_scalar(rest, token);
    }
}

bool tokens_next(struct tokens *tokens, msgpack_object *token, struct error *err)
{
    assert(tokens->owed > 0);
    const size_t size = read_token(tokens->rest, token);
    if (size == 0)
        return error_set(err, "the message is cut short or is not msgpack");
    tokens->rest = (struct bytes){tokens->rest.data + size, tokens->rest.size - size};
    tokens->owed = tokens->owed - 1 + token_children(token);
    if (tokens->owed > tokens->rest.size)
        return error_set(err, "the message is cut short: %zu items cannot fit in %zu bytes",
                         tokens->owed, tokens->rest.size);
    return true;
}

bool tokens_skip(struct tokens *tokens, size_t count, struct error *err)
{
    assert(count <= tokens->owed);
    const size_t owed_after = tokens->owed - count;
    msgpack_object token;
    while (tokens->owed > owed_after)
        if (!tokens_next(tokens, &token, err))
            return false;
    return true;
}

bool tokens_finish(const struct tokens *tokens, struct error *err)
{
    assert(tokens->owed == 0);
    if (tokens->rest.size > 0)
        return error_set(err, "the message has trailing bytes: %zu", tokens->rest.size);
    return true;
}
