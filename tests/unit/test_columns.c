#include "common/keys/columns.h"
#include "tests/unit/suite.h"

static const struct layout csv = {.kind = LAYOUT_CSV, .terminator = '\n', .separator = ','};

START_TEST(names_become_fields)
{
    struct key keys[] = {{.column = "a \"b\", c"}, {.start_field = 7}, {.column = "last"}};
    struct ordering ordering = {.keys = keys, .key_count = COUNT_OF(keys)};
    struct error err;
    ck_assert(columns_resolve(&ordering, &csv, bytes_of("x,x,\"a \"\"b\"\", c\",last\r"), &err));
    ck_assert(keys[0].start_field == 3 && keys[0].end_field == 3);
    ck_assert(keys[1].start_field == 7 && keys[1].end_field == 0);
    ck_assert(keys[2].start_field == 4 && keys[2].end_field == 4);
}
END_TEST

START_TEST(a_name_that_picks_no_one_column_is_explained)
{
    static const char *const cases[][2] = {
        {"id,\"Cost\"\r", "the columns are 'id', 'Cost'"},
        {"price,id,price", "columns 1 and 3 are both named 'price'"},
        {"id;price", "pass -t ';'"},
        {"\"id\";\"cost\"", "pass -t ';'"},
        {"name, first\tprice", "--format tsv"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint32_t field;
        struct error err;
        ck_assert(!columns_pick(&csv, bytes_of(cases[i][0]), "price", &field, &err));
        ck_assert_msg(strstr(err.text, cases[i][1]), "%s", err.text);
    }
}
END_TEST

static bool check_file(const char *text, struct error *err)
{
    struct test_batch rows = {0};
    for (const char *end; (end = strchr(text, '\n')); text = end + 1)
        test_batch_add(&rows, (struct bytes){(const uint8_t *)text, (size_t)(end - text)});
    const struct batch view = test_batch_view(&rows);
    const bool accepted = columns_check_header(&csv, &view, err);
    test_batch_free(&rows);
    return accepted;
}

START_TEST(what_is_not_a_header_is_refused)
{
    static const char *const cases[][2] = {
        {"Sales\nid,price\n1,2\n", "'Sales', looks like a title"},
        {"Sales,,\r\n,,\r\nid,city,price\r\n1,a,2\r\n", "title"},
        {"Sales, 2024\n\nid,city,day,price\n1,a,,2\n", "title"},
        {"\r\nid,price\r\n", "blank"},
        {",\nid,price\n", "blank"},
        {"sep=;\r\nid;price\r\n", "pass -t ';'"},
        {"id,price\r1,2\r3,4\r\n", "carriage return"},
        {"id;price\n1;2,5\n2;3,5\n", "pass -t ';'"},
        {"\xff\xfei\n", "UTF-16"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        ck_assert_msg(!check_file(cases[i][0], &err), "%s", cases[i][0]);
        ck_assert_msg(strstr(err.text, cases[i][1]), "%s", err.text);
    }
}
END_TEST

START_TEST(honest_files_are_accepted)
{
    static const char *const files[] = {
        "",
        "\n",
        "id\n",
        "name\n\"Smith, J\"\n\n\"Jones, K\"\n",
        ",price\n0,5\n1,6\n",
        "\"\",price\n0,5\n",
        "\"\"\n1\n",
        "a,b\nrow,1,2\nrow,3,4\n",
        "a,b\n1,2,,\n3,4,,\n",
        "a,b,c\n1\n1,2\n1,2,3,4,5\n",
        "\"a\rb\",c\r\r\n1,2\r\r\n",
        "note\nx\ny, z\nw\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct error err = {0};
        ck_assert_msg(check_file(files[i], &err), "%s: %s", files[i], err.text);
    }
}
END_TEST

START_TEST(headers_compare_by_value)
{
    ck_assert(columns_same_header(&csv, bytes_of("a,b\"c"), bytes_of("\"a\",\"b\"\"c\"\r")));
    ck_assert(!columns_same_header(&csv, bytes_of("a,b"), bytes_of("a,b,")));
    ck_assert(!columns_same_header(&csv, bytes_of("a,b"), bytes_of("\"a,b\"")));
    ck_assert(!columns_same_header(&csv, bytes_of("a,b"), bytes_of("a,B")));
}
END_TEST

SUITE("columns", names_become_fields, a_name_that_picks_no_one_column_is_explained,
      what_is_not_a_header_is_refused, honest_files_are_accepted, headers_compare_by_value)
