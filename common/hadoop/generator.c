/*
 * Every layout draws on one linear congruential generator modulo 2^128: X(0) is 0, and record n
 * uses X(n + 1). Below, top10 is a value's ten highest bytes, and hex digits are upper-case.
 *
 *   TeraGen   top10, 00 11, n in 32 hex digits, 88 99 AA BB, filler of 12 digits, CC DD EE FF
 *   gensort   the top10 of ten successive values, under a fixed mask
 *   ASCII     10 digits in base 95, 2 spaces, n in 32 hex digits, 2 spaces, filler of 13, CR LF
 *
 * The filler is the value's lowest hex digits, each written four times.
 *
 * Records are made in runs whose numbers differ in the lowest byte only. A run shares 30 of its 32
 * digits, and everything else comes from tables a word at a time, so that the cost is little more
 * than that of the stores.
 */
#include "common/hadoop/generator.h"

#include <endian.h>
#include <math.h>

typedef unsigned __int128 uint128;

#define UINT128(high, low) ((uint128)(high) << 64 | (low))
#define MULTIPLIER UINT128(0x2360ed051fc65da4, 0x4385df649fccf645)
#define INCREMENT UINT128(0x4a696d4772617952, 0x4950202020202001)

#define RUN_RECORDS 256
#define NUMBER_OFFSET 12
#define NUMBER_DIGITS 32
#define GENSORT_FIELDS (TERA_RECORD_BYTES / TERA_KEY_BYTES)

/* Each byte's two hex digits, both written four times. The middle two spell the byte plainly. */
#define FILLER_ROW(h)                                                                         \
    h "0000", h "1111", h "2222", h "3333", h "4444", h "5555", h "6666", h "7777", h "8888", \
        h "9999", h "AAAA", h "BBBB", h "CCCC", h "DDDD", h "EEEE", h "FFFF"
static const uint8_t fillers[256][8] = {
    FILLER_ROW("0000"), FILLER_ROW("1111"), FILLER_ROW("2222"), FILLER_ROW("3333"),
    FILLER_ROW("4444"), FILLER_ROW("5555"), FILLER_ROW("6666"), FILLER_ROW("7777"),
    FILLER_ROW("8888"), FILLER_ROW("9999"), FILLER_ROW("AAAA"), FILLER_ROW("BBBB"),
    FILLER_ROW("CCCC"), FILLER_ROW("DDDD"), FILLER_ROW("EEEE"), FILLER_ROW("FFFF"),
};

/* Padded with zeros to whole vectors. */
static const uint8_t gensort_mask[112] = "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
                                         "\xF0\xE8\xE4\xE2\xE1\xD8\xD4\xD2\xD1\xCC"
                                         "\xCA\xC9\xC6\xC5\xC3\xB8\xB4\xB2\xB1\xAC"
                                         "\xAA\xA9\xA6\xA5\xA3\x9C\x9A\x99\x96\x95"
                                         "\x93\x8E\x8D\x8B\x87\x78\x74\x72\x71\x6C"
                                         "\x6A\x69\x66\x65\x63\x5C\x5A\x59\x56\x55"
                                         "\x53\x4E\x4D\x4B\x47\x3C\x3A\x39\x36\x35"
                                         "\x33\x2E\x2D\x2B\x27\x1E\x1D\x1B\x17\x0F"
                                         "\xC8\xC4\xC2\xC1\x98\x94\x92\x91\x8C\xE0"
                                         "\x17\x0F\x33\x2E\x2D\x2B\x27\x1E\x1D\x1B";

struct run {
    uint128 first;
    size_t count;
    uint8_t digits[NUMBER_DIGITS];                /* of `first` */
    uint128 values[RUN_RECORDS + GENSORT_FIELDS]; /* from the first record's, and a few past */
};

static uint128 next_value(uint128 value)
{
    return value * MULTIPLIER + INCREMENT;
}

