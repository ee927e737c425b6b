/*
 * Sorting by every bit of a key is wasteful, as a few more than log2(count) set nearly all entries
 * apart. So two counting passes, lower digit first, order the entries by the leading bits of their
 * range. One look along the result finds the few places still out of order, and the run of entries
 * that agree in those bits is sorted the same way by its own, narrower range. Each level uses up
 * bits, so the recursion is shallow whatever the keys.
 */
#include "common/sort/entries.h"

#include "common/sort/word.h"

/* With this many bits over log2(count), about one random key in a hundred needs a second look. */
#define SURPLUS_BITS 6U

/* More than this overflow the cache, and are first split by a single digit. */
#define CACHED_ENTRIES ((size_t)1 << 20)
#define SPLIT_BITS 8U

#define FEW_FOR_INSERTION ((size_t)16)
#define FEW_FOR_AVX2 ((size_t)48)

static void sort_by_insertion(uint64_t *entries, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const uint64_t entry = entries[i];
        size_t place = i;
        for (; place > 0 && entries[place - 1] > entry; place--)
            entries[place] = entries[place - 1];
        entries[place] = entry;
    }
}

/* An entry's place is the number of smaller ones: quadratic work, but none of it mispredicted. */
TARGET_AVX2 static void sort_by_rank(uint64_t *entries, size_t count)
{
    typedef int64_t lanes __attribute__((vector_size(32)));
    uint64_t copies[FEW_FOR_AVX2];
    int64_t places[FEW_FOR_AVX2];
    for (size_t first = 0; first < count; first += 8) {
        lanes low;
        lanes high;
        memcpy(&low, entries + first, sizeof low);
        memcpy(&high, entries + first + 4, sizeof high);
        lanes low_places = {0};
        lanes high_places = {0};
        for (size_t i = 0; i < count; i++) {
            low_places -= low > (int64_t)entries[i];
            high_places -= high > (int64_t)entries[i];
        }
        memcpy(copies + first, &low, sizeof low);
        memcpy(copies + first + 4, &high, sizeof high);
        memcpy(places + first, &low_places, sizeof low_places);
        memcpy(places + first + 4, &high_places, sizeof high_places);
    }
    for (size_t i = 0; i < count; i++)
        entries[places[i]] = copies[i];
}

/* The first place from `from` on whose entry is below the one before, or else count. */
static size_t find_descent(const uint64_t *entries, size_t from, size_t count)
{
    while (from < count && entries[from - 1] < entries[from])
        from++;
    return from;
}

/* The leading part of an entry, (entry - lowest) >> shift, is one or two digits. */
struct digits {
    uint64_t lowest;
    unsigned shift;
    unsigned bits; /* of each */
    unsigned count;
};

INLINE_ALWAYS uint64_t leading_part(struct digits digits, uint64_t entry)
{
    return (entry - digits.lowest) >> digits.shift;
}

INLINE_ALWAYS struct digits choose_digits(const uint64_t *entries, size_t count,
                                          unsigned index_bits)
{
    uint64_t lowest = entries[0];
    uint64_t highest = entries[0];
    for (size_t front = 0, back = count - 1; front <= back; front++, back--) {
        lowest = min_u64(lowest, min_u64(entries[front], entries[back]));
        highest = max_u64(highest, max_u64(entries[front], entries[back]));
    }
    lowest = lowest >> index_bits << index_bits;
    const unsigned key_bits = bit_width((highest - lowest) >> index_bits);

    const uint64_t widest = min_u64(bit_width(count), ENTRY_DIGIT_BITS);
    const uint64_t wanted =
        count > CACHED_ENTRIES ? SPLIT_BITS : min_u64(bit_width(count) + SURPLUS_BITS, 2 * widest);
    const unsigned bits = (unsigned)min_u64(key_bits, wanted);
    const unsigned shift = index_bits + key_bits - bits;
    if (bits <= widest)
        return (struct digits){lowest, shift, bits, 1};
    return (struct digits){lowest, shift, (bits + 1) / 2, 2};
}

