#include <stdlib.h>

#include "common/base/random.h"
#include "common/keys/cells.h"
#include "common/keys/encoder.h"
#include "tests/unit/suite.h"

static const struct layout lines = {.kind = LAYOUT_LINES, .terminator = '\n'};
static const struct layout csv = {.kind = LAYOUT_CSV, .terminator = '\n', .separator = ','};

/* The keys are arguments of -k, with spaces between them. */
static struct encoder *encoder_for(const char *keys, struct ordering ordering,
                                   const struct layout *layout)
{
    struct key parsed[8];
    struct error err;
    char *copy = strdup(keys);
    ordering.keys = parsed;
    for (char *rest = copy, *key; (key = strtok_r(rest, " ", &rest));)
        if (!key_parse(key, &parsed[ordering.key_count++], &err))
            ck_abort_msg("%s", err.text);
    free(copy);
    return encoder_new(&ordering, layout);
}

static struct batch encode(struct encoder *encoder, const struct test_batch *records,
                           enum reach reach)
{
    const struct batch view = test_batch_view(records);
    struct batch strings;
    size_t bad;
    struct error err;
    if (!encoder_encode(encoder, &view, reach, &strings, &bad, &err))
        ck_abort_msg("record %zu: %s", bad, err.text);
    return strings;
}

/* The chain is records with < or = between them. Frees the encoder. */
static void expect_chain(struct encoder *encoder, const char *chain)
{
    struct test_batch records = {0};
    char relations[32];
    for (const char *at = chain;; at++) {
        const size_t size = strcspn(at, "<=");
        test_batch_add(&records, (struct bytes){(const uint8_t *)at, size});
        at += size;
        relations[records.count - 1] = *at;
        if (*at == '\0')
            break;
    }
    const struct batch strings = encode(encoder, &records, REACH_LAST_RESORT);
    for (size_t i = 0; i + 1 < strings.count; i++) {
        const int order = bytes_compare(batch_at(&strings, i), batch_at(&strings, i + 1));
        ck_assert_msg(relations[i] == '<' ? order < 0 : order == 0, "link %zu of %s", i + 1, chain);
    }
    test_batch_free(&records);
    encoder_free(encoder);
}

static void expect_lines(const char *keys, bool stable, const char *chain)
{
    expect_chain(encoder_for(keys, (struct ordering){.stable = stable}, &lines), chain);
}

static void expect_rows(const char *keys, const char *chain)
{
    expect_chain(encoder_for(keys, (struct ordering){.stable = true}, &csv), chain);
}

START_TEST(lines_follow_gnu_sort)
{
    expect_lines("1,1 2,2n", false, "GL8.2\t9<chr10\t7<chr2\t9<chr2\t10<chrY\t5");
    expect_lines("1n", false, "+7<-0<1e2<3<9007199254740992<9007199254740993");
    expect_lines("1n", true, "-1<+7=-0=x=<1=1.0= 01");
    expect_lines("1g", true,
                 "x=<nan<-inf<-0=0<0.1=0.1000000000000000000000000000000000001<0x10<1e2<inf");
    expect_lines("1h", true, "-1K<-2<0M=0<2000<.5K<1k=1K<1M");
    expect_lines("1M", true, "x=<jan= JANUARY<Feb<dec");
    expect_lines("1df", true, "a b<a-b=AB<ac");
    expect_lines("2,2", true, "a<a  z<b a=c a x");
    expect_lines("2.2b,2.2b", true, "x  za=y ya<x ab");
    expect_lines("1r", false, "b<ab<a<");
}
END_TEST

