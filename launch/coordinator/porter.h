/*
 * porter - threads of the coordinator that do what blocks and cannot be done twice.
 *
 * They read pipes into spools, write pieces to the output in their turn, and publish it. A porter
 * joins and takes tasks as any stage does, so a stalled pipe holds up nothing but the porter, and
 * shows in `top` for what it is.
 */
#ifndef TERAPIPE_PORTER_H
#define TERAPIPE_PORTER_H

#include "stages/member.h"

/* One for each direction. */
#define MOST_PORTERS 2

/* A piece with no target path goes to stream_fd. The options must outlive the porters. */
bool porters_start(const struct member_options *options, size_t count, int stream_fd,
                   const char *stream_name, struct error *err);

/* Follows MESSAGE_END. False if one is stuck in a system call: the process can then only _exit. */
bool porters_stop(void);

#endif
