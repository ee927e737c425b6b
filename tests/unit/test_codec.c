#include <isa-l/crc.h>
#include <stdlib.h>

#include "common/base/random.h"
#include "common/codec/compressor.h"
#include "common/codec/decompressor.h"
#include "common/codec/members.h"
#include "tests/unit/suite.h"

#define LITERAL(text) ((struct bytes){(const uint8_t *)(text), sizeof(text) - 1})

/* "hello\n", deflated, with gzip's trailer. */
#define HELLO_BODY "\xcb\x48\xcd\xc9\xc9\xe7\x02\0\x20\x30\x3a\x36\x06\0\0\0"
#define SKIPPABLE_FRAME "\x53\x2a\x4d\x18\x03\0\0\0xyz"

static const enum codec CODECS[] = {CODEC_GZIP, CODEC_ZSTD};

/* Stretches of text, of one byte repeated and of noise, which the formats each store differently.
 */
static void add_content(struct buffer *plain, struct random *random, size_t size)
{
    static const unsigned ALPHABETS[] = {1, 4, 256};
    while (size > 0) {
        const size_t stretch = min_u64(size, 1 + random_below(random, 300 * KIB));
        const unsigned alphabet = ALPHABETS[random_below(random, COUNT_OF(ALPHABETS))];
        uint8_t *to = buffer_reserve(plain, stretch);
        for (size_t i = 0; i < stretch; i++)
            to[i] = (uint8_t)('a' + random_below(random, alphabet));
        plain->size += stretch;
        size -= stretch;
    }
}

static struct buffer compress_file(enum codec codec, struct bytes plain, size_t chunk_bytes)
{
    struct buffer file = {0};
    struct compressor *compressor = compressor_new(codec);
    for (size_t done = 0; done < plain.size; done += chunk_bytes) {
        const struct bytes rest = {plain.data + done, plain.size - done};
        compressor_add(compressor, bytes_prefix(rest, chunk_bytes), &file);
    }
    compressor_end_file(compressor, &file);
    compressor_free(compressor);
    return file;
}

static bool decompress_file(enum codec codec, struct bytes file, size_t piece_bytes,
                            size_t room_bytes, struct buffer *plain, struct error *err)
{
    struct decompressor *decompressor = decompressor_new(codec);
    struct buffer out = {.data = memory_new(room_bytes + SLACK_BYTES, 1), .capacity = room_bytes};
    bool ok = true;
    for (size_t done = 0; ok && done < file.size; done += piece_bytes) {
        struct bytes piece = {file.data + done, min_u64(piece_bytes, file.size - done)};
        do {
            out.size = 0;
            ok = decompressor_run(decompressor, &piece, &out, err);
            buffer_append(plain, out.data, out.size);
        } while (ok && (piece.size > 0 || out.size == room_bytes));
    }
    ok = ok && decompressor_finish(decompressor, false, err);
    decompressor_free(decompressor);
    free(out.data);
    return ok;
}

static void expect_content(enum codec codec, struct bytes file, size_t piece_bytes,
                           size_t room_bytes, struct bytes expected)
{
    struct buffer plain = {0};
    struct error err;
    if (!decompress_file(codec, file, piece_bytes, room_bytes, &plain, &err))
        ck_abort_msg("pieces of %zu, room for %zu: %s", piece_bytes, room_bytes, err.text);
    if (!bytes_equal(buffer_bytes(&plain), expected))
        ck_abort_msg("pieces of %zu, room for %zu: wrong content", piece_bytes, room_bytes);
    buffer_free(&plain);
}

static void expect_content_in_any_pieces(enum codec codec, struct bytes file, const char *expected)
{
    for (size_t piece_bytes = 1; piece_bytes <= file.size; piece_bytes++)
        expect_content(codec, file, piece_bytes, 1 + piece_bytes % 7, bytes_of(expected));
}

static void expect_error(enum codec codec, struct bytes file, const char *words)
{
    static const size_t PIECE_BYTES[] = {1, MIB};
    for (size_t i = 0; i < COUNT_OF(PIECE_BYTES); i++) {
        struct buffer plain = {0};
        struct error err;
        if (decompress_file(codec, file, PIECE_BYTES[i], KIB, &plain, &err))
            ck_abort_msg("%zu bytes passed, instead of: %s", file.size, words);
        if (!strstr(err.text, words))
            ck_abort_msg("%zu bytes gave \"%s\", instead of: %s", file.size, err.text, words);
        buffer_free(&plain);
    }
}

START_TEST(names_announce_codecs)
{
    ck_assert_int_eq(codec_of_path("a.txt.gz"), CODEC_GZIP);
    ck_assert_int_eq(codec_of_path("a.BGZ"), CODEC_GZIP);
    ck_assert_int_eq(codec_of_path("dir/a.Zst"), CODEC_ZSTD);
    ck_assert_int_eq(codec_of_path("dir.gz/a"), CODEC_NONE);
    ck_assert_int_eq(codec_of_path("gz"), CODEC_NONE);
    ck_assert_str_eq(codec_suffix(CODEC_NONE), "");
    ck_assert_str_eq(codec_suffix(CODEC_GZIP), ".gz");
    ck_assert_str_eq(codec_suffix(CODEC_ZSTD), ".zst");
}

