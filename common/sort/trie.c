/*
 * A trie that branches on one byte is slow twice over: a URL takes dozens of steps, and each waits
 * for the one before. This one branches on a word of seven bytes, and moves many strings one step
 * at a time, so that their loads overlap and no branch depends on where a string goes.
 *
 * A node stands for a run of cuts, and holds the words that up to eight evenly spaced ones have at
 * its depth. A string's word falls between two of these pivots, and goes on at the same depth among
 * the cuts between them; or it equals one, and goes on seven bytes deeper among the cuts that have
 * it. Bytes that all those cuts then share are the next node's stem, and are passed in a single
 * comparison. A string that leaves the stem lies before or after the whole run.
 *
 * In place of the top few levels stands a table indexed by the leading bits of the first word,
 * which settles most random keys without any node.
 */
#include "common/sort/trie.h"

#include <assert.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/sort/word.h"

#define PIVOTS ((size_t)8)
#define WORD_BYTES ((size_t)7)
#define WORD_SIZE_MASK ((uint64_t)15)
#define CELLS_PER_CUT 16
#define MOST_CELL_BITS 16

/* Strings in flight together: enough to hide every latency, few enough to stay in the L1 cache. */
#define FLIGHT_STRINGS ((size_t)256)

/* A link is a bucket or, from here up, a node. */
#define FIRST_NODE_LINK ((uint32_t)1 << 16)

struct node {
    uint64_t pivots[PIVOTS];        /* rising; those not needed are above every word */
    uint32_t links[2 * PIVOTS + 1]; /* below pivot 0, equal to it, below pivot 1, ... */
    uint32_t depth;                 /* of the stem, counted from the end of the prefix */
    uint32_t stem_size;             /* the word follows the stem */
    uint16_t first_cut;
    uint16_t end_cut;
    const uint8_t *stem;
};

struct trie {
    struct bytes prefix;
    struct bytes stem; /* what all suffixes share */
    size_t cut_count;

    uint32_t *cells; /* links */
    uint64_t lowest_word;
    uint64_t last_cell;
    unsigned cell_shift;

    struct node *nodes;
    size_t node_count;
};

/*
 * Seven bytes padded with zeros, then how many the string has left, up to eight. So words order as
 * their strings do, NULs included, and equal words with a size under eight mean equal strings.
 */
INLINE_ALWAYS uint64_t word_at(struct bytes string, size_t depth)
{
    const size_t left = min_u64(string.size - depth, WORD_BYTES + 1);
    return word_load_masked(string.data + depth, window_mask(left)) >> 8 << 4 | left;
}

INLINE_ALWAYS size_t cell_of(const struct trie *trie, uint64_t word)
{
    const uint64_t above_lowest = max_u64(word, trie->lowest_word) - trie->lowest_word;
    return min_u64(above_lowest >> trie->cell_shift, trie->last_cell);
}

static uint64_t cut_word(struct bytes cut, size_t depth)
{
    return cut.size > depth ? word_at(cut, depth) : 0; /* an empty cut has no slack to read */
}

/* Links to the cuts from first up to end. A new node is left for fill_node to finish. */
static uint32_t link_to_run(struct trie *trie, size_t first, size_t end, size_t depth)
{
    if (first == end)
        return (uint32_t)(2 * first);
    const struct node node = {
        .depth = (uint32_t)depth,
        .first_cut = (uint16_t)first,
        .end_cut = (uint16_t)end,
    };
    APPEND(trie->nodes, trie->node_count, node);
    return FIRST_NODE_LINK + (uint32_t)(trie->node_count - 1);
}

/* The same for cuts that have one word at this depth, and strings that have it too. */
static uint32_t link_past_word(struct trie *trie, const struct bytes *cuts, size_t first,
                               size_t end, size_t depth)
{
    if ((cut_word(cuts[first], depth) & WORD_SIZE_MASK) <= WORD_BYTES)
        return (uint32_t)(2 * first + 1);

    depth += WORD_BYTES;
    const uint32_t link = link_to_run(trie, first, end, depth);
    const size_t shared = shared_size(agree_plain, cuts[first], cuts[end - 1], depth) - depth;
    /* Leaving a stem is mispredicted, and few strings follow a lone cut far. */
    if (end - first > 1 || shared > 2 * WORD_BYTES)
        trie->nodes[link - FIRST_NODE_LINK].stem_size = (uint32_t)shared;
    return link;
}

