/*
 * The sort moves 8-byte entries, never strings. It takes a group of strings known to agree up to
 * some depth, packs a key from what follows into each one's entry, and sorts the entries. Those
 * whose keys tie form a smaller, deeper group. A key is made in one of two ways.
 *
 * By window: one pass over the next 32 bytes finds which bits vary within the group, and the key is
 * the first forty or so of those. Shared bytes cost nothing, and a decimal digit costs four bits.
 *
 * By pivot: the key says where, and to which side, the string departs from one picked at random.
 * That passes a shared prefix of any length in one step, and halves a group that windows would peel
 * a few strings at a time, such as ab, aab, aaab. It serves when windows make no headway.
 *
 * Windows read a string as if zeros followed it for ever, so strings in a group may be shorter than
 * its depth. Where nothing else differs, the shorter goes first.
 *
 * A group that holds most of its parent is sorted by the parent's loop and only the others by
 * recursion, so the stack is at most log2(count) deep.
 */
#include "common/sort/radix.h"

#include <assert.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/random.h"
#include "common/sort/entries.h"
#include "common/sort/word.h"

/* A pivot takes over after this many windows in which nothing varies, or steps that split little.
 */
#define MOST_BLANK_WINDOWS 3
#define MOST_POOR_STEPS 2

struct group {
    uint64_t *entries;
    size_t count;
    size_t depth;
};

/* What a tie between a group's keys means. */
struct ties {
    enum {
        TIES_ARE_EQUAL,
        TIES_SHARE_DEPTH,
        TIES_LEAVE_PIVOT,
    } kind;
    size_t depth;      /* that tied strings share; for a pivot, counted from where they leave it */
    size_t pivot_size; /* for a pivot */
};

struct sorter {
    struct batch strings;
    uint64_t index_mask;
    uint64_t *entries;
    size_t capacity;
    struct random random;
    void (*sort_group)(struct sorter *sorter, struct group group);
    struct entry_workspace workspace;
};

/* PEXT and PDEP, or stand-ins that need the mask's bits to be adjacent. */
struct instructions {
    agree_function *agree;
    uint64_t (*usable_mask)(uint64_t wanted);
    uint64_t (*extract)(uint64_t word, uint64_t mask);
    uint64_t (*deposit)(uint64_t bits, uint64_t mask);
};

static inline uint64_t fill_gaps(uint64_t mask)
{
    return mask == 0 ? 0 : (UINT64_MAX >> __builtin_clzll(mask)) & (mask | -mask);
}

static inline uint64_t extract_plain(uint64_t word, uint64_t mask)
{
    return (word & mask) >> __builtin_ctzll(mask | (uint64_t)1 << 63);
}

static inline uint64_t deposit_plain(uint64_t bits, uint64_t mask)
{
    return bits << __builtin_ctzll(mask | (uint64_t)1 << 63) & mask;
}

static const struct instructions PLAIN = {agree_plain, fill_gaps, extract_plain, deposit_plain};

#if CPU_X86
static inline uint64_t keep_gaps(uint64_t mask)
{
    return mask;
}

TARGET_AVX2 static inline uint64_t extract_bmi2(uint64_t word, uint64_t mask)
{
    return _pext_u64(word, mask);
}

TARGET_AVX2 static inline uint64_t deposit_bmi2(uint64_t bits, uint64_t mask)
{
    return _pdep_u64(bits, mask);
}

static const struct instructions AVX2 = {agree_avx2, keep_gaps, extract_bmi2, deposit_bmi2};
#else
#define AVX2 PLAIN
#endif

INLINE_ALWAYS struct bytes string_of(const struct sorter *sorter, uint64_t entry)
{
    return batch_at(&sorter->strings, entry & sorter->index_mask);
}

INLINE_ALWAYS struct bytes rest_of(struct bytes string, size_t depth)
{
    const size_t skipped = min_u64(string.size, depth);
    return (struct bytes){string.data + skipped, string.size - skipped};
}

/* What varies within a group, in the window at its depth. */
struct survey {
    uint8_t varying[2 * WINDOW_BYTES]; /* the second half is for bytes not looked at */
    size_t shortest;
    size_t longest;
};

