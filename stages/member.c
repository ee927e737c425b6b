#include "stages/member.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/file.h"

#define FIRST_CONTACT_MS 15000

static bool pulse(struct lifeline *lifeline, const char *waiting_for, struct error *err)
{
    struct member *member = (struct member *)lifeline;
    member->status.waiting_for = waiting_for;
    member_poll(member);
    member->status.waiting_for = NULL;
    return !member->job_over || error_set(err, "the job has ended");
}

bool member_join(struct member *member, const struct member_options *options, struct error *err)
{
    *member = (struct member){.options = options, .heard_ms = clock_ms(), .checked_ms = clock_ms()};
    uint64_t unique = 0;
    if (getrandom(&unique, sizeof unique, 0) < 0)
        return error_from_errno(err, "cannot draw a random name");

    struct lifeline *lifeline = &member->lifeline;
    *lifeline = (struct lifeline){
        .name = arena_printf(&member->arena, "%s-%016" PRIx64, role_name(options->role), unique),
        .host = options->host,
        .site_id = scratch_site_id(&options->scratch, &member->arena, err),
        .credentials = options->credentials,
        .pulse = pulse};
    member->status = (struct status){.role = options->role,
                                     .host = options->host,
                                     .pid = (uint32_t)getpid(),
                                     .slot = options->slot,
                                     .site = lifeline->site_id};
    if (lifeline->site_id)
        lifeline->coordinator = channel_connect(
            &options->coordinator, (const char *[]){TOPIC_STAGES, lifeline->name, NULL},
            endpoint_is_tcp(options->coordinator.push) ? options->credentials : NULL, err);
    if (!lifeline->coordinator)
        arena_free(&member->arena);
    return lifeline->coordinator != NULL;
}

static void send_to_coordinator(struct member *member, struct message *message)
{
    const struct job *job = member->lifeline.job;
    message->job_id = job ? job->id : NULL;
    message->sender = member->lifeline.name;
    channel_send(member->lifeline.coordinator, NULL, message, (struct bytes){0});
    member->spoke_ms = clock_ms();
}

void member_report(struct member *member)
{
    send_to_coordinator(member,
                        &(struct message){.type = MESSAGE_STATUS, .status = member->status});
}

void member_refuse_job(struct member *member, const struct error *err)
{
    const char *text =
        arena_printf(&member->mail.arena, "the %s on %s: %s", role_name(member->options->role),
                     member->options->host, err->text);
    send_to_coordinator(member, &(struct message){.type = MESSAGE_REFUSAL, .text = text});
    member->job_over = true;
}

static struct mail take(struct mail *mail)
{
    const struct mail taken = *mail;
    *mail = (struct mail){0};
    return taken;
}

static void take_job(struct member *member)
{
    if (member->mail.message.job.epoch <= member->status.epoch)
        return;
    mail_drop_frames(&member->mail);
    APPEND(member->states, member->state_count, take(&member->mail));

    /* The list may move, so each state's job lives in its own arena. */
    struct mail *state = &member->states[member->state_count - 1];
    struct job *job = arena_new(&state->arena, 1, sizeof *job);
    *job = state->message.job;
    member->lifeline.job = job;
    member->status.epoch = job->epoch;
    if (member->scratch)
        return;

    member->lifeline.briefed_ms = clock_ms();
    struct error err;
    member->scratch = scratch_open(&member->options->scratch, job->id, &err);
    if (!member->scratch)
        member_refuse_job(member, &err);
}

static void take_order(struct member *member)
{
    const struct order *order = &member->mail.message.order;
    if (!member->lifeline.job || order->ticket <= member->status.ticket ||
        order->epoch > member->status.epoch)
        return;
    mail_free(&member->order);
    member->order = take(&member->mail);
    member->has_order = true;
}

static void end_job(struct member *member)
{
    member->job_over = member->lifeline.job != NULL;
    member->finished = member->finished || member->options->for_one_job;
    member->greeted = false;
}

