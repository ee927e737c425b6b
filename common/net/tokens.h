/*
 * tokens - reads untrusted msgpack one item at a time, allocating nothing.
 *
 * msgpack-c builds a tree, and reserves an array or map from the length that it claims. So it is
 * shown only scalars here. An array or map arrives as a bare header, whose length has been checked
 * against the bytes that remain, and its items follow as tokens of their own.
 */
#ifndef TERAPIPE_TOKENS_H
#define TERAPIPE_TOKENS_H

#include <msgpack.h>

#include "common/base/bytes.h"
#include "common/base/error.h"

struct tokens {
    struct bytes rest;
    size_t owed; /* items announced and not yet read; each needs at least a byte of the rest */
};

/* The message must hold exactly one value. */
static inline struct tokens tokens_of(struct bytes packed)
{
    return (struct tokens){packed, 1};
}

/* Strings point into the message. Of an array or map, only the size is set. */
bool tokens_next(struct tokens *tokens, msgpack_object *token, struct error *err);

/* Passes over that many whole values. */
bool tokens_skip(struct tokens *tokens, size_t count, struct error *err);

/* Refuses bytes after the value. */
bool tokens_finish(const struct tokens *tokens, struct error *err);

/* How many values lie directly inside the token, counting a map's keys. */
static inline size_t token_children(const msgpack_object *token)
{
    if (token->type == MSGPACK_OBJECT_MAP)
        return 2 * (size_t)token->via.map.size;
    return token->type == MSGPACK_OBJECT_ARRAY ? token->via.array.size : 0;
}

static inline bool token_is_text(const msgpack_object *token)
{
    return token->type == MSGPACK_OBJECT_STR || token->type == MSGPACK_OBJECT_BIN;
}

/* The content of a str or bin. */
static inline struct bytes token_text(const msgpack_object *token)
{
    if (token->type == MSGPACK_OBJECT_STR)
        return (struct bytes){(const uint8_t *)token->via.str.ptr, token->via.str.size};
    return (struct bytes){(const uint8_t *)token->via.bin.ptr, token->via.bin.size};
}

#endif
