/*
 * gzip_header - steps over the header of a gzip member (RFC 1952), in pieces of any size.
 *
 * ISA-L can do this too, but version 2.30 loses its place when a header with optional fields
 * spans two pieces of input.
 */
#ifndef TERAPIPE_GZIP_HEADER_H
#define TERAPIPE_GZIP_HEADER_H

#include "common/base/bytes.h"

enum gzip_header_status {
    GZIP_HEADER_INCOMPLETE,
    GZIP_HEADER_COMPLETE,
    GZIP_HEADER_FOREIGN, /* these bytes are not gzip at all */
    GZIP_HEADER_DAMAGED,
};

/* A zeroed struct stands before a header's first byte. */
struct gzip_header {
    unsigned field;
    uint32_t field_bytes; /* how many of this field have passed */
    uint32_t crc;
    uint16_t extra_size;
    uint8_t flags;
    uint8_t extra_id[2]; /* of the first entry in the extra field */
};

/* Advances input, but never past the end of the header. */
enum gzip_header_status gzip_header_skip(struct gzip_header *header, struct bytes *input);

#endif
