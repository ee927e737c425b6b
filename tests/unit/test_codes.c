/* The writers of codes, each against a plain statement of its order. */
#include <stdio.h>
#include <stdlib.h>

#include "common/base/random.h"
#include "common/keys/general.h"
#include "common/keys/letters.h"
#include "common/keys/number.h"
#include "common/keys/version.h"
#include "tests/unit/suite.h"

#define TEXT_BYTES 256

/* A text with digits after its end, to catch a writer that reads on, and then its code. */
struct sample {
    char text[TEXT_BYTES];
    uint8_t padded[TEXT_BYTES + SLACK_BYTES];
    uint8_t code[2 * TEXT_BYTES + SLACK_BYTES];
    size_t code_size;
};

static struct bytes key_of(struct sample *sample)
{
    const size_t size = strlen(sample->text);
    memset(sample->padded, '7', sizeof sample->padded);
    return (struct bytes){memcpy(sample->padded, sample->text, size), size};
}

static void note_end(struct sample *sample, const uint8_t *end, struct code_bound bound)
{
    if (!end)
        ck_abort_msg("'%s' was refused", sample->text);
    sample->code_size = (size_t)(end - sample->code);
    if (sample->code_size > code_most_bytes(bound, strlen(sample->text), 1))
        ck_abort_msg("the code of '%s' passes its bound", sample->text);
}

static int sign_of(long long value)
{
    return (value > 0) - (value < 0);
}

/* Compares only the bytes that both have, which proves that neither is a prefix of the other. */
static void expect_order(const struct sample *a, const struct sample *b, int expected)
{
    const int order = sign_of(memcmp(a->code, b->code, min_u64(a->code_size, b->code_size)));
    if (order != expected || (order == 0 && a->code_size != b->code_size))
        ck_abort_msg("'%s' and '%s' compare as %d, not %d", a->text, b->text, order, expected);
}

static char *put_digits(char *at, size_t count, struct random *random)
{
    const uint64_t base = random_below(random, 2) ? 10 : 2;
    for (size_t i = 0; i < count; i++)
        *at++ = (char)('0' + random_below(random, base));
    *at = '\0';
    return at;
}

static char *put_decimal(char *at, size_t most_digits, struct random *random)
{
    if (random_below(random, 3) == 0)
        *at++ = '-';
    at = put_digits(at, 1 + random_below(random, most_digits), random);
    if (random_below(random, 2)) {
        *at++ = '.';
        at = put_digits(at, random_below(random, most_digits), random);
    }
    return at;
}

/* Makes a near miss: another digit somewhere, or another one at the end. */
static void vary(char *text, struct random *random)
{
    char *const at = text + random_below(random, strlen(text) + 1);
    if (*at == '\0')
        put_digits(at, 1, random);
    else if (is_digit((uint8_t)*at))
        *at = (char)('0' + random_below(random, 10));
}

START_TEST(vectors_agree_with_plain_c)
{
    struct random random = {1};
    for (int round = 0; round < 2000; round++) {
        char text[LANE_COUNT + 1];
        put_digits(text, LANE_COUNT, &random);
        const size_t count = random_below(&random, LANE_COUNT + 1);
        text[count] = '\0';
        const lanes digits = lanes_load((const uint8_t *)text);
        const lanes ones = (lanes)(digits == '1');
        if (lanes_bits(ones) != lanes_bits_plain(ones) || lanes_digit_count(digits) != count ||
            lanes_padded_number(digits, count) != lanes_padded_number_plain(digits, count) ||
            lanes_number(digits, count) != strtoull(text, NULL, 10))
            ck_abort_msg("they differ on '%s'", text);
    }
}
END_TEST

/* Lines the digits up around the middle of a row of zeros, and returns the sign. */
static int align(const char *text, char row[TEXT_BYTES])
{
    const bool negative = *text == '-';
    text += negative;
    memset(row, '0', TEXT_BYTES);
    char *to = row + TEXT_BYTES / 2 - strcspn(text, ".");
    bool is_zero = true;
    for (; *text; text++) {
        if (*text != '.') {
            *to++ = *text;
            is_zero &= *text == '0';
        }
    }
    return is_zero ? 0 : negative ? -1 : 1;
}

