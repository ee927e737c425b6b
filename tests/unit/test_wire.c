#include "common/base/random.h"
#include "common/net/json.h"
#include "common/net/wire.h"
#include "tests/unit/suite.h"

#include <stdlib.h>

#define LITERAL(text)                             \
    {                                             \
        (const uint8_t *)(text), sizeof(text) - 1 \
    }

enum color {
    RED,
    GREEN,
    BLUE,
};

struct part {
    enum color color;
    const char *path;
    const uint32_t *hosts;
    size_t host_count;
};

struct whole {
    bool flag;
    uint8_t small;
    uint32_t medium;
    uint64_t large;
    int64_t offset;
    double ratio;
    unsigned __int128 sum;
    struct bytes key;
    struct part first;
    struct part *parts;
    size_t part_count;
    const char *const *names;
    size_t name_count;
    struct {
        uint64_t end;
    } range;
};

static WIRE_ENUM(color_wire, "red", "green", "blue");
static WIRE_STRUCT(part_wire, struct part, WIRE_NESTED(struct part, color, color_wire),
                   WIRE_FIELD(struct part, path),
                   WIRE_ARRAY(struct part, hosts, host_count, wire_u32));
static WIRE_STRUCT(whole_wire, struct whole, WIRE_FIELD(struct whole, flag),
                   WIRE_FIELD(struct whole, small), WIRE_FIELD(struct whole, medium),
                   WIRE_FIELD(struct whole, large), WIRE_FIELD(struct whole, offset),
                   WIRE_FIELD(struct whole, ratio), WIRE_FIELD(struct whole, sum),
                   WIRE_FIELD(struct whole, key), WIRE_NESTED(struct whole, first, part_wire),
                   WIRE_ARRAY(struct whole, parts, part_count, part_wire),
                   WIRE_ARRAY(struct whole, names, name_count, wire_string),
                   WIRE_INLINE(struct whole, range.end, "end"));

/* Of any width, and often zero. */
static uint64_t any_number(struct random *random)
{
    const uint64_t bits = random_next(random);
    return bits % 4 == 0 ? 0 : random_next(random) >> (bits >> 58);
}

static const char *any_string(struct random *random, struct arena *arena)
{
    const size_t size = random_below(random, random_below(random, 8) ? 4 : 300);
    char *text = arena_new(arena, size + 1, 1);
    for (size_t i = 0; i < size; i++)
        text[i] = (char)(1 + random_below(random, 160));
    return text;
}

static struct part any_part(struct random *random, struct arena *arena)
{
    const size_t count = random_below(random, 2) ? random_below(random, 20) : 0;
    uint32_t *hosts = arena_new(arena, count, sizeof *hosts);
    for (size_t i = 0; i < count; i++)
        hosts[i] = (uint32_t)any_number(random);
    const char *path = random_below(random, 2) ? any_string(random, arena) : NULL;
    return (struct part){(enum color)random_below(random, 3), path, hosts, count};
}

static struct whole any_whole(uint64_t seed, struct arena *arena)
{
    struct random random = {seed};
    struct whole whole = {.flag = random_below(&random, 2)};
    whole.small = (uint8_t)any_number(&random);
    whole.medium = (uint32_t)any_number(&random);
    whole.large = any_number(&random);
    whole.offset = (int64_t)(any_number(&random) ^ -random_below(&random, 2));
    whole.ratio = (double)any_number(&random) / 7;
    whole.sum = (unsigned __int128)any_number(&random) << 64;
    whole.sum |= any_number(&random);
    whole.key = bytes_of(any_string(&random, arena));
    whole.first = any_part(&random, arena);
    whole.part_count = random_below(&random, 4);
    whole.parts = arena_new(arena, whole.part_count, sizeof *whole.parts);
    for (size_t i = 0; i < whole.part_count; i++)
        whole.parts[i] = any_part(&random, arena);
    whole.name_count = random_below(&random, 3);
    const char **names = arena_new(arena, whole.name_count, sizeof *names);
    for (size_t i = 0; i < whole.name_count; i++)
        names[i] = any_string(&random, arena);
    whole.names = names;
    whole.range.end = any_number(&random);
    return whole;
}

static bool same_part(const struct part *a, const struct part *b)
{
    bool same = a->color == b->color && a->host_count == b->host_count &&
                (a->path && b->path ? strcmp(a->path, b->path) == 0 : a->path == b->path);
    for (size_t i = 0; same && i < a->host_count; i++)
        same = a->hosts[i] == b->hosts[i];
    return same;
}

