/*
 * tally - a record with its count or sum, as LAYOUT_TALLY holds it in scratch.
 *
 *     size     of the record: 7 bits a byte, lowest first, the top bit set on all but the last
 *     record   with no terminator
 *     amount   one byte under TALLY_WIDE, which is the count itself; or TALLY_WIDE + n - 1, the
 *              scale, and n little-endian bytes of the digits with the sign moved to the lowest bit
 *
 * A size is always spelled in the fewest bytes, so a record's span is enough to find the whole
 * tally again. Reading and writing both need SLACK_BYTES after every piece of memory involved.
 */
#ifndef TERAPIPE_TALLY_H
#define TERAPIPE_TALLY_H

#include "common/records/amount.h"
#include "common/records/scan.h"

#define TALLY_WIDE 0xf0
#define TALLY_MOST_SIZE_BYTES 5
#define TALLY_MOST_AMOUNT_BYTES 18

/* The most bytes that the tally of such a record takes. */
static inline size_t tally_bound(size_t record_size)
{
    return TALLY_MOST_SIZE_BYTES + record_size + TALLY_MOST_AMOUNT_BYTES;
}

static inline size_t tally_size_bytes(size_t record_size)
{
    return record_size < 0x80 ? 1 : (size_t)(63 - __builtin_clzll(record_size)) / 7 + 1;
}

static inline size_t tally_amount_bytes(uint8_t first_byte)
{
    return first_byte < TALLY_WIDE ? 1 : (size_t)(first_byte - TALLY_WIDE) + 3;
}

/* The slow paths of tally_write and tally_amount. */
size_t tally_write_wide(uint8_t *out, struct amount amount);
struct amount tally_read_wide(const uint8_t *stored);

/* Returns the size of the tally. */
static inline size_t tally_write(uint8_t *out, struct bytes record, struct amount amount)
{
    size_t at = 0;
    size_t size = record.size;
    for (; size >= 0x80; size >>= 7)
        out[at++] = (uint8_t)(size | 0x80);
    out[at++] = (uint8_t)size;

    copy_with_slack(out + at, record.data, record.size);
    at += record.size;

    if (amount.scale != 0 || (unsigned __int128)amount.digits >= TALLY_WIDE)
        return at + tally_write_wide(out + at, amount);
    out[at] = (uint8_t)amount.digits;
    return at + 1;
}

/*
 * As scan_records, but the spans cover only the records. It reports no faults: it stops before a
 * tally that is cut off or malformed, so text that is left over at the end of a block is damage.
 */
struct scan tally_scan(struct bytes text, struct span *spans, size_t capacity);

/* The amount of a record that lies in its tally. */
static inline struct amount tally_amount(struct bytes record)
{
    const uint8_t *stored = record.data + record.size;
    return *stored < TALLY_WIDE ? (struct amount){*stored, 0} : tally_read_wide(stored);
}

/* The whole tally around a record that lies in one. */
static inline struct bytes tally_whole(struct bytes record)
{
    const size_t before = tally_size_bytes(record.size);
    const size_t after = tally_amount_bytes(record.data[record.size]);
    return (struct bytes){record.data - before, before + record.size + after};
}

#endif
