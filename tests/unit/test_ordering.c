#include "common/keys/ordering.h"
#include "tests/unit/suite.h"

START_TEST(keys_keep_their_positions_as_typed)
{
    struct key key;
    struct error err;
    ck_assert(key_parse("2.3bn,4.5r", &key, &err));
    ck_assert(key.start_field == 2 && key.start_character == 3);
    ck_assert(key.end_field == 4 && key.end_character == 5);
    ck_assert_uint_eq(key.flags, KEY_START_BLANKS | KEY_NUMERIC | KEY_REVERSE);

    ck_assert(key_parse("1,1.0b", &key, &err));
    ck_assert(key.end_character == 0 && key.flags == KEY_END_BLANKS);

    ck_assert(key_parse("99999999999999999999999", &key, &err));
    ck_assert(key.start_field == UINT32_MAX && key.start_character == 1 && key.end_field == 0);
}
END_TEST

START_TEST(bad_keys_are_refused_with_the_cause)
{
    static const char *const cases[][2] = {
        {"0", "field number is zero: invalid field specification '0'"},
        {"1,0", "field number is zero: invalid field specification '1,0'"},
        {"1.0", "character offset is zero: invalid field specification '1.0'"},
        {"1n.2", "stray character in field spec: invalid field specification '1n.2'"},
        {"-1", "invalid number at field start: invalid count at start of '-1'"},
        {"1.n", "invalid number after '.': invalid count at start of 'n'"},
        {"1,", "invalid number after ',': invalid count at start of ''"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct key key;
        struct error err;
        ck_assert(!key_parse(cases[i][0], &key, &err));
        ck_assert_str_eq(err.text, cases[i][1]);
    }
}
END_TEST

START_TEST(column_names_may_hold_colons)
{
    static const struct {
        const char *text;
        const char *name;
        uint32_t flags;
    } cases[] = {
        {"city", "city", 0},         {"price:nr", "price", KEY_NUMERIC | KEY_REVERSE},
        {"dc:title", "dc:title", 0}, {"dc:title:f", "dc:title", KEY_FOLD},
        {"a:b:", "a:b", 0},
    };
    struct arena arena = {0};
    struct key key;
    struct error err;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ck_assert(key_parse_column(cases[i].text, &arena, &key, &err));
        ck_assert_str_eq(key.column, cases[i].name);
        ck_assert_uint_eq(key.flags, cases[i].flags);
    }
    ck_assert(!key_parse_column(":n", &arena, &key, &err));
    arena_free(&arena);
}
END_TEST

START_TEST(only_flags_in_force_can_be_incompatible)
{
    struct error err;
    struct ordering ordering = {.flags = KEY_NUMERIC | KEY_GENERAL | KEY_REVERSE};
    ck_assert(!ordering_check(&ordering, &err));
    ck_assert_str_eq(err.text, "options '-gn' are incompatible");

    struct key key = {.start_field = 1, .flags = KEY_VERSION | KEY_RANDOM | KEY_DICTIONARY};
    ordering.keys = &key;
    ordering.key_count = 1;
    ck_assert(ordering_check(&ordering, &err));

    key.flags = KEY_DICTIONARY | KEY_PRINTABLE | KEY_MONTH;
    ck_assert(!ordering_check(&ordering, &err));
    ck_assert_str_eq(err.text, "options '-dM' are incompatible");
}
END_TEST

SUITE("ordering", keys_keep_their_positions_as_typed, bad_keys_are_refused_with_the_cause,
      column_names_may_hold_colons, only_flags_in_force_can_be_incompatible)
