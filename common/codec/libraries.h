/* libraries - ISA-L and libzstd, fitted to this program's conventions. */
#ifndef TERAPIPE_LIBRARIES_H
#define TERAPIPE_LIBRARIES_H

#include <isa-l/igzip_lib.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "common/base/bytes.h"
#include "common/base/error.h"

/* ISA-L never writes to its input, but does not declare it const. */
static inline uint8_t *isal_input(struct bytes input)
{
    const union {
        const uint8_t *given;
        uint8_t *wanted;
    } pointer = {input.data};
    return pointer.wanted;
}

/* libzstd allocates for itself. When that fails the process ends, by the rule in memory.h. */
_Noreturn static inline void zstd_out_of_memory(void)
{
    notice("out of memory");
    _exit(STATUS_TROUBLE);
}

#endif