INLINE_ALWAYS void survey_window(const struct sorter *sorter, struct group group,
                                 struct survey *survey)
{
    typedef uint64_t window __attribute__((vector_size(WINDOW_BYTES)));
    window in_any = {0};
    window in_all = ~in_any;
    size_t shortest = SIZE_MAX;
    size_t longest = 0;
    for (size_t i = 0; i < group.count; i++) {
        const struct bytes string = string_of(sorter, group.entries[i]);
        const struct bytes rest = rest_of(string, group.depth);
        window bits;
        window mask;
        memcpy(&bits, rest.data, sizeof bits);
        memcpy(&mask, window_mask(rest.size), sizeof mask);
        in_any |= bits & mask;
        in_all &= bits & mask;
        shortest = min_u64(shortest, string.size);
        longest = max_u64(longest, string.size);
    }
    const window varying = in_any ^ in_all;
    memcpy(survey->varying, &varying, WINDOW_BYTES);
    memcpy(survey->varying + WINDOW_BYTES,
           window_mask(longest - min_u64(longest, group.depth + WINDOW_BYTES)), WINDOW_BYTES);
    survey->shortest = shortest;
    survey->longest = longest;
}

/* The bits of one word that go into a key. */
struct selection {
    uint64_t mask;
    unsigned bits;
    size_t whole_bytes; /* leading bytes that have no varying bit left out */
};

INLINE_ALWAYS struct selection select_bits(struct instructions use, uint64_t varying, unsigned room)
{
    const uint64_t mask = use.usable_mask(varying);
    const unsigned offered = (unsigned)__builtin_popcountll(mask);
    const unsigned bits = (unsigned)min_u64(offered, room);
    const uint64_t kept = bits == 0 ? 0 : use.deposit(UINT64_MAX << (offered - bits), mask);
    return (struct selection){kept, bits, (64 - bit_width(mask ^ kept)) / 8};
}

/* A key is the selected bits of two words, then `size_bits` of the size over the shortest's. */
struct recipe {
    size_t start;
    struct selection high;
    struct selection low;
    size_t shortest;
    unsigned size_bits;
};

/* `ragged` may be false only if every string has every selected bit, and there are no size bits. */
INLINE_ALWAYS void make_keys(struct instructions use, const struct sorter *sorter,
                             struct group group, struct recipe recipe, bool ragged, bool two_words)
{
    const struct batch strings = sorter->strings;
    const unsigned index_bits = sorter->workspace.index_bits;
    const uint64_t index_mask = sorter->index_mask;
    const uint64_t size_mask = ((uint64_t)1 << recipe.size_bits) - 1;
    for (size_t i = 0; i < group.count; i++) {
        const uint64_t index = group.entries[i] & index_mask;
        const struct bytes string = batch_at(&strings, index);
        const struct bytes rest = rest_of(string, recipe.start);
        const uint8_t *data = ragged ? rest.data : string.data + recipe.start;
        const uint8_t *mask = window_mask(ragged ? rest.size : WINDOW_BYTES);
        uint64_t key = use.extract(word_load_masked(data, mask), recipe.high.mask);
        if (two_words)
            key = key << recipe.low.bits |
                  use.extract(word_load_masked(data + 8, mask + 8), recipe.low.mask);
        if (ragged)
            key = key << recipe.size_bits | ((string.size - recipe.shortest) & size_mask);
        group.entries[i] = key << index_bits | index;
    }
}

