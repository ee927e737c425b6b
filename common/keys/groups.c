/*
 * Records are taken a group at a time, and each step runs over the whole group before the next one
 * starts. That moves every decision about the kind of key out of the loops, and leaves them short
 * enough for the processor to work on several records at once.
 *
 * Since the size of a string is unknown until its last step, the steps write to drafts: a place for
 * each record, in the first-level cache. A final pass packs the drafts and adds the last resort.
 * If the last step is plain text or -n it joins that pass, so one such key is not drafted at all.
 *
 * A record that is just an integer, read by -n, gets only its start as the last resort. Its string
 * then fits a word or so, and the sort need not look again at equal numbers.
 */
#include "common/keys/groups.h"

#include "common/keys/general.h"
#include "common/keys/integers.h"
#include "common/keys/number.h"

#define DRAFT_BYTES (16 * KIB)

/* Whole fields read as text or as numbers, which most keys are, get loops without calls. */
enum loop {
    LOOP_NONE,
    LOOP_LINE_TEXT,
    LOOP_LINE_NUMBER,
    LOOP_LINE_GENERAL,
    LOOP_CELL_TEXT,
    LOOP_CELL_NUMBER,
    LOOP_ANY
};

struct group {
    struct batch records;
    struct string_room *room;
    bool last_resort;
    bool drafted;
    size_t sweep; /* whole records are handled as if this long, to spare a mispredicted branch */
    struct integers integers; /* of the step in hand, if it reads by -n */
    uint8_t *drafts[GROUP_RECORDS];
    uint8_t *draft_ends[GROUP_RECORDS];
    uint8_t draft_room[DRAFT_BYTES + SLACK_BYTES];
};

/* A step's particulars as locals, since to the compiler any byte stored might change the bench. */
struct pass {
    struct column column;
    const struct integers *integers;
    bool whole_record;
    size_t sweep;
    bool fold;
    lanes flips;
    lanes terminator;
};

static inline bool reads_numbers(enum loop loop)
{
    return loop == LOOP_LINE_NUMBER || loop == LOOP_CELL_NUMBER;
}

INLINE_ALWAYS struct pass begin_pass(const struct workbench *bench, const struct step *step,
                                     struct group *group, size_t sweep, enum loop loop)
{
    const struct column column = step_column(bench, step);
    if (reads_numbers(loop))
        integers_encode(&group->integers, column, group->records.count, step->flips[0]);
    const bool whole_record =
        step->start_mark == MARK_RECORD_START && step->end_mark == MARK_RECORD_END;
    return (struct pass){
        .column = column,
        .integers = &group->integers,
        .whole_record = whole_record,
        .sweep = whole_record ? sweep : 0,
        .fold = step->fold,
        .flips = step->flips,
        .terminator = lanes_of(bench->recipe.layout.terminator),
    };
}

INLINE_ALWAYS bool is_integer(const struct pass *pass, size_t index, enum loop loop)
{
    return reads_numbers(loop) && !UNLIKELY(pass->integers->sizes[index] == 0);
}

INLINE_ALWAYS uint8_t *write_code(struct workbench *bench, const struct step *step,
                                  const struct pass *pass, size_t index, uint8_t *out,
                                  enum loop loop)
{
    if (loop == LOOP_NONE)
        return out;
    if (loop == LOOP_ANY) {
        const struct bytes key = step_key(bench, step, index);
        return step->many_cells
                   ? step_write_cells(bench, step, out, key, bench->recipe.separator, SPLIT_CELLS)
                   : step_write(bench, step, out, key);
    }

    if (is_integer(pass, index, loop)) {
        memcpy(out, &pass->integers->codes[index], sizeof(uint64_t));
        return out + pass->integers->sizes[index];
    }

    const struct bytes field = column_at(pass->column, index);
    if (loop == LOOP_LINE_TEXT)
        return letters_write_line(out, field, pass->sweep, pass->terminator, pass->fold,
                                  pass->flips);
    if (loop == LOOP_LINE_NUMBER)
        return number_write(out, without_leading_blanks(field), false, pass->flips[0]);

