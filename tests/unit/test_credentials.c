#include "tests/unit/sandbox.h"

static bool load(struct sandbox *box, const char *path, struct credentials *credentials)
{
    const struct credentials *chosen;
    return credentials_for("tcp://head:7000", path, credentials, &chosen, &box->err) &&
           chosen == credentials;
}

START_TEST(a_key_file_is_private_unique_and_never_replaced)
{
    struct sandbox *box = sandbox_enter();
    struct credentials first, again, other;
    struct stat status;
    umask(0);
    ck_assert(credentials_create("first", &box->err) && load(box, "first", &first));
    ck_assert(stat("first", &status) == 0 && (status.st_mode & 0777) == 0600);
    ck_assert(!credentials_create("first", &box->err) && load(box, "first", &again));
    ck_assert(credentials_create("other", &box->err) && load(box, "other", &other));
    ck_assert_mem_eq(&first, &again, sizeof first);
    ck_assert_mem_ne(&first, &other, sizeof first);
    sandbox_leave(box);
}
END_TEST

START_TEST(tcp_needs_a_true_key_and_ipc_none)
{
    struct sandbox *box = sandbox_enter();
    struct credentials storage;
    const struct credentials *chosen = &storage;
    ck_assert(credentials_for("ipc://hub", NULL, &storage, &chosen, &box->err) && !chosen);
    ck_assert(!load(box, NULL, &storage));
    assert_says(box->err, "terapipe keygen");
    ck_assert(!load(box, "absent", &storage));
    assert_says(box->err, "absent");

    const char *const contents[] = {"", "text\n", "curve\n    secret-key = \"short\"\n"};
    for (size_t i = 0; i < COUNT_OF(contents); i++) {
        ck_assert(!load(box, sandbox_write(box, "bad", bytes_of(contents[i])).path, &storage));
        assert_says(box->err, "bad is not a key file");
    }
    sandbox_leave(box);
}
END_TEST

SUITE("credentials", a_key_file_is_private_unique_and_never_replaced,
      tcp_needs_a_true_key_and_ipc_none)
