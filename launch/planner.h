/*
 * planner - turns the memory, the cores and the input's size into processes, buffers and buckets.
 *
 * Mappers and reducers never need their memory at the same time, so each may have a full share.
 * A share is only a ceiling: the plan asks for no more than makes the job faster.
 */
#ifndef TERAPIPE_PLANNER_H
#define TERAPIPE_PLANNER_H

#include "launch/request.h"

/* Of one host. */
struct budget {
    uint64_t memory_bytes; /* for all processes together */
    uint32_t mappers;
    uint32_t reducers;
    uint32_t cores;
};

struct budget plan_budget(const struct request_resources *resources);

/* Whether the input is too small to be worth dividing, or sampling. */
bool plan_is_tiny(const struct request_resources *resources, uint64_t input_bytes);

enum input_size {
    SIZE_TINY,
    SIZE_UNKNOWN, /* so one of each stage will do for a start */
    SIZE_LARGE,
};

/* How many processes of each stage a job wants. */
struct staff {
    uint32_t counts[STAGE_COUNT];
};

struct staff plan_staff(const struct request *request, const struct budget *budget,
                        enum input_size size);

struct workload {
    uint64_t input_bytes;
    bool is_guess;         /* a pipe is still open */
    uint32_t mappers;      /* on all hosts */
    uint64_t prefix_bytes; /* that the cut points share, and every process therefore holds */
};

struct plan plan_job(const struct request *request, const struct budget *budget,
                     struct workload workload);

#endif
