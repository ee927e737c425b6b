#include "common/hadoop/generator.h"

#include <stdlib.h>

#include "common/base/random.h"
#include "common/hadoop/checksum.h"
#include "tests/unit/suite.h"

#define TEN_TO_30 ((unsigned __int128)1000000000000000 * 1000000000000000)
#define CHUNK_RECORDS 2500

/* The checksums that Hadoop 3.4 and gensort 1.5 print. */
static const struct {
    enum generator_layout layout;
    bool skew;
    unsigned __int128 first;
    size_t count;
    const char *checksum;
} known[] = {
    {GENERATOR_TERAGEN, false, 0, 1000, "1f9ffe645ec"},
    {GENERATOR_TERAGEN, false, 0, 1000000, "7a27e2d0d55de"},
    {GENERATOR_GENSORT, false, 0, 1000, "1ea6370b955"},
    {GENERATOR_GENSORT, true, 0, 1000, "1e96301166b"},
    {GENERATOR_GENSORT, true, 0, 1000000, "79f9a7e6de673"},
    {GENERATOR_GENSORT, false, TEN_TO_30 + 7, 100, "2dedbf3a3d"},
    {GENERATOR_GENSORT, true, TEN_TO_30 + 7, 100, "3100894414"},
    {GENERATOR_GENSORT, true, (1ULL << 60) - 50, 100, "33c9a9e437"},
    {GENERATOR_ASCII, false, 0, 1000, "1f5dfb3631a"},
    {GENERATOR_ASCII, true, 0, 1000, "1eef17d1cac"},
    {GENERATOR_ASCII, true, 0, 1000000, "7a135fbce6df2"},
    {GENERATOR_ASCII, false, TEN_TO_30 + 7, 100, "31ab07404c"},
    {GENERATOR_ASCII, false, UINT64_MAX - 49, 100, "324c765686"},
};

START_TEST(records_have_the_checksums_of_the_real_generators)
{
    uint8_t *records = memory_new(CHUNK_RECORDS * TERA_RECORD_BYTES + SLACK_BYTES, 1);
    struct span spans[CHUNK_RECORDS];
    for (uint32_t i = 0; i < CHUNK_RECORDS; i++)
        spans[i] = (struct span){i * TERA_RECORD_BYTES, TERA_RECORD_BYTES};

    for (size_t i = 0; i < COUNT_OF(known); i++) {
        unsigned __int128 sum = 0;
        for (size_t done = 0; done < known[i].count; done += CHUNK_RECORDS) {
            const size_t count = min_u64(CHUNK_RECORDS, known[i].count - done);
            generate_records(known[i].layout, known[i].skew, known[i].first + done, count, records);
            sum += checksum_records(&(struct batch){records, spans, count});
        }
        const struct checksum_text hex = checksum_hex(sum);
        ck_assert_str_eq(hex.text, known[i].checksum);
    }
    free(records);
}
END_TEST

START_TEST(a_record_depends_only_on_its_number)
{
    struct random random = {1};
    uint8_t many[600 * TERA_RECORD_BYTES + SLACK_BYTES];
    uint8_t one[TERA_RECORD_BYTES + SLACK_BYTES];
    for (unsigned bits = 0; bits <= 128; bits++) {
        const unsigned __int128 power = bits < 128 ? (unsigned __int128)1 << bits : 0;
        const unsigned __int128 first = power - random_below(&random, 300);
        const enum generator_layout layout = bits % 3;
        const bool skew = random_below(&random, 2);
        const size_t count = 300 + random_below(&random, 300);
        generate_records(layout, skew, first, count, many);
        for (size_t i = 0; i < count; i++) {
            generate_records(layout, skew, first + i, 1, one);
            if (memcmp(one, many + i * TERA_RECORD_BYTES, TERA_RECORD_BYTES) != 0)
                ck_abort_msg("record %zu of the range around 2^%u differs", i, bits);
        }
    }
}
END_TEST

START_TEST(maps_share_rows_as_in_teragen)
{
    const uint64_t thousand_over_three[] = {0, 334, 667, 1000};
    for (uint32_t map = 0; map <= 3; map++)
        ck_assert_uint_eq(teragen_first_row(1000, 3, map), thousand_over_three[map]);
    const uint64_t two_over_four[] = {0, 1, 1, 2, 2};
    for (uint32_t map = 0; map <= 4; map++)
        ck_assert_uint_eq(teragen_first_row(2, 4, map), two_over_four[map]);
    ck_assert_uint_eq(teragen_first_row(0, 2, 1), 0);
    ck_assert_uint_eq(teragen_first_row((1ULL << 60) + 1, 7, 7), (1ULL << 60) + 1);
}
END_TEST

SUITE("generator", records_have_the_checksums_of_the_real_generators,
      a_record_depends_only_on_its_number, maps_share_rows_as_in_teragen)
