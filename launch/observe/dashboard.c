/*
 * The bottleneck is the first of these that exists: a process that has stopped answering; the
 * busiest stage that has tasks queued for it; the busiest stage that holds a task at all. The
 * porter holds its task for as long as a pipe is open, so it is blamed only when no stage has a
 * queue.
 */
#include "launch/observe/dashboard.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SILENT_MS (10 * HEARTBEAT_MS)
#define PLAIN_COLUMNS 80
#define HOST_COLUMNS 16
#define HEADING_LINES 5

struct dashboard_row {
    struct worker_view view;
    struct meter bytes;
    struct meter busy_us;
};

static int compare_rows(const void *left, const void *right)
{
    const struct worker_view *a = &((const struct dashboard_row *)left)->view;
    const struct worker_view *b = &((const struct dashboard_row *)right)->view;
    if (a->role != b->role)
        return a->role < b->role ? -1 : 1;
    return (a->worker > b->worker) - (a->worker < b->worker);
}

static const char *keep_printable(struct arena *arena, const char *text)
{
    struct buffer printable = {0};
    display_text(&printable, text);
    const char *kept = (const char *)arena_copy(arena, buffer_bytes(&printable)).data;
    buffer_free(&printable);
    return kept;
}

static struct dashboard_row next_row(const struct dashboard *dashboard,
                                     const struct worker_view *view, uint64_t time_us)
{
    struct dashboard_row row = {*view,
                                {.time_us = time_us, .total = view->bytes},
                                {.time_us = time_us, .total = view->busy_us}};
    const struct dashboard_row *before =
        dashboard->rows
            ? bsearch(&row, dashboard->rows, dashboard->row_count, sizeof row, compare_rows)
            : NULL;
    if (before) {
        row.bytes = before->bytes;
        row.busy_us = before->busy_us;
        meter_update(&row.bytes, time_us, view->bytes);
        meter_update(&row.busy_us, time_us, view->busy_us);
    }
    return row;
}

void dashboard_update(struct dashboard *dashboard, const struct snapshot *snapshot)
{
    struct arena arena = {0};
    struct dashboard_row *rows = arena_new(&arena, snapshot->worker_count, sizeof *rows);
    for (size_t i = 0; i < snapshot->worker_count; i++) {
        const struct worker_view *view = &snapshot->workers[i];
        rows[i] = next_row(dashboard, view, snapshot->time_us);
        rows[i].view.host = keep_printable(&arena, view->host);
        rows[i].view.waiting_for = keep_printable(&arena, view->waiting_for);
    }
    qsort(rows, snapshot->worker_count, sizeof *rows, compare_rows);

    gauge_update(&dashboard->gauge, snapshot);
    dashboard->command = keep_printable(&arena, snapshot->command);
    dashboard->time_us = snapshot->time_us;
    dashboard->rows = rows;
    dashboard->row_count = snapshot->worker_count;
    arena_free(&dashboard->arena);
    dashboard->arena = arena;
}

static double busy_share(const struct dashboard_row *row)
{
    return fmin(row->busy_us.per_second / (double)SECOND_US, 1);
}

struct load {
    enum role role;
    size_t processes;
    size_t holding;
    uint64_t queue;
    double busy; /* the sum of their shares */
    const struct worker_view *holder;
};

struct bottleneck {
    const struct worker_view *silent;
    struct load load; /* has no holder if nobody holds a task */
};

static double pressure(const struct load *load)
{
    if (!load->holder)
        return -1;
    return load->busy / (double)load->processes + (load->queue > 0 ? 2 : 0);
}

static struct bottleneck find_bottleneck(const struct dashboard *dashboard)
{
    struct bottleneck found = {0};
    struct load loads[ROLE_COUNT] = {0};
    for (size_t i = 0; i < dashboard->row_count; i++) {
        const struct worker_view *view = &dashboard->rows[i].view;
        struct load *load = &loads[view->role];
        load->role = view->role;
        load->processes++;
        load->queue = max_u64(load->queue, view->queue);
        load->busy += busy_share(&dashboard->rows[i]);
        if (view->attempt != 0) {
            load->holding++;
            load->holder = view;
        }
        if (view->silent_ms > (found.silent ? found.silent->silent_ms : SILENT_MS))
            found.silent = view;
    }
    for (size_t role = 0; role < ROLE_COUNT; role++)
        if (pressure(&loads[role]) > pressure(&found.load))
            found.load = loads[role];
    return found;
}

static bool is_blamed(const struct bottleneck *bottleneck, const struct worker_view *view)
{
    if (bottleneck->silent)
        return view == bottleneck->silent;
    return bottleneck->load.holder && view->role == bottleneck->load.role && view->attempt != 0;
}