/* A step that is applied twice is again a step, so each bit of the number costs one. */
static uint128 value_of_record(uint128 number)
{
    uint128 value = next_value(0);
    uint128 multiplier = MULTIPLIER;
    uint128 increment = INCREMENT;
    for (; number != 0; number >>= 1) {
        if (number & 1)
            value = value * multiplier + increment;
        increment += increment * multiplier;
        multiplier *= multiplier;
    }
    return value;
}

static void store_big_endian(uint8_t *out, uint64_t word)
{
    word = htobe64(word);
    memcpy(out, &word, sizeof word);
}

/* Spills six bytes past the key. */
static void put_top10(uint8_t *out, uint128 value)
{
    store_big_endian(out, (uint64_t)(value >> 64));
    store_big_endian(out + 8, (uint64_t)value);
}

static void put_base95(uint8_t *out, uint32_t number, int digits)
{
#pragma GCC unroll 4
    for (int i = 0; i < digits; i++, number /= 95)
        out[i] = (uint8_t)(' ' + number % 95);
}

/* Digits go lowest first. Splitting into 32-bit groups lets their divisions overlap. */
static inline void put_ascii_key(uint8_t *out, uint128 value)
{
    const uint64_t group = 95 * 95 * 95 * 95;
    const uint64_t high = (uint64_t)(value >> 64);
    put_base95(out, (uint32_t)(high % group), 4);
    put_base95(out + 4, (uint32_t)(high / group % group), 4);
    put_base95(out + 8, (uint32_t)((uint64_t)value % (95 * 95)), 2);
}

static void put_hex_byte(uint8_t *out, uint8_t byte)
{
    memcpy(out, &fillers[byte][3], 2);
}

static void put_number(uint8_t *record, const struct run *run, size_t index)
{
    memcpy(record + NUMBER_OFFSET, run->digits, NUMBER_DIGITS);
    put_hex_byte(record + NUMBER_OFFSET + NUMBER_DIGITS - 2, (uint8_t)(run->first + index));
}

/* The lowest 12 digits, in 48 bytes. */
static inline void put_filler(uint8_t *out, uint64_t value)
{
#pragma GCC unroll 6
    for (int i = 0; i < 6; i++)
        memcpy(out + 8 * i, fillers[(uint8_t)(value >> (40 - 8 * i))], 8);
}

static void write_teragen(const struct run *run, uint8_t *restrict out)
{
    for (size_t i = 0; i < run->count; i++, out += TERA_RECORD_BYTES) {
        put_top10(out, run->values[i]);
        memcpy(out + 10, (uint8_t[]){0x00, 0x11}, 2);
        put_number(out, run, i);
        memcpy(out + 44, (uint8_t[]){0x88, 0x99, 0xAA, 0xBB}, 4);
        put_filler(out + 48, (uint64_t)run->values[i]);
        memcpy(out + 96, (uint8_t[]){0xCC, 0xDD, 0xEE, 0xFF}, 4);
    }
}

static void write_ascii(const struct run *run, uint8_t *restrict out)
{
    for (size_t i = 0; i < run->count; i++, out += TERA_RECORD_BYTES) {
        const uint64_t low = (uint64_t)run->values[i];
        put_ascii_key(out, run->values[i]);
        memset(out + 10, ' ', 2);
        put_number(out, run, i);
        memset(out + 44, ' ', 2);
        memcpy(out + 46, fillers[(low >> 48) & 0xf] + 4, 4);
        put_filler(out + 50, low);
        memcpy(out + 98, (uint8_t[]){'\r', '\n'}, 2);
    }
}

