/*
 * tournament - which of several inputs has the least string at its head; ties go to the earliest.
 *
 * A tree of losers, so that a new head plays just one match at each level. Strings need
 * SLACK_BYTES, and must stay in place until they are replaced.
 */
#ifndef TERAPIPE_TOURNAMENT_H
#define TERAPIPE_TOURNAMENT_H

#include "common/base/bytes.h"

struct tournament;

/* A head whose data is NULL stands for an input that has ended. There is at least one input. */
struct tournament *tournament_new(const struct bytes *heads, size_t count);

/* The winning input, which has ended only if all have. */
size_t tournament_winner(const struct tournament *tournament);

/* Replaces the winner's head, and returns the new winner. */
size_t tournament_replace(struct tournament *tournament, struct bytes head);

void tournament_free(struct tournament *tournament);

#endif
