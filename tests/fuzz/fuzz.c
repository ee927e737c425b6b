#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

#include "common/records/scan.h"

#define MOST_RECORDS 256

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    uint8_t *copy = memcpy(memory_new(size + SLACK_BYTES, 1), data, size);
    fuzz((struct bytes){copy, size}, &arena);
    free(copy);
    arena_free(&arena);
    return 0;
}

char *fuzz_take_line(struct bytes *input, struct arena *arena)
{
    const uint8_t *end = memchr(input->data, '\n', input->size);
    const size_t size = end ? (size_t)(end - input->data) : input->size;
    char *line = memcpy(arena_new(arena, size + 2, 1), input->data, size);
    const size_t taken = size + (end != NULL);
    *input = (struct bytes){input->data + taken, input->size - taken};
    return line;
}

struct batch fuzz_scan(const struct layout *layout, struct bytes text, struct arena *arena)
{
    struct span *spans = arena_new(arena, MOST_RECORDS + SCAN_SPARE_SPANS, sizeof *spans);
    const struct scan scan = scan_records(layout, text, spans, MOST_RECORDS);
    size_t end = 0;
    for (size_t i = 0; i < scan.count; i++) {
        assert(spans[i].offset == end);
        end += spans[i].size + layout_terminator_size(layout);
    }
    assert(end == scan.consumed && end <= text.size);
    return (struct batch){text.data, spans, scan.count};
}

static void check_strings(const struct batch *keys, const struct batch *full)
{
    for (size_t i = 1; i < keys->count; i++) {
        const struct bytes cut = batch_at(keys, i - 1);
        assert((bytes_compare(cut, batch_at(keys, i)) <= 0) ==
               (bytes_compare(cut, batch_at(full, i)) <= 0));
    }
}

void fuzz_encode(const struct ordering *ordering, const struct layout *layout,
                 const struct batch *records)
{
    struct encoder *encoders[] = {encoder_new(ordering, layout), encoder_new(ordering, layout)};
    struct batch keys, full;
    size_t bad_record = 0;
    struct error err;
    if (encoder_encode(encoders[0], records, REACH_KEYS, &keys, &bad_record, &err) &&
        encoder_encode(encoders[1], records, REACH_LAST_RESORT, &full, &bad_record, &err))
        check_strings(&keys, &full);
    else
        assert(bad_record < records->count);

    struct buffer out = {0};
    for (size_t i = 0; i < records->count; i++) {
        out.size = 0;
        encoder_key_text(encoders[0], batch_at(records, i), '\t', &out);
        encoder_encode_key_text(encoders[0], batch_at(records, i), '\t', &out);
        assert(encoder_field(encoders[0], batch_at(records, i), 2).size <= records->spans[i].size);
    }
    buffer_free(&out);
    encoder_free(encoders[0]);
    encoder_free(encoders[1]);
}
