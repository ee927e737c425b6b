/* The first line is the separator and an argument of --column. The rest is a file with a header. */
#include "common/base/cpu.h"
#include "common/keys/columns.h"
#include "common/records/amount.h"
#include "tests/fuzz/fuzz.h"

static struct batch scan_at_every_level(const struct layout *csv, struct bytes text,
                                        struct arena *arena)
{
    cpu_limit(CPU_PLAIN);
    const struct batch plain = fuzz_scan(csv, text, arena);
    for (enum cpu_level level = CPU_AVX2; level <= CPU_AVX512; level++) {
        cpu_limit(level);
        const struct batch rows = fuzz_scan(csv, text, arena);
        assert(rows.count == plain.count &&
               memcmp(rows.spans, plain.spans, rows.count * sizeof *rows.spans) == 0);
    }
    return plain;
}

static void check_amount(struct bytes text)
{
    struct amount amount, again;
    struct error err;
    char digits[AMOUNT_TEXT_BYTES + SLACK_BYTES] = "";
    if (!amount_parse(text, &amount, &err))
        return;
    const struct bytes shown = {(const uint8_t *)digits, amount_format(amount, digits)};
    const bool parsed = amount_parse(shown, &again, &err);
    assert(parsed && amount_compare(amount, again) == 0);
}

void fuzz(struct bytes input, struct arena *arena)
{
    const char *line = fuzz_take_line(&input, arena);
    if (strchr("\"\r", line[0]))
        return;
    const struct layout csv = {
        .kind = LAYOUT_CSV, .terminator = '\n', .separator = (uint8_t)line[0]};
    const struct batch rows = scan_at_every_level(&csv, input, arena);
    if (rows.count == 0)
        return;

    struct error err;
    const struct bytes header = batch_at(&rows, 0);
    const struct batch first = batch_slice(&rows, 0, min_u64(rows.count, COLUMNS_CHECKED_ROWS));
    columns_check_header(&csv, &first, &err);
    assert(columns_same_header(&csv, header, header));
    check_amount(batch_at(&rows, rows.count - 1));

    struct key key;
    struct ordering ordering = {.keys = &key, .key_count = 1, .stable = true};
    if (!key_parse_column(line + 1, arena, &key, &err) || !ordering_check(&ordering, &err) ||
        !columns_resolve(&ordering, &csv, header, &err))
        ordering.key_count = 0;
    const struct batch body = batch_slice(&rows, 1, rows.count - 1);
    fuzz_encode(&ordering, &csv, &body);
}
