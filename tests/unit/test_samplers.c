#include "common/hadoop/samplers.h"

#include <stdlib.h>

#include "common/base/random.h"
#include "common/hadoop/generator.h"
#include "tests/unit/golden.h"
#include "tests/unit/suite.h"

#define BATCH_KEYS 64

enum keys {
    KEYS_TERAGEN,    /* of the 100-byte rows in the split */
    KEYS_NUMBERS,    /* the split's offsets, in six digits */
    KEYS_DESCENDING, /* the same texts, with sort strings that reverse their order */
    KEYS_LISTED,     /* the strings of `list` at those offsets */
    KEYS_FAILING,
};

struct fake_input {
    enum keys keys;
    struct batch list;
    uint64_t first, next, end;
    struct batch batch;
    struct span spans[BATCH_KEYS];
    uint8_t memory[BATCH_KEYS * TERA_RECORD_BYTES + SLACK_BYTES];
};

static bool fake_open(void *context, struct hadoop_split split, struct error *err)
{
    struct fake_input *input = context;
    const uint64_t unit = input->keys == KEYS_TERAGEN ? TERA_RECORD_BYTES : 1;
    input->next = divide_up(split.offset, unit);
    input->end = divide_up(split.offset + split.size, unit);
    return input->keys != KEYS_FAILING || split.offset == 0 || error_set(err, "cannot open");
}

static bool fake_next(void *context, struct batch *keys, struct error *err)
{
    (void)err;
    struct fake_input *input = context;
    const size_t count = min_u64(BATCH_KEYS, input->end - input->next);
    input->first = input->next;
    input->next += count;
    input->batch = (struct batch){input->memory, input->spans, count};
    if (input->keys == KEYS_LISTED)
        input->batch = batch_slice(&input->list, input->first, count);
    if (input->keys == KEYS_TERAGEN)
        generate_records(GENERATOR_TERAGEN, false, input->first, count, input->memory);
    for (uint32_t i = 0; i < count; i++) {
        const size_t number = input->first + i;
        input->spans[i] = (struct span){i * TERA_RECORD_BYTES, TERA_KEY_BYTES};
        if (input->keys != KEYS_TERAGEN)
            input->spans[i].size =
                (uint32_t)sprintf((char *)input->memory + input->spans[i].offset, "%06zu",
                                  input->keys == KEYS_DESCENDING ? 999999 - number : number);
    }
    *keys = input->batch;
    return true;
}

static void fake_describe(void *context, size_t index, struct buffer *out)
{
    const struct fake_input *input = context;
    const struct bytes key = batch_at(&input->batch, index);
    if (input->keys == KEYS_DESCENDING)
        buffer_printf(out, "%06zu", (size_t)input->first + index);
    else
        buffer_append(out, key.data, key.size);
}

/* One input file, sampled by a rule. */
struct trial {
    struct fake_input input;
    uint64_t size;
    size_t budget_bytes; /* 0 for plenty */
    struct sampler_rule rule;
    struct hadoop_sample sample;
    struct arena arena;
};

static void set_rule(struct trial *trial, const char *text)
{
    struct error err;
    ck_assert(sampler_rule_parse(text, &trial->rule, &err));
}

static bool draw(struct trial *trial, struct error *err)
{
    const struct key_source source = {&trial->input, fake_open, fake_next, fake_describe};
    hadoop_sample_free(&trial->sample);
    return hadoop_sample(&trial->rule, &trial->size, 1, &source,
                         trial->budget_bytes > 0 ? trial->budget_bytes : GIB, &trial->sample, err);
}

static struct bytes *cuts_of(struct trial *trial, uint32_t parts)
{
    struct error err;
    ck_assert(draw(trial, &err));
    return hadoop_cuts(&trial->rule, &trial->sample, parts, &trial->arena);
}

/* Cuts are separated by spaces, and in hex for TeraGen's keys. */
static void expect_cuts(struct trial *trial, uint32_t parts, const char *expected)
{
    const struct bytes *cuts = cuts_of(trial, parts);
    struct buffer text = {0};
    buffer_printf(&text, "%s", "");
    for (uint32_t i = 0; i + 1 < parts; i++) {
        buffer_printf(&text, "%s", i > 0 ? " " : "");
        for (size_t j = 0; j < cuts[i].size; j++)
            buffer_printf(&text, trial->input.keys == KEYS_TERAGEN ? "%02x" : "%c",
                          cuts[i].data[j]);
    }
    ck_assert_str_eq((char *)text.data, expected);
    buffer_free(&text);
}

static long number_of(struct bytes cut)
{
    return strtol((const char *)cut.data, NULL, 10);
}

static void finish(struct trial *trial)
{
    hadoop_sample_free(&trial->sample);
    arena_free(&trial->arena);
}

