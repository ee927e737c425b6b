/*
 * One mapping holds everything. Entries are appended from its bottom; the index, an open-addressed
 * table of 32-bit slots, stands at its top and grows down by being rebuilt from the entries. So
 * growing needs no second copy, and a drain hands out the entries where they lie.
 *
 * The order of first arrival also suits real text. Frequent strings come early, so their entries
 * share cache lines, and every rebuild gives them the slots that they hash to. Entries stored in
 * the slots would save one dependent load, but scatter the frequent ones over twice the memory.
 * The load is hidden instead: a run of strings is hashed, then looked up in the index, then
 * compared, and each pass prefetches for the next.
 */
#include "common/sort/combiner.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "common/base/memory.h"
#include "common/sort/combiner_table.h"

#define PIECE_ENTRIES 1024
#define FIRST_SLOTS 2048
#define MOST_BYTES (2 * GIB)         /* so that offsets have 32 bits and slots keep a tag */
#define SMALL_PAGE_BYTES (256 * KIB) /* at each end of the mapping */

/* An index that is to last until the memory is full is made this many slots an entry. */
#define SLOTS_PER_ENTRY 2

/* How many repeats must be due before their absence means anything. */
#define TELLING_REPEATS 32

struct combiner {
    bool keeps_records;
    bool sums;
    uint8_t terminator;
    size_t memory_bytes;
    struct table table;

    size_t end;      /* of the entries */
    size_t distinct; /* entries */
    size_t grow_at;  /* this many entries */
    size_t repeated; /* entries that were added more than once */
    uint64_t added;

    size_t drained; /* up to this offset */
    size_t piece_entries;
    struct amount *amounts;
    struct span *string_spans;
    struct span *record_spans;
};

static inline size_t sum_bytes(const struct combiner *combiner)
{
    return combiner->sums ? sizeof(struct amount) : 0;
}

/* The part of a tail that comes before the string. */
static inline size_t fields_bytes(const struct combiner *combiner)
{
    return sum_bytes(combiner) + (combiner->keeps_records ? sizeof(uint32_t) : 0);
}

/* Offsets from the start of an entry. */
struct shape {
    size_t string;
    size_t record;
    size_t size;
};

static inline struct shape shape_of(const struct combiner *combiner, struct digest digest,
                                    size_t record_size)
{
    struct shape shape = {0};
    size_t end = sizeof(struct entry) + fields_bytes(combiner);
    if (digest_is_long(digest)) {
        shape.string = end;
        end += digest_string_size(digest);
    }
    shape.record = combiner->keeps_records ? end : shape.string;
    if (combiner->keeps_records)
        end += record_size;

    /* The terminator of a record that lies in the digest goes there too. */
    end += shape.record > 0;
    shape.size = divide_up(end, ENTRY_ALIGNMENT) * ENTRY_ALIGNMENT;
    return shape;
}

static inline uint32_t record_size_of(const struct combiner *combiner, const struct entry *entry)
{
    uint32_t size = digest_string_size(entry->digest);
    if (combiner->keeps_records)
        memcpy(&size, entry->tail + sum_bytes(combiner), sizeof size);
    return size;
}

static inline bool holds(const struct combiner *combiner, const struct entry *entry,
                         struct digest digest, const struct batch *strings, size_t index)
{
    if (entry->digest.low != digest.low || entry->digest.high != digest.high)
        return false;
    if (__builtin_expect(!digest_is_long(digest), 1))
        return true;
    const struct bytes string = batch_at(strings, index);
    return memcmp(entry->tail + fields_bytes(combiner), string.data, string.size) == 0;
}

/* Changes nothing if the sum would overflow. */
static bool add_to_sum(struct entry *entry, struct amount amount)
{
    struct amount sum;
    memcpy(&sum, entry->tail, sizeof sum);
    if (!amount_add(&sum, amount))
        return false;
    memcpy(entry->tail, &sum, sizeof sum);
    return true;
}

