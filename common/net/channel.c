#include "common/net/channel.h"

#include <czmq.h>
#include <sys/mman.h>

/* A receipt may quote its first and last records, and one that is out of order. */
#define FRAME_LIMIT_BYTES (3 * RECORD_LIMIT_BYTES + 64 * MIB)

/* Far above what credits allow, so only a peer that has stopped reading loses messages to it. */
#define QUEUE_LIMIT_MESSAGES 20000

/* A hub that hangs up this often in the middle of the handshake is not merely shutting down. */
#define REFUSAL_HANGUPS 3

#define PLAIN_USER "terapipe"

static const char *const watched_topics[] = {TOPIC_EVENTS, TOPIC_SNAPSHOTS, TOPIC_TAP};

struct channel {
    bool is_hub;
    zsock_t *in;      /* a hub's PULL, or else a SUB */
    zsock_t *out;     /* a hub's XPUB, or else a PUSH */
    zsock_t *monitor; /* tells how TCP handshakes went */
    unsigned hangups;
    bool watched[COUNT_OF(watched_topics)];
    struct buffer packed;
    struct arena arena;
    struct address address;
};

/* ZeroMQ has one authenticator for the whole process. */
static zactor_t *authenticator;

void channels_start(void)
{
    zsys_handler_set(NULL);
    zsys_set_logstream(stderr);
    zsys_init();
}

void channels_stop(void)
{
    zactor_destroy(&authenticator);
    zsys_shutdown();
}

/* It is no use against CURVE to one who overhears it, since that asks for the secret half. */
struct password {
    char text[41];
};

static struct password password_of(const struct credentials *credentials)
{
    struct password password;
    zmq_z85_encode(password.text, credentials->public_key, sizeof credentials->public_key);
    return password;
}

/* The authenticator takes passwords only from a file, and admits nobody if it cannot read it. */
static void admit_password(const struct credentials *credentials)
{
    const int fd = memfd_create("passwords", MFD_CLOEXEC);
    dprintf(fd, PLAIN_USER "=%s\n", password_of(credentials).text);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    zstr_sendx(authenticator, "PLAIN", path, NULL);
    zsock_wait(authenticator);
}

static void admit_only(const struct credentials *credentials)
{
    if (authenticator)
        return;
    zcertstore_t *admitted = zcertstore_new(NULL);
    zcert_t *holder = zcert_new_from(credentials->public_key, credentials->secret_key);
    zcertstore_insert(admitted, &holder);
    authenticator = zactor_new(zauth, admitted);
    admit_password(credentials);
}

static void ask_for_key(zsock_t *socket, const struct credentials *credentials)
{
    zsock_set_zap_domain(socket, "terapipe");
    if (credentials->unencrypted) {
        zsock_set_plain_server(socket, 1);
        return;
    }
    zsock_set_curve_secretkey_bin(socket, credentials->secret_key);
    zsock_set_curve_server(socket, 1);
}

static void offer_key(zsock_t *socket, const struct credentials *credentials)
{
    if (credentials->unencrypted) {
        zsock_set_plain_username(socket, PLAIN_USER);
        zsock_set_plain_password(socket, password_of(credentials).text);
        return;
    }
    zsock_set_curve_secretkey_bin(socket, credentials->secret_key);
    zsock_set_curve_publickey_bin(socket, credentials->public_key);
    zmq_setsockopt(zsock_resolve(socket), ZMQ_CURVE_SERVERKEY, credentials->public_key,
                   sizeof credentials->public_key);
}

/* Sets everything that matters, since CZMQ takes its defaults from the environment. */
static zsock_t *socket_new(int type, bool is_hub, const struct credentials *credentials)
{
    zsock_t *socket = zsock_new(type);
    zsock_set_linger(socket, 0);
    zsock_set_sndtimeo(socket, 0);
    zsock_set_rcvtimeo(socket, 0);
    zsock_set_sndhwm(socket, QUEUE_LIMIT_MESSAGES);
    zsock_set_rcvhwm(socket, QUEUE_LIMIT_MESSAGES);
    zsock_set_maxmsgsize(socket, (int)FRAME_LIMIT_BYTES);
    zsock_set_ipv6(socket, 0);
    zsock_set_backlog(socket, SOMAXCONN);

    /* A peer whose host vanished never closes. Without these, we would never dial it again. */
    zsock_set_tcp_keepalive(socket, 1);
    zsock_set_tcp_keepalive_idle(socket, 5);
    zsock_set_tcp_keepalive_intvl(socket, 2);
    zsock_set_tcp_maxrt(socket, 30000);
    zsock_set_connect_timeout(socket, 3000);
    zsock_set_reconnect_ivl(socket, REDIAL_MS / 2); /* ZeroMQ adds as much again, at random */

    if (credentials)
        (is_hub ? ask_for_key : offer_key)(socket, credentials);
    return socket;
}

