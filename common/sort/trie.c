/*
 * A trie that branches on one byte is slow twice over: a URL takes dozens of steps, and each waits
 * for the one before. This one passes up to 38 bytes in a step, and moves many strings one step at
 * a time, so that their loads overlap and no branch depends on where a string goes.
 *
 * A node stands for a run of cuts that agree up to its depth. Its spine is the next 32 bytes of the
 * middle cut. A string's turn is a number that says where it leaves the spine, to which side, and
 * with what six bytes; turns order as their strings do. The node holds the turns of evenly spaced
 * cuts as pivots. A string whose turn falls between two goes on among the cuts between them, and
 * one whose turn equals a pivot goes on, deeper, among the cuts that take the same turn.
 *
 * A long stretch that all of a node's cuts share is its stem, checked before the spine, so that a
 * huge cut needs no chain of nodes. A string that leaves a stem lies before or after the whole run.
 *
 * In place of the top levels stands a table of cells, indexed by the leading bits in which the cuts
 * differ. It settles most random keys without any node.
 */
#include "common/sort/trie.h"

#include <assert.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/sort/word.h"

#define PIVOTS ((size_t)8) /* two vectors; sixteen measured no faster */
#define SHORTEST_STEM_BYTES (2 * WINDOW_BYTES)
#define CELLS_PER_CUT 64
#define MOST_CELL_BITS 16

/* From the top, a turn has a byte for its place, a word's six bytes, and one for the word's size.
 */
#define WORD_BYTES ((size_t)6)
#define PLACE_SHIFT 56

/* Strings in flight together: enough to hide every latency, few enough to stay in the L1 cache. */
#define FLIGHT_STRINGS ((size_t)256)

/* A link is a bucket or, from here up, a node. */
#define FIRST_NODE_LINK ((uint32_t)1 << 16)

struct node {
    uint8_t spine[WINDOW_BYTES + 1]; /* padded with zeros */
    uint16_t first_cut;
    uint16_t end_cut;
    uint32_t depth;                 /* of the spine, counting the prefix */
    struct bytes stem;              /* ends at that depth */
    uint64_t pivots[PIVOTS];        /* rising; those not needed are above every turn */
    uint32_t links[2 * PIVOTS + 1]; /* below pivot 0, equal to it, below pivot 1, ... */
};

struct cells {
    uint32_t *links; /* two more follow the last, for strings below and above the trie's stem */
    uint64_t lowest_word;
    uint64_t last;
    unsigned shift;
};

struct trie {
    struct bytes prefix;
    struct bytes stem; /* what all suffixes share */
    struct cells cells;
    struct node *nodes;
    size_t node_count;
};

/*
 * Six bytes padded with zeros, then how many the string has left, up to seven. So words order as
 * their strings do, NULs included, and equal words with a size under seven mean equal strings.
 */
INLINE_ALWAYS uint64_t word_of(const uint8_t *data, size_t size)
{
    static const uint64_t masks[WORD_BYTES + 2] = {
        0x00000000000000, 0xff000000000001, 0xffff0000000002, 0xffffff00000003,
        0xffffffff000004, 0xffffffffff0005, 0xffffffffffff06, 0xffffffffffff07,
    };
    return (word_load(data) >> 8 | 0xff) & masks[min_u64(size, WORD_BYTES + 1)];
}

/* After k bytes in common, the place is k below the spine and 64 - k above it. */
INLINE_ALWAYS uint64_t turn_of(agree_function *agree, const uint8_t *spine, struct bytes rest)
{
    const size_t shared = min_u64(agree(rest.data, spine), rest.size);
    const uint64_t word = word_of(rest.data + shared, rest.size - shared);
    const uint64_t above = -(uint64_t)(word >> 8 * WORD_BYTES > spine[shared]);
    return (shared + (above & 2 * (WINDOW_BYTES - shared))) << PLACE_SHIFT | word;
}

INLINE_ALWAYS size_t cell_of(struct cells cells, struct bytes rest)
{
    const uint64_t word = max_u64(word_of(rest.data, rest.size), cells.lowest_word);
    return min_u64((word - cells.lowest_word) >> cells.shift, cells.last);
}