static void rebuild_index(struct combiner *combiner, size_t slot_count)
{
    combiner->table.slot_count = (uint32_t)slot_count;
    combiner->table.slots =
        (uint32_t *)(combiner->table.entries + combiner->memory_bytes) - slot_count;
    const struct table table = combiner->table;
    memset(table.slots, 0, slot_count * sizeof *table.slots);

    size_t offset = sizeof(struct entry);
    while (offset < combiner->end) {
        uint32_t homes[DIGEST_RUN];
        uint32_t slots[DIGEST_RUN];
        size_t count = 0;
        for (; count < DIGEST_RUN && offset < combiner->end; count++) {
            const struct entry *entry = entry_at(&table, offset);
            const uint32_t hash = digest_hash(entry->digest);
            homes[count] = digest_home(hash, table.slot_count);
            slots[count] = slot_of(&table, hash, offset);
            __builtin_prefetch(&table.slots[homes[count]]);
            offset += shape_of(combiner, entry->digest, record_size_of(combiner, entry)).size;
        }
        for (size_t i = 0; i < count; i++) {
            size_t place = homes[i];
            while (table.slots[place] != 0)
                place = after(&table, place);
            table.slots[place] = slots[i];
        }
    }
}

/* How many entries would fit if those to come were like those so far. Needs at least one. */
static size_t estimate_capacity(const struct combiner *combiner)
{
    const size_t index_bytes = combiner->distinct * SLOTS_PER_ENTRY * sizeof(uint32_t);
    return combiner->distinct * combiner->memory_bytes / (combiner->end + index_bytes);
}

/* False if the index is as full as it may get and has no room to grow. */
static bool grow_index(struct combiner *combiner)
{
    const size_t slot_count = combiner->table.slot_count;
    const size_t wanted = min_u64(4 * slot_count, SLOTS_PER_ENTRY * estimate_capacity(combiner));
    const bool last = wanted < 4 * slot_count;
    if (wanted > slot_count + slot_count / 8 &&
        combiner->end + wanted * sizeof(uint32_t) <= combiner->memory_bytes)
        rebuild_index(combiner, wanted);

    combiner->grow_at = combiner->table.slot_count / (last ? SLOTS_PER_ENTRY : 4);
    return combiner->distinct < combiner->grow_at;
}

/* The place of the string's slot, or the empty one where it belongs. */
static inline size_t find(const struct combiner *combiner, struct digest digest, uint32_t hash,
                          const struct batch *strings, size_t index)
{
    const struct table *table = &combiner->table;
    size_t place = probe(table, hash, digest_home(hash, table->slot_count));
    while (table->slots[place] != 0 &&
           !holds(combiner, entry_in(table, place), digest, strings, index))
        place = probe(table, hash, after(table, place));
    return place;
}

/* Returns the string's entry, with a count of 0 if it is new, or NULL if there is no room. */
__attribute__((noinline)) static struct entry *find_or_insert(struct combiner *combiner,
                                                              const struct combined *run,
                                                              size_t index, struct digest digest)
{
    const struct table *table = &combiner->table;
    const uint32_t hash = digest_hash(digest);
    size_t place = find(combiner, digest, hash, &run->strings, index);
    if (table->slots[place] != 0)
        return entry_in(table, place);

    if (combiner->distinct >= combiner->grow_at) {
        if (!grow_index(combiner))
            return NULL;
        place = find(combiner, digest, hash, &run->strings, index);
    }

    const struct bytes string = batch_at(&run->strings, index);
    const struct bytes record = batch_at(&run->records, index);
    const struct shape shape = shape_of(combiner, digest, record.size);
    uint8_t *start = table->entries + combiner->end;
    if (shape.size > (size_t)((uint8_t *)table->slots - start))
        return NULL;

    struct entry *entry = entry_at(table, combiner->end);
    *entry = (struct entry){.digest = digest};
    if (combiner->sums)
        memset(entry->tail, 0, sizeof(struct amount));
    if (digest_is_long(digest))
        memcpy(start + shape.string, string.data, string.size);
    if (combiner->keeps_records) {
        const uint32_t record_size = (uint32_t)record.size;
        memcpy(entry->tail + sum_bytes(combiner), &record_size, sizeof record_size);
        memcpy(start + shape.record, record.data, record.size);
    }
    if (combiner->distinct++ == 0)
        combiner->terminator = record.data[record.size];
    table->slots[place] = slot_of(table, hash, combiner->end);
    combiner->end += shape.size;
    return entry;
}

