/*
 * Tasks and workers meet in pools, one for each role on each host. Host 0's pools hold the tasks
 * that can run anywhere, so every worker belongs to two: its own host's and host 0's.
 *
 * A pool has a heap of idle workers and, for each tier, a heap of tasks. While it has an idle
 * worker, the lowest task of each tier also stands in that tier's heap of ready tasks. The next
 * task is then the least of a few heap tops, however many tasks wait for hosts that are busy;
 * a single queue would have to be searched past all of those.
 */
#include "launch/coordinator/matcher.h"

#include <assert.h>
#include <stdlib.h>

#include "common/base/memory.h"

/*
 * A binary min-heap from which any member can be removed. An entry is a rank above a 32-bit id.
 * Each call takes `places`, which maps an id to its index in the heap or to LEDGER_NONE, and which
 * heaps with no member in common can share.
 */
struct heap {
    uint64_t *entries;
    uint32_t count;
    uint32_t capacity;
};

struct pool {
    struct heap tasks[LEDGER_TIERS];
    struct heap idle;
    uint32_t queued_count;
    uint32_t live_count;
};

struct member {
    uint32_t role;
    uint32_t host;
    enum availability availability;
};

struct matcher {
    struct pool *pools; /* by host, then role */
    size_t pool_count;
    struct heap ready[LEDGER_TIERS];
    size_t queued[LEDGER_ROLES];

    size_t task_count;
    uint32_t *queue_places;
    uint32_t *ready_places;

    size_t worker_count;
    struct member *workers;
    uint32_t *own_host_places;
    uint32_t *any_host_places;
    uint32_t turn; /* ranks idle workers; wrapping only lets a few jump the line */
};

static uint32_t heap_top(const struct heap *heap)
{
    return heap->count > 0 ? (uint32_t)heap->entries[0] : LEDGER_NONE;
}

static void heap_put(struct heap *heap, uint32_t *places, size_t place, uint64_t entry)
{
    heap->entries[place] = entry;
    places[(uint32_t)entry] = (uint32_t)place;
}

/* Fills the hole at `place` with the entry, moving it up or down to where it belongs. */
static void heap_sift(struct heap *heap, uint32_t *places, size_t place, uint64_t entry)
{
    const uint64_t *entries = heap->entries;
    for (; place > 0 && entry < entries[(place - 1) / 2]; place = (place - 1) / 2)
        heap_put(heap, places, place, entries[(place - 1) / 2]);
    for (size_t child; (child = 2 * place + 1) < heap->count; place = child) {
        child += child + 1 < heap->count && entries[child + 1] < entries[child];
        if (entry < entries[child])
            break;
        heap_put(heap, places, place, entries[child]);
    }
    heap_put(heap, places, place, entry);
}

static void heap_insert(struct heap *heap, uint32_t *places, uint32_t id, uint32_t rank)
{
    if (heap->count == heap->capacity) {
        heap->capacity = 2 * heap->capacity + 1;
        heap->entries = memory_resize(heap->entries, heap->capacity, sizeof *heap->entries);
    }
    heap_sift(heap, places, heap->count++, (uint64_t)rank << 32 | id);
}

static void heap_remove(struct heap *heap, uint32_t *places, uint32_t id)
{
    const uint32_t place = places[id];
    assert(place < heap->count);
    places[id] = LEDGER_NONE;
    if (place != --heap->count)
        heap_sift(heap, places, place, heap->entries[heap->count]);
}

static size_t pool_index(uint32_t role, uint32_t host)
{
    return (size_t)host * LEDGER_ROLES + role;
}

/* May move the pools. */
static struct pool *pool_of(struct matcher *matcher, uint32_t role, uint32_t host)
{
    while (matcher->pool_count <= pool_index(role, host))
        APPEND(matcher->pools, matcher->pool_count, (struct pool){0});
    return &matcher->pools[pool_index(role, host)];
}

/* The task that stands for this tier of the pool among the ready ones, or LEDGER_NONE. */
static uint32_t ready_task(const struct pool *pool, uint32_t tier)
{
    return pool->idle.count > 0 ? heap_top(&pool->tasks[tier]) : LEDGER_NONE;
}

static void replace_ready(struct matcher *matcher, uint32_t tier, uint32_t before, uint32_t after)
{
    if (before == after)
        return;
    if (before != LEDGER_NONE)
        heap_remove(&matcher->ready[tier], matcher->ready_places, before);
    if (after != LEDGER_NONE)
        heap_insert(&matcher->ready[tier], matcher->ready_places, after, 0);
}

struct matcher *matcher_new(void)
{
    return memory_new(1, sizeof(struct matcher));
}

