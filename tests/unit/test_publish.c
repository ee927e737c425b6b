#include "common/storage/publish.h"
#include "tests/unit/sandbox.h"

static struct lifeline alone;

START_TEST(a_file_replaces_the_old_one_and_only_a_retry_may_find_it_done)
{
    struct sandbox *box = sandbox_enter();
    sandbox_write(box, "out", bytes_of("old"));
    sandbox_write(box, "temporary", bytes_of("new"));
    const struct publication publication = {"temporary", "out", .sync = true};
    ck_assert(publish(&publication, true, &alone, &box->err) && !exists("temporary"));
    ck_assert(publish(&publication, true, &alone, &box->err));
    ck_assert(!publish(&publication, false, &alone, &box->err));
    assert_bytes_eq(sandbox_read(box, "out"), bytes_of("new"));
    sandbox_leave(box);
}
END_TEST

START_TEST(a_directory_appears_only_with_every_part_whole)
{
    struct sandbox *box = sandbox_enter();
    struct named_file parts[] = {{"part-0", .size = 1}, {"part-1", .size = 3}};
    struct named_file extras[] = {{"cuts", .content = bytes_of("m")}, {.name = "_SUCCESS"}};
    const struct publication publication = {"temporary", "out", true, true, parts, 2, extras, 2};

    sandbox_write(box, "temporary/part-0", bytes_of("a"));
    ck_assert(!publish(&publication, true, &alone, &box->err));
    assert_says(box->err, "part-1");
    sandbox_write(box, "temporary/part-1", bytes_of("xy"));
    ck_assert(!publish(&publication, true, &alone, &box->err));
    assert_says(box->err, "part-1 has 2 bytes in place of 3");
    ck_assert(!exists("out") && !exists("temporary/_SUCCESS"));

    sandbox_write(box, "temporary/part-1", bytes_of("xyz"));
    ck_assert(publish(&publication, false, &alone, &box->err) && exists("out/_SUCCESS"));
    assert_bytes_eq(sandbox_read(box, "out/cuts"), bytes_of("m"));
    sandbox_leave(box);
}
END_TEST

START_TEST(a_directory_that_was_filled_meanwhile_is_left_alone)
{
    struct sandbox *box = sandbox_enter();
    sandbox_write(box, "temporary/ours", bytes_of("a"));
    sandbox_write(box, "out/theirs", bytes_of("b"));
    ck_assert(!publish(&(struct publication){"temporary", "out", .is_directory = true}, true,
                       &alone, &box->err));
    ck_assert(exists("out/theirs") && !exists("out/ours"));
    sandbox_leave(box);
}
END_TEST

SUITE("publish", a_file_replaces_the_old_one_and_only_a_retry_may_find_it_done,
      a_directory_appears_only_with_every_part_whole,
      a_directory_that_was_filled_meanwhile_is_left_alone)