    const struct bytes value = cell_value(field, &bench->unquoted);
    if (loop == LOOP_CELL_TEXT)
        return letters_write_cell(out, value, pass->fold, pass->flips);

    /* What is not a bare number may yet be empty, or padded. */
    uint8_t *const end = number_write(out, value, true, pass->flips[0]);
    return end ? end : step_write(bench, step, out, value);
}

/* Returns how many records come before the first bad one. */
INLINE_ALWAYS size_t draft_codes(struct workbench *bench, const struct step *step,
                                 struct group *group, enum loop loop)
{
    const struct pass pass = begin_pass(bench, step, group, 0, loop);
    const size_t count = group->records.count;
    for (size_t i = 0; i < count; i++) {
        uint8_t *const end = write_code(bench, step, &pass, i, group->draft_ends[i], loop);
        if (end || (loop != LOOP_CELL_NUMBER && loop != LOOP_ANY))
            group->draft_ends[i] = end;
        else if (!is_comment(bench->recipe.comment_prefix, batch_at(&group->records, i)))
            return i;
    }
    return count;
}

/* `simple` promises that there are no comments, and that any last resort runs forward. */
INLINE_ALWAYS void pack_strings(struct workbench *bench, const struct step *step,
                                struct group *group, enum loop loop, bool drafted, bool simple)
{
    const size_t sweep = group->sweep;
    const struct pass pass = begin_pass(bench, step, group, sweep, loop);
    const struct recipe *recipe = &bench->recipe;
    const struct batch records = group->records;
    const bool sole_key = !drafted && pass.whole_record;
    const bool last_resort = group->last_resort;
    struct span *const spans = group->room->spans;
    uint8_t *const base = group->room->base;
    uint8_t *out = base + group->room->used;

    for (size_t i = 0; i < records.count; i++) {
        const size_t offset = (size_t)(out - base);
        if (!simple && recipe->comment_prefix.size > 0) {
            if (is_comment(recipe->comment_prefix, batch_at(&records, i))) {
                *out++ = STRING_COMMENT;
                spans[i] = (struct span){(uint32_t)offset, 1};
                continue;
            }
            *out++ = STRING_DATA;
        }
        if (drafted) {
            const struct bytes draft = bytes_between(group->drafts[i], group->draft_ends[i]);
            if (draft.data != out)
                copy_with_slack(out, draft.data, draft.size);
            out += draft.size;
        }
        out = write_code(bench, step, &pass, i, out, loop);

        struct bytes record = batch_at(&records, i);
        const bool shortened = sole_key && is_integer(&pass, i, loop);
        if (shortened)
            record.size = integers_telling_size(pass.integers, i);
        if (last_resort && !simple && recipe->reversed) {
            out = letters_write_line(out, record, sweep, pass.terminator, false, lanes_of(0xff));
        } else if (last_resort && shortened) {
            memcpy(out, record.data, sizeof(uint64_t));
            out += record.size;
        } else if (last_resort) {
            copy_with_slack(out, record.data, max_u64(record.size, sweep));
            out += record.size;
        }
        spans[i] = (struct span){(uint32_t)offset, (uint32_t)((size_t)(out - base) - offset)};
    }
    group->room->used = (size_t)(out - base);
    group->room->spans += records.count;
}

static enum loop loop_for(const struct recipe *recipe, const struct step *step)
{
    const bool is_cell = recipe->splitting == SPLIT_CELLS;
    if (step->trimmed || step->filter || step->many_cells)
        return LOOP_ANY;
    if (step->reading == READ_TEXT)
        return is_cell ? LOOP_CELL_TEXT : LOOP_LINE_TEXT;
    if (step->reading == READ_NUMBER)
        return is_cell ? LOOP_CELL_NUMBER : LOOP_LINE_NUMBER;
    return step->reading == READ_GENERAL && !is_cell ? LOOP_LINE_GENERAL : LOOP_ANY;
}

