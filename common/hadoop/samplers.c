/*
 * Hadoop's four samplers are one loop over splits and keys, with three decisions: which split comes
 * next, whether a key is drawn, and when a split is left.
 *
 * The rules run on counts alone, as if every drawn key were held. Beneath them the sample holds one
 * drawn key in `stride`, and the stride doubles whenever memory runs out. Hadoop has no such bound.
 */
#include "common/hadoop/samplers.h"

#include <assert.h>
#include <stdlib.h>

#include "common/base/random.h"
#include "common/hadoop/generator.h"
#include "common/hadoop/scheduler.h"
#include "common/sort/radix.h"

/* What a key costs beyond its bytes: its entry, its span, and the sorter's working space. */
#define KEY_OVERHEAD_BYTES 48

/* Keeps offsets within 32 bits. */
#define BUDGET_LIMIT_BYTES GIB

#define SIMPLE_PREFIXES ((uint64_t)1 << 24)

/* Entries stay in the order of their offsets, so a replaced key is only marked until compaction. */
struct sampled_key {
    struct span string;
    uint32_t text_size; /* the text follows the sort string, unless it is the same */
    bool text_is_string;
    bool replaced;
};

struct drawing {
    const struct sampler_rule *rule;
    const struct key_source *source;
    struct random random;
    double frequency;
    uint64_t seen;
    uint64_t held; /* by Hadoop, at this point */

    struct hadoop_sample *sample;
    size_t budget_bytes;
    size_t replaced;
    uint64_t drawn;
    uint64_t stride;
};

/* Closes the gaps left by replaced keys, keeping every `step`th of the others. */
static void compact(struct drawing *drawing, size_t step)
{
    struct hadoop_sample *sample = drawing->sample;
    size_t live = 0, kept = 0;
    uint32_t end = 0;
    for (size_t i = 0; i < sample->keys; i++) {
        struct sampled_key key = sample->entries[i];
        if (key.replaced || live++ % step != 0)
            continue;
        const uint32_t size = key.string.size + (key.text_is_string ? 0 : key.text_size);
        memmove(sample->storage.data + end, sample->storage.data + key.string.offset, size);
        key.string.offset = end;
        sample->entries[kept++] = key;
        end += size;
    }
    sample->keys = kept;
    sample->storage.size = end;
    drawing->replaced = 0;
}

static size_t cost_bytes(const struct hadoop_sample *sample)
{
    return sample->storage.size + sample->keys * KEY_OVERHEAD_BYTES;
}

static void keep_within_budget(struct drawing *drawing)
{
    const struct hadoop_sample *sample = drawing->sample;
    if (cost_bytes(sample) <= drawing->budget_bytes)
        return;
    compact(drawing, 1);

    /* Win real room, or the next few keys would each pay for another pass. */
    while (sample->keys > 1 && cost_bytes(sample) > drawing->budget_bytes / 8 * 7) {
        compact(drawing, 2);
        drawing->stride *= 2;
    }
}

static void drop_random_key(struct drawing *drawing)
{
    struct hadoop_sample *sample = drawing->sample;
    struct sampled_key *key;
    do
        key = &sample->entries[random_below(&drawing->random, sample->keys)];
    while (key->replaced);
    key->replaced = true;
    if (++drawing->replaced > sample->keys / 2)
        compact(drawing, 1);
}

static void store_key(struct drawing *drawing, const struct batch *keys, size_t index)
{
    struct hadoop_sample *sample = drawing->sample;
    struct buffer *storage = &sample->storage;
    const struct bytes string = batch_at(keys, index);
    struct sampled_key key = {.string = {(uint32_t)storage->size, (uint32_t)string.size}};
    buffer_append(storage, string.data, string.size);

    const size_t text_offset = storage->size;
    drawing->source->describe(drawing->source->context, index, storage);
    key.text_size = (uint32_t)(storage->size - text_offset);
    key.text_is_string =
        bytes_equal(string, (struct bytes){storage->data + text_offset, key.text_size});
    if (key.text_is_string)
        storage->size = text_offset;
    APPEND(sample->entries, sample->keys, key);
}