START_TEST(content_survives_any_chunks_and_pieces)
{
    struct random random = {1};
    for (unsigned round = 0; round < 60; round++) {
        const enum codec codec = (enum codec)(round % 3);
        struct buffer plain = {0};
        add_content(&plain, &random, round < 3 ? 0 : random_below(&random, 1U << (round / 3 + 1)));
        struct buffer file =
            compress_file(codec, buffer_bytes(&plain), 1 + random_below(&random, plain.size + 1));
        for (unsigned bits = 5; bits <= 20; bits += 5)
            expect_content(codec, buffer_bytes(&file), 1 + random_below(&random, 1U << bits),
                           1 + random_below(&random, 1U << (25 - bits)), buffer_bytes(&plain));
        buffer_free(&file);
        buffer_free(&plain);
    }
}

START_TEST(a_chunk_compresses_alike_whatever_came_before)
{
    struct random random = {2};
    for (size_t i = 0; i < COUNT_OF(CODECS); i++) {
        struct compressor *used = compressor_new(CODECS[i]);
        for (unsigned round = 0; round < 16; round++) {
            struct buffer plain = {0}, again = {0};
            add_content(&plain, &random, 1 + random_below(&random, 400 * KIB >> round % 8));
            struct buffer fresh = compress_file(CODECS[i], buffer_bytes(&plain), plain.size);
            compressor_add(used, buffer_bytes(&plain), &again);
            compressor_end_file(used, &again);
            ck_assert(bytes_equal(buffer_bytes(&fresh), buffer_bytes(&again)));
            buffer_free(&plain);
            buffer_free(&again);
            buffer_free(&fresh);
        }
        compressor_free(used);
    }
}

static void add_gzip_member(struct buffer *file, uint8_t flags)
{
    const size_t start = file->size;
    const uint8_t fixed[10] = {0x1f, 0x8b, 8, flags};
    buffer_append(file, fixed, sizeof fixed);
    if (flags & 0x04) /* with the text flag, an extra field of no bytes */
        buffer_append(file, flags & 0x01 ? "\0\0" : "\x05\0xy\x01\0z", flags & 0x01 ? 2 : 7);
    if (flags & 0x08)
        buffer_append(file, "name", sizeof "name");
    if (flags & 0x10)
        buffer_append(file, "", 1);
    if (flags & 0x02) {
        const uint32_t crc = crc32_gzip_refl(0, file->data + start, file->size - start);
        buffer_append(file, (uint8_t[]){(uint8_t)crc, (uint8_t)(crc >> 8)}, 2);
    }
    buffer_append(file, HELLO_BODY, sizeof HELLO_BODY - 1);
}

START_TEST(gzip_headers_may_have_any_fields_and_be_split_anywhere)
{
    for (uint8_t flags = 0; flags < 0x20; flags++) {
        struct buffer file = {0};
        add_gzip_member(&file, flags);
        add_gzip_member(&file, flags ^ 0x1f);
        expect_content_in_any_pieces(CODEC_GZIP, buffer_bytes(&file), "hello\nhello\n");
        buffer_free(&file);
    }
}

START_TEST(damaged_gzip_headers_are_refused)
{
    expect_error(CODEC_GZIP, LITERAL("\x1f\x8b\x07\0\0\0\0\0\0\0" HELLO_BODY), "invalid header");
    expect_error(CODEC_GZIP, LITERAL("\x1f\x8b\x08\x20\0\0\0\0\0\0" HELLO_BODY), "invalid header");
    expect_error(CODEC_GZIP, LITERAL("\x1f\x8b\x08\x02\0\0\0\0\0\0xx" HELLO_BODY),
                 "invalid header");
}

START_TEST(only_members_and_then_zeros_may_follow_a_member)
{
    for (size_t i = 0; i < COUNT_OF(CODECS); i++) {
        struct buffer file = compress_file(CODECS[i], bytes_of("one\n"), 3);
        struct buffer second = compress_file(CODECS[i], bytes_of("two\n"), 4);
        if (CODECS[i] == CODEC_ZSTD)
            buffer_append(&file, SKIPPABLE_FRAME, sizeof SKIPPABLE_FRAME - 1);
        buffer_append(&file, second.data, second.size);

        buffer_append(&file, "garbage", 7);
        expect_error(CODECS[i], buffer_bytes(&file), "garbage follows");
        file.size -= 7;
        buffer_append(&file, "\0\0\0\0\0\0\0\0\0", 10);
        expect_content_in_any_pieces(CODECS[i], buffer_bytes(&file), "one\ntwo\n");
        buffer_append(&file, second.data, second.size);
        expect_error(CODECS[i], buffer_bytes(&file), "garbage follows");
        buffer_free(&file);
        buffer_free(&second);
    }
}

