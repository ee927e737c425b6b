#include "tests/unit/sandbox.h"

static void mark_travelling(const struct wire_type *type, uint8_t *object)
{
    if (type->kind != WIRE_KIND_STRUCT) {
        memset(object, 0xff, type->size);
        return;
    }
    for (const struct wire_field *field = type->fields; field < type->fields + type->count;
         field++) {
        if (field->is_array) {
            memset(object + field->offset, 0xff, sizeof(void *));
            memset(object + field->count_offset, 0xff, sizeof(size_t));
        } else {
            mark_travelling(field->type, object + field->offset);
        }
    }
}

/* The type of the elements of the first array of this name. */
static const struct wire_type *elements_of(const struct wire_type *type, const char *name)
{
    const struct wire_type *found = NULL;
    for (size_t i = 0; type->kind == WIRE_KIND_STRUCT && i < type->count && !found; i++) {
        const struct wire_field *field = &type->fields[i];
        found = field->is_array && bytes_equal(field->name, bytes_of(name)) && field->type->fields
                    ? field->type
                    : elements_of(field->type, name);
    }
    return found;
}

static void assert_covers(const struct wire_type *type, const char *name, const uint8_t *members,
                          size_t size)
{
    uint8_t travelling[sizeof(struct message)] = {0};
    ck_assert_msg(type && type->size == size, "%s has no table", name);
    mark_travelling(type, travelling);
    for (size_t i = 0; i < size; i++)
        if (members[i] && !travelling[i])
            ck_abort_msg("the member at byte %zu of %s is not in its table", i, name);
}

/* Only GCC can tell members from padding. */
#if __has_builtin(__builtin_clear_padding)
#define clear_padding __builtin_clear_padding
#else
#define clear_padding(object) memset(object, 0, sizeof *(object))
#endif

