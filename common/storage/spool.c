#include "common/storage/spool.h"

#include "common/base/file.h"

/* The widest vector that every processor has; a wider one would be kept on the stack. */
typedef uint64_t two_words __attribute__((vector_size(16), aligned(1), may_alias));

uint64_t spool_sum(uint64_t offset, struct bytes content)
{
    uint64_t sum = 0;
    size_t at = 0;
    for (; at < content.size && (offset + at) % 8 != 0; at++)
        sum += (uint64_t)content.data[at] << (8 * ((offset + at) % 8));

    two_words lanes = {0};
    for (; at + 4 * sizeof lanes <= content.size; at += 4 * sizeof lanes) {
        const two_words *words = (const two_words *)(content.data + at);
        lanes += (words[0] + words[1]) + (words[2] + words[3]);
    }
    sum += lanes[0] + lanes[1];

    for (; at < content.size; at++)
        sum += (uint64_t)content.data[at] << (8 * ((offset + at) % 8));
    return sum;
}

bool spool_write(struct store *store, const struct source *spool, uint64_t offset,
                 struct bytes content, uint64_t *sum, struct error *err)
{
    *sum += spool_sum(offset, content);
    while (content.size > 0) {
        const uint64_t within = offset % SPOOL_SEGMENT_BYTES;
        const struct bytes portion = bytes_prefix(content, SPOOL_SEGMENT_BYTES - within);
        const struct name name = spool_name(spool->number, offset / SPOOL_SEGMENT_BYTES);

        /* A spool that has filled one segment will likely fill the next. */
        const uint64_t reserved = within == 0 && offset > 0 ? SPOOL_SEGMENT_BYTES : 0;
        struct iovec vector = vector_of(portion);
        if (!store_write(store, spool->spool_site, name.text, within, reserved, &vector, 1, err))
            return false;
        offset += portion.size;
        content = (struct bytes){content.data + portion.size, content.size - portion.size};
    }
    return true;
}