/* This and the next are kept apart from their caller, which would take registers from the loops. */
__attribute__((noinline)) static size_t draft_step(struct workbench *bench, const struct step *step,
                                                   struct group *group)
{
    switch (loop_for(&bench->recipe, step)) {
    case LOOP_LINE_TEXT:
        return draft_codes(bench, step, group, LOOP_LINE_TEXT);
    case LOOP_LINE_NUMBER:
        return draft_codes(bench, step, group, LOOP_LINE_NUMBER);
    case LOOP_LINE_GENERAL:
        general_write_column(group->draft_ends, step_column(bench, step), group->records.count,
                             bench->powers, step->flips[0]);
        return group->records.count;
    case LOOP_CELL_TEXT:
        return draft_codes(bench, step, group, LOOP_CELL_TEXT);
    case LOOP_CELL_NUMBER:
        return draft_codes(bench, step, group, LOOP_CELL_NUMBER);
    default:
        return draft_codes(bench, step, group, LOOP_ANY);
    }
}

__attribute__((noinline)) static void pack_group(struct workbench *bench, const struct step *last,
                                                 struct group *group)
{
    const struct recipe *recipe = &bench->recipe;
    const enum loop loop = loop_for(recipe, last);
    const bool simple =
        recipe->comment_prefix.size == 0 && !(group->last_resort && recipe->reversed);
    if (loop == LOOP_LINE_TEXT)
        pack_strings(bench, last, group, LOOP_LINE_TEXT, group->drafted, false);
    else if (loop == LOOP_LINE_NUMBER && !simple)
        pack_strings(bench, last, group, LOOP_LINE_NUMBER, group->drafted, false);
    else if (loop == LOOP_LINE_NUMBER && group->drafted)
        pack_strings(bench, last, group, LOOP_LINE_NUMBER, true, true);
    else if (loop == LOOP_LINE_NUMBER)
        pack_strings(bench, last, group, LOOP_LINE_NUMBER, false, true);
    else if (!simple)
        pack_strings(bench, last, group, LOOP_NONE, true, false);
    else
        pack_strings(bench, last, group, LOOP_NONE, true, true);
}

/*
 * Gives as many records a draft as there is room for, and returns how many. One that is too big for
 * that is a group by itself, and is drafted right where its string will be.
 */
static size_t place_drafts(const struct recipe *recipe, struct group *group)
{
    const struct code_bound bound = recipe->codes_bound;
    const struct batch records = group->records;
    size_t count = 0;
    for (size_t used = 0; count < records.count; count++) {
        group->drafts[count] = group->draft_ends[count] = group->draft_room + used;
        used += code_most_bytes(bound, records.spans[count].size, 1) + CODE_OVERRUN;
        if (used > DRAFT_BYTES)
            break;
    }
    if (count > 0)
        return count;
    group->drafts[0] = group->draft_ends[0] =
        group->room->base + group->room->used + (recipe->comment_prefix.size > 0);
    return 1;
}

size_t groups_encode(struct workbench *bench, struct batch records, size_t mean_size,
                     bool last_resort, struct string_room *room, struct error *err)
{
    const struct recipe *recipe = &bench->recipe;
    const struct step *const last = &recipe->steps[recipe->step_count - 1];
    const enum loop last_loop = loop_for(recipe, last);
    const bool last_joins = last_loop == LOOP_LINE_TEXT || last_loop == LOOP_LINE_NUMBER;
    const size_t drafted_steps = recipe->step_count - last_joins;
    struct group group;
    group.drafted = drafted_steps > 0;
    group.room = room;
    group.last_resort = last_resort;
    group.sweep = min_u64(mean_size + mean_size / 2, SLACK_BYTES);

    for (size_t done = 0; done < records.count; done += group.records.count) {
        group.records = batch_slice(&records, done, min_u64(records.count - done, GROUP_RECORDS));
        if (group.drafted)
            group.records.count = place_drafts(recipe, &group);
        workbench_mark(bench, group.records);

        /* After a failure the later steps still run, since they may find an earlier bad record. */
        const size_t count = group.records.count;
        for (size_t i = 0; i < drafted_steps; i++) {
            const size_t good = draft_step(bench, &recipe->steps[i], &group);
            if (good < group.records.count)
                step_explain(bench, &recipe->steps[i], err);
            group.records.count = good;
        }
        if (group.records.count < count)
            return done + group.records.count;
        pack_group(bench, last, &group);
    }
    return records.count;
}