__attribute__((format(printf, 2, 3))) static void give_up(struct member *member, const char *format,
                                                          ...)
{
    char reason[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(reason, sizeof reason, format, args);
    va_end(args);
    notice("%s: the coordinator at %s %s", role_name(member->options->role),
           member->options->coordinator.push, reason);
    end_job(member);
    member->finished = member->failed = true;
}

static void obey(struct member *member)
{
    const struct message *message = &member->mail.message;
    struct status *status = &member->status;
    switch (message->type) {
    case MESSAGE_WELCOME:
        member->greeted = true;
        member_report(member);
        break;
    case MESSAGE_REFUSAL:
        give_up(member, "says: %s", message->text);
        break;
    case MESSAGE_JOB:
        if (member->greeted)
            take_job(member);
        break;
    case MESSAGE_ORDER:
        take_order(member);
        break;
    case MESSAGE_REST:
        if (message->order.ticket == status->ticket && status->state != WORKER_BUSY) {
            status->state = WORKER_IDLE;
            status->receipt = (struct receipt){0};
            status->failure = (struct failure){0};
        }
        break;
    case MESSAGE_RELEASE:
        mail_free(&member->release);
        member->release = take(&member->mail);
        member->has_release = true;
        break;
    case MESSAGE_END:
        end_job(member);
        break;
    default:
        break;
    }
}

static bool is_for_another_job(const struct member *member)
{
    const struct message *message = &member->mail.message;
    const char *id = message->type == MESSAGE_JOB ? message->job.id : message->job_id;
    return member->lifeline.job && id && strcmp(id, member->lifeline.job->id) != 0;
}

static uint64_t resident_bytes(void)
{
    struct buffer text = {0};
    struct error ignored;
    uint64_t pages = 0;
    if (file_load("/proc/self/statm", KIB, &text, &ignored)) {
        buffer_append(&text, "", 1);
        const char *second = strchr((const char *)text.data, ' ');
        pages = second ? strtoull(second, NULL, 10) : 0;
    }
    buffer_free(&text);
    return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

static void keep_time(struct member *member)
{
    const struct member_options *options = member->options;
    const uint64_t now = clock_ms();
    if (now - member->checked_ms < HEARTBEAT_MS)
        return;
    member->checked_ms = now;
    member->status.memory_bytes = resident_bytes();

    struct error ignored;
    if (options->health_file)
        file_save(options->health_file, bytes_of("ok\n"), &ignored);
    if (channel_was_refused(member->lifeline.coordinator))
        give_up(member, "does not accept this key");

    const uint64_t silence_ms = now - member->heard_ms;
    if (member->greeted && silence_ms > job_patience_ms(member->lifeline.job) &&
        !options->for_one_job) {
        /* It is taken for dead. If it was only cut off, its next beat finds us willing to join
         * again. */
        member->job_over = member->lifeline.job != NULL;
    } else if (member->greeted && now - member->spoke_ms >= HEARTBEAT_MS / 2) {
        member_report(member);
    } else if (member->spoke_ms == 0 && silence_ms > FIRST_CONTACT_MS && !member->complained) {
        notice("%s: still waiting for a job at %s", role_name(options->role),
               options->coordinator.push);
        member->complained = true;
    }
}

void member_poll(struct member *member)
{
    const volatile sig_atomic_t *interrupted = member->options->interrupted;
    if (interrupted && *interrupted) {
        end_job(member);
        member->finished = true;
    }
    /* One release at a time, and nothing of the next job until this one has been left. */
    while (!member->job_over && !member->finished &&
           !(member->has_release && member->options->role == ROLE_BROKER) &&
           channel_receive(member->lifeline.coordinator, &member->mail)) {
        member->heard_ms = clock_ms();
        if (member->mail.foreign)
            give_up(member, "speaks protocol version %u, and this stage speaks version %d",
                    member->mail.message.version, PROTOCOL_VERSION);
        else if (is_for_another_job(member))
            member->job_over = true;
        else
            obey(member);
    }
    if (!member->job_over && !member->finished)
        keep_time(member);
}

void member_wait(struct member *member, struct channel *other)
{
    channels_wait((struct channel *[]){member->lifeline.coordinator, other}, other ? 2 : 1, -1,
                  HEARTBEAT_MS / 2);
}

static void forget_states(struct member *member, size_t kept)
{
    if (member->state_count <= kept)
        return;
    for (size_t i = 0; i + kept < member->state_count; i++)
        mail_free(&member->states[i]);
    member->states[0] = member->states[member->state_count - 1];
    member->state_count = kept;
}

void member_forget_old_states(struct member *member)
{
    forget_states(member, 1);
}

void member_leave_job(struct member *member)
{
    /* Other stages may share the directory. The last to let go of it sweeps it away. */
    scratch_close(member->scratch, false);
    if (!member->options->for_one_job)
        scratch_sweep(&member->options->scratch);
    member->scratch = NULL;
    member->lifeline.job = NULL;
    forget_states(member, 0);
    member->job_over = member->has_order = member->has_release = false;

    const struct status before = member->status;
    member->status = (struct status){.role = before.role,
                                     .host = before.host,
                                     .pid = before.pid,
                                     .slot = before.slot,
                                     .site = before.site};
}

enum exit_status member_quit(struct member *member)
{
    member_leave_job(member);
    channel_close(member->lifeline.coordinator, 0);
    mail_free(&member->mail);
    mail_free(&member->order);
    mail_free(&member->release);
    free(member->states);
    arena_free(&member->arena);
    return member->failed ? STATUS_TROUBLE : STATUS_DONE;
}
