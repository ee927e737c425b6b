/*
 * integers - the codes of -n for a column of fields, four at a time.
 *
 * It takes only plain integers, which most numeric keys are: at most one space or tab, perhaps a
 * minus, and then up to 15 digits with no needless zero, all in 16 bytes. Their codes are those
 * that number_write gives, and fit one word.
 */
#ifndef TERAPIPE_INTEGERS_H
#define TERAPIPE_INTEGERS_H

#include "common/keys/fields.h"

struct integers {
    uint64_t codes[GROUP_RECORDS]; /* as they lie in memory */
    uint64_t sizes[GROUP_RECORDS]; /* of the code, or 0 if the field is no plain integer */
    uint64_t leads[GROUP_RECORDS]; /* the bytes before the first digit */
};

void integers_encode(struct integers *integers, struct column column, size_t count, uint8_t flip);

/*
 * The start of a record that is one plain integer, up to its first digit, which can stand for it as
 * the last resort. Another record with that value and that start has all the same digits and more,
 * or a thousands mark among them, so it sorts above the start just as it does above the whole.
 */
static inline size_t integers_telling_size(const struct integers *integers, size_t index)
{
    return integers->leads[index] + 1;
}

#endif
