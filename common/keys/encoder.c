/*
 * A comparison function would find and parse the same keys some twenty times for each record, and
 * would leave nothing for a trie or a radix sort to hold on to. So each record is read once, into
 *
 *     [comment byte]  code of key 1  ...  code of key N  [the record, as the last resort]
 *
 * No code is a prefix of another (code.h). Two strings whose keys differ therefore differ within
 * their codes, whatever follows, and that is what lets the keys alone serve as a cut point.
 *
 * recipe.h works out the steps, steps.h and groups.h carry them out, and this file deals in memory.
 * Room for the worst case is allocated first, so that no writer has to check for it; only the part
 * that is written ever becomes resident.
 */
#include "common/keys/encoder.h"

#include <stdlib.h>

#include "common/keys/groups.h"
#include "common/keys/key_text.h"

#define STRINGS_LIMIT_BYTES ((size_t)UINT32_MAX)

struct encoder {
    struct workbench bench;
    uint8_t *strings;
    size_t strings_capacity;
    struct span *spans;
    size_t spans_capacity;
};

struct encoder *encoder_new(const struct ordering *ordering, const struct layout *layout)
{
    struct encoder *encoder = memory_new(1, sizeof *encoder);
    workbench_init(&encoder->bench, ordering, layout);
    return encoder;
}

void encoder_free(struct encoder *encoder)
{
    if (!encoder)
        return;
    workbench_free(&encoder->bench);
    free(encoder->strings);
    free(encoder->spans);
    free(encoder);
}

/* Whether the strings end where the records do. */
static bool reaches_record_end(const struct recipe *recipe, enum reach reach)
{
    return recipe->layout.kind != LAYOUT_FIXED ||
           recipe->layout.key_size >= recipe->layout.record_size ||
           (recipe->last_resort && reach == REACH_LAST_RESORT);
}

bool encoder_is_identity(const struct encoder *encoder)
{
    const struct recipe *recipe = &encoder->bench.recipe;
    return recipe->keys_in_place && reaches_record_end(recipe, REACH_LAST_RESORT);
}

bool encoder_is_comment(const struct encoder *encoder, struct bytes string)
{
    return encoder->bench.recipe.comment_prefix.size > 0 && string.size == 1 &&
           string.data[0] == STRING_COMMENT;
}

size_t encoder_memory(const struct encoder *encoder, size_t record_bytes, size_t record_count)
{
    const struct recipe *recipe = &encoder->bench.recipe;
    if (encoder_is_identity(encoder))
        return 0;
    bool filters = false;
    for (size_t i = 0; i < recipe->step_count; i++)
        filters |= recipe->steps[i].filter != NULL;

    /* Unquoting and filtering each copy one key at a time. */
    const size_t copies = (size_t)filters + (recipe->splitting == SPLIT_CELLS);
    return code_most_bytes(recipe->bound, record_bytes, record_count) + SLACK_BYTES +
           record_count * sizeof(struct span) +
           copies * (min_u64(record_bytes, RECORD_LIMIT_BYTES) + SLACK_BYTES);
}

static size_t total_bytes(const struct batch *records)
{
    size_t total = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < records->count; i++)
        total += records->spans[i].size;
    return total;
}

static void make_room(struct encoder *encoder, size_t wanted, size_t count)
{
    if (!encoder->strings || wanted > encoder->strings_capacity) {
        encoder->strings = memory_resize(encoder->strings, wanted + SLACK_BYTES, 1);
        encoder->strings_capacity = wanted;
    }
    if (count > encoder->spans_capacity) {
        encoder->spans = memory_resize(encoder->spans, count, sizeof *encoder->spans);
        encoder->spans_capacity = count;
    }
}

static struct batch encode_fixed(struct encoder *encoder, const struct batch *records,
                                 enum reach reach)
{
    const struct recipe *recipe = &encoder->bench.recipe;
    const uint32_t most = reaches_record_end(recipe, reach) ? UINT32_MAX : recipe->layout.key_size;
    make_room(encoder, recipe->reversed ? total_bytes(records) : 0, records->count);
    uint32_t offset = 0;
    for (size_t i = 0; i < records->count; i++) {
        const struct bytes key = bytes_prefix(batch_at(records, i), most);
        if (recipe->reversed) {
            for (size_t at = 0; at < key.size; at += LANE_COUNT)
                lanes_store(encoder->strings + offset + at, ~lanes_load(key.data + at));
        } else {
            offset = records->spans[i].offset;
        }
        encoder->spans[i] = (struct span){offset, (uint32_t)key.size};
        offset += (uint32_t)key.size;
    }
    return (struct batch){recipe->reversed ? encoder->strings : records->base, encoder->spans,
                          records->count};
}

