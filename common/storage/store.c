#include "common/storage/store.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/storage/remote.h"

/* A host's stages hear of a job together, so its broker gets a moment before we use another's. */
#define OWN_BROKER_PATIENCE_MS 500

#define MOST_CALLS_AHEAD 512

/* One fetch or put, of at most EXCHANGE_LIMIT_BYTES. */
struct transfer {
    uint32_t site;
    struct name name;
    uint64_t offset;
    size_t size;
    struct call *call;
};

struct transfers {
    struct transfer *items;
    size_t count;
    size_t started;
    size_t finished;
    size_t pending_bytes; /* started and not finished */
};

struct store {
    struct lifeline *lifeline;
    struct shelf shelf;
    struct remote *remote;
    uint64_t began_ms;
    struct transfers fetches;
    struct transfers puts;
    struct failure failure;
};

struct store *store_new(struct lifeline *lifeline, struct scratch *scratch)
{
    struct store *store = memory_new(1, sizeof *store);
    store->lifeline = lifeline;
    store->shelf.scratch = scratch;
    store->remote = remote_new(lifeline);
    store->began_ms = clock_ms();
    return store;
}

bool store_is_at_hand(const struct store *store, uint32_t site)
{
    const struct lifeline *lifeline = store->lifeline;
    return site == SITE_PRIVATE || !lifeline->coordinator ||
           (site <= lifeline->job->site_count &&
            strcmp(lifeline->job->sites[site - 1].id, lifeline->site_id) == 0);
}

static uint32_t nearest_site(const struct store *store)
{
    const struct lifeline *lifeline = store->lifeline;
    const struct job *job = lifeline->job;
    const bool impatient = clock_ms() - lifeline->briefed_ms > OWN_BROKER_PATIENCE_MS;
    uint32_t nearest = 0;
    unsigned nearness = 0;
    for (size_t i = 0; i < job->site_count; i++) {
        /* Starting from our own place spreads those who have no broker of their own. */
        const uint32_t site = (uint32_t)((i + store->began_ms) % job->site_count) + 1;
        const unsigned rank = job->sites[site - 1].lost                             ? 0
                              : store_is_at_hand(store, site)                       ? 3
                              : !impatient                                          ? 0
                              : lifeline_is_on(lifeline, job->sites[site - 1].host) ? 2
                                                                                    : 1;
        if (rank > nearness) {
            nearest = site;
            nearness = rank;
        }
    }
    return nearest;
}

bool store_choose_site(struct store *store, uint32_t *site, struct error *err)
{
    struct lifeline *lifeline = store->lifeline;
    while ((*site = nearest_site(store)) == 0 && lifeline->coordinator) {
        channels_wait(&lifeline->coordinator, 1, -1, HEARTBEAT_MS / 4);
        if (!lifeline->pulse(lifeline, "a broker", err))
            return false;
    }
    return true;
}

static struct transfer *transfers_add(struct transfers *transfers, uint32_t site, const char *name,
                                      uint64_t offset, size_t size)
{
    if (transfers->finished == transfers->count)
        transfers->count = transfers->started = transfers->finished = 0;
    APPEND(transfers->items, transfers->count,
           (struct transfer){site, .offset = offset, .size = size});
    struct transfer *transfer = &transfers->items[transfers->count - 1];
    memcpy(transfer->name.text, name, strlen(name));
    return transfer;
}

static void transfers_start(struct store *store, struct transfers *transfers, struct bytes payload)
{
    struct transfer *transfer = &transfers->items[transfers->started++];
    const struct exchange exchange = {
        .name = transfer->name.text, .offset = transfer->offset, .size = transfer->size};
    transfer->call =
        remote_call(store->remote, transfer->site, payload.size > 0 ? MESSAGE_PUT : MESSAGE_FETCH,
                    &exchange, payload);
    transfers->pending_bytes += transfer->size;
}

/* Waits for a call, copies out the `size` bytes that it should bring, and drops it. */
static bool collect(struct store *store, struct call *call, void *out, size_t size,
                    struct error *err)
{
    struct bytes payload;
    bool ok = remote_await(store->remote, call, &payload, &store->failure, err);
    if (ok && payload.size != size)
        ok = error_set(err, "a broker sent %zu bytes in place of %zu", payload.size, size);
    if (ok && size > 0)
        memcpy(out, payload.data, size);
    remote_drop(store->remote, call);
    return ok;
}

static bool transfers_finish(struct store *store, struct transfers *transfers, void *out,
                             struct error *err)
{
    const struct transfer *transfer = &transfers->items[transfers->finished++];
    transfers->pending_bytes -= transfer->size;
    return collect(store, transfer->call, out, out ? transfer->size : 0, err);
}

