#include "common/storage/remote.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/storage/names.h"

/* Long, because on a slow link a repeat would only queue behind the reply that it asks for. */
#define RESEND_AFTER_MS 15000

struct call {
    struct call *next;
    uint32_t site;
    enum message_type type;
    struct exchange exchange;
    struct name name;
    struct buffer payload;
    bool answered;
    struct mail reply;
};

struct line {
    struct channel *channel;
    char *dialled;
    bool greeted;
    uint64_t heard_ms;
};

struct remote {
    struct lifeline *lifeline;
    struct line *lines; /* by site, from 0 */
    size_t line_count;
    struct call *calls; /* oldest first */
    struct call **end;
    uint64_t last_id;
};

struct remote *remote_new(struct lifeline *lifeline)
{
    struct remote *remote = memory_new(1, sizeof *remote);
    remote->lifeline = lifeline;
    remote->end = &remote->calls;
    return remote;
}

static void send_call(struct remote *remote, const struct call *call)
{
    struct message message = {.type = call->type,
                              .job_id = remote->lifeline->job->id,
                              .sender = remote->lifeline->name,
                              .exchange = call->exchange};
    channel_send(remote->lines[call->site - 1].channel, NULL, &message,
                 buffer_bytes(&call->payload));
}

static void send_unanswered(struct remote *remote, uint32_t site)
{
    remote->lines[site - 1].heard_ms = clock_ms();
    for (const struct call *call = remote->calls; call; call = call->next)
        if (call->site == site && !call->answered)
            send_call(remote, call);
}

static void hang_up(struct line *line)
{
    channel_close(line->channel, 0);
    free(line->dialled);
    *line = (struct line){0};
}

/* Connects to wherever the site's broker is now. Returns NULL while it is nowhere. */
static struct line *dial(struct remote *remote, uint32_t site)
{
    const struct lifeline *lifeline = remote->lifeline;
    const struct job *job = lifeline->job;
    if (site - 1 >= job->site_count)
        return NULL;
    while (remote->line_count < site)
        APPEND(remote->lines, remote->line_count, (struct line){0});

    struct line *line = &remote->lines[site - 1];
    const struct address broker = job->sites[site - 1].broker;
    if (line->channel && broker.push && strcmp(line->dialled, broker.push) == 0)
        return line;
    hang_up(line);
    if (!broker.push || !broker.subscribe)
        return NULL;

    struct error ignored;
    line->channel =
        channel_connect(&broker, (const char *[]){lifeline->name, NULL},
                        lifeline_data_key(lifeline, &(struct credentials){0}), &ignored);
    line->dialled = strdup(broker.push);
    line->heard_ms = clock_ms();
    return line->channel ? line : NULL;
}

struct call *remote_call(struct remote *remote, uint32_t site, enum message_type type,
                         const struct exchange *exchange, struct bytes payload)
{
    struct call *call = memory_new(1, sizeof *call);
    call->site = site;
    call->type = type;
    call->exchange = *exchange;
    call->exchange.id = ++remote->last_id;
    if (exchange->name)
        call->exchange.name = memcpy(call->name.text, exchange->name, strlen(exchange->name));
    if (payload.size > 0)
        buffer_assign(&call->payload, payload);
    *remote->end = call;
    remote->end = &call->next;

    struct line *line = dial(remote, site);
    if (line && line->greeted) {
        line->heard_ms = clock_ms();
        send_call(remote, call);
    }
    return call;
}

static void file_reply(struct remote *remote, struct mail *mail)
{
    for (struct call *call = remote->calls; call; call = call->next) {
        if (call->exchange.id == mail->message.exchange.id && !call->answered) {
            call->answered = true;
            call->reply = *mail;
            *mail = (struct mail){0};
            return;
        }
    }
}

static void read_line(struct remote *remote, uint32_t site)
{
    struct line *line = &remote->lines[site - 1];
    struct mail mail = {0};
    while (channel_receive(line->channel, &mail)) {
        line->heard_ms = clock_ms();
        if (mail.message.type == MESSAGE_REPLY) {
            file_reply(remote, &mail);
        } else if (mail.message.type == MESSAGE_WELCOME && !mail.foreign) {
            line->greeted = true;
            send_unanswered(remote, site);
        }
    }
    mail_free(&mail);
}

/* Attends to every line, so that the other brokers are kept busy while we wait for one. */
static void wait_for_mail(struct remote *remote)
{
    struct channel **channels = memory_new(remote->line_count + 1, sizeof(struct channel *));
    size_t count = 0;
    channels[count++] = remote->lifeline->coordinator;
    for (size_t i = 0; i < remote->line_count; i++)
        if (remote->lines[i].channel)
            channels[count++] = remote->lines[i].channel;
    channels_wait(channels, count, -1, HEARTBEAT_MS);
    free(channels);

    for (uint32_t site = 1; site <= remote->line_count; site++)
        if (remote->lines[site - 1].channel)
            read_line(remote, site);
}

static bool await_answer(struct remote *remote, const struct call *call, struct failure *failure,
                         struct error *err)
{
    struct lifeline *lifeline = remote->lifeline;
    const uint64_t began_ms = clock_ms();
    while (!call->answered) {
        if (!lifeline->coordinator)
            return error_set(err, "this task needs the scratch of another host");
        if (!lifeline->pulse(lifeline, "a broker", err))
            return false;
        const struct job *job = lifeline->job;
        const struct site *site =
            call->site - 1 < job->site_count ? &job->sites[call->site - 1] : NULL;
        if (site && site->lost) {
            failure->damaged = true;
            return error_set(err, "the broker on %s is lost", job->hosts[site->host - 1]);
        }

        const struct line *line = site ? dial(remote, call->site) : NULL;
        if (line && !line->greeted &&
            clock_ms() - began_ms > job_patience_ms(job) + RESEND_AFTER_MS)
            return error_set(err, "cannot reach the broker at %s", line->dialled);
        if (line && line->greeted && clock_ms() - line->heard_ms > RESEND_AFTER_MS)
            send_unanswered(remote, call->site);
        wait_for_mail(remote);
    }
    return true;
}

bool remote_await(struct remote *remote, struct call *call, struct bytes *payload,
                  struct failure *failure, struct error *err)
{
    if (!await_answer(remote, call, failure, err))
        return false;
    *payload = call->reply.payload;
    const struct failure *refusal = &call->reply.message.exchange.failure;
    if (!refusal->text)
        return true;
    *failure = *refusal;
    failure->text = NULL;
    return error_set(err, "%s", refusal->text);
}

void remote_drop(struct remote *remote, struct call *call)
{
    struct call **link = &remote->calls;
    while (*link != call)
        link = &(*link)->next;
    *link = call->next;
    if (!call->next)
        remote->end = link;
    buffer_free(&call->payload);
    mail_free(&call->reply);
    free(call);
}

void remote_drop_all(struct remote *remote)
{
    while (remote->calls)
        remote_drop(remote, remote->calls);
}

void remote_free(struct remote *remote)
{
    remote_drop_all(remote);
    for (size_t i = 0; i < remote->line_count; i++)
        hang_up(&remote->lines[i]);
    free(remote->lines);
    free(remote);
}