/* How many of the records are sure to fit, if `used` bytes are taken. */
static size_t count_fitting(struct code_bound bound, struct batch records, size_t used)
{
    size_t count = 0;
    for (; count < records.count; count++) {
        used += code_most_bytes(bound, records.spans[count].size, 1);
        if (used > STRINGS_LIMIT_BYTES)
            break;
    }
    return count;
}

/* One round does it, unless the worst case passes the limit. The real strings still may not. */
static bool encode_rounds(struct encoder *encoder, const struct batch *records, bool last_resort,
                          size_t *done, struct error *err)
{
    const struct code_bound bound = encoder->bench.recipe.bound;
    const size_t record_bytes = total_bytes(records);
    const size_t most = code_most_bytes(bound, record_bytes, records->count);
    size_t used = 0;
    for (*done = 0; *done < records->count;) {
        struct batch round = batch_slice(records, *done, records->count - *done);
        if (most > STRINGS_LIMIT_BYTES)
            round.count = count_fitting(bound, round, used);
        if (round.count == 0)
            return error_set(err, "the sort keys could pass 4 GiB: use fewer keys that overlap");

        make_room(encoder, min_u64(most, STRINGS_LIMIT_BYTES), records->count);
        struct string_room room = {encoder->strings, encoder->spans + *done, used};
        const size_t good = groups_encode(&encoder->bench, round, record_bytes / records->count,
                                          last_resort, &room, err);
        used = room.used;
        *done += good;
        if (good < round.count)
            return false;
    }
    return true;
}

bool encoder_encode(struct encoder *encoder, const struct batch *records, enum reach reach,
                    struct batch *strings, size_t *bad_record, struct error *err)
{
    const struct recipe *recipe = &encoder->bench.recipe;
    if (records->count == 0 || (recipe->keys_in_place && reaches_record_end(recipe, reach))) {
        *strings = *records;
        return true;
    }
    if (recipe->layout.kind == LAYOUT_FIXED) {
        *strings = encode_fixed(encoder, records, reach);
        return true;
    }
    size_t done;
    if (!encode_rounds(encoder, records, recipe->last_resort && reach == REACH_LAST_RESORT, &done,
                       err)) {
        *bad_record = done;
        return false;
    }
    *strings = (struct batch){encoder->strings, encoder->spans, records->count};
    return true;
}

struct bytes encoder_field(struct encoder *encoder, struct bytes record, uint32_t field)
{
    const struct recipe *recipe = &encoder->bench.recipe;
    const enum splitting splitting = recipe->splitting;
    if (splitting == SPLIT_CELLS)
        record = cells_of_row(record);
    struct field_walk walk =
        field_walk_start(record, lanes_of(recipe->separator), splitting, false);
    const size_t start =
        field > 1 ? field_skip(&walk, field - 1, splitting, false) + field_gap(splitting) : 0;
    const size_t end = field_skip(&walk, 1, splitting, false);
    const struct bytes found = bytes_between(record.data + min_u64(start, end), record.data + end);
    return splitting == SPLIT_CELLS ? cell_value(found, &encoder->bench.unquoted) : found;
}

/* A comment has no keys. Its text is the prefix, and then more joiners than any keys can have. */
static void append_comment_text(const struct recipe *recipe, uint8_t joiner, struct buffer *out)
{
    buffer_append(out, recipe->comment_prefix.data, recipe->comment_prefix.size);
    for (size_t i = 0; i < recipe->step_count; i++)
        buffer_append(out, &joiner, 1);
}

static bool is_comment_text(const struct recipe *recipe, struct bytes text, uint8_t joiner)
{
    struct buffer expected = {0};
    append_comment_text(recipe, joiner, &expected);
    const bool same = bytes_equal(text, buffer_bytes(&expected));
    buffer_free(&expected);
    return same;
}

void encoder_key_text(struct encoder *encoder, struct bytes record, uint8_t joiner,
                      struct buffer *out)
{
    if (is_comment(encoder->bench.recipe.comment_prefix, record))
        append_comment_text(&encoder->bench.recipe, joiner, out);
    else
        key_text_append(&encoder->bench, record, joiner, out);
}

void encoder_encode_key_text(struct encoder *encoder, struct bytes text, uint8_t joiner,
                             struct buffer *out)
{
    if (encoder->bench.recipe.comment_prefix.size > 0) {
        const bool comment = is_comment_text(&encoder->bench.recipe, text, joiner);
        buffer_append(out, &(uint8_t){comment ? STRING_COMMENT : STRING_DATA}, 1);
        if (comment)
            return;
    }
    key_text_encode(&encoder->bench, text, joiner, out);
}
