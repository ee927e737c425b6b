/*
 * A trie that branches on one byte is slow twice over: a URL takes dozens of steps, and each waits
 * for the one before. This one passes up to two kilobytes in a step, and moves many strings one
 * step at a time, so that their loads overlap and few branches depend on where a string goes.
 *
 * Most strings need no node at all. Their head, the eight bytes after what all cuts share, is
 * sought on a ladder of the cuts' heads. Only a string with the very head of a cut goes on.
 *
 * A node stands for a run of cuts that agree up to its depth. Its spine is what follows in one of
 * them. A string's turn is a number that says where it leaves the spine, to which side, and with
 * what six bytes; turns order as their strings do. The node holds the turns of evenly spaced cuts
 * as pivots. A string whose turn falls between two goes on among the cuts between them, and one
 * whose turn equals a pivot goes on among the cuts that take the same turn. Either way it goes on
 * from as deep as the pivots vouch for.
 */
#include "common/sort/trie.h"

#include <assert.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/sort/ladder.h"
#include "common/sort/word.h"

#define PIVOTS ((size_t)8) /* two vectors; sixteen measured no faster */

/* From the top, a turn has a clear bit, its place, a word's six bytes, and the word's size. */
#define WORD_BYTES ((size_t)6)
#define SIZE_BITS 3
#define SIZE_MASK (((uint64_t)1 << SIZE_BITS) - 1)
#define PLACE_SHIFT (8 * WORD_BYTES + SIZE_BITS)
#define MOST_SPINE_BYTES (((size_t)1 << (62 - PLACE_SHIFT)) - 1)

/* Strings in flight together: enough to hide every latency, few enough to stay in the L1 cache. */
#define FLIGHT_STRINGS ((size_t)256)

/* A link is a bucket or, from here up, a node. */
#define FIRST_NODE_LINK ((uint32_t)1 << 16)

struct node {
    struct bytes spine;
    uint32_t depth; /* of the spine, counting the prefix */
    uint16_t first_cut;
    uint16_t end_cut;
    uint64_t pivots[PIVOTS];        /* rising; those not needed are above every turn */
    uint32_t links[2 * PIVOTS + 1]; /* below pivot 0, equal to it, below pivot 1, ... */
};

struct trie {
    struct bytes prefix;
    struct bytes stem; /* what all suffixes share */
    uint16_t last_bucket;
    struct ladder *heads;
    uint32_t *head_links; /* by place on the ladder */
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
        0x0000000000000, 0x7f80000000001, 0x7fff800000002, 0x7fffff8000003,
        0x7fffffff80004, 0x7fffffffff805, 0x7fffffffffffe, 0x7ffffffffffff,
    };
    return (word_load(data) >> (64 - PLACE_SHIFT) | SIZE_MASK) &
           masks[min_u64(size, WORD_BYTES + 1)];
}

/* After k bytes in common, the place is k below the spine and 2 * MOST_SPINE_BYTES - k above it. */
INLINE_ALWAYS uint64_t turn_of(struct bytes spine, struct bytes rest, size_t shared)
{
    const uint64_t word = word_of(rest.data + shared, rest.size - shared);
    const uint64_t spine_byte = spine.data[shared] & -(uint64_t)(shared < spine.size);
    const uint64_t above = -(uint64_t)(word >> (PLACE_SHIFT - 8) > spine_byte);
    return (shared + (above & 2 * (MOST_SPINE_BYTES - shared))) << PLACE_SHIFT | word;
}

static size_t shared_in_turn(uint64_t turn)
{
    const size_t place = turn >> PLACE_SHIFT;
    return min_u64(place, 2 * MOST_SPINE_BYTES - place);
}

INLINE_ALWAYS uint64_t head_of(struct bytes rest)
{
    return word_load_masked(rest.data, window_mask(rest.size));
}

/* Building. */

/* The bytes of a cut from a depth that counts the prefix. Readable even if the cut is empty. */
static struct bytes cut_from(const struct trie *trie, struct bytes suffix, size_t depth)
{
    static const uint8_t nothing[WINDOW_BYTES];
    const size_t skipped = depth - trie->prefix.size;
    if (suffix.size == 0)
        return (struct bytes){nothing, 0};
    return (struct bytes){suffix.data + skipped, suffix.size - skipped};
}

static uint64_t cut_turn(const struct trie *trie, const struct node *node, struct bytes suffix)
{
    const struct bytes rest = cut_from(trie, suffix, node->depth);
    return turn_of(node->spine, rest, shared_size(agree_plain, rest, node->spine, 0));
}

