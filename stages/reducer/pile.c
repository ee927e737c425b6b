#include "stages/reducer/pile.h"

#include <stdlib.h>

static const struct block *block_of(const struct piles *piles, size_t run, uint32_t bucket)
{
    const struct block *blocks = (const struct block *)piles->blocks.data;
    return &blocks[run * piles->range.count + (bucket - piles->range.first)];
}

static struct name name_of_run(const struct run_set *run)
{
    return run_name(run->task, run->attempt, run->runs);
}

bool piles_locate(struct piles *piles, struct store *store, const struct run_set *sets,
                  size_t set_count, struct bucket_range range, struct error *err)
{
    piles->range = range;
    piles->run_count = 0;
    for (const struct run_set *set = sets; set < sets + set_count; set++)
        for (uint32_t run = 0; run < set->runs; run++)
            APPEND(piles->runs, piles->run_count,
                   (struct run_set){set->task, set->attempt, set->site, run});
    if (!store_locate(store, sets, set_count, range, &piles->blocks, err))
        return false;

    for (size_t run = 0; run < piles->run_count; run++)
        for (uint32_t bucket = range.first; bucket < range.first + range.count; bucket++)
            if (!block_is_sound(block_of(piles, run, bucket), bucket))
                return error_set(err, "a broker sent a damaged index of %s",
                                 name_of_run(&piles->runs[run]).text);
    return true;
}

void piles_expect(const struct piles *piles, struct store *store)
{
    for (uint32_t i = 0; i < piles->range.count; i++) {
        for (size_t run = 0; run < piles->run_count; run++) {
            const struct block *block = block_of(piles, run, piles->range.first + i);
            if (block->size > 0 && !store_is_at_hand(store, piles->runs[run].site))
                store_expect(store, piles->runs[run].site, name_of_run(&piles->runs[run]).text,
                             block->offset, block->stored_size);
        }
    }
}

void piles_free(struct piles *piles)
{
    free(piles->runs);
    buffer_free(&piles->blocks);
}

struct pile pile_of(const struct piles *piles, uint32_t bucket)
{
    struct pile pile = {.piles = piles, .bucket = bucket};
    for (size_t run = 0; run < piles->run_count; run++)
        totals_add(&pile.totals, block_totals(block_of(piles, run, bucket)));
    return pile;
}

size_t pile_middle_run(const struct pile *pile)
{
    size_t run = 0;
    for (uint64_t seen = 0; run + 1 < pile->piles->run_count; run++)
        if ((seen += block_of(pile->piles, run, pile->bucket)->records) > pile->totals.records / 2)
            break;
    return run;
}

bool pile_read(const struct pile *pile, size_t run, struct store *store, struct scratch *scratch,
               struct buffer *spare, struct buffer *out, struct error *err)
{
    const struct block *block = block_of(pile->piles, run, pile->bucket);
    if (block->size == 0)
        return true;

    const struct run_set *origin = &pile->piles->runs[run];
    const struct name name = name_of_run(origin);
    uint8_t *records = buffer_reserve(out, block->size);
    uint8_t *stored =
        block->stored_size < block->size ? buffer_reserve(spare, block->stored_size) : records;
    if (store_read(store, origin->site, name.text, block->offset, stored, block->stored_size,
                   err)) {
        if (block_unpack(block, stored, records)) {
            out->size += block->size;
            return true;
        }
        error_format(err, 0, "a block of %s is damaged",
                     store_is_at_hand(store, origin->site) ? scratch_path(scratch, name.text)
                                                           : name.text);
    }
    store_blame(store, origin->task, origin->attempt);
    return false;
}
