#include "common/storage/spool.h"

#include "common/base/file.h"

/* The widest vector that every processor has; a wider one would be kept on the stack. */
typedef uint64_t two_words __attribute__((vector_size(16), aligned(1), may_alias));

#define ROW_VECTORS 4
#define ROW_BYTES (ROW_VECTORS * sizeof(two_words))

/* Odd, so that no bit is lost, and different for each word, so that moved bytes show. */
static uint64_t weight_at(uint64_t offset)
{
    return offset / 8 * 2 + 1;
}

static uint64_t sum_bytes(uint64_t offset, const uint8_t *bytes, size_t size)
{
    uint64_t sum = 0;
    for (size_t at = 0; at < size; at++)
        sum += weight_at(offset + at) * ((uint64_t)bytes[at] << (8 * ((offset + at) % 8)));
    return sum;
}

/* As in Fletcher's checksum, adding up running totals weighs words without multiplying them. */
static uint64_t sum_rows(uint64_t offset, const two_words *words, size_t rows)
{
    two_words totals[ROW_VECTORS] = {0};
    two_words running = {0};
    for (size_t row = 0; row < rows; row++, words += ROW_VECTORS) {
        totals[0] += words[0];
        totals[1] += words[1];
        totals[2] += words[2];
        totals[3] += words[3];
        running += (totals[0] + totals[1]) + (totals[2] + totals[3]);
    }
    /* Weigh every word as if it stood in the row after the last, and take back the excess. */
    uint64_t sum = 0;
    for (size_t word = 0; word < 2 * ROW_VECTORS; word++)
        sum += weight_at(offset + rows * ROW_BYTES + 8 * word) * totals[word / 2][word % 2];
    return sum - (weight_at(ROW_BYTES) - weight_at(0)) * (running[0] + running[1]);
}

uint64_t spool_sum(uint64_t offset, struct bytes content)
{
    const size_t head = min_u64(-offset % 8, content.size);
    const size_t rows = (content.size - head) / ROW_BYTES;
    const size_t tail = head + rows * ROW_BYTES;
    return sum_bytes(offset, content.data, head) +
           sum_rows(offset + head, (const two_words *)(content.data + head), rows) +
           sum_bytes(offset + tail, content.data + tail, content.size - tail);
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