static bool same_whole(const struct whole *a, const struct whole *b)
{
    bool same = a->flag == b->flag && a->small == b->small && a->medium == b->medium &&
                a->large == b->large && a->offset == b->offset && a->ratio == b->ratio &&
                a->sum == b->sum && bytes_equal(a->key, b->key) &&
                same_part(&a->first, &b->first) && a->part_count == b->part_count &&
                a->name_count == b->name_count && a->range.end == b->range.end;
    for (size_t i = 0; same && i < a->part_count; i++)
        same = same_part(&a->parts[i], &b->parts[i]);
    for (size_t i = 0; same && i < a->name_count; i++)
        same = strcmp(a->names[i], b->names[i]) == 0;
    return same;
}

START_TEST(unpacked_and_copied_objects_equal_and_outlive_their_source)
{
    for (uint64_t seed = 0; seed < 2000; seed++) {
        struct arena source = {0}, kept = {0};
        struct buffer packed = {0};
        struct error err;
        struct whole original = any_whole(seed, &source), unpacked, copy;
        wire_pack(&whole_wire, &original, &packed);
        if (!wire_unpack(&whole_wire, buffer_bytes(&packed), &kept, &unpacked, &err))
            ck_abort_msg("seed %d: %s", (int)seed, err.text);
        wire_copy(&whole_wire, &original, &kept, &copy);
        buffer_free(&packed);
        arena_free(&source);

        original = any_whole(seed, &kept);
        if (!same_whole(&original, &unpacked) || !same_whole(&original, &copy))
            ck_abort_msg("seed %d: changed on the way", (int)seed);
        arena_free(&kept);
    }
}
END_TEST

START_TEST(the_bytes_are_as_documented)
{
    static const struct {
        struct whole whole;
        struct bytes packed;
    } cases[] = {
        {{.key = LITERAL("")}, LITERAL("\x80")},
        {{.medium = 256, .offset = -1}, LITERAL("\x82\xa6medium\xcd\1\0\xa6offset\xff")},
        {{.sum = (unsigned __int128)1 << 120 | 2},
         LITERAL("\x81\xa3sum\xc4\x10\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\2")},
        {{.key = LITERAL("k\0")}, LITERAL("\x81\xa3key\xc4\2k\0")},
        {{.first.color = GREEN}, LITERAL("\x81\245first\x81\245color\xa5green")},
        {{.first.path = ""}, LITERAL("\x81\245first\x81\xa4path\xa0")},
        {{.first.path = "\xc3\xa9"}, LITERAL("\x81\245first\x81\xa4path\xa2\xc3\xa9")},
        {{.first.path = "\xe9"}, LITERAL("\x81\245first\x81\xa4path\xc4\1\xe9")},
        {{.range.end = 1}, LITERAL("\x81\243end\1")},
    };
    struct buffer packed = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        packed.size = 0;
        wire_pack(&whole_wire, &cases[i].whole, &packed);
        ck_assert_msg(bytes_equal(buffer_bytes(&packed), cases[i].packed), "case %zu", i);
    }
    ck_assert_str_eq(wire_enum_name(&color_wire, BLUE), "blue");
    buffer_free(&packed);
}
END_TEST

START_TEST(other_writers_are_understood)
{
    const struct bytes packed = LITERAL("\xde\0\6\xa3new\x92\x81\1\2\x90\x91\1\2\xa5large\xc0"
                                        "\xa5ratio\3\xa3key\xa1k\xa5small\xd1\0\7");
    struct arena arena = {0};
    struct error err;
    struct whole whole = {.large = 1, .flag = true};
    ck_assert_msg(wire_unpack(&whole_wire, packed, &arena, &whole, &err), "%s", err.text);
    ck_assert(same_whole(&whole, &(struct whole){.ratio = 3, .key = bytes_of("k"), .small = 7}));
    arena_free(&arena);
}
END_TEST