#define ASSERT_COVERS(wire, type)                                            \
    do {                                                                     \
        type object;                                                         \
        memset(&object, 0xff, sizeof object);                                \
        clear_padding(&object);                                              \
        assert_covers(wire, #type, (const uint8_t *)&object, sizeof object); \
    } while (0)

START_TEST(every_member_of_every_struct_is_in_a_table)
{
    ASSERT_COVERS(&message_wire, struct message);
    ASSERT_COVERS(&split_wire, struct split);
    ASSERT_COVERS(&run_set_wire, struct run_set);
    ASSERT_COVERS(elements_of(&job_wire, "keys"), struct key);
    ASSERT_COVERS(elements_of(&job_wire, "sites"), struct site);
    ASSERT_COVERS(elements_of(&task_wire, "accounts"), struct account);
    ASSERT_COVERS(elements_of(&task_wire, "extras"), struct named_file);
    ASSERT_COVERS(elements_of(&receipt_wire, "listed"), struct listed);
    ASSERT_COVERS(elements_of(&receipt_wire, "members"), struct member_run);
    ASSERT_COVERS(elements_of(&receipt_wire, "headers"), struct header);
    ASSERT_COVERS(elements_of(&receipt_wire, "boundaries"), struct boundary);
    ASSERT_COVERS(elements_of(&snapshot_wire, "workers"), struct worker_view);
}
END_TEST

START_TEST(names_end_where_their_enums_do)
{
    ck_assert_str_eq(role_name(ROLE_PORTER), "porter");
    ck_assert_str_eq(task_kind_name(TASK_DELIVER), "deliver");
    ck_assert_str_eq(wire_enum_name(&message_type_wire, MESSAGE_TAPPED), "tapped");
    ck_assert_str_eq(wire_enum_name(&job_kind_wire, JOB_GENERATE), "generate");
    ck_assert_str_eq(wire_enum_name(&event_kind_wire, EVENT_ENDED), "ended");
    ck_assert_uint_eq(phase_wire.count, PHASE_COUNT);
    enum role role;
    ck_assert(stage_named("broker", &role) && role == ROLE_BROKER && !stage_named("porter", &role));
}
END_TEST

static void fill(const struct wire_type *type, uint8_t *object, struct random *random,
                 struct arena *arena);

static void fill_field(const struct wire_field *field, uint8_t *object, struct random *random,
                       struct arena *arena)
{
    const size_t count = field->is_array ? random_below(random, 3) : 1;
    uint8_t *items = object + field->offset;
    if (field->is_array) {
        items = arena_new(arena, count, field->size);
        memcpy(object + field->offset, &items, sizeof items);
        memcpy(object + field->count_offset, &count, sizeof count);
    }
    for (size_t i = 0; i < count; i++)
        fill(field->type, items + i * field->size, random, arena);
}

static void fill(const struct wire_type *type, uint8_t *object, struct random *random,
                 struct arena *arena)
{
    const struct bytes noise = random_bytes(random, 16 + random_below(random, 30), arena);
    switch (type->kind) {
    case WIRE_KIND_STRUCT:
        for (size_t i = 0; i < type->count; i++)
            fill_field(&type->fields[i], object, random, arena);
        break;
    case WIRE_KIND_BOOL:
    case WIRE_KIND_ENUM:
        *object = (uint8_t)random_below(random, type->kind == WIRE_KIND_BOOL ? 2 : type->count);
        break;
    case WIRE_KIND_DOUBLE:
        memcpy(object, &(double){random_fraction(random)}, type->size);
        break;
    case WIRE_KIND_STRING:
        memcpy(object, &(const uint8_t *){arena_copy(arena, noise).data}, type->size);
        break;
    case WIRE_KIND_BYTES:
        memcpy(object, &noise, type->size);
        break;
    default:
        memcpy(object, noise.data, 1 + random_below(random, type->size));
    }
}

static bool is_same(const struct wire_type *type, const void *a, const void *b)
{
    if (type->kind == WIRE_KIND_STRING)
        return strcmp(*(const char *const *)a, *(const char *const *)b) == 0;
    if (type->kind == WIRE_KIND_BYTES)
        return bytes_equal(*(const struct bytes *)a, *(const struct bytes *)b);
    if (type->kind != WIRE_KIND_STRUCT)
        return memcmp(a, b, type->size) == 0;

    for (const struct wire_field *field = type->fields; field < type->fields + type->count;
         field++) {
        const char *first = a + field->offset, *second = b + field->offset;
        size_t count = 1;
        if (field->is_array) {
            count = *(const size_t *)(a + field->count_offset);
            if (count != *(const size_t *)(b + field->count_offset))
                return false;
            first = *(const char *const *)first;
            second = *(const char *const *)second;
        }
        for (size_t i = 0; i < count; i++)
            if (!is_same(field->type, first + i * field->size, second + i * field->size))
                return false;
    }
    return true;
}

START_TEST(messages_full_of_random_values_arrive_unchanged)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct arena arena = {0};
        struct buffer packed = {0};
        struct message sent = {0}, received;
        struct error err;
        fill(&message_wire, (uint8_t *)&sent, &(struct random){seed}, &arena);
        wire_pack(&message_wire, &sent, &packed);
        ck_assert(wire_unpack(&message_wire, buffer_bytes(&packed), &arena, &received, &err));
        ck_assert_msg(is_same(&message_wire, &sent, &received), "seed %d", (int)seed);
        buffer_free(&packed);
        arena_free(&arena);
    }
}
END_TEST

static bool is_accepted(const struct message *message)
{
    struct arena arena = {0};
    struct buffer packed = {0};
    wire_pack(&message_wire, message, &packed);
    const bool accepted =
        message_unpack(buffer_bytes(&packed), &arena, &(struct message){0}, &(struct error){0});
    buffer_free(&packed);
    arena_free(&arena);
    return accepted;
}