static void draw_key(struct drawing *drawing, const struct batch *keys, size_t index)
{
    const uint64_t wanted = drawing->rule->samples;
    const bool replacing = drawing->rule->kind == SAMPLER_RANDOM && drawing->held >= wanted;
    if (replacing)
        drawing->frequency *= (double)(wanted - 1) / (double)wanted;
    else
        drawing->held++;

    if (drawing->drawn++ % drawing->stride != 0)
        return;
    if (replacing && drawing->sample->keys > 0)
        drop_random_key(drawing);
    store_key(drawing, keys, index);
    keep_within_budget(drawing);
}

static bool next_key_is_drawn(struct drawing *drawing)
{
    drawing->seen++;
    if (drawing->rule->kind == SAMPLER_RANDOM)
        return random_fraction(&drawing->random) <= drawing->frequency;
    if (drawing->rule->kind == SAMPLER_INTERVAL)
        return (double)drawing->held / (double)drawing->seen < drawing->frequency;
    return true;
}

/* Hadoop checks `goal` after each key, so a split gives one even if the goal is already met. */
static bool read_split(struct drawing *drawing, struct hadoop_split split, uint64_t goal,
                       struct error *err)
{
    const struct key_source *source = drawing->source;
    if (!source->open(source->context, split, err))
        return false;
    drawing->sample->splits_sampled++;

    struct batch keys;
    do {
        if (!source->next(source->context, &keys, err))
            return false;
        for (size_t i = 0; i < keys.count; i++) {
            if (next_key_is_drawn(drawing))
                draw_key(drawing, &keys, i);
            if (drawing->held >= goal)
                return true;
        }
    } while (keys.count > 0);
    return true;
}

static bool read_splits(struct drawing *drawing, const struct hadoop_split *splits,
                        const uint32_t *order, size_t count, struct error *err)
{
    const struct sampler_rule *rule = drawing->rule;
    if (count == 0)
        return true;
    const size_t chosen = rule->max_splits != 0 ? min_u64(rule->max_splits, count) : count;
    const size_t step = rule->kind == SAMPLER_TERA ? count / chosen : 1;
    const uint64_t share = rule->samples / chosen;

    for (size_t i = 0; i < count; i++) {
        const bool wants_more = rule->kind == SAMPLER_RANDOM && drawing->held < rule->samples;
        if (i >= chosen && !wants_more)
            break;
        uint64_t goal = UINT64_MAX;
        if (rule->kind == SAMPLER_TERA)
            goal = drawing->held + share;
        else if (rule->kind == SAMPLER_SPLIT)
            goal = (i + 1) * share;
        if (!read_split(drawing, splits[order[i * step]], goal, err))
            return false;
    }
    return true;
}

/* Cut points must not depend on the cluster, so the scheduler sees all the data on one host. */
static void schedule_on_one_host(const struct hadoop_split *splits, size_t count, uint32_t slots,
                                 uint32_t *order)
{
    const uint32_t host = 0;
    struct holders *holders = memory_new(count, sizeof *holders);
    for (size_t i = 0; i < count; i++)
        holders[i] = (struct holders){&host, splits[i].size > 0};
    tera_schedule(holders, count, slots, order);
    free(holders);
}

static uint32_t *order_splits(struct drawing *drawing, const struct hadoop_split *splits,
                              size_t count)
{
    uint32_t *order = memory_new(count, sizeof *order);
    if (drawing->rule->slots > 0) {
        schedule_on_one_host(splits, count, drawing->rule->slots, order);
        return order;
    }
    const bool shuffle = drawing->rule->kind == SAMPLER_RANDOM;
    for (uint32_t i = 0; i < count; i++) {
        const size_t place = shuffle ? random_below(&drawing->random, i + 1) : i;
        order[i] = order[place];
        order[place] = i;
    }
    return order;
}

bool hadoop_sample(const struct sampler_rule *rule, const uint64_t *file_sizes, size_t file_count,
                   const struct key_source *source, size_t budget_bytes, struct hadoop_sample *out,
                   struct error *err)
{
    assert(rule->kind != SAMPLER_DEFAULT);
    *out = (struct hadoop_sample){0};
    if (rule->kind == SAMPLER_SIMPLE)
        return true;

