#include "common/sort/digest.h"

#include "common/base/cpu.h"
#include "common/base/random.h"
#include "tests/unit/suite.h"

#define SLOTS 131072

static uint32_t slots[SLOTS];

static void check_digest(const struct digests *digests, size_t index, struct bytes string)
{
    const struct digest digest = digest_at(digests, index);
    if (digest_string_size(digest) != string.size ||
        digest_is_long(digest) != (string.size > DIGEST_SHORT_BYTES))
        ck_abort_msg("wrong mark on a string of %zu bytes", string.size);
    if (digests->hashes[index] != digest_hash(digest) ||
        digests->homes[index] != digest_home(digest_hash(digest), SLOTS - 1))
        ck_abort_msg("wrong hash or home for a string of %zu bytes", string.size);
    if (digest_is_long(digest))
        return;

    uint8_t padded[DIGEST_SHORT_BYTES] = {0};
    memcpy(padded, string.data, string.size);
    if (memcmp(&digest, padded, sizeof padded) != 0)
        ck_abort_msg("a string of %zu bytes is not its own digest", string.size);
}

START_TEST(digests_alike_on_every_processor)
{
    struct random random = {1};
    for (size_t count = 0; count <= DIGEST_RUN; count++) {
        struct test_batch strings = {0};
        for (size_t i = 0; i < count; i++) {
            uint64_t noise[40];
            for (size_t word = 0; word < COUNT_OF(noise); word++)
                noise[word] = random_next(&random);
            const size_t size = random_below(&random, i % 10 ? 20 : sizeof noise);
            test_batch_add(&strings, (struct bytes){(const uint8_t *)noise, size});
        }
        const struct batch batch = test_batch_view(&strings);

        struct digests plain;
        struct digests best;
        cpu_limit(CPU_PLAIN);
        digest_run(&batch, slots, SLOTS - 1, &plain);
        cpu_limit(CPU_AVX512);
        digest_run(&batch, slots, SLOTS - 1, &best);

        size_t longs = 0;
        for (size_t i = 0; i < count; i++) {
            check_digest(&plain, i, batch_at(&batch, i));
            check_digest(&best, i, batch_at(&batch, i));
            if (plain.lows[i] != best.lows[i])
                ck_abort_msg("the digests of string %zu differ", i);
            if (batch.spans[i].size > DIGEST_SHORT_BYTES) {
                if (plain.longs[longs] != i || best.longs[longs] != i)
                    ck_abort_msg("long string %zu is not listed", i);
                longs++;
            }
        }
        ck_assert(plain.long_count == longs && best.long_count == longs);
        test_batch_free(&strings);
    }
}
END_TEST

/* Fills half of the slots with a counter, spelled in `base` at every `stride`th byte. */
static double mean_probes(size_t size, size_t last, size_t stride, unsigned base, uint8_t zero)
{
    memset(slots, 0, sizeof slots);
    size_t probes = 0;
    for (size_t number = 0; number < SLOTS / 2; number++) {
        uint8_t text[DIGEST_SHORT_BYTES + SLACK_BYTES];
        memset(text, zero, size);
        for (size_t rest = number, at = last; rest > 0; rest /= base, at -= stride)
            text[at] = (uint8_t)(zero + rest % base);

        struct digests digests;
        digest_run(&(struct batch){text, &(struct span){0, (uint32_t)size}, 1}, slots, SLOTS,
                   &digests);
        size_t place = digests.homes[0];
        for (probes++; slots[place]; probes++)
            place = (place + 1) % SLOTS;
        slots[place] = 1;
    }
    return 2.0 * (double)probes / SLOTS;
}

/* A random hash takes 1.5 probes at this load. */
START_TEST(spreads_serial_numbers_wherever_they_stand)
{
    for (size_t last = 1; last < DIGEST_SHORT_BYTES; last++) {
        ck_assert_double_lt(mean_probes(DIGEST_SHORT_BYTES, last, 1, 256, 0), 1.7);
        if (last >= 4)
            ck_assert_double_lt(mean_probes(last + 1, last, 1, 10, '0'), 1.7);
        if (last >= 7)
            ck_assert_double_lt(mean_probes(last + 1, last, 1, 4, 'A'), 1.7);
        if (last >= 12)
            ck_assert_double_lt(mean_probes(last + 1, last, 4, 16, 'a'), 1.7);
    }
}
END_TEST

SUITE("digest", digests_alike_on_every_processor, spreads_serial_numbers_wherever_they_stand)