static struct bytes stem_of(const struct trie *trie, const struct bytes *suffixes, size_t count)
{
    const struct bytes lowest = cut_from(trie, suffixes[0], trie->prefix.size);
    const struct bytes highest = cut_from(trie, suffixes[count - 1], trie->prefix.size);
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
    if ((turn & SIZE_MASK) <= WORD_BYTES)
        return (uint32_t)(2 * first + 1);
    return link_to_run(trie, first, end, depth + shared_in_turn(turn) + WORD_BYTES);
}

static int byte_or_end(struct bytes string, size_t place)
{
    return place < string.size ? string.data[place] : -1;
}

/*
 * Wherever the cuts fork, follows the branch that holds the middle one. So no more than half of
 * them leave the spine at one turn, and ab, aab, aaab and so on all leave it at different ones.
 */
static struct bytes choose_spine(const struct trie *trie, const struct bytes *suffixes,
                                 size_t first, size_t end, size_t depth)
{
    for (size_t fork = 0; end - first > 1 && fork < MOST_SPINE_BYTES;) {
        const struct bytes lowest =
            bytes_prefix(cut_from(trie, suffixes[first], depth), MOST_SPINE_BYTES);
        fork = shared_size(agree_plain, lowest, cut_from(trie, suffixes[end - 1], depth), fork);
        const int branch = byte_or_end(cut_from(trie, suffixes[(first + end) / 2], depth), fork);
        while (byte_or_end(cut_from(trie, suffixes[first], depth), fork) != branch)
            first++;
        while (byte_or_end(cut_from(trie, suffixes[end - 1], depth), fork) != branch)
            end--;
    }
    return bytes_prefix(cut_from(trie, suffixes[first], depth), MOST_SPINE_BYTES);
}

static void fill_node(struct trie *trie, const struct bytes *suffixes, size_t index)
{
    struct node node = trie->nodes[index]; /* a copy, as adding nodes moves them */
    node.spine = choose_spine(trie, suffixes, node.first_cut, node.end_cut, node.depth);

    size_t shared_before = 0;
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
        node.links[2 * used] = link_to_run(
            trie, next, first, node.depth + min_u64(shared_before, shared_in_turn(pivot)));
        node.links[2 * used + 1] = link_past_turn(trie, first, end, node.depth, pivot);
        shared_before = shared_in_turn(pivot);
        next = end;
    }
    node.links[2 * used] = link_to_run(trie, next, node.end_cut, node.depth);
    for (; used < PIVOTS; used++)
        node.pivots[used] = INT64_MAX;
    trie->nodes[index] = node;
}

static void fill_heads(struct trie *trie, const struct bytes *suffixes, size_t count)
{
    const size_t depth = trie->prefix.size + trie->stem.size;
    uint64_t *heads = memory_new(count, sizeof *heads);
    trie->head_links = memory_new(2 * count + 1, sizeof *trie->head_links);
    size_t distinct = 0;
    for (size_t end = 0; end < count; distinct++) {
        const size_t first = end;
        heads[distinct] = head_of(cut_from(trie, suffixes[first], depth));
        while (end < count && head_of(cut_from(trie, suffixes[end], depth)) == heads[distinct])
            end++;
        trie->head_links[2 * distinct + 1] = link_to_run(trie, first, end, depth);
        trie->head_links[2 * distinct + 2] = (uint32_t)(2 * end);
    }
    trie->heads = ladder_new(heads, distinct);
    free(heads);
}

struct trie *trie_new(struct bytes prefix, const struct bytes *suffixes, size_t count)
{
    assert(count <= TRIE_LIMIT_CUTS);
    struct trie *trie = memory_new(1, sizeof *trie);
    trie->prefix = prefix;
    trie->last_bucket = (uint16_t)(2 * count);
    if (count > 0)
        trie->stem = stem_of(trie, suffixes, count);
    fill_heads(trie, suffixes, count);
    for (size_t i = 0; i < trie->node_count; i++)
        fill_node(trie, suffixes, i);
    return trie;
}

void trie_free(struct trie *trie)
{
    if (!trie)
        return;
    ladder_free(trie->heads);
    free(trie->head_links);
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
    uint64_t heads[FLIGHT_STRINGS + LADDER_SEARCHES];
    struct bytes rests[FLIGHT_STRINGS]; /* from the depth of the node */
    uint32_t shared[FLIGHT_STRINGS];    /* with its spine */
    uint64_t turns[FLIGHT_STRINGS];
    const struct node *nodes[FLIGHT_STRINGS];
};

