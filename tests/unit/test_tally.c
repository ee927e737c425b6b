#include "common/records/tally.h"

#include "common/base/random.h"
#include "tests/unit/suite.h"

#define TALLIES 2000

static const uint8_t zeros[2 * MIB + SLACK_BYTES];

static size_t append_tally(struct buffer *text, struct bytes record, struct amount amount)
{
    const size_t size = tally_write(buffer_reserve(text, tally_bound(record.size)), record, amount);
    if (size > tally_bound(record.size))
        ck_abort_msg("%zu bytes for a record of %zu", size, record.size);
    text->size += size;
    return size;
}

/* Of every length in bits, and a plain count half of the time. */
static struct amount random_amount(struct random *random)
{
    if (random_below(random, 2))
        return (struct amount){random_below(random, 300), 0};
    const unsigned __int128 high = random_next(random);
    const __int128 bits = (__int128)(high << 64 | random_next(random));
    return (struct amount){bits >> (1 + random_below(random, 127)),
                           (uint8_t)random_below(random, AMOUNT_DIGITS + 1)};
}

START_TEST(reads_back_what_it_writes)
{
    static struct bytes records[TALLIES];
    static struct amount amounts[TALLIES];
    static size_t sizes[TALLIES];
    struct random random = {1};
    uint8_t noise[1000 + SLACK_BYTES];
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (uint8_t)random_next(&random);

    struct buffer text = {0};
    for (size_t i = 0; i < TALLIES; i++) {
        records[i] = (struct bytes){noise + random_below(&random, 700), random_below(&random, 300)};
        amounts[i] = random_amount(&random);
        sizes[i] = append_tally(&text, records[i], amounts[i]);
    }

    struct bytes rest = buffer_bytes(&text);
    for (size_t i = 0; i < TALLIES;) {
        struct span spans[37];
        const struct scan scan = tally_scan(rest, spans, COUNT_OF(spans));
        ck_assert_uint_eq(scan.count, min_u64(COUNT_OF(spans), TALLIES - i));

        const struct batch batch = {rest.data, spans, scan.count};
        const uint8_t *next = rest.data;
        for (size_t at = 0; at < scan.count; at++, i++) {
            const struct bytes record = batch_at(&batch, at);
            const struct amount amount = tally_amount(record);
            const struct bytes whole = tally_whole(record);
            if (!bytes_equal(record, records[i]) || amount.digits != amounts[i].digits ||
                amount.scale != amounts[i].scale || whole.data != next || whole.size != sizes[i])
                ck_abort_msg("tally %zu changed", i);
            next += whole.size;
        }
        rest = (struct bytes){rest.data + scan.consumed, rest.size - scan.consumed};
    }
    ck_assert_uint_eq(rest.size, 0);
    buffer_free(&text);
}
END_TEST

START_TEST(spends_few_bytes_on_sizes_and_small_counts)
{
    static const size_t cases[][2] = {
        {0, 2}, {127, 2}, {128, 3}, {16383, 3}, {16384, 4}, {2 * MIB - 1, 4}, {2 * MIB, 5},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer text = {0};
        append_tally(&text, (struct bytes){zeros, cases[i][0]}, (struct amount){239, 0});
        ck_assert_uint_eq(text.size, cases[i][0] + cases[i][1]);

        struct span span;
        ck_assert_uint_eq(tally_scan(buffer_bytes(&text), &span, 1).count, 1);
        const struct bytes record = {text.data + span.offset, span.size};
        ck_assert_uint_eq(record.size, cases[i][0]);
        ck_assert(bytes_equal(tally_whole(record), buffer_bytes(&text)));
        buffer_free(&text);
    }
}
END_TEST

START_TEST(leaves_a_tally_that_is_cut_off)
{
    struct buffer text = {0};
    const size_t first = append_tally(&text, (struct bytes){zeros, 3}, (struct amount){1, 0});
    append_tally(&text, (struct bytes){zeros, 130}, (struct amount){-123456789, 2});
    for (size_t size = 0; size < text.size; size++) {
        struct span spans[2];
        const struct scan scan = tally_scan((struct bytes){text.data, size}, spans, 2);
        ck_assert_uint_eq(scan.count, size >= first);
        ck_assert_uint_eq(scan.consumed, size >= first ? first : 0);
        ck_assert_int_eq(scan.fault, SCAN_OK);
    }
    buffer_free(&text);
}
END_TEST

START_TEST(stops_before_a_malformed_tally)
{
    static const uint8_t cases[][32 + SLACK_BYTES] = {
        {0x81, 0x00, 'a', 1},                  /* a size with a needless byte */
        {0x80, 0x80, 0x80, 0x80, 0x80, 0x01},  /* a size of too many bytes */
        {0xff, 0xff, 0xff, 0xff, 0x7f},        /* a size beyond the text */
        {0, TALLY_WIDE, AMOUNT_DIGITS + 1, 2}, /* too many decimals */
        {0, TALLY_WIDE + 15, 0, [18] = 0xff},  /* too many digits */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct span span;
        ck_assert_uint_eq(tally_scan((struct bytes){cases[i], 32}, &span, 1).consumed, 0);
    }
}
END_TEST

SUITE("tally", reads_back_what_it_writes, spends_few_bytes_on_sizes_and_small_counts,
      leaves_a_tally_that_is_cut_off, stops_before_a_malformed_tally)
