/* work - one task in a stage's hands, and the tools that every stage needs for it. */
#ifndef TERAPIPE_WORK_H
#define TERAPIPE_WORK_H

#include "common/keys/encoder.h"
#include "common/storage/reader.h"
#include "common/storage/writer.h"
#include "stages/member.h"

struct work {
    const struct job *job;
    const struct task *task;
    uint32_t number;
    uint32_t attempt;
    struct store *store;
    struct scratch *scratch;

    struct receipt receipt; /* zero at first */
    struct arena arena;     /* for what the receipt points to */
    bool reader_gone;       /* see struct failure */

    /* The stage's own, kept from task to task while the job's state stays the same. */
    void *kit;

    /* Private. */
    struct lifeline *lifeline;
    struct member *member; /* NULL in a replay */
    struct reader *reader;
    struct encoder *encoder;
    uint64_t pulsed_ms;
};

/* A stage that takes tasks, as all but the broker do. */
struct stage {
    bool (*perform)(struct work *work, struct error *err);
    void (*free_kit)(void *kit); /* may be NULL */
};

/* Takes tasks from a coordinator until there is reason to stop. */
enum exit_status work_for_coordinator(const struct stage *stage,
                                      const struct member_options *options);

/* Performs one order with no other process. `work` is zeroed but for lifeline and scratch. */
bool work_perform(struct work *work, const struct stage *stage, const struct order *order,
                  struct error *err);

/* Releases all that work_perform has left in `work`, the receipt too. */
void work_clear(struct work *work, const struct stage *stage);

/* Counts bytes done, and shows the coordinator that we live. Call at least once a batch. */
bool work_progress(struct work *work, uint64_t bytes, struct error *err);

/* Tells the coordinator of the progress so far at once, because it can act on it. */
void work_announce(struct work *work);

/* Reads the job's units in whole chunks. */
struct reader *work_reader(struct work *work);

struct encoder *work_encoder(struct work *work);

/* Encodes the reader's last batch. A failure names the file and the row. */
bool work_encode(struct encoder *encoder, const struct reader *reader, const struct batch *records,
                 enum reach reach, struct batch *strings, struct error *err);

/* The sort string of one record with SLACK_BYTES, valid until the encoder is next used. */
bool work_encode_one(struct encoder *encoder, struct bytes record, enum reach reach,
                     struct bytes *string, struct error *err);

/* Appends the record's keys as a cut point has them. Fails if one holds the byte that joins them.
 */
bool work_cut_text(struct work *work, struct bytes record, struct buffer *out);

/* Opens a writer on the task's target. */
void work_open_writer(struct work *work, struct writer *writer);

/* Moves a heap array into the work's arena, for the receipt. */
void *work_keep(struct work *work, void *items, size_t count, size_t item_size);

bool work_refuse_kind(const struct work *work, struct error *err);

#endif
