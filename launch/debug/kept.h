/* kept - reads the directory that --keep leaves. */
#ifndef TERAPIPE_KEPT_H
#define TERAPIPE_KEPT_H

#include "common/protocol/message.h"

struct kept_task {
    struct order order;
    struct job job; /* as it stood when the task was ordered */
    bool finished;
    struct status status; /* with the receipt that counted, if it finished */
};

/* All that *task points to is in the arena. */
bool kept_task_load(const char *directory, uint32_t number, struct arena *arena,
                    struct kept_task *task, struct error *err);

/* Prints a line for each task of this role or, if that is NULL, of any. */
bool kept_list_tasks(const char *directory, const enum role *role, struct error *err);

/* Prints a wire object as JSON, indented to this many levels. */
void print_json(const struct wire_type *type, const void *object, int levels, bool full);

#endif
