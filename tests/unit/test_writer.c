#include <zstd.h>

#include "common/base/crc.h"
#include "common/storage/writer.h"
#include "tests/unit/sandbox.h"

static bool write_out(struct sandbox *box, struct target target, struct bytes content,
                      struct random *random, struct written *written)
{
    struct writer writer;
    writer_open(&writer, box->store, box->scratch, &box->job, &target, piece_name(1, 1));
    for (size_t at = 0, size; at < content.size; at += size) {
        size = min_u64(random_below(random, 2u << random_below(random, 20)), content.size - at);
        writer_add(&writer, (struct bytes){content.data + at, size});
    }
    return writer_close(&writer, true, true, written, &box->err);
}

START_TEST(tasks_write_in_place_in_any_order)
{
    struct sandbox *box = sandbox_enter();
    for (uint64_t seed = 0; seed < 8; seed++) {
        struct random random = {seed};
        const struct bytes whole = random_bytes(&random, 2 * MIB, &box->arena);
        sandbox_write(box, "out", (struct bytes){0});
        for (size_t end = whole.size, start; end > 0; end = start) {
            start = end - min_u64(end, 1 + random_below(&random, MIB));
            const struct bytes content = {whole.data + start, end - start};
            struct written written;
            ck_assert(write_out(box, (struct target){"out", start, .size = content.size}, content,
                                &random, &written));
            ck_assert(written.size == content.size &&
                      written.crc == crc_extend(0, content.data, content.size));
        }
        assert_bytes_eq(sandbox_read(box, "out"), whole);
    }
    sandbox_leave(box);
}
END_TEST

START_TEST(a_piece_that_starts_a_file_has_the_header_inside_its_compression)
{
    struct sandbox *box = sandbox_enter();
    struct random random = {1};
    const struct bytes whole = random_bytes(&random, MIB, &box->arena);
    box->job.header = bytes_prefix(whole, 10);
    box->job.output_codec = CODEC_ZSTD;
    struct written written;
    ck_assert(write_out(box, (struct target){.starts_file = true},
                        (struct bytes){whole.data + 10, whole.size - 10}, &random, &written));

    const struct bytes piece = sandbox_read(box, "piece-1.1");
    ck_assert(written.size == piece.size && written.crc == crc_extend(0, piece.data, piece.size));
    uint8_t *found = arena_new(&box->arena, MIB, 1);
    ck_assert_uint_eq(ZSTD_decompress(found, MIB, piece.data, piece.size), MIB);
    ck_assert(memcmp(found, whole.data, MIB) == 0);
    sandbox_leave(box);
}
END_TEST

START_TEST(a_task_must_fill_its_place_exactly_and_spares_its_neighbour)
{
    struct sandbox *box = sandbox_enter();
    struct random random = {1};
    struct written written;
    const struct target target = {"out", .size = 4};
    const struct bytes content = arena_copy(&box->arena, bytes_of("12345"));
    ck_assert(!write_out(box, target, bytes_prefix(content, 4), &random, &written));
    assert_says(box->err, "cannot see out");

    sandbox_write(box, "out", bytes_of("....next"));
    ck_assert(!write_out(box, target, content, &random, &written));
    ck_assert(!write_out(box, target, bytes_prefix(content, 3), &random, &written));
    assert_says(box->err, "3 bytes in place of 4");
    ck_assert_str_eq((const char *)sandbox_read(box, "out").data + 4, "next");
    sandbox_leave(box);
}
END_TEST

SUITE("writer", tasks_write_in_place_in_any_order,
      a_piece_that_starts_a_file_has_the_header_inside_its_compression,
      a_task_must_fill_its_place_exactly_and_spares_its_neighbour)
