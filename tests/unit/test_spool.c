#include "common/storage/spool.h"
#include "tests/unit/sandbox.h"

START_TEST(the_sum_does_not_depend_on_how_the_bytes_are_cut_up)
{
    struct arena arena = {0};
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct random random = {seed};
        const struct bytes content = random_bytes(&random, random_below(&random, 3000), &arena);
        const uint64_t offset = random_below(&random, 1ull << 40);
        uint64_t sum = 0;
        for (size_t at = 0, size; at < content.size; at += size) {
            size = min_u64(random_below(&random, 2 + seed), content.size - at);
            sum += spool_sum(offset + at, (struct bytes){content.data + at, size});
        }
        ck_assert_uint_eq(sum, spool_sum(offset, content));
    }
    arena_free(&arena);
}
END_TEST

START_TEST(any_flipped_bit_changes_the_sum)
{
    uint8_t text[150] = "some bytes, and then zeros";
    const struct bytes content = {text, sizeof text};
    const uint64_t sum = spool_sum(3, content);
    for (size_t bit = 0; bit < 8 * sizeof text; bit++) {
        text[bit / 8] ^= (uint8_t)(1 << bit % 8);
        ck_assert_uint_ne(spool_sum(3, content), sum);
        text[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
}
END_TEST

START_TEST(swapped_words_change_the_sum)
{
    uint64_t words[40] = {7};
    const struct bytes content = {(const uint8_t *)words, sizeof words};
    const uint64_t sum = spool_sum(0, content);
    for (size_t i = 1; i < COUNT_OF(words); i++) {
        words[i - 1] = 0;
        words[i] = 7;
        ck_assert_uint_ne(spool_sum(0, content), sum);
    }
}
END_TEST

START_TEST(bytes_that_straddle_segments_read_back)
{
    struct sandbox *box = sandbox_enter();
    const struct bytes content = random_bytes(&(struct random){1}, 5000, &box->arena);
    const struct source spool = {.path = "-", .number = 3, .spool_site = 1};
    const uint64_t offset = SPOOL_SEGMENT_BYTES - 1234;
    uint64_t sum = 0;
    ck_assert(spool_write(box->store, &spool, offset, content, &sum, &box->err) &&
              store_flush(box->store, &box->err));
    ck_assert(sum == spool_sum(offset, content) && exists("spool-3.0") && exists("spool-3.1"));

    uint8_t found[5000];
    ck_assert(store_read_source(box->store, &spool, offset, found, sizeof found, &box->err));
    assert_bytes_eq(((struct bytes){found, sizeof found}), content);
    sandbox_leave(box);
}
END_TEST

SUITE("spool", the_sum_does_not_depend_on_how_the_bytes_are_cut_up, any_flipped_bit_changes_the_sum,
      swapped_words_change_the_sum, bytes_that_straddle_segments_read_back)
