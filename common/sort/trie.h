/*
 * trie - finds the bucket of each string among sorted cut points.
 *
 * Bucket 2i holds the strings strictly between cut i - 1 and cut i, and bucket 2i + 1 those equal
 * to cut i, so n cuts make 2n + 1 buckets. Strings may hold any bytes.
 */
#ifndef TERAPIPE_TRIE_H
#define TERAPIPE_TRIE_H

#include "common/base/bytes.h"

/* Bucket numbers have 16 bits. */
#define TRIE_LIMIT_CUTS ((size_t)32767)

struct trie;

/*
 * Cut i is the prefix followed by suffixes[i]; the suffixes rise strictly, and there may be none.
 * The trie borrows the bytes, though not the array. SLACK_BYTES follow each string that has any.
 */
struct trie *trie_new(struct bytes prefix, const struct bytes *suffixes, size_t count);

/* Fills in one bucket for each string. */
void trie_lookup(const struct trie *trie, const struct batch *strings, uint16_t *buckets);

/* Accepts NULL. */
void trie_free(struct trie *trie);

#endif
