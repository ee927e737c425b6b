#include "common/sort/scatter.h"

#include <stdlib.h>

#include "common/base/cpu.h"
#include "common/base/crc.h"
#include "common/base/memory.h"

/* For the rest of the batch that fills the pool, and for records longer than the pool. */
#define OVERFLOW_SLAB_BYTES MIB

struct cursor {
    uint8_t *at;
    uint32_t room;
    uint32_t records;
};

struct page {
    uint8_t *data;
    uint32_t bucket;
};

struct scatter {
    uint32_t bucket_count;
    uint32_t page_bytes;
    struct cursor *cursors;
    uint32_t *crcs;     /* of each bucket's full pages, taken while they are still in the cache */
    struct page *pages; /* in the order in which they were begun */
    size_t page_count;
    uint8_t *pool;
    size_t pool_bytes;
    uint8_t **slabs;
    size_t slab_count;
    uint8_t *unused; /* in the pool or the newest slab */
    size_t unused_bytes;
    struct iovec *vectors;
    struct scattered *taken;
};

struct scatter *scatter_new(uint32_t bucket_count, size_t pool_bytes)
{
    struct scatter *scatter = memory_new(1, sizeof *scatter);
    scatter->bucket_count = bucket_count;
    /* Every other bucket is nearly always empty, so half-used pages waste a sixteenth or so. */
    const size_t page_bytes = clamp_u64(pool_bytes / 4 / bucket_count, 256, 64 * KIB);
    scatter->page_bytes = (uint32_t)(page_bytes / 64 * 64);
    scatter->cursors = memory_new(bucket_count, sizeof *scatter->cursors);
    scatter->crcs = memory_new(bucket_count, sizeof *scatter->crcs);
    scatter->taken = memory_new(bucket_count, sizeof *scatter->taken);
    scatter->pool = memory_map(pool_bytes);
    scatter->pool_bytes = pool_bytes;
    scatter_clear(scatter);
    return scatter;
}

static void begin_page(struct scatter *scatter, uint32_t bucket)
{
    const uint8_t *end = scatter->cursors[bucket].at;
    if (end)
        scatter->crcs[bucket] =
            crc_extend(scatter->crcs[bucket], end - scatter->page_bytes, scatter->page_bytes);

    const size_t stride = scatter->page_bytes + SLACK_BYTES;
    if (scatter->unused_bytes < stride) {
        scatter->unused = memory_map(OVERFLOW_SLAB_BYTES);
        scatter->unused_bytes = OVERFLOW_SLAB_BYTES;
        APPEND(scatter->slabs, scatter->slab_count, scatter->unused);
    }
    APPEND(scatter->pages, scatter->page_count, (struct page){scatter->unused, bucket});
    scatter->cursors[bucket].at = scatter->unused;
    scatter->cursors[bucket].room = scatter->page_bytes;
    scatter->unused += stride;
    scatter->unused_bytes -= stride;
}

__attribute__((noinline)) static void add_across_pages(struct scatter *scatter, uint32_t bucket,
                                                       const uint8_t *record, uint32_t size)
{
    struct cursor *cursor = &scatter->cursors[bucket];
    while (size > 0) {
        if (cursor->room == 0)
            begin_page(scatter, bucket);
        const uint32_t portion = (uint32_t)min_u64(size, cursor->room);
        memcpy(cursor->at, record, portion);
        cursor->at += portion;
        cursor->room -= portion;
        record += portion;
        size -= portion;
    }
}

INLINE_ALWAYS void add(struct scatter *scatter, struct batch records, uint32_t trailing,
                       const uint16_t *buckets)
{
    struct cursor *const cursors = scatter->cursors;
    for (size_t i = 0; i < records.count; i++) {
        struct cursor *cursor = &cursors[buckets[i]];
        const uint8_t *record = records.base + records.spans[i].offset;
        const uint32_t size = records.spans[i].size + trailing;
        uint8_t *const to = cursor->at;
        cursor->records++;
        if (__builtin_expect(size > cursor->room, false)) {
            add_across_pages(scatter, buckets[i], record, size);
            continue;
        }
        cursor->at = to + size;
        cursor->room -= size;
        copy_with_slack(to, record, size);
        /* The hardware cannot follow a thousand streams, so fetch where this one goes next. */
        __builtin_prefetch(to + size + 64, 1);
        __builtin_prefetch(to + size + 128, 1);
    }
}

TARGET_AVX2 static void add_avx2(struct scatter *scatter, struct batch records, uint32_t trailing,
                                 const uint16_t *buckets)
{
    add(scatter, records, trailing, buckets);
}

void scatter_add(struct scatter *scatter, const struct batch *records, uint32_t trailing,
                 const uint16_t *buckets)
{
    if (cpu_level() >= CPU_AVX2)
        add_avx2(scatter, *records, trailing, buckets);
    else
        add(scatter, *records, trailing, buckets);
}

bool scatter_is_empty(const struct scatter *scatter)
{
    return scatter->page_count == 0;
}

bool scatter_is_full(const struct scatter *scatter)
{
    return scatter->slab_count > 0;
}

const struct scattered *scatter_take(struct scatter *scatter)
{
    struct scattered *taken = memset(scatter->taken, 0, scatter->bucket_count * sizeof *taken);
    scatter->vectors = memory_resize(scatter->vectors, scatter->page_count, sizeof(struct iovec));
    for (size_t i = 0; i < scatter->page_count; i++)
        taken[scatter->pages[i].bucket].page_count++;

    struct iovec *next = scatter->vectors;
    for (uint32_t bucket = 0; bucket < scatter->bucket_count; bucket++) {
        const size_t page_count = taken[bucket].page_count;
        taken[bucket] =
            (struct scattered){.pages = next, .records = scatter->cursors[bucket].records};
        next += page_count;
    }

    for (size_t i = 0; i < scatter->page_count; i++) {
        const struct page page = scatter->pages[i];
        const struct cursor *cursor = &scatter->cursors[page.bucket];
        const bool is_last = cursor->at + cursor->room == page.data + scatter->page_bytes;
        const size_t size = scatter->page_bytes - (is_last ? cursor->room : 0);
        struct scattered *bucket = &taken[page.bucket];
        const size_t place = (size_t)(bucket->pages - scatter->vectors) + bucket->page_count++;
        scatter->vectors[place] = (struct iovec){page.data, size};
        bucket->bytes += size;
        if (is_last)
            bucket->crc = crc_extend(scatter->crcs[page.bucket], page.data, size);
    }
    return taken;
}

void scatter_clear(struct scatter *scatter)
{
    while (scatter->slab_count > 0)
        memory_unmap(scatter->slabs[--scatter->slab_count], OVERFLOW_SLAB_BYTES);
    memset(scatter->cursors, 0, scatter->bucket_count * sizeof *scatter->cursors);
    memset(scatter->crcs, 0, scatter->bucket_count * sizeof *scatter->crcs);
    scatter->page_count = 0;
    scatter->unused = scatter->pool;
    scatter->unused_bytes = scatter->pool_bytes;
}

void scatter_free(struct scatter *scatter)
{
    if (!scatter)
        return;
    scatter_clear(scatter);
    memory_unmap(scatter->pool, scatter->pool_bytes);
    free(scatter->cursors);
    free(scatter->crcs);
    free(scatter->pages);
    free(scatter->slabs);
    free(scatter->vectors);
    free(scatter->taken);
    free(scatter);
}
