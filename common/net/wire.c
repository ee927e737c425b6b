/*
 * Packing, unpacking and copying are three walks over the same tables. Unpacking goes straight
 * from tokens to the struct, with no tree between, and recurses only as deep as the tables do:
 * what it does not know, it skips in a loop.
 */
#include "common/net/wire.h"

#include <assert.h>
#include <endian.h>
#include <inttypes.h>

#include "common/base/text.h"
#include "common/net/tokens.h"

#define SHOWN_NAME_BYTES 64

const struct wire_type wire_bool = {.kind = WIRE_KIND_BOOL, .size = sizeof(bool)};
const struct wire_type wire_u8 = {.kind = WIRE_KIND_UNSIGNED, .size = sizeof(uint8_t)};
const struct wire_type wire_u32 = {.kind = WIRE_KIND_UNSIGNED, .size = sizeof(uint32_t)};
const struct wire_type wire_u64 = {.kind = WIRE_KIND_UNSIGNED, .size = sizeof(uint64_t)};
const struct wire_type wire_i64 = {.kind = WIRE_KIND_SIGNED, .size = sizeof(int64_t)};
const struct wire_type wire_double = {.kind = WIRE_KIND_DOUBLE, .size = sizeof(double)};
const struct wire_type wire_u128 = {.kind = WIRE_KIND_U128, .size = sizeof(unsigned __int128)};
const struct wire_type wire_string = {.kind = WIRE_KIND_STRING, .size = sizeof(const char *)};
const struct wire_type wire_bytes = {.kind = WIRE_KIND_BYTES, .size = sizeof(struct bytes)};

struct array {
    const uint8_t *items;
    size_t count;
};

/* By memcpy, because the member's own pointer type is unknown here. */
static struct array load_array(const struct wire_field *field, const uint8_t *owner)
{
    struct array array;
    memcpy(&array.items, owner + field->offset, sizeof array.items);
    memcpy(&array.count, owner + field->count_offset, sizeof array.count);
    return array;
}

/* Points the field at `count` zeroed elements, and returns them. */
static uint8_t *make_array(const struct wire_field *field, uint8_t *owner, size_t count,
                           struct arena *arena)
{
    uint8_t *items = count > 0 ? arena_new(arena, count, field->size) : NULL;
    memcpy(owner + field->offset, &items, sizeof items);
    memcpy(owner + field->count_offset, &count, sizeof count);
    return items;
}

static const struct wire_field *field_at(const struct wire_type *type, size_t index)
{
    const struct wire_field *field = &type->fields[index];
    assert(field->size == field->type->size);
    return field;
}

static uint64_t load_unsigned(const void *value, size_t size)
{
    if (size == sizeof(uint8_t))
        return *(const uint8_t *)value;
    return size == sizeof(uint32_t) ? *(const uint32_t *)value : *(const uint64_t *)value;
}

const char *wire_enum_name(const struct wire_type *type, int value)
{
    assert(type->kind == WIRE_KIND_ENUM && value >= 0 && (size_t)value < type->count);
    return type->names[value];
}

static bool is_absent(const struct wire_field *field, const uint8_t *owner)
{
    static const uint8_t zeros[sizeof(unsigned __int128)];
    if (field->is_array)
        return load_array(field, owner).count == 0;
    const void *value = owner + field->offset;
    switch (field->type->kind) {
    case WIRE_KIND_UNSIGNED:
        return load_unsigned(value, field->size) == 0;
    case WIRE_KIND_BYTES:
        return ((const struct bytes *)value)->size == 0;
    case WIRE_KIND_STRUCT:
        for (size_t i = 0; i < field->type->count; i++)
            if (!is_absent(field_at(field->type, i), value))
                return false;
        return true;
    default:
        return memcmp(value, zeros, field->size) == 0;
    }
}

static bool is_utf8(struct bytes text)
{
    for (size_t at = 0, size; at < text.size; at += size) {
        const struct bytes rest = {text.data + at, text.size - at};
        size = rest.data[0] < 0x80 ? 1 : utf8_character_size(rest);
        if (size == 0)
            return false;
    }
    return true;
}

