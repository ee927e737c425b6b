#include "common/hadoop/splits.h"

#include <stdlib.h>

#include "common/base/random.h"
#include "tests/unit/suite.h"

static size_t count_for(uint64_t file_bytes, uint64_t min_bytes, uint64_t max_bytes)
{
    size_t count;
    free(hadoop_splits(&file_bytes, 1, min_bytes, max_bytes, &count));
    return count;
}

START_TEST(counts_are_hadoops)
{
    ck_assert_uint_eq(count_for(0, 0, 0), 1);
    ck_assert_uint_eq(count_for(1100, 0, 1000), 1);
    ck_assert_uint_eq(count_for(1101, 0, 1000), 2);
    ck_assert_uint_eq(count_for(100000, 0, 4321), 24);
    ck_assert_uint_eq(count_for(500000000, 0, 0), 15);
    ck_assert_uint_eq(count_for(500000000, 0, GIB), 15);
    ck_assert_uint_eq(count_for(500000000, 128 * MIB, 1000), 4);
}
END_TEST

START_TEST(splits_match_cutting_one_at_a_time)
{
    struct random random = {1};
    for (int round = 0; round < 2000; round++) {
        const uint64_t size = 1 + random_below(&random, 100);
        uint64_t files[3];
        for (size_t i = 0; i < COUNT_OF(files); i++)
            files[i] = random_below(&random, 500);
        size_t count, at = 0;
        struct hadoop_split *splits = hadoop_splits(files, COUNT_OF(files), 0, size, &count);
        for (uint32_t file = 0; file < COUNT_OF(files); file++) {
            uint64_t left = files[file];
            do {
                const uint64_t piece = (double)left / (double)size > 1.1 ? size : left;
                if (at == count || splits[at].file != file || splits[at].size != piece ||
                    splits[at].offset != files[file] - left)
                    ck_abort_msg("round %d: split %zu is wrong", round, at);
                at++;
                left -= piece;
            } while (left > 0);
        }
        ck_assert_uint_eq(at, count);
        free(splits);
    }
}
END_TEST

START_TEST(too_many_splits_are_refused)
{
    size_t count;
    ck_assert_ptr_null(hadoop_splits((uint64_t[]){5, UINT64_MAX}, 2, 0, 1, &count));
}
END_TEST

SUITE("hadoop_splits", counts_are_hadoops, splits_match_cutting_one_at_a_time,
      too_many_splits_are_refused)
