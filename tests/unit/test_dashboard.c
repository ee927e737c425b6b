#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/storage/scratch.h"
#include "launch/observe/dashboard.h"
#include "launch/observe/finder.h"
#include "tests/unit/suite.h"

static struct buffer drawn;

/* Draws the second of two snapshots a second apart, before which nobody had done anything. */
static const char *draw(struct worker_view *workers, size_t count, const struct screen *screen)
{
    struct worker_view *fresh = memory_new(count, sizeof *fresh);
    for (size_t i = 0; i < count; i++)
        fresh[i] = (struct worker_view){.worker = workers[i].worker, .role = workers[i].role};

    struct dashboard dashboard = {0};
    struct snapshot snapshot = {.time_us = SECOND_US, .workers = fresh, .worker_count = count};
    dashboard_update(&dashboard, &snapshot);
    snapshot.time_us += SECOND_US;
    snapshot.workers = workers;
    dashboard_update(&dashboard, &snapshot);

    drawn.size = 0;
    dashboard_draw(&dashboard, screen, &drawn);
    dashboard_free(&dashboard);
    free(fresh);
    return (const char *)drawn.data;
}

static void expect(const char *text, const char *part)
{
    ck_assert_msg(strstr(text, part), "no %s in:\n%s", part, text);
}

START_TEST(the_bottleneck_is_silence_then_a_queue_then_the_busiest)
{
    struct worker_view workers[] = {
        {.worker = 1, .role = ROLE_PORTER, .attempt = 1, .task_kind = TASK_FEED},
        {.worker = 2, .role = ROLE_MAPPER, .pid = 22, .attempt = 1, .task_kind = TASK_MAP},
        {.worker = 3, .role = ROLE_REDUCER, .pid = 33, .waiting_for = "a\033task"},
    };
    workers[0].busy_us = SECOND_US;
    workers[1].busy_us = SECOND_US / 2;
    workers[1].bytes = 5000000;
    expect(draw(workers, 3, NULL), "bottleneck: the input");

    workers[1].queue = 4;
    const char *text = draw(workers, 3, NULL);
    expect(text, "bottleneck: mapper, 1 of 1 at work, 4 tasks queued\n");
    expect(text, "> mapper         22 map 0         50% 5.00 MB/s       -     4     0 -\n");
    expect(text, " a\\x1btask\n");

    workers[2].silent_ms = 3000;
    workers[2].host = "far";
    text = draw(workers, 3, NULL);
    expect(text, "bottleneck: reducer 33 on far, silent for 3.00 s\n");
    expect(text, "HOST");
}
END_TEST

START_TEST(a_small_screen_keeps_the_bottleneck_in_view)
{
    struct worker_view workers[50] = {0};
    for (uint32_t i = 0; i < COUNT_OF(workers); i++)
        workers[i] = (struct worker_view){.worker = i + 1, .role = ROLE_MAPPER};
    workers[49].role = ROLE_REDUCER;
    workers[49].attempt = 1;

    const char *text = draw(workers, COUNT_OF(workers), &(struct screen){40, 12});
    expect(text, "> reducer");
    expect(text, "and 45 more");
    size_t lines = 0;
    for (const char *end; (end = strchr(text, '\n')); text = end + 1, lines++)
        ck_assert_uint_lt((size_t)(end - text), 40 + strlen("\033[1m\033[m\033[K"));
    ck_assert_uint_eq(lines, 11);
}
END_TEST

START_TEST(the_gauge_fits_any_width_and_survives_a_stall)
{
    struct gauge gauge = {0};
    gauge_update(&gauge, &(struct snapshot){.time_us = 1, .phase = PHASE_MAP, .total_bytes = 9});
    for (size_t columns = 0; columns < 100; columns++) {
        drawn.size = 0;
        gauge_describe(&gauge, columns, &drawn);
        ck_assert_uint_le(drawn.size, columns);
    }
    buffer_printf(&drawn, "\n");
    expect((const char *)drawn.data, "-:-- left\n");
}
END_TEST

static const char *make_job(const char *root, const char *job, mode_t type, struct arena *arena)
{
    const char *directory =
        arena_printf(arena, "%s/" SCRATCH_DIRECTORY_FORMAT, root, (unsigned)geteuid(), job);
    const char *socket = arena_printf(arena, "%s/" SOCKET_NAME, directory);
    ck_assert_int_eq(mkdir(directory, 0700), 0);
    ck_assert_int_eq(mknod(socket, type | 0600, 0), 0);
    return socket;
}

START_TEST(only_living_jobs_with_sockets_are_found)
{
    char root[] = "/tmp/terapipe-test-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(root));
    struct arena arena = {0};
    const char *socket = make_job(root, arena_printf(&arena, "%d-a", getpid()), S_IFSOCK, &arena);
    make_job(root, arena_printf(&arena, "%d-b", getpid()), S_IFREG, &arena);
    make_job(root, "2147483647-dead", S_IFSOCK, &arena);
    make_job(root, "0-none", S_IFSOCK, &arena);

    size_t count;
    ck_assert_ptr_null(find_jobs(root, (uint32_t)getppid(), &arena, &count));
    struct found_job *jobs = find_jobs(root, 0, &arena, &count);
    file_remove_tree(root);
    ck_assert_uint_eq(count, 1);
    ck_assert_int_eq(jobs[0].pid, getpid());
    ck_assert_str_eq(jobs[0].endpoint, arena_printf(&arena, "ipc://%s", socket));
    free(jobs);
    arena_free(&arena);
}
END_TEST

SUITE("dashboard", the_bottleneck_is_silence_then_a_queue_then_the_busiest,
      a_small_screen_keeps_the_bottleneck_in_view, the_gauge_fits_any_width_and_survives_a_stall,
      only_living_jobs_with_sockets_are_found)