static struct channel *channel_new(bool is_hub, const struct credentials *credentials)
{
    struct channel *channel = memory_new(1, sizeof *channel);
    channel->is_hub = is_hub;
    channel->in = socket_new(is_hub ? ZMQ_PULL : ZMQ_SUB, is_hub, credentials);
    channel->out = socket_new(is_hub ? ZMQ_XPUB : ZMQ_PUSH, is_hub, credentials);
    return channel;
}

static bool bind_socket(struct channel *hub, zsock_t *socket, const char *endpoint, int listener,
                        const char **bound, struct error *err)
{
    zsock_set_use_fd(socket, listener);
    if (zmq_bind(zsock_resolve(socket), endpoint_for_binding(endpoint, &hub->arena)) != 0)
        return error_from_errno(err, "cannot listen on %s", endpoint);
    zsock_set_use_fd(socket, -1);

    char *last = zsock_last_endpoint(socket);
    *bound = arena_printf(&hub->arena, "%s", listener < 0 ? last : endpoint);
    free(last);
    return true;
}

struct channel *channel_listen(const struct address *address, const struct listeners *listeners,
                               const struct credentials *credentials, struct error *err)
{
    if (credentials)
        admit_only(credentials);
    struct channel *hub = channel_new(true, credentials);
    zsock_set_xpub_verbose(hub->out, 1);

    const struct listeners given = listeners ? *listeners : (struct listeners){-1, -1};
    if (bind_socket(hub, hub->in, address->push, given.push, &hub->address.push, err) &&
        bind_socket(hub, hub->out, address->subscribe, given.subscribe, &hub->address.subscribe,
                    err))
        return hub;
    channel_close(hub, 0);
    return NULL;
}

struct address channel_address(const struct channel *hub)
{
    return hub->address;
}

struct address channel_open_to_threads(struct channel *hub)
{
    const struct address inside = {"inproc://hub", "inproc://hub.pub"};
    zmq_bind(zsock_resolve(hub->in), inside.push);
    zmq_bind(zsock_resolve(hub->out), inside.subscribe);
    return inside;
}

static void watch_handshakes(struct channel *channel)
{
    static _Atomic unsigned monitors;
    const char *endpoint = arena_printf(&channel->arena, "inproc://monitor-%u", monitors++);
    zmq_socket_monitor(zsock_resolve(channel->in), endpoint,
                       ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL |
                           ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH);
    channel->monitor = socket_new(ZMQ_PAIR, false, NULL);
    zmq_connect(zsock_resolve(channel->monitor), endpoint);
}

struct channel *channel_connect(const struct address *address, const char *const *topics,
                                const struct credentials *credentials, struct error *err)
{
    struct channel *channel = channel_new(false, credentials);
    for (; *topics; topics++)
        zsock_set_subscribe(channel->in, *topics);
    if (endpoint_is_tcp(address->push))
        watch_handshakes(channel);

    if (zmq_connect(zsock_resolve(channel->out), address->push) == 0 &&
        zmq_connect(zsock_resolve(channel->in), address->subscribe) == 0)
        return channel;
    error_format(err, errno, "cannot connect to %s", address->push);
    channel_close(channel, 0);
    return NULL;
}

/* Keeps the first frames of a message and drops any others. */
static void receive_frames(zsock_t *socket, size_t skipped, zframe_t **frames, size_t kept)
{
    for (size_t i = 0; i < kept; i++)
        zframe_destroy(&frames[i]);
    bool more = true;
    for (size_t i = 0; more; i++) {
        zframe_t *frame = zframe_recv(socket);
        more = frame && zframe_more(frame);
        if (i >= skipped && i < skipped + kept)
            frames[i - skipped] = frame;
        else
            zframe_destroy(&frame);
    }
}

static bool is_readable(zsock_t *socket)
{
    return zsock_events(socket) & ZMQ_POLLIN;
}

static struct bytes frame_bytes(zframe_t *frame)
{
    return frame ? (struct bytes){zframe_data(frame), zframe_size(frame)} : (struct bytes){0};
}

bool channel_was_refused(struct channel *channel)
{
    zframe_t *frame = NULL;
    while (channel->monitor && is_readable(channel->monitor)) {
        receive_frames(channel->monitor, 0, &frame, 1);
        uint16_t event = 0;
        if (frame)
            memcpy(&event, zframe_data(frame), sizeof event);
        if (event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED)
            channel->hangups = 0;
        else
            channel->hangups += event == ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL ? 1 : REFUSAL_HANGUPS;
    }
    zframe_destroy(&frame);
    return channel->hangups >= REFUSAL_HANGUPS;
}

static size_t watched_index(struct bytes topic)
{
    size_t i = 0;
    while (i < COUNT_OF(watched_topics) && !bytes_equal(topic, bytes_of(watched_topics[i])))
        i++;
    return i;
}