/* Moves entries to the order of the digit at `shift`, given how many have each value. */
INLINE_ALWAYS void distribute(const uint64_t *from, uint64_t *to, size_t count,
                              struct digits digits, unsigned shift, uint32_t *counts)
{
    const size_t mask = ((size_t)1 << digits.bits) - 1;
    uint32_t ends[(size_t)1 << ENTRY_DIGIT_BITS];
    uint32_t total = 0;
    for (size_t value = 0; value <= mask; value++) {
        const uint32_t these = counts[value];
        counts[value] = total;
        ends[value] = total += these;
    }
    /* Equal digits wait for each other's counter. Working from both ends halves those waits. */
#pragma GCC unroll 2
    for (size_t i = 0; i < count / 2; i++) {
        const uint64_t front = from[i];
        const uint64_t back = from[count - 1 - i];
        const size_t front_value = (front - digits.lowest) >> shift & mask;
        const size_t back_value = (back - digits.lowest) >> shift & mask;
        const uint32_t front_place = counts[front_value]++;
        const uint32_t back_place = --ends[back_value];
        to[front_place] = front;
        to[back_place] = back;
    }
    if (count % 2 != 0)
        to[counts[(from[count / 2] - digits.lowest) >> shift & mask]] = from[count / 2];
}

INLINE_ALWAYS struct digits sort_by_digits(struct entry_workspace *workspace, uint64_t *entries,
                                           size_t count)
{
    const struct digits digits = choose_digits(entries, count, workspace->index_bits);
    const size_t values = (size_t)1 << digits.bits;
    uint64_t *spare = workspace->spare;
    uint32_t *low_counts = memset(workspace->counts[0], 0, values * sizeof(uint32_t));
    if (digits.count == 1) {
        for (size_t i = 0; i < count; i++) {
            low_counts[leading_part(digits, entries[i])]++;
            spare[i] = entries[i];
        }
        distribute(spare, entries, count, digits, digits.shift, low_counts);
        return digits;
    }

    uint32_t *high_counts = memset(workspace->counts[1], 0, values * sizeof(uint32_t));
    for (size_t i = 0; i < count; i++) {
        const uint64_t part = leading_part(digits, entries[i]);
        low_counts[part & (values - 1)]++;
        high_counts[part >> digits.bits]++;
    }
    distribute(entries, spare, count, digits, digits.shift, low_counts);
    distribute(spare, entries, count, digits, digits.shift + digits.bits, high_counts);
    return digits;
}

TARGET_AVX2 static struct digits sort_by_digits_avx2(struct entry_workspace *workspace,
                                                     uint64_t *entries, size_t count)
{
    return sort_by_digits(workspace, entries, count);
}

static void sort_many(struct entry_workspace *workspace, uint64_t *entries, size_t count)
{
    if (find_descent(entries, 1, count) == count)
        return;
    const struct digits digits = cpu_level() >= CPU_AVX2
                                     ? sort_by_digits_avx2(workspace, entries, count)
                                     : sort_by_digits(workspace, entries, count);
    if (digits.shift == workspace->index_bits)
        return;

    for (size_t end = 1; (end = find_descent(entries, end, count)) < count;) {
        const uint64_t part = leading_part(digits, entries[end]);
        size_t first = end - 1;
        while (first > 0 && leading_part(digits, entries[first - 1]) == part)
            first--;
        while (end < count && leading_part(digits, entries[end]) == part)
            end++;
        entries_sort(workspace, entries + first, end - first);
    }
}

void entries_sort(struct entry_workspace *workspace, uint64_t *entries, size_t count)
{
    if (count > 2 && count <= FEW_FOR_AVX2 && cpu_level() >= CPU_AVX2)
        sort_by_rank(entries, count);
    else if (count <= FEW_FOR_INSERTION)
        sort_by_insertion(entries, count);
    else
        sort_many(workspace, entries, count);
}
