/*
 * bgzf - the layout of a BGZF block (SAM specification, section 4.1).
 *
 * A block is a gzip member of at most 64 KiB whose header states its size, so that a reader can
 * step from block to block without inflating. Numbers are little-endian.
 *
 *    0  1f 8b 08 04          gzip, deflate, with an extra field
 *    4  time (4), flags (1), system (1)
 *   10  06 00 'B' 'C' 02 00  the extra field: one entry of two bytes
 *   16  the block's size less one (2)
 *   18  deflate data, then the CRC-32 (4) and size (4) of the plain bytes
 */
#ifndef TERAPIPE_BGZF_H
#define TERAPIPE_BGZF_H

#define BGZF_HEADER_START "\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0"

enum {
    BGZF_TIME_OFFSET = 4,
    BGZF_EXTRA_OFFSET = 10,
    BGZF_SIZE_OFFSET = 16,
    BGZF_HEADER_BYTES = 18,
    BGZF_TRAILER_BYTES = 8,
    BGZF_MAX_BYTES = 65536,
};

#endif
