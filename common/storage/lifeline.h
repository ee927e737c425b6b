/* lifeline - what storage needs from the stage that uses it, so that it can wait for a broker. */
#ifndef TERAPIPE_LIFELINE_H
#define TERAPIPE_LIFELINE_H

#include "common/net/channel.h"

struct lifeline {
    const char *name; /* of this process; its topic at every hub */
    const char *host;
    const char *site_id;
    const struct credentials *credentials;
    const struct job *job;       /* the latest heard; each pulse may replace it */
    uint64_t briefed_ms;         /* when the job was first heard */
    struct channel *coordinator; /* NULL when a task is replayed alone */

    /* Keeps in touch with the coordinator. Fails once the task in hand has ceased to matter. */
    bool (*pulse)(struct lifeline *lifeline, const char *waiting_for, struct error *err);
};

/* This process's number in the job's table of sites, or 0 if no broker serves its scratch. */
static inline uint32_t lifeline_site(const struct lifeline *lifeline)
{
    for (size_t i = 0; i < lifeline->job->site_count; i++)
        if (strcmp(lifeline->job->sites[i].id, lifeline->site_id) == 0)
            return (uint32_t)i + 1;
    return 0;
}

/* What links to brokers use, kept in `storage`; NULL where links need no key. */
static inline const struct credentials *lifeline_data_key(const struct lifeline *lifeline,
                                                          struct credentials *storage)
{
    if (!lifeline->credentials)
        return NULL;
    *storage = *lifeline->credentials;
    storage->unencrypted = lifeline->job->trusted_network;
    return storage;
}

static inline bool lifeline_is_on(const struct lifeline *lifeline, uint32_t host)
{
    const struct job *job = lifeline->job;
    return host - 1 < job->host_count && strcmp(job->hosts[host - 1], lifeline->host) == 0;
}

#endif
