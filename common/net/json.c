#include "common/net/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "common/net/tokens.h"

#define MOST_DEPTH 32

static void put(struct buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text));
    *buffer_reserve(out, 1) = '\0';
}

static uint32_t code_point(const uint8_t *character, size_t size)
{
    uint32_t point = size == 1 ? character[0] : character[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++)
        point = point << 6 | (character[i] & 0x3f);
    return point;
}

/* Controls, HTML's markup, and the separators and overrides that rearrange a line. */
static bool is_unsafe(uint32_t point)
{
    return point < 0x20 || (point >= 0x7f && point < 0xa0) || point == '<' || point == '>' ||
           point == '&' || (point >= 0x2028 && point <= 0x202e) ||
           (point >= 0x2066 && point <= 0x2069);
}

static void put_character(struct buffer *out, const uint8_t *character, size_t size)
{
    const uint32_t point = code_point(character, size);
    if (point == '"' || point == '\\')
        put(out, point == '"' ? "\\\"" : "\\\\");
    else if (point == '\t' || point == '\n')
        put(out, point == '\t' ? "\\t" : "\\n");
    else if (is_unsafe(point))
        buffer_printf(out, "\\u%04" PRIx32, point);
    else
        buffer_append(out, character, size);
}

/* Shows the whole characters that start within the first most_bytes. */
static void put_string(struct buffer *out, struct bytes text, size_t most_bytes)
{
    put(out, "\"");
    size_t at = 0;
    while (at < min_u64(text.size, most_bytes)) {
        const size_t size = utf8_character_size((struct bytes){text.data + at, text.size - at});
        if (size > 0)
            put_character(out, text.data + at, size);
        else
            buffer_printf(out, "\\\\x%02x", text.data[at]);
        at += max_u64(size, 1);
    }
    if (at < text.size)
        buffer_printf(out, "... (%zu more)", text.size - at);
    put(out, "\"");
}

void json_string(struct buffer *out, struct bytes text)
{
    put_string(out, text, SIZE_MAX);
}

/* Fifteen digits spare 0.1 its tail of noise; seventeen always give the same number back. */
static void put_double(struct buffer *out, double number)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.15g", number);
    if (strtod(digits, NULL) != number)
        snprintf(digits, sizeof digits, "%.17g", number);
    put(out, digits);
}

static bool is_float(const msgpack_object *token)
{
    return token->type == MSGPACK_OBJECT_FLOAT32 || token->type == MSGPACK_OBJECT_FLOAT64;
}

/* Any token but text, in words that need no escapes. An array or map is only named. */
static void put_word(struct buffer *out, const msgpack_object *token, bool is_key)
{
    const bool quoted = is_key || token->type == MSGPACK_OBJECT_EXT ||
                        (is_float(token) && !isfinite(token->via.f64));
    put(out, quoted ? "\"" : "");
    if (token->type == MSGPACK_OBJECT_NIL)
        put(out, "null");
    else if (token->type == MSGPACK_OBJECT_BOOLEAN)
        put(out, token->via.boolean ? "true" : "false");
    else if (token->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        buffer_printf(out, "%" PRIu64, token->via.u64);
    else if (token->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        buffer_printf(out, "%" PRId64, token->via.i64);
    else if (is_float(token))
        put_double(out, token->via.f64);
    else if (token->type == MSGPACK_OBJECT_EXT)
        buffer_printf(out, "(extension %d)", token->via.ext.type);
    else
        put(out, token->type == MSGPACK_OBJECT_MAP ? "(map)" : "(array)");
    put(out, quoted ? "\"" : "");
}

static bool put_key(struct tokens *tokens, struct buffer *out, struct error *err)
{
    msgpack_object key;
    if (!tokens_next(tokens, &key, err))
        return false;
    if (token_is_text(&key))
        json_string(out, token_text(&key));
    else
        put_word(out, &key, true);
    put(out, ":");
    return tokens_skip(tokens, token_children(&key), err);
}

static bool put_value(struct tokens *tokens, size_t most_items, unsigned depth, struct buffer *out,
                      struct error *err)
{
    msgpack_object token;
    if (!tokens_next(tokens, &token, err))
        return false;
    const bool is_map = token.type == MSGPACK_OBJECT_MAP;
    if (!is_map && token.type != MSGPACK_OBJECT_ARRAY) {
        if (token_is_text(&token))
            put_string(out, token_text(&token), most_items);
        else
            put_word(out, &token, false);
        return true;
    }
    if (depth == MOST_DEPTH)
        return error_set(err, "the message nests more than %d deep", MOST_DEPTH);

    const size_t count = is_map ? token.via.map.size : token.via.array.size;
    const size_t shown = is_map ? count : min_u64(count, most_items);
    put(out, is_map ? "{" : "[");
    for (size_t i = 0; i < shown; i++) {
        put(out, i > 0 ? "," : "");
        if ((is_map && !put_key(tokens, out, err)) ||
            !put_value(tokens, most_items, depth + 1, out, err))
            return false;
    }
    if (shown < count)
        buffer_printf(out, ",\"... (%zu more)\"", count - shown);
    put(out, is_map ? "}" : "]");
    return tokens_skip(tokens, count - shown, err);
}

bool json_from_msgpack(struct bytes packed, size_t most_items, struct buffer *out,
                       struct error *err)
{
    const size_t size_before = out->size;
    struct tokens tokens = tokens_of(packed);
    if (put_value(&tokens, most_items > 0 ? most_items : SIZE_MAX, 0, out, err) &&
        tokens_finish(&tokens, err))
        return true;
    out->size = size_before;
    put(out, "");
    return false;
}