    struct hadoop_split *splits = hadoop_splits(file_sizes, file_count, rule->split_min_bytes,
                                                rule->split_max_bytes, &out->splits);
    if (!splits)
        return error_set(err, "cannot sample more than %d splits: raise the split size",
                         HADOOP_SPLIT_LIMIT);

    struct drawing drawing = {
        .rule = rule,
        .source = source,
        .random = {rule->seed},
        .frequency = rule->frequency,
        .sample = out,
        .budget_bytes = min_u64(budget_bytes, BUDGET_LIMIT_BYTES),
        .stride = 1,
    };
    uint32_t *order = order_splits(&drawing, splits, out->splits);
    const bool done = read_splits(&drawing, splits, order, out->splits, err);
    if (done)
        compact(&drawing, 1);
    else
        hadoop_sample_free(out);
    free(order);
    free(splits);
    return done;
}

void hadoop_sample_free(struct hadoop_sample *sample)
{
    buffer_free(&sample->storage);
    free(sample->entries);
    *sample = (struct hadoop_sample){0};
}

static struct bytes simple_cut(uint32_t parts, uint32_t part, struct arena *arena)
{
    const uint64_t prefix = part * divide_up(SIMPLE_PREFIXES, parts);
    uint8_t cut[TERA_KEY_BYTES + 1] = {(uint8_t)(prefix >> 16), (uint8_t)(prefix >> 8),
                                       (uint8_t)prefix};
    if (prefix < SIMPLE_PREFIXES)
        return arena_copy(arena, (struct bytes){cut, 3});
    memset(cut, 0xff, sizeof cut);
    return arena_copy(arena, (struct bytes){cut, sizeof cut});
}

static struct bytes text_of(const struct hadoop_sample *sample, uint32_t index)
{
    const struct sampled_key key = sample->entries[index];
    const uint8_t *string = sample->storage.data + key.string.offset;
    return (struct bytes){key.text_is_string ? string : string + key.string.size, key.text_size};
}

/* In Java's 32-bit floats, which sometimes land one away from the exact answer. */
static size_t rank_of_cut(size_t keys, uint32_t parts, uint32_t part)
{
    const float step = (float)keys / (float)parts;
    const float position = step * (float)part;
    return (size_t)(2 * position + 1.0) / 2; /* halves round up */
}

static void pick_cuts(const struct hadoop_sample *sample, uint32_t parts, struct bytes *cuts,
                      struct arena *arena)
{
    struct span *spans = memory_new(sample->keys, sizeof *spans);
    for (size_t i = 0; i < sample->keys; i++)
        spans[i] = sample->entries[i].string;
    struct sorter *sorter = sorter_new();
    const uint32_t *sorted =
        sorter_sort(sorter, &(struct batch){sample->storage.data, spans, sample->keys});

    /* Hadoop too steps past a rank that is taken. Where it does otherwise, its job fails. */
    size_t first_free = 0;
    for (uint32_t i = 0; i + 1 < parts; i++) {
        if (first_free == sample->keys) {
            cuts[i] = cuts[i - 1];
            continue;
        }
        const size_t rank =
            clamp_u64(rank_of_cut(sample->keys, parts, i + 1), first_free, sample->keys - 1);
        cuts[i] = arena_copy(arena, text_of(sample, sorted[rank]));
        first_free = rank + 1;
    }
    sorter_free(sorter);
    free(spans);
}

struct bytes *hadoop_cuts(const struct sampler_rule *rule, struct hadoop_sample *sample,
                          uint32_t parts, struct arena *arena)
{
    assert(parts > 0);
    struct bytes *cuts = arena_new(arena, parts - 1, sizeof *cuts);
    if (rule->kind != SAMPLER_SIMPLE && sample->keys > 0) {
        pick_cuts(sample, parts, cuts, arena);
        return cuts;
    }
    for (uint32_t i = 0; i + 1 < parts; i++)
        cuts[i] = rule->kind == SAMPLER_SIMPLE ? simple_cut(parts, i + 1, arena)
                                               : arena_copy(arena, bytes_of(""));
    return cuts;
}
