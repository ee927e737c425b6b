#include "common/records/scan.h"

#include <stdlib.h>

#include "common/base/cpu.h"
#include "common/base/random.h"
#include "tests/unit/suite.h"

#define MOST_BYTES 6000

static const struct layout CSV = {.kind = LAYOUT_CSV, .terminator = '\n', .separator = ','};

/* What a scan of unlimited capacity should find. */
struct expected {
    struct span spans[MOST_BYTES];
    struct scan scan;
};

static void expect(struct expected *expected, size_t start, size_t end, size_t consumed)
{
    expected->spans[expected->scan.count++] = (struct span){start, end - start};
    expected->scan.consumed = consumed;
}

static void expect_lines(struct expected *expected, struct bytes text, uint8_t terminator)
{
    for (size_t at = 0; at < text.size; at++)
        if (text.data[at] == terminator)
            expect(expected, expected->scan.consumed, at, at + 1);
}

static void expect_rows(struct expected *expected, struct bytes text)
{
    enum {
        START,
        BARE,
        QUOTED,
        CLOSED,
        RETURNED
    } state = START;
    for (size_t at = 0; at < text.size && !expected->scan.fault; at++) {
        const uint8_t byte = text.data[at];
        if (state == QUOTED) {
            state = byte == '"' ? CLOSED : QUOTED;
        } else if (byte == '\n' || (byte == ',' && state != RETURNED)) {
            if (byte == '\n')
                expect(expected, expected->scan.consumed, at, at + 1);
            state = START;
        } else if (byte == '"' && (state == START || state == CLOSED)) {
            state = QUOTED;
        } else if (state == START || state == BARE) {
            state = BARE;
        } else if (state == CLOSED && byte == '\r') {
            state = RETURNED;
        } else {
            expected->scan.fault = SCAN_TEXT_AFTER_QUOTE;
        }
    }
}

static void expect_words(struct expected *expected, struct bytes text)
{
    for (size_t start = 0, at = 0; at <= text.size; at++) {
        if (at < text.size && (text.data[at] == 0 || !strchr(" \t\n\r\f", text.data[at])))
            continue;
        if (at > start)
            expect(expected, start, at, at);
        start = at + 1;
    }
    expected->scan.consumed = text.size;
}

/* Scans records, or words if there is no layout. */
static void check_scan(const struct layout *layout, struct bytes text, size_t capacity,
                       const struct expected *expected)
{
    struct scan wanted = expected->scan;
    if (capacity <= wanted.count) {
        const struct span last = expected->spans[capacity - 1];
        wanted = (struct scan){capacity, last.offset + last.size + (layout != NULL), SCAN_OK};
    }
    for (enum cpu_level level = CPU_PLAIN; level <= CPU_AVX512; level++) {
        cpu_limit(level);
        struct span *spans = memory_new(capacity + SCAN_SPARE_SPANS, sizeof *spans);
        const struct scan scan = layout ? scan_records(layout, text, spans, capacity)
                                        : scan_units(UNIT_WORDS, text, spans, capacity);
        if (scan.count != wanted.count || scan.consumed != wanted.consumed ||
            scan.fault != wanted.fault ||
            memcmp(spans, expected->spans, scan.count * sizeof *spans) != 0)
            ck_abort_msg("level %d found %zu in %zu bytes, not %zu in %zu", level, scan.count,
                         scan.consumed, wanted.count, wanted.consumed);
        free(spans);
    }
}

/* Joins random pieces, an empty one standing for NUL, and goes on through the slack. */
static void check_random_texts(const struct layout *layout, const char *const *pieces, size_t count)
{
    struct random random = {count};
    struct expected *expected = memory_new(1, sizeof *expected);
    for (int round = 0; round < 600; round++) {
        const size_t size = random_below(&random, round % 4 == 0 ? MOST_BYTES : 260);
        const size_t sparseness = 1 + random_below(&random, round % 3 == 0 ? 100 : 2);
        const size_t choices = 1 + random_below(&random, count);
        uint8_t *data = memory_new(size + SLACK_BYTES, 1);
        for (size_t at = 0; at < size + SLACK_BYTES;) {
            const bool filler = random_below(&random, sparseness) > 0;
            const char *piece = filler ? "x" : pieces[random_below(&random, choices)];
            do
                data[at++] = *piece;
            while (*piece && *++piece && at < size + SLACK_BYTES);
        }

        const struct bytes text = {data, size};
        expected->scan = (struct scan){0};
        if (!layout)
            expect_words(expected, text);
        else if (layout->kind == LAYOUT_CSV)
            expect_rows(expected, text);
        else
            expect_lines(expected, text, layout->terminator);
        check_scan(layout, text, size + 1, expected);
        check_scan(layout, text, 1 + random_below(&random, expected->scan.count + 1), expected);
        free(data);
    }
    free(expected);
}

