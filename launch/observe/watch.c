#include "launch/observe/watch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/net/address.h"
#include "common/net/channel.h"
#include "common/storage/scratch.h"
#include "launch/observe/finder.h"

#define SILENCE_LIMIT_S 4

/* `terapipe sort ... & terapipe top $!` gets here before the job has its socket. */
#define STARTUP_MS 1000
#define STARTUP_POLL_US 20000

static const char *local_endpoint(uint32_t pid, const char *command, struct arena *arena,
                                  struct error *err)
{
    const uint64_t deadline_ms = clock_ms() + STARTUP_MS;
    size_t count;
    struct found_job *jobs;
    while (!(jobs = find_jobs(SOCKET_ROOT, pid, arena, &count)) && process_lives(pid) &&
           clock_ms() < deadline_ms)
        usleep(STARTUP_POLL_US);

    if (!jobs) {
        if (pid != 0)
            error_format(err, 0, "process %" PRIu32 " is not a running job of yours", pid);
        else
            error_format(err, 0, "no job of yours is running here; for another, give --join");
        return NULL;
    }
    const char *endpoint = count == 1 ? jobs[0].endpoint : NULL;
    if (!endpoint) {
        for (size_t i = 0; i < count; i++)
            notice("%7" PRIu32 "  %s", jobs[i].pid, jobs[i].command);
        error_format(err, 0, "%zu jobs are running; which one? Try: terapipe %s %" PRIu32, count,
                     command, jobs[0].pid);
    }
    free(jobs);
    return endpoint;
}

struct watch {
    const struct viewer *viewer;
    const char *endpoint;
    struct channel *channel;
    struct mail mail;
    struct buffer text;
    bool heard;
    bool over;
};

static bool take_mail(struct watch *watch, struct error *err)
{
    const struct message *message = &watch->mail.message;
    if (watch->mail.foreign)
        return error_set(err, "the job at %s speaks protocol version %" PRIu32 ", not %d",
                         watch->endpoint, message->version, PROTOCOL_VERSION);

    watch->heard = true;
    watch->text.size = 0;
    watch->over = !watch->viewer->view(watch->viewer->state, message, &watch->text) ||
                  message->type == MESSAGE_END;
    if (file_write_at(STDOUT_FILENO, "standard output", FILE_POSITION, buffer_bytes(&watch->text),
                      err))
        return true;
    watch->over = true;
    return err->number == EPIPE;
}

/* Silence is counted in waits, not by the clock, which also runs while we are suspended. */
static bool follow(struct watch *watch, struct error *err)
{
    uint64_t silent_ms = 0;
    while (!watch->over) {
        if (channel_receive(watch->channel, &watch->mail)) {
            silent_ms = 0;
            if (!take_mail(watch, err))
                return false;
            continue;
        }
        if (!watch->heard && channel_was_refused(watch->channel))
            return error_set(err, "the job at %s refused this key", watch->endpoint);
        if (silent_ms >= SILENCE_LIMIT_S * 1000)
            return error_set(err, "%s %s for %d seconds",
                             watch->heard ? "nothing more has come from" : "no job has answered at",
                             watch->endpoint, SILENCE_LIMIT_S);

        const uint64_t before_ms = clock_ms();
        channels_wait(&watch->channel, 1, -1, HEARTBEAT_MS);
        silent_ms += min_u64(clock_ms() - before_ms, HEARTBEAT_MS);
    }
    return true;
}

static bool attach(const char *endpoint, const char *key_path, const struct viewer *viewer,
                   struct arena *arena, struct error *err)
{
    struct address address;
    struct credentials storage;
    const struct credentials *credentials;
    if (!address_of_endpoint(endpoint, arena, &address, err) ||
        !credentials_for(endpoint, key_path, &storage, &credentials, err))
        return false;

    channels_start();
    const char *const topics[] = {viewer->topic, NULL};
    struct watch watch = {.viewer = viewer, .endpoint = endpoint};
    watch.channel = channel_connect(&address, topics, credentials, err);
    const bool followed = watch.channel && follow(&watch, err);
    buffer_free(&watch.text);
    mail_free(&watch.mail);
    channel_close(watch.channel, 0);
    channels_stop();
    return followed;
}

enum exit_status watch_run(const struct joining *joining, const struct viewer *viewer)
{
    struct arena arena = {0};
    struct error err;
    const char *endpoint = joining->endpoint
                               ? joining->endpoint
                               : local_endpoint(joining->pid, viewer->picking, &arena, &err);
    const bool watched = endpoint && attach(endpoint, joining->key_path, viewer, &arena, &err);
    if (!watched)
        notice("%s", err.text);
    arena_free(&arena);
    return watched ? STATUS_DONE : STATUS_TROUBLE;
}