/* The message is accepted, but not once the assignments have been made to a copy called m. */
#define ASSERT_SPOILS(sound, ...)                                      \
    do {                                                               \
        struct message m = sound;                                      \
        ck_assert(is_accepted(&m));                                    \
        __VA_ARGS__;                                                   \
        ck_assert_msg(!is_accepted(&m), "accepted: %s", #__VA_ARGS__); \
    } while (0)

START_TEST(a_job_that_a_stage_could_not_act_on_is_refused)
{
    struct message job = {.type = MESSAGE_JOB, .job = {.id = "j", .parts = 1}};
    for (size_t i = 0; i < sizeof job.job.plan / sizeof(uint64_t); i++)
        ((uint64_t *)&job.job.plan)[i] = 100;
    struct bytes falling[] = {bytes_of("b"), bytes_of("a")};
    struct key key = {0};
    struct site site = {.id = "s", .host = 1};
    struct run_set runs = {.runs = UINT32_MAX};

    ASSERT_SPOILS(job, m.job.id = "../j");
    ASSERT_SPOILS(job, m.job.parts = 0);
    ASSERT_SPOILS(job, m.job.counting.top = 1);
    ASSERT_SPOILS(job, m.job.parts = PART_LIMIT + 1);
    ASSERT_SPOILS(job, m.job.plan.bucket_bytes = 0);
    ASSERT_SPOILS(job, m.job.plan.run_bytes = 1ull << 40);
    ASSERT_SPOILS(job, m.job.layout.kind = LAYOUT_FIXED);
    ASSERT_SPOILS(job, m.job.layout = (struct layout){LAYOUT_FIXED, 0, 0, 10, 11});
    ASSERT_SPOILS(job, m.job.ordering.flags = KEY_NUMERIC | KEY_MONTH);
    ASSERT_SPOILS(job, m.job.ordering.keys = &key, m.job.ordering.key_count = 1);
    ASSERT_SPOILS(job, m.job.cuts.suffixes = falling, m.job.cuts.count = 2);
    ASSERT_SPOILS(job, m.job.sites = &site, m.job.site_count = 1);
    ASSERT_SPOILS(job, m.job.mapped = &runs, m.job.mapped_count = 1);
}
END_TEST

START_TEST(so_are_such_orders_reports_and_requests)
{
    const struct message order = {.type = MESSAGE_ORDER};
    struct extent nameless = {0};
    ASSERT_SPOILS(order, m.order.work.kind = TASK_PUBLISH);
    ASSERT_SPOILS(order, m.order.work.kind = TASK_UNPACK);
    ASSERT_SPOILS(order, m.order.work.extents = &nameless, m.order.work.extent_count = 1);
    ASSERT_SPOILS(order, m.order.work.buckets = (struct bucket_range){UINT32_MAX, 2});

    const struct message status = {.type = MESSAGE_STATUS, .sender = "s", .status.host = "h"};
    ASSERT_SPOILS(status, m.sender = NULL);
    ASSERT_SPOILS(status, m.status.host = NULL);
    ASSERT_SPOILS(status, m.status.role = ROLE_BROKER);
    ASSERT_SPOILS(status, m.status.state = WORKER_FAILED);

    const struct message fetch = {.type = MESSAGE_FETCH, .sender = "s", .exchange.name = "run"};
    ASSERT_SPOILS(fetch, m.exchange.name = "../run");
    ASSERT_SPOILS(fetch, m.exchange.name = NULL);
    ASSERT_SPOILS(fetch, m.exchange.size = EXCHANGE_LIMIT_BYTES + 1);
    ASSERT_SPOILS(fetch, m.exchange.offset = UINT64_MAX);

    const struct message release = {.type = MESSAGE_RELEASE};
    const char *outside = "/run";
    ASSERT_SPOILS(release, m.release.names = &outside, m.release.name_count = 1);
}
END_TEST

SUITE("message", every_member_of_every_struct_is_in_a_table, names_end_where_their_enums_do,
      messages_full_of_random_values_arrive_unchanged,
      a_job_that_a_stage_could_not_act_on_is_refused, so_are_such_orders_reports_and_requests)
