#include "launch/coordinator/roster.h"

#include <czmq.h>

/* A broker that has missed this many beats gives way to another that sees the same files. */
#define HANDOVER_MS (5 * HEARTBEAT_MS)

void roster_init(struct roster *roster, struct job *job)
{
    *roster = (struct roster){.job = job, .by_name = zhash_new()};
}

void roster_free(struct roster *roster)
{
    zhash_destroy(&roster->by_name);
    free(roster->workers);
    free(roster->brokers);
    free(roster->job->hosts);
    free(roster->job->sites);
    arena_free(&roster->arena);
}

struct worker *roster_find(const struct roster *roster, const char *name)
{
    return zhash_lookup(roster->by_name, name);
}

struct worker *roster_add(struct roster *roster, const char *name, const struct status *status)
{
    struct worker *worker = arena_new(&roster->arena, 1, sizeof *worker);
    *worker = (struct worker){.name = arena_printf(&roster->arena, "%s", name),
                              .number = (uint32_t)roster->count,
                              .host = roster_host(roster, status->host),
                              .slot = status->slot};
    worker->view = (struct worker_view){.worker = worker->number + 1,
                                        .role = status->role,
                                        .host = roster->job->hosts[worker->host - 1],
                                        .pid = status->pid};
    APPEND(roster->workers, roster->count, worker);
    zhash_insert(roster->by_name, name, worker);
    return worker;
}

uint32_t roster_host(struct roster *roster, const char *name)
{
    struct job *job = roster->job;
    for (size_t i = 0; i < job->host_count; i++)
        if (strcmp(job->hosts[i], name) == 0)
            return (uint32_t)i + 1;
    APPEND(job->hosts, job->host_count, arena_printf(&roster->arena, "%s", name));
    return (uint32_t)job->host_count;
}

uint32_t roster_site(struct roster *roster, const char *id, uint32_t host)
{
    struct job *job = roster->job;
    for (size_t i = 0; i < job->site_count; i++)
        if (strcmp(job->sites[i].id, id) == 0)
            return (uint32_t)i + 1;
    size_t count = job->site_count;
    APPEND(roster->brokers, count, NULL);
    APPEND(job->sites, job->site_count,
           (struct site){.id = arena_printf(&roster->arena, "%s", id), .host = host});
    return (uint32_t)job->site_count;
}

bool roster_offer_broker(struct roster *roster, struct worker *broker, const struct status *status,
                         uint64_t now_ms)
{
    const uint32_t number = roster_site(roster, status->site, broker->host);
    struct site *site = &roster->job->sites[number - 1];
    struct worker **serving = &roster->brokers[number - 1];
    if (*serving == broker ? strcmp(site->broker.push, status->broker.push) == 0
                           : *serving && now_ms - (*serving)->heard_ms < HANDOVER_MS)
        return false;
    *serving = broker;
    site->host = broker->host;
    site->lost = false;
    wire_copy(&address_wire, &status->broker, &roster->arena, &site->broker);
    return true;
}

uint32_t roster_withdraw_broker(struct roster *roster, const struct worker *worker)
{
    for (size_t i = 0; i < roster->job->site_count; i++) {
        if (roster->brokers[i] == worker) {
            roster->brokers[i] = NULL;
            roster->job->sites[i].broker = (struct address){0};
            return (uint32_t)i + 1;
        }
    }
    return 0;
}

uint32_t roster_count(const struct roster *roster, enum role role, uint32_t host)
{
    uint32_t count = 0;
    for (size_t i = 0; i < roster->count; i++) {
        const struct worker *worker = roster->workers[i];
        count += worker->presence == PRESENT && worker->view.role == role &&
                 (host == 0 || worker->host == host);
    }
    return count;
}

bool roster_host_is_present(const struct roster *roster, uint32_t host)
{
    for (size_t role = 0; role < STAGE_COUNT; role++)
        if (roster_count(roster, (enum role)role, host) > 0)
            return true;
    return false;
}

uint32_t roster_site_near(const struct roster *roster, uint32_t host)
{
    const struct job *job = roster->job;
    uint32_t found = 0;
    for (uint32_t site = (uint32_t)job->site_count; site > 0; site--)
        if (!job->sites[site - 1].lost &&
            (found == 0 || job->sites[site - 1].host == host || job->sites[found - 1].host != host))
            found = site;
    return found;
}
