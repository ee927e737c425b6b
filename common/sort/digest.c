#include "common/sort/digest.h"

#include <assert.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/base/cpu.h"

#if CPU_X86
#include <immintrin.h>
#endif

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the mark must be the last byte");

static struct digest digest_long(struct bytes string)
{
    return (struct digest){XXH3_64bits(string.data, string.size),
                           string.size | (uint64_t)DIGEST_LONG_MARK << DIGEST_MARK_SHIFT};
}

static inline struct digest digest_short(struct bytes string)
{
    static const uint64_t window[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
    struct digest text;
    struct digest mask;
    memcpy(&text, string.data, sizeof text);
    memcpy(&mask, (const uint8_t *)window + sizeof mask - string.size, sizeof mask);
    return (struct digest){text.low & mask.low,
                           (text.high & mask.high) | (uint64_t)string.size << DIGEST_MARK_SHIFT};
}

INLINE_ALWAYS void digest_one(const struct batch *strings, size_t index, const uint32_t *slots,
                              uint32_t slot_count, struct digests *digests)
{
    const struct bytes string = batch_at(strings, index);
    const bool is_long = string.size > DIGEST_SHORT_BYTES;
    const struct digest digest = is_long ? digest_long(string) : digest_short(string);
    if (is_long)
        digests->longs[digests->long_count++] = (uint32_t)index;

    digests->lows[index] = digest.low;
    digests->highs[index] = digest.high;
    digests->hashes[index] = digest_hash(digest);
    digests->homes[index] = digest_home(digests->hashes[index], slot_count);
    __builtin_prefetch(&slots[digests->homes[index]]);
}

#if CPU_X86
/* The low halves of the four words, then their high halves. */
TARGET_AVX2 static inline __m256i gather_halves(__m256i words)
{
    return _mm256_permutevar8x32_epi32(words, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
}

/* digest_hash, four times. */
TARGET_AVX2 static inline __m128i hash_four(__m256i lows, __m256i highs)
{
    const __m256i low = lows ^ _mm256_set1_epi64x((long long)DIGEST_LOW_SALT);
    const __m256i high = highs ^ _mm256_set1_epi64x((long long)DIGEST_HIGH_SALT);
    const __m256i swapped = _mm256_shuffle_epi32(high, _MM_SHUFFLE(2, 3, 0, 1));
    const __m256i sum =
        _mm256_add_epi64(_mm256_add_epi64(_mm256_mul_epu32(_mm256_srli_epi64(low, 32), low), low),
                         _mm256_add_epi64(_mm256_mul_epu32(swapped, high), swapped));
    const __m256i halves = gather_halves(sum);
    return _mm_mullo_epi32(_mm256_castsi256_si128(halves) ^ _mm256_extracti128_si256(halves, 1),
                           _mm_set1_epi32((int)DIGEST_SPREAD));
}

/* digest_home, four times. */
TARGET_AVX2 static inline __m128i home_four(__m128i hashes, uint32_t slot_count)
{
    const __m256i products =
        _mm256_mul_epu32(_mm256_cvtepu32_epi64(hashes), _mm256_set1_epi64x(slot_count));
    return _mm256_extracti128_si256(gather_halves(products), 1);
}

TARGET_AVX2 static inline __m256i load_two(const uint8_t *base, struct span low, struct span high)
{
    return _mm256_loadu2_m128i((const __m128i_u *)(base + high.offset),
                               (const __m128i_u *)(base + low.offset));
}

/* Takes all for short, four at a time, and redoes the long ones. Returns how many it did. */
TARGET_AVX2 static size_t digest_fours(const struct batch *strings, const uint32_t *slots,
                                       uint32_t slot_count, struct digests *digests)
{
    const struct batch run = *strings;
    const __m256i ones = _mm256_set1_epi64x(-1);
    size_t done = 0;
    for (; done + 4 <= run.count; done += 4) {
        const struct span *spans = run.spans + done;
        const __m256i sizes = _mm256_srli_epi64(_mm256_loadu_si256((const __m256i_u *)spans), 32);
        const __m256i bits = _mm256_slli_epi64(sizes, 3);
        const __m256i even = load_two(run.base, spans[0], spans[2]);
        const __m256i odd = load_two(run.base, spans[1], spans[3]);

        /* A shift by 64 or more gives 0. */
        const __m256i low_mask = ~_mm256_sllv_epi64(ones, bits);
        const __m256i high_mask =
            _mm256_srlv_epi64(ones, _mm256_sub_epi64(_mm256_set1_epi64x(128), bits));
        const __m256i lows = _mm256_unpacklo_epi64(even, odd) & low_mask;
        const __m256i highs = (_mm256_unpackhi_epi64(even, odd) & high_mask) |
                              _mm256_slli_epi64(sizes, DIGEST_MARK_SHIFT);
        const __m128i hashes = hash_four(lows, highs);
        const __m128i homes = home_four(hashes, slot_count);
        _mm256_storeu_si256((__m256i_u *)&digests->lows[done], lows);
        _mm256_storeu_si256((__m256i_u *)&digests->highs[done], highs);
        _mm_storeu_si128((__m128i_u *)&digests->hashes[done], hashes);
        _mm_storeu_si128((__m128i_u *)&digests->homes[done], homes);
#pragma GCC unroll 4
        for (size_t lane = 0; lane < 4; lane++)
            __builtin_prefetch(&slots[digests->homes[done + lane]]);

        const __m256i is_long = _mm256_cmpgt_epi64(sizes, _mm256_set1_epi64x(DIGEST_SHORT_BYTES));
        unsigned lanes = (unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(is_long));
        for (; __builtin_expect(lanes != 0, 0); lanes &= lanes - 1)
            digest_one(&run, done + (size_t)__builtin_ctz(lanes), slots, slot_count, digests);
    }
    return done;
}
#endif

void digest_run(const struct batch *strings, const uint32_t *slots, uint32_t slot_count,
                struct digests *digests)
{
    assert(strings->count <= DIGEST_RUN);

    const struct batch run = *strings;
    size_t done = 0;
    digests->long_count = 0;
#if CPU_X86
    if (cpu_level() >= CPU_AVX2)
        done = digest_fours(strings, slots, slot_count, digests);
#endif
    for (; done < run.count; done++)
        digest_one(&run, done, slots, slot_count, digests);
}