START_TEST(comments_share_the_lowest_string)
{
    const struct ordering ordering = {.comment_prefix = bytes_of("##")};
    expect_chain(encoder_for("", ordering, &lines), "##z=##a<<#<a");
    expect_chain(encoder_for("1,1r 2,2n", ordering, &lines), "##v3=##r c1<\xff<c1\t9<c1\t10");
    expect_chain(encoder_for("1,1n", ordering, &csv), "## no number=##<<1");

    struct encoder *encoder = encoder_for("", ordering, &lines);
    struct test_batch records = {0};
    test_batch_add(&records, bytes_of("##"));
    test_batch_add(&records, bytes_of(""));
    const struct batch strings = encode(encoder, &records, REACH_KEYS);
    ck_assert(!encoder_is_identity(encoder));
    ck_assert(encoder_is_comment(encoder, batch_at(&strings, 0)));
    ck_assert(!encoder_is_comment(encoder, batch_at(&strings, 1)));
    test_batch_free(&records);
    encoder_free(encoder);
}
END_TEST

START_TEST(rows_compare_by_the_values_of_their_cells)
{
    expect_rows("", "=,=\"\"\r<,a<a=a,,=\"a\"\r<a,,b<a,b<a b<\"a\"\"\"=a\"<\"a,b\"<\"a\"b=ab");
    expect_rows("2,2", "z=z,=\"y,x\",<z,\"a\r\nb\"<\"\"\",\",b\r=x,b,c");
    expect_rows("2,3 1,1r", "b,a,a<a,a,a<a,a,b<a,b");
    expect_rows("1.2,1.3", "\"zab\"=yabc<xb");
    expect_rows("1,1n",
                "=  <-1e999999999<-5<-0=0<1e-999999999<.5<+7= 7 =\"7.\"<1.5E+10=15000000000");
    expect_rows("1,1nr", "2<-1<");
    expect_rows("1,1g", "<-inf<-1< 1e3 =0x3e8");
    expect_rows("1,1h", "<-1K<5=5B<2KiB=+2k<1.5GB");
    expect_rows("1,1M", "<x<jan");
    expect_rows("2n", "x=x,, <x,,1<x,-1<x,-1,-5<x,2");
}
END_TEST

