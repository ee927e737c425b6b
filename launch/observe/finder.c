#include "launch/observe/finder.h"

#include <dirent.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/storage/scratch.h"

#define COMMAND_BYTES 200

bool process_lives(uint32_t pid)
{
    return pid > 0 && pid <= INT32_MAX && kill((pid_t)pid, 0) == 0;
}

/* Zero unless the name is the prefix, a number and a dash. */
static uint32_t pid_in_name(const char *name, const char *prefix)
{
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return 0;
    char *end;
    const unsigned long pid = strtoul(name + strlen(prefix), &end, 10);
    return *end == '-' && pid <= INT32_MAX ? (uint32_t)pid : 0;
}

/* Anyone can make a name in the root, so a name proves nothing. */
static bool is_ours(const char *path, mode_t type)
{
    struct stat status;
    return lstat(path, &status) == 0 && (status.st_mode & S_IFMT) == type &&
           status.st_uid == geteuid();
}

static const char *command_of(uint32_t pid, struct arena *arena)
{
    FILE *file = fopen(arena_printf(arena, "/proc/%" PRIu32 "/cmdline", pid), "re");
    if (!file)
        return "";
    char *words = arena_new(arena, COMMAND_BYTES + 1, 1);
    const size_t size = fread(words, 1, COMMAND_BYTES, file);
    fclose(file);
    for (size_t i = 0; i + 1 < size; i++)
        if (words[i] == '\0')
            words[i] = ' ';
    return words;
}

static int compare_pids(const void *left, const void *right)
{
    const struct found_job *a = left;
    const struct found_job *b = right;
    return (a->pid > b->pid) - (a->pid < b->pid);
}

struct found_job *find_jobs(const char *root, uint32_t pid, struct arena *arena, size_t *count)
{
    *count = 0;
    DIR *listing = opendir(root);
    if (!listing)
        return NULL;

    const char *prefix = arena_printf(arena, SCRATCH_DIRECTORY_FORMAT, (unsigned)geteuid(), "");
    struct found_job *jobs = NULL;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const uint32_t owner = pid_in_name(entry->d_name, prefix);
        if ((pid != 0 && owner != pid) || !process_lives(owner))
            continue;
        const char *directory = arena_printf(arena, "%s/%s", root, entry->d_name);
        const char *socket = arena_printf(arena, "%s/" SOCKET_NAME, directory);
        if (is_ours(directory, S_IFDIR) && is_ours(socket, S_IFSOCK))
            APPEND(jobs, *count,
                   (struct found_job){owner, arena_printf(arena, "ipc://%s", socket),
                                      command_of(owner, arena)});
    }
    closedir(listing);
    if (jobs)
        qsort(jobs, *count, sizeof *jobs, compare_pids);
    return jobs;
}
