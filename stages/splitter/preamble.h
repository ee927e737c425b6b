/* preamble - what comes before a source's first record: a byte order mark, and header records. */
#ifndef TERAPIPE_PREAMBLE_H
#define TERAPIPE_PREAMBLE_H

#include "stages/work.h"

struct preamble {
    struct buffer text; /* with the terminator that a last header line may have lacked */
    bool crlf;          /* the first CSV row ends in CR LF */
    bool incomplete;    /* a spool has not grown far enough to tell; the extent is as it was */
};

/* Moves the start of an extent at offset 0 past its preamble. The text's buffer is reused. */
bool preamble_take(struct work *work, struct extent *extent, struct preamble *preamble,
                   struct error *err);

#endif
