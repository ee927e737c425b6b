/* report - the page around the charts. Whatever a user or a peer named goes through html_text. */
#include <inttypes.h>
#include <stdlib.h>

#include "launch/observe/accounts.h"
#include "launch/observe/charts.h"
#include "launch/observe/display.h"

#define HOT_KEYS_SHOWN 10
#define KEY_BYTES 80
#define SENTENCE_BYTES 600

static const char style_sheet[] =
    ":root{color-scheme:light dark;--page:#f4f5f8;--card:#fff;--ink:#1b2130;--soft:#626b7f;"
    "--rule:#e3e6ed}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#11141b;--card:#1a1f2a;--ink:#e7eaf1;"
    "--soft:#98a1b5;--rule:#2d3444}}\n"
    "body{max-width:1080px;margin:28px auto;padding:0 16px;background:var(--page);"
    "color:var(--ink);font:14px/1.45 Inter,system-ui,sans-serif}\n"
    "h1{margin:0 0 4px;font-size:22px}h2{margin:0 0 12px;font-size:15px}\n"
    "h1 span{margin-left:10px;padding:3px 10px;border-radius:12px;background:var(--hue);"
    "color:#fff;font-size:12px;vertical-align:middle}\n"
    "p{margin:6px 0 0;color:var(--soft);overflow-wrap:anywhere}\n"
    "p.wrong{color:var(--hue);font-weight:600}\n"
    "code{font:13px ui-monospace,monospace;white-space:pre-wrap;overflow-wrap:anywhere;"
    "unicode-bidi:isolate}\n"
    "section,dl div{padding:14px 19px;background:var(--card);border:1px solid var(--rule);"
    "border-radius:10px}\n"
    "main{display:grid;grid-template-columns:1fr 1fr;gap:12px}\n"
    "section{min-width:0}.wide{grid-column:1/-1}\n"
    "@media(max-width:760px){section{grid-column:1/-1;overflow-x:auto}"
    ".wide svg{min-width:760px}}\n"
    "dl{display:grid;grid-template-columns:repeat(auto-fit,minmax(160px,1fr));gap:12px;"
    "margin:16px 0 12px}\n"
    "dt,th{color:var(--soft);font-size:12px;font-weight:400}"
    "dd{margin:0;font-size:20px;font-weight:600}\n"
    "table{width:100%;border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:3px 12px 3px 0;text-align:left}td{border-top:1px solid var(--rule)}\n"
    ".figure{text-align:right;white-space:nowrap}.bar{width:30%}\n"
    "i{display:block;height:9px;min-width:2px;border-radius:2px;background:var(--hue)}\n"
    "svg{display:block;width:100%}rect{fill:var(--hue);rx:1.5px}rect:hover{opacity:.7}\n"
    "text{fill:var(--soft);font-size:11px;dominant-baseline:central}\n"
    ".name{fill:var(--ink)}tspan{fill:var(--soft)}.middle{text-anchor:middle}"
    ".end{text-anchor:end}.inverse{fill:#fff;font-weight:600;pointer-events:none}\n"
    ".grid{stroke:var(--rule)}.mean{stroke:var(--ink);stroke-dasharray:4 3}\n"
    ".good{--hue:#12855f}.wrong{--hue:#dc3545}.wasted{--hue:#a9b0bf}.size{--hue:#7fa3e8}"
    ".outsize{--hue:#e08a1e}\n";

static const char *const phase_hues[PHASE_COUNT] = {
    [PHASE_SPLITS] = "#64748b",   [PHASE_SCHEDULING] = "#8a7560", [PHASE_SAMPLING] = "#c97a10",
    [PHASE_MAP] = "#3b6fe0",      [PHASE_CUTS] = "#c2529b",       [PHASE_REDUCE] = "#12987e",
    [PHASE_GENERATE] = "#3b6fe0", [PHASE_CHECK] = "#0e8fb0",      [PHASE_PUBLISH] = "#8257d6",
};