static void pack_text(msgpack_packer *packer, struct bytes text, bool as_str)
{
    assert(text.size <= UINT32_MAX);
    if (as_str) {
        msgpack_pack_str(packer, text.size);
        msgpack_pack_str_body(packer, text.data, text.size);
    } else {
        msgpack_pack_bin(packer, text.size);
        msgpack_pack_bin_body(packer, text.data, text.size);
    }
}

static void pack_string(msgpack_packer *packer, const char *string)
{
    if (string)
        pack_text(packer, bytes_of(string), is_utf8(bytes_of(string)));
    else
        msgpack_pack_nil(packer);
}

static void pack_u128(msgpack_packer *packer, unsigned __int128 number)
{
    const uint64_t halves[] = {htobe64((uint64_t)(number >> 64)), htobe64((uint64_t)number)};
    pack_text(packer, (struct bytes){(const uint8_t *)halves, sizeof halves}, false);
}

static void pack_value(msgpack_packer *packer, const struct wire_type *type, const void *value);

static void pack_struct(msgpack_packer *packer, const struct wire_type *type, const uint8_t *owner)
{
    size_t present = 0;
    for (size_t i = 0; i < type->count; i++)
        present += !is_absent(field_at(type, i), owner);
    msgpack_pack_map(packer, present);

    for (size_t i = 0; i < type->count; i++) {
        const struct wire_field *field = field_at(type, i);
        if (is_absent(field, owner))
            continue;
        pack_text(packer, field->name, true);
        struct array values = {owner + field->offset, 1};
        if (field->is_array) {
            values = load_array(field, owner);
            assert(values.count <= UINT32_MAX);
            msgpack_pack_array(packer, values.count);
        }
        for (size_t item = 0; item < values.count; item++)
            pack_value(packer, field->type, values.items + item * field->size);
    }
}

static void pack_value(msgpack_packer *packer, const struct wire_type *type, const void *value)
{
    switch (type->kind) {
    case WIRE_KIND_BOOL:
        (*(const bool *)value ? msgpack_pack_true : msgpack_pack_false)(packer);
        break;
    case WIRE_KIND_UNSIGNED:
        msgpack_pack_uint64(packer, load_unsigned(value, type->size));
        break;
    case WIRE_KIND_SIGNED:
        msgpack_pack_int64(packer, *(const int64_t *)value);
        break;
    case WIRE_KIND_DOUBLE:
        msgpack_pack_double(packer, *(const double *)value);
        break;
    case WIRE_KIND_U128:
        pack_u128(packer, *(const unsigned __int128 *)value);
        break;
    case WIRE_KIND_STRING:
        pack_string(packer, *(const char *const *)value);
        break;
    case WIRE_KIND_BYTES:
        pack_text(packer, *(const struct bytes *)value, false);
        break;
    case WIRE_KIND_ENUM:
        pack_string(packer, wire_enum_name(type, *(const int *)value));
        break;
    case WIRE_KIND_STRUCT:
        pack_struct(packer, type, value);
        break;
    }
}

static int append_packed(void *out, const char *data, size_t size)
{
    buffer_append(out, data, size);
    return 0;
}

void wire_pack(const struct wire_type *type, const void *object, struct buffer *out)
{
    msgpack_packer packer;
    msgpack_packer_init(&packer, out, append_packed);
    pack_value(&packer, type, object);
}

static bool unpack_unsigned(const msgpack_object *token, size_t size, void *value,
                            struct error *err)
{
    const uint64_t most = UINT64_MAX >> (64 - 8 * size);
    if (token->type != MSGPACK_OBJECT_POSITIVE_INTEGER || token->via.u64 > most)
        return error_set(err, "expected an integer from 0 to %" PRIu64, most);
    if (size == sizeof(uint8_t))
        *(uint8_t *)value = (uint8_t)token->via.u64;
    else if (size == sizeof(uint32_t))
        *(uint32_t *)value = (uint32_t)token->via.u64;
    else
        *(uint64_t *)value = token->via.u64;
    return true;
}

