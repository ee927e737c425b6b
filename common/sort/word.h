/* word - strings read many bytes at a time. All of these read into the slack after a string. */
#ifndef TERAPIPE_WORD_H
#define TERAPIPE_WORD_H

#include <endian.h>

#include "common/base/bytes.h"
#include "common/base/cpu.h"

#if CPU_X86
#include <immintrin.h>
#endif

#define WINDOW_BYTES ((size_t)32)

/* The number of bits that the value needs. */
INLINE_ALWAYS unsigned bit_width(uint64_t value)
{
    return value == 0 ? 0 : 64 - (unsigned)__builtin_clzll(value);
}

/* Eight bytes as a number that orders as they do. */
INLINE_ALWAYS uint64_t word_load(const uint8_t *data)
{
    uint64_t word;
    memcpy(&word, data, sizeof word);
    return be64toh(word);
}

/* WINDOW_BYTES of mask, of which the first `size` are all ones and any others zero. */
INLINE_ALWAYS const uint8_t *window_mask(size_t size)
{
    static const _Alignas(64) uint64_t masks[8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    return (const uint8_t *)masks + WINDOW_BYTES - min_u64(size, WINDOW_BYTES);
}

/* As word_load, with zeros in place of the bytes that the mask leaves out. */
INLINE_ALWAYS uint64_t word_load_masked(const uint8_t *data, const uint8_t *mask)
{
    uint64_t word;
    uint64_t kept;
    memcpy(&word, data, sizeof word);
    memcpy(&kept, mask, sizeof kept);
    return be64toh(word & kept);
}

/* How many bytes two windows share before they first differ. */
typedef size_t agree_function(const uint8_t *a, const uint8_t *b);

static inline size_t agree_plain(const uint8_t *a, const uint8_t *b)
{
    for (size_t at = 0; at < WINDOW_BYTES; at += 8) {
        const uint64_t difference = word_load(a + at) ^ word_load(b + at);
        if (difference != 0)
            return at + (size_t)__builtin_clzll(difference) / 8;
    }
    return WINDOW_BYTES;
}

#if CPU_X86
TARGET_AVX2 static inline size_t agree_avx2(const uint8_t *a, const uint8_t *b)
{
    const __m256i equal =
        _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)a), _mm256_loadu_si256((const void *)b));
    return _tzcnt_u32(~(uint32_t)_mm256_movemask_epi8(equal));
}
#else
#define agree_avx2 agree_plain
#endif

/* The size of the longest common prefix, given that neither differs from the other before `from`.
 */
INLINE_ALWAYS size_t shared_size(agree_function *agree, struct bytes a, struct bytes b, size_t from)
{
    const size_t limit = min_u64(a.size, b.size);
    for (; from < limit; from += WINDOW_BYTES) {
        const size_t agreed = agree(a.data + from, b.data + from);
        if (agreed < WINDOW_BYTES)
            return min_u64(from + agreed, limit);
    }
    return limit;
}

/* Whether a comes before b, given the size of their longest common prefix. */
INLINE_ALWAYS bool precedes_at(struct bytes a, struct bytes b, size_t shared)
{
    return (shared < b.size) & ((shared == a.size) | (a.data[shared] < b.data[shared]));
}

#endif