static void put_bottleneck(const struct bottleneck *bottleneck, struct buffer *out)
{
    const struct worker_view *silent = bottleneck->silent;
    const struct load *load = &bottleneck->load;
    buffer_printf(out, "bottleneck: ");
    if (silent) {
        buffer_printf(out, "%s %" PRIu32 " on %s, silent for %s", role_name(silent->role),
                      silent->pid, silent->host, display_duration(silent->silent_ms * 1000).text);
    } else if (!load->holder) {
        buffer_printf(out, "no process holds a task");
    } else if (load->holder->task_kind == TASK_FEED) {
        buffer_printf(out, "the input, which arrives no faster");
    } else if (load->holder->task_kind == TASK_DELIVER) {
        buffer_printf(out, "the output, which is taken no faster");
    } else {
        buffer_printf(out, "%s, %zu of %zu at work, %" PRIu64 " task%s queued",
                      role_name(load->role), load->holding, load->processes, load->queue,
                      plural(load->queue));
        if (*load->holder->waiting_for)
            buffer_printf(out, ", waiting for %s", load->holder->waiting_for);
    }
}

/* Zero if all share one host, which then needs no column. */
static size_t host_columns(const struct dashboard *dashboard)
{
    for (size_t i = 1; i < dashboard->row_count; i++)
        if (strcmp(dashboard->rows[i].view.host, dashboard->rows[0].view.host) != 0)
            return HOST_COLUMNS;
    return 0;
}

static void put_host(const char *host, size_t columns, struct buffer *out)
{
    if (columns > 0)
        buffer_printf(out, "%-*.*s ", (int)columns, (int)display_fit(bytes_of(host), columns).size,
                      host);
}

static void put_titles(size_t host_width, struct buffer *out)
{
    buffer_printf(out, "  %-9s %7s ", "STAGE", "PID");
    put_host("HOST", host_width, out);
    buffer_printf(out, "%-12s %4s %9s %7s %5s %5s %s", "TASK", "BUSY", "RATE", "MEMORY", "QUEUE",
                  "RETRY", "WAITING FOR");
}

static void put_row(const struct dashboard_row *row, bool blamed, size_t host_width,
                    struct buffer *out)
{
    const struct worker_view *view = &row->view;
    char task[40] = "-";
    if (view->attempt != 0)
        snprintf(task, sizeof task, "%s %" PRIu32, task_kind_name(view->task_kind), view->task);

    buffer_printf(out, "%c %-9s %7" PRIu32 " ", blamed ? '>' : ' ', role_name(view->role),
                  view->pid);
    put_host(view->host, host_width, out);
    buffer_printf(out, "%-12s %3.0f%% %9s %7s %5" PRIu64 " %5" PRIu32 " %s", task,
                  100 * busy_share(row),
                  row->bytes.per_second >= 1 ? display_rate(row->bytes.per_second).text : "-",
                  view->memory_bytes > 0 ? text_size(view->memory_bytes).text : "-", view->queue,
                  view->retries, *view->waiting_for ? view->waiting_for : "-");
}

/* Moves the line to out. */
static void end_line(struct buffer *line, const struct screen *screen, bool stressed,
                     struct buffer *out)
{
    const struct bytes shown =
        screen ? display_fit(buffer_bytes(line), screen->columns - 1) : buffer_bytes(line);
    buffer_printf(out, "%s", screen && stressed ? "\033[1m" : "");
    buffer_append(out, shown.data, shown.size);
    buffer_printf(out, "%s\n", screen ? "\033[m\033[K" : "");
    line->size = 0;
}

/* One screen row is left for the cursor, and one to say how many processes do not fit. */
static size_t rows_that_fit(size_t count, const struct screen *screen)
{
    if (!screen || HEADING_LINES + count < screen->rows)
        return count;
    return screen->rows - min_u64(screen->rows, HEADING_LINES + 2);
}

void dashboard_draw(const struct dashboard *dashboard, const struct screen *screen,
                    struct buffer *out)
{
    const struct bottleneck bottleneck = find_bottleneck(dashboard);
    const size_t host_width = host_columns(dashboard);
    struct buffer line = {0};

    buffer_printf(&line, "%s  %s", display_clock(dashboard->time_us).text, dashboard->command);
    end_line(&line, screen, false, out);
    gauge_describe(&dashboard->gauge, (screen ? screen->columns : PLAIN_COLUMNS) - 1, &line);
    end_line(&line, screen, false, out);
    put_bottleneck(&bottleneck, &line);
    end_line(&line, screen, true, out);
    end_line(&line, screen, false, out);
    put_titles(host_width, &line);
    end_line(&line, screen, false, out);

    /* When not all fit, the bottleneck's rows have the first claim. */
    size_t room = rows_that_fit(dashboard->row_count, screen);
    const size_t hidden = dashboard->row_count - room;
    size_t reserved = 0;
    for (size_t i = 0; i < dashboard->row_count; i++)
        reserved += is_blamed(&bottleneck, &dashboard->rows[i].view);
    for (size_t i = 0; i < dashboard->row_count && room > 0; i++) {
        const bool blamed = is_blamed(&bottleneck, &dashboard->rows[i].view);
        if (!blamed && room <= reserved)
            continue;
        put_row(&dashboard->rows[i], blamed, host_width, &line);
        end_line(&line, screen, blamed, out);
        reserved -= blamed;
        room--;
    }
    if (hidden > 0) {
        buffer_printf(&line, "  and %zu more; --once shows all", hidden);
        end_line(&line, screen, false, out);
    }
    buffer_free(&line);
}

void dashboard_free(struct dashboard *dashboard)
{
    arena_free(&dashboard->arena);
    *dashboard = (struct dashboard){0};
}
