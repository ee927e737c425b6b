/* publish - gives a finished output its final name, so that it appears whole or not at all. */
#ifndef TERAPIPE_PUBLISH_H
#define TERAPIPE_PUBLISH_H

#include "common/storage/lifeline.h"

/* With may_be_done, takes up where another attempt left off, even after the rename. */
bool publish(const struct publication *publication, bool may_be_done, struct lifeline *lifeline,
             struct error *err);

#endif
