/* version - the code of -V, which compares runs of digits as numbers. */
#ifndef TERAPIPE_VERSION_H
#define TERAPIPE_VERSION_H

#include "common/keys/code.h"

#define VERSION_BOUND ((struct code_bound){2, 5})

uint8_t *version_write(uint8_t *out, struct bytes text, uint8_t flip);

#endif