static void fill_node(struct trie *trie, const struct bytes *cuts, size_t index)
{
    struct node node = trie->nodes[index]; /* a copy, as adding nodes moves them */
    const size_t depth = (size_t)node.depth + node.stem_size;
    node.stem = cuts[node.first_cut].size > 0 ? cuts[node.first_cut].data + node.depth
                                              : window_mask(0); /* anything readable */

    size_t next = node.first_cut;
    size_t used = 0;
    for (; used < PIVOTS && next < node.end_cut; used++) {
        size_t first = next + (node.end_cut - next) / (PIVOTS + 1 - used);
        size_t end = first + 1;
        const uint64_t pivot = cut_word(cuts[first], depth);
        while (first > next && cut_word(cuts[first - 1], depth) == pivot)
            first--;
        while (end < node.end_cut && cut_word(cuts[end], depth) == pivot)
            end++;
        node.pivots[used] = pivot;
        node.links[2 * used] = link_to_run(trie, next, first, depth);
        node.links[2 * used + 1] = link_past_word(trie, cuts, first, end, depth);
        next = end;
    }
    node.links[2 * used] = link_to_run(trie, next, node.end_cut, depth);
    for (; used < PIVOTS; used++)
        node.pivots[used] = INT64_MAX;
    trie->nodes[index] = node;
}

static void fill_cells(struct trie *trie, const struct bytes *cuts)
{
    const size_t count = trie->cut_count;
    const size_t depth = trie->stem.size;
    trie->lowest_word = cut_word(cuts[0], depth);
    const uint64_t range = cut_word(cuts[count - 1], depth) - trie->lowest_word;
    const uint64_t bits = min_u64(bit_width(count * CELLS_PER_CUT), MOST_CELL_BITS);
    trie->cell_shift = (unsigned)(max_u64(bit_width(range), bits) - bits);
    trie->last_cell = range >> trie->cell_shift;
    trie->cells = memory_new(trie->last_cell + 1, sizeof *trie->cells);

    size_t end = 0;
    for (size_t cell = 0; cell <= trie->last_cell; cell++) {
        const size_t first = end;
        while (end < count && cell_of(trie, cut_word(cuts[end], depth)) == cell)
            end++;
        trie->cells[cell] = link_to_run(trie, first, end, depth);
    }
}

struct trie *trie_new(struct bytes prefix, const struct bytes *suffixes, size_t count)
{
    assert(count <= TRIE_LIMIT_CUTS);
    struct trie *trie = memory_new(1, sizeof *trie);
    trie->prefix = prefix;
    trie->cut_count = count;
    if (count == 0)
        return trie;

    trie->stem =
        bytes_prefix(suffixes[0], shared_size(agree_plain, suffixes[0], suffixes[count - 1], 0));
    fill_cells(trie, suffixes);
    for (size_t i = 0; i < trie->node_count; i++)
        fill_node(trie, suffixes, i);
    return trie;
}

void trie_free(struct trie *trie)
{
    if (!trie)
        return;
    free(trie->cells);
    free(trie->nodes);
    free(trie);
}

/* How many of a node's pivots are below the word. */
typedef size_t rank_function(const uint64_t *pivots, uint64_t word);

static inline size_t rank_plain(const uint64_t *pivots, uint64_t word)
{
    size_t rank = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < PIVOTS; i++)
        rank += pivots[i] < word;
    return rank;
}

#if CPU_X86
TARGET_AVX2 static inline size_t rank_avx2(const uint64_t *pivots, uint64_t word)
{
    const __m256i words = _mm256_set1_epi64x((int64_t)word);
    const __m256i low = _mm256_cmpgt_epi64(words, _mm256_loadu_si256((const void *)pivots));
    const __m256i high = _mm256_cmpgt_epi64(words, _mm256_loadu_si256((const void *)(pivots + 4)));
    const __m256 below = _mm256_castsi256_ps(_mm256_blend_epi32(low, high, 0xaa));
    return (size_t)__builtin_popcount((unsigned)_mm256_movemask_ps(below));
}
#else
#define rank_avx2 rank_plain
#endif

