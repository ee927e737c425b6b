#include "launch/debug/kept.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/net/json.h"
#include "launch/coordinator/herald.h"

#define BRIEF_ITEMS 48

static bool load_message(const char *path, enum message_type type, struct arena *arena,
                         struct message *message, struct error *err)
{
    struct buffer packed = {0};
    const bool ok = file_load(path, GIB, &packed, err) &&
                    (message_unpack(buffer_bytes(&packed), arena, message, err) ||
                     error_set(err, "%s: %s", path, err->text));
    buffer_free(&packed);
    return ok && ((message->type == type && message->version == PROTOCOL_VERSION) ||
                  error_set(err, "%s is not what this version of terapipe keeps there", path));
}

static bool load_task(const char *directory, uint32_t number, struct arena *arena,
                      struct kept_task *task, struct error *err)
{
    struct message message;
    if (!load_message(arena_printf(arena, "%s/" KEPT_TASK_FORMAT, directory, number), MESSAGE_ORDER,
                      arena, &message, err))
        return false;
    *task = (struct kept_task){.order = message.order};

    const char *receipt = arena_printf(arena, "%s/" KEPT_RECEIPT_FORMAT, directory, number);
    task->finished = access(receipt, F_OK) == 0;
    if (task->finished && !load_message(receipt, MESSAGE_STATUS, arena, &message, err))
        return false;
    task->status = message.status;
    return true;
}

bool kept_task_load(const char *directory, uint32_t number, struct arena *arena,
                    struct kept_task *task, struct error *err)
{
    struct message message;
    if (!load_task(directory, number, arena, task, err)) {
        if (err->number == ENOENT && access(directory, F_OK) == 0)
            error_format(err, 0, "%s has no task %u; leave out --task to list them", directory,
                         number);
        return false;
    }
    if (!load_message(arena_printf(arena, "%s/" KEPT_JOB_FORMAT, directory, task->order.epoch),
                      MESSAGE_JOB, arena, &message, err))
        return false;
    task->job = message.job;
    return true;
}

static void print_task(const struct kept_task *task)
{
    const struct task *work = &task->order.work;
    struct buffer about = {0};
    if (work->extent_count > 0) {
        const struct extent *first = &work->extents[0];
        text_printable(&about, bytes_of(first->source.path));
        buffer_printf(&about, ", %" PRIu64 " bytes from %" PRIu64, first->size, first->offset);
        if (work->extent_count > 1)
            buffer_printf(&about, ", and %zu more", work->extent_count - 1);
    } else if (work->buckets.count > 0) {
        buffer_printf(&about, "buckets %u to %u", work->buckets.first,
                      work->buckets.first + work->buckets.count - 1);
    } else {
        buffer_printf(&about, "-");
    }
    printf("%6u  %-9s  %-8s  %-10s  %s\n", task->order.task, role_name(task_role(work->kind)),
           task_kind_name(work->kind), task->finished ? "done" : "unfinished",
           (const char *)about.data);
    buffer_free(&about);
}

static int is_task_file(const struct dirent *entry)
{
    return strncmp(entry->d_name, "task-", 5) == 0;
}

bool kept_list_tasks(const char *directory, const enum role *role, struct error *err)
{
    struct dirent **entries;
    const int count = scandir(directory, &entries, is_task_file, versionsort);
    if (count < 0)
        return error_from_errno(err, "cannot read %s", directory);
    bool ok = count > 0 || error_set(err, "%s is not a directory that --keep has made", directory);
    if (ok)
        printf("%6s  %-9s  %-8s  %-10s  %s\n", "task", "stage", "kind", "state", "input");
    for (int i = 0; i < count; i++) {
        struct arena arena = {0};
        struct kept_task task;
        ok = ok && load_task(directory, (uint32_t)strtoul(entries[i]->d_name + 5, NULL, 10), &arena,
                             &task, err);
        if (ok && (!role || task_role(task.order.work.kind) == *role))
            print_task(&task);
        arena_free(&arena);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

/* Gives each member of the outer objects a line of its own. */
static void print_indented(struct bytes json, int levels)
{
    int depth = 0;
    bool quoted = false;
    for (size_t i = 0; i < json.size; i++) {
        const uint8_t next = json.data[i];
        const bool opens = !quoted && (next == '{' || next == '[');
        if (!quoted && (next == '}' || next == ']') && depth-- <= levels)
            printf("\n%*s", 2 * depth, "");
        putchar(next);
        depth += opens;
        if ((opens || (!quoted && next == ',')) && depth <= levels)
            printf("\n%*s", 2 * depth, "");
        if (!quoted && next == ':' && depth <= levels)
            putchar(' ');
        quoted ^= next == '"';
        if (next == '\\')
            putchar(json.data[++i]);
    }
    putchar('\n');
}

void print_json(const struct wire_type *type, const void *object, int levels, bool full)
{
    struct buffer packed = {0};
    struct buffer json = {0};
    struct error ignored;
    wire_pack(type, object, &packed);
    json_from_msgpack(buffer_bytes(&packed), full ? 0 : BRIEF_ITEMS, &json, &ignored);
    print_indented(buffer_bytes(&json), levels);
    buffer_free(&packed);
    buffer_free(&json);
}
