/*
 * remote - requests to brokers, any number at a time.
 *
 * Every request can safely be repeated. One is sent again when its broker greets us anew, moves to
 * another address or has been silent for long, and fails only when the broker says so or the
 * coordinator gives its site up for lost.
 */
#ifndef TERAPIPE_REMOTE_H
#define TERAPIPE_REMOTE_H

#include "common/storage/lifeline.h"

struct remote;
struct call;

struct remote *remote_new(struct lifeline *lifeline);

/* Starts a request. What the exchange points to must last until the call is dropped. */
struct call *remote_call(struct remote *remote, uint32_t site, enum message_type type,
                         const struct exchange *exchange, struct bytes payload);

/*
 * Waits for the reply, whose payload lasts until the call is dropped. On failure, *failure tells
 * whether the broker's files are at fault and, if it knows, whose they were.
 */
bool remote_await(struct remote *remote, struct call *call, struct bytes *payload,
                  struct failure *failure, struct error *err);

void remote_drop(struct remote *remote, struct call *call);
void remote_drop_all(struct remote *remote);

void remote_free(struct remote *remote);

#endif