static bool has_credit(const struct store *store, const struct transfers *transfers)
{
    return transfers->pending_bytes < store->lifeline->job->plan.credit_bytes &&
           transfers->started - transfers->finished < MOST_CALLS_AHEAD;
}

static bool put(struct store *store, uint32_t site, const char *name, uint64_t offset,
                struct bytes content, struct error *err)
{
    while (!has_credit(store, &store->puts))
        if (!transfers_finish(store, &store->puts, NULL, err))
            return false;
    transfers_add(&store->puts, site, name, offset, content.size);
    transfers_start(store, &store->puts, content);
    return true;
}

bool store_write(struct store *store, uint32_t site, const char *name, uint64_t offset,
                 uint64_t reserved, struct iovec *vectors, size_t count, struct error *err)
{
    if (store_is_at_hand(store, site))
        return shelf_write(&store->shelf, name, offset, reserved, vectors, count, err);

    struct buffer gathered = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        for (size_t at = 0; ok && at < vectors[i].iov_len;) {
            const size_t size =
                min_u64(vectors[i].iov_len - at, EXCHANGE_LIMIT_BYTES - gathered.size);
            buffer_append(&gathered, (const uint8_t *)vectors[i].iov_base + at, size);
            at += size;
            if (gathered.size == EXCHANGE_LIMIT_BYTES) {
                ok = put(store, site, name, offset, buffer_bytes(&gathered), err);
                offset += gathered.size;
                gathered.size = 0;
            }
        }
    }
    ok = ok && (gathered.size == 0 || put(store, site, name, offset, buffer_bytes(&gathered), err));
    buffer_free(&gathered);
    return ok;
}

bool store_flush(struct store *store, struct error *err)
{
    while (store->puts.finished < store->puts.count)
        if (!transfers_finish(store, &store->puts, NULL, err))
            return false;
    return true;
}

static void fetch_ahead(struct store *store)
{
    struct transfers *fetches = &store->fetches;
    while (fetches->started < fetches->count && has_credit(store, fetches))
        transfers_start(store, fetches, (struct bytes){0});
}

void store_expect(struct store *store, uint32_t site, const char *name, uint64_t offset,
                  size_t size)
{
    if (store_is_at_hand(store, site))
        return;
    for (size_t at = 0; at < size; at += EXCHANGE_LIMIT_BYTES)
        transfers_add(&store->fetches, site, name, offset + at,
                      min_u64(size - at, EXCHANGE_LIMIT_BYTES));
    fetch_ahead(store);
}

static bool is_expected_next(const struct store *store, const struct exchange *wanted,
                             uint32_t site)
{
    if (!wanted->name || store->fetches.finished == store->fetches.count)
        return false;
    const struct transfer *next = &store->fetches.items[store->fetches.finished];
    return next->site == site && next->offset == wanted->offset && next->size == wanted->size &&
           strcmp(next->name.text, wanted->name) == 0;
}

static bool fetch(struct store *store, uint32_t site, struct exchange wanted, uint8_t *out,
                  size_t size, struct error *err)
{
    for (size_t at = 0; at < size; at += wanted.size, wanted.offset += wanted.size) {
        wanted.size = min_u64(size - at, EXCHANGE_LIMIT_BYTES);
        if (is_expected_next(store, &wanted, site)) {
            if (!transfers_finish(store, &store->fetches, out + at, err))
                return false;
            fetch_ahead(store);
            continue;
        }
        struct call *call =
            remote_call(store->remote, site, MESSAGE_FETCH, &wanted, (struct bytes){0});
        if (!collect(store, call, out + at, wanted.size, err))
            return false;
    }
    return true;
}

bool store_read(struct store *store, uint32_t site, const char *name, uint64_t offset, void *out,
                size_t size, struct error *err)
{
    if (store_is_at_hand(store, site))
        return shelf_read(&store->shelf, name, offset, out, size, err);
    return fetch(store, site, (struct exchange){.name = name, .offset = offset}, out, size, err);
}

static bool read_spool(struct store *store, const struct source *source, uint64_t offset,
                       uint8_t *out, size_t size, struct error *err)
{
    for (size_t at = 0; at < size;) {
        const uint64_t within = (offset + at) % SPOOL_SEGMENT_BYTES;
        const size_t portion = min_u64(size - at, SPOOL_SEGMENT_BYTES - within);
        const struct name name = spool_name(source->number, (offset + at) / SPOOL_SEGMENT_BYTES);
        if (!store_read(store, source->spool_site, name.text, within, out + at, portion, err)) {
            store->failure.damaged = false; /* no task can make it again */
            return error_set(err, "the only copy of %s is gone: %s", source->path, err->text);
        }
        at += portion;
    }
    return true;
}

