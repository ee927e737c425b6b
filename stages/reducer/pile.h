/* pile - the blocks of one bucket, one from each run, in input order. */
#ifndef TERAPIPE_PILE_H
#define TERAPIPE_PILE_H

#include "stages/work.h"

/* The blocks of a range of buckets. Start from a zeroed struct. */
struct piles {
    struct run_set *runs; /* one for each run, with `runs` holding its number in its set */
    size_t run_count;
    struct bucket_range range;
    struct buffer blocks;
};

struct pile {
    const struct piles *piles;
    uint32_t bucket;
    struct totals totals;
};

bool piles_locate(struct piles *piles, struct store *store, const struct run_set *sets,
                  size_t set_count, struct bucket_range range, struct error *err);

/* Announces that every block will be read, bucket by bucket. */
void piles_expect(const struct piles *piles, struct store *store);

void piles_free(struct piles *piles);

struct pile pile_of(const struct piles *piles, uint32_t bucket);

/* The run that holds the middle record. */
size_t pile_middle_run(const struct pile *pile);

/* Appends the verified records of one run's block. `spare` is working space. */
bool pile_read(const struct pile *pile, size_t run, struct store *store, struct scratch *scratch,
               struct buffer *spare, struct buffer *out, struct error *err);

#endif
