/*
 * A comparison function would find and parse the same keys some twenty times for each record, and
 * would leave nothing for a trie or a radix sort to hold on to. So each record is read once, into
 *
 *     [comment byte]  code of key 1  ...  code of key N  [the record, as the last resort]
 *
 * No code is a prefix of another (code.h). Two strings whose keys differ therefore differ within
 * their codes, whatever follows, and that is what lets the keys alone serve as a cut point.
 *
 * recipe.h works out the steps, steps.h carries them out on a record, and this file deals in
 * batches and their memory. Room for the worst case is allocated first, so that no writer has to
 * check for it; only the part that is written ever becomes resident.
 */
#include "common/keys/encoder.h"

#include <stdlib.h>

#include "common/keys/key_text.h"
#include "common/keys/steps.h"

#define STRINGS_LIMIT_BYTES ((size_t)UINT32_MAX)

/* The first byte of every string, if the ordering has a comment prefix. */
enum {
    STRING_COMMENT,
    STRING_DATA
};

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
    struct workbench *bench = &encoder->bench;
    recipe_init(&bench->recipe, ordering, layout);
    bench->marks = memory_new(MARK_FIRST_FIELD + bench->recipe.stride_count, sizeof *bench->marks);

    /* A key starts one gap after its mark, and this wraps around to 0. */
    bench->marks[MARK_RECORD_START] = -field_gap(bench->recipe.splitting);
    for (size_t i = 0; i < bench->recipe.step_count && !bench->powers; i++)
        if (bench->recipe.steps[i].reading == READ_GENERAL)
            bench->powers = general_powers_new();
    return encoder;
}

