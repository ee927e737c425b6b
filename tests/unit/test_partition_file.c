#include "common/hadoop/partition_file.h"

#include <stdlib.h>

#include "common/base/random.h"
#include "tests/unit/golden.h"
#include "tests/unit/suite.h"

#define LITERAL(text) ((struct bytes){(const uint8_t *)(text), sizeof(text) - 1})

#define CLASSES "SEQ\6\31org.apache.hadoop.io.Text\41org.apache.hadoop.io.NullWritable"
#define CODEC "\52org.apache.hadoop.io.compress.DefaultCodec"
#define MARKER "the sync marker."
#define SYNC "\377\377\377\377" MARKER
#define EMPTY_STREAM "\x78\x9c\3\0\0\0\0\1"
#define PLAIN_HEADER CLASSES "\0\0\0\0\0\0" MARKER

/* Hand-made files that each hold the cuts "p" and "qr". */
#define RECORD_FILE                                                                       \
    CLASSES "\1\0" CODEC "\0\0\0\1\1k\1v" MARKER "\0\0\0\12\0\0\0\2\1p" EMPTY_STREAM SYNC \
            "\0\0\0\13\0\0\0\3\2qr" EMPTY_STREAM
#define BLOCK_FILE                                             \
    CLASSES "\1\1" CODEC "\0\0\0\0" MARKER SYNC "\1"           \
            "\x09\x78\x9c\x63\x02\x00\x00\x03\x00\x03"         \
            "\x0a\x78\x9c\x63\x2c\x00\x00\x00\x74\x00\x72"     \
            "\x09\x78\x9c\x63\x00\x00\x00\x01\x00\x01"         \
            "\10" EMPTY_STREAM SYNC "\1"                       \
            "\x09\x78\x9c\x63\x06\x00\x00\x04\x00\x04"         \
            "\x0b\x78\x9c\x63\x2a\x2c\x02\x00\x01\x5d\x00\xe6" \
            "\x09\x78\x9c\x63\x00\x00\x00\x01\x00\x01"         \
            "\10" EMPTY_STREAM

static bool parse(struct bytes content, struct arena *arena, struct partition_file *file,
                  struct error *err)
{
    /* A copy of the exact size lets ASan see any read past the end. */
    uint8_t *exact = memory_new(content.size, 1);
    if (content.size > 0)
        memcpy(exact, content.data, content.size);
    const bool parsed = partition_file_parse((struct bytes){exact, content.size}, arena, file, err);
    free(exact);
    return parsed;
}

static void expect_file(struct bytes content, enum partition_form form, const char *compression,
                        const struct bytes *cuts, size_t count)
{
    struct arena arena = {0};
    struct partition_file file;
    struct error err = {0};
    ck_assert_msg(parse(content, &arena, &file, &err), "%s", err.text);
    ck_assert_int_eq(file.form, form);
    ck_assert_str_eq(file.compression, compression);
    ck_assert_uint_eq(file.count, count);
    for (size_t i = 0; i < count; i++)
        if (!bytes_equal(file.cuts[i], cuts[i]))
            ck_abort_msg("cut %zu differs", i);
    arena_free(&arena);
}

static void expect_error(struct bytes content, const char *words)
{
    struct arena arena = {0};
    struct partition_file file;
    struct error err;
    ck_assert(!parse(content, &arena, &file, &err));
    ck_assert_msg(strstr(err.text, words), "'%s' lacks '%s'", err.text, words);
    arena_free(&arena);
}

START_TEST(cuts_of_any_size_are_read_back)
{
    static uint8_t noise[70000];
    struct random random = {1};
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (uint8_t)random_next(&random);
    const size_t sizes[] = {0, 1, 127, 128, 255, 256, 65535, 65536};
    struct bytes cuts[COUNT_OF(sizes)];
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        cuts[i] = (struct bytes){noise + i, sizes[i]};

    for (enum partition_form form = PARTITION_TEXT; form <= PARTITION_BYTES; form++) {
        for (size_t count = 0; count <= COUNT_OF(cuts); count++) {
            struct buffer content = {0};
            partition_file_write(form, cuts, count, &content);
            expect_file(buffer_bytes(&content), form, "none", cuts, count);
            buffer_free(&content);
        }
    }
}
END_TEST

START_TEST(tera_cuts_become_ten_bytes)
{
    struct buffer content = {0};
    partition_file_write(PARTITION_TERA, (struct bytes[]){LITERAL("abc"), LITERAL("abcdefghijkl")},
                         2, &content);
    ck_assert(bytes_equal(buffer_bytes(&content), LITERAL("\nabc\0\0\0\0\0\0\0\nabcdefghij")));
    expect_file(buffer_bytes(&content), PARTITION_TERA, "none",
                (struct bytes[]){LITERAL("abc\0\0\0\0\0\0\0"), LITERAL("abcdefghij")}, 2);
    expect_file((struct bytes){0}, PARTITION_TERA, "none", NULL, 0);
    buffer_free(&content);
}
END_TEST

