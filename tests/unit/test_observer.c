#include <pty.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/random.h"
#include "launch/observe/accounts.h"
#include "launch/observe/display.h"
#include "launch/observe/log.h"
#include "tests/unit/suite.h"

#define MS 1000
#define MARKUP "<b x=\"'&>\033[2J\xff"

#define ck_assert_has(text, part) \
    ck_assert_msg(strstr(text, part), "no %s in:\n%.3000s", part, text)
#define ck_assert_lacks(text, part) ck_assert_msg(!strstr(text, part), "found %s", part)

static const char *text_of(struct buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return (const char *)buffer->data;
}

static struct event phase_event(uint64_t time_ms, enum phase phase)
{
    return (struct event){.kind = EVENT_PHASE, .time_us = time_ms * MS, .phase = phase};
}

static struct event map_event(uint64_t time_ms, enum event_kind kind, uint32_t worker,
                              uint32_t task, uint32_t attempt)
{
    return (struct event){.kind = kind,
                          .time_us = time_ms * MS,
                          .phase = PHASE_MAP,
                          .worker = worker,
                          .role = ROLE_MAPPER,
                          .host = MARKUP,
                          .pid = 100 + worker,
                          .task = task,
                          .attempt = attempt,
                          .task_kind = TASK_MAP,
                          .bytes = 1000000};
}

static void add(struct history *history, struct event event)
{
    history_add(history, &event);
}

/* Mapping comes twice, and one mapper dies with a task that another then does. */
static struct history troubled_history(void)
{
    struct history history = {0};
    add(&history, phase_event(0, PHASE_SPLITS));
    add(&history, phase_event(100, PHASE_MAP));
    add(&history, map_event(100, EVENT_STARTED, 1, 0, 1));
    add(&history, map_event(100, EVENT_STARTED, 3, 1, 1));
    add(&history, map_event(200, EVENT_LOST, 3, 0, 0));
    add(&history, map_event(300, EVENT_DONE, 1, 0, 1));
    add(&history, phase_event(300, PHASE_SAMPLING));
    add(&history, phase_event(700, PHASE_MAP));
    add(&history, map_event(700, EVENT_STARTED, 1, 1, 2));
    add(&history, map_event(1000, EVENT_DONE, 1, 1, 2));
    add(&history, (struct event){.kind = EVENT_ENDED, .time_us = 1000 * MS});
    history_close(&history);
    return history;
}

START_TEST(figures_are_written_for_people)
{
    ck_assert_str_eq(display_count(999).text, "999");
    ck_assert_str_eq(display_count(1002003).text, "1,002,003");
    ck_assert_str_eq(display_count(999999999999999999).text, "999,999,999,999,999,999");
    ck_assert_str_eq(display_count(UINT64_MAX).text, "1.84e+19");
    ck_assert_str_eq(display_duration(1500).text, "1.5 ms");
    ck_assert_str_eq(display_duration(999900).text, "1.00 s");
    ck_assert_str_eq(display_duration(125 * SECOND_US).text, "2 min 05 s");
    ck_assert_str_eq(display_clock(3723 * SECOND_US).text, "1:02:03");
    ck_assert_uint_eq(display_fit(bytes_of("a\u00e9\u4e16\u754c"), 5).size, 6);
}
END_TEST

START_TEST(the_json_log_keeps_zeros_and_first_names)
{
    struct buffer out = {0};
    log_as_json(&(struct event){0}, &out);
    log_as_json(&(struct event){.kind = EVENT_FAILED, .worker = 1, .attempt = 1, .text = "a\nb"},
                &out);
    ck_assert_str_eq(
        text_of(&out),
        "{\"time_us\":0,\"kind\":\"phase\",\"phase\":\"splits\"}\n"
        "{\"time_us\":0,\"kind\":\"failed\",\"phase\":\"splits\",\"role\":\"splitter\","
        "\"worker\":1,\"pid\":0,\"host\":\"\",\"task\":0,\"attempt\":1,"
        "\"task_kind\":\"list\",\"bytes\":0,\"text\":\"a\\nb\"}\n");
    buffer_free(&out);
}
END_TEST

START_TEST(the_text_log_has_one_safe_line_an_event)
{
    struct event event = map_event(1500, EVENT_FAILED, 2, 7, 3);
    event.host = "h\033";
    event.text = "a\nb";
    struct buffer out = {0};
    log_as_text(&event, &out);
    ck_assert_str_eq(text_of(&out), "   1.500 mapper    failed map task 7 attempt 3, 1.00 MB "
                                    "(pid 102 on h\\x1b): a\\nb\n");
    buffer_free(&out);
}
END_TEST

