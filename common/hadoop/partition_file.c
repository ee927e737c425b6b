/*
 * Integers are big-endian. A vint below 128 is one byte; a larger one is the byte 0x90 - L and then
 * L bytes. A string is a vint size and the bytes.
 *
 * TeraSort's file is nothing but its cuts, as strings of ten bytes. A SequenceFile is:
 *
 *   header   "SEQ" 06, key class, value class, a byte each for compressed and block-compressed,
 *            the codec's class if compressed, int32 count of metadata pairs, the pairs, and a
 *            16-byte sync marker
 *   record   int32 size of key and value, int32 size of key, key, value
 *   block    vint count, then four zlib streams as strings: key sizes, keys, value sizes, values
 *
 * FF FF FF FF and the marker stand before every block, and may stand before a record. A Text key is
 * a string, and a BytesWritable key an int32 size and the bytes. Values are empty and keys carry
 * their own sizes, so the keys of a block are all that ever needs inflating.
 */
#include "common/hadoop/partition_file.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>

#include "common/hadoop/generator.h"

#define MAGIC "SEQ"
#define VERSION 6
#define TEXT_CLASS "org.apache.hadoop.io.Text"
#define BYTES_CLASS "org.apache.hadoop.io.BytesWritable"
#define NULL_CLASS "org.apache.hadoop.io.NullWritable"
#define ZLIB_CODEC "org.apache.hadoop.io.compress.DefaultCodec"
#define SYNC_ESCAPE UINT32_MAX
#define SYNC_BYTES 16
#define VINT_BASE 0x90
#define INFLATE_STEP_BYTES (64 * KIB)

/* Arguments for %.*s that show a name from the file. */
#define SHOWN(name) (int)min_u64((name).size, 100), (const char *)(name).data

static void put_integer(struct buffer *out, uint64_t value, size_t size)
{
    while (size-- > 0)
        buffer_append(out, &(uint8_t){(uint8_t)(value >> (8 * size))}, 1);
}

static size_t vint_size(uint64_t value)
{
    return value < 128 ? 1 : 1 + divide_up(64 - (uint64_t)__builtin_clzll(value), 8);
}

static void put_string(struct buffer *out, struct bytes string)
{
    const size_t extra = vint_size(string.size) - 1;
    put_integer(out, extra == 0 ? string.size : VINT_BASE - extra, 1);
    put_integer(out, string.size, extra);
    buffer_append(out, string.data, string.size);
}

static void put_header(struct buffer *out, enum partition_form form)
{
    buffer_append(out, MAGIC, strlen(MAGIC));
    put_integer(out, VERSION, 1);
    put_string(out, bytes_of(form == PARTITION_TEXT ? TEXT_CLASS : BYTES_CLASS));
    put_string(out, bytes_of(NULL_CLASS));
    put_integer(out, 0, 2); /* not compressed */
    put_integer(out, 0, 4); /* no metadata */
    buffer_append(out, (uint8_t[SYNC_BYTES]){0}, SYNC_BYTES);
}

static void put_record(struct buffer *out, enum partition_form form, struct bytes cut)
{
    const size_t key_size = cut.size + (form == PARTITION_TEXT ? vint_size(cut.size) : 4);
    put_integer(out, key_size, 4);
    put_integer(out, key_size, 4);
    if (form == PARTITION_TEXT) {
        put_string(out, cut);
    } else {
        put_integer(out, cut.size, 4);
        buffer_append(out, cut.data, cut.size);
    }
}

static void put_tera_cut(struct buffer *out, struct bytes cut)
{
    const struct bytes key = bytes_prefix(cut, TERA_KEY_BYTES);
    put_integer(out, TERA_KEY_BYTES, 1);
    buffer_append(out, key.data, key.size);
    buffer_append(out, (uint8_t[TERA_KEY_BYTES]){0}, TERA_KEY_BYTES - key.size);
}

void partition_file_write(enum partition_form form, const struct bytes *cuts, size_t count,
                          struct buffer *out)
{
    if (form != PARTITION_TERA)
        put_header(out, form);
    for (size_t i = 0; i < count; i++) {
        if (form == PARTITION_TERA)
            put_tera_cut(out, cuts[i]);
        else
            put_record(out, form, cuts[i]);
    }
}

/* A read past the end yields nothing and marks the reader, so a series of reads needs one check. */
struct reader {
    struct bytes rest;
    bool broken;
};

