#include "common/records/amount.h"

#include "common/base/random.h"
#include "tests/unit/suite.h"

#define NINES "99999999999999999999999999999999999999"
#define TINIEST "0.00000000000000000000000000000000000001"

static struct amount parsed(const char *text)
{
    struct amount amount;
    struct error err;
    if (!amount_parse(bytes_of(text), &amount, &err))
        ck_abort_msg("%s", err.text);
    return amount;
}

/* Valid until the next call. */
static const char *formatted(struct amount amount)
{
    static char text[AMOUNT_TEXT_BYTES + 1];
    text[amount_format(amount, text)] = '\0';
    return text;
}

static int sign_of(__int128 number)
{
    return (number > 0) - (number < 0);
}

static struct amount random_amount(struct random *random, unsigned most_digits)
{
    __int128 digits = 0;
    for (uint64_t left = random_below(random, most_digits + 1); left > 0; left--)
        digits = digits * 10 + (random_below(random, 2) ? 0 : random_below(random, 10));
    return (struct amount){random_below(random, 2) ? digits : -digits,
                           (uint8_t)random_below(random, most_digits + 1)};
}

static __int128 at_scale(struct amount amount, unsigned scale)
{
    for (; amount.scale < scale; amount.scale++)
        amount.digits *= 10;
    return amount.digits;
}

static int compare_keys(struct amount a, struct amount b)
{
    uint8_t key_a[AMOUNT_KEY_BYTES];
    uint8_t key_b[AMOUNT_KEY_BYTES];
    amount_descending_key(a, key_a);
    amount_descending_key(b, key_b);
    return sign_of(memcmp(key_a, key_b, AMOUNT_KEY_BYTES));
}

START_TEST(reads_numbers_as_people_write_them)
{
    static const char *const cases[][2] = {
        {"", "0"},
        {" \t\r", "0"},
        {"-0", "0"},
        {"-0.00", "0.00"},
        {"+007", "7"},
        {"\t-12.50 \r", "-12.50"},
        {".5", "0.5"},
        {"5.", "5"},
        {"1.2E+05", "120000"},
        {"1.50e1", "15.0"},
        {"-1.5E-3", "-0.0015"},
        {"0e99999999999999999999999", "0"},
        {"18446744073709551616", "18446744073709551616"},
        {"000" NINES, NINES},
        {"-." NINES, "-0." NINES},
        {"1e-38", TINIEST},
        {"1e37", "10000000000000000000000000000000000000"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_str_eq(formatted(parsed(cases[i][0])), cases[i][1]);
}
END_TEST

static void check_refused(const char *text, const char *cause)
{
    struct amount amount;
    struct error err;
    ck_assert_msg(!amount_parse(bytes_of(text), &amount, &err), "accepted %s", text);
    ck_assert_msg(strstr(err.text, text) && strstr(err.text, cause), "%s", err.text);
}

START_TEST(refuses_anything_else_by_name)
{
    static const char *const malformed[] = {"1,5", "-",   ".",    "+-1", "1.2.3", "1 2",  "e5",
                                            "1e",  "1e+", "0x10", "NaN", "$5",    "1e2.5"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        check_refused(malformed[i], "not a number");

    static const char *const too_long[] = {
        (NINES "0"), (NINES ".0"), (NINES NINES), "1e38", "1e-39", "1e18446744073709551616",
    };
    for (size_t i = 0; i < COUNT_OF(too_long); i++)
        check_refused(too_long[i], "38 digits");
}
END_TEST

START_TEST(shows_a_bad_value_safely_and_briefly)
{
    uint8_t text[5000];
    memset(text, '\x1b', sizeof text);
    struct amount amount;
    struct error err;
    ck_assert(!amount_parse((struct bytes){text, sizeof text}, &amount, &err));
    ck_assert_ptr_null(strchr(err.text, '\x1b'));
    ck_assert_ptr_nonnull(strstr(err.text, "...' is not a number"));
}
END_TEST

START_TEST(adds_up_to_the_limit_and_no_further)
{
    static const char *const cases[][3] = {
        {"0.1", "0.2", "0.3"},
        {"1.50", "-1.5", "0.00"},
        {"4294967296", "1", "4294967297"},
        {NINES, "-" NINES, "0"},
        {"18e36", "-9999999999999999999999999999999999999.9",
         "8000000000000000000000000000000000000.1"},
        {NINES, "1", NULL},
        {NINES, NINES, NULL},
        {"-" NINES, "-1", NULL},
        {NINES, TINIEST, NULL},
        {"1", TINIEST, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (size_t first = 0; first < 2; first++) {
            struct amount total = parsed(cases[i][first]);
            const char *sum = cases[i][2];
            ck_assert_int_eq(amount_add(&total, parsed(cases[i][1 - first])), sum != NULL);
            ck_assert_str_eq(formatted(total), sum ? sum : cases[i][first]);
        }
    }
}
END_TEST

START_TEST(orders_the_extremes)
{
    static const char *const rising[] = {
        ("-" NINES), "-1", ("-." NINES), ("-" TINIEST), "0", TINIEST, ("." NINES), "1", NINES,
    };
    for (size_t a = 0; a < COUNT_OF(rising); a++) {
        for (size_t b = 0; b < COUNT_OF(rising); b++) {
            const int order = (a > b) - (a < b);
            ck_assert_int_eq(sign_of(amount_compare(parsed(rising[a]), parsed(rising[b]))), order);
            ck_assert_int_eq(compare_keys(parsed(rising[a]), parsed(rising[b])), -order);
        }
    }
}
END_TEST

START_TEST(agrees_with_integers_at_a_common_scale)
{
    struct random random = {1};
    for (unsigned round = 0; round < 100000; round++) {
        const struct amount a = random_amount(&random, 1 + round % 18);
        const struct amount b = random_amount(&random, 1 + round % 18);
        const unsigned scale = (unsigned)max_u64(a.scale, b.scale);

        const int order = sign_of(at_scale(a, scale) - at_scale(b, scale));
        if (sign_of(amount_compare(a, b)) != order || compare_keys(a, b) != -order)
            ck_abort_msg("wrong order in round %u", round);

        struct amount sum = a;
        if (!amount_add(&sum, b) || sum.scale != scale ||
            sum.digits != at_scale(a, scale) + at_scale(b, scale))
            ck_abort_msg("wrong sum in round %u", round);
    }
}
END_TEST

START_TEST(reads_back_what_it_writes)
{
    struct random random = {2};
    for (unsigned round = 0; round < 50000; round++) {
        const struct amount amount = random_amount(&random, AMOUNT_DIGITS);
        const struct amount again = parsed(formatted(amount));
        if (again.digits != amount.digits || again.scale != amount.scale)
            ck_abort_msg("%s changed", formatted(amount));
    }
}
END_TEST

SUITE("amount", reads_numbers_as_people_write_them, refuses_anything_else_by_name,
      shows_a_bad_value_safely_and_briefly, adds_up_to_the_limit_and_no_further,
      orders_the_extremes, agrees_with_integers_at_a_common_scale, reads_back_what_it_writes)
