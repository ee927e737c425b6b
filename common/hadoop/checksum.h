/*
 * checksum - the sum of records' CRC-32s, as TeraValidate and valsort print it.
 *
 * Order does not affect it, so the checksums of pieces add up to that of the whole.
 */
#ifndef TERAPIPE_CHECKSUM_H
#define TERAPIPE_CHECKSUM_H

#include "common/base/bytes.h"

/* Records may have any size. The CRC is zlib's. */
unsigned __int128 checksum_records(const struct batch *records);

struct checksum_text {
    char text[33];
};

/* Lower-case hex with no prefix or leading zeros. */
struct checksum_text checksum_hex(unsigned __int128 checksum);

#endif
