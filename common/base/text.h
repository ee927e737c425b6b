/* text - users' bytes, shown to people. */
#ifndef TERAPIPE_TEXT_H
#define TERAPIPE_TEXT_H

#include "common/base/memory.h"

/* The size of the well-formed UTF-8 character that starts the string, or 0 if none does. */
size_t utf8_character_size(struct bytes string);

/*
 * Appends the string with control characters and bytes that are not UTF-8 spelled as \t, \n, \r or
 * \xHH, so that it cannot steer a terminal. Returns the whole buffer as a C string.
 */
const char *text_printable(struct buffer *out, struct bytes string);

struct short_text {
    char text[24];
};

/* Such as "1.50 GB", in powers of 1000. */
struct short_text text_size(uint64_t bytes);

/* Leaves out UTF-8's byte order mark, if the text begins with one. */
static inline struct bytes text_without_mark(struct bytes text)
{
    const bool marked = text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0;
    return marked ? (struct bytes){text.data + 3, text.size - 3} : text;
}

#endif