START_TEST(a_cell_that_is_no_number_is_refused)
{
    static const char *const cases[][3] = {
        {"2,2n", "1,\"1,5\"", "'1,5' in column 2 is not a number: a comma"},
        {"2,2n", "1,$3", "something comes before"},
        {"2,2g", "1,N/A", "no digits"},
        {"2,2h", "1,1 000", "a space"},
        {"2,2h", "1,3m", "units"},
        {"2,2g", "1,12%", "something follows"},
        {"2,2n", "1,-", "no digits"},
        {"2,2n", "1,1e9999999999", "exponent"},
        {"1n", "1,2,x", "column 3"},
        {"1,1n 2,2n", "1,first", "'first' in column 2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct encoder *encoder = encoder_for(cases[i][0], (struct ordering){.stable = true}, &csv);
        struct test_batch records = {0};
        for (size_t row = 0; row < 200; row++)
            test_batch_add(&records, bytes_of(row < 100    ? "1,2"
                                              : row == 100 ? cases[i][1]
                                                           : "x,x"));
        const struct batch view = test_batch_view(&records);
        struct batch strings;
        size_t bad;
        struct error err;
        ck_assert(!encoder_encode(encoder, &view, REACH_KEYS, &strings, &bad, &err));
        ck_assert_uint_eq(bad, 100);
        ck_assert_msg(strstr(err.text, cases[i][2]), "%s", err.text);
        test_batch_free(&records);
        encoder_free(encoder);
    }
}
END_TEST

START_TEST(plain_and_fixed_records_are_not_copied)
{
    const struct layout fixed = {.kind = LAYOUT_FIXED, .record_size = 4, .key_size = 2};
    struct test_batch records = {0};
    test_batch_add(&records, bytes_of("abcd"));
    for (int is_fixed = 0; is_fixed < 2; is_fixed++) {
        struct encoder *encoder = encoder_for("", (struct ordering){0}, is_fixed ? &fixed : &lines);
        ck_assert(encoder_is_identity(encoder) && encoder_memory(encoder, 4, 1) == 0);
        ck_assert_ptr_eq(encode(encoder, &records, REACH_LAST_RESORT).spans, records.spans);
        const struct batch keys = encode(encoder, &records, REACH_KEYS);
        ck_assert(keys.base == records.text.data && keys.spans[0].size == (is_fixed ? 2 : 4));
        encoder_free(encoder);
    }
    test_batch_free(&records);

    expect_chain(encoder_for("", (struct ordering){.stable = true}, &fixed), "aazz=aaaa<abaa");
    expect_chain(encoder_for("", (struct ordering){.flags = KEY_REVERSE}, &fixed),
                 "abaa<aazz<aaaa");
}
END_TEST

static void draw_record(struct buffer *record, const char *alphabet, struct random *random)
{
    const size_t most = random_below(random, 50) == 0 ? 20000 : random_below(random, 4) ? 8 : 80;
    record->size = 0;
    buffer_reserve(record, 0);
    for (size_t left = random_below(random, most); left > 0; left--)
        buffer_append(record, &alphabet[random_below(random, strlen(alphabet))], 1);
}

static void check_contracts(struct encoder *encoder, const struct test_batch *records,
                            const char *keys)
{
    const struct batch view = test_batch_view(records);
    struct test_batch kept = {0};
    struct batch strings = encode(encoder, records, REACH_KEYS);
    for (size_t i = 0; i < strings.count; i++)
        test_batch_add(&kept, batch_at(&strings, i));
    const struct batch cuts = test_batch_view(&kept);
    strings = encode(encoder, records, REACH_LAST_RESORT);

    struct buffer text = {0};
    struct buffer again = {0};
    for (size_t i = 0; i < view.count; i++) {
        const struct bytes cut = batch_at(&cuts, i);
        if (strings.spans[i].size + SLACK_BYTES + sizeof(struct span) >
            encoder_memory(encoder, view.spans[i].size, 1))
            ck_abort_msg("-k%s: string %zu passes the bound", keys, i);
        for (size_t j = 0; j < view.count; j++)
            if ((bytes_compare(cut, batch_at(&strings, j)) <= 0) !=
                (bytes_compare(cut, batch_at(&cuts, j)) <= 0))
                ck_abort_msg("-k%s: the keys of %zu are no cut point for %zu", keys, i, j);

        text.size = again.size = 0;
        encoder_key_text(encoder, batch_at(&view, i), '\n', &text);
        encoder_encode_key_text(encoder, buffer_bytes(&text), '\n', &again);
        if (!bytes_equal(buffer_bytes(&again), cut))
            ck_abort_msg("-k%s: the key text of %zu gives another string", keys, i);
    }
    buffer_free(&text);
    buffer_free(&again);
    test_batch_free(&kept);
}

START_TEST(strings_keep_their_contracts)
{
    static const struct {
        const char *keys;
        const struct layout *layout;
        const char *alphabet;
    } cases[] = {
        {"1r", &lines, "ab\t\1"},
        {"1,1 2,2n", &lines, "a019.- "},
        {"2,2gr 1,1", &lines, "019.-e "},
        {"1V 1.2,2.9bf", &lines, "a1.~ "},
        {"1,2h 2Rf 1,1Mr 3di", &lines, "1Kjan. "},
        {"", &csv, "a,\"\1"},
        {"1,3r 5,5V 2Rd", &csv, "a1,\" "},
        {"1.2,400.1b", &csv, "a, \""},
        {"1g", &csv, "1,"},
        {"2,2h 1nr", &csv, "01,"},
    };
    struct random random = {5};
    struct buffer record = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct test_batch records = {0};
        while (records.count < 150) {
            draw_record(&record, cases[i].alphabet, &random);
            test_batch_add(&records, buffer_bytes(&record));
        }
        const struct ordering ordering = {.flags = i % 2 ? KEY_REVERSE : 0};
        struct encoder *encoder = encoder_for(cases[i].keys, ordering, cases[i].layout);
        check_contracts(encoder, &records, cases[i].keys);
        encoder_free(encoder);
        test_batch_free(&records);
    }
    buffer_free(&record);
}
END_TEST