static void put_head(const struct ended_job *job, struct buffer *out)
{
    const char *error = job->history->error;
    buffer_printf(out,
                  "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" "
                  "content=\"default-src 'none';style-src 'unsafe-inline'\">\n"
                  "<title>terapipe report</title>\n<style>\n%s",
                  style_sheet);
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
        buffer_printf(out, ".%s{--hue:%s}", phase_label(phase), phase_hues[phase]);
    buffer_printf(out,
                  "\n</style>\n<h1>terapipe report<span class=\"%s\">%s</span></h1>\n<p><code>",
                  error ? "wrong" : "good", error ? "failed" : "done");
    html_text(out, bytes_of(job->request->command ? job->request->command : ""), SENTENCE_BYTES);
    buffer_printf(out, "</code></p>\n");
    if (error) {
        buffer_printf(out, "<p class=\"wrong\">");
        html_text(out, bytes_of(error), SENTENCE_BYTES);
        buffer_printf(out, "</p>\n");
    }
}

static void put_tile(struct buffer *out, const char *name, struct short_text value)
{
    buffer_printf(out, "<div><dt>%s</dt><dd>%s</dd></div>\n", name, value.text);
}

static struct short_text rate_over(uint64_t bytes, uint64_t time_us)
{
    return display_rate(share_of(bytes, time_us) * (double)SECOND_US);
}

static void put_tiles(const struct ended_job *job, struct buffer *out)
{
    const struct history *history = job->history;
    const bool generates = job->request->job.kind == JOB_GENERATE;
    const uint64_t bytes =
        generates ? history_phase_total(history, PHASE_GENERATE).bytes : job->summary->input_bytes;

    buffer_printf(out, "<dl>\n");
    put_tile(out, "Time", display_duration(history->end_us));
    put_tile(out, generates ? "Output" : "Input", text_size(bytes));
    if (!history->error)
        put_tile(out, "Overall rate", rate_over(bytes, history->end_us));
    if (job->summary->part_count > 0)
        put_tile(out, "Records written", display_count(summary_rows(job->summary)));
    put_tile(out, "Tasks", display_count(history->tasks_done));
    put_tile(out, "Retries", display_count(history->retries));
    buffer_printf(out, "</dl>\n");
}

static void put_bar_cell(struct buffer *out, const char *style, double share)
{
    buffer_printf(out, "<td class=\"bar\"><i class=\"%s\" style=\"width:%.1f%%\"></i>", style,
                  100 * share);
}

static void put_timeline(const struct ended_job *job, struct buffer *out)
{
    chart_timeline(job->history, out);
}

static void put_throughput(const struct ended_job *job, struct buffer *out)
{
    chart_throughput(job->history, out);
}

static void put_phases(const struct ended_job *job, struct buffer *out)
{
    buffer_printf(out, "<table>\n<tr><th>Phase<th><th class=\"figure\">Time"
                       "<th class=\"figure\">Size<th class=\"figure\">Rate\n");
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        const struct phase_total total = history_phase_total(job->history, phase);
        if (!total.entered)
            continue;
        buffer_printf(out, "<tr><td>%s", phase_label(phase));
        put_bar_cell(out, phase_label(phase), share_of(total.time_us, job->history->end_us));
        buffer_printf(out,
                      "<td class=\"figure\">%s<td class=\"figure\">%s<td class=\"figure\">%s\n",
                      display_duration(total.time_us).text,
                      total.bytes > 0 ? text_size(total.bytes).text : "",
                      total.bytes > 0 ? rate_over(total.bytes, total.time_us).text : "");
    }
    buffer_printf(out, "</table>\n");
}

static void put_parts(const struct ended_job *job, struct buffer *out)
{
    const struct summary *summary = job->summary;
    if (summary->part_count == 0) {
        buffer_printf(out, "<p>The job wrote no parts.</p>\n");
        return;
    }
    struct columns columns = {.noun = "part", .show = display_count};
    for (size_t i = 0; i < summary->part_count; i++) {
        const struct part_summary *part = &summary->parts[i];
        APPEND(columns.items, columns.count,
               (struct column){part->name ? part->name : "output", part->rows});
    }
    chart_sizes(&columns, out);
    free(columns.items);
}

/* A bucket of one string is streamed, not sorted, so its size says nothing about the cuts. */
static void put_buckets(const struct ended_job *job, struct buffer *out)
{
    const struct summary *summary = job->summary;
    if (summary->bucket_count == 0) {
        buffer_printf(out, "<p>The job filled no buckets.</p>\n");
        return;
    }
    struct arena names = {0};
    struct columns columns = {.noun = "bucket", .show = text_size};
    uint64_t streamed_bytes = 0;
    for (uint32_t i = 0; i < summary->bucket_count; i++) {
        const uint64_t bytes = summary->buckets[i].bytes;
        if (bucket_is_one_string(i))
            streamed_bytes += bytes;
        else
            APPEND(columns.items, columns.count,
                   (struct column){arena_printf(&names, "bucket %" PRIu32, i), bytes});
    }
    chart_sizes(&columns, out);
    if (streamed_bytes > 0)
        buffer_printf(out, "<p>Another %s equalled a cut point and needed no sorting.</p>\n",
                      text_size(streamed_bytes).text);
    free(columns.items);
    arena_free(&names);
}

