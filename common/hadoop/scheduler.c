/*
 * Two schedulers. Hadoop's fills only the first wave of map slots, and is here because the order it
 * leaves decides TeraSort's cut points. Ours places every split.
 */
#include "common/hadoop/scheduler.h"

#include <assert.h>
#include <stdlib.h>

#include "common/base/memory.h"

/* Rounds stop as soon as one moves nothing. The cap keeps the time linear. */
#define BALANCING_ROUNDS 16

/* A split in a queue that is served from the lowest rank, then the largest, then the earliest. */
struct candidate {
    size_t rank;
    uint64_t size;
    uint32_t split;
};

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return (a->split > b->split) - (a->split < b->split);
}

struct tera_host {
    struct candidate *held;
    size_t held_count;
    size_t unassigned;
};

struct tera_state {
    const struct holders *splits;
    size_t *chances; /* for each split, the waiting hosts that hold it */
    bool *assigned;
    size_t unassigned;
    struct tera_host *hosts;
    uint32_t *waiting; /* hosts not yet served, in order of first appearance */
    size_t waiting_count;
};

static struct tera_state tera_start(const struct holders *splits, size_t count)
{
    size_t host_count = 0;
    for (size_t split = 0; split < count; split++)
        for (size_t i = 0; i < splits[split].count; i++)
            host_count = max_u64(host_count, (size_t)splits[split].hosts[i] + 1);

    struct tera_state state = {
        .splits = splits,
        .chances = memory_new(count, sizeof(size_t)),
        .assigned = memory_new(count, sizeof(bool)),
        .unassigned = count,
        .hosts = memory_new(host_count, sizeof(struct tera_host)),
        .waiting = memory_new(host_count, sizeof(uint32_t)),
    };
    for (uint32_t split = 0; split < count; split++) {
        state.chances[split] = splits[split].count;
        for (size_t i = 0; i < splits[split].count; i++) {
            struct tera_host *host = &state.hosts[splits[split].hosts[i]];
            if (host->held_count == 0)
                state.waiting[state.waiting_count++] = splits[split].hosts[i];
            APPEND(host->held, host->held_count, (struct candidate){.split = split});
            host->unassigned++;
        }
    }
    return state;
}

static struct tera_host *tera_take_poorest_host(struct tera_state *state)
{
    uint32_t *waiting = state->waiting;
    size_t best = 0;
    for (size_t i = 1; i < state->waiting_count; i++)
        if (state->hosts[waiting[i]].unassigned < state->hosts[waiting[best]].unassigned)
            best = i;

    struct tera_host *host = &state->hosts[waiting[best]];
    state->waiting_count--;
    memmove(waiting + best, waiting + best + 1, (state->waiting_count - best) * sizeof *waiting);
    return host;
}

static void tera_serve(struct tera_state *state, struct tera_host *host, uint64_t quota)
{
    for (size_t i = 0; i < host->held_count; i++)
        host->held[i].rank = state->chances[host->held[i].split]--;
    qsort(host->held, host->held_count, sizeof *host->held, compare_candidates);

    for (size_t i = 0; i < host->held_count && quota > 0; i++) {
        const uint32_t split = host->held[i].split;
        if (state->assigned[split])
            continue;
        state->assigned[split] = true;
        state->unassigned--;
        quota--;
        for (size_t j = 0; j < state->splits[split].count; j++)
            state->hosts[state->splits[split].hosts[j]].unassigned--;
    }
}

void tera_schedule(const struct holders *splits, size_t count, uint32_t slots, uint32_t *order)
{
    struct tera_state state = tera_start(splits, count);
    while (state.waiting_count > 0) {
        struct tera_host *host = tera_take_poorest_host(&state);
        const uint64_t share =
            state.waiting_count > 0 ? divide_up(state.unassigned, state.waiting_count) : slots;
        tera_serve(&state, host, min_u64(share, slots));
        free(host->held);
    }

    size_t front = 0, back = count;
    for (uint32_t split = 0; split < count; split++)
        order[state.assigned[split] ? front++ : --back] = split;

    free(state.chances);
    free(state.assigned);
    free(state.hosts);
    free(state.waiting);
}

/* Hosts' loads, under a tournament tree whose node 1 names the lightest host of all. */
struct loads {
    uint64_t *bytes;
    uint32_t *winners;
    size_t host_count;
};

static uint32_t lighter(const struct loads *loads, uint32_t a, uint32_t b)
{
    return loads->bytes[b] < loads->bytes[a] ? b : a;
}

static void replay(struct loads *loads, size_t node)
{
    loads->winners[node] = lighter(loads, loads->winners[2 * node], loads->winners[2 * node + 1]);
}

static struct loads loads_new(uint32_t host_count)
{
    struct loads loads = {memory_new(host_count, sizeof(uint64_t)),
                          memory_new(host_count, 2 * sizeof(uint32_t)), host_count};
    for (uint32_t host = 0; host < host_count; host++)
        loads.winners[loads.host_count + host] = host;
    for (size_t node = host_count - 1; node > 0; node--)
        replay(&loads, node);
    return loads;
}

static void loads_set(struct loads *loads, uint32_t host, uint64_t bytes)
{
    loads->bytes[host] = bytes;
    for (size_t node = (loads->host_count + host) / 2; node > 0; node /= 2)
        replay(loads, node);
}

static uint32_t lightest_holder(const struct loads *loads, struct holders holders)
{
    uint32_t best = holders.count > 0 ? holders.hosts[0] : loads->winners[1];
    for (size_t i = 1; i < holders.count; i++)
        best = lighter(loads, best, holders.hosts[i]);
    return best;
}

/*
 * The best assignment is NP-hard to find. Splits with the least choice go first, and large before
 * small, each to its lightest holder; then splits move to lighter holders while that helps.
 */
void schedule_splits(const struct holders *splits, const uint64_t *sizes, size_t count,
                     uint32_t host_count, uint32_t *host_of_split)
{
    assert(host_count > 0);
    struct candidate *queue = memory_new(count, sizeof *queue);
    for (uint32_t split = 0; split < count; split++) {
        const size_t choices = splits[split].count > 0 ? splits[split].count : host_count;
        queue[split] = (struct candidate){choices, sizes[split], split};
    }
    qsort(queue, count, sizeof *queue, compare_candidates);

    struct loads loads = loads_new(host_count);
    for (size_t i = 0; i < count; i++) {
        const uint32_t host = lightest_holder(&loads, splits[queue[i].split]);
        host_of_split[queue[i].split] = host;
        loads_set(&loads, host, loads.bytes[host] + queue[i].size);
    }

    bool moved = true;
    for (int round = 0; round < BALANCING_ROUNDS && moved; round++) {
        moved = false;
        for (size_t split = 0; split < count; split++) {
            const uint32_t from = host_of_split[split];
            const uint32_t to = lightest_holder(&loads, splits[split]);
            if (sizes[split] == 0 || loads.bytes[to] + sizes[split] >= loads.bytes[from])
                continue;
            loads_set(&loads, from, loads.bytes[from] - sizes[split]);
            loads_set(&loads, to, loads.bytes[to] + sizes[split]);
            host_of_split[split] = to;
            moved = true;
        }
    }
    free(queue);
    free(loads.bytes);
    free(loads.winners);
}
