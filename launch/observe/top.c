/* top - the dashboard of a running job: redrawn on a terminal, and table after table elsewhere. */
#include <unistd.h>

#include "launch/observe/dashboard.h"
#include "launch/observe/watch.h"

/* The first table waits this long too, since a rate takes two snapshots. */
#define REDRAW_US (SECOND_US / 3)
#define NEXT_TABLE_US SECOND_US

#define CURSOR_HOME "\033[H"
#define ERASE_BELOW "\033[J"

struct top {
    struct dashboard dashboard;
    bool once;
    bool redraws;
    bool drawn;
    uint64_t due_us; /* 0 until the first snapshot */
};

static void draw(struct top *top, struct buffer *out)
{
    if (top->redraws) {
        const struct screen screen = display_screen(STDOUT_FILENO);
        buffer_printf(out, CURSOR_HOME);
        dashboard_draw(&top->dashboard, &screen, out);
        buffer_printf(out, ERASE_BELOW);
    } else {
        buffer_printf(out, "%s", top->drawn ? "\n" : "");
        dashboard_draw(&top->dashboard, NULL, out);
    }
    top->drawn = true;
    top->due_us = top->dashboard.time_us + (top->redraws ? REDRAW_US : NEXT_TABLE_US);
}

static bool view(void *state, const struct message *message, struct buffer *out)
{
    struct top *top = state;
    if (message->type == MESSAGE_SNAPSHOT) {
        dashboard_update(&top->dashboard, &message->snapshot);
        if (top->due_us == 0)
            top->due_us = message->snapshot.time_us + REDRAW_US;
        if (message->snapshot.time_us >= top->due_us)
            draw(top, out);
    } else if (message->type == MESSAGE_END) {
        if (!top->drawn && top->due_us != 0)
            draw(top, out);
        buffer_printf(out, "the job has ended%s", message->text && *message->text ? ": " : "");
        display_text(out, message->text);
        buffer_printf(out, "\n");
    }
    return !(top->once && top->drawn);
}

enum exit_status top_run(const struct joining *joining, bool once)
{
    struct top top = {.once = once, .redraws = !once && display_can_redraw(STDOUT_FILENO)};
    const enum exit_status status =
        watch_run(joining, &(struct viewer){"top", TOPIC_SNAPSHOTS, view, &top});
    dashboard_free(&top.dashboard);
    return status;
}
