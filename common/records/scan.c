/*
 * Text is read in blocks of 64 bytes. Vector comparisons turn a block into masks with one bit a
 * byte, and a little arithmetic on those, different for each format, leaves the marks: the bits
 * where a record ends, or where a word starts or ends. The marks of a stretch of blocks are listed
 * as positions, and the positions become spans.
 *
 * No branch depends on where a record ends. Calling memchr for each would mispredict once a record,
 * which on short lines costs several times the whole scan. AVX-512 measured no faster than AVX2.
 */
#include "common/records/scan.h"

#include <assert.h>
#include <endian.h>

#include "common/base/cpu.h"
#include "common/base/text.h"

#if CPU_X86
#include <immintrin.h>
#endif

#define BLOCK_BYTES ((size_t)64)
#define STRETCH_BLOCKS ((size_t)32)

/* Bit i of a result says whether block[i] is the byte, or is white space. */
struct instructions {
    uint64_t (*match)(const uint8_t *block, uint8_t byte);
    uint64_t (*match_spaces)(const uint8_t *block);
    uint32_t (*first_bit)(uint64_t bits); /* anything if there is none */
};

static inline uint64_t match_plain(const uint8_t *block, uint8_t byte)
{
    const uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
    uint64_t matches = 0;
#pragma GCC unroll 8
    for (size_t at = 0; at < BLOCK_BYTES; at += 8) {
        uint64_t word;
        memcpy(&word, block + at, sizeof word);
        word = le64toh(word) ^ (byte * (uint64_t)0x0101010101010101);
        const uint64_t zero_bytes = ~(((word & low_bits) + low_bits) | word | low_bits);
        /* The product gathers the top bit of each byte into the top byte. */
        matches |= (zero_bytes * 0x0002040810204081) >> 56 << at;
    }
    return matches;
}

static inline uint64_t match_spaces_plain(const uint8_t *block)
{
    return match_plain(block, ' ') | match_plain(block, '\t') | match_plain(block, '\n') |
           match_plain(block, '\r') | match_plain(block, '\f');
}

static inline uint32_t first_bit_plain(uint64_t bits)
{
    return (uint32_t)__builtin_ctzll(bits | (uint64_t)1 << 63);
}

static const struct instructions PLAIN = {match_plain, match_spaces_plain, first_bit_plain};

#if CPU_X86
TARGET_AVX2 static inline uint64_t match_avx2(const uint8_t *block, uint8_t byte)
{
    const __m256i wanted = _mm256_set1_epi8((char)byte);
    const __m256i low = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)block), wanted);
    const __m256i high = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(block + 32)), wanted);
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

/* No two kinds of space share their low four bits, so those pick the one to compare with. */
TARGET_AVX2 static inline uint64_t match_spaces_avx2(const uint8_t *block)
{
    const __m256i spaces = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(' ', 0, 0, 0, 0, 0, 0, 0, 0, '\t', '\n', 0, '\f', '\r', 0, 0));
    uint64_t matches = 0;
#pragma GCC unroll 2
    for (size_t at = 0; at < BLOCK_BYTES; at += 32) {
        const __m256i text = _mm256_loadu_si256((const void *)(block + at));
        const __m256i equal = _mm256_cmpeq_epi8(text, _mm256_shuffle_epi8(spaces, text));
        matches |= (uint64_t)(uint32_t)_mm256_movemask_epi8(equal) << at;
    }
    return matches;
}

TARGET_AVX2 static inline uint32_t first_bit_bmi(uint64_t bits)
{
    return (uint32_t)_tzcnt_u64(bits);
}

static const struct instructions AVX2 = {match_avx2, match_spaces_avx2, first_bit_bmi};
#else
#define AVX2 PLAIN
#endif

enum format {
    FORMAT_LINES,
    FORMAT_CSV,
    FORMAT_WORDS,
};

/* What one block leaves to the next. Each is 0 or 1, and describes the block's last byte. */
struct carry {
    uint64_t in_word;
    uint64_t in_quotes;
    uint64_t in_bare_field; /* text of an unquoted field, after which a quote is text too */
    uint64_t closing_quote;
    uint64_t closing_return; /* a CR that follows a closing quote */
};

static bool is_space(uint8_t byte)
{
    static const bool spaces[256] = {
        [' '] = true, ['\t'] = true, ['\n'] = true, ['\r'] = true, ['\f'] = true};
    return spaces[byte];
}

/* `valid` has a bit for each byte of the block that is part of the text. */
INLINE_ALWAYS uint64_t mark_words(struct instructions use, const uint8_t *block, uint64_t valid,
                                  struct carry *carry)
{
    const uint64_t letters = valid & ~use.match_spaces(block);
    const uint64_t edges = letters ^ (letters << 1 | carry->in_word);
    carry->in_word = letters >> 63;
    return edges;
}

