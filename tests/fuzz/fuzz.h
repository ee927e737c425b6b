/* fuzz - what the fuzzers share. Each fuzz_NAME.c defines fuzz, and is a program of its own. */
#ifndef TERAPIPE_TESTS_FUZZ_H
#define TERAPIPE_TESTS_FUZZ_H

#include <assert.h>

#include "common/keys/encoder.h"

/* The input has SLACK_BYTES after it and no more. The arena is freed after each call. */
void fuzz(struct bytes input, struct arena *arena);

/* Removes the input's first line, and returns a copy of it. */
char *fuzz_take_line(struct bytes *input, struct arena *arena);

/* Up to a few hundred records from the start of the text. */
struct batch fuzz_scan(const struct layout *layout, struct bytes text, struct arena *arena);

/* Encodes the records, and checks what encoder.h promises about their strings. */
void fuzz_encode(const struct ordering *ordering, const struct layout *layout,
                 const struct batch *records);

/* libFuzzer calls the first two, and provides the third. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

#endif
