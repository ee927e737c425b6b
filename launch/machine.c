#include "launch/machine.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/file.h"

/* The numbers at the start of a control file. "max", -1 and a missing file all leave them 0. */
static void read_numbers(const char *directory, const char *name, uint64_t *first, uint64_t *second)
{
    struct arena arena = {0};
    struct buffer text = {0};
    struct error ignored;
    if (file_load(arena_printf(&arena, "%s/%s", directory, name), KIB, &text, &ignored)) {
        buffer_append(&text, "", 1);
        char *rest;
        const long long value = strtoll((const char *)text.data, &rest, 10);
        *first = value > 0 ? (uint64_t)value : 0;
        if (second)
            *second = strtoull(rest, NULL, 10);
    }
    buffer_free(&text);
    arena_free(&arena);
}

static uint64_t memory_limit(const char *directory, bool version_1)
{
    uint64_t bytes = 0;
    read_numbers(directory, version_1 ? "memory.limit_in_bytes" : "memory.max", &bytes, NULL);
    return bytes;
}

static uint64_t core_limit(const char *directory, bool version_1)
{
    uint64_t quota = 0;
    uint64_t period = 0;
    read_numbers(directory, version_1 ? "cpu.cfs_quota_us" : "cpu.max", &quota, &period);
    if (version_1 && quota > 0)
        read_numbers(directory, "cpu.cfs_period_us", &period, NULL);
    return period > 0 ? divide_up(quota, period) : 0;
}

/* The tightest limit on this process's group or any above it. Lines are ID:CONTROLLERS:PATH. */
static uint64_t within_cgroup(uint64_t most, const char *controller,
                              uint64_t (*limit_of)(const char *directory, bool version_1))
{
    struct arena arena = {0};
    struct buffer text = {0};
    struct error ignored;
    if (!file_load("/proc/self/cgroup", 64 * KIB, &text, &ignored))
        text.size = 0;
    buffer_append(&text, "", 1);

    char *rest = (char *)text.data;
    for (char *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        const bool version_1 = line && *controllers;
        if (!line || (version_1 && !strstr(arena_printf(&arena, ",%s,", controllers),
                                           arena_printf(&arena, ",%s,", controller))))
            continue;
        for (char *end = strchr(line, '\0'); end; end = strrchr(line, '/')) {
            *end = '\0';
            const uint64_t limit = limit_of(
                arena_printf(&arena, "/sys/fs/cgroup/%s%s", version_1 ? controller : "", line),
                version_1);
            most = limit > 0 ? min_u64(most, limit) : most;
        }
    }
    buffer_free(&text);
    arena_free(&arena);
    return most;
}

uint64_t machine_memory_bytes(void)
{
    return within_cgroup((uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE),
                         "memory", memory_limit);
}

uint32_t machine_cores(void)
{
    cpu_set_t allowed;
    const int count =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
    return (uint32_t)within_cgroup((uint64_t)count, "cpu", core_limit);
}

const char *machine_name(struct arena *arena)
{
    char *name = arena_new(arena, HOST_NAME_MAX + 1, 1);
    gethostname(name, HOST_NAME_MAX);
    return name;
}