/* Bit i of the result is the parity of bits 0 to i. */
INLINE_ALWAYS uint64_t running_parity(uint64_t bits)
{
#pragma GCC unroll 6
    for (unsigned shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

/*
 * If every quote opens or closes, their running parity tells what is quoted; "" closes and opens
 * again. A quote within a bare field breaks that rule, but the first such is always recognised,
 * since all before it is right. So the quotes of that field are struck out and the parity redone.
 */
INLINE_ALWAYS uint64_t mark_rows(struct instructions use, const uint8_t *block, uint64_t valid,
                                 uint8_t separator, struct carry *carry, enum scan_fault *fault)
{
    const uint64_t feeds = use.match(block, '\n');
    const uint64_t field_ends = feeds | use.match(block, separator);
    uint64_t quotes = use.match(block, '"');
    uint64_t quoted;
    uint64_t bare;
    for (;;) {
        quoted = running_parity(quotes) ^ -carry->in_quotes;
        bare = ~(quoted | quotes | field_ends);
        const uint64_t strays = quotes & (bare << 1 | carry->in_bare_field);
        if (strays == 0)
            break;
        const uint64_t from_stray = strays | -strays;
        const uint64_t later_ends = field_ends & from_stray;
        quotes &= ~from_stray | later_ends | -later_ends;
    }

    const uint64_t closing = quotes & ~quoted;
    const uint64_t after_closing = closing << 1 | carry->closing_quote;
    const uint64_t returns = after_closing & use.match(block, '\r') & bare;
    const uint64_t after_return = returns << 1 | carry->closing_return;
    const uint64_t wrong = valid & ((after_closing & bare & ~returns) | (after_return & ~feeds));
    if (wrong != 0) {
        *fault = SCAN_TEXT_AFTER_QUOTE;
        valid = ~(wrong | -wrong);
    }

    carry->in_quotes = quoted >> 63;
    carry->in_bare_field = bare >> 63;
    carry->closing_quote = closing >> 63;
    carry->closing_return = returns >> 63;
    return feeds & ~quoted & valid;
}

/*
 * Writes the position of each mark, then rubbish up to `usual` positions and to an even number.
 * The loop thus runs equally long for nearly every block, and its end is predicted.
 */
INLINE_ALWAYS size_t list_marks(struct instructions use, uint64_t marks, size_t origin,
                                size_t usual, uint32_t *positions)
{
    const size_t count = (size_t)__builtin_popcountll(marks);
    const uint32_t *end = positions + max_u64(count, usual);
    do {
#pragma GCC unroll 2
        for (size_t i = 0; i < 2; i++) {
            *positions++ = (uint32_t)origin + use.first_bit(marks);
            marks &= marks - 1;
        }
    } while (positions < end);
    return count;
}

/* Works in whole groups of SCAN_SPARE_SPANS, which compilers turn into vector code. */
INLINE_ALWAYS void make_spans(enum format format, const uint32_t *restrict positions, size_t count,
                              struct span *restrict spans)
{
    for (size_t group = 0; group < count; group += SCAN_SPARE_SPANS) {
        for (size_t member = 0; member < SCAN_SPARE_SPANS; member++) {
            const size_t i = group + member;
            if (format == FORMAT_WORDS)
                spans[i] = (struct span){positions[2 * i], positions[2 * i + 1] - positions[2 * i]};
            else
                spans[i] = (struct span){positions[i] + 1, positions[i + 1] - positions[i] - 1};
        }
    }
}

/* `delimiter` is the terminator of lines or the separator of CSV. */
INLINE_ALWAYS struct scan scan_blocks(struct instructions use, enum format format,
                                      uint8_t delimiter, struct bytes text, struct span *spans,
                                      size_t capacity)
{
    /* A word has two marks. A record has one, and starts after the mark before it. */
    const size_t marks_each = format == FORMAT_WORDS ? 2 : 1;
    uint32_t positions[(STRETCH_BLOCKS + 1) * BLOCK_BYTES];
    positions[0] = UINT32_MAX;
    size_t listed = format == FORMAT_WORDS ? 0 : 1;

    struct scan scan = {0};
    struct carry carry = {0};
    size_t usual = 0;
    /* Reaching text.size itself lets a word end there. */
    for (size_t at = 0; at <= text.size && scan.count < capacity && !scan.fault;) {
        const size_t room = capacity - scan.count;
        const size_t end = min_u64(at + min_u64(room, STRETCH_BLOCKS) * BLOCK_BYTES, text.size + 1);
        for (; at < end && !scan.fault; at += BLOCK_BYTES) {
            const uint8_t *block = text.data + at;
            uint64_t valid = UINT64_MAX;
            if (__builtin_expect(text.size - at < BLOCK_BYTES, false))
                valid = ((uint64_t)1 << (text.size - at)) - 1;
            uint64_t marks;
            if (format == FORMAT_LINES)
                marks = use.match(block, delimiter) & valid;
            else if (format == FORMAT_CSV)
                marks = mark_rows(use, block, valid, delimiter, &carry, &scan.fault);
            else
                marks = mark_words(use, block, valid, &carry);
            listed += list_marks(use, marks, at, usual, positions + listed);
        }
        usual = min_u64((listed + listed / 4) / STRETCH_BLOCKS + 1, BLOCK_BYTES);

        const size_t found = min_u64(format == FORMAT_WORDS ? listed / 2 : listed - 1, room);
        make_spans(format, positions, found, spans + scan.count);
        scan.count += found;
        positions[0] = positions[found * marks_each];
        listed -= found * marks_each;
    }

    if (scan.count == capacity)
        scan.fault = SCAN_OK; /* it belongs to a later call */
    if (scan.count > 0) {
        const struct span last = spans[scan.count - 1];
        scan.consumed = (size_t)last.offset + last.size + (format != FORMAT_WORDS);
    }
    return scan;
}

/* Gives each format a loop of its own. */
INLINE_ALWAYS struct scan scan_with(struct instructions use, enum format format, uint8_t delimiter,
                                    struct bytes text, struct span *spans, size_t capacity)
{
    if (format == FORMAT_LINES)
        return scan_blocks(use, FORMAT_LINES, delimiter, text, spans, capacity);
    if (format == FORMAT_CSV)
        return scan_blocks(use, FORMAT_CSV, delimiter, text, spans, capacity);
    return scan_blocks(use, FORMAT_WORDS, delimiter, text, spans, capacity);
}

TARGET_AVX2 static struct scan scan_avx2(enum format format, uint8_t delimiter, struct bytes text,
                                         struct span *spans, size_t capacity)
{
    return scan_with(AVX2, format, delimiter, text, spans, capacity);
}

static struct scan scan_marked(enum format format, uint8_t delimiter, struct bytes text,
                               struct span *spans, size_t capacity)
{
    if (text.size == 0)
        return (struct scan){0};
    if (cpu_level() >= CPU_AVX2)
        return scan_avx2(format, delimiter, text, spans, capacity);
    return scan_with(PLAIN, format, delimiter, text, spans, capacity);
}

static struct scan scan_fixed(uint32_t record_size, struct bytes text, struct span *spans,
                              size_t capacity)
{
    const size_t count = min_u64(text.size / record_size, capacity);
    for (size_t i = 0; i < count; i++)
        spans[i] = (struct span){(uint32_t)i * record_size, record_size};
    return (struct scan){.count = count, .consumed = count * record_size};
}

struct scan scan_records(const struct layout *layout, struct bytes text, struct span *spans,
                         size_t capacity)
{
    assert(text.size <= UINT32_MAX && layout->kind != LAYOUT_TALLY);
    if (layout->kind == LAYOUT_FIXED)
        return scan_fixed(layout->record_size, text, spans, capacity);
    if (layout->kind == LAYOUT_CSV)
        return scan_marked(FORMAT_CSV, layout->separator, text, spans, capacity);
    return scan_marked(FORMAT_LINES, layout->terminator, text, spans, capacity);
}

const char *scan_fault_text(enum scan_fault fault)
{
    assert(fault == SCAN_TEXT_AFTER_QUOTE);
    return "a closing quote is followed by neither a separator nor the end of the row";
}

static struct scan scan_characters(struct bytes text, struct span *spans, size_t capacity)
{
    size_t count = 0;
    size_t at = 0;
    while (at < text.size && count < capacity) {
        const uint8_t lead = text.data[at];
        size_t size = 1;
        if (lead >= 0x80)
            size = max_u64(utf8_character_size((struct bytes){text.data + at, text.size - at}), 1);
        spans[count] = (struct span){(uint32_t)at, (uint32_t)size};
        count += !is_space(lead);
        at += size;
    }
    return (struct scan){.count = count, .consumed = at};
}

struct scan scan_units(enum unit unit, struct bytes text, struct span *spans, size_t capacity)
{
    assert(text.size <= UINT32_MAX && unit != UNIT_RECORDS);
    if (unit == UNIT_CHARACTERS)
        return scan_characters(text, spans, capacity);

    struct scan scan = scan_marked(FORMAT_WORDS, 0, text, spans, capacity);
    if (scan.count < capacity)
        scan.consumed = text.size;
    return scan;
}

/* Whether more bytes could make these, at most three, the start of one longer character. */
static bool is_unfinished_character(struct bytes tail)
{
    /* Every lead byte accepts the lowest continuation byte or the highest. */
    uint8_t lowest[4] = {0x80, 0x80, 0x80, 0x80};
    uint8_t highest[4] = {0xbf, 0xbf, 0xbf, 0xbf};
    memcpy(lowest, tail.data, tail.size);
    memcpy(highest, tail.data, tail.size);
    return utf8_character_size((struct bytes){lowest, sizeof lowest}) > tail.size ||
           utf8_character_size((struct bytes){highest, sizeof highest}) > tail.size;
}

size_t scan_units_boundary(enum unit unit, struct bytes text)
{
    assert(unit != UNIT_RECORDS);
    size_t end = text.size;
    if (unit == UNIT_WORDS) {
        while (end > 0 && !is_space(text.data[end - 1]))
            end--;
        return end;
    }
    for (size_t tail = 1; tail <= min_u64(3, end); tail++)
        if (is_unfinished_character((struct bytes){text.data + end - tail, tail}))
            return end - tail;
    return end;
}