/* Makes keys from the two words that start `blank` bytes into the surveyed window. */
INLINE_ALWAYS struct ties key_by_window(struct instructions use, const struct sorter *sorter,
                                        struct group group, const struct survey *survey,
                                        size_t blank)
{
    const unsigned room = ENTRY_BITS - sorter->workspace.index_bits;
    const struct selection high = select_bits(use, word_load(survey->varying + blank), room);
    const struct selection low =
        select_bits(use, word_load(survey->varying + blank + 8), room - high.bits);
    const size_t start = group.depth + blank;
    const size_t end = start + (high.whole_bytes < 8 ? high.whole_bytes : 8 + low.whole_bytes);

    /* If the key covers all that is left of every string, adding the size makes it final. */
    const unsigned size_bits = bit_width(survey->longest - survey->shortest);
    const bool final = end >= survey->longest && high.bits + low.bits + size_bits <= room;

    const struct recipe recipe = {start, high, low, survey->shortest, final ? size_bits : 0};
    if (survey->shortest < min_u64(end + 1, survey->longest))
        make_keys(use, sorter, group, recipe, true, low.bits > 0);
    else if (low.bits > 0)
        make_keys(use, sorter, group, recipe, false, true);
    else
        make_keys(use, sorter, group, recipe, false, false);
    return (struct ties){.kind = final ? TIES_ARE_EQUAL : TIES_SHARE_DEPTH, .depth = end};
}

/*
 * A key is a place, then as many bytes as fit from the point of departure. For a pivot of n bytes,
 * a string that shares k has place k if it is smaller, n if equal, and 2n + 1 - k if greater.
 */
INLINE_ALWAYS struct ties key_by_pivot(struct instructions use, struct sorter *sorter,
                                       struct group group)
{
    const struct bytes pivot =
        string_of(sorter, group.entries[random_below(&sorter->random, group.count)]);
    const unsigned index_bits = sorter->workspace.index_bits;
    assert(index_bits + bit_width(2 * pivot.size + 1) <= ENTRY_BITS);
    const unsigned next_bytes = (ENTRY_BITS - index_bits - bit_width(2 * pivot.size + 1)) / 8;

    for (size_t i = 0; i < group.count; i++) {
        const uint64_t index = group.entries[i] & sorter->index_mask;
        const struct bytes string = string_of(sorter, index);
        const size_t shared = shared_size(use.agree, string, pivot, group.depth);
        const uint64_t place =
            precedes_at(pivot, string, shared) ? 2 * pivot.size + 1 - shared : shared;
        const uint64_t next =
            word_load_masked(string.data + shared, window_mask(string.size - shared));
        const uint64_t key = place << 8 * next_bytes | next >> 8 >> (56 - 8 * next_bytes);
        group.entries[i] = key << index_bits | index;
    }
    return (struct ties){TIES_LEAVE_PIVOT, next_bytes, pivot.size};
}

/* Finds the depth to which strings with this key agree. Returns false if they are equal. */
INLINE_ALWAYS bool depth_of_tie(struct ties ties, uint64_t key, size_t *depth)
{
    *depth = ties.depth;
    if (ties.kind != TIES_LEAVE_PIVOT)
        return true;
    const uint64_t place = key >> 8 * ties.depth;
    *depth += place < ties.pivot_size ? place : 2 * ties.pivot_size + 1 - place;
    return place != ties.pivot_size;
}

/* If the group's ends agree as far as windows would look, the rest most likely do too. */
INLINE_ALWAYS bool looks_blank(struct instructions use, const struct sorter *sorter,
                               struct group group)
{
    const size_t reach = group.depth + MOST_BLANK_WINDOWS * WINDOW_BYTES;
    const struct bytes first = bytes_prefix(string_of(sorter, group.entries[0]), reach);
    const struct bytes last = string_of(sorter, group.entries[group.count - 1]);
    return first.size == reach && shared_size(use.agree, first, last, group.depth) == reach;
}

INLINE_ALWAYS struct ties sort_by_key(struct instructions use, struct sorter *sorter,
                                      struct group group, bool windows_help)
{
    struct survey survey;
    size_t blank = WINDOW_BYTES;
    for (int tries = 0; windows_help && tries < MOST_BLANK_WINDOWS; tries++) {
        survey_window(sorter, group, &survey);
        blank = use.agree(survey.varying, window_mask(0));
        if (blank < WINDOW_BYTES)
            break;
        group.depth += WINDOW_BYTES;
        if (survey.shortest == survey.longest && survey.longest <= group.depth)
            return (struct ties){.kind = TIES_ARE_EQUAL};
    }
    const struct ties ties = blank < WINDOW_BYTES
                                 ? key_by_window(use, sorter, group, &survey, blank)
                                 : key_by_pivot(use, sorter, group);
    entries_sort(&sorter->workspace, group.entries, group.count);
    return ties;
}

