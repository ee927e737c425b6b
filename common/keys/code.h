/*
 * code - what the codes of all kinds of key have in common.
 *
 * A key's code compares as bytes the way the key should, and no code is a prefix of another of its
 * kind. So codes can be joined without separators, and inverting a code's bits reverses its order.
 *
 * A writer takes the place to write and returns the end of what it wrote. It may read and write up
 * to SLACK_BYTES too far. Its `flip` is 0, or 0xff to invert the code.
 */
#ifndef TERAPIPE_CODE_H
#define TERAPIPE_CODE_H

#include "common/keys/lanes.h"

/* The code of an empty CSV cell. No code of a key with something in it starts this low. */
#define CODE_EMPTY 0x00

/* A code takes at most per_byte bytes for each byte of its key, and `fixed` more. */
struct code_bound {
    size_t per_byte;
    size_t fixed;
};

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

/* The low `size` bytes of the value, most significant first. The size may be 0. */
static inline uint8_t *code_put(uint8_t *out, uint64_t value, size_t size)
{
    const uint64_t word = htobe64(value << (-(8 * size) & 63));
    memcpy(out, &word, sizeof word);
    return out + size;
}

/* A byte that is `zero` plus the value's size, and then the value, which is under 2^63. */
static inline uint8_t *code_put_sized(uint8_t *out, uint8_t zero, uint64_t value, uint8_t flip)
{
    const size_t size = (size_t)((63 ^ __builtin_clzll(2 * value + 1)) + 7) / 8;
    *out = (uint8_t)(zero + size) ^ flip;
    return code_put(out + 1, value ^ (uint64_t)(int8_t)flip, size);
}

/* Applies flip to a code that was written without it. */
static inline uint8_t *code_flip(uint8_t *code, uint8_t *end, uint8_t flip)
{
    if (flip)
        for (; code < end; code += LANE_COUNT)
            lanes_store(code, ~lanes_load(code));
    return end;
}

#endif