/* Finds each string's likely entry, and starts to load it. */
static inline void guess_entries(const struct combiner *combiner, const struct batch *strings,
                                 const struct digests *digests, struct entry **guesses)
{
    const struct table table = combiner->table;
    const size_t count = strings->count;
    for (size_t i = 0; i < count; i++) {
        guesses[i] = entry_in(&table, probe(&table, digests->hashes[i], digests->homes[i]));
        __builtin_prefetch(guesses[i]);
        __builtin_prefetch(&guesses[i]->count);
    }

    /* Two more cache lines cover most long strings, and the processor streams the rest. */
    for (size_t i = 0; i < digests->long_count; i++) {
        const size_t index = digests->longs[i];
        const size_t size = fields_bytes(combiner) + strings->spans[index].size;
        __builtin_prefetch(guesses[index]->tail + min_u64(size, 40));
        __builtin_prefetch(guesses[index]->tail + min_u64(size, 104));
    }
}

/* Adds up to DIGEST_RUN strings, and returns how many. */
static size_t add_run(struct combiner *combiner, const struct combined *run)
{
    struct digests digests;
    digest_run(&run->strings, combiner->table.slots, combiner->table.slot_count, &digests);

    /* Entries never move, so the guesses outlast a rebuild of the index. */
    struct entry *guesses[DIGEST_RUN];
    guess_entries(combiner, &run->strings, &digests, guesses);

    const struct amount *amounts = run->amounts;
    const size_t count = run->strings.count;
    size_t repeated = 0;
    size_t taken = 0;
    for (; taken < count; taken++) {
        const struct digest digest = digest_at(&digests, taken);
        struct entry *entry = guesses[taken];
        if (__builtin_expect(!holds(combiner, entry, digest, &run->strings, taken), 0)) {
            entry = find_or_insert(combiner, run, taken, digest);
            if (!entry)
                break;
        }
        if (__builtin_expect(amounts != NULL, 0) && !add_to_sum(entry, amounts[taken]))
            break;
        repeated += ++entry->count == 2;
    }
    combiner->repeated += repeated;
    combiner->added += taken;
    return taken;
}

size_t combiner_add(struct combiner *combiner, const struct batch *strings,
                    const struct batch *records, const struct amount *amounts)
{
    assert(combiner->drained == sizeof(struct entry));

    size_t taken = 0;
    while (taken < strings->count) {
        const size_t count = min_u64(strings->count - taken, DIGEST_RUN);
        const struct combined run = {
            .strings = batch_slice(strings, taken, count),
            .records = batch_slice(combiner->keeps_records ? records : strings, taken, count),
            .amounts = combiner->sums ? amounts + taken : NULL,
        };
        const size_t added = add_run(combiner, &run);
        taken += added;
        if (added < count)
            break;
    }
    return taken;
}

static void make_empty(struct combiner *combiner)
{
    combiner->end = combiner->drained = sizeof(struct entry);
    combiner->distinct = combiner->repeated = combiner->added = 0;
    rebuild_index(combiner, min_u64(FIRST_SLOTS, combiner->memory_bytes / 32));
    combiner->grow_at = combiner->table.slot_count / 4;
}

