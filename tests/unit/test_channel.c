#include "tests/unit/sandbox.h"

struct link {
    struct sandbox *box;
    struct channel *hub;
    struct channel *peer;
    struct mail mail;
};

static const char *const topics[] = {TOPIC_EVENTS, "peer.", NULL};

static void await_both(struct link *link)
{
    channels_wait((struct channel *[]){link->hub, link->peer}, 2, -1, 20);
}

static const struct message *receive(struct link *link, struct channel *channel)
{
    while (!channel_receive(channel, &link->mail))
        await_both(link);
    return &link->mail.message;
}

/* A hub greets only while it is being read. */
static bool is_greeted(struct link *link)
{
    while (!channel_was_refused(link->peer)) {
        ck_assert(!channel_receive(link->hub, &link->mail));
        if (channel_receive(link->peer, &link->mail))
            return link->mail.message.type == MESSAGE_WELCOME;
        await_both(link);
    }
    return false;
}

static bool connect_peer(struct link *link, const struct credentials *credentials)
{
    channel_close(link->peer, 0);
    const struct address address = channel_address(link->hub);
    link->peer = channel_connect(&address, topics, credentials, &link->box->err);
    ck_assert_ptr_nonnull(link->peer);
    return is_greeted(link);
}

static struct link link_over_ipc(void)
{
    struct link link = {.box = sandbox_enter()};
    const struct address address = {"ipc://hub", "ipc://hub.pub"};
    struct listeners listeners;
    ck_assert(listeners_open(&address, &listeners, &link.box->err));
    channels_start();
    link.hub = channel_listen(&address, &listeners, NULL, &link.box->err);
    ck_assert(link.hub && !channel_has_audience(link.hub, TOPIC_EVENTS));
    ck_assert(connect_peer(&link, NULL));
    return link;
}

static void link_close(struct link *link)
{
    mail_free(&link->mail);
    channel_close(link->peer, 0);
    channel_close(link->hub, 0);
    channels_stop();
    sandbox_leave(link->box);
}

START_TEST(messages_and_payloads_travel_both_ways)
{
    struct link link = link_over_ipc();
    struct random random = {1};
    for (uint64_t id = 0; id < 40; id++) {
        const struct bytes payload = random_bytes(&random, (1u << id / 2) - 1, &link.box->arena);
        struct message message = {.type = MESSAGE_REPLY, .exchange.id = id};
        channel_send(id % 2 ? link.hub : link.peer, id % 2 ? "peer." : NULL, &message, payload);
        ck_assert_uint_eq(receive(&link, id % 2 ? link.peer : link.hub)->exchange.id, id);
        assert_bytes_eq(link.mail.payload, payload);
    }
    link_close(&link);
}
END_TEST

START_TEST(unsound_messages_and_other_topics_never_arrive)
{
    struct link link = link_over_ipc();
    const struct bytes none = {0};
    channel_send(link.hub, "another.", &(struct message){.type = MESSAGE_END}, none);
    channel_send(link.hub, "peer.", &(struct message){.type = MESSAGE_JOB}, none);
    channel_send(link.hub, "peer.", &(struct message){.type = MESSAGE_REST}, none);
    ck_assert_int_eq(receive(&link, link.peer)->type, MESSAGE_REST);
    link_close(&link);
}
END_TEST

START_TEST(a_hub_knows_whether_it_is_watched)
{
    struct link link = link_over_ipc();
    ck_assert(!channel_has_audience(link.hub, TOPIC_TAP));
    ck_assert(channel_has_audience(link.hub, TOPIC_EVENTS));
    channel_close(link.peer, 0);
    link.peer = NULL;
    while (channel_has_audience(link.hub, TOPIC_EVENTS)) {
        channels_wait(&link.hub, 1, -1, 20);
        channel_receive(link.hub, &link.mail);
    }
    link_close(&link);
}
END_TEST

START_TEST(over_tcp_only_holders_of_the_key_are_admitted)
{
    struct link link = {.box = sandbox_enter()};
    struct error *err = &link.box->err;
    const struct address any_port = {"tcp://127.0.0.1:*", "tcp://127.0.0.1:*"};
    struct credentials right, wrong;
    const struct credentials *chosen;
    ck_assert(credentials_create("right", err) && credentials_create("wrong", err) &&
              credentials_for(any_port.push, "right", &right, &chosen, err) &&
              credentials_for(any_port.push, "wrong", &wrong, &chosen, err));
    channels_start();
    link.hub = channel_listen(&any_port, NULL, &right, err);
    ck_assert_ptr_nonnull(link.hub);
    ck_assert(!connect_peer(&link, &wrong));
    ck_assert(!connect_peer(&link, NULL));
    ck_assert(connect_peer(&link, &right));
    link_close(&link);
}
END_TEST

SUITE("channel", messages_and_payloads_travel_both_ways,
      unsound_messages_and_other_topics_never_arrive, a_hub_knows_whether_it_is_watched,
      over_tcp_only_holders_of_the_key_are_admitted)