static int hottest_first(const void *left, const void *right)
{
    const struct hot_key *a = left;
    const struct hot_key *b = right;
    if (a->records != b->records)
        return a->records > b->records ? -1 : 1;
    return bytes_compare(a->text, b->text);
}

static void put_hot_keys(const struct ended_job *job, struct buffer *out)
{
    struct hot_key *keys = NULL;
    size_t count = 0;
    for (size_t i = 0; i < job->summary->hot_key_count; i++)
        if (job->summary->hot_keys[i].records > 1)
            APPEND(keys, count, job->summary->hot_keys[i]);
    if (count == 0) {
        buffer_printf(out, "<p>No key stood out.</p>\n");
        return;
    }
    qsort(keys, count, sizeof *keys, hottest_first);

    buffer_printf(out, "<table>\n<tr><th>Key<th><th class=\"figure\">Records\n");
    for (size_t i = 0; i < min_u64(count, HOT_KEYS_SHOWN); i++) {
        buffer_printf(out, "<tr><td><code>");
        html_text(out, keys[i].text, KEY_BYTES);
        buffer_printf(out, "</code>%s", keys[i].text.size == 0 ? "(empty)" : "");
        put_bar_cell(out, "outsize", share_of(keys[i].records, keys[0].records));
        buffer_printf(out, "<td class=\"figure\">%s\n", display_count(keys[i].records).text);
    }
    buffer_printf(out, "</table>\n<p>Each reduce task names only its hottest key.</p>\n");
    free(keys);
}

static void put_setback(const struct event *event, struct buffer *out)
{
    buffer_printf(out, "<tr><td>%s<td>%s<td>", display_duration(event->time_us).text,
                  wire_enum_name(&event_kind_wire, (int)event->kind));
    if (event->worker != 0) {
        buffer_printf(out, "%s %" PRIu32 " on ", role_name(event->role), event->pid);
        html_text(out, bytes_of(event->host), KEY_BYTES);
    }
    buffer_printf(out, "<td>");
    if (event->attempt != 0)
        buffer_printf(out, "%s task %" PRIu32 ", attempt %" PRIu32,
                      task_kind_name(event->task_kind), event->task, event->attempt);
    buffer_printf(out, "<td><code>");
    html_text(out, bytes_of(event->text), SENTENCE_BYTES);
    buffer_printf(out, "</code>\n");
}

static void put_setbacks(const struct ended_job *job, struct buffer *out)
{
    const struct history *history = job->history;
    if (history->setback_count == 0) {
        buffer_printf(out, "<p>No task failed, and no process was lost.</p>\n");
        return;
    }
    buffer_printf(out, "<table>\n<tr><th>At<th>Event<th>Process<th>Task<th>Cause\n");
    for (size_t i = 0; i < history->setback_count; i++)
        put_setback(&history->setbacks[i], out);
    buffer_printf(out, "</table>\n");
    if (history->setbacks_left_out > 0)
        buffer_printf(out, "<p>And %s more; --log-json has them all.</p>\n",
                      display_count(history->setbacks_left_out).text);
}

static const struct section {
    const char *title;
    bool wide;
    void (*put)(const struct ended_job *job, struct buffer *out);
} sections[] = {
    {"Timeline", true, put_timeline},       {"Throughput", true, put_throughput},
    {"Records per part", false, put_parts}, {"Bytes per bucket", false, put_buckets},
    {"Phases", false, put_phases},          {"Hot keys", false, put_hot_keys},
    {"Retries", true, put_setbacks},
};

void report_write(const struct ended_job *job, struct buffer *out)
{
    put_head(job, out);
    put_tiles(job, out);
    buffer_printf(out, "<main>\n");
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        buffer_printf(out, "<section%s>\n<h2>%s</h2>\n", sections[i].wide ? " class=\"wide\"" : "",
                      sections[i].title);
        sections[i].put(job, out);
        buffer_printf(out, "</section>\n");
    }
    buffer_printf(out, "</main>\n</html>\n");
}
