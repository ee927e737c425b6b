/* machine - what this process may use of the machine, within its cgroup's limits. */
#ifndef TERAPIPE_MACHINE_H
#define TERAPIPE_MACHINE_H

#include "common/base/memory.h"

/* What `-S 50%` is half of. */
uint64_t machine_memory_bytes(void);

uint32_t machine_cores(void);

const char *machine_name(struct arena *arena);

#endif
