/*
 * broker - holds a site's scratch files and serves them.
 *
 * It tells reducers where a bucket's blocks lie, moves bytes for those who cannot see its disk, and
 * frees what has served. All that it knows is in its directory, so a restarted broker needs no
 * recovery, and any request may be repeated.
 */
#include <unistd.h>

#include "common/base/fault.h"
#include "common/base/file.h"
#include "stages/stages.h"

#define LOCATE_LIMIT_BYTES (256 * MIB)

/* The page cache holds a run in folios of up to this size. Cutting through one doubles the cost. */
#define FOLIO_BYTES (2 * MIB)

struct broker {
    struct member member;
    struct channel *hub; /* one for each job, which says how it is secured */
    struct address bound;
    struct shelf shelf;
    struct mail mail;
    struct buffer payload;
    struct arena arena;
    uint32_t lowest_kept; /* the buckets below have served */
    size_t sets_to_cut;
};

static bool open_hub(struct broker *broker, struct error *err)
{
    const struct member_options *options = broker->member.options;
    const struct lifeline *lifeline = &broker->member.lifeline;
    struct arena *arena = &broker->arena;
    const char *coordinator = options->coordinator.push;

    if (endpoint_is_tcp(coordinator)) {
        const char *host =
            options->advertise ? options->advertise : own_address_towards(coordinator, arena, err);
        if (!host)
            return false;
        const char *any_port = arena_printf(arena, "tcp://%s:*", host);
        broker->hub = channel_listen(&(struct address){any_port, any_port}, NULL,
                                     lifeline_data_key(lifeline, &(struct credentials){0}), err);
    } else {
        const char *beside = arena_printf(arena, "%s.%s", coordinator, lifeline->name);
        struct listeners listeners;
        if (address_of_endpoint(beside, arena, &broker->bound, err) &&
            listeners_open(&broker->bound, &listeners, err))
            broker->hub = channel_listen(&broker->bound, &listeners, NULL, err);
    }
    if (!broker->hub)
        return false;
    broker->shelf.scratch = broker->member.scratch;
    broker->member.status.broker = channel_address(broker->hub);
    member_report(&broker->member);
    return true;
}

static void close_hub(struct broker *broker)
{
    if (broker->hub && broker->bound.push)
        listeners_remove(&broker->bound);
    channel_close(broker->hub, 0);
    shelf_close(&broker->shelf);
    mail_free(&broker->mail);
    buffer_free(&broker->payload);
    arena_free(&broker->arena);
    broker->hub = NULL;
    broker->sets_to_cut = 0;
}

static bool locate(struct broker *broker, const struct exchange *request, struct failure *failure,
                   struct error *err)
{
    uint64_t runs = 0;
    for (size_t i = 0; i < request->run_set_count; i++)
        runs += request->run_sets[i].runs;
    if (runs * request->buckets.count * sizeof(struct block) > LOCATE_LIMIT_BYTES)
        return error_set(err, "too many blocks were asked for at once");
    return shelf_locate(&broker->shelf, request->run_sets, request->run_set_count, request->buckets,
                        &broker->payload, failure, err);
}

static bool fetch(struct broker *broker, const struct exchange *request, struct error *err)
{
    uint8_t *out = buffer_reserve(&broker->payload, request->size);
    broker->payload.size = request->size;
    if (request->name)
        return shelf_read(&broker->shelf, request->name, request->offset, out, request->size, err);

    /* Its data links may be open to anyone, so only a job that needs it gets to read inputs. */
    if (!broker->member.lifeline.job->own_disks)
        return error_set(err, "this job reads no input through brokers");
    return shelf_read_input(&broker->shelf, &request->input, request->offset, out, request->size,
                            err);
}

static bool put(struct broker *broker, const struct exchange *request, struct error *err)
{
    struct iovec content = vector_of(broker->mail.payload);
    return shelf_write(&broker->shelf, request->name, request->offset, 0, &content, 1, err);
}