/* With all the keys laid end to end, a record is the 100 bytes that start at its own key. */
static void write_gensort(const struct run *run, uint8_t *restrict out)
{
    uint8_t keys[COUNT_OF(run->values) * TERA_KEY_BYTES + 16] = {0};
    for (size_t i = 0; i < run->count + GENSORT_FIELDS; i++)
        put_top10(keys + i * TERA_KEY_BYTES, run->values[i]);

    for (size_t i = 0; i < run->count; i++, out += TERA_RECORD_BYTES) {
#pragma GCC unroll 7
        for (size_t at = 0; at < sizeof gensort_mask; at += 16) {
            uint64_t __attribute__((vector_size(16))) fields, mask;
            memcpy(&fields, keys + i * TERA_KEY_BYTES + at, 16);
            memcpy(&mask, gensort_mask + at, 16);
            fields ^= mask;
            memcpy(out + at, &fields, 16);
        }
    }
}

/* The record whose key lends its start to this one's: the number's bit length, with two quirks. */
static unsigned skew_donor(uint128 number)
{
    const uint64_t high = (uint64_t)(number >> 64);
    const uint64_t word = high != 0 ? high : (uint64_t)number;
    const unsigned length = word != 0 ? 64 - (unsigned)__builtin_clzll(word) : 0;
    return (high != 0 ? 64 : 0) + (length > 60 ? 64 : length);
}

/* The first eight bytes of a record's unskewed key, as a number. */
static uint64_t key_head(enum generator_layout layout, uint128 number)
{
    const uint128 value = value_of_record(number);
    if (layout != GENERATOR_ASCII)
        return (uint64_t)(value >> 64);
    uint64_t words[2];
    put_ascii_key((uint8_t *)words, value);
    return be64toh(words[0]);
}

static unsigned skew_bits(enum generator_layout layout, uint128 value)
{
    const unsigned draw = (unsigned)(value >> 32);
    if (layout == GENERATOR_ASCII)
        return draw % 8 == 7 ? 0 : 8 * (draw % 8);
    return draw % 64 > 48 ? 0 : draw % 64;
}

static void skew_keys(enum generator_layout layout, const struct run *run, uint8_t *out)
{
    unsigned donor = skew_donor(run->first);
    uint64_t donor_head = key_head(layout, donor);
    for (size_t i = 0; i < run->count; i++, out += TERA_RECORD_BYTES) {
        if (skew_donor(run->first + i) != donor) {
            donor = skew_donor(run->first + i);
            donor_head = key_head(layout, donor);
        }
        const uint64_t own_bits = UINT64_MAX >> skew_bits(layout, run->values[i]);
        uint64_t head;
        memcpy(&head, out, sizeof head);
        store_big_endian(out, (be64toh(head) & own_bits) | (donor_head & ~own_bits));
    }
}

/* Takes up to `most` records, given the first one's number and value. */
static void start_run(struct run *run, uint128 first, uint128 value, size_t most)
{
    run->first = first;
    run->count = min_u64(most, RUN_RECORDS - (uint64_t)(first % RUN_RECORDS));
    for (int i = 0; i < NUMBER_DIGITS / 2; i++)
        put_hex_byte(run->digits + 2 * i, (uint8_t)(first >> (120 - 8 * i)));
    for (size_t i = 0; i < run->count + GENSORT_FIELDS; i++, value = next_value(value))
        run->values[i] = value;
}

void generate_records(enum generator_layout layout, bool skew, unsigned __int128 first,
                      size_t count, uint8_t *out)
{
    uint128 value = value_of_record(first);
    while (count > 0) {
        struct run run;
        start_run(&run, first, value, count);
        if (layout == GENERATOR_TERAGEN)
            write_teragen(&run, out);
        else if (layout == GENERATOR_GENSORT)
            write_gensort(&run, out);
        else
            write_ascii(&run, out);
        if (skew)
            skew_keys(layout, &run, out);

        value = run.values[run.count];
        first += run.count;
        count -= run.count;
        out += run.count * TERA_RECORD_BYTES;
    }
}

uint64_t teragen_first_row(uint64_t rows, uint32_t maps, uint32_t map)
{
    /* Hadoop's doubles can round past the end. */
    const double row = ceil((double)rows * map / maps);
    return map >= maps || row >= (double)rows ? rows : (uint64_t)row;
}