bool store_read_source(struct store *store, const struct source *source, uint64_t offset, void *out,
                       size_t size, struct error *err)
{
    if (source->spool_site)
        return read_spool(store, source, offset, out, size, err);

    const struct job *job = store->lifeline->job;
    bool at_hand = source->holder_count == 0;
    uint32_t server = 0;
    for (size_t i = 0; i < source->holder_count; i++) {
        at_hand = at_hand || lifeline_is_on(store->lifeline, source->holders[i]);
        for (uint32_t site = 1; site <= job->site_count; site++)
            if (job->sites[site - 1].host == source->holders[i] && !job->sites[site - 1].lost)
                server = site;
    }
    if (at_hand)
        return shelf_read_input(&store->shelf, source, offset, out, size, err);
    if (server == 0)
        return error_set(err, "the only copy of %s was on a host that is lost", source->path);
    return fetch(store, server, (struct exchange){.input = *source, .offset = offset}, out, size,
                 err);
}

/* One site's share of a locate. */
struct inquiry {
    struct run_set *sets;
    size_t set_count;
    size_t reply_bytes;
    struct call *call;
    uint8_t *reply;
    size_t used_bytes;
};

static bool inquire(struct store *store, struct inquiry *inquiries, size_t site_count,
                    struct bucket_range range, struct error *err)
{
    for (uint32_t site = 1; site <= site_count; site++) {
        struct inquiry *inquiry = &inquiries[site];
        const struct exchange exchange = {
            .run_sets = inquiry->sets, .run_set_count = inquiry->set_count, .buckets = range};
        if (inquiry->reply_bytes > 0)
            inquiry->call =
                remote_call(store->remote, site, MESSAGE_LOCATE, &exchange, (struct bytes){0});
    }
    for (struct inquiry *inquiry = inquiries + 1; inquiry <= inquiries + site_count; inquiry++) {
        inquiry->reply = memory_resize(NULL, inquiry->reply_bytes, 1);
        if (!inquiry->call ||
            collect(store, inquiry->call, inquiry->reply, inquiry->reply_bytes, err))
            continue;
        if (store->failure.damaged && store->failure.attempt == 0)
            store_blame(store, inquiry->sets[0].task, inquiry->sets[0].attempt);
        remote_drop_all(store->remote);
        return false;
    }
    return true;
}

bool store_locate(struct store *store, const struct run_set *sets, size_t set_count,
                  struct bucket_range range, struct buffer *blocks, struct error *err)
{
    blocks->size = 0;
    if (!store->lifeline->coordinator || (set_count > 0 && sets[0].site == SITE_PRIVATE))
        return shelf_locate(&store->shelf, sets, set_count, range, blocks, &store->failure, err);

    const size_t run_bytes = range.count * sizeof(struct block);
    const size_t site_count = store->lifeline->job->site_count;
    for (size_t i = 0; i < set_count; i++)
        if (sets[i].site - 1 >= site_count)
            return error_set(err, "task %u left its runs at an unknown site", sets[i].task);

    struct inquiry *inquiries = memory_new(site_count + 1, sizeof *inquiries);
    for (size_t i = 0; i < set_count; i++) {
        struct inquiry *inquiry = &inquiries[sets[i].site];
        APPEND(inquiry->sets, inquiry->set_count, sets[i]);
        inquiry->reply_bytes += sets[i].runs * run_bytes;
    }
    const bool ok = inquire(store, inquiries, site_count, range, err);
    for (size_t i = 0; ok && i < set_count; i++) {
        struct inquiry *inquiry = &inquiries[sets[i].site];
        buffer_append(blocks, inquiry->reply + inquiry->used_bytes, sets[i].runs * run_bytes);
        inquiry->used_bytes += sets[i].runs * run_bytes;
    }
    for (size_t site = 1; site <= site_count; site++) {
        free(inquiries[site].sets);
        free(inquiries[site].reply);
    }
    free(inquiries);
    return ok;
}

void store_blame(struct store *store, uint32_t task, uint32_t attempt)
{
    store->failure = (struct failure){.damaged = true, .task = task, .attempt = attempt};
}

struct failure store_failure(const struct store *store)
{
    return store->failure;
}

void store_reset(struct store *store)
{
    remote_drop_all(store->remote);
    shelf_close(&store->shelf);
    free(store->fetches.items);
    free(store->puts.items);
    store->fetches = store->puts = (struct transfers){0};
    store->failure = (struct failure){0};
}

void store_free(struct store *store)
{
    if (!store)
        return;
    store_reset(store);
    remote_free(store->remote);
    free(store);
}
