#include <unistd.h>

#include "tests/unit/sandbox.h"

START_TEST(an_endpoint_stands_for_two_sockets)
{
    struct arena arena = {0};
    struct address address;
    struct error err;
    ck_assert(address_of_endpoint("tcp://head:7000", &arena, &address, &err));
    ck_assert_str_eq(address.push, "tcp://head:7000");
    ck_assert_str_eq(address.subscribe, "tcp://head:7001");
    ck_assert(address_of_endpoint("ipc://hub", &arena, &address, &err));
    ck_assert_str_eq(address.subscribe, "ipc://hub.pub");

    const char *const bad[] = {"",          "head:7000",    "tcp://head",     "tcp://:7000",
                               "tcp://h:0", "tcp://h:70x",  "tcp://h:65535",  "tcp://h:-1",
                               "ipc://",    "ipc://@named", "udp://head:7000"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        ck_assert_msg(!address_of_endpoint(bad[i], &arena, &address, &err), "%s", bad[i]);
        assert_says(err, bad[i]);
    }
    arena_free(&arena);
}
END_TEST

START_TEST(a_host_name_is_bound_by_its_number)
{
    struct arena arena = {0};
    ck_assert_str_eq(endpoint_for_binding("tcp://localhost:7000", &arena), "tcp://127.0.0.1:7000");
    ck_assert_str_eq(endpoint_for_binding("tcp://*:7000", &arena), "tcp://*:7000");
    ck_assert_str_eq(endpoint_for_binding("ipc://hub", &arena), "ipc://hub");
    arena_free(&arena);
}
END_TEST

START_TEST(listeners_are_private_and_replace_no_file)
{
    struct sandbox *box = sandbox_enter();
    const struct address address = {"ipc://hub", "ipc://hub.pub"};
    struct listeners listeners;
    struct stat status;
    umask(0);
    ck_assert(listeners_open(&address, &listeners, &box->err));
    ck_assert(stat("hub", &status) == 0 && S_ISSOCK(status.st_mode) && !(status.st_mode & 077));
    listeners_remove(&address);
    ck_assert(!exists("hub") && !exists("hub.pub"));

    sandbox_write(box, "hub.pub", bytes_of("precious"));
    ck_assert(!listeners_open(&address, &listeners, &box->err) && !exists("hub"));
    assert_bytes_eq(sandbox_read(box, "hub.pub"), bytes_of("precious"));

    const char *too_long = arena_printf(&box->arena, "ipc://%0200d", 0);
    ck_assert(!listeners_open(&(struct address){too_long, too_long}, &listeners, &box->err));
    ck_assert_int_eq(box->err.number, ENAMETOOLONG);
    sandbox_leave(box);
}
END_TEST

SUITE("address", an_endpoint_stands_for_two_sockets, a_host_name_is_bound_by_its_number,
      listeners_are_private_and_replace_no_file)