static void answer(struct broker *broker)
{
    const struct message *request = &broker->mail.message;
    const char *job_id = broker->member.lifeline.job->id;
    if (broker->mail.foreign || !request->job_id || strcmp(request->job_id, job_id) != 0)
        return;

    struct message reply = {
        .type = MESSAGE_REPLY, .job_id = job_id, .exchange.id = request->exchange.id};
    struct error err;
    bool ok;
    broker->payload.size = 0;
    if (request->type == MESSAGE_LOCATE)
        ok = locate(broker, &request->exchange, &reply.exchange.failure, &err);
    else if (request->type == MESSAGE_FETCH)
        ok = fetch(broker, &request->exchange, &err);
    else if (request->type == MESSAGE_PUT)
        ok = put(broker, &request->exchange, &err);
    else
        return;

    if (!ok) {
        reply.exchange.failure.text = err.text;
        broker->payload.size = 0;
    }
    fault_point("broker-before-reply");
    broker->member.status.served += broker->payload.size + broker->mail.payload.size;
    channel_send(broker->hub, request->sender, &reply, buffer_bytes(&broker->payload));
}

/* Lower buckets lie later in a run, so cutting it after one bucket's block frees all below. */
static void cut_off_buckets(struct broker *broker, const struct run_set *set, uint32_t lowest_kept)
{
    struct failure failure;
    struct error ignored;
    broker->payload.size = 0;
    if (!shelf_locate(&broker->shelf, set, 1, (struct bucket_range){lowest_kept, 1},
                      &broker->payload, &failure, &ignored))
        return;
    const struct block *blocks = (const struct block *)broker->payload.data;
    for (uint32_t run = 0; run < set->runs; run++) {
        const struct name name = run_name(set->task, set->attempt, run);
        const char *path = scratch_path(broker->shelf.scratch, name.text);
        const off_t end =
            (off_t)(divide_up(blocks[run].offset + blocks[run].stored_size, FOLIO_BYTES) *
                    FOLIO_BYTES);
        struct stat file;
        if (stat(path, &file) != 0 || (end < file.st_size && truncate(path, end) != 0))
            return;
    }
}

static void release(struct broker *broker, const struct release *served)
{
    const struct lifeline *lifeline = &broker->member.lifeline;
    for (size_t i = 0; i < served->name_count; i++)
        scratch_remove(broker->shelf.scratch, served->names[i]);

    if (served->buckets_below > 0) {
        broker->lowest_kept = served->buckets_below;
        broker->sets_to_cut = lifeline->job->mapped_count;
    }
}

/* One at a time, because reducers would stand idle behind all of them. */
static void cut_next_set(struct broker *broker)
{
    const struct lifeline *lifeline = &broker->member.lifeline;
    const size_t index = --broker->sets_to_cut;
    if (index < lifeline->job->mapped_count &&
        lifeline->job->mapped[index].site == lifeline_site(lifeline))
        cut_off_buckets(broker, &lifeline->job->mapped[index], broker->lowest_kept);
}

static void take_turn(struct broker *broker)
{
    struct member *member = &broker->member;
    struct error err;
    member_forget_old_states(member);
    if (member->job_over) {
        close_hub(broker);
        member_leave_job(member);
    } else if (member->lifeline.job && !broker->hub) {
        if (!open_hub(broker, &err))
            member_refuse_job(member, &err);
    } else if (member->has_release) { /* first, as it holds up the coordinator's other mail */
        if (member->lifeline.job)
            release(broker, &member->release.message.release);
        member->has_release = false;
    } else if (broker->hub && channel_receive(broker->hub, &broker->mail)) {
        answer(broker);
    } else if (member->lifeline.job && broker->sets_to_cut > 0) {
        cut_next_set(broker);
    } else {
        member_wait(member, broker->hub);
    }
}

enum exit_status broker_serve(const struct member_options *options)
{
    struct broker broker = {0};
    struct error err;
    if (!member_join(&broker.member, options, &err)) {
        notice("broker: %s", err.text);
        return STATUS_TROUBLE;
    }
    for (member_poll(&broker.member); !broker.member.finished; member_poll(&broker.member))
        take_turn(&broker);
    close_hub(&broker);
    return member_quit(&broker.member);
}
