/*
 * code - what the codes of all kinds of key have in common.
 *
 * A key's code compares as bytes the way the key should, and no code is a prefix of another of its
 * kind. So codes can be joined without separators, and inverting a code's bits reverses its order.
 *
 * A writer takes the place to write and returns the end of what it wrote. It may read SLACK_BYTES
 * past its key, and write CODE_OVERRUN past its bound. Its `flip` is 0, or 0xff to invert the code.
 */
#ifndef TERAPIPE_CODE_H
#define TERAPIPE_CODE_H

#include "common/base/text.h"
#include "common/keys/lanes.h"

#define CODE_OVERRUN LANE_COUNT

/* The code of an empty CSV cell. No code of a key with something in it starts this low. */
#define CODE_EMPTY 0x00

/* A code takes at most per_byte bytes for each byte of its key, and `fixed` more. */
struct code_bound {
    size_t per_byte;
    size_t fixed;
};

static inline size_t code_most_bytes(struct code_bound bound, size_t bytes, size_t count)
{
    return bound.per_byte * bytes + bound.fixed * count;
}

/* A line feed can be part of a record only under -z, where it is a blank. */
static inline bool is_blank(uint8_t byte)
{
    return byte == ' ' || byte == '\t' || byte == '\n';
}

static inline bool is_digit(uint8_t byte)
{
    return (uint8_t)(byte - '0') <= 9;
}

static inline bool is_letter(uint8_t byte)
{
    return (uint8_t)((byte | 0x20) - 'a') < 26;
}

/*
 * 1 if the byte starts the text, and otherwise 0. A comparison would set just the low byte of some
 * register, and so wait for whatever the previous record left there: that doubled the time of -n.
 */
static inline size_t starts_with(struct bytes text, uint8_t byte)
{
    return (((size_t)(text.data[0] ^ byte) - 1) & -text.size) >> 63;
}

static inline uint8_t to_upper(uint8_t byte)
{
    return is_letter(byte) ? byte & 0xdf : byte;
}

static inline struct bytes bytes_between(const uint8_t *start, const uint8_t *end)
{
    return (struct bytes){start, (size_t)(end - start)};
}

static inline const uint8_t *skip_blanks(const uint8_t *at, const uint8_t *end)
{
    while (at < end && is_blank(*at))
        at++;
    return at;
}

static inline struct bytes without_leading_blanks(struct bytes text)
{
    const uint8_t *const end = text.data + text.size;
    return bytes_between(skip_blanks(text.data, end), end);
}

/* The low `size` bytes of the value, most significant first. The size may be 0. */
static inline uint8_t *code_put(uint8_t *out, uint64_t value, size_t size)
{
    const uint64_t word = htobe64(value << (-(8 * size) & 63));
    memcpy(out, &word, sizeof word);
    return out + size;
}

/* How many bytes a value under 2^63 needs. Zero needs none. */
static inline size_t code_size_of(uint64_t value)
{
    return (size_t)((63 ^ __builtin_clzll(2 * value + 1)) + 7) / 8;
}

static inline uint64_t code_flips(uint8_t flip)
{
    return -(uint64_t)(flip & 1);
}

/* A byte that is `zero` plus the value's size, and then the value. */
static inline uint8_t *code_put_sized(uint8_t *out, uint8_t zero, uint64_t value, uint8_t flip)
{
    const size_t size = code_size_of(value);
    *out = (uint8_t)(zero + size) ^ flip;
    return code_put(out + 1, value ^ code_flips(flip), size);
}

/* Applies flip to a code that was written without it. */
static inline uint8_t *code_flip(uint8_t *code, uint8_t *end, uint8_t flip)
{
    if (flip)
        for (; code < end; code += LANE_COUNT)
            lanes_store(code, ~lanes_load(code));
    return end;
}

static inline bool begins_with(struct bytes text, struct bytes prefix)
{
    return text.size >= prefix.size && text.data[0] == prefix.data[0] &&
           memcmp(text.data, prefix.data, prefix.size) == 0;
}

/* The first line of a file saved on Windows has a byte order mark before the prefix. */
static inline bool is_comment(struct bytes prefix, struct bytes record)
{
    return prefix.size > 0 &&
           (begins_with(record, prefix) || begins_with(text_without_mark(record), prefix));
}

#endif
