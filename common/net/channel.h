/*
 * channel - messages both ways between a hub and the processes that connect to it.
 *
 * The coordinator and the brokers are hubs: they listen on a PULL and an XPUB socket. Everyone else
 * connects inward with a PUSH and a SUB. PUB drops what is sent before a subscription arrives, so a
 * hub greets each new subscription with MESSAGE_WELCOME, and a process asks for nothing until it is
 * greeted. A later greeting means that the connection was remade and messages may have been lost.
 *
 * Sending never blocks and promises nothing. A channel belongs to one thread.
 */
#ifndef TERAPIPE_CHANNEL_H
#define TERAPIPE_CHANNEL_H

#include "common/net/address.h"
#include "common/net/credentials.h"
#include "common/protocol/message.h"

/* A process that finds nobody listening tries again within this time. */
#define REDIAL_MS 50

struct channel;

/* Must come before the process's first socket. Forking is then no longer safe. */
void channels_start(void);

/* Closes ZeroMQ, after every channel has been closed. */
void channels_stop(void);

/* Takes over the listeners, which ipc needs. With credentials, only their holders are admitted. */
struct channel *channel_listen(const struct address *address, const struct listeners *listeners,
                               const struct credentials *credentials, struct error *err);

/* Where a hub ended up listening. It lives as long as the channel. */
struct address channel_address(const struct channel *hub);

/* A second address for the hub, which threads of this process can use without credentials. */
struct address channel_open_to_threads(struct channel *hub);

/* Subscribes to the topics in order; the list ends with NULL. Credentials may be NULL. */
struct channel *channel_connect(const struct address *address, const char *const *topics,
                                const struct credentials *credentials, struct error *err);

/* Whether the hub has turned this channel's key down, or wants one that it lacks. */
bool channel_was_refused(struct channel *channel);

/* Whether anyone listens to a watchers' topic of a hub. */
bool channel_has_audience(const struct channel *hub, const char *topic);

/*
 * The topic is NULL towards a hub. Sets the message's version. Returns it as packed, valid until
 * the next send.
 */
struct bytes channel_send(struct channel *channel, const char *topic, struct message *message,
                          struct bytes payload);

/* A message as received. Start from a zeroed struct; each receive reuses it. */
struct mail {
    struct message message;
    struct bytes packed;
    struct bytes payload;
    bool foreign; /* of another protocol version: only version and sender are set */
    struct arena arena;
    struct _zframe_t *frames[2];
};

/* Returns false at once if nothing waits. Malformed messages are dropped. */
bool channel_receive(struct channel *channel, struct mail *mail);

/* For mail that is kept: frees `packed` and `payload`, which the message does not point into. */
void mail_drop_frames(struct mail *mail);

void mail_free(struct mail *mail);

/* Sleeps until a channel may have mail, fd (unless -1) is readable, a signal comes or time is up.
 */
void channels_wait(struct channel *const *channels, size_t count, int fd, int timeout_ms);

/* Gives what was sent that long to leave. Accepts NULL. */
void channel_close(struct channel *channel, int linger_ms);

#endif