static int compare_decimals(const char *a, const char *b)
{
    char rows[2][TEXT_BYTES];
    const int left = align(a, rows[0]);
    const int right = align(b, rows[1]);
    return left != right ? sign_of(left - right)
                         : left * sign_of(memcmp(rows[0], rows[1], TEXT_BYTES));
}

START_TEST(numbers_are_exact_at_any_length)
{
    static const size_t lengths[] = {2, 11, 20, 110};
    struct random random = {2};
    struct sample a;
    struct sample b;
    for (int round = 0; round < 40000; round++) {
        const uint8_t flip = round % 3 ? 0 : 0xff;
        put_decimal(a.text, lengths[round % 4], &random);
        memcpy(b.text, a.text, TEXT_BYTES);
        if (random_below(&random, 3))
            vary(b.text, &random);
        else
            put_decimal(b.text, lengths[round % 4], &random);
        note_end(&a, number_write(a.code, key_of(&a), round % 5 == 0, flip), NUMBER_BOUND);
        note_end(&b, number_write_any(b.code, key_of(&b), false, flip), NUMBER_BOUND);
        expect_order(&a, &b, (flip ? -1 : 1) * compare_decimals(a.text, b.text));
    }
}
END_TEST

START_TEST(exponents_in_cells_are_exact)
{
    struct sample a;
    struct sample b;
    char zeros[120];
    memset(zeros, '0', sizeof zeros);
    for (int count = 0; count < (int)sizeof zeros; count++) {
        snprintf(a.text, TEXT_BYTES, "+1.5E+%d", count + 1);
        snprintf(b.text, TEXT_BYTES, "15%.*s", count, zeros);
        note_end(&a, number_write(a.code, key_of(&a), true, 0), NUMBER_BOUND);
        note_end(&b, number_write(b.code, key_of(&b), true, 0), NUMBER_BOUND);
        expect_order(&a, &b, 0);

        snprintf(a.text, TEXT_BYTES, "1e-%d", count + 1);
        snprintf(b.text, TEXT_BYTES, "0.%.*s1", count, zeros);
        note_end(&a, number_write(a.code, key_of(&a), true, 0), NUMBER_BOUND);
        note_end(&b, number_write(b.code, key_of(&b), true, 0), NUMBER_BOUND);
        expect_order(&a, &b, 0);
    }
}
END_TEST

/* The fast path sees the decimal text, and strtold alone its exact value in hexadecimal. */
START_TEST(general_numbers_round_as_strtold_does)
{
    struct general_powers *powers = general_powers_new();
    struct random random = {3};
    struct sample a;
    struct sample b;
    long double previous = 0;
    for (int round = 0; round < 60000; round++) {
        char *end = put_decimal(a.text, round % 2 ? 10 : 21, &random);
        const int range = (int[]){5, 30, 360, 5000}[random_below(&random, 4)];
        snprintf(end, 8, "e%d", (int)random_below(&random, 2 * (uint64_t)range) - range);
        const long double value = strtold(a.text, NULL);
        note_end(&a, general_write(a.code, key_of(&a), powers, false, 0), GENERAL_BOUND);
        if (round > 0)
            expect_order(&a, &b, (value > previous) - (value < previous));

        snprintf(b.text, TEXT_BYTES, "%La", value);
        note_end(&b, general_write(b.code, key_of(&b), powers, true, 0), GENERAL_BOUND);
        expect_order(&a, &b, 0);
        previous = value;
    }
    free(powers);
}
END_TEST