START_TEST(tera_gives_the_cuts_of_real_terasort_runs)
{
    struct trial trial = {.input.keys = KEYS_TERAGEN, .size = 100000};
    set_rule(&trial, "tera");
    expect_cuts(&trial, 4, "3acb3eea862445891958 79b851de662f73feacfe c035dfde543669363967");

    trial.size = 500000000;
    trial.budget_bytes = 8000000;
    expect_cuts(&trial, 10,
                "19941bfa23d45ca3677a 33dc9a839591aea77a36 4d9e57c420303d220758 "
                "67415a04a4d2d47699ec 80e39f79bedd09b50719 9a5526365d10e844b6cd "
                "b3bcc89027de114e863b ccbcca1cc5dd816a03de e688ab08462ab97afa41");
    ck_assert_uint_eq(trial.sample.splits, 15);
    ck_assert_uint_eq(trial.sample.keys, 100000);
    trial.rule.slots = 2;
    expect_cuts(&trial, 10,
                "19a06d933cefaba6b306 33cd9e6f0bc274411aeb 4d71e4e8833fcf35b9a1 "
                "6732b67beb904dd1da6e 80b3de2357afe211d790 9a0de8680e45ca2f3c36 "
                "b3766789485e295cef91 ccd9abd5bce8631dd98a e6a377cbe031565cde18");

    trial.size = 100000;
    set_rule(&trial, "tera");
    trial.rule.split_max_bytes = 4321;
    trial.rule.samples = 205;
    expect_cuts(&trial, 7,
                "1b9c153b539e54095176 3787feeb5978c11c7c72 5675e1b9d34d1d9a87eb "
                "7b2f198861fe72762ddd a9a4dba8cc82966c4b90 d833910ce34b2d587621");
    ck_assert_uint_eq(trial.sample.splits_sampled, 10);
    ck_assert_uint_eq(trial.sample.keys, 186);
    finish(&trial);
}
END_TEST

START_TEST(words_give_the_cuts_of_real_input_sampler_runs)
{
    struct buffer text = {0};
    if (!golden_read("wordcount/words.txt", &text))
        return;
    buffer_append(&text, "", 1);
    struct test_batch words = {0};
    char *rest = (char *)text.data;
    for (char *word; (word = strtok_r(rest, " \t\r\n\f", &rest));)
        test_batch_add(&words, bytes_of(word));

    struct trial trial = {.input = {KEYS_LISTED, test_batch_view(&words)}, .size = words.count};
    set_rule(&trial, "interval:0.1,10");
    expect_cuts(&trial, 4, "delimo kabe siumyo");
    ck_assert_uint_eq(trial.sample.keys, 552);
    set_rule(&trial, "split:400,10");
    expect_cuts(&trial, 4, "dajode inca rasicaze");
    finish(&trial);
    test_batch_free(&words);
    buffer_free(&text);
}
END_TEST

START_TEST(split_and_interval_read_the_first_splits)
{
    struct trial trial = {.input.keys = KEYS_NUMBERS, .size = 100, .rule.split_max_bytes = 10};
    set_rule(&trial, "split:7,3");
    expect_cuts(&trial, 6, "000001 000010 000011 000020 000021");
    set_rule(&trial, "split:1,3");
    expect_cuts(&trial, 3, "000010 000020");
    set_rule(&trial, "interval:0.25,2");
    expect_cuts(&trial, 5, "000004 000008 000012 000016");
    trial.input.keys = KEYS_DESCENDING;
    expect_cuts(&trial, 5, "000012 000008 000004 000000");
    finish(&trial);
}
END_TEST

START_TEST(ranks_are_rounded_in_single_precision)
{
    struct trial trial = {.input.keys = KEYS_NUMBERS, .size = 100000};
    set_rule(&trial, "tera");
    ck_assert_int_eq(number_of(cuts_of(&trial, 91)[85]), 94506);
    finish(&trial);
}
END_TEST

START_TEST(too_few_keys_still_give_cuts)
{
    struct trial trial = {.input.keys = KEYS_NUMBERS, .size = 3};
    set_rule(&trial, "interval:1");
    expect_cuts(&trial, 1, "");
    expect_cuts(&trial, 4, "000001 000002 000002");
    expect_cuts(&trial, 7, "000000 000001 000002 000002 000002 000002");
    trial.size = 0;
    expect_cuts(&trial, 3, " ");
    finish(&trial);
}
END_TEST

START_TEST(random_repeats_by_seed_and_reads_on_until_it_has_enough)
{
    struct trial trial = {.input.keys = KEYS_NUMBERS, .size = 100000, .rule.split_max_bytes = 1000};
    set_rule(&trial, "random:0.1,1000,2");
    const long median = number_of(cuts_of(&trial, 2)[0]);
    ck_assert_uint_eq(trial.sample.keys, 1000);
    ck_assert(trial.sample.splits_sampled >= 9 && trial.sample.splits_sampled <= 12);
    ck_assert_int_eq(number_of(cuts_of(&trial, 2)[0]), median);
    trial.rule.seed++;
    ck_assert_int_ne(number_of(cuts_of(&trial, 2)[0]), median);
    finish(&trial);
}
END_TEST

