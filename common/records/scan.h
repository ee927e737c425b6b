/*
 * scan - finds records, words and characters in text, a batch at a time.
 *
 * The text is under 4 GiB and is followed by SLACK_BYTES of any content. Spans are relative to
 * text.data. To go on, call again with the text that follows `consumed`.
 */
#ifndef TERAPIPE_SCAN_H
#define TERAPIPE_SCAN_H

#include "common/records/layout.h"

/* A scan may scribble on this many spans beyond its capacity. */
#define SCAN_SPARE_SPANS ((size_t)8)

enum scan_fault {
    SCAN_OK,
    SCAN_TEXT_AFTER_QUOTE,
};

struct scan {
    size_t count;
    size_t consumed;       /* the offset after the last record returned, and its terminator */
    enum scan_fault fault; /* what is wrong with the record that starts at `consumed` */
};

/*
 * Finds up to `capacity` whole records in text that begins with one. Fewer means that the rest is
 * empty, incomplete or faulty. Does not serve LAYOUT_TALLY.
 *
 * In CSV a quote opens a quoted field only as the field's first byte, and is plain text in an
 * unquoted one. Within quotes, "" stands for a quote. A closing quote must be followed by the
 * separator, LF or CR LF; if the text ends first, the row is merely incomplete.
 */
struct scan scan_records(const struct layout *layout, struct bytes text, struct span *spans,
                         size_t capacity);

const char *scan_fault_text(enum scan_fault fault);

/*
 * Finds up to `capacity` words or characters. Space, TAB, LF, CR and FF separate words and are not
 * counted as characters. Each byte that is not well-formed UTF-8 is a character of its own.
 *
 * The text is complete, so a unit may end where it does. When fewer than `capacity` are found,
 * `consumed` is the whole text.
 */
struct scan scan_units(enum unit unit, struct bytes text, struct span *spans, size_t capacity);

/* The size of the longest prefix whose units stay the same whatever follows the text. May be 0. */
size_t scan_units_boundary(enum unit unit, struct bytes text);

#endif