void encoder_free(struct encoder *encoder)
{
    if (!encoder)
        return;
    recipe_free(&encoder->bench.recipe);
    free(encoder->bench.marks);
    free(encoder->bench.powers);
    buffer_free(&encoder->bench.unquoted);
    buffer_free(&encoder->bench.filtered);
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

static size_t most_bytes(struct code_bound bound, size_t record_bytes, size_t record_count)
{
    return bound.per_byte * record_bytes + bound.fixed * record_count;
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
    return most_bytes(recipe->bound, record_bytes, record_count) + SLACK_BYTES +
           record_count * sizeof(struct span) +
           copies * (min_u64(record_bytes, RECORD_LIMIT_BYTES) + SLACK_BYTES);
}

static void make_room(struct encoder *encoder, const struct batch *records)
{
    size_t record_bytes = 0;
    for (size_t i = 0; i < records->count; i++)
        record_bytes += records->spans[i].size;
    const size_t wanted = min_u64(
        most_bytes(encoder->bench.recipe.bound, record_bytes, records->count), STRINGS_LIMIT_BYTES);
    if (!encoder->strings || wanted > encoder->strings_capacity) {
        encoder->strings = memory_resize(encoder->strings, wanted + SLACK_BYTES, 1);
        encoder->strings_capacity = wanted;
    }
    if (records->count > encoder->spans_capacity) {
        encoder->spans = memory_resize(encoder->spans, records->count, sizeof *encoder->spans);
        encoder->spans_capacity = records->count;
    }
}

static struct batch encode_fixed(struct encoder *encoder, const struct batch *records,
                                 enum reach reach)
{
    const struct recipe *recipe = &encoder->bench.recipe;
    const uint32_t most = reaches_record_end(recipe, reach) ? UINT32_MAX : recipe->layout.key_size;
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

static inline bool starts_with(struct bytes record, struct bytes prefix)
{
    return record.size >= prefix.size && record.data[0] == prefix.data[0] &&
           memcmp(record.data, prefix.data, prefix.size) == 0;
}

ALWAYS_INLINE uint8_t *write_record(struct workbench *bench, const struct recipe *recipe,
                                    size_t *marks, uint8_t *out, struct bytes record,
                                    enum splitting splitting)
{
    if (UNLIKELY(recipe->comment_prefix.size > 0)) {
        const bool is_comment = starts_with(record, recipe->comment_prefix);
        *out++ = is_comment ? STRING_COMMENT : STRING_DATA;
        if (is_comment)
            return out;
    }
    if (splitting == SPLIT_CELLS)
        record = cells_of_row(record);
    steps_mark(recipe, marks, record, splitting, true);

    const lanes terminator = lanes_of(recipe->layout.terminator);
    for (size_t i = 0; i < recipe->step_count; i++) {
        const struct step *step = &recipe->steps[i];
        const struct bytes key = step_find(bench, step, marks, record, splitting);
        out = step_write(bench, step, out, key, terminator, splitting);
        if (splitting == SPLIT_CELLS && !out)
            return NULL;
    }

    if (splitting == SPLIT_CELLS || !recipe->last_resort)
        return out;
    if (recipe->reversed)
        return letters_write_line(out, record, terminator, false, lanes_of(0xff));
    copy_with_slack(out, record.data, record.size);
    return out + record.size;
}

/* Returns how many records it encoded, which is all of them unless it filled in the error. */
ALWAYS_INLINE size_t write_records(struct encoder *encoder, struct batch records, enum reach reach,
                                   enum splitting splitting, struct error *err)
{
    /* A byte that is stored could alias anything but locals, which would all be loaded again. */
    struct recipe recipe = encoder->bench.recipe;
    recipe.last_resort &= reach == REACH_LAST_RESORT;
    uint8_t *const base = encoder->strings;
    struct span *const spans = encoder->spans;
    size_t *const marks = encoder->bench.marks;
    const bool may_overflow = encoder->strings_capacity == STRINGS_LIMIT_BYTES;

    uint8_t *out = base;
    for (size_t i = 0; i < records.count; i++) {
        const struct bytes record = batch_at(&records, i);
        const size_t offset = (size_t)(out - base);
        if (UNLIKELY(may_overflow) &&
            offset + most_bytes(recipe.bound, record.size, 1) > STRINGS_LIMIT_BYTES) {
            error_format(err, 0, "the sort keys could pass 4 GiB: use fewer keys that overlap");
            return i;
        }
        uint8_t *const end = write_record(&encoder->bench, &recipe, marks, out, record, splitting);
        if (splitting == SPLIT_CELLS && !end) {
            steps_explain(&encoder->bench, err);
            return i;
        }
        spans[i] = (struct span){(uint32_t)offset, (uint32_t)(end - out)};
        out = end;
    }
    return records.count;
}

bool encoder_encode(struct encoder *encoder, const struct batch *records, enum reach reach,
                    struct batch *strings, size_t *bad_record, struct error *err)
{
    const struct recipe *recipe = &encoder->bench.recipe;
    if (recipe->keys_in_place && reaches_record_end(recipe, reach)) {
        *strings = *records;
        return true;
    }
    make_room(encoder, records);
    if (recipe->layout.kind == LAYOUT_FIXED) {
        *strings = encode_fixed(encoder, records, reach);
        return true;
    }

    size_t done;
    if (recipe->splitting == SPLIT_BLANKS)
        done = write_records(encoder, *records, reach, SPLIT_BLANKS, err);
    else if (recipe->splitting == SPLIT_SEPARATOR)
        done = write_records(encoder, *records, reach, SPLIT_SEPARATOR, err);
    else
        done = write_records(encoder, *records, reach, SPLIT_CELLS, err);
    if (done < records->count) {
        *bad_record = done;
        return false;
    }
    *strings = (struct batch){encoder->strings, encoder->spans, done};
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

void encoder_key_text(struct encoder *encoder, struct bytes record, uint8_t joiner,
                      struct buffer *out)
{
    key_text_append(&encoder->bench, record, joiner, out);
}

void encoder_encode_key_text(struct encoder *encoder, struct bytes text, uint8_t joiner,
                             struct buffer *out)
{
    if (encoder->bench.recipe.comment_prefix.size > 0)
        buffer_append(out, &(uint8_t){STRING_DATA}, 1);
    key_text_encode(&encoder->bench, text, joiner, out);
}
