#include "common/net/credentials.h"

#include <czmq.h>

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

static bool load(const char *path, struct credentials *credentials, struct error *err)
{
    if (access(path, R_OK) != 0)
        return error_from_errno(err, "cannot read key file %s", path);

    zconfig_t *file = zconfig_load(path);
    const char *secret = file ? zconfig_get(file, "/curve/secret-key", "") : "";
    char public[41];
    const bool valid = strlen(secret) == 40 && zmq_z85_decode(credentials->secret_key, secret) &&
                       zmq_curve_public(public, secret) == 0 &&
                       zmq_z85_decode(credentials->public_key, public);
    zconfig_destroy(&file);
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
    *chosen = storage;
    return load(key_path, storage, err);
}