START_TEST(any_key_text_gives_a_cut_point)
{
    const struct layout nul_lines = {.kind = LAYOUT_LINES};
    struct encoder *encoder = encoder_for("1,1 2,2", (struct ordering){0}, &nul_lines);
    struct buffer odd = {0};
    struct buffer plain = {0};
    encoder_encode_key_text(encoder, (struct bytes){(const uint8_t *)"a\0b", 3}, '\t', &odd);
    encoder_encode_key_text(encoder, bytes_of("a\1\t"), '\t', &plain);
    ck_assert(bytes_equal(buffer_bytes(&odd), buffer_bytes(&plain)));
    encoder_free(encoder);

    encoder = encoder_for("1,1n 2gr", (struct ordering){0}, &csv);
    odd.size = plain.size = 0;
    encoder_encode_key_text(encoder, bytes_of("N/A\t1\tx"), '\t', &odd);
    encoder_encode_key_text(encoder, bytes_of(""), '\t', &plain);
    ck_assert(bytes_equal(buffer_bytes(&odd), buffer_bytes(&plain)));
    encoder_free(encoder);
    buffer_free(&odd);
    buffer_free(&plain);
}
END_TEST

/* Each row is copied to memory of its exact size, since fields are found without slack. */
START_TEST(fields_agree_with_reading_cell_by_cell)
{
    struct encoder *encoder = encoder_for("", (struct ordering){0}, &csv);
    struct random random = {6};
    struct buffer record = {0};
    struct buffer room = {0};
    for (int round = 0; round < 1000; round++) {
        draw_record(&record, round % 2 ? "a,\"\r" : "aaaaaaaaaaaa,", &random);
        uint8_t *exact = memcpy(memory_new(record.size, 1), record.data, record.size);
        const struct bytes row = {exact, record.size};
        struct cell_reader reader = {.rest = cells_of_row(row), .separator = ','};
        for (uint32_t field = 1; field < 20; field++) {
            struct bytes cell = {0};
            cell_next(&reader, &cell);
            if (!bytes_equal(encoder_field(encoder, row, field), cell_value(cell, &room)))
                ck_abort_msg("round %d, field %u", round, field);
        }
        free(exact);
    }
    encoder_free(encoder);
    buffer_free(&record);
    buffer_free(&room);

    encoder = encoder_for("", (struct ordering){0}, &lines);
    ck_assert(bytes_equal(encoder_field(encoder, bytes_of(" a \t12 b"), 2), bytes_of(" \t12")));
    ck_assert_uint_eq(encoder_field(encoder, bytes_of("a b"), UINT32_MAX).size, 0);
    encoder_free(encoder);
}
END_TEST

START_TEST(strings_past_four_gibibytes_are_refused)
{
    struct key keys[20];
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        keys[i] = (struct key){.start_field = 1, .start_character = 2};
    struct encoder *encoder =
        encoder_new(&(struct ordering){.keys = keys, .key_count = COUNT_OF(keys)}, &lines);
    uint8_t *text = memory_map(RECORD_LIMIT_BYTES);
    const struct span spans[] = {{0, RECORD_LIMIT_BYTES}};
    struct batch strings;
    size_t bad;
    struct error err;
    ck_assert(!encoder_encode(encoder, &(struct batch){text, spans, 1}, REACH_KEYS, &strings, &bad,
                              &err));
    ck_assert(bad == 0 && strstr(err.text, "4 GiB"));
    memory_unmap(text, RECORD_LIMIT_BYTES);
    encoder_free(encoder);
}
END_TEST

SUITE("encoder", lines_follow_gnu_sort, comments_share_the_lowest_string,
      rows_compare_by_the_values_of_their_cells, a_cell_that_is_no_number_is_refused,
      plain_and_fixed_records_are_not_copied, strings_keep_their_contracts,
      any_key_text_gives_a_cut_point, fields_agree_with_reading_cell_by_cell,
      strings_past_four_gibibytes_are_refused)