/* Notes where a string has got to, and keeps it in flight if that is a node. */
INLINE_ALWAYS size_t arrive(struct flight *flight, size_t kept, uint32_t index, uint32_t link,
                            uint16_t *buckets)
{
    buckets[index] = (uint16_t)link;
    flight->indexes[kept] = index;
    flight->links[kept] = link;
    return kept + (link >= FIRST_NODE_LINK);
}

/*
 * Gives each string its head and puts it in flight, unless it lacks the prefix or the stem and so
 * lies before or after all cuts. Returns how many are in flight.
 */
INLINE_ALWAYS size_t find_heads(agree_function *agree, struct bytes prefix, struct bytes stem,
                                struct batch strings, struct flight *flight, uint16_t last_bucket,
                                uint16_t *buckets)
{
    const size_t depth = prefix.size + stem.size;
    size_t count = 0;
    for (uint32_t i = 0; i < strings.count; i++) {
        const struct bytes string = batch_at(&strings, i);
        int side = compare_stem(agree, string, 0, prefix);
        if (side == 0)
            side = compare_stem(agree, string, prefix.size, stem);
        if (__builtin_expect(side != 0, false)) {
            buckets[i] = side < 0 ? 0 : last_bucket;
            continue;
        }
        flight->indexes[count] = i;
        flight->heads[count++] = head_of((struct bytes){string.data + depth, string.size - depth});
    }
    return count;
}

/* Compares one more window of a string and its spine, and returns whether all of it agrees. */
INLINE_ALWAYS bool follow_spine(agree_function *agree, struct flight *flight, size_t i, size_t from)
{
    const struct bytes spine = flight->nodes[i]->spine;
    const struct bytes rest = flight->rests[i];
    const size_t agreed = from + agree(rest.data + from, spine.data + from);
    const size_t shared = min_u64(agreed, min_u64(rest.size, spine.size));
    flight->shared[i] = (uint32_t)shared;
    return shared == from + WINDOW_BYTES;
}

/* Strings follow long spines in rounds, as a loop for each would mispredict its end. */
INLINE_ALWAYS void find_turns(agree_function *agree, const struct node *nodes, struct batch strings,
                              struct flight *flight, size_t count)
{
    uint32_t followers[FLIGHT_STRINGS];
    size_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct node *node = &nodes[flight->links[i] - FIRST_NODE_LINK];
        const struct bytes string = batch_at(&strings, flight->indexes[i]);
        flight->nodes[i] = node;
        flight->rests[i] = (struct bytes){string.data + node->depth, string.size - node->depth};
        followers[kept] = i;
        kept += follow_spine(agree, flight, i, 0);
    }
    for (size_t from = WINDOW_BYTES; kept > 0; from += WINDOW_BYTES) {
        const size_t following = kept;
        kept = 0;
        for (size_t i = 0; i < following; i++) {
            const uint32_t follower = followers[i];
            followers[kept] = follower;
            kept += follow_spine(agree, flight, follower, from);
        }
    }
    for (size_t i = 0; i < count; i++)
        flight->turns[i] = turn_of(flight->nodes[i]->spine, flight->rests[i], flight->shared[i]);
}

/* Several short loops overlap more strings than one long one would. */
INLINE_ALWAYS void look_up(agree_function *agree, slot_function *slot, const struct trie *trie,
                           struct batch strings, uint16_t *buckets)
{
    struct flight flight;
    const struct bytes none = {0};
    const uint16_t last = trie->last_bucket;
    const size_t headed =
        trie->prefix.size + trie->stem.size == 0
            ? find_heads(agree, none, none, strings, &flight, last, buckets)
            : find_heads(agree, trie->prefix, trie->stem, strings, &flight, last, buckets);
    memset(flight.heads + headed, 0, LADDER_SEARCHES * sizeof *flight.heads);
    uint32_t places[FLIGHT_STRINGS];
    ladder_find(trie->heads, flight.heads, headed, places);

    size_t kept = 0;
    for (size_t i = 0; i < headed; i++)
        kept = arrive(&flight, kept, flight.indexes[i], trie->head_links[places[i]], buckets);

    while (kept > 0) {
        const size_t count = kept;
        find_turns(agree, trie->nodes, strings, &flight, count);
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
