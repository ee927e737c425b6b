#include "common/base/crc.h"
#include "common/sort/scatter.h"
#include "tests/unit/sandbox.h"
#include "tests/unit/shapes.h"

#define MOST_BUCKETS 300
#define BATCH_RECORDS 200

struct expected {
    struct buffer text;
    uint32_t records;
};

static void add_batch(struct scatter *scatter, struct expected *expected, uint32_t bucket_count,
                      uint32_t trailing, struct random *random)
{
    struct test_batch strings = {0};
    const size_t prefix_size = 1 + random_below(random, 1u << random_below(random, 14));
    shape_add(&strings, random_below(random, SHAPE_COUNT), 1 + random_below(random, BATCH_RECORDS),
              prefix_size, random);
    const struct batch batch = test_batch_view(&strings);
    const uint64_t used = 1 + random_below(random, bucket_count);
    uint16_t buckets[BATCH_RECORDS];
    for (size_t i = 0; i < batch.count; i++) {
        buckets[i] = (uint16_t)random_below(random, used);
        const struct bytes record = batch_at(&batch, i);
        buffer_append(&expected[buckets[i]].text, record.data, record.size + trailing);
        expected[buckets[i]].records++;
    }
    scatter_add(scatter, &batch, trailing, buckets);
    test_batch_free(&strings);
}

static bool holds(const struct scattered *bucket, const struct expected *expected)
{
    struct buffer joined = {0};
    for (size_t i = 0; i < bucket->page_count; i++)
        buffer_append(&joined, bucket->pages[i].iov_base, bucket->pages[i].iov_len);
    const bool same = bytes_equal(buffer_bytes(&joined), buffer_bytes(&expected->text)) &&
                      bucket->crc == crc_extend(0, joined.data, joined.size);
    buffer_free(&joined);
    return same && bucket->bytes == expected->text.size && bucket->records == expected->records;
}

START_TEST(buckets_hold_their_records_in_order_within_the_pool_or_past_it)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        struct random random = {seed};
        const uint32_t bucket_count = 1 + (uint32_t)random_below(&random, MOST_BUCKETS);
        struct scatter *scatter = scatter_new(bucket_count, (size_t)1 << random_below(&random, 21));
        for (uint32_t round = 0; round < 3; round++) {
            struct expected expected[MOST_BUCKETS] = {0};
            ck_assert(scatter_is_empty(scatter));
            for (int i = 0; i < 4; i++)
                add_batch(scatter, expected, bucket_count, round % 2, &random);
            const struct scattered *buckets = scatter_take(scatter);
            for (uint32_t i = 0; i < bucket_count; i++) {
                if (!holds(&buckets[i], &expected[i]))
                    ck_abort_msg("seed %d, round %u, bucket %u", (int)seed, round, i);
                buffer_free(&expected[i].text);
            }
            scatter_clear(scatter);
        }
        scatter_free(scatter);
    }
}
END_TEST

START_TEST(it_is_full_before_it_holds_more_than_its_pool)
{
    struct test_batch strings = {0};
    test_batch_add(&strings, bytes_of("fifteen letters"));
    const struct batch batch = test_batch_view(&strings);
    struct scatter *scatter = scatter_new(16, MIB);
    size_t held = 0;
    for (uint16_t bucket = 0; !scatter_is_full(scatter); bucket = (bucket + 1) % 16, held += 16)
        scatter_add(scatter, &batch, 1, &bucket);
    ck_assert(held > MIB / 2 && held <= MIB && !scatter_is_empty(scatter));
    scatter_free(scatter);
    test_batch_free(&strings);
}
END_TEST

SUITE("scatter", buckets_hold_their_records_in_order_within_the_pool_or_past_it,
      it_is_full_before_it_holds_more_than_its_pool)
