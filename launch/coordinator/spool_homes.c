#include "launch/coordinator/spool_homes.h"

static uint32_t home_of(const struct dispatch *dispatch, uint32_t site)
{
    return site < dispatch->spool_home_count ? dispatch->spool_homes[site] : site;
}

void spool_homes_correct(const struct dispatch *dispatch, struct task *work)
{
    work->spool.source.spool_site = home_of(dispatch, work->spool.source.spool_site);
    for (size_t i = 0; i < work->extent_count; i++)
        work->extents[i].source.spool_site = home_of(dispatch, work->extents[i].source.spool_site);
}

static bool has_extent_at(const struct dispatch *dispatch, const struct task *work, uint32_t site)
{
    for (size_t i = 0; i < work->extent_count; i++)
        if (home_of(dispatch, work->extents[i].source.spool_site) == site)
            return true;
    return false;
}

static bool holds_a_pipe(const struct dispatch *dispatch, uint32_t site)
{
    for (size_t task = 0; task < dispatch->entry_count; task++) {
        const struct task *work = &dispatch->entries[task]->work;
        if (work->kind == TASK_FEED && has_extent_at(dispatch, work, site))
            return true;
    }
    return false;
}

static bool reads_spool(const struct task *work, uint32_t number)
{
    for (const struct extent *extent = work->extents; extent < work->extents + work->extent_count;
         extent++)
        if (extent->source.spool_site != 0 && extent->source.number == number &&
            (extent->size > 0 || extent->source.growing))
            return true;
    return false;
}

void spool_homes_provide(struct dispatch *dispatch, const struct task *work)
{
    size_t kept = 0;
    for (size_t i = 0; i < dispatch->lost_unpack_count; i++) {
        const uint32_t task = dispatch->lost_unpacks[i];
        if (reads_spool(work, dispatch->entries[task]->work.spool.source.number))
            ledger_restart(dispatch->ledger, task);
        else
            dispatch->lost_unpacks[kept++] = task;
    }
    dispatch->lost_unpack_count = kept;
}

static void restart_tasks(struct dispatch *dispatch, uint32_t lost_site)
{
    for (uint32_t task = 0; task < dispatch->entry_count; task++) {
        if (home_of(dispatch, dispatch->entries[task]->work.spool.source.spool_site) != lost_site)
            continue;
        if (ledger_is_done(dispatch->ledger, task))
            APPEND(dispatch->lost_unpacks, dispatch->lost_unpack_count, task);
        else
            ledger_restart(dispatch->ledger, task);
    }
    for (uint32_t task = 0; task < dispatch->entry_count; task++) {
        const struct entry *entry = dispatch->entries[task];
        if (ledger_is_done(dispatch->ledger, task) ||
            !has_extent_at(dispatch, &entry->work, lost_site))
            continue;
        ledger_move(dispatch->ledger, task, entry->terms.host); /* disowns those now reading */
        spool_homes_provide(dispatch, &entry->work);
    }
}

void spool_homes_leave(struct dispatch *dispatch, uint32_t lost_site)
{
    const uint32_t nearest = roster_site_near(&dispatch->roster, COORDINATOR_HOST);
    if (nearest == 0 || holds_a_pipe(dispatch, lost_site))
        return;
    restart_tasks(dispatch, lost_site);

    /* A site that was lost and came back has its own spools elsewhere, and new ones follow them. */
    const uint32_t heir =
        home_of(dispatch, nearest) == lost_site ? nearest : home_of(dispatch, nearest);
    for (uint32_t site = (uint32_t)dispatch->spool_home_count; site <= dispatch->job->site_count;
         site++)
        APPEND(dispatch->spool_homes, dispatch->spool_home_count, site);
    for (size_t site = 0; site < dispatch->spool_home_count; site++)
        if (dispatch->spool_homes[site] == lost_site)
            dispatch->spool_homes[site] = heir;
}
