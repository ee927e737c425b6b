#include "common/net/json.h"
#include "tests/unit/suite.h"

#define LITERAL(text)                             \
    {                                             \
        (const uint8_t *)(text), sizeof(text) - 1 \
    }

START_TEST(strings_are_safe_in_terminals_and_scripts)
{
    static const struct {
        struct bytes text;
        const char *json;
    } cases[] = {
        {LITERAL(""), "\"\""},
        {LITERAL("\"\\\t\n\0"), "\"\\\"\\\\\\t\\n\\u0000\""},
        {LITERAL("\x1b[m\x7f\xc2\x9b"), "\"\\u001b[m\\u007f\\u009b\""},
        {LITERAL("</script>&"), "\"\\u003c/script\\u003e\\u0026\""},
        {LITERAL("\xe2\x80\xa8"), "\"\\u2028\""},
        {LITERAL("\xc3\xa9\xf0\x9f\x8c\x8d"), "\"\xc3\xa9\xf0\x9f\x8c\x8d\""},
        {LITERAL("\xff\xed\xa0\x80\xc3"), "\"\\\\xff\\\\xed\\\\xa0\\\\x80\\\\xc3\""},
    };
    struct buffer out = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        out.size = 0;
        json_string(&out, cases[i].text);
        ck_assert_str_eq((const char *)out.data, cases[i].json);
    }
    buffer_free(&out);
}
END_TEST

START_TEST(every_kind_of_value_has_a_form)
{
    static const struct {
        struct bytes packed;
        size_t most_items;
        const char *json;
    } cases[] = {
        {LITERAL("\x96\xc0\xc3\xff\x90\x80\xc4\1k"), 0, "[null,true,-1,[],{},\"k\"]"},
        {LITERAL("\xcf\xff\xff\xff\xff\xff\xff\xff\xff"), 0, "18446744073709551615"},
        {LITERAL("\xcb\x3f\xb9\x99\x99\x99\x99\x99\x9a"), 0, "0.1"},
        {LITERAL("\xcb\x3f\xd3\x33\x33\x33\x33\x33\x34"), 0, "0.30000000000000004"},
        {LITERAL("\x92\xca\x7f\x80\0\0\xd4\5\0"), 0, "[\"inf\",\"(extension 5)\"]"},
        {LITERAL("\x82\1\2\x91\3\4"), 0, "{\"1\":2,\"(array)\":4}"},
        {LITERAL("\x94\1\2\x91\3\4"), 2, "[1,2,\"... (2 more)\"]"},
        {LITERAL("\x82\xa3key\xa5x\xc3\xa9yz\xa1n\1"), 2,
         "{\"key\":\"x\xc3\xa9... (2 more)\",\"n\":1}"},
    };
    struct buffer out = {0};
    struct error err;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        out.size = 0;
        ck_assert(json_from_msgpack(cases[i].packed, cases[i].most_items, &out, &err));
        ck_assert_str_eq((const char *)out.data, cases[i].json);
    }
    buffer_free(&out);
}
END_TEST

START_TEST(a_refusal_appends_nothing)
{
    uint8_t deep[34] = {0};
    memset(deep, 0x91, sizeof deep - 1);
    const struct bytes refused[] = {LITERAL("\x92\1\xc1"),
                                    LITERAL("\1\2"),
                                    LITERAL("\xdd\xff\xff\xff\xff"),
                                    {deep, sizeof deep}};
    struct buffer out = {0};
    struct error err;
    buffer_printf(&out, "kept");
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        ck_assert(!json_from_msgpack(refused[i], 0, &out, &err));
        ck_assert_str_eq((const char *)out.data, "kept");
    }
    ck_assert(json_from_msgpack((struct bytes){deep + 1, sizeof deep - 1}, 0, &out, &err));
    buffer_free(&out);
}
END_TEST

SUITE("json", strings_are_safe_in_terminals_and_scripts, every_kind_of_value_has_a_form,
      a_refusal_appends_nothing)