INLINE_ALWAYS void sort_pair(struct instructions use, const struct sorter *sorter,
                             struct group pair)
{
    const uint64_t entries[2] = {pair.entries[0], pair.entries[1]};
    const struct bytes first = string_of(sorter, entries[0]);
    const struct bytes second = string_of(sorter, entries[1]);
    const bool swap = precedes_at(second, first, shared_size(use.agree, first, second, pair.depth));
    pair.entries[swap] = entries[0];
    pair.entries[!swap] = entries[1];
}

/* Sorts each run of tied keys, except one that is most of the group. Returns that, or none. */
INLINE_ALWAYS struct group sort_ties(struct instructions use, struct sorter *sorter,
                                     struct group group, struct ties ties)
{
    const uint64_t index_mask = sorter->index_mask;
    const uint64_t *end = group.entries + group.count;
    struct group major = {0};
    for (uint64_t *next = group.entries + 1; next < end; next++) {
        if (__builtin_expect((next[-1] ^ next[0]) > index_mask, true))
            continue;
        struct group run = {.entries = next - 1};
        while (next < end && (run.entries[0] ^ next[0]) <= index_mask)
            next++;
        run.count = (size_t)(next - run.entries);

        if (!depth_of_tie(ties, run.entries[0] >> sorter->workspace.index_bits, &run.depth))
            continue;
        if (run.count == 2)
            sort_pair(use, sorter, run);
        else if (run.count > group.count / 2)
            major = run;
        else
            sorter->sort_group(sorter, run);
    }
    return major;
}

INLINE_ALWAYS void sort_group(struct instructions use, struct sorter *sorter, struct group group)
{
    int poor_steps = 0;
    while (group.count > 1) {
        const bool windows_help = poor_steps < MOST_POOR_STEPS && !looks_blank(use, sorter, group);
        const struct ties ties = sort_by_key(use, sorter, group, windows_help);
        if (ties.kind == TIES_ARE_EQUAL)
            return;
        const struct group major = sort_ties(use, sorter, group, ties);
        poor_steps = major.count > group.count - group.count / 4 ? poor_steps + 1 : 0;
        group = major;
    }
}

static void sort_group_plain(struct sorter *sorter, struct group group)
{
    sort_group(PLAIN, sorter, group);
}

TARGET_AVX2 static void sort_group_avx2(struct sorter *sorter, struct group group)
{
    sort_group(AVX2, sorter, group);
}

static size_t array_bytes(size_t count)
{
    return 2 * count * sizeof(uint64_t); /* the entries, and as many spare */
}

struct sorter *sorter_new(void)
{
    return memory_new(1, sizeof(struct sorter));
}

const uint32_t *sorter_sort(struct sorter *sorter, const struct batch *strings)
{
    const size_t count = strings->count;
    assert(count <= INT32_MAX);
    if (!sorter->entries || count > sorter->capacity) {
        memory_unmap(sorter->entries, array_bytes(sorter->capacity));
        sorter->capacity = 2 * count; /* free until touched, and spares mapping it again soon */
        sorter->entries = memory_map(array_bytes(sorter->capacity));
    }
    uint64_t *entries = sorter->entries;
    sorter->strings = *strings;
    sorter->workspace.spare = entries + count;
    sorter->workspace.index_bits = bit_width(count);
    sorter->index_mask = ((uint64_t)1 << bit_width(count)) - 1;
    sorter->sort_group = cpu_has_fast_pext() ? sort_group_avx2 : sort_group_plain;

    for (size_t i = 0; i < count; i++)
        entries[i] = i;
    sorter->sort_group(sorter, (struct group){entries, count, 0});

    uint32_t *order = (uint32_t *)sorter->workspace.spare;
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)(entries[i] & sorter->index_mask);
    return order;
}

size_t sorter_memory(size_t count)
{
    return sizeof(struct sorter) + array_bytes(count);
}

void sorter_free(struct sorter *sorter)
{
    if (sorter)
        memory_unmap(sorter->entries, array_bytes(sorter->capacity));
    free(sorter);
}