bool combiner_drain(struct combiner *combiner, struct combined *combined)
{
    if (combiner->drained == combiner->end) {
        make_empty(combiner);
        return false;
    }

    uint8_t *base = combiner->table.entries + combiner->drained;
    size_t count = 0;
    for (; count < combiner->piece_entries && combiner->drained < combiner->end; count++) {
        const struct entry *entry = entry_at(&combiner->table, combiner->drained);
        const size_t start = (size_t)((const uint8_t *)entry - base);
        const uint32_t record_size = record_size_of(combiner, entry);
        const struct shape shape = shape_of(combiner, entry->digest, record_size);

        combiner->string_spans[count] =
            (struct span){(uint32_t)(start + shape.string), digest_string_size(entry->digest)};
        combiner->record_spans[count] =
            (struct span){(uint32_t)(start + shape.record), record_size};
        combiner->amounts[count] = (struct amount){entry->count, 0};
        if (combiner->sums)
            memcpy(&combiner->amounts[count], entry->tail, sizeof(struct amount));

        /* Last, because it may overwrite the digest's mark. */
        base[start + shape.record + record_size] = combiner->terminator;
        combiner->drained += shape.size;
    }
    *combined = (struct combined){{base, combiner->string_spans, count},
                                  {base, combiner->record_spans, count},
                                  combiner->amounts};
    return true;
}

/*
 * A table that has merged a fifth of its input pays already. Otherwise the birthday rule looks
 * ahead: d draws from n equally likely strings repeat about d^2 / 2n of them, and combining pays
 * if n is within twice the capacity. It counts strings that repeated rather than repeats, or one
 * common string, such as the empty line, would vouch for all the rest.
 */
bool combiner_is_paying(const struct combiner *combiner)
{
    const size_t distinct = combiner->distinct;
    if (distinct == 0 || combiner->added - distinct > distinct / 4)
        return true;

    const size_t capacity = max_u64(estimate_capacity(combiner), distinct);
    const size_t due = distinct * distinct / (4 * capacity);
    return combiner->repeated >= due || due < min_u64(TELLING_REPEATS, capacity / 8);
}

/* Spares a small job the clearing of a huge page at each end. */
static void start_with_small_pages(uint8_t *memory, size_t size)
{
    if (size < 2 * SMALL_PAGE_BYTES)
        return;
    const size_t top = (size / SMALL_PAGE_BYTES - 1) * SMALL_PAGE_BYTES;
    madvise(memory, SMALL_PAGE_BYTES, MADV_NOHUGEPAGE);
    madvise(memory + top, size - top, MADV_NOHUGEPAGE);
}

struct combiner *combiner_new(size_t budget_bytes, bool keeps_records, bool sums)
{
    assert(budget_bytes >= COMBINER_LEAST_BYTES);

    const size_t piece_entries = clamp_u64(budget_bytes / KIB, 2, PIECE_ENTRIES);
    const size_t overhead = sizeof(struct combiner) + SLACK_BYTES +
                            piece_entries * (sizeof(struct amount) + 2 * sizeof(struct span));
    const size_t units = min_u64(budget_bytes - overhead, MOST_BYTES) / ENTRY_ALIGNMENT;

    struct combiner *combiner = memory_new(1, sizeof *combiner);
    *combiner = (struct combiner){
        .keeps_records = keeps_records,
        .sums = sums,
        .memory_bytes = units * ENTRY_ALIGNMENT,
        .table.entries = memory_map(units * ENTRY_ALIGNMENT),
        .table.offset_mask = UINT32_MAX >> __builtin_clz((uint32_t)units - 1),
        .piece_entries = piece_entries,
        .amounts = memory_new(piece_entries, sizeof(struct amount)),
        .string_spans = memory_new(piece_entries, sizeof(struct span)),
        .record_spans = memory_new(piece_entries, sizeof(struct span)),
    };
    start_with_small_pages(combiner->table.entries, combiner->memory_bytes);
    entry_at(&combiner->table, 0)->digest = (struct digest){UINT64_MAX, UINT64_MAX};
    make_empty(combiner);
    return combiner;
}

void combiner_free(struct combiner *combiner)
{
    if (!combiner)
        return;
    memory_unmap(combiner->table.entries, combiner->memory_bytes);
    free(combiner->amounts);
    free(combiner->string_spans);
    free(combiner->record_spans);
    free(combiner);
}