START_TEST(a_column_of_general_numbers_gets_the_codes_of_each_alone)
{
    static const char *const endings[] = {"", "", "e5", "E-12", "e", "e+", "x1", " 1", ".5"};
    struct general_powers *powers = general_powers_new();
    struct random random = {5};
    struct sample alone;
    struct sample together[GROUP_RECORDS];
    for (int round = 0; round < 200; round++) {
        const uint8_t flip = round % 3 ? 0 : 0xff;
        struct test_batch fields = {0};
        uint32_t starts[GROUP_RECORDS];
        uint32_t ends[GROUP_RECORDS];
        uint8_t *outs[GROUP_RECORDS];
        for (size_t i = 0; i < GROUP_RECORDS; i++) {
            char *const text = memset(together[i].text, ' ', 2);
            char *const end = put_decimal(text + 2, i % 2 ? 10 : 21, &random);
            snprintf(end, 8, "%s", endings[random_below(&random, COUNT_OF(endings))]);
            test_batch_add(&fields, bytes_of(text + i % 3));
            starts[i] = fields.spans[i].offset;
            ends[i] = starts[i] + fields.spans[i].size;
            outs[i] = together[i].code;
        }
        general_write_column(outs, (struct column){fields.text.data, starts, ends, 0},
                             GROUP_RECORDS, powers, flip);
        for (size_t i = 0; i < GROUP_RECORDS; i++) {
            note_end(&together[i], outs[i], GENERAL_BOUND);
            snprintf(alone.text, TEXT_BYTES, "%La", strtold(together[i].text, NULL));
            note_end(&alone, general_write(alone.code, key_of(&alone), powers, true, flip),
                     GENERAL_BOUND);
            expect_order(&together[i], &alone, 0);
        }
        test_batch_free(&fields);
    }
    free(powers);
}
END_TEST

/* With 64 bits of mantissa, each of these lies exactly between two long doubles. */
START_TEST(general_ties_round_to_even)
{
    struct general_powers *powers = general_powers_new();
    struct sample a;
    struct sample b;
    for (unsigned long long digits = 3689348814741910325; digits < 3689348814741910425;
         digits += 2) {
        snprintf(a.text, TEXT_BYTES, "%llue1", digits);
        snprintf(b.text, TEXT_BYTES, "%La", strtold(a.text, NULL));
        note_end(&a, general_write(a.code, key_of(&a), powers, false, 0), GENERAL_BOUND);
        note_end(&b, general_write(b.code, key_of(&b), powers, false, 0), GENERAL_BOUND);
        expect_order(&a, &b, 0);
    }
    free(powers);
}
END_TEST

START_TEST(versions_follow_the_rules_of_the_manual)
{
    static const char *const rising[] = {
        "",
        ".",
        "..",
        ".a",
        ".b",
        ".1",
        "~",
        "1~",
        "1",
        "1%",
        "1.2",
        "9",
        "10",
        "256",
        "999999999999999999",
        "1000000000000000000",
        "1000000000000000001",
        "A",
        "a",
        "a0.b",
        "a.b",
        "a1",
        "az",
        "a%",
        "a\xff",
        "foo7a.7z",
        "foo07.7z",
        "hello.foobar4",
        "hello.foobar65",
        "hello-8.txt",
        "hello-8.2.txt",
        "hello-8.10.txt",
        "sixteen-and-more-bytes.tar.gz",
        "sixteen-and-more-bytes.tar.xz",
        "sixteen-and-more-bytesA",
    };
    struct sample a;
    struct sample b;
    for (size_t i = 0; i < COUNT_OF(rising); i++) {
        for (size_t j = 0; j < COUNT_OF(rising); j++) {
            const uint8_t flip = (i + j) % 3 ? 0 : 0xff;
            snprintf(a.text, TEXT_BYTES, "%s", rising[i]);
            snprintf(b.text, TEXT_BYTES, "%s", rising[j]);
            note_end(&a, version_write(a.code, key_of(&a), flip), VERSION_BOUND);
            note_end(&b, version_write(b.code, key_of(&b), flip), VERSION_BOUND);
            expect_order(&a, &b, (flip ? -1 : 1) * ((i > j) - (i < j)));
        }
    }
}
END_TEST

