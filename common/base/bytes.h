/* bytes - views of memory that someone else owns, alone and in batches. */
#ifndef TERAPIPE_BYTES_H
#define TERAPIPE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/*
 * Hot loops load and store whole vectors rather than stop exactly at an end. Memory that holds a
 * batch therefore has this many usable bytes, of any value, after its last one.
 */
#define SLACK_BYTES ((size_t)128)

struct bytes {
    const uint8_t *data;
    size_t size;
};

struct span {
    uint32_t offset;
    uint32_t size;
};

/* Many strings in one piece of memory, in rising order of offset and followed by SLACK_BYTES. */
struct batch {
    const uint8_t *base;
    const struct span *spans;
    size_t count;
};

static inline struct bytes batch_at(const struct batch *batch, size_t index)
{
    return (struct bytes){batch->base + batch->spans[index].offset, batch->spans[index].size};
}

static inline struct batch batch_slice(const struct batch *batch, size_t first, size_t count)
{
    return (struct batch){batch->base, batch->spans + first, count};
}

static inline struct bytes bytes_of(const char *text)
{
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t clamp_u64(uint64_t value, uint64_t low, uint64_t high)
{
    return max_u64(low, min_u64(value, high));
}

static inline uint64_t divide_up(uint64_t dividend, uint64_t divisor)
{
    return dividend / divisor + (dividend % divisor != 0);
}

static inline struct bytes bytes_prefix(struct bytes string, size_t most)
{
    return (struct bytes){string.data, min_u64(string.size, most)};
}

/* The one order of this program: unsigned bytes, and a prefix before what extends it. */
static inline int bytes_compare(struct bytes a, struct bytes b)
{
    const size_t shared = min_u64(a.size, b.size);
    const int order = shared > 0 ? memcmp(a.data, b.data, shared) : 0;
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

/* The first eight bytes as a number of the same order, padded with zeros. Needs SLACK_BYTES. */
static inline uint64_t bytes_first_word(struct bytes string)
{
    uint64_t word;
    memcpy(&word, string.data, sizeof word);
    word = __builtin_bswap64(word);
    return string.size >= 8 ? word : word & ~(UINT64_MAX >> (8 * string.size));
}

/* As bytes_compare, for strings with SLACK_BYTES after them. Most differ without a call. */
static inline int compare_with_slack(struct bytes a, struct bytes b)
{
    const uint64_t first = bytes_first_word(a);
    const uint64_t second = bytes_first_word(b);
    if (first != second)
        return first < second ? -1 : 1;
    return a.size <= 8 || b.size <= 8 ? (a.size > b.size) - (a.size < b.size) : bytes_compare(a, b);
}

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* Copies in whole vectors, so both ends need SLACK_BYTES. Beats memcpy's call on short strings. */
static inline void copy_with_slack(uint8_t *to, const uint8_t *from, size_t size)
{
    memcpy(to, from, 32);
    if (size <= 32)
        return;
    if (size > 128) {
        memcpy(to, from, size);
        return;
    }
    memcpy(to + 32, from + 32, 32);
    if (size > 64)
        memcpy(to + 64, from + 64, 64);
}

#endif
