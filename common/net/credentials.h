/*
 * credentials - the one key that all processes of a cluster share.
 *
 * It is a CURVE key pair, used by both ends of every link. A hub admits a peer only if it proves
 * that it holds the secret half.
 */
#ifndef TERAPIPE_CREDENTIALS_H
#define TERAPIPE_CREDENTIALS_H

#include <stdint.h>
#include <string.h>

#include "common/base/error.h"

struct credentials {
    uint8_t public_key[32];
    uint8_t secret_key[32];
    bool unencrypted; /* the link's only guard is then the public key, sent as a password */
};

static inline bool endpoint_is_tcp(const char *endpoint)
{
    return strncmp(endpoint, "tcp://", 6) == 0;
}

/* Writes a new key file that only its owner can read. An existing file is an error. */
bool credentials_create(const char *path, struct error *err);

/*
 * Sets *chosen to what the endpoint needs: `storage`, loaded from the key file, for TCP, and NULL
 * otherwise. TCP with no key file is an error.
 */
bool credentials_for(const char *endpoint, const char *key_path, struct credentials *storage,
                     const struct credentials **chosen, struct error *err);

#endif
