/* names - what files in scratch are called. A name that holds an attempt is written only once. */
#ifndef TERAPIPE_NAMES_H
#define TERAPIPE_NAMES_H

#include <stdint.h>

#include "common/base/bytes.h"

/* A spool is kept in files of this size, so that each can go as soon as it has been read. */
#define SPOOL_SEGMENT_BYTES (16 * MIB)

struct name {
    char text[64];
};

/* Such as "run-12.1.0". Built by hand because reducers need one for every block. */
static inline struct name name_of(const char *kind, const uint64_t *numbers, size_t count)
{
    struct name name;
    char *end = stpcpy(name.text, kind);
    for (size_t i = 0; i < count; i++) {
        *end++ = i == 0 ? '-' : '.';
        for (uint64_t rest = numbers[i]; rest >= 10; rest /= 10)
            end++;
        char *digit = end++;
        uint64_t rest = numbers[i];
        do
            *digit-- = (char)('0' + rest % 10);
        while (rest /= 10);
    }
    *end = '\0';
    return name;
}

static inline struct name run_name(uint32_t task, uint32_t attempt, uint32_t run)
{
    return name_of("run", (const uint64_t[]){task, attempt, run}, 3);
}

static inline bool is_run_name(const char *name)
{
    return strncmp(name, "run-", 4) == 0;
}

static inline struct name piece_name(uint32_t task, uint32_t attempt)
{
    return name_of("piece", (const uint64_t[]){task, attempt}, 2);
}

static inline struct name spool_name(uint32_t source, uint64_t segment)
{
    return name_of("spool", (const uint64_t[]){source, segment}, 2);
}

#endif
