#include "common/net/credentials.h"

#include <czmq.h>

#include "common/base/file.h"

bool credentials_create(const char *path, struct error *err)
{
    /* Made here first, so that it is private from the start and replaces nothing. */
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_from_errno(err, "cannot create key file %s", path);
    close(fd);

    zcert_t *certificate = zcert_new();
    const bool saved = zcert_save_secret(certificate, path) == 0 ||
                       error_from_errno(err, "cannot write key file %s", path);
    zcert_destroy(&certificate);
    return saved;
}

/* CZMQ's own reader would complain of a wrong file on standard output, among the records. */
static bool load(const char *path, struct credentials *credentials, struct error *err)
{
    struct buffer file = {0};
    char secret[41] = "";
    char public[41];
    const bool loaded = file_load(path, 64 * KIB, &file, err);
    buffer_append(&file, "", 1);
    const char *line = strstr((const char *)file.data, "secret-key");
    const bool valid = line && sscanf(line, "secret-key = \"%40[^\"]", secret) == 1 &&
                       strlen(secret) == 40 && zmq_z85_decode(credentials->secret_key, secret) &&
                       zmq_curve_public(public, secret) == 0 &&
                       zmq_z85_decode(credentials->public_key, public);
    buffer_free(&file);
    if (!loaded && err->number != 0)
        return false;
    return valid || error_set(err, "%s is not a key file from `terapipe keygen`", path);
}

bool credentials_for(const char *endpoint, const char *key_path, struct credentials *storage,
                     const struct credentials **chosen, struct error *err)
{
    *chosen = NULL;
    if (!endpoint_is_tcp(endpoint))
        return true;
    if (!key_path)
        return error_set(err,
                         "%s needs a key: make one with `terapipe keygen FILE`, and give it "
                         "to every process with --key-file FILE",
                         endpoint);
    *storage = (struct credentials){0};
    *chosen = storage;
    return load(key_path, storage, err);
}
