/* key_text - keys as people read them and partition files store them. See encoder.h. */
#ifndef TERAPIPE_KEY_TEXT_H
#define TERAPIPE_KEY_TEXT_H

#include "common/base/memory.h"

struct workbench;

void key_text_append(struct workbench *bench, struct bytes record, uint8_t joiner,
                     struct buffer *out);

/* Appends the codes of the keys in such a text. */
void key_text_encode(struct workbench *bench, struct bytes text, uint8_t joiner,
                     struct buffer *out);

#endif
