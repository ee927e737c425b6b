#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <unistd.h>

#include "tests/unit/sandbox.h"

struct drain {
    int fd;
    struct buffer received;
};

static void *drain_pipe(void *argument)
{
    struct drain *drain = argument;
    for (ssize_t got; (got = read(drain->fd, buffer_reserve(&drain->received, 777), 777)) > 0;)
        drain->received.size += (size_t)got;
    return NULL;
}

/* More vectors than one call takes, some of them empty. */
static void write_in_shreds(struct sandbox *box, int fd, uint64_t offset, struct bytes content)
{
    struct random random = {1};
    struct iovec vectors[3 * IOV_MAX];
    for (size_t i = 0, at = 0; i < COUNT_OF(vectors); at += vectors[i++].iov_len) {
        const size_t size = i + 1 < COUNT_OF(vectors) ? random_below(&random, 200) : SIZE_MAX;
        vectors[i] = vector_of((struct bytes){content.data + at, min_u64(size, content.size - at)});
    }
    ck_assert(file_write_vectors(fd, "out", offset, vectors, COUNT_OF(vectors), &box->err));
    ck_assert(file_close(fd, "out", &box->err));
}

START_TEST(vectors_arrive_whole_at_their_offset)
{
    struct sandbox *box = sandbox_enter();
    const struct bytes content = random_bytes(&(struct random){2}, 400 * KIB, &box->arena);
    write_in_shreds(box, creat("out", 0600), 5, content);
    const struct bytes found = sandbox_read(box, "out");
    assert_bytes_eq(((struct bytes){found.data + 5, found.size - 5}), content);
    sandbox_leave(box);
}
END_TEST

START_TEST(vectors_arrive_whole_through_a_pipe_that_does_not_block)
{
    struct sandbox *box = sandbox_enter();
    const struct bytes content = random_bytes(&(struct random){3}, 400 * KIB, &box->arena);
    int ends[2];
    ck_assert(pipe(ends) == 0 && fcntl(ends[1], F_SETFL, O_NONBLOCK) == 0);
    struct drain drain = {.fd = ends[0]};
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, drain_pipe, &drain), 0);
    write_in_shreds(box, ends[1], FILE_POSITION, content);
    pthread_join(thread, NULL);
    assert_bytes_eq(buffer_bytes(&drain.received), content);
    buffer_free(&drain.received);
    sandbox_leave(box);
}
END_TEST

START_TEST(failures_name_the_file_and_the_cause)
{
    struct sandbox *box = sandbox_enter();
    struct buffer content = {0};
    ck_assert(!file_load("absent", KIB, &content, &box->err) && box->err.number == ENOENT);
    assert_says(box->err, "absent: No such file");

    sandbox_write(box, "five", bytes_of("12345"));
    ck_assert(!file_load("five", 4, &content, &box->err));
    assert_says(box->err, "five is larger than the limit");
    ck_assert(!file_make_parents("five/six/seven", &box->err));
    assert_says(box->err, "five/six: Not a directory");

    const int fd = open("five", O_RDONLY);
    char out[3];
    ck_assert(file_read_at(fd, "five", 2, out, 3, &box->err) && memcmp(out, "345", 3) == 0);
    ck_assert(!file_read_at(fd, "five", 3, out, 3, &box->err) && box->err.number == 0);
    ck_assert(!file_write_at(fd, "five", 0, bytes_of("x"), &box->err));
    assert_says(box->err, "cannot write five");
    buffer_free(&content);
    sandbox_leave(box);
}
END_TEST

START_TEST(removing_a_tree_does_not_follow_its_links)
{
    struct sandbox *box = sandbox_enter();
    sandbox_write(box, "precious/file", bytes_of("x"));
    sandbox_write(box, "tree/a/b/c/d/e/f/file", bytes_of("x"));
    ck_assert_int_eq(symlink("../precious", "tree/link"), 0);
    file_remove_tree("tree");
    ck_assert(!exists("tree") && exists("precious/file"));
    sandbox_leave(box);
}
END_TEST

START_TEST(paths_come_apart)
{
    struct sandbox *box = sandbox_enter();
    ck_assert_str_eq(path_directory(&box->arena, "a"), ".");
    ck_assert_str_eq(path_directory(&box->arena, "/a"), "/");
    ck_assert_str_eq(path_directory(&box->arena, "a/b/c"), "a/b");
    ck_assert_str_eq(path_name("a/b/c"), "c");
    ck_assert_str_eq(path_absolute(&box->arena, "/a"), "/a");
    ck_assert_str_eq(path_absolute(&box->arena, "a"), arena_printf(&box->arena, "%s/a", box->path));
    ck_assert(path_names_descriptor("/dev/stdout") && path_names_descriptor("/dev/fd/63") &&
              path_names_descriptor("/proc/self/fd/1") && !path_names_descriptor("/dev/null"));
    sandbox_leave(box);
}
END_TEST

SUITE("file", vectors_arrive_whole_at_their_offset,
      vectors_arrive_whole_through_a_pipe_that_does_not_block, failures_name_the_file_and_the_cause,
      removing_a_tree_does_not_follow_its_links, paths_come_apart)