START_TEST(bad_messages_are_refused_with_the_cause)
{
    static const struct {
        struct bytes packed;
        const char *cause;
    } cases[] = {
        {LITERAL(""), "cut short"},
        {LITERAL("\xc1"), "not msgpack"},
        {LITERAL("\x90"), "expected a map"},
        {LITERAL("\x80\0"), "trailing"},
        {LITERAL("\x81\244flag\1"), "flag: expected true or false"},
        {LITERAL("\x81\xa5small\xcd\1\0"), "small: expected an integer from 0 to 255"},
        {LITERAL("\x81\xa6medium\xcf\0\0\0\1\0\0\0\0"), "0 to 4294967295"},
        {LITERAL("\x81\xa5large\xff"), "large: expected an integer"},
        {LITERAL("\x81\xa6offset\xcf\x80\0\0\0\0\0\0\0"), "offset: expected a signed"},
        {LITERAL("\x81\xa3sum\xc4\1\1"), "16 bytes"},
        {LITERAL("\x81\245first\x81\245color\xa2\x1bx"), "first: color: unknown name \"\\x1bx\""},
        {LITERAL("\x81\245first\x81\xa4path\xa2x\0"), "NUL"},
        {LITERAL("\x81\xa5names\x92\xa0\xc0"), "names: item 1: expected a string"},
        {LITERAL("\x81\xa5parts\x80"), "expected an array"},
        {LITERAL("\x81\xa1x\xc9\xff\xff\xff\xff\0"), "not msgpack"},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        struct whole whole;
        ck_assert_msg(!wire_unpack(&whole_wire, cases[i].packed, &arena, &whole, &err), "%zu", i);
        ck_assert_msg(strstr(err.text, cases[i].cause), "case %zu: %s", i, err.text);
        ck_assert(same_whole(&whole, &(struct whole){0}));
    }
    arena_free(&arena);
}
END_TEST

START_TEST(claimed_lengths_allocate_nothing)
{
    static const struct bytes claims[] = {
        LITERAL("\xdf\xff\xff\xff\xff"),
        LITERAL("\x81\xa5parts\xdd\xff\xff\xff\xff\x80"),
        LITERAL("\x82\xa5parts\x92\x80\x80"),
        LITERAL("\x81\xa3key\xc6\xff\xff\xff\xffk"),
    };
    for (size_t i = 0; i < COUNT_OF(claims); i++) {
        struct arena arena = {0};
        struct error err;
        struct whole whole;
        ck_assert(!wire_unpack(&whole_wire, claims[i], &arena, &whole, &err));
        ck_assert_ptr_null(arena.chunks);
    }
}
END_TEST

START_TEST(deep_nesting_under_an_unknown_key_needs_no_stack)
{
    struct buffer packed = {0};
    buffer_append(&packed, "\x81\xa1x", 3);
    for (size_t i = 0; i < 300000; i++)
        buffer_append(&packed, "\x91", 1);
    buffer_append(&packed, "\xc0", 1);
    struct arena arena = {0};
    struct error err;
    struct whole whole;
    ck_assert(wire_unpack(&whole_wire, buffer_bytes(&packed), &arena, &whole, &err));
    buffer_free(&packed);
}
END_TEST

START_TEST(damaged_messages_are_refused_or_are_valid_msgpack)
{
    struct random random = {1};
    for (uint64_t seed = 0; seed < 10000; seed++) {
        struct arena arena = {0};
        struct buffer packed = {0}, json = {0};
        struct whole whole = any_whole(seed, &arena);
        wire_pack(&whole_wire, &whole, &packed);

        /* In a block of its exact size, so that a sanitizer sees any read past the end. */
        const bool cut = seed % 4 == 0;
        const size_t size = cut ? random_below(&random, packed.size) : packed.size;
        uint8_t *damaged = memcpy(memory_new(size, 1), packed.data, size);
        if (!cut) {
            const size_t at = random_below(&random, size);
            damaged[at] = (uint8_t)random_next(&random);
        }
        struct error err;
        const struct bytes message = {damaged, size};
        const bool valid = json_from_msgpack(message, seed % 3, &json, &err);
        const bool accepted = wire_unpack(&whole_wire, message, &arena, &whole, &err);
        if ((accepted && !valid) || (cut && valid))
            ck_abort_msg("seed %d", (int)seed);
        free(damaged);
        buffer_free(&json);
        buffer_free(&packed);
        arena_free(&arena);
    }
}
END_TEST

SUITE("wire", unpacked_and_copied_objects_equal_and_outlive_their_source,
      the_bytes_are_as_documented, other_writers_are_understood,
      bad_messages_are_refused_with_the_cause, claimed_lengths_allocate_nothing,
      deep_nesting_under_an_unknown_key_needs_no_stack,
      damaged_messages_are_refused_or_are_valid_msgpack)
