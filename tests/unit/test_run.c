#include <fcntl.h>
#include <unistd.h>

#include "common/base/crc.h"
#include "common/storage/run.h"
#include "tests/unit/sandbox.h"

#define BUCKETS 7

/* Buckets that are empty, random or compressible, each in two pages. */
static void write_run(struct sandbox *box, struct random *random, size_t most_bytes, bool compress,
                      struct bytes *contents)
{
    struct iovec pages[BUCKETS][2];
    struct scattered buckets[BUCKETS];
    for (size_t i = 0; i < BUCKETS; i++) {
        const size_t size = random_below(random, 4) == 0 ? 0 : random_below(random, most_bytes);
        contents[i] = i % 2 ? random_bytes(random, size, &box->arena)
                            : (struct bytes){arena_new(&box->arena, size, 1), size};
        pages[i][0] = vector_of(bytes_prefix(contents[i], size / 2));
        pages[i][1] = vector_of((struct bytes){contents[i].data + size / 2, size - size / 2});
        buckets[i] =
            (struct scattered){pages[i], size > 0 ? 2 : 0, .bytes = size, .records = size > 0,
                               .crc = crc_extend(0, contents[i].data, size)};
    }
    struct run_image image = {0};
    run_compose(&image, buckets, BUCKETS, compress);
    const int fd = creat("run", 0600);
    ck_assert(file_write_vectors(fd, "run", 0, image.vectors, image.vector_count, &box->err));
    ck_assert_uint_eq(lseek(fd, 0, SEEK_END), image.size);
    close(fd);
    run_image_free(&image);
}

/* Fails the test if a block is accepted with other bytes than were written. */
static bool read_block(struct sandbox *box, int fd, uint32_t bucket, struct bytes content,
                       struct block *block)
{
    if (!run_read_index(fd, "run", (struct bucket_range){bucket, 1}, block, &box->err))
        return false;
    uint8_t *records = arena_new(&box->arena, block->size, 1);
    uint8_t *stored =
        block->stored_size < block->size ? arena_new(&box->arena, block->stored_size, 1) : records;
    if (!file_read_at(fd, "run", block->offset, stored, block->stored_size, &box->err) ||
        !block_unpack(block, stored, records))
        return false;
    if (!bytes_equal((struct bytes){records, block->size}, content))
        ck_abort_msg("bucket %u has other bytes", bucket);
    return true;
}

START_TEST(blocks_read_back_and_can_be_cut_off_as_they_serve)
{
    struct sandbox *box = sandbox_enter();
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct bytes contents[BUCKETS];
        const bool compress = seed % 2;
        write_run(box, &(struct random){seed}, 2 << seed % 16, compress, contents);
        const int fd = open("run", O_RDWR);
        for (uint32_t bucket = 0; bucket < BUCKETS; bucket++) {
            struct block block;
            ck_assert(read_block(box, fd, bucket, contents[bucket], &block));
            if (block.size > 100)
                ck_assert((block.stored_size < block.size) == (compress && bucket % 2 == 0));
            ck_assert_int_eq(ftruncate(fd, (off_t)block.offset), 0);
        }
        ck_assert_uint_eq(lseek(fd, 0, SEEK_END), BUCKETS * sizeof(struct block));
        close(fd);
    }
    sandbox_leave(box);
}
END_TEST

START_TEST(no_flipped_bit_gives_wrong_records)
{
    struct sandbox *box = sandbox_enter();
    for (int compress = 0; compress < 2; compress++) {
        struct bytes contents[BUCKETS];
        write_run(box, &(struct random){5}, 80, compress, contents);
        const struct bytes whole = sandbox_read(box, "run");
        const int fd = open("run", O_RDWR);
        for (size_t bit = 0; bit < 8 * whole.size; bit++) {
            const uint8_t flipped = whole.data[bit / 8] ^ (uint8_t)(1 << bit % 8);
            file_write_at(fd, "run", bit / 8, (struct bytes){&flipped, 1}, &box->err);
            size_t refused = 0;
            for (uint32_t bucket = 0; bucket < BUCKETS; bucket++)
                refused += !read_block(box, fd, bucket, contents[bucket], &(struct block){0});
            /* LZ4 has a few bits that change nothing. */
            if (refused > 1 || (refused == 0 && !compress))
                ck_abort_msg("bit %zu spoils %zu blocks", bit, refused);
            file_write_at(fd, "run", 0, whole, &box->err);
        }
        close(fd);
    }
    sandbox_leave(box);
}
END_TEST

SUITE("run", blocks_read_back_and_can_be_cut_off_as_they_serve, no_flipped_bit_gives_wrong_records)
