#include "common/sort/sample.h"

#include <stdlib.h>

#include "common/sort/radix.h"

#define LEAST_TAIL_BYTES 32
#define MOST_TAIL_BYTES (4 * KIB)

/* Every process holds the cuts, so their suffixes are shortened to fit in about this much. */
#define CUTS_BYTES (512 * KIB)

/* An entry, and its share of the sort that follows. */
#define ENTRY_OVERHEAD_BYTES 48

struct entry {
    uint32_t shared;
    struct span tail;
};

struct sample {
    size_t budget_bytes;
    size_t tail_bytes;
    struct buffer reference;
    struct buffer tails;
    struct entry *entries;
    size_t count;
};

struct sample *sample_new(size_t budget_bytes, size_t expected_count)
{
    struct sample *sample = memory_new(1, sizeof *sample);
    sample->budget_bytes = budget_bytes;
    sample->tail_bytes =
        clamp_u64(budget_bytes / 3 / max_u64(expected_count, 1), LEAST_TAIL_BYTES, MOST_TAIL_BYTES);
    return sample;
}

static size_t shared_size(struct bytes a, struct bytes b)
{
    const size_t most = min_u64(a.size, b.size);
    size_t at = 0;
    while (at + 64 <= most && memcmp(a.data + at, b.data + at, 64) == 0)
        at += 64;
    while (at < most && a.data[at] == b.data[at])
        at++;
    return at;
}

static struct bytes after(struct bytes string, size_t skipped)
{
    return skipped == 0 ? string : (struct bytes){string.data + skipped, string.size - skipped};
}

void sample_add(struct sample *sample, struct bytes string)
{
    if (sample->count == 0)
        buffer_assign(&sample->reference, string);
    else if (2 * sample->tails.size + sample->count * ENTRY_OVERHEAD_BYTES > sample->budget_bytes)
        return;

    const size_t shared = shared_size(buffer_bytes(&sample->reference), string);
    const struct bytes tail = bytes_prefix(after(string, shared), sample->tail_bytes);
    APPEND(sample->entries, sample->count,
           (struct entry){(uint32_t)shared, {(uint32_t)sample->tails.size, (uint32_t)tail.size}});
    buffer_append(&sample->tails, tail.data, tail.size);
}

size_t sample_count(const struct sample *sample)
{
    return sample->count;
}

/* The longest prefix that all share or, if that would leave little else, that nearly all share. */
static size_t choose_prefix_size(const struct sample *sample, size_t suffix_bytes)
{
    size_t low = 0;
    size_t high = sample->reference.size;
    while (low < high) {
        const size_t middle = (low + high + 1) / 2;
        size_t outliers = 0;
        for (size_t i = 0; i < sample->count; i++)
            outliers += sample->entries[i].shared < middle;
        if (outliers <= sample->count / 16)
            low = middle;
        else
            high = middle - 1;
    }

    size_t least = low;
    for (size_t i = 0; i < sample->count; i++)
        least = min_u64(least, sample->entries[i].shared);
    return low - least > suffix_bytes / 2 ? low : least;
}

struct suffixes {
    struct buffer text;
    struct span *spans;
    size_t count;
};

static void add_suffix(struct suffixes *suffixes, struct bytes head, struct bytes tail)
{
    APPEND(suffixes->spans, suffixes->count,
           (struct span){(uint32_t)suffixes->text.size, (uint32_t)(head.size + tail.size)});
    buffer_append(&suffixes->text, head.data, head.size);
    buffer_append(&suffixes->text, tail.data, tail.size);
}

static struct batch suffixes_batch(const struct suffixes *suffixes)
{
    return (struct batch){suffixes->text.data, suffixes->spans, suffixes->count};
}

static void suffixes_free(struct suffixes *suffixes)
{
    buffer_free(&suffixes->text);
    free(suffixes->spans);
}

