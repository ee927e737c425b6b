#include "common/hadoop/checksum.h"

#include "common/base/random.h"
#include "tests/unit/suite.h"

static uint32_t bitwise_crc(struct bytes record)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < record.size; i++) {
        crc ^= record.data[i];
        for (int bit = 0; bit < 8; bit++)
            crc = (crc >> 1) ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc;
}

START_TEST(records_of_every_size_add_their_zlib_crcs)
{
    struct random random = {1};
    struct test_batch records = {0};
    unsigned __int128 expected = 0;
    uint8_t record[600];
    for (size_t size = 0; size < sizeof record; size++) {
        for (size_t i = 0; i < size; i++)
            record[i] = (uint8_t)random_next(&random);
        test_batch_add(&records, (struct bytes){record, size});
        expected += bitwise_crc((struct bytes){record, size});
    }
    const struct batch batch = test_batch_view(&records);
    ck_assert(checksum_records(&batch) == expected);
    test_batch_free(&records);
}
END_TEST

static void expect_hex(unsigned __int128 checksum, const char *expected)
{
    const struct checksum_text hex = checksum_hex(checksum);
    ck_assert_str_eq(hex.text, expected);
}

START_TEST(hex_has_no_leading_zeros)
{
    expect_hex(0, "0");
    expect_hex(2173251765740, "1f9ffe645ec");
    expect_hex(((unsigned __int128)1 << 64) + 10, "1000000000000000a");
    expect_hex(~(unsigned __int128)0, "ffffffffffffffffffffffffffffffff");
}
END_TEST

SUITE("checksum", records_of_every_size_add_their_zlib_crcs, hex_has_no_leading_zeros)
