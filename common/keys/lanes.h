/*
 * lanes - sixteen bytes at a time.
 *
 * Keys are mostly shorter than this, so a wider vector adds nothing for one key, and SSE2 is part
 * of every x86-64: there is no choice to make at run time. The compiler's vector type serves any
 * machine. The two operations that it lacks are written in plain C as well.
 *
 * Loads and stores are whole, so they rely on SLACK_BYTES after the memory they work on.
 */
#ifndef TERAPIPE_LANES_H
#define TERAPIPE_LANES_H

#include <endian.h>

#include "common/base/bytes.h"
#include "common/base/cpu.h"

#define LANE_COUNT ((size_t)16)

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

typedef uint8_t lanes __attribute__((vector_size(LANE_COUNT)));

static inline lanes lanes_of(uint8_t byte)
{
    return (lanes){0} + byte;
}

static inline lanes lanes_load(const uint8_t *from)
{
    lanes loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

static inline void lanes_store(uint8_t *to, lanes value)
{
    memcpy(to, &value, sizeof value);
}

/* All ones in the first `count` lanes, and zeros in the others. */
static inline lanes lanes_first(size_t count)
{
    static const uint8_t ones[2 * LANE_COUNT] = {[0 ... LANE_COUNT - 1] = 0xff};
    return lanes_load(ones + LANE_COUNT - count);
}

/* The lanes as one number. Both supported processors keep its lowest byte first. */
typedef unsigned __int128 joined_lanes __attribute__((vector_size(LANE_COUNT)));

/* Gives each lane the value of the one that many further on, or zero if there is none. */
INLINE_ALWAYS lanes lanes_ahead(lanes values, unsigned distance)
{
    return (lanes)((joined_lanes)values >> 8 * distance);
}

/* Gives each lane the value of the one before it, and the first zero. */
static inline lanes lanes_behind(lanes values)
{
    return (lanes)((joined_lanes)values << 8);
}

/* Takes the lanes of `chosen` where a comparison held, and elsewhere those of `other`. */
static inline lanes lanes_choose(lanes matches, lanes chosen, lanes other)
{
    return (matches & chosen) | (~matches & other);
}

/* One bit for each lane of a comparison's result. */
static inline uint32_t lanes_bits_plain(lanes matches)
{
    uint64_t halves[2];
    memcpy(halves, &matches, sizeof halves);
    uint32_t bits = 0;
    for (size_t i = 0; i < 2; i++) {
        const uint64_t ones = le64toh(halves[i]) & 0x0101010101010101;
        bits |= (uint32_t)(ones * 0x0102040810204080 >> 56) << (8 * i);
    }
    return bits;
}

/* The sixteen-digit number that the first `count` lanes spell when zeros follow them. */
static inline uint64_t lanes_padded_number_plain(lanes digits, size_t count)
{
    uint64_t value = 0;
    for (size_t i = 0; i < LANE_COUNT; i++)
        value = value * 10 + (i < count ? digits[i] & 15U : 0);
    return value;
}

#if CPU_X86
#include <emmintrin.h>

static inline uint32_t lanes_bits(lanes matches)
{
    return (uint32_t)_mm_movemask_epi8((__m128i)matches);
}

static inline uint64_t lanes_padded_number(lanes digits, size_t count)
{
    static const uint8_t nibbles[2 * LANE_COUNT] = {[0 ... LANE_COUNT - 1] = 15};
    const __m128i ones = (__m128i)(digits & lanes_load(nibbles + LANE_COUNT - count));

    /* Hidden from the compiler, which would turn the product into a slower chain of shifts. */
    __m128i weights = _mm_set1_epi16(10 << 8 | 1);
    __asm__("" : "+x"(weights));
    const __m128i twos = _mm_srli_epi16(_mm_mullo_epi16(ones, weights), 8);
    const __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100));
    const __m128i eights =
        _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000));
    const uint64_t halves = (uint64_t)_mm_cvtsi128_si64(eights);
    return (halves & UINT32_MAX) * 100000000 + (halves >> 32);
}
#else
#define lanes_bits lanes_bits_plain
#define lanes_padded_number lanes_padded_number_plain
#endif

/*
 * The number that the first `count` lanes spell. Dividing the zeros away is exact, so it is a shift
 * for the twos and a product with the inverse of the fives modulo 2^64.
 */
static inline uint64_t lanes_number(lanes digits, size_t count)
{
    static const uint64_t inverse_of_fives[LANE_COUNT + 1] = {
        0x0000000000000001, 0xcccccccccccccccd, 0x8f5c28f5c28f5c29, 0x1cac083126e978d5,
        0xd288ce703afb7e91, 0x5d4e8fb00bcbe61d, 0x790fb65668c26139, 0xe5032477ae8d46a5,
        0xc767074b22e90e21, 0x8e47ce423a2e9c6d, 0x4fa7f60d3ed61f49, 0x0fee64690c913975,
        0x3662e0e1cf503eb1, 0xa47a2cf9f6433fbd, 0x54186f653140a659, 0x7738164770402145,
        0xe4a4d1417cd9a041,
    };
    const size_t zeros = LANE_COUNT - count;
    return (lanes_padded_number(digits, count) >> zeros) * inverse_of_fives[zeros];
}

static inline lanes lanes_within(lanes text, uint8_t low, uint8_t high)
{
    return (lanes)(text - low <= (uint8_t)(high - low));
}

static inline uint32_t lanes_digit_bits(lanes text)
{
    return lanes_bits(lanes_within(text, '0', '9'));
}

/* How many of the lanes, from the first, hold digits. */
static inline size_t lanes_digit_count(lanes text)
{
    const size_t count = (size_t)__builtin_ctz(~lanes_digit_bits(text));
    if (count > LANE_COUNT)
        __builtin_unreachable();
    return count;
}

#endif
