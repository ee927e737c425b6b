/* address - endpoints as people write them, and the sockets that they stand for. */
#ifndef TERAPIPE_ADDRESS_H
#define TERAPIPE_ADDRESS_H

#include "common/protocol/job.h"

/* A hub's two sockets: tcp://HOST:PORT and the next port, or ipc://PATH and PATH.pub. */
bool address_of_endpoint(const char *endpoint, struct arena *arena, struct address *address,
                         struct error *err);

/* ZeroMQ binds to addresses and interfaces, but not to host names. */
const char *endpoint_for_binding(const char *endpoint, struct arena *arena);

/* The IP address by which this host reaches a TCP endpoint. */
const char *own_address_towards(const char *endpoint, struct arena *arena, struct error *err);

/*
 * A hub's ipc sockets, opened without ZeroMQ. They are private to the user, never replace a file,
 * and can be listening before children are forked, which then connect at their first try.
 */
struct listeners {
    int push;
    int subscribe;
};

bool listeners_open(const struct address *ipc, struct listeners *listeners, struct error *err);
void listeners_remove(const struct address *ipc);

#endif