/* Building. */

/* The bytes of a cut from a depth that counts the prefix. Readable even if the cut is empty. */
static struct bytes cut_from(const struct trie *trie, struct bytes suffix, size_t depth)
{
    const size_t skipped = depth - trie->prefix.size;
    if (suffix.size == 0)
        return (struct bytes){window_mask(0), 0};
    return (struct bytes){suffix.data + skipped, suffix.size - skipped};
}

static uint64_t cut_turn(const struct trie *trie, const struct node *node, struct bytes suffix)
{
    return turn_of(agree_plain, node->spine, cut_from(trie, suffix, node->depth));
}

/* What the cuts from first up to end share from this depth on. */
static struct bytes stem_of(const struct trie *trie, const struct bytes *suffixes, size_t first,
                            size_t end, size_t depth)
{
    const struct bytes lowest = cut_from(trie, suffixes[first], depth);
    const struct bytes highest = cut_from(trie, suffixes[end - 1], depth);
    return bytes_prefix(lowest, shared_size(agree_plain, lowest, highest, 0));
}

/* Links to the cuts from first up to end. A new node is left for fill_node to finish. */
static uint32_t link_to_run(struct trie *trie, size_t first, size_t end, size_t depth)
{
    if (first == end)
        return (uint32_t)(2 * first);
    const struct node node = {
        .first_cut = (uint16_t)first,
        .end_cut = (uint16_t)end,
        .depth = (uint32_t)depth,
    };
    APPEND(trie->nodes, trie->node_count, node);
    return FIRST_NODE_LINK + (uint32_t)(trie->node_count - 1);
}

/* The same for cuts and strings that all take one turn from this depth. */
static uint32_t link_past_turn(struct trie *trie, size_t first, size_t end, size_t depth,
                               uint64_t turn)
{
    if ((uint8_t)turn <= WORD_BYTES)
        return (uint32_t)(2 * first + 1);
    const size_t place = turn >> PLACE_SHIFT;
    const size_t shared = min_u64(place, 2 * WINDOW_BYTES - place);
    return link_to_run(trie, first, end, depth + shared + WORD_BYTES);
}

static void fill_node(struct trie *trie, const struct bytes *suffixes, size_t index)
{
    struct node node = trie->nodes[index]; /* a copy, as adding nodes moves them */
    const struct bytes stem = stem_of(trie, suffixes, node.first_cut, node.end_cut, node.depth);
    if (stem.size >= SHORTEST_STEM_BYTES) {
        node.stem = stem;
        node.depth += (uint32_t)stem.size;
    }
    const struct bytes middle =
        cut_from(trie, suffixes[(node.first_cut + node.end_cut) / 2], node.depth);
    memcpy(node.spine, middle.data, min_u64(middle.size, WINDOW_BYTES));

    size_t next = node.first_cut;
    size_t used = 0;
    for (; used < PIVOTS && next < node.end_cut; used++) {
        size_t first = next + (node.end_cut - next) / (PIVOTS + 1 - used);
        size_t end = first + 1;
        const uint64_t pivot = cut_turn(trie, &node, suffixes[first]);
        while (first > next && cut_turn(trie, &node, suffixes[first - 1]) == pivot)
            first--;
        while (end < node.end_cut && cut_turn(trie, &node, suffixes[end]) == pivot)
            end++;
        node.pivots[used] = pivot;
        node.links[2 * used] = link_to_run(trie, next, first, node.depth);
        node.links[2 * used + 1] = link_past_turn(trie, first, end, node.depth, pivot);
        next = end;
    }
    node.links[2 * used] = link_to_run(trie, next, node.end_cut, node.depth);
    for (; used < PIVOTS; used++)
        node.pivots[used] = INT64_MAX;
    trie->nodes[index] = node;
}

