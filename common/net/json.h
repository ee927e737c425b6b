/*
 * json - messages and users' bytes as JSON, for people and their tools.
 *
 * Both calls append to out and leave a NUL after it that its size does not count.
 */
#ifndef TERAPIPE_JSON_H
#define TERAPIPE_JSON_H

#include "common/base/error.h"
#include "common/base/memory.h"

/*
 * Any one msgpack value, nested at most 32 deep, as one line with no line feed. An array or string
 * value is cut after most_items elements or bytes (0: never) and ends by saying how many are left
 * out. What JSON lacks becomes a string: bin, extensions, NaN, infinities, and keys of other types.
 * A failure appends nothing.
 */
bool json_from_msgpack(struct bytes packed, size_t most_items, struct buffer *out,
                       struct error *err);

/*
 * Any bytes as a quoted string that is safe in a terminal and inside an HTML script element. A byte
 * that is not UTF-8 becomes the four characters \xHH.
 */
void json_string(struct buffer *out, struct bytes text);

#endif
