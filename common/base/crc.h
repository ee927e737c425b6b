/* crc - zlib's CRC-32, which guards all that passes through scratch, at 0.016 s a GB. */
#ifndef TERAPIPE_CRC_H
#define TERAPIPE_CRC_H

#include <isa-l/crc.h>

#include "common/base/bytes.h"

/* Start from 0. */
static inline uint32_t crc_extend(uint32_t crc, const void *data, size_t size)
{
    return crc32_gzip_refl(crc, data, size);
}

#endif
