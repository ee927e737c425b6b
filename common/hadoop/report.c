#include "common/hadoop/report.h"

#include <stdlib.h>

#include "common/hadoop/checksum.h"

struct label {
    const char *text;
    struct bytes key;
    size_t position; /* orders the labels of files with the same name */
};

static void put_text(struct buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text));
}

/* Hex pairs with spaces between. A shuffled file has millions, so printf is avoided. */
static void put_key(struct buffer *out, struct bytes key)
{
    static const uint8_t digits[] = "0123456789abcdef";
    if (key.size == 0)
        return;
    uint8_t *pair = buffer_reserve(out, 3 * key.size);
    for (size_t i = 0; i < key.size; i++, pair += 3) {
        pair[0] = digits[key.data[i] >> 4];
        pair[1] = digits[key.data[i] & 0xf];
        pair[2] = ' ';
    }
    out->size += 3 * key.size - 1;
}

void report_checksum(struct buffer *out, unsigned __int128 checksum)
{
    const struct checksum_text hex = checksum_hex(checksum);
    buffer_printf(out, "checksum\t%s\n", hex.text);
}

void report_misorder(struct buffer *out, const char *name, struct bytes previous_key,
                     struct bytes key)
{
    put_text(out, "error\tmisorder in ");
    put_text(out, name);
    put_text(out, " between ");
    put_key(out, previous_key);
    put_text(out, " and ");
    put_key(out, key);
    put_text(out, "\n");
}

static int compare_labels(const void *left, const void *right)
{
    const struct label *a = left, *b = right;
    const int order = strcmp(a->text, b->text);
    return order != 0 ? order : (a->position > b->position) - (a->position < b->position);
}

static void put_label(struct buffer *out, const struct label *label)
{
    buffer_printf(out, "  file %s key ", label->text);
    put_key(out, label->key);
    put_text(out, "\n");
}

size_t report_partitioning(struct buffer *out, const struct file_ends *files, size_t count)
{
    struct arena arena = {0};
    struct label *labels = arena_new(&arena, count, 2 * sizeof *labels);
    for (size_t i = 0; i < count; i++) {
        const struct file_ends *file = &files[i];
        labels[2 * i] =
            (struct label){arena_printf(&arena, "%s:begin", file->name), file->first_key, i};
        labels[2 * i + 1] =
            (struct label){arena_printf(&arena, "%s:end", file->name), file->last_key, i};
    }
    qsort(labels, 2 * count, sizeof *labels, compare_labels);

    size_t entries = 0;
    for (size_t i = 1; i < 2 * count; i++) {
        if (bytes_compare(labels[i - 1].key, labels[i].key) <= 0)
            continue;
        put_text(out, "error\tbad key partitioning:\n");
        put_label(out, &labels[i - 1]);
        put_label(out, &labels[i]);
        entries++;
    }
    arena_free(&arena);
    return entries;
}
