#include <stdio.h>
#include <stdlib.h>

#include "common/base/random.h"
#include "common/keys/encoder.h"
#include "common/keys/integers.h"
#include "common/keys/number.h"
#include "tests/unit/suite.h"

#define TEXT_BYTES 320

static const char *pick(const char *const *choices, size_t count, struct random *random)
{
    return choices[random_below(random, count)];
}

/* An integer of up to that many digits, in one of the spellings that -n takes for it, or nearly. */
static void add_spelling(struct test_batch *records, size_t most_digits, struct random *random)
{
    static const char *const before[] = {"",   "",   "",  "",   "",     "",     "-",
                                         "-",  "-",  " ", "\t", " -",   "  ",   "0",
                                         "-0", " 0", "+", "--", "\x80", "-\x80"};
    static const char *const after[] = {"",  "",  "",  "",   "",   "",     "",  "",
                                        " ", "x", ".", ".0", ".5", "\x80", "/", ":"};
    char digits[TEXT_BYTES] = {0};
    size_t count = random_below(random, 40) == 0 ? 257 : random_below(random, most_digits + 1);
    const uint64_t base = most_digits < 4 ? 2 : 10;
    for (size_t i = 0; i < count; i++)
        digits[i] = (char)(random_below(random, 50) == 0 ? 0x80 : '0' + random_below(random, base));

    struct buffer text = {0};
    buffer_printf(&text, "%s%s%s", pick(before, COUNT_OF(before), random), digits,
                  pick(after, COUNT_OF(after), random));
    test_batch_add(records, buffer_bytes(&text));
    buffer_free(&text);
}

static bool is_plain(struct bytes field)
{
    char text[TEXT_BYTES];
    char printed[TEXT_BYTES];
    snprintf(text, sizeof text, "%.*s", (int)field.size, field.data);
    const long long value = strtoll(text, NULL, 10);
    snprintf(printed, sizeof printed, "%lld", value);
    return field.size <= 16 && value > -1000000000000000 && value < 1000000000000000 &&
           strcmp(text + (*text == ' ' || *text == '\t'), printed) == 0;
}

START_TEST(plain_integers_get_the_codes_of_any_number)
{
    struct random random = {1};
    for (int round = 0; round < 1200; round++) {
        cpu_limit(round % 2 ? CPU_PLAIN : CPU_AVX2);
        const uint8_t flip = round % 3 ? 0 : 0xff;
        const uint32_t gap = round % 5 == 0;
        struct test_batch records = {0};
        uint32_t starts[GROUP_RECORDS];
        uint32_t ends[GROUP_RECORDS];
        const size_t count = 1 + random_below(&random, GROUP_RECORDS);
        for (size_t i = 0; i < count; i++) {
            add_spelling(&records, 18, &random);
            starts[i] = records.spans[i].offset - gap;
            /* Some fields stop short of their digits, and some are missing. */
            const size_t size = records.spans[i].size + gap;
            ends[i] = starts[i] + (i > 0 && i % 8 == 0 ? random_below(&random, size + 1) : size);
        }
        const struct column column = {records.text.data, starts, ends, gap};
        struct integers integers;
        integers_encode(&integers, column, count, flip);

        for (size_t i = 0; i < count; i++) {
            const struct bytes field = column_at(column, i);
            uint8_t code[2 * TEXT_BYTES];
            const uint8_t *end = code;
            if (is_plain(field))
                end = number_write_any(code, without_leading_blanks(field), true, flip);
            if (!bytes_equal(bytes_between(code, end),
                             (struct bytes){(uint8_t *)&integers.codes[i], integers.sizes[i]}))
                ck_abort_msg("round %d: '%.*s'", round, (int)field.size, field.data);
        }
        test_batch_free(&records);
    }
    cpu_limit(CPU_AVX512);
}
END_TEST

static int sign_of(int value)
{
    return (value > 0) - (value < 0);
}

START_TEST(ties_are_broken_as_by_the_whole_record)
{
    const struct layout lines = {.kind = LAYOUT_LINES, .terminator = '\n'};
    struct random random = {2};
    struct test_batch spellings = {0};
    while (spellings.count < 700)
        add_spelling(&spellings, 3, &random);
    const struct batch records = test_batch_view(&spellings);

    for (int reversed = 0; reversed < 2; reversed++) {
        const struct ordering ordering = {.flags = KEY_NUMERIC | (reversed ? KEY_REVERSE : 0)};
        struct encoder *encoders[2] = {encoder_new(&ordering, &lines),
                                       encoder_new(&ordering, &lines)};
        struct batch keys;
        struct batch strings;
        size_t bad;
        struct error err;
        ck_assert(encoder_encode(encoders[0], &records, REACH_KEYS, &keys, &bad, &err));
        ck_assert(encoder_encode(encoders[1], &records, REACH_LAST_RESORT, &strings, &bad, &err));
        for (size_t i = 0; i < records.count; i++) {
            for (size_t j = 0; j < i; j++) {
                int order = bytes_compare(batch_at(&keys, i), batch_at(&keys, j));
                if (order == 0)
                    order = (reversed ? -1 : 1) *
                            sign_of(bytes_compare(batch_at(&records, i), batch_at(&records, j)));
                if (sign_of(bytes_compare(batch_at(&strings, i), batch_at(&strings, j))) !=
                    sign_of(order))
                    ck_abort_msg("records %zu and %zu", i, j);
            }
        }
        encoder_free(encoders[0]);
        encoder_free(encoders[1]);
    }
    test_batch_free(&spellings);
}
END_TEST

SUITE("integers", plain_integers_get_the_codes_of_any_number,
      ties_are_broken_as_by_the_whole_record)
