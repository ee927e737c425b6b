/* A run file. Its index is given true CRCs first, or no change to it would get past them. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/crc.h"
#include "common/base/file.h"
#include "common/records/tally.h"
#include "common/storage/run.h"
#include "tests/fuzz/fuzz.h"

#define MOST_BUCKETS 8
#define MOST_TALLIES 64

static int seal(struct bytes input)
{
    struct error err;
    const int fd = memfd_create("run", 0);
    file_write_at(fd, "run", 0, input, &err);
    struct block block;
    for (size_t i = 0; i < min_u64(input.size / sizeof block, MOST_BUCKETS); i++) {
        memcpy(&block, input.data + i * sizeof block, sizeof block);
        block.entry_crc = crc_extend(0, &block, offsetof(struct block, entry_crc));
        if (block.bucket == i)
            file_write_at(fd, "run", i * sizeof block,
                          (struct bytes){(uint8_t *)&block, sizeof block}, &err);
    }
    return fd;
}

static void read_tallies(struct bytes text)
{
    struct span spans[MOST_TALLIES + SCAN_SPARE_SPANS];
    const struct scan scan = tally_scan(text, spans, MOST_TALLIES);
    const struct batch tallies = {text.data, spans, scan.count};
    size_t size = 0;
    for (size_t i = 0; i < scan.count; i++) {
        char digits[AMOUNT_TEXT_BYTES];
        amount_format(tally_amount(batch_at(&tallies, i)), digits);
        size += tally_whole(batch_at(&tallies, i)).size;
    }
    assert(size == scan.consumed && size <= text.size);
}

static void read_block(int fd, const struct block *block)
{
    struct error err;
    uint8_t *records = memory_new(block->size + SLACK_BYTES, 1);
    uint8_t *stored =
        block->stored_size < block->size ? memory_new(block->stored_size, 1) : records;
    if (file_read_at(fd, "run", block->offset, stored, block->stored_size, &err)) {
        block_unpack(block, stored, records);
        read_tallies((struct bytes){records, block->size});
    }
    if (stored != records)
        free(stored);
    free(records);
}

void fuzz(struct bytes input, struct arena *arena)
{
    (void)arena;
    const int fd = seal(input);
    struct block block;
    struct error err;
    for (uint32_t bucket = 0; bucket < MOST_BUCKETS; bucket++)
        if (run_read_index(fd, "run", (struct bucket_range){bucket, 1}, &block, &err) &&
            block.stored_size <= input.size)
            read_block(fd, &block);
    close(fd);
}