static struct bytes take(struct reader *reader, uint64_t size)
{
    reader->broken |= size > reader->rest.size;
    if (reader->broken)
        return bytes_of("");
    const struct bytes taken = {reader->rest.data, size};
    reader->rest = (struct bytes){taken.data + size, reader->rest.size - size};
    return taken;
}

static uint32_t take_integer(struct reader *reader, size_t size)
{
    const struct bytes digits = take(reader, size);
    uint32_t value = 0;
    for (size_t i = 0; i < digits.size; i++)
        value = value << 8 | digits.data[i];
    return value;
}

static uint32_t take_vint(struct reader *reader)
{
    const uint32_t first = take_integer(reader, 1);
    if (first < 128)
        return first;
    reader->broken |= first >= VINT_BASE || first < VINT_BASE - 4; /* negative, or over 32 bits */
    return take_integer(reader, VINT_BASE - first);
}

static struct bytes take_string(struct reader *reader)
{
    return take(reader, take_vint(reader));
}

static struct bytes take_key(struct reader *reader, enum partition_form form)
{
    return form == PARTITION_BYTES ? take(reader, take_integer(reader, 4)) : take_string(reader);
}

struct parser {
    struct reader input;
    struct arena *arena;
    struct partition_file file; /* with its list of cuts on the heap */
    struct bytes sync;
    bool in_blocks;
    struct buffer block;
    size_t inflated_bytes;
};

static bool damaged(const struct parser *parser, struct error *err)
{
    return error_set(err, "the partition file is damaged or ends early at cut point %zu",
                     parser->file.count + 1);
}

static bool add_cut(struct parser *parser, struct bytes cut, struct error *err)
{
    if (parser->file.count == PARTITION_CUT_LIMIT)
        return error_set(err, "the partition file has more than %d cut points",
                         PARTITION_CUT_LIMIT);
    APPEND(parser->file.cuts, parser->file.count, arena_copy(parser->arena, cut));
    return true;
}

/* `keys` must hold exactly `count` of them. */
static bool add_keys(struct parser *parser, struct bytes keys, uint32_t count, struct error *err)
{
    struct reader reader = {keys, false};
    for (uint32_t left = count; left > 0; left--) {
        const struct bytes cut = take_key(&reader, parser->file.form);
        if (reader.broken || (left == 1 && reader.rest.size > 0))
            return damaged(parser, err);
        if (!add_cut(parser, cut, err))
            return false;
    }
    return true;
}

static bool parse_header(struct parser *parser, struct error *err)
{
    struct reader *input = &parser->input;
    take(input, strlen(MAGIC));
    const uint32_t version = take_integer(input, 1);
    if (!input->broken && version != VERSION)
        return error_set(err, "the partition file is a SequenceFile of version %u, not %d", version,
                         VERSION);

    const struct bytes key_class = take_string(input);
    const struct bytes value_class = take_string(input);
    const bool compressed = take_integer(input, 1) != 0;
    parser->in_blocks = take_integer(input, 1) != 0;
    const struct bytes codec = compressed ? take_string(input) : bytes_of("");
    for (uint32_t pairs = take_integer(input, 4); pairs > 0 && !input->broken; pairs--) {
        take_string(input);
        take_string(input);
    }
    parser->sync = take(input, SYNC_BYTES);
    if (input->broken || (parser->in_blocks && !compressed))
        return error_set(err, "the partition file is damaged or ends early in its header");

    const bool text = bytes_equal(key_class, bytes_of(TEXT_CLASS));
    if (!text && !bytes_equal(key_class, bytes_of(BYTES_CLASS)))
        return error_set(err,
                         "the partition file has keys of class %.*s, not Text or BytesWritable",
                         SHOWN(key_class));
    if (!bytes_equal(value_class, bytes_of(NULL_CLASS)))
        return error_set(err, "the partition file has values of class %.*s, not NullWritable",
                         SHOWN(value_class));
    if (parser->in_blocks && !bytes_equal(codec, bytes_of(ZLIB_CODEC)))
        return error_set(err, "the partition file is compressed by %.*s, not DefaultCodec",
                         SHOWN(codec));

    parser->file.form = text ? PARTITION_TEXT : PARTITION_BYTES;
    if (compressed)
        parser->file.compression = parser->in_blocks ? "block" : "record";
    return true;
}

