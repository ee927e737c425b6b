#include "common/keys/integers.h"

#include "common/keys/number.h"

static void encode_one(struct integers *integers, struct column column, size_t index, uint8_t flip)
{
    const struct bytes field = column_at(column, index);
    const size_t blank = starts_with(field, ' ') | starts_with(field, '\t');
    const size_t negative = field.data[blank] == '-';
    const size_t lead = blank + negative;
    const size_t count = field.size - lead;
    const lanes digits = lanes_load(field.data + lead);
    integers->sizes[index] = 0;
    if (count == 0 || count >= LANE_COUNT || field.size > LANE_COUNT ||
        lanes_digit_count(digits) < count || (digits[0] == '0' && count + negative > 1))
        return;

    uint8_t code[2 * sizeof(uint64_t)];
    const uint8_t *const end = number_write_whole(code, lanes_padded_number(digits, count), count,
                                                  false, code_flips(flip) ^ -negative);
    memcpy(&integers->codes[index], code, sizeof(uint64_t));
    integers->sizes[index] = (size_t)(end - code);
    integers->leads[index] = lead;
}

#if CPU_X86
#include <immintrin.h>

/* One number for each of four fields. A comparison gives -1 for true. */
typedef long long quad __attribute__((vector_size(32)));

#define BOTH_HALVES(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)

TARGET_AVX2 static inline __m256i load_pair(struct column column, size_t index)
{
    return _mm256_loadu2_m128i(
        (const void *)(column.base + (column.starts[index + 2] + column.gap)),
        (const void *)(column.base + (column.starts[index] + column.gap)));
}

/* The values of the digits of the even or the odd fields, moved to the front, with zeros behind. */
TARGET_AVX2 static inline __m256i digits_of_pair(__m256i text, quad leads, quad counts, bool odd)
{
    const __m256i places = BOTH_HALVES(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const __m256i own = _mm256_set1_epi8(odd ? 8 : 0);
    const __m256i sources = _mm256_add_epi8(places, _mm256_shuffle_epi8((__m256i)leads, own));
    const __m256i present = _mm256_cmpgt_epi8(_mm256_shuffle_epi8((__m256i)counts, own), places);
    return (_mm256_shuffle_epi8(text, sources) ^ _mm256_set1_epi8('0')) & present;
}

TARGET_AVX2 static inline quad has_only_digits(__m256i even, __m256i odd)
{
    const __m256i highest =
        _mm256_max_epu8(_mm256_unpacklo_epi64(even, odd), _mm256_unpackhi_epi64(even, odd));
    return (quad)_mm256_subs_epu8(highest, _mm256_set1_epi8(9)) == 0;
}

/* As lanes_padded_number. */
TARGET_AVX2 static inline quad padded_numbers(__m256i even, __m256i odd)
{
    const __m256i tens = _mm256_set1_epi16(1 << 8 | 10);
    const __m256i hundreds = _mm256_set1_epi32(1 << 16 | 100);
    const __m256i fours =
        _mm256_packus_epi32(_mm256_madd_epi16(_mm256_maddubs_epi16(even, tens), hundreds),
                            _mm256_madd_epi16(_mm256_maddubs_epi16(odd, tens), hundreds));
    const __m256i eights = _mm256_madd_epi16(fours, _mm256_set1_epi32(1 << 16 | 10000));
    return _mm256_mul_epu32(eights, _mm256_set1_epi64x(100000000)) + _mm256_srli_epi64(eights, 32);
}

/* What comes before the digits of four fields. */
struct openings {
    quad negative;
    quad leads;
    quad counts; /* of what should be digits, or 0 if they are too few or too many */
};

TARGET_AVX2 static inline struct openings read_openings(struct column column, size_t first)
{
    const __m128i spans = _mm_sub_epi32(_mm_loadu_si128((const void *)(column.ends + first)),
                                        _mm_loadu_si128((const void *)(column.starts + first)));
    const quad sizes = _mm256_cvtepi32_epi64(spans) - column.gap;
    const quad heads =
        _mm256_unpacklo_epi64(load_pair(column, first), load_pair(column, first + 1));
    const quad blank = ((heads & 0xff) == ' ') | ((heads & 0xff) == '\t');
    const quad negative = (_mm256_srlv_epi64(heads, blank & 8) & 0xff) == '-';
    const quad leads = -(blank + negative);
    const quad counts = sizes - leads;
    const quad fitting =
        ((counts & -(long long)LANE_COUNT) == 0) & (sizes <= (long long)LANE_COUNT);
    return (struct openings){negative, leads, counts & fitting};
}

/* The steps of encode_one, without a branch. Short loops overlap better than one long one. */
TARGET_AVX2 static void encode_fours(struct integers *integers, struct column column, size_t count,
                                     uint8_t flip)
{
    struct openings openings[GROUP_RECORDS / 4];
    for (size_t i = 0; i < count; i += 4)
        openings[i / 4] = read_openings(column, i);

    quad padded[GROUP_RECORDS / 4];
    for (size_t i = 0; i < count; i += 4) {
        struct openings *const four = &openings[i / 4];
        const __m256i even = digits_of_pair(load_pair(column, i), four->leads, four->counts, false);
        const __m256i odd =
            digits_of_pair(load_pair(column, i + 1), four->leads, four->counts, true);
        padded[i / 4] = padded_numbers(even, odd);
        four->counts &= has_only_digits(even, odd);
    }

    const __m256i group_sizes =
        _mm256_broadcastsi128_si256((__m128i)lanes_load(decimal_group_sizes));
    const __m256i big_endian = BOTH_HALVES(7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8);
    const long long least_padded = (long long)decimal_powers[LANE_COUNT - 1];
    for (size_t i = 0; i < count; i += 4) {
        const struct openings four = openings[i / 4];
        const quad needless_zero =
            (padded[i / 4] < least_padded) & (four.counts - four.negative > 1);
        const quad plain = (four.counts > 0) & ~needless_zero;
        const quad code = _mm256_slli_epi64(four.counts + NUMBER_POSITIVE, 56) |
                          _mm256_slli_epi64(padded[i / 4], DECIMAL_GROUP_SHIFT - 8);
        const quad codes =
            _mm256_shuffle_epi8(code ^ four.negative ^ (long long)code_flips(flip), big_endian);
        const quad sizes = ((_mm256_shuffle_epi8(group_sizes, four.counts) & 0xff) + 1) & plain;
        memcpy(integers->codes + i, &codes, sizeof codes);
        memcpy(integers->sizes + i, &sizes, sizeof sizes);
        memcpy(integers->leads + i, &four.leads, sizeof four.leads);
    }
}
#else
#define encode_fours(integers, column, count, flip) (void)0
#endif

void integers_encode(struct integers *integers, struct column column, size_t count, uint8_t flip)
{
    size_t done = 0;
    if (cpu_level() >= CPU_AVX2) {
        done = count - count % 4;
        encode_fours(integers, column, done, flip);
    }
    for (; done < count; done++)
        encode_one(integers, column, done, flip);
}
