/*
 * roster - the processes that have joined a job, and the hosts and sites that they make up.
 *
 * Workers are numbered from 0, as in the ledger. The tables of hosts and sites are the job's own.
 */
#ifndef TERAPIPE_ROSTER_H
#define TERAPIPE_ROSTER_H

#include "common/protocol/message.h"

/* The coordinator enters its own host first. */
#define COORDINATOR_HOST 1

enum presence {
    PRESENT,
    SILENT, /* past its lease; it may yet return */
    DEAD,
};

struct worker {
    const char *name;
    uint32_t number;
    uint32_t host;
    uint32_t slot;
    enum presence presence;
    uint64_t heard_ms;
    uint64_t ordered_ms; /* when its order was last sent */
    uint64_t briefed_ms; /* when the job was last sent to it alone */
    uint64_t started_us; /* on the task that it holds */
    uint64_t task_bytes;
    uint64_t progress;
    char waiting_for[48];
    struct worker_view view;
};

struct roster {
    struct worker **workers;
    size_t count;

    /* Private. */
    struct job *job;
    struct _zhash_t *by_name;
    struct worker **brokers; /* of each site */
    struct arena arena;
};

void roster_init(struct roster *roster, struct job *job);
void roster_free(struct roster *roster);

struct worker *roster_find(const struct roster *roster, const char *name);
struct worker *roster_add(struct roster *roster, const char *name, const struct status *status);

/* The numbers of a host and of a site, which are added to the job if they are new. */
uint32_t roster_host(struct roster *roster, const char *name);
uint32_t roster_site(struct roster *roster, const char *id, uint32_t host);

/* Has this broker serve its site, unless another does so already. Returns whether the job changed.
 */
bool roster_offer_broker(struct roster *roster, struct worker *broker, const struct status *status,
                         uint64_t now_ms);

/* The site that this worker was serving, or 0. It then has no broker. */
uint32_t roster_withdraw_broker(struct roster *roster, const struct worker *worker);

/* Those present in a role on a host, or on all if it is 0. */
uint32_t roster_count(const struct roster *roster, enum role role, uint32_t host);

bool roster_host_is_present(const struct roster *roster, uint32_t host);

/* A site that is not lost: on this host if there is one. 0 if there is none. */
uint32_t roster_site_near(const struct roster *roster, uint32_t host);

#endif
