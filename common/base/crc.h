/* crc - CRC-32C, which guards all that passes through scratch. Processors have it built in. */
#ifndef TERAPIPE_CRC_H
#define TERAPIPE_CRC_H

#include <isa-l/crc.h>

#include "common/base/file.h"

/* Start from 0, and give less than 2 GiB at a time. */
static inline uint32_t crc_extend(uint32_t crc, const void *data, size_t size)
{
    return ~crc32_iscsi(vector_of((struct bytes){data, size}).iov_base, (int)size, ~crc);
}

#endif