static bool unpack_signed(const msgpack_object *token, int64_t *value, struct error *err)
{
    if (token->type != MSGPACK_OBJECT_NEGATIVE_INTEGER &&
        (token->type != MSGPACK_OBJECT_POSITIVE_INTEGER || token->via.u64 > INT64_MAX))
        return error_set(err, "expected a signed integer of at most 64 bits");
    *value = token->via.i64;
    return true;
}

static bool unpack_double(const msgpack_object *token, double *value, struct error *err)
{
    if (token->type == MSGPACK_OBJECT_FLOAT32 || token->type == MSGPACK_OBJECT_FLOAT64)
        *value = token->via.f64;
    else if (token->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        *value = (double)token->via.u64;
    else if (token->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        *value = (double)token->via.i64;
    else
        return error_set(err, "expected a number");
    return true;
}

static bool unpack_u128(const msgpack_object *token, unsigned __int128 *value, struct error *err)
{
    uint64_t halves[2];
    if (token->type != MSGPACK_OBJECT_BIN || token->via.bin.size != sizeof halves)
        return error_set(err, "expected a bin of 16 bytes");
    memcpy(halves, token->via.bin.ptr, sizeof halves);
    *value = (unsigned __int128)be64toh(halves[0]) << 64 | be64toh(halves[1]);
    return true;
}

static bool unpack_string(const msgpack_object *token, struct arena *arena, const char **value,
                          struct error *err)
{
    if (!token_is_text(token))
        return error_set(err, "expected a string");
    const struct bytes text = arena_copy(arena, token_text(token));
    *value = (const char *)text.data;
    return strlen(*value) == text.size || error_set(err, "a string holds a NUL");
}

static bool unpack_enum(const msgpack_object *token, const struct wire_type *type, int *value,
                        struct error *err)
{
    if (!token_is_text(token))
        return error_set(err, "expected a name such as \"%s\"", type->names[0]);
    for (size_t i = 0; i < type->count; i++) {
        if (bytes_equal(token_text(token), bytes_of(type->names[i]))) {
            *value = (int)i;
            return true;
        }
    }
    struct buffer shown = {0};
    error_format(err, 0, "unknown name \"%s\"",
                 text_printable(&shown, bytes_prefix(token_text(token), SHOWN_NAME_BYTES)));
    buffer_free(&shown);
    return false;
}

static bool unpack_struct(struct tokens *tokens, size_t pairs, const struct wire_type *type,
                          struct arena *arena, uint8_t *owner, struct error *err);

/* Reads the value that starts with the token into zeroed memory. */
static bool unpack_value(struct tokens *tokens, const msgpack_object *token,
                         const struct wire_type *type, struct arena *arena, void *value,
                         struct error *err)
{
    switch (type->kind) {
    case WIRE_KIND_BOOL:
        if (token->type != MSGPACK_OBJECT_BOOLEAN)
            return error_set(err, "expected true or false");
        *(bool *)value = token->via.boolean;
        return true;
    case WIRE_KIND_UNSIGNED:
        return unpack_unsigned(token, type->size, value, err);
    case WIRE_KIND_SIGNED:
        return unpack_signed(token, value, err);
    case WIRE_KIND_DOUBLE:
        return unpack_double(token, value, err);
    case WIRE_KIND_U128:
        return unpack_u128(token, value, err);
    case WIRE_KIND_STRING:
        return unpack_string(token, arena, value, err);
    case WIRE_KIND_BYTES:
        if (!token_is_text(token))
            return error_set(err, "expected bytes");
        *(struct bytes *)value = arena_copy(arena, token_text(token));
        return true;
    case WIRE_KIND_ENUM:
        return unpack_enum(token, type, value, err);
    case WIRE_KIND_STRUCT:
        break;
    }
    if (token->type != MSGPACK_OBJECT_MAP)
        return error_set(err, "expected a map");
    return unpack_struct(tokens, token->via.map.size, type, arena, value, err);
}

static bool unpack_array(struct tokens *tokens, size_t count, const struct wire_field *field,
                         struct arena *arena, uint8_t *owner, struct error *err)
{
    uint8_t *items = make_array(field, owner, count, arena);
    for (size_t i = 0; i < count; i++) {
        msgpack_object token;
        if (!tokens_next(tokens, &token, err))
            return false;
        /* Nil is zero here too, except that nobody expects NULL in a list of strings. */
        if (token.type == MSGPACK_OBJECT_NIL && field->type->kind != WIRE_KIND_STRING)
            continue;
        if (!unpack_value(tokens, &token, field->type, arena, items + i * field->size, err))
            return error_set(err, "item %zu: %s", i, err->text);
    }
    return true;
}

static bool unpack_field(struct tokens *tokens, const struct wire_field *field, struct arena *arena,
                         uint8_t *owner, struct error *err)
{
    msgpack_object token;
    if (!tokens_next(tokens, &token, err))
        return false;
    if (token.type == MSGPACK_OBJECT_NIL)
        return true;
    if (!field->is_array)
        return unpack_value(tokens, &token, field->type, arena, owner + field->offset, err);
    if (token.type != MSGPACK_OBJECT_ARRAY)
        return error_set(err, "expected an array");
    return unpack_array(tokens, token.via.array.size, field, arena, owner, err);
}

/* Keys mostly come in the table's order, so the search starts at *next, after the last match. */
static const struct wire_field *find_field(const struct wire_type *type, struct bytes name,
                                           size_t *next)
{
    for (size_t tried = 0; tried < type->count; tried++) {
        const struct wire_field *field = field_at(type, *next);
        *next = *next + 1 < type->count ? *next + 1 : 0;
        if (bytes_equal(field->name, name))
            return field;
    }
    return NULL;
}

static bool unpack_struct(struct tokens *tokens, size_t pairs, const struct wire_type *type,
                          struct arena *arena, uint8_t *owner, struct error *err)
{
    size_t next = 0;
    for (size_t i = 0; i < pairs; i++) {
        msgpack_object key;
        if (!tokens_next(tokens, &key, err))
            return false;
        const struct wire_field *field =
            token_is_text(&key) ? find_field(type, token_text(&key), &next) : NULL;
        if (!field && !tokens_skip(tokens, token_children(&key) + 1, err))
            return false;
        if (field && !unpack_field(tokens, field, arena, owner, err))
            return error_set(err, "%s: %s", (const char *)field->name.data, err->text);
    }
    return true;
}

bool wire_unpack(const struct wire_type *type, struct bytes packed, struct arena *arena,
                 void *object, struct error *err)
{
    memset(object, 0, type->size);
    struct tokens tokens = tokens_of(packed);
    msgpack_object token;
    if (tokens_next(&tokens, &token, err) &&
        unpack_value(&tokens, &token, type, arena, object, err) && tokens_finish(&tokens, err))
        return true;
    memset(object, 0, type->size);
    return false;
}

static void adopt_value(const struct wire_type *type, void *value, struct arena *arena);

static void adopt_array(const struct wire_field *field, uint8_t *owner, struct arena *arena)
{
    const struct array original = load_array(field, owner);
    uint8_t *items = make_array(field, owner, original.count, arena);
    for (size_t i = 0; i < original.count; i++)
        wire_copy(field->type, original.items + i * field->size, arena, items + i * field->size);
}

/* Replaces whatever the value points to with a copy in the arena. */
static void adopt_value(const struct wire_type *type, void *value, struct arena *arena)
{
    if (type->kind == WIRE_KIND_STRING) {
        const char **string = value;
        if (*string)
            *string = (const char *)arena_copy(arena, bytes_of(*string)).data;
    } else if (type->kind == WIRE_KIND_BYTES) {
        struct bytes *bytes = value;
        *bytes = bytes->size > 0 ? arena_copy(arena, *bytes) : (struct bytes){0};
    } else if (type->kind == WIRE_KIND_STRUCT) {
        for (size_t i = 0; i < type->count; i++) {
            const struct wire_field *field = field_at(type, i);
            if (field->is_array)
                adopt_array(field, value, arena);
            else
                adopt_value(field->type, (uint8_t *)value + field->offset, arena);
        }
    }
}

void wire_copy(const struct wire_type *type, const void *object, struct arena *arena, void *copy)
{
    memmove(copy, object, type->size);
    adopt_value(type, copy, arena);
}