START_TEST(foreign_cut_and_damaged_files_are_refused)
{
    for (size_t i = 0; i < COUNT_OF(CODECS); i++) {
        expect_error(CODECS[i], LITERAL(""), "empty");
        expect_error(CODECS[i], LITERAL("plain text\n"), "not in");
        expect_error(CODECS[i], LITERAL("\0\0\0\0\0\0\0\0"), "not in");

        struct buffer file = {0};
        struct compressor *compressor = compressor_new(CODECS[i]);
        compressor_add(compressor, bytes_of("to be or not to be, to be or not to be\n"), &file);
        compressor_free(compressor);
        for (size_t size = 1; size < file.size; size++)
            expect_error(CODECS[i], (struct bytes){file.data, size}, "cut short");
        for (size_t back = 1; back <= (CODECS[i] == CODEC_GZIP ? 8 : 4); back++) {
            file.data[file.size - back] ^= 1;
            expect_error(CODECS[i], buffer_bytes(&file), "checksum");
            file.data[file.size - back] ^= 1;
        }
        buffer_free(&file);
    }
}

struct counted_file {
    struct bytes content;
    size_t reads;
};

static bool read_counted(void *context, uint64_t offset, void *out, size_t size)
{
    struct counted_file *file = context;
    if (offset + size > file->content.size)
        ck_abort_msg("read past the end");
    memcpy(out, file->content.data + offset, size);
    file->reads++;
    return true;
}

static size_t count_runs(enum codec codec, struct bytes content)
{
    struct counted_file file = {content, 0};
    size_t count = SIZE_MAX;
    struct member_run *runs = members_find(codec, content.size, 1, read_counted, &file, &count);
    if ((runs == NULL) != (count == 0))
        ck_abort_msg("the count disagrees with the result");
    free(runs);
    return count;
}

START_TEST(runs_cover_the_file_and_decompress_alone)
{
    struct random random = {3};
    struct buffer plain = {0};
    add_content(&plain, &random, 3 * MIB);
    for (size_t i = 0; i < COUNT_OF(CODECS); i++) {
        struct buffer packed = compress_file(CODECS[i], buffer_bytes(&plain), 250 * KIB);
        struct counted_file file = {buffer_bytes(&packed), 0};
        size_t count;
        struct member_run *runs =
            members_find(CODECS[i], packed.size, 500 * KIB, read_counted, &file, &count);
        ck_assert_uint_eq(count, 7);
        ck_assert_uint_le(file.reads, CODECS[i] == CODEC_GZIP ? 52 : 26);

        uint64_t offset = 0, plain_offset = 0;
        for (const struct member_run *run = runs; run < runs + count; run++) {
            ck_assert(run->offset == offset && run->plain_offset == plain_offset);
            expect_content(CODECS[i], (struct bytes){packed.data + offset, run->size}, MIB, MIB,
                           (struct bytes){plain.data + plain_offset, run->plain_size});
            offset += run->size;
            plain_offset += run->plain_size;
        }
        ck_assert(offset == packed.size && plain_offset == plain.size);
        free(runs);
        buffer_free(&packed);
    }
    buffer_free(&plain);
}

START_TEST(only_whole_files_of_sized_members_have_runs)
{
    for (size_t i = 0; i < COUNT_OF(CODECS); i++) {
        struct buffer file = compress_file(CODECS[i], bytes_of(""), 1);
        ck_assert_uint_eq(count_runs(CODECS[i], buffer_bytes(&file)), 1);
        ck_assert_uint_eq(count_runs(CODECS[1 - i], buffer_bytes(&file)), 0);
        for (size_t size = 0; size < file.size; size++)
            ck_assert_uint_eq(count_runs(CODECS[i], (struct bytes){file.data, size}), 0);
        add_gzip_member(&file, 0);
        ck_assert_uint_eq(count_runs(CODECS[i], buffer_bytes(&file)), 0);
        buffer_free(&file);
    }

    /* Frames of one stored byte, which state a size of 1, no size, and a size of 2^24. */
#define SIZED_FRAME "\x28\xb5\x2f\xfd\x20\x01\x09\0\0x"
#define UNSIZED_FRAME "\x28\xb5\x2f\xfd\0\0\x09\0\0x"
#define BOASTING_FRAME "\x28\xb5\x2f\xfd\xa0\0\0\0\x01\x09\0\0x"
    ck_assert_uint_eq(count_runs(CODEC_ZSTD, LITERAL(SKIPPABLE_FRAME SIZED_FRAME SIZED_FRAME)), 2);
    ck_assert_uint_eq(count_runs(CODEC_ZSTD, LITERAL(SIZED_FRAME UNSIZED_FRAME)), 0);
    ck_assert_uint_eq(count_runs(CODEC_ZSTD, LITERAL(BOASTING_FRAME)), 0);
    expect_content_in_any_pieces(CODEC_ZSTD, LITERAL(SIZED_FRAME UNSIZED_FRAME), "xx");
}

SUITE("codec", names_announce_codecs, content_survives_any_chunks_and_pieces,
      a_chunk_compresses_alike_whatever_came_before,
      gzip_headers_may_have_any_fields_and_be_split_anywhere, damaged_gzip_headers_are_refused,
      only_members_and_then_zeros_may_follow_a_member, foreign_cut_and_damaged_files_are_refused,
      runs_cover_the_file_and_decompress_alone, only_whole_files_of_sized_members_have_runs)