static int version_weight(uint8_t byte)
{
    return byte == '~'                      ? -1
           : is_digit(byte) || byte == '\0' ? 0
           : is_letter(byte)                ? byte
                                            : 256 + byte;
}

/* For names without a dot, and so without a suffix. */
static int compare_versions(const char *a, const char *b)
{
    while (*a || *b) {
        for (; version_weight(*a) != 0 || version_weight(*b) != 0; a++, b++)
            if (version_weight(*a) != version_weight(*b))
                return sign_of(version_weight(*a) - version_weight(*b));
        a += strspn(a, "0");
        b += strspn(b, "0");
        const size_t left = strspn(a, "0123456789");
        const size_t right = strspn(b, "0123456789");
        const int order = left != right ? (int)left - (int)right : memcmp(a, b, left);
        if (order != 0)
            return sign_of(order);
        a += left;
        b += right;
    }
    return 0;
}

START_TEST(versions_compare_their_numbers_wherever_they_lie)
{
    static const char others[] = "~-Zaz/:{\x7f\xf7\xf8\xff";
    struct random random = {6};
    struct sample a;
    struct sample b;
    for (int round = 0; round < 40000; round++) {
        char *end = a.text;
        for (size_t parts = 1 + random_below(&random, 12); parts > 0; parts--) {
            *end++ = others[random_below(&random, sizeof others - 1)];
            end =
                put_digits(end, random_below(&random, random_below(&random, 3) ? 4 : 19), &random);
        }
        memcpy(b.text, a.text, TEXT_BYTES);
        char *const at = b.text + random_below(&random, strlen(b.text));
        if (round % 3 == 0) {
            vary(b.text, &random);
        } else if (round % 3 == 1) {
            *at = others[random_below(&random, sizeof others - 1)];
        } else {
            memmove(at + 1, at, strlen(at) + 1);
            *at = (char)('0' + random_below(&random, 2));
        }
        note_end(&a, version_write(a.code, key_of(&a), 0), VERSION_BOUND);
        note_end(&b, version_write(b.code, key_of(&b), 0), VERSION_BOUND);
        expect_order(&a, &b, compare_versions(a.text, b.text));
    }
}
END_TEST

START_TEST(text_keeps_the_order_of_its_bytes)
{
    static const uint8_t alphabet[] = {0, 1, 2, '\t', '\v', 'a', 0xff};
    struct random random = {4};
    struct sample samples[2] = {0};
    for (int round = 0; round < 20000; round++) {
        const lanes flips = lanes_of(round % 3 ? 0 : 0xff);
        const size_t shared = random_below(&random, 40);
        struct bytes keys[2];
        for (size_t i = 0; i < 2; i++) {
            struct sample *sample = &samples[i];
            keys[i] = (struct bytes){sample->padded, shared + random_below(&random, 3)};
            memset(sample->padded, 'a', shared);
            for (size_t at = shared; at < shared + 3; at++)
                sample->padded[at] = alphabet[random_below(&random, sizeof alphabet)];
            const uint8_t *end = round % 2 ? letters_write_cell(sample->code, keys[i], false, flips)
                                           : letters_write_line(sample->code, keys[i], 0,
                                                                lanes_of('\n'), false, flips);
            sample->code_size = (size_t)(end - sample->code);
        }
        expect_order(samples, samples + 1,
                     (flips[0] ? -1 : 1) * sign_of(bytes_compare(keys[0], keys[1])));
    }
}
END_TEST

SUITE("codes", vectors_agree_with_plain_c, numbers_are_exact_at_any_length,
      exponents_in_cells_are_exact, general_numbers_round_as_strtold_does,
      a_column_of_general_numbers_gets_the_codes_of_each_alone, general_ties_round_to_even,
      versions_follow_the_rules_of_the_manual, versions_compare_their_numbers_wherever_they_lie,
      text_keeps_the_order_of_its_bytes)
