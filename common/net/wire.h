/*
 * wire - C structs to msgpack maps and back, driven by one table per struct.
 *
 *     WIRE_ENUM(role_wire, "splitter", "sampler");
 *     WIRE_STRUCT(extent_wire, struct extent,
 *                 WIRE_FIELD(struct extent, offset),
 *                 WIRE_NESTED(struct extent, role, role_wire),
 *                 WIRE_ARRAY(struct extent, holders, holder_count, wire_u32));
 *
 * Each defines a const struct wire_type, and may follow `static`. A type must not contain itself.
 *
 *     in C                                  on the wire                    also accepted
 *     bool                                  boolean
 *     uint8_t, uint32_t, uint64_t, int64_t  integer
 *     double                                float 64                       float 32, integer
 *     unsigned __int128                     bin of 16 bytes, big-endian
 *     const char *                          str if UTF-8, otherwise bin    either, without NUL
 *     struct bytes                          bin                            str
 *     enum                                  its name, as a str
 *     struct                                map, keyed by member name
 *
 * Absent, nil and zero all mean the same, and unknown keys are ignored, so a field can be added
 * without breaking older peers. The zero of a string is NULL: "" travels, and arrives as "".
 */
#ifndef TERAPIPE_WIRE_H
#define TERAPIPE_WIRE_H

#include "common/base/error.h"
#include "common/base/memory.h"

enum wire_kind {
    WIRE_KIND_BOOL,
    WIRE_KIND_UNSIGNED,
    WIRE_KIND_SIGNED,
    WIRE_KIND_DOUBLE,
    WIRE_KIND_U128,
    WIRE_KIND_STRING,
    WIRE_KIND_BYTES,
    WIRE_KIND_ENUM,
    WIRE_KIND_STRUCT,
};

struct wire_field {
    struct bytes name;
    const struct wire_type *type; /* of the member, or of an array's elements */
    size_t size;                  /* likewise; catches a table that names the wrong type */
    size_t offset;
    bool is_array;
    size_t count_offset;
};

struct wire_type {
    enum wire_kind kind;
    size_t size;
    size_t count; /* of names or fields */
    const char *const *names;
    const struct wire_field *fields;
};

extern const struct wire_type wire_bool, wire_u8, wire_u32, wire_u64, wire_i64, wire_double,
    wire_u128, wire_string, wire_bytes;

/* The names of an int-sized enum's values, from 0. */
#define WIRE_ENUM(wire, ...)                                                       \
    const struct wire_type wire = {.kind = WIRE_KIND_ENUM,                         \
                                   .size = sizeof(int),                            \
                                   .count = WIRE_COUNT(const char *, __VA_ARGS__), \
                                   .names = (const char *const[]){__VA_ARGS__}}

#define WIRE_STRUCT(wire, owner, ...)                                                   \
    const struct wire_type wire = {.kind = WIRE_KIND_STRUCT,                            \
                                   .size = sizeof(owner),                               \
                                   .count = WIRE_COUNT(struct wire_field, __VA_ARGS__), \
                                   .fields = (const struct wire_field[]){__VA_ARGS__}}

/* A member of one of the plain types above. */
#define WIRE_FIELD(owner, member) WIRE_INLINE(owner, member, #member)

/* The same under a key of your choice, so that `member` can be a path such as range.first. */
#define WIRE_INLINE(owner, member, key) \
    WIRE_VALUE(owner, member, key, WIRE_TYPE_OF(WIRE_MEMBER(owner, member)))

/* An enum or a struct, held by value. */
#define WIRE_NESTED(owner, member, wire) WIRE_VALUE(owner, member, #member, &(wire))

/* A pointer to elements of any wire type, and the size_t that counts them. */
#define WIRE_ARRAY(owner, member, counter, wire) \
    WIRE_ITEMS(owner, member, counter, #member, &(wire))

/* Appends to out, leaving out fields that are zero or empty. Equal objects give equal bytes. */
void wire_pack(const struct wire_type *type, const void *object, struct buffer *out);

/*
 * Fills *object, with its strings, bytes and arrays in the arena. Refuses wrong types, numbers out
 * of range, unknown enum names, nil in an array of strings, and missing or trailing bytes; *object
 * is then zero. Any input is safe: at most one array element is allocated for each of its bytes.
 */
bool wire_unpack(const struct wire_type *type, struct bytes packed, struct arena *arena,
                 void *object, struct error *err);

/* Copies the object, and all that its table reaches into the arena. `copy` may be `object`. */
void wire_copy(const struct wire_type *type, const void *object, struct arena *arena, void *copy);

/* The value must be one of the enum's. */
const char *wire_enum_name(const struct wire_type *type, int value);

/* The rest serves the macros above. */

/* clang-format off */
#define WIRE_COUNT(item, ...) (sizeof((item[]){__VA_ARGS__}) / sizeof(item))
#define WIRE_MEMBER(owner, member) (((owner *)0)->member)
#define WIRE_KEY(key) {(const uint8_t *)(key), sizeof(key) - 1}
#define WIRE_VALUE(owner, member, key, wire)                                                   \
    {.name = WIRE_KEY(key), .type = (wire), .size = sizeof(typeof(WIRE_MEMBER(owner, member))), \
     .offset = offsetof(owner, member)}
#define WIRE_ITEMS(owner, member, counter, key, wire)                                            \
    {.name = WIRE_KEY(key), .type = (wire), .size = sizeof(typeof(*WIRE_MEMBER(owner, member))), \
     .offset = offsetof(owner, member), .is_array = true,                                        \
     .count_offset = _Generic(WIRE_MEMBER(owner, counter), size_t: offsetof(owner, counter))}
#define WIRE_TYPE_OF(value)             \
    _Generic((value),                   \
        bool: &wire_bool,               \
        uint8_t: &wire_u8,              \
        uint32_t: &wire_u32,            \
        uint64_t: &wire_u64,            \
        int64_t: &wire_i64,             \
        double: &wire_double,           \
        unsigned __int128: &wire_u128,  \
        const char *: &wire_string,     \
        struct bytes: &wire_bytes)
/* clang-format on */

#endif
