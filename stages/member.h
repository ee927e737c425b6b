/*
 * member - a stage's standing with the coordinator: the skeleton that all stages share.
 *
 * A member repeats its whole state on a timer, and the coordinator answers with whatever the member
 * turns out to lack. So no single message matters, and a stage may start at any time.
 *
 * Call order: join; then poll and wait in turn, calling leave_job whenever job_over is set; quit.
 */
#ifndef TERAPIPE_MEMBER_H
#define TERAPIPE_MEMBER_H

#include <signal.h>

#include "common/storage/lifeline.h"
#include "common/storage/scratch.h"

struct member_options {
    enum role role;
    struct address coordinator;
    const struct credentials *credentials;
    const char *host;
    const char *advertise;
    struct scratch_roots scratch;
    uint32_t slot;    /* the supervisor's number for it, or 0 */
    bool for_one_job; /* its coordinator started it, and is known to live */
    const char *health_file;
    const volatile sig_atomic_t *interrupted; /* may be NULL */
};

struct member {
    struct lifeline lifeline; /* lifeline.job is NULL between jobs */
    const struct member_options *options;
    struct status status;    /* the stage keeps its state and receipt here */
    struct scratch *scratch; /* the job's */
    bool job_over;
    bool finished; /* the process is to end */
    bool failed;   /* and with an error, which has been reported */

    struct mail order; /* waits to be taken, if has_order */
    bool has_order;
    struct mail release; /* likewise */
    bool has_release;

    /* Private. */
    struct mail *states; /* of the job, oldest first; a task may still be using an old one */
    size_t state_count;
    struct mail mail;
    bool greeted;
    uint64_t heard_ms;
    uint64_t spoke_ms;
    uint64_t checked_ms;
    bool complained;
    struct arena arena;
};

bool member_join(struct member *member, const struct member_options *options, struct error *err);

/* Reads what the coordinator has sent, and reports to it if that is due. */
void member_poll(struct member *member);

/* Sleeps until the coordinator or the other channel, which may be NULL, may have mail. */
void member_wait(struct member *member, struct channel *other);

void member_report(struct member *member);

/* Frees the job's earlier states. Nothing may still point into them. */
void member_forget_old_states(struct member *member);

/* Gives up on the job with a message; the coordinator fails it too. */
void member_refuse_job(struct member *member, const struct error *err);

void member_leave_job(struct member *member);
enum exit_status member_quit(struct member *member);

#endif