/* What follows the prefix in each sampled string that has it, as far as is known. */
static struct suffixes sampled_suffixes(const struct sample *sample, size_t prefix_size,
                                        size_t suffix_bytes)
{
    struct suffixes suffixes = {0};
    for (size_t i = 0; i < sample->count; i++) {
        const struct entry entry = sample->entries[i];
        if (entry.shared < prefix_size)
            continue;
        const struct bytes shared = {sample->reference.data, entry.shared};
        const struct bytes head = bytes_prefix(after(shared, prefix_size), suffix_bytes);
        const struct bytes tail = {sample->tails.data + entry.tail.offset, entry.tail.size};
        add_suffix(&suffixes, head, bytes_prefix(tail, suffix_bytes - head.size));
    }
    return suffixes;
}

static void choose_quantiles(struct sorter *sorter, const struct batch *sampled, size_t count,
                             struct suffixes *chosen)
{
    const uint32_t *order = sorter_sort(sorter, sampled);
    for (size_t i = 1; i <= count; i++) {
        const size_t rank = i * sampled->count / (count + 1);
        struct bytes cut = batch_at(sampled, order[rank]);
        const struct bytes below = batch_at(sampled, order[rank - (rank > 0)]);
        const bool repeats =
            bytes_equal(cut, below) ||
            (rank + 1 < sampled->count && bytes_equal(cut, batch_at(sampled, order[rank + 1])));

        /* A short cut is quicker to search, and leaves its own bucket empty. */
        if (!repeats)
            cut = bytes_prefix(cut, shared_size(below, cut) + 1);
        add_suffix(chosen, cut, (struct bytes){0});
    }
}

static struct cuts distinct_in_order(struct sorter *sorter, const struct batch *chosen,
                                     struct arena *arena)
{
    struct cuts cuts = {.suffixes = arena_new(arena, chosen->count, sizeof *cuts.suffixes)};
    const uint32_t *order = chosen->count > 0 ? sorter_sort(sorter, chosen) : NULL;
    for (size_t i = 0; i < chosen->count; i++) {
        const struct bytes suffix = batch_at(chosen, order[i]);
        if (cuts.count == 0 || !bytes_equal(suffix, cuts.suffixes[cuts.count - 1]))
            cuts.suffixes[cuts.count++] = arena_copy(arena, suffix);
    }
    return cuts;
}

struct cuts sample_cuts(const struct sample *sample, const struct cut_wishes *wishes,
                        struct arena *arena)
{
    const struct bytes reference = buffer_bytes(&sample->reference);
    const size_t suffix_bytes = min_u64(CUTS_BYTES / (wishes->count + 1), sample->tail_bytes);
    size_t prefix_size = choose_prefix_size(sample, suffix_bytes);
    for (size_t i = 0; i < wishes->given_count; i++)
        prefix_size = min_u64(prefix_size, shared_size(reference, wishes->given[i]));

    struct sorter *sorter = sorter_new();
    struct suffixes chosen = {0};
    struct suffixes sampled = sampled_suffixes(sample, prefix_size, suffix_bytes);
    struct batch batch = suffixes_batch(&sampled);
    if (batch.count > 0)
        choose_quantiles(sorter, &batch, min_u64(wishes->count, batch.count), &chosen);
    for (size_t i = 0; i < wishes->given_count; i++)
        add_suffix(&chosen, after(wishes->given[i], prefix_size), (struct bytes){0});
    if (wishes->include_reference && sample->count > 0)
        add_suffix(&chosen, after(reference, prefix_size), (struct bytes){0});

    batch = suffixes_batch(&chosen);
    struct cuts cuts = distinct_in_order(sorter, &batch, arena);
    cuts.prefix = arena_copy(arena, bytes_prefix(reference, cuts.count > 0 ? prefix_size : 0));
    suffixes_free(&sampled);
    suffixes_free(&chosen);
    sorter_free(sorter);
    return cuts;
}

void sample_free(struct sample *sample)
{
    if (!sample)
        return;
    buffer_free(&sample->reference);
    buffer_free(&sample->tails);
    free(sample->entries);
    free(sample);
}
