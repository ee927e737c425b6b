#include "common/base/fault.h"

#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void act(const char *action)
{
    if (strcmp(action, ".kill") == 0)
        raise(SIGKILL);
    else if (strcmp(action, ".stop") == 0)
        raise(SIGSTOP);
    else if (strcmp(action, ".slow") == 0)
        sleep(3);
}

void fault_point(const char *name)
{
    const char *directory = getenv("TERAPIPE_FAULTS");
    if (!directory)
        return;

    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/%s.*", directory, name);
    glob_t armed;
    if (glob(pattern, 0, NULL, &armed) != 0)
        return;
    for (size_t i = 0; i < armed.gl_pathc; i++) {
        if (unlink(armed.gl_pathv[i]) == 0) {
            act(strrchr(armed.gl_pathv[i], '.'));
            break;
        }
    }
    globfree(&armed);
}
