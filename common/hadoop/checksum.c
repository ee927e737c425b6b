#include "common/hadoop/checksum.h"

#include <inttypes.h>
#include <isa-l/crc.h>
#include <stdio.h>

/* ISA-L takes under 9 ns for a 100-byte record on Zen 5, a third of what cp takes. */
unsigned __int128 checksum_records(const struct batch *records)
{
    unsigned __int128 sum = 0;
    for (size_t i = 0; i < records->count; i++) {
        const struct bytes record = batch_at(records, i);
        sum += crc32_gzip_refl(0, record.data, record.size);
    }
    return sum;
}

struct checksum_text checksum_hex(unsigned __int128 checksum)
{
    const uint64_t high = (uint64_t)(checksum >> 64);
    const uint64_t low = (uint64_t)checksum;
    struct checksum_text hex;
    if (high != 0)
        snprintf(hex.text, sizeof hex.text, "%" PRIx64 "%016" PRIx64, high, low);
    else
        snprintf(hex.text, sizeof hex.text, "%" PRIx64, low);
    return hex;
}