static void fill_cells(struct trie *trie, const struct bytes *suffixes, size_t count)
{
    const size_t depth = trie->prefix.size + trie->stem.size;
    struct cells cells = {0};
    if (count > 0) {
        const struct bytes lowest = cut_from(trie, suffixes[0], depth);
        const struct bytes highest = cut_from(trie, suffixes[count - 1], depth);
        cells.lowest_word = word_of(lowest.data, lowest.size);
        const uint64_t range = word_of(highest.data, highest.size) - cells.lowest_word;
        const uint64_t bits = min_u64(bit_width(count * CELLS_PER_CUT), MOST_CELL_BITS);
        cells.shift = (unsigned)(max_u64(bit_width(range), bits) - bits);
        cells.last = range >> cells.shift;
    }
    cells.links = memory_new(cells.last + 3, sizeof *cells.links);
    cells.links[cells.last + 2] = (uint32_t)(2 * count);

    size_t end = 0;
    for (size_t cell = 0; cell <= cells.last; cell++) {
        const size_t first = end;
        while (end < count && cell_of(cells, cut_from(trie, suffixes[end], depth)) == cell)
            end++;
        cells.links[cell] = link_to_run(trie, first, end, depth);
    }
    trie->cells = cells;
}

struct trie *trie_new(struct bytes prefix, const struct bytes *suffixes, size_t count)
{
    assert(count <= TRIE_LIMIT_CUTS);
    struct trie *trie = memory_new(1, sizeof *trie);
    trie->prefix = prefix;
    if (count > 0)
        trie->stem = stem_of(trie, suffixes, 0, count, prefix.size);
    fill_cells(trie, suffixes, count);
    for (size_t i = 0; i < trie->node_count; i++)
        fill_node(trie, suffixes, i);
    return trie;
}

void trie_free(struct trie *trie)
{
    if (!trie)
        return;
    free(trie->cells.links);
    free(trie->nodes);
    free(trie);
}

/* Looking up. */

/* Which link a turn takes: twice the number of pivots below it, and one more if one equals it. */
typedef size_t slot_function(const uint64_t *pivots, const uint64_t *turn);

static inline size_t slot_plain(const uint64_t *pivots, const uint64_t *turn)
{
    size_t below = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < PIVOTS; i++)
        below += pivots[i] < *turn;
    return 2 * below + (pivots[below % PIVOTS] == *turn);
}

#if CPU_X86
TARGET_AVX2 static inline size_t slot_avx2(const uint64_t *pivots, const uint64_t *turn)
{
    const __m256i turns = _mm256_set1_epi64x((int64_t)*turn);
    const __m256i low = _mm256_loadu_si256((const void *)pivots);
    const __m256i high = _mm256_loadu_si256((const void *)(pivots + 4));
    const __m256i below =
        _mm256_blend_epi32(_mm256_cmpgt_epi64(turns, low), _mm256_cmpgt_epi64(turns, high), 0xaa);
    const __m256i above =
        _mm256_blend_epi32(_mm256_cmpgt_epi64(low, turns), _mm256_cmpgt_epi64(high, turns), 0xaa);
    /* Two bits for each pivot that is below, and two for each that is not above. */
    const int both = _mm256_movemask_epi8(_mm256_blend_epi16(below, above, 0xaa));
    return (size_t)__builtin_popcount((unsigned)both ^ 0xcccccccc) / 2;
}
#else
#define slot_avx2 slot_plain
#endif

/* Zero if the string has the stem at that depth; otherwise the side of the stem that it lies on. */
INLINE_ALWAYS int compare_stem(agree_function *agree, struct bytes string, size_t depth,
                               struct bytes stem)
{
    if (stem.size == 0)
        return 0;
    const struct bytes rest = {string.data + depth, string.size - depth};
    if (min_u64(agree(rest.data, stem.data), rest.size) >= stem.size)
        return 0;
    const size_t shared = shared_size(agree, rest, stem, 0);
    return shared == stem.size ? 0 : 1 - 2 * precedes_at(rest, stem, shared);
}

/* The strings still on their way, by index, and where each goes next. */
struct flight {
    uint32_t indexes[FLIGHT_STRINGS];
    uint32_t links[FLIGHT_STRINGS];
    uint64_t turns[FLIGHT_STRINGS];
    const struct node *nodes[FLIGHT_STRINGS];
};

