#include <stdlib.h>
#include <unistd.h>

#include "tests/unit/sandbox.h"

#define JOB "1-0123456789abcdef"

static const struct scratch_roots roots = {(const char *[]){"a", "b"}, 2, false};

static struct scratch *open_in_two_roots(struct sandbox *box)
{
    mkdir("a", 0777);
    mkdir("b", 0777);
    struct scratch *scratch = scratch_open(&roots, JOB, &box->err);
    ck_assert_ptr_nonnull(scratch);
    return scratch;
}

static const char *directory_of(struct sandbox *box, const char *job)
{
    return arena_printf(&box->arena, "a/" SCRATCH_DIRECTORY_FORMAT, geteuid(), job);
}

START_TEST(files_spread_over_private_directories_and_go_with_them)
{
    struct sandbox *box = sandbox_enter();
    struct scratch *scratch = open_in_two_roots(box);
    struct stat status;
    ck_assert(stat(directory_of(box, JOB), &status) == 0 && (status.st_mode & 0777) == 0700);

    size_t in_first = 0;
    for (uint32_t i = 0; i < 200; i++) {
        const struct name name = piece_name(i, 1);
        in_first += scratch_path(scratch, name.text)[0] == 'a';
        sandbox_write(box, scratch_path(scratch, name.text), (struct bytes){(uint8_t *)&i, 4});
    }
    ck_assert(in_first > 60 && in_first < 140);

    struct random random = {1};
    for (int i = 0; i < 1000; i++) {
        const uint32_t wanted = (uint32_t)random_below(&random, 200);
        uint32_t found;
        const int fd = scratch_reader(scratch, piece_name(wanted, 1).text, &box->err);
        ck_assert(file_read_at(fd, "piece", 0, &found, 4, &box->err) && found == wanted);
    }
    scratch_remove(scratch, "piece-7.1");
    ck_assert_int_lt(scratch_reader(scratch, "piece-7.1", &box->err), 0);
    assert_says(box->err, "piece-7.1");

    scratch_close(scratch, true);
    ck_assert(rmdir("a") == 0 && rmdir("b") == 0);
    sandbox_leave(box);
}
END_TEST

START_TEST(a_sweep_takes_only_what_dead_jobs_left)
{
    struct sandbox *box = sandbox_enter();
    struct scratch *scratch = open_in_two_roots(box);
    sandbox_write(box, "unfinished/part", bytes_of("x"));
    ck_assert(scratch_note_output(scratch, "unfinished", &box->err));
    ck_assert_int_eq(mkdir(directory_of(box, "results"), 0700), 0);
    sandbox_write(box, "precious/file", bytes_of("x"));
    ck_assert_int_eq(symlink("../precious", directory_of(box, "2-0123456789abcdef")), 0);

    scratch_sweep(&roots);
    ck_assert(exists(directory_of(box, JOB)) && exists("unfinished/part"));
    scratch_close(scratch, false);
    scratch_sweep(&roots);
    ck_assert(!exists(directory_of(box, JOB)) && !exists("unfinished"));
    ck_assert(exists(directory_of(box, "results")) && exists("precious/file"));
    sandbox_leave(box);
}
END_TEST

START_TEST(a_site_is_known_by_its_directories_and_not_their_names)
{
    struct sandbox *box = sandbox_enter();
    ck_assert(mkdir("a", 0700) == 0 && mkdir("b", 0700) == 0 && symlink("a", "alias") == 0);
    const char *names[] = {"a", "alias", "b", "absent"};
    const char *ids[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        ids[i] =
            scratch_site_id(&(struct scratch_roots){&names[i], 1, false}, &box->arena, &box->err);
    ck_assert(strcmp(ids[0], ids[1]) == 0 && strcmp(ids[0], ids[2]) != 0 && !ids[3]);
    assert_says(box->err, "absent");
    sandbox_leave(box);
}
END_TEST

START_TEST(the_default_root_is_tmpdir_or_else_on_a_disk)
{
    struct arena arena = {0};
    setenv("TMPDIR", "chosen", 1);
    ck_assert_str_eq(scratch_roots_of(NULL, 0, &arena).paths[0], "chosen");
    setenv("TMPDIR", "", 1);
    ck_assert_str_eq(scratch_roots_of(NULL, 0, &arena).paths[0], "/var/tmp");
    arena_free(&arena);
}
END_TEST

SUITE("scratch", files_spread_over_private_directories_and_go_with_them,
      a_sweep_takes_only_what_dead_jobs_left,
      a_site_is_known_by_its_directories_and_not_their_names,
      the_default_root_is_tmpdir_or_else_on_a_disk)