/* A string on its way down, less the prefix. */
struct walker {
    struct span span;
    uint32_t link;
    uint32_t index;
};

/* Zero if the string has the stem at that depth; otherwise the side of the stem that it lies on. */
INLINE_ALWAYS int compare_stem(agree_function *agree, struct bytes string, size_t depth,
                               struct bytes stem)
{
    const struct bytes rest = {string.data + depth, string.size - depth};
    if (__builtin_expect(min_u64(agree(rest.data, stem.data), rest.size) >= stem.size, true))
        return 0;
    const size_t shared = shared_size(agree, rest, stem, 0);
    return shared == stem.size ? 0 : 1 - 2 * precedes_at(rest, stem, shared);
}

/* Takes each string through the table. Returns how many are left as walkers. */
INLINE_ALWAYS size_t enter(agree_function *agree, struct trie trie, struct batch strings,
                           uint16_t *buckets, struct walker *walkers)
{
    const size_t depth = trie.prefix.size + trie.stem.size;
    struct walker *next = walkers;
    for (size_t i = 0; i < strings.count; i++) {
        const struct bytes string = batch_at(&strings, i);
        int side = 0;
        if (trie.prefix.size > 0)
            side = compare_stem(agree, string, 0, trie.prefix);
        if (trie.stem.size > 0 && side == 0)
            side = compare_stem(agree, string, trie.prefix.size, trie.stem);
        if (side != 0) {
            buckets[i] = side < 0 ? 0 : (uint16_t)(2 * trie.cut_count);
            continue;
        }
        const uint32_t link = trie.cells[cell_of(&trie, word_at(string, depth))];
        buckets[i] = (uint16_t)link;
        *next = (struct walker){strings.spans[i], link, (uint32_t)i};
        next += link >= FIRST_NODE_LINK;
    }
    return (size_t)(next - walkers);
}

INLINE_ALWAYS uint32_t follow(agree_function *agree, rank_function *rank, const struct node *node,
                              struct bytes string)
{
    const int side =
        compare_stem(agree, string, node->depth, (struct bytes){node->stem, node->stem_size});
    if (side != 0)
        return 2U * (side < 0 ? node->first_cut : node->end_cut);
    const uint64_t word = word_at(string, (size_t)node->depth + node->stem_size);
    const size_t below = rank(node->pivots, word);
    return node->links[2 * below + (node->pivots[below % PIVOTS] == word)];
}

INLINE_ALWAYS void look_up(agree_function *agree, rank_function *rank, const struct trie *trie,
                           struct batch strings, uint16_t *buckets)
{
    struct walker walkers[FLIGHT_STRINGS];
    const struct node *nodes = trie->nodes;
    const size_t skip = trie->prefix.size;
    const struct walker *end = walkers + enter(agree, *trie, strings, buckets, walkers);
    while (end > walkers) {
        struct walker *next = walkers;
        for (const struct walker *walker = walkers; walker < end; walker++) {
            const struct span span = walker->span;
            const uint32_t index = walker->index;
            const struct bytes string = {strings.base + skip + span.offset, span.size - skip};
            const uint32_t link =
                follow(agree, rank, &nodes[walker->link - FIRST_NODE_LINK], string);
            buckets[index] = (uint16_t)link;
            *next = (struct walker){span, link, index};
            next += link >= FIRST_NODE_LINK;
        }
        end = next;
    }
}

TARGET_AVX2 static void look_up_avx2(const struct trie *trie, struct batch strings,
                                     uint16_t *buckets)
{
    look_up(agree_avx2, rank_avx2, trie, strings, buckets);
}

void trie_lookup(const struct trie *trie, const struct batch *strings, uint16_t *buckets)
{
    for (size_t first = 0; first < strings->count; first += FLIGHT_STRINGS) {
        const struct batch flight =
            batch_slice(strings, first, min_u64(strings->count - first, FLIGHT_STRINGS));
        if (trie->cut_count == 0)
            memset(buckets + first, 0, flight.count * sizeof *buckets);
        else if (cpu_level() >= CPU_AVX2)
            look_up_avx2(trie, flight, buckets + first);
        else
            look_up(agree_plain, rank_plain, trie, flight, buckets + first);
    }
}
