/*
 * encoder - turns records into sort strings, whose order as plain bytes is the order asked for.
 *
 * A record has two strings. That of its keys is equal for two records exactly when `sort -u` calls
 * them equal. The full one also holds GNU sort's last resort, the whole record. Keys alone can
 * serve as a cut point among full strings: keys(a) <= full(b) exactly when keys(a) <= keys(b).
 *
 * Strings mean something only within one job and one version of the program, so files hold key
 * text instead. An encoder serves one thread. A record given outside a batch needs no slack.
 */
#ifndef TERAPIPE_ENCODER_H
#define TERAPIPE_ENCODER_H

#include "common/keys/ordering.h"
#include "common/records/layout.h"

enum reach {
    REACH_KEYS,
    REACH_LAST_RESORT, /* the same as REACH_KEYS if the ordering is stable */
};

struct encoder;

/*
 * The ordering must have passed ordering_check and, if it names columns, columns_resolve. Neither
 * argument need outlive the call. Of an ordering, LAYOUT_FIXED heeds only KEY_REVERSE and stable.
 */
struct encoder *encoder_new(const struct ordering *ordering, const struct layout *layout);

/* Accepts NULL. */
void encoder_free(struct encoder *encoder);

/*
 * Gives one string for each record, valid until the next call and while the records are. Fails on
 * a CSV cell that is not the number it should be, or if the strings would pass 4 GiB; *bad_record
 * is then the index of the record, and the caller adds its file and row to the message.
 */
bool encoder_encode(struct encoder *encoder, const struct batch *records, enum reach reach,
                    struct batch *strings, size_t *bad_record, struct error *err);

/* Whether the REACH_LAST_RESORT string of a record is the record itself. */
bool encoder_is_identity(const struct encoder *encoder);

/* The most memory that encoding such a batch uses, spans included. 0 for the identity. */
size_t encoder_memory(const struct encoder *encoder, size_t record_bytes, size_t record_count);

/* Whether this is the string that all comment records share, which sorts below every other. */
bool encoder_is_comment(const struct encoder *encoder, struct bytes string);

/*
 * Appends the keys as they stand in the record, with the joiner between them. CSV cells lose their
 * quotes, except that cells joined by tabs make a row of TSV, which is quoted where it must be.
 */
void encoder_key_text(struct encoder *encoder, struct bytes record, uint8_t joiner,
                      struct buffer *out);

/*
 * Appends the REACH_KEYS string for such a text. Any text will do: missing keys are empty, and the
 * last key takes any joiners that are left over.
 */
void encoder_encode_key_text(struct encoder *encoder, struct bytes text, uint8_t joiner,
                             struct buffer *out);

/*
 * One field, counted from 1, as -kN,N finds it: with its leading blanks if there is no separator,
 * unquoted in CSV, and empty if missing. Valid until the next call and while the record is.
 */
struct bytes encoder_field(struct encoder *encoder, struct bytes record, uint32_t field);

#endif