START_TEST(stats_add_up_repeated_steps_and_share_out_parts)
{
    struct history history = troubled_history();
    struct part_summary parts[] = {{"part-0", 1, 100}, {"part-\033", 3, 300}};
    const struct summary summary = {.sampling = {10, 4, 500},
                                    .local_reads = 9,
                                    .remote_reads = 1,
                                    .parts = parts,
                                    .part_count = 2};
    struct buffer out = {0};
    stats_write(&(struct ended_job){&(struct request){0}, &history, &summary}, &out);
    const char *text = text_of(&out);
    ck_assert_has(text, "map              0.500 s   50.0%   4.00 MB/s\n");
    ck_assert_has(text, "cuts             0.000 s");
    ck_assert_has(text, "part-\\x1b              3  75.00%");
    ck_assert_has(text, "500 keys from 4 of 10 splits");
    ck_assert_has(text, "local reads  90.0%");
    ck_assert_has(text, "retries      1\n");
    ck_assert_lacks(text, "checksum");
    buffer_free(&out);
    history_free(&history);
}
END_TEST

START_TEST(the_checksum_counter_is_the_low_half_with_a_sign)
{
    const struct request request = {.job.kind = JOB_GENERATE};
    const struct summary summary = {.checksum = (unsigned __int128)1 << 64 | UINT64_MAX};
    struct buffer out = {0};
    stats_write(&(struct ended_job){&request, &(struct history){0}, &summary}, &out);
    ck_assert_has(text_of(&out), "1ffffffffffffffff (CHECKSUM=-1)");
    ck_assert_lacks(text_of(&out), "local reads");
    buffer_free(&out);
}
END_TEST

START_TEST(the_trace_ends_a_lost_workers_task)
{
    struct history history = troubled_history();
    struct buffer out = {0};
    trace_write(&(struct ended_job){&(struct request){0}, &history, &(struct summary){0}}, &out);
    ck_assert_has(text_of(&out), "\"ts\":100000,\"dur\":100000,\"args\":{\"task\":1,\"attempt\":1,"
                                 "\"bytes\":1000000,\"outcome\":\"lost\"}");
    buffer_free(&out);
    history_free(&history);
}
END_TEST

START_TEST(names_and_keys_stay_text_in_the_report)
{
    struct history history = troubled_history();
    history.error = MARKUP;
    const struct summary summary = {.parts = &(struct part_summary){MARKUP, 1, 1},
                                    .part_count = 1,
                                    .hot_keys = &(struct hot_key){bytes_of("key" MARKUP), 5},
                                    .hot_key_count = 1};
    struct buffer out = {0};
    report_write(&(struct ended_job){&(struct request){.command = MARKUP}, &history, &summary},
                 &out);
    ck_assert_has(text_of(&out), "key&#60;b x=&#34;&#39;&#38;&#62;\\x1b[2J\\xff");
    ck_assert_lacks(text_of(&out), "<b x");
    ck_assert_lacks(text_of(&out), "\033");
    buffer_free(&out);
    history_free(&history);
}
END_TEST

START_TEST(a_job_that_did_nothing_has_a_report)
{
    const struct summary summary = {.buckets = &(struct totals){0}, .bucket_count = 1};
    struct buffer out = {0};
    report_write(&(struct ended_job){&(struct request){0}, &(struct history){0}, &summary}, &out);
    ck_assert_has(text_of(&out), "</html>");
    ck_assert_lacks(text_of(&out), "nan\"");
    ck_assert_lacks(text_of(&out), "nan%");
    buffer_free(&out);
}
END_TEST

START_TEST(a_huge_job_has_a_small_report)
{
    struct random random = {1};
    struct history history = {0};
    for (uint32_t task = 0; task < 100000; task++) {
        const uint32_t worker = 1 + (uint32_t)random_below(&random, 1000);
        struct event event = map_event(task, EVENT_STARTED, worker, task, 1);
        history_add(&history, &event);
        event.kind = random_below(&random, 20) == 0 ? EVENT_FAILED : EVENT_DONE;
        history_add(&history, &event);
    }
    history_close(&history);
    struct summary summary = {.bucket_count = 2 * CUT_LIMIT + 1, .part_count = PART_LIMIT};
    summary.buckets = arena_new(&history.arena, summary.bucket_count, sizeof *summary.buckets);
    summary.parts = arena_new(&history.arena, summary.part_count, sizeof *summary.parts);
    summary.buckets[43210].bytes = 777000;

    struct buffer out = {0};
    report_write(&(struct ended_job){&(struct request){0}, &history, &summary}, &out);
    ck_assert_uint_lt(out.size, MIB);
    ck_assert_has(text_of(&out), "bucket 43210: 777 KB");
    ck_assert_has(text_of(&out), "600 more processes");
    buffer_free(&out);
    history_free(&history);
}
END_TEST

