#include "stages/spiller.h"

#include <stdlib.h>

#include "common/base/fault.h"
#include "common/records/tally.h"
#include "common/sort/trie.h"

#define SLICE_RECORDS 4096

struct spiller {
    struct work *work;
    uint32_t bucket_count;
    struct trie *trie;
    struct scatter *scatter;
    struct run_image image;
    struct run_set set;
    struct totals *totals;
    struct buffer tallies;
    struct span tally_spans[SLICE_RECORDS];
    uint16_t buckets[SLICE_RECORDS];
};

struct spiller *spiller_new(struct work *work, const struct cuts *cuts, size_t pool_bytes)
{
    struct spiller *spiller = memory_new(1, sizeof *spiller);
    spiller->work = work;
    spiller->bucket_count = cuts_bucket_count(cuts);
    spiller->trie = trie_new(cuts->prefix, cuts->suffixes, cuts->count);
    spiller->scatter = scatter_new(spiller->bucket_count, pool_bytes);
    spiller->totals = memory_new(spiller->bucket_count, sizeof *spiller->totals);
    return spiller;
}

void spiller_begin(struct spiller *spiller, struct run_set set)
{
    scatter_clear(spiller->scatter);
    memset(spiller->totals, 0, spiller->bucket_count * sizeof *spiller->totals);
    spiller->set = set;
}

static bool spill(struct spiller *spiller, struct error *err)
{
    struct run_image *image = &spiller->image;
    struct run_set *set = &spiller->set;
    run_compose(image, scatter_take(spiller->scatter), spiller->bucket_count,
                spiller->work->job->compress_scratch);
    for (uint32_t i = 0; i < spiller->bucket_count; i++)
        totals_add(&spiller->totals[i], block_totals(&image->index[i]));

    const struct name name = run_name(set->task, set->attempt, set->runs++);
    const bool ok = store_write(spiller->work->store, set->site, name.text, 0, image->size,
                                image->vectors, image->vector_count, err);
    scatter_clear(spiller->scatter);
    fault_point("spiller-after-run");
    return ok;
}

static bool add_slice(struct spiller *spiller, const struct batch *strings,
                      const struct batch *records, uint32_t trailing, struct error *err)
{
    trie_lookup(spiller->trie, strings, spiller->buckets);
    scatter_add(spiller->scatter, records, trailing, spiller->buckets);
    return !scatter_is_full(spiller->scatter) || spill(spiller, err);
}

bool spiller_add(struct spiller *spiller, const struct batch *strings, const struct batch *records,
                 uint32_t trailing, struct error *err)
{
    for (size_t first = 0; first < records->count; first += SLICE_RECORDS) {
        const size_t count = min_u64(records->count - first, SLICE_RECORDS);
        const struct batch some_strings = batch_slice(strings, first, count);
        const struct batch some_records = batch_slice(records, first, count);
        if (!add_slice(spiller, &some_strings, &some_records, trailing, err))
            return false;
    }
    return true;
}

bool spiller_add_tallies(struct spiller *spiller, const struct batch *strings,
                         const struct batch *records, const struct amount *amounts,
                         struct error *err)
{
    struct buffer *text = &spiller->tallies;
    for (size_t first = 0; first < records->count; first += SLICE_RECORDS) {
        const size_t count = min_u64(records->count - first, SLICE_RECORDS);
        text->size = 0;
        for (size_t i = 0; i < count; i++) {
            const struct bytes record = batch_at(records, first + i);
            const size_t size = tally_write(buffer_reserve(text, tally_bound(record.size)), record,
                                            amounts ? amounts[first + i] : (struct amount){1, 0});
            spiller->tally_spans[i] = (struct span){(uint32_t)text->size, (uint32_t)size};
            text->size += size;
        }
        const struct batch some_strings = batch_slice(strings, first, count);
        const struct batch tallies = {text->data, spiller->tally_spans, count};
        if (!add_slice(spiller, &some_strings, &tallies, 0, err))
            return false;
    }
    return true;
}

bool spiller_finish(struct spiller *spiller, struct run_set *set, struct totals **buckets,
                    struct error *err)
{
    const bool ok = (scatter_is_empty(spiller->scatter) || spill(spiller, err)) &&
                    store_flush(spiller->work->store, err);
    *set = spiller->set;
    *buckets = spiller->totals;
    return ok;
}

void spiller_free(struct spiller *spiller)
{
    if (!spiller)
        return;
    trie_free(spiller->trie);
    scatter_free(spiller->scatter);
    run_image_free(&spiller->image);
    buffer_free(&spiller->tallies);
    free(spiller->totals);
    free(spiller);
}
