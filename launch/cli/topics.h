/*
 * topics - from arguments to a request, one topic at a time.
 *
 * Each call reads the options of its topic, and refuses those that make no sense together.
 */
#ifndef TERAPIPE_CLI_TOPICS_H
#define TERAPIPE_CLI_TOPICS_H

#include "launch/cli/arguments.h"

/* Memory, scratch and workers, which `stage` has as well. */
bool topic_resources(const struct arguments *args, struct request_resources *resources,
                     struct error *err);

/* What every job has: resources, deployment, watching and debugging. It comes first. */
bool topic_running(const struct arguments *args, struct request *request, struct error *err);

/* The layout, the unit and the ordering. */
bool topic_records(const struct arguments *args, struct job *job, struct error *err);

/* The rest of sort, count, sample or validate. */
bool topic_keyed_job(struct arguments *args, struct request *request, struct error *err);

/* The rest of teragen, terasort, teravalidate or wordcount. */
bool topic_hadoop_job(struct arguments *args, struct request *request, struct error *err);

#endif