START_TEST(files_that_cannot_be_written_are_errors)
{
    struct error err;
    const struct request unmade = {.watching.report = "/dev/null/report.html"};
    ck_assert_ptr_null(observer_new(&unmade, &err));
    ck_assert_has(err.text, "cannot create /dev/null/report.html");

    const struct request full = {.watching.log_json = "/dev/full"};
    struct observer *observer = observer_new(&full, &err);
    observer_event(observer, &(struct event){.kind = EVENT_ENDED});
    ck_assert(!observer_finish(observer, &(struct summary){0}, &err));
    ck_assert_int_eq(err.number, ENOSPC);
    observer_free(observer);
}
END_TEST

/* What reaches a terminal or a pipe, as both stdout and stderr, while a job maps and reduces. */
static const char *shown_during(const struct request *request, bool on_terminal, uint64_t job_ms)
{
    int ends[2];
    const struct winsize size = {.ws_row = 24, .ws_col = 50};
    ck_assert_int_eq(on_terminal ? openpty(&ends[0], &ends[1], NULL, NULL, &size) : pipe(ends), 0);
    setenv("TERM", "xterm", 1);
    const int saved[] = {dup(STDOUT_FILENO), dup(STDERR_FILENO)};
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);

    struct error err;
    struct observer *observer = observer_new(request, &err);
    const enum phase phases[] = {PHASE_MAP, PHASE_REDUCE};
    for (uint64_t i = 0; i < 2; i++) {
        const struct event begun = phase_event(i * job_ms / 2, phases[i]);
        observer_event(observer, &begun);
        observer_snapshot(observer, &(struct snapshot){.time_us = begun.time_us + job_ms / 4 * MS,
                                                       .phase = phases[i],
                                                       .done_bytes = 5000,
                                                       .total_bytes = 10000,
                                                       .later_bytes = i == 0 ? 10000 : 0});
    }
    observer_free(observer);
    dup2(saved[0], STDOUT_FILENO);
    dup2(saved[1], STDERR_FILENO);
    close(ends[1]);

    static char text[1000];
    size_t used = 0;
    for (ssize_t got; (got = read(ends[0], text + used, sizeof text - 1 - used)) > 0;)
        used += (size_t)got;
    text[used] = '\0';
    close(ends[0]);
    return text;
}

START_TEST(progress_fits_the_terminal_and_is_erased)
{
    const struct request request = {.outputs.file = "out"};
    ck_assert_str_eq(shown_during(&request, true, 20000),
                     "\rmap    [###..........]  25%  1.00 KB/s  0:15 left\033[K"
                     "\rreduce [##########...]  75%  1.00 KB/s  0:05 left\033[K\r\033[K");
    ck_assert_str_eq(shown_during(&request, true, 1000), "");
}
END_TEST

START_TEST(progress_leaves_the_terminal_to_the_output)
{
    const char *text = shown_during(&(struct request){0}, true, 20000);
    ck_assert_has(text, "map");
    ck_assert_lacks(text, "reduce");
}
END_TEST

START_TEST(progress_is_plain_elsewhere_and_only_if_asked)
{
    ck_assert_str_eq(shown_during(&(struct request){0}, false, 20000), "");
    const char *text =
        shown_during(&(struct request){.watching.progress = PROGRESS_ALWAYS}, false, 20000);
    ck_assert_has(text, "0:15 left\nterapipe: reduce");
    ck_assert_lacks(text, "\033");
}
END_TEST

SUITE("observer", figures_are_written_for_people, the_json_log_keeps_zeros_and_first_names,
      the_text_log_has_one_safe_line_an_event, stats_add_up_repeated_steps_and_share_out_parts,
      the_checksum_counter_is_the_low_half_with_a_sign, the_trace_ends_a_lost_workers_task,
      names_and_keys_stay_text_in_the_report, a_job_that_did_nothing_has_a_report,
      a_huge_job_has_a_small_report, files_that_cannot_be_written_are_errors,
      progress_fits_the_terminal_and_is_erased, progress_leaves_the_terminal_to_the_output,
      progress_is_plain_elsewhere_and_only_if_asked)