START_TEST(a_sample_over_budget_is_thinned_evenly)
{
    const char *const rules[] = {"interval:1", "split:50000", "tera", "random:1,5000"};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        struct trial trial = {
            .input.keys = KEYS_DESCENDING, .size = 50000, .budget_bytes = 100 * KIB};
        set_rule(&trial, rules[i]);
        const struct bytes *cuts = cuts_of(&trial, 4);
        ck_assert(trial.sample.keys > 500 && trial.sample.keys < 2000);
        const long tolerance = trial.rule.kind == SAMPLER_RANDOM ? 2500 : 100;
        for (int cut = 0; cut < 3; cut++)
            ck_assert_int_le(labs(number_of(cuts[cut]) - 12500L * (3 - cut)), tolerance);

        trial.budget_bytes = 1;
        trial.size = 1000;
        cuts_of(&trial, 4);
        ck_assert_uint_eq(trial.sample.keys, 1);
        finish(&trial);
    }
}
END_TEST

START_TEST(simple_cuts_agree_with_dividing_the_prefix)
{
    struct random random = {1};
    const uint32_t part_counts[] = {2, 3, 4, 7, 256, 1000, 9999, 10000};
    for (size_t i = 0; i < COUNT_OF(part_counts); i++) {
        const uint32_t parts = part_counts[i];
        struct trial trial = {.rule.kind = SAMPLER_SIMPLE};
        const struct bytes *cuts = cuts_of(&trial, parts);
        const uint64_t width = divide_up(1 << 24, parts);
        for (int round = 0; round < 1000; round++) {
            const uint64_t edge = random_below(&random, parts) * width + (round % 2) * (width - 1);
            const uint64_t prefix = round == 1 ? 0xffffff : min_u64(edge, 0xffffff);
            uint8_t digits[TERA_KEY_BYTES] = {prefix >> 16, prefix >> 8, prefix};
            memset(digits + 3, round % 2 ? 0xff : 0, TERA_KEY_BYTES - 3);
            const struct bytes key = {digits, sizeof digits};
            const uint64_t part = prefix / width;
            if ((part > 0 && bytes_compare(cuts[part - 1], key) > 0) ||
                (part + 1 < parts && bytes_compare(cuts[part], key) <= 0))
                ck_abort_msg("prefix %zu misses its part of %u", (size_t)prefix, parts);
        }
        finish(&trial);
    }
}
END_TEST

START_TEST(failures_leave_the_sample_empty)
{
    struct error err;
    struct trial trial = {.input.keys = KEYS_FAILING, .size = 100, .rule.split_max_bytes = 10};
    set_rule(&trial, "interval:1");
    ck_assert(!draw(&trial, &err));
    ck_assert_str_eq(err.text, "cannot open");
    ck_assert_uint_eq(trial.sample.keys, 0);
    trial.size = GIB;
    ck_assert(!draw(&trial, &err));
    ck_assert_ptr_nonnull(strstr(err.text, "raise the split size"));
}
END_TEST

START_TEST(rules_are_parsed_strictly)
{
    struct error err;
    struct sampler_rule rule = {.seed = 7, .slots = 3};
    ck_assert(sampler_rule_parse("random:0.5,20,3", &rule, &err));
    ck_assert(rule.kind == SAMPLER_RANDOM && rule.frequency == 0.5 && rule.samples == 20);
    ck_assert(rule.max_splits == 3 && rule.seed == 7 && rule.slots == 0);

    const char *const bad[] = {
        "",           "random",       "random:0.1",  "random:0,5",
        "random:2,5", "random:nan,5", "split:",      "split:0",
        "split:-1",   "split:5,",     "split:5,1,1", "split:5x",
        "interval:",  "interval:1,0", "tera:1",      "split:99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        ck_assert_msg(!sampler_rule_parse(bad[i], &rule, &err), "accepted %s", bad[i]);
        ck_assert_ptr_nonnull(strstr(err.text, "expected"));
    }
}
END_TEST

SUITE("samplers", tera_gives_the_cuts_of_real_terasort_runs,
      words_give_the_cuts_of_real_input_sampler_runs, split_and_interval_read_the_first_splits,
      ranks_are_rounded_in_single_precision, too_few_keys_still_give_cuts,
      random_repeats_by_seed_and_reads_on_until_it_has_enough,
      a_sample_over_budget_is_thinned_evenly, simple_cuts_agree_with_dividing_the_prefix,
      failures_leave_the_sample_empty, rules_are_parsed_strictly)