START_TEST(compressed_forms_metadata_and_sync_markers_are_read)
{
    const struct bytes cuts[] = {LITERAL("p"), LITERAL("qr")};
    expect_file(LITERAL(RECORD_FILE), PARTITION_TEXT, "record", cuts, 2);
    expect_file(LITERAL(BLOCK_FILE), PARTITION_TEXT, "block", cuts, 2);
}
END_TEST

START_TEST(hadoops_own_files_are_read_and_matched)
{
    const struct bytes cuts[] = {LITERAL("delimo"), LITERAL("kabe"), LITERAL("siumyo")};
    const struct {
        const char *name;
        enum partition_form form;
        const char *compression;
    } files[] = {
        {"wordcount/partition-files/text-none.seq", PARTITION_TEXT, "none"},
        {"wordcount/partition-files/text-default.seq", PARTITION_TEXT, "record"},
        {"wordcount/partition-files/text-block.seq", PARTITION_TEXT, "block"},
        {"wordcount/partition-files/bytes-none.seq", PARTITION_BYTES, "none"},
        {"wordcount/partition-files/bytes-default.seq", PARTITION_BYTES, "record"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct buffer theirs = {0}, ours = {0};
        if (!golden_read(files[i].name, &theirs))
            return;
        expect_file(buffer_bytes(&theirs), files[i].form, files[i].compression, cuts, 3);
        if (strcmp(files[i].compression, "none") == 0) {
            /* Only the marker that ends the header differs. */
            partition_file_write(files[i].form, NULL, 0, &ours);
            memset(theirs.data + ours.size - 16, 0, 16);
            ours.size = 0;
            partition_file_write(files[i].form, cuts, 3, &ours);
            ck_assert(bytes_equal(buffer_bytes(&ours), buffer_bytes(&theirs)));
        }
        buffer_free(&theirs);
        buffer_free(&ours);
    }
}
END_TEST

START_TEST(bad_files_get_their_cause_named)
{
    expect_error(LITERAL("apple\nbanana\n"), "not a partition file");
    expect_error(LITERAL("\nabcdefghij\nabc"), "at cut point 2");
    expect_error(LITERAL("SEQ\5"), "version 5");
    expect_error(LITERAL(CLASSES "\0\0\177\377\377\377"), "in its header");
    expect_error(LITERAL("SEQ\6\4Long\1V\0\0\0\0\0\0" MARKER), "keys of class Long");
    expect_error(LITERAL("SEQ\6\31org.apache.hadoop.io.Text\1V\0\0\0\0\0\0" MARKER),
                 "values of class V");
    expect_error(LITERAL(CLASSES "\1\1\6Snappy\0\0\0\0" MARKER), "compressed by Snappy");
    expect_error(LITERAL(PLAIN_HEADER "\177\377\377\377\177\377\377\377\1p"), "at cut point 1");
    expect_error(LITERAL(PLAIN_HEADER "\0\0\0\3\0\0\0\3\1pq"), "at cut point 1");
    expect_error(LITERAL(PLAIN_HEADER "\377\377\377\377some other bytes"), "at cut point 1");
}
END_TEST

START_TEST(the_number_of_cuts_is_limited)
{
    static struct bytes cuts[PARTITION_CUT_LIMIT + 1];
    struct buffer content = {0};
    partition_file_write(PARTITION_TEXT, cuts, PARTITION_CUT_LIMIT, &content);
    expect_file(buffer_bytes(&content), PARTITION_TEXT, "none", cuts, PARTITION_CUT_LIMIT);
    content.size = 0;
    partition_file_write(PARTITION_TEXT, cuts, COUNT_OF(cuts), &content);
    expect_error(buffer_bytes(&content), "more than 9999");
    buffer_free(&content);
}
END_TEST

START_TEST(damage_never_yields_more_cuts_than_were_written)
{
    struct random random = {1};
    const struct bytes files[] = {LITERAL(RECORD_FILE), LITERAL(BLOCK_FILE)};
    struct buffer content = {0};
    for (int round = 0; round < 10000; round++) {
        buffer_assign(&content, files[round % 2]);
        content.data[random_below(&random, content.size)] = (uint8_t)random_next(&random);
        if (round % 3 == 0)
            content.size = random_below(&random, content.size);
        struct arena arena = {0};
        struct partition_file file;
        struct error err = {0};
        if (parse(buffer_bytes(&content), &arena, &file, &err) ? file.count > 2 : !err.text[0])
            ck_abort_msg("round %d gave extra cuts, or failed with no message", round);
        arena_free(&arena);
    }
    buffer_free(&content);
}
END_TEST

SUITE("partition_file", cuts_of_any_size_are_read_back, tera_cuts_become_ten_bytes,
      compressed_forms_metadata_and_sync_markers_are_read, hadoops_own_files_are_read_and_matched,
      bad_files_get_their_cause_named, the_number_of_cuts_is_limited,
      damage_never_yields_more_cuts_than_were_written)