/* Leaves each string's cell in place of its link. */
INLINE_ALWAYS void find_cells(agree_function *agree, struct cells cells, struct bytes prefix,
                              struct bytes stem, struct batch strings, struct flight *flight)
{
    const size_t depth = prefix.size + stem.size;
    for (size_t i = 0; i < strings.count; i++) {
        const struct bytes string = batch_at(&strings, i);
        int side = compare_stem(agree, string, 0, prefix);
        if (side == 0)
            side = compare_stem(agree, string, prefix.size, stem);
        flight->links[i] =
            (uint32_t)(side != 0 ? cells.last + 1 + (side > 0)
                                 : cell_of(cells, (struct bytes){string.data + depth,
                                                                 string.size - depth}));
    }
}

/* Notes where a string has got to, and keeps it in flight if that is a node. */
INLINE_ALWAYS size_t arrive(struct flight *flight, size_t kept, uint32_t index, uint32_t link,
                            uint16_t *buckets)
{
    buckets[index] = (uint16_t)link;
    flight->indexes[kept] = index;
    flight->links[kept] = link;
    return kept + (link >= FIRST_NODE_LINK);
}

/* Returns how many remain: a string that leaves a stem gets its bucket and drops out. */
INLINE_ALWAYS size_t find_turns(agree_function *agree, const struct node *nodes,
                                struct batch strings, struct flight *flight, size_t count,
                                uint16_t *buckets)
{
    for (size_t i = 0; i < count;) {
        const struct node *node = &nodes[flight->links[i] - FIRST_NODE_LINK];
        const struct bytes string = batch_at(&strings, flight->indexes[i]);
        if (__builtin_expect(node->stem.size > 0, false)) {
            const int side = compare_stem(agree, string, node->depth - node->stem.size, node->stem);
            if (side != 0) {
                buckets[flight->indexes[i]] = 2 * (side < 0 ? node->first_cut : node->end_cut);
                count--;
                flight->indexes[i] = flight->indexes[count];
                flight->links[i] = flight->links[count];
                continue;
            }
        }
        const struct bytes rest = {string.data + node->depth, string.size - node->depth};
        flight->nodes[i] = node;
        flight->turns[i++] = turn_of(agree, node->spine, rest);
    }
    return count;
}

/* Several short loops overlap more strings than one long one would. */
INLINE_ALWAYS void look_up(agree_function *agree, slot_function *slot, const struct trie *trie,
                           struct batch strings, uint16_t *buckets)
{
    struct flight flight;
    const struct bytes none = {0};
    if (trie->prefix.size + trie->stem.size == 0)
        find_cells(agree, trie->cells, none, none, strings, &flight);
    else
        find_cells(agree, trie->cells, trie->prefix, trie->stem, strings, &flight);

    size_t kept = 0;
    const uint32_t *cell_links = trie->cells.links;
    for (uint32_t i = 0; i < strings.count; i++)
        kept = arrive(&flight, kept, i, cell_links[flight.links[i]], buckets);

    while (kept > 0) {
        const size_t count = find_turns(agree, trie->nodes, strings, &flight, kept, buckets);
        kept = 0;
        for (size_t i = 0; i < count; i++) {
            const struct node *node = flight.nodes[i];
            const uint32_t link = node->links[slot(node->pivots, &flight.turns[i])];
            kept = arrive(&flight, kept, flight.indexes[i], link, buckets);
        }
    }
}

TARGET_AVX2 static void look_up_avx2(const struct trie *trie, struct batch strings,
                                     uint16_t *buckets)
{
    look_up(agree_avx2, slot_avx2, trie, strings, buckets);
}

void trie_lookup(const struct trie *trie, const struct batch *strings, uint16_t *buckets)
{
    for (size_t first = 0; first < strings->count; first += FLIGHT_STRINGS) {
        const struct batch some =
            batch_slice(strings, first, min_u64(strings->count - first, FLIGHT_STRINGS));
        if (cpu_level() >= CPU_AVX2)
            look_up_avx2(trie, some, buckets + first);
        else
            look_up(agree_plain, slot_plain, trie, some, buckets + first);
    }
}
