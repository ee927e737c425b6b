#include "common/storage/reader.h"
#include "tests/unit/sandbox.h"

static struct extent whole_file(struct sandbox *box, struct bytes content)
{
    return (struct extent){sandbox_write(box, "input", content), .size = content.size};
}

/* Appends each record and a bar. */
static bool read_all(struct sandbox *box, struct reader *reader, const struct extent *extent,
                     struct buffer *out)
{
    reader_open(reader, extent);
    for (struct batch records; reader_next(reader, &records, &box->err);) {
        if (records.count == 0)
            return true;
        for (size_t i = 0; i < records.count; i++) {
            buffer_append(out, batch_at(&records, i).data, batch_at(&records, i).size);
            buffer_append(out, "|", 1);
        }
    }
    return false;
}

/* The records, or else the error. */
static const char *outcome(struct sandbox *box, const struct extent *extent)
{
    struct reader *reader = reader_new(box->store, &box->job, UNIT_RECORDS, 3);
    struct buffer found = {0};
    const bool ok = read_all(box, reader, extent, &found);
    const struct bytes text = arena_copy(&box->arena, buffer_bytes(&found));
    buffer_free(&found);
    reader_free(reader);
    return ok ? (const char *)text.data : box->err.text;
}

static const char *outcome_of_text(struct sandbox *box, const char *text)
{
    const struct extent extent = whole_file(box, bytes_of(text));
    return outcome(box, &extent);
}

static void make_text(enum unit unit, struct random *random, struct buffer *text,
                      struct buffer *expected)
{
    static const char *const letters[] = {"a", "é", "€", "😀", "\xff"};
    for (uint64_t left = random_below(random, 60); left-- > 0;) {
        for (uint64_t n = 1 + random_below(random, 1u << random_below(random, 10)); n-- > 0;) {
            const char *letter = letters[random_below(random, COUNT_OF(letters))];
            buffer_printf(text, "%s", letter);
            buffer_printf(expected, unit == UNIT_CHARACTERS || n == 0 ? "%s|" : "%s", letter);
        }
        if (left > 0 || random_below(random, 2))
            buffer_printf(text, unit == UNIT_RECORDS ? "\n" : " \n");
    }
}

START_TEST(units_come_once_each_however_the_input_is_split_and_chunked)
{
    struct sandbox *box = sandbox_enter();
    for (uint64_t seed = 0; seed < 150; seed++) {
        struct random random = {seed};
        const enum unit unit = seed % 3;
        struct buffer text = {0}, expected = {0}, found = {0};
        make_text(unit, &random, &text, &expected);
        const struct extent whole = whole_file(box, buffer_bytes(&text));
        struct reader *reader =
            reader_new(box->store, &box->job, unit, (size_t)1 << random_below(&random, 14));
        for (struct extent split = whole; split.offset < whole.size; split.offset += split.size) {
            uint64_t end;
            ck_assert(reader_find_start(
                reader, &whole, split.offset + 1 + random_below(&random, 2000), &end, &box->err));
            split.size = end - split.offset;
            ck_assert(split.size > 0 && read_all(box, reader, &split, &found));
        }
        ck_assert_msg(bytes_equal(buffer_bytes(&found), buffer_bytes(&expected)), "seed %d",
                      (int)seed);
        reader_free(reader);
        buffer_free(&text);
        buffer_free(&expected);
        buffer_free(&found);
    }
    sandbox_leave(box);
}
END_TEST

START_TEST(an_unfinished_line_is_ended_unless_more_is_to_come)
{
    struct sandbox *box = sandbox_enter();
    struct extent extent = whole_file(box, bytes_of("one\n\nthree"));
    ck_assert_str_eq(outcome(box, &extent), "one||three|");
    extent.source.growing = true;
    ck_assert_str_eq(outcome(box, &extent), "one||");
    sandbox_leave(box);
}
END_TEST

START_TEST(a_torn_record_and_a_bad_row_are_named)
{
    struct sandbox *box = sandbox_enter();
    box->job.layout = (struct layout){LAYOUT_FIXED, .record_size = 4, .key_size = 1};
    ck_assert_str_eq(outcome_of_text(box, "abcdefgh"), "abcd|efgh|");
    ck_assert_str_eq(outcome_of_text(box, "abcdefg"), "input ends in the middle of a record");

    box->job.layout = (struct layout){LAYOUT_CSV, .terminator = '\n', .separator = ','};
    ck_assert_str_eq(outcome_of_text(box, "a,\"b\nc\"\nd"), "a,\"b\nc\"|d|");
    ck_assert_str_eq(outcome_of_text(box, "\"a\n\"\n\"b\n"),
                     "input: row 2: a quote is opened and never closed");
    ck_assert_ptr_nonnull(strstr(outcome_of_text(box, "a\nb\n\"c\"d\n"), "input: row 3: "));
    sandbox_leave(box);
}
END_TEST

START_TEST(an_input_that_has_changed_is_refused)
{
    struct sandbox *box = sandbox_enter();
    const struct extent listed = whole_file(box, bytes_of("one\n"));
    whole_file(box, bytes_of("one\ntwo\n"));
    outcome(box, &listed);
    assert_says(box->err, "changed");
    sandbox_leave(box);
}
END_TEST

SUITE("reader", units_come_once_each_however_the_input_is_split_and_chunked,
      an_unfinished_line_is_ended_unless_more_is_to_come, a_torn_record_and_a_bad_row_are_named,
      an_input_that_has_changed_is_refused)
