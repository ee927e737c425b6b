/*
 * digest - 16 bytes that stand for a string in a hash table.
 *
 * A short string's digest is the string itself, padded with zeros, with its size in the last byte:
 * equal digests then mean equal strings. A long string's is a hash and its size, with
 * DIGEST_LONG_MARK in the last byte, and a match must be confirmed. No digest is all ones.
 */
#ifndef TERAPIPE_DIGEST_H
#define TERAPIPE_DIGEST_H

#include "common/base/bytes.h"

#define DIGEST_SHORT_BYTES 15
#define DIGEST_LONG_MARK 0xfe
#define DIGEST_MARK_SHIFT 56
#define DIGEST_RUN 256

#define DIGEST_LOW_SALT 0xbf58476d1ce4e5b9
#define DIGEST_HIGH_SALT 0x94d049bb133111eb
#define DIGEST_SPREAD 0x9e3779b1

struct digest {
    uint64_t low;
    uint64_t high;
};

/* The digests of a run of strings, in columns for the sake of vector stores. */
struct digests {
    uint64_t lows[DIGEST_RUN];
    uint64_t highs[DIGEST_RUN];
    uint32_t hashes[DIGEST_RUN];
    uint32_t homes[DIGEST_RUN];
    uint32_t longs[DIGEST_RUN]; /* the indexes of the long strings */
    size_t long_count;
};

/*
 * Digests up to DIGEST_RUN strings, finds their homes among the slots, and starts to load those.
 * The prefetches are here so that their stalls overlap the arithmetic.
 */
void digest_run(const struct batch *strings, const uint32_t *slots, uint32_t slot_count,
                struct digests *digests);

static inline struct digest digest_at(const struct digests *digests, size_t index)
{
    return (struct digest){digests->lows[index], digests->highs[index]};
}

static inline bool digest_is_long(struct digest digest)
{
    return digest.high >= (uint64_t)DIGEST_LONG_MARK << DIGEST_MARK_SHIFT;
}

static inline uint32_t digest_string_size(struct digest digest)
{
    return (uint32_t)(digest_is_long(digest) ? digest.high : digest.high >> DIGEST_MARK_SHIFT);
}

/*
 * Multiplies only 32 bits by 32, as AVX2 can. Each word is added to the product of its halves, so
 * that a half of zero cannot hide the other. The top bits are the best.
 */
static inline uint32_t digest_hash(struct digest digest)
{
    const uint64_t low = digest.low ^ DIGEST_LOW_SALT;
    const uint64_t high = digest.high ^ DIGEST_HIGH_SALT;
    const uint64_t sum = (low >> 32) * (uint32_t)low + low + (high >> 32) * (uint32_t)high +
                         (high << 32 | high >> 32);
    return (uint32_t)(sum ^ sum >> 32) * DIGEST_SPREAD;
}

static inline uint32_t digest_home(uint32_t hash, uint32_t slot_count)
{
    return (uint32_t)((uint64_t)hash * slot_count >> 32);
}

#endif