bool channel_has_audience(const struct channel *hub, const char *topic)
{
    return hub->watched[watched_index(bytes_of(topic))];
}

static bool send_frame(zsock_t *socket, struct bytes content, bool more)
{
    return TEMP_FAILURE_RETRY(zmq_send(zsock_resolve(socket), content.data, content.size,
                                       more ? ZMQ_SNDMORE : 0)) >= 0;
}

static struct bytes send_under(struct channel *channel, const struct bytes *topic,
                               struct message *message, struct bytes payload)
{
    message->version = PROTOCOL_VERSION;
    channel->packed.size = 0;
    wire_pack(&message_wire, message, &channel->packed);
    const struct bytes packed = buffer_bytes(&channel->packed);

    if (topic && !send_frame(channel->out, *topic, true))
        return packed;
    if (send_frame(channel->out, packed, payload.size > 0) && payload.size > 0)
        send_frame(channel->out, payload, false);
    return packed;
}

struct bytes channel_send(struct channel *channel, const char *topic, struct message *message,
                          struct bytes payload)
{
    const struct bytes topic_bytes = bytes_of(topic ? topic : "");
    return send_under(channel, topic ? &topic_bytes : NULL, message, payload);
}

/* XPUB reports a subscription as 1 and the topic, and the last one's end as 0 and the topic. */
static void greet_subscribers(struct channel *hub)
{
    zframe_t *frame = NULL;
    while (is_readable(hub->out)) {
        receive_frames(hub->out, 0, &frame, 1);
        const struct bytes news = frame_bytes(frame);
        if (news.size < 2)
            continue;
        const struct bytes topic = {news.data + 1, news.size - 1};
        const size_t watched = watched_index(topic);
        if (watched < COUNT_OF(watched_topics))
            hub->watched[watched] = news.data[0];
        else if (news.data[0] && !bytes_equal(topic, bytes_of(TOPIC_STAGES)))
            send_under(hub, &topic, &(struct message){.type = MESSAGE_WELCOME}, (struct bytes){0});
    }
    zframe_destroy(&frame);
}

/* The two fields that every version of the protocol shares. */
static WIRE_STRUCT(envelope_wire, struct message, WIRE_FIELD(struct message, version),
                   WIRE_FIELD(struct message, sender));

static bool open_mail(struct mail *mail)
{
    struct error ignored;
    arena_free(&mail->arena);
    mail->packed = frame_bytes(mail->frames[0]);
    mail->payload = frame_bytes(mail->frames[1]);
    mail->foreign = !message_unpack(mail->packed, &mail->arena, &mail->message, &ignored) ||
                    mail->message.version != PROTOCOL_VERSION;
    return !mail->foreign ||
           (wire_unpack(&envelope_wire, mail->packed, &mail->arena, &mail->message, &ignored) &&
            mail->message.version != PROTOCOL_VERSION && mail->message.version != 0);
}

bool channel_receive(struct channel *channel, struct mail *mail)
{
    if (channel->is_hub)
        greet_subscribers(channel);
    while (is_readable(channel->in)) {
        receive_frames(channel->in, channel->is_hub ? 0 : 1, mail->frames, COUNT_OF(mail->frames));
        if (open_mail(mail))
            return true;
    }
    return false;
}

void mail_drop_frames(struct mail *mail)
{
    for (size_t i = 0; i < COUNT_OF(mail->frames); i++)
        zframe_destroy(&mail->frames[i]);
    mail->packed = mail->payload = (struct bytes){0};
}

void mail_free(struct mail *mail)
{
    mail_drop_frames(mail);
    arena_free(&mail->arena);
}

void channels_wait(struct channel *const *channels, size_t count, int fd, int timeout_ms)
{
    zmq_pollitem_t *items = memory_new(2 * count + 1, sizeof *items);
    int used = 0;
    for (size_t i = 0; i < count; i++) {
        items[used++] = (zmq_pollitem_t){zsock_resolve(channels[i]->in), 0, ZMQ_POLLIN, 0};
        if (channels[i]->is_hub)
            items[used++] = (zmq_pollitem_t){zsock_resolve(channels[i]->out), 0, ZMQ_POLLIN, 0};
    }
    if (fd >= 0)
        items[used++] = (zmq_pollitem_t){NULL, fd, ZMQ_POLLIN, 0};
    zmq_poll(items, used, timeout_ms);
    free(items);
}

void channel_close(struct channel *channel, int linger_ms)
{
    if (!channel)
        return;
    if (channel->monitor)
        zmq_socket_monitor(zsock_resolve(channel->in), NULL, 0);
    zsock_set_linger(channel->out, linger_ms);
    zsock_destroy(&channel->monitor);
    zsock_destroy(&channel->in);
    zsock_destroy(&channel->out);
    buffer_free(&channel->packed);
    arena_free(&channel->arena);
    free(channel);
}
