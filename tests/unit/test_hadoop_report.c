#include "common/hadoop/report.h"

#include "tests/unit/suite.h"

static void expect_text(struct buffer *report, const char *expected)
{
    buffer_append(report, "", 1);
    ck_assert_str_eq((char *)report->data, expected);
    buffer_free(report);
}

START_TEST(entries_have_teravalidates_form)
{
    struct buffer report = {0};
    report_checksum(&report, 0x70e970271);
    report_misorder(&report, "part-r-00002", bytes_of("\x84\xc0\x09"), bytes_of("\x72\xdc\xa5"));
    const struct file_ends files[] = {
        {"part-r-00002", bytes_of("\x5c\x90"), bytes_of("\x72\xdc")},
        {"part-r-00000", bytes_of("\x01\x01"), bytes_of("\x45\x97")},
        {"part-r-00001", bytes_of("\x45\x97"), bytes_of("\xf8\xf6")},
    };
    ck_assert_uint_eq(report_partitioning(&report, files, COUNT_OF(files)), 1);
    expect_text(&report, "checksum\t70e970271\n"
                         "error\tmisorder in part-r-00002 between 84 c0 09 and 72 dc a5\n"
                         "error\tbad key partitioning:\n"
                         "  file part-r-00001:end key f8 f6\n"
                         "  file part-r-00002:begin key 5c 90\n");
}
END_TEST

START_TEST(labels_sort_with_their_colon_and_a_file_is_checked_against_itself)
{
    struct buffer report = {0};
    ck_assert_uint_eq(report_partitioning(&report, NULL, 0), 0);
    const struct file_ends files[] = {
        {"p1", bytes_of("b"), bytes_of("a")},
        {"p10", bytes_of("c"), bytes_of("d")},
    };
    ck_assert_uint_eq(report_partitioning(&report, files, COUNT_OF(files)), 2);
    expect_text(&report, "error\tbad key partitioning:\n"
                         "  file p10:end key 64\n"
                         "  file p1:begin key 62\n"
                         "error\tbad key partitioning:\n"
                         "  file p1:begin key 62\n"
                         "  file p1:end key 61\n");
}
END_TEST

SUITE("hadoop_report", entries_have_teravalidates_form,
      labels_sort_with_their_colon_and_a_file_is_checked_against_itself)