void matcher_free(struct matcher *matcher)
{
    for (size_t i = 0; i < matcher->pool_count; i++) {
        for (uint32_t tier = 0; tier < LEDGER_TIERS; tier++)
            free(matcher->pools[i].tasks[tier].entries);
        free(matcher->pools[i].idle.entries);
    }
    for (uint32_t tier = 0; tier < LEDGER_TIERS; tier++)
        free(matcher->ready[tier].entries);
    free(matcher->pools);
    free(matcher->queue_places);
    free(matcher->ready_places);
    free(matcher->workers);
    free(matcher->own_host_places);
    free(matcher->any_host_places);
    free(matcher);
}

static void add_place(uint32_t **places, size_t count)
{
    APPEND(*places, count, LEDGER_NONE);
}

void matcher_add_task(struct matcher *matcher)
{
    add_place(&matcher->queue_places, matcher->task_count);
    add_place(&matcher->ready_places, matcher->task_count);
    matcher->task_count++;
}

void matcher_add_worker(struct matcher *matcher, uint32_t role, uint32_t host)
{
    add_place(&matcher->own_host_places, matcher->worker_count);
    add_place(&matcher->any_host_places, matcher->worker_count);
    APPEND(matcher->workers, matcher->worker_count, (struct member){role, host, AVAILABILITY_GONE});
}

void matcher_set_task(struct matcher *matcher, uint32_t task, const struct ledger_task *terms,
                      bool queued)
{
    if (queued == (matcher->queue_places[task] != LEDGER_NONE))
        return;
    struct pool *pool = pool_of(matcher, terms->role, terms->host);
    const uint32_t ready_before = ready_task(pool, terms->tier);
    if (queued) {
        heap_insert(&pool->tasks[terms->tier], matcher->queue_places, task, 0);
        pool->queued_count++;
        matcher->queued[terms->role]++;
    } else {
        heap_remove(&pool->tasks[terms->tier], matcher->queue_places, task);
        pool->queued_count--;
        matcher->queued[terms->role]--;
    }
    replace_ready(matcher, terms->tier, ready_before, ready_task(pool, terms->tier));
}

static void update_pool(struct matcher *matcher, struct pool *pool, uint32_t *places,
                        uint32_t worker, enum availability after)
{
    const enum availability before = matcher->workers[worker].availability;
    const bool was_open = pool->idle.count > 0;
    pool->live_count += before == AVAILABILITY_GONE;
    pool->live_count -= after == AVAILABILITY_GONE;
    if (before == AVAILABILITY_IDLE)
        heap_remove(&pool->idle, places, worker);
    if (after == AVAILABILITY_IDLE)
        heap_insert(&pool->idle, places, worker, matcher->turn);

    if (was_open == (pool->idle.count > 0))
        return;
    for (uint32_t tier = 0; tier < LEDGER_TIERS; tier++)
        replace_ready(matcher, tier, was_open ? heap_top(&pool->tasks[tier]) : LEDGER_NONE,
                      ready_task(pool, tier));
}

void matcher_set_worker(struct matcher *matcher, uint32_t worker, enum availability availability)
{
    struct member *member = &matcher->workers[worker];
    if (member->availability == availability)
        return;
    matcher->turn++;
    update_pool(matcher, pool_of(matcher, member->role, member->host), matcher->own_host_places,
                worker, availability);
    update_pool(matcher, pool_of(matcher, member->role, 0), matcher->any_host_places, worker,
                availability);
    member->availability = availability;
}

uint32_t matcher_next_task(const struct matcher *matcher, uint32_t top_tier)
{
    uint32_t lowest = LEDGER_NONE;
    for (uint32_t tier = 0; tier <= top_tier; tier++)
        lowest = (uint32_t)min_u64(lowest, heap_top(&matcher->ready[tier]));
    return lowest;
}

uint32_t matcher_next_worker(const struct matcher *matcher, const struct ledger_task *terms)
{
    const struct heap *idle = &matcher->pools[pool_index(terms->role, terms->host)].idle;
    assert(idle->count > 0);
    return heap_top(idle);
}

size_t matcher_queued(const struct matcher *matcher, uint32_t role)
{
    return matcher->queued[role];
}

bool matcher_starved(const struct matcher *matcher, uint32_t *role, uint32_t *host)
{
    for (size_t i = 0; i < matcher->pool_count; i++) {
        if (matcher->pools[i].queued_count > 0 && matcher->pools[i].live_count == 0) {
            *role = (uint32_t)(i % LEDGER_ROLES);
            *host = (uint32_t)(i / LEDGER_ROLES);
            return true;
        }
    }
    return false;
}
