#include "common/keys/letters.h"

#include "common/keys/ordering.h"

#if CPU_X86
#include <immintrin.h>
#endif

static inline lanes kept_lanes(lanes text, uint32_t flags)
{
    if (flags & KEY_DICTIONARY)
        return lanes_within(text | 0x20, 'a', 'z') | lanes_within(text, '0', '9') |
               lanes_within(text, '\t', '\n') | (lanes)(text == ' ');
    return flags & KEY_PRINTABLE ? lanes_within(text, ' ', '~') : lanes_of(0xff);
}

/* Writes the kept lanes side by side, and perhaps rubbish after them. Returns their end. */
typedef uint8_t *squeeze_function(uint8_t *out, lanes text, lanes kept);

static inline uint8_t *squeeze_plain(uint8_t *out, lanes text, lanes kept)
{
    for (size_t i = 0; i < LANE_COUNT; i++) {
        *out = text[i];
        out += kept[i] & 1;
    }
    return out;
}

#if CPU_X86
TARGET_AVX2 static inline uint8_t *squeeze_bmi2(uint8_t *out, lanes text, lanes kept)
{
    typedef uint64_t halves __attribute__((vector_size(LANE_COUNT)));
    for (size_t i = 0; i < 2; i++) {
        const uint64_t squeezed = _pext_u64(((halves)text)[i], ((halves)kept)[i]);
        memcpy(out, &squeezed, sizeof squeezed);
        out += (unsigned)__builtin_popcountll(((halves)kept)[i]) / 8;
    }
    return out;
}
#else
#define squeeze_bmi2 squeeze_plain
#endif

INLINE_ALWAYS struct bytes filter_with(squeeze_function *squeeze, uint32_t flags, struct bytes text,
                                       uint8_t *room)
{
    uint8_t *out = room;
    for (size_t at = 0; at < text.size; at += LANE_COUNT) {
        const lanes next = lanes_load(text.data + at);
        out = squeeze(out, flags & KEY_FOLD ? letters_fold(next) : next,
                      kept_lanes(next, flags) & lanes_first(min_u64(text.size - at, LANE_COUNT)));
    }
    return bytes_between(room, out);
}

static struct bytes filter_plain(uint32_t flags, struct bytes text, uint8_t *room)
{
    return filter_with(squeeze_plain, flags, text, room);
}

TARGET_AVX2 static struct bytes filter_bmi2(uint32_t flags, struct bytes text, uint8_t *room)
{
    return filter_with(squeeze_bmi2, flags, text, room);
}

letter_filter *letters_choose_filter(void)
{
    return cpu_has_fast_pext() ? filter_bmi2 : filter_plain;
}

uint8_t *letters_write_month(uint8_t *out, struct bytes text, uint8_t flip)
{
    static const char names[12][4] = {"JAN", "FEB", "MAR", "APR", "MAY", "JUN",
                                      "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"};
    size_t month = 0;
    if (text.size >= 3) {
        /* Clearing this bit makes a capital of a letter, and of nothing else. */
        uint32_t word;
        memcpy(&word, text.data, sizeof word);
        word &= htole32(0x00dfdfdf);
        for (size_t i = 0; i < COUNT_OF(names); i++)
            month += (i + 1) * (memcmp(&word, names[i], sizeof word) == 0);
    }
    *out = (uint8_t)(CODE_EMPTY + 1 + month) ^ flip;
    return out + 1;
}

uint8_t *letters_write_escaped(uint8_t *out, struct bytes text, bool fold, uint8_t flip)
{
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = fold ? to_upper(text.data[i]) : text.data[i];
        if (byte <= LETTERS_ESCAPE) {
            *out++ = LETTERS_ESCAPE ^ flip;
            byte++;
        }
        *out++ = byte ^ flip;
    }
    *out = flip;
    return out + 1;
}