START_TEST(finds_lines_with_either_terminator)
{
    static const char *const pieces[] = {"\n", "", "\x8a", "\x80", "\x0b", "\x01", "\r\n"};
    const struct layout lines = {.kind = LAYOUT_LINES, .terminator = '\n'};
    const struct layout zero_terminated = {.kind = LAYOUT_LINES};
    check_random_texts(&lines, pieces, COUNT_OF(pieces));
    check_random_texts(&zero_terminated, pieces, COUNT_OF(pieces));
}
END_TEST

START_TEST(finds_rows_among_quoted_fields_and_stray_quotes)
{
    static const char *const pieces[] = {
        "\n", ",", ",\"a\nb\",", ",\"\"\r\n", ",\"\"\"\n,\"\"\"\n", "5\" disk", "x\"\"\"", "\r",
    };
    check_random_texts(&CSV, pieces, COUNT_OF(pieces));
}
END_TEST

START_TEST(stops_before_a_row_with_text_after_its_quote)
{
    static const char *const pieces[] = {"\"", "\n", ",", "\r", "\",\"", "\"\r\n\""};
    check_random_texts(&CSV, pieces, COUNT_OF(pieces));

    static const char text[64 + SLACK_BYTES] = "a,5\" disk\n\"b\"c\nd\n";
    struct span spans[3 + SCAN_SPARE_SPANS];
    const struct scan scan = scan_records(&CSV, bytes_of(text), spans, 3);
    ck_assert_uint_eq(scan.count, 1);
    ck_assert_uint_eq(scan.consumed, 10);
    ck_assert_ptr_nonnull(strstr(scan_fault_text(scan.fault), "closing quote"));
}
END_TEST

START_TEST(finds_words_between_the_five_separators)
{
    static const char *const pieces[] = {"w", " ", "\t", "\n", "\r", "\f", "\v", "", "\xa0"};
    check_random_texts(NULL, pieces, COUNT_OF(pieces));
}
END_TEST

START_TEST(leaves_a_torn_fixed_record)
{
    static const uint8_t data[350 + SLACK_BYTES];
    const struct layout layout = {.kind = LAYOUT_FIXED, .record_size = 100, .key_size = 10};
    struct span spans[5 + SCAN_SPARE_SPANS];
    ck_assert_uint_eq(scan_records(&layout, (struct bytes){data, 350}, spans, 2).consumed, 200);
    ck_assert_uint_eq(scan_records(&layout, (struct bytes){data, 350}, spans, 5).count, 3);
    ck_assert_uint_eq(spans[2].offset, 200);
    ck_assert_uint_eq(spans[2].size, 100);
}
END_TEST

START_TEST(takes_each_ill_formed_byte_as_a_character)
{
    static const char text[64 + SLACK_BYTES] = "a \xc3\xa9\n\xf0\x9f\x98\x80\xed\xa0\x80\v\xe2\x82";
    static const struct span wanted[] = {{0, 1},  {2, 2},  {5, 4},  {9, 1}, {10, 1},
                                         {11, 1}, {12, 1}, {13, 1}, {14, 1}};
    struct span spans[20 + SCAN_SPARE_SPANS];
    ck_assert_uint_eq(scan_units(UNIT_CHARACTERS, bytes_of(text), spans, 2).consumed, 4);
    const struct scan scan = scan_units(UNIT_CHARACTERS, bytes_of(text), spans, 20);
    ck_assert_uint_eq(scan.count, COUNT_OF(wanted));
    ck_assert_uint_eq(scan.consumed, 15);
    ck_assert_mem_eq(spans, wanted, sizeof wanted);
}
END_TEST

START_TEST(holds_back_only_a_unit_that_could_grow)
{
    ck_assert_uint_eq(scan_units_boundary(UNIT_WORDS, bytes_of("one\ftwo")), 4);
    ck_assert_uint_eq(scan_units_boundary(UNIT_WORDS, bytes_of("one ")), 4);
    ck_assert_uint_eq(scan_units_boundary(UNIT_WORDS, bytes_of("one")), 0);
    ck_assert_uint_eq(scan_units_boundary(UNIT_CHARACTERS, bytes_of("")), 0);
    ck_assert_uint_eq(scan_units_boundary(UNIT_CHARACTERS, bytes_of("a\xc3\xa9")), 3);
    ck_assert_uint_eq(scan_units_boundary(UNIT_CHARACTERS, bytes_of("a\xe0")), 1);
    ck_assert_uint_eq(scan_units_boundary(UNIT_CHARACTERS, bytes_of("a\xf4")), 1);
    ck_assert_uint_eq(scan_units_boundary(UNIT_CHARACTERS, bytes_of("a\xf0\x9f\x98")), 1);
    ck_assert_uint_eq(scan_units_boundary(UNIT_CHARACTERS, bytes_of("a\xed\xa0")), 3);
}
END_TEST

SUITE("scan", finds_lines_with_either_terminator, finds_rows_among_quoted_fields_and_stray_quotes,
      stops_before_a_row_with_text_after_its_quote, finds_words_between_the_five_separators,
      leaves_a_torn_fixed_record, takes_each_ill_formed_byte_as_a_character,
      holds_back_only_a_unit_that_could_grow)