static bool inflate_block(struct parser *parser, struct bytes stream, struct error *err)
{
    struct inflate_state *state = memory_new(1, sizeof *state);
    isal_inflate_init(state);
    state->crc_flag = ISAL_ZLIB;
    state->next_in = (uint8_t *)(uintptr_t)stream.data; // NOLINT(performance-no-int-to-ptr)
    state->avail_in = (uint32_t)stream.size;

    const size_t room_bytes = PARTITION_LIMIT_BYTES - parser->inflated_bytes;
    struct buffer *block = &parser->block;
    block->size = 0;
    int status;
    do {
        state->next_out = buffer_reserve(block, INFLATE_STEP_BYTES);
        state->avail_out = INFLATE_STEP_BYTES;
        status = isal_inflate(state);
        block->size += INFLATE_STEP_BYTES - state->avail_out;
    } while (status == ISAL_DECOMP_OK && state->block_state != ISAL_BLOCK_FINISH &&
             state->avail_out == 0 && block->size <= room_bytes);
    const bool whole = status == ISAL_DECOMP_OK && state->block_state == ISAL_BLOCK_FINISH;
    free(state);

    if (block->size > room_bytes)
        return error_set(err, "the partition file inflates to more than %zu MiB",
                         PARTITION_LIMIT_BYTES / MIB);
    parser->inflated_bytes += block->size;
    return whole || damaged(parser, err);
}

static bool take_sync(struct parser *parser)
{
    return bytes_equal(take(&parser->input, SYNC_BYTES), parser->sync);
}

static bool parse_block(struct parser *parser, struct error *err)
{
    struct reader *input = &parser->input;
    if (take_integer(input, 4) != SYNC_ESCAPE || !take_sync(parser))
        return damaged(parser, err);
    const uint32_t count = take_vint(input);
    take_string(input);
    const struct bytes keys = take_string(input);
    take_string(input);
    take_string(input);
    if (input->broken || count == 0)
        return damaged(parser, err);
    return inflate_block(parser, keys, err) &&
           add_keys(parser, buffer_bytes(&parser->block), count, err);
}

static bool parse_record(struct parser *parser, struct error *err)
{
    struct reader *input = &parser->input;
    const uint32_t record_size = take_integer(input, 4);
    if (record_size == SYNC_ESCAPE)
        return take_sync(parser) || damaged(parser, err);
    const uint32_t key_size = take_integer(input, 4);
    const struct bytes record = take(input, record_size);
    if (input->broken || key_size > record_size)
        return damaged(parser, err);
    return add_keys(parser, bytes_prefix(record, key_size), 1, err);
}

static bool parse_tera_cut(struct parser *parser, struct error *err)
{
    const struct bytes cut = take_string(&parser->input);
    return cut.size == TERA_KEY_BYTES ? add_cut(parser, cut, err) : damaged(parser, err);
}

static bool parse_cuts(struct parser *parser, struct error *err)
{
    const struct bytes content = parser->input.rest;
    if (content.size > PARTITION_LIMIT_BYTES)
        return error_set(err, "the partition file is larger than %zu MiB",
                         PARTITION_LIMIT_BYTES / MIB);

    bool (*parse_next)(struct parser *, struct error *) = parse_tera_cut;
    if (bytes_equal(bytes_prefix(content, strlen(MAGIC)), bytes_of(MAGIC))) {
        if (!parse_header(parser, err))
            return false;
        parse_next = parser->in_blocks ? parse_block : parse_record;
    } else if (content.size > 0 && content.data[0] != TERA_KEY_BYTES) {
        return error_set(err, "not a partition file: neither a SequenceFile nor TeraSort's list");
    }
    while (parser->input.rest.size > 0)
        if (!parse_next(parser, err))
            return false;
    return true;
}

bool partition_file_parse(struct bytes content, struct arena *arena, struct partition_file *file,
                          struct error *err)
{
    struct parser parser = {
        .input = {content, false},
        .arena = arena,
        .file = {.form = PARTITION_TERA, .compression = "none"},
    };
    const bool parsed = parse_cuts(&parser, err);
    if (parsed) {
        *file = parser.file;
        file->cuts = arena_new(arena, file->count, sizeof *file->cuts);
        for (size_t i = 0; i < parser.file.count; i++)
            file->cuts[i] = parser.file.cuts[i];
    }
    free(parser.file.cuts);
    buffer_free(&parser.block);
    return parsed;
}
