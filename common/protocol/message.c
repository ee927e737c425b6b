/*
 * The wire tables settle a message's types. This file settles its values: whatever a stage would
 * use as a divisor, a size to allocate, an index or a file name is checked here, once.
 */
#include "common/protocol/message.h"

#define PLAN_LIMIT_BYTES (4 * GIB - MIB)

bool stage_named(const char *name, enum role *role)
{
    for (size_t i = 0; i < STAGE_COUNT; i++) {
        *role = (enum role)i;
        if (strcmp(name, role_name(*role)) == 0)
            return true;
    }
    return false;
}

/* Such a name cannot lead out of a directory. */
static bool is_plain_name(const char *name)
{
    return name && name[0] != '\0' && name[0] != '.' && !strchr(name, '/') && strlen(name) < 128;
}

static bool within(uint64_t value, uint64_t least, uint64_t most)
{
    return value >= least && value <= most;
}

static bool plan_is_sound(const struct plan *plan)
{
    const uint64_t sizes[] = {plan->split_bytes,  plan->run_bytes,    plan->table_bytes,
                              plan->sample_bytes, plan->bucket_bytes, plan->sort_bytes,
                              plan->task_bytes,   plan->credit_bytes};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (!within(sizes[i], 1, PLAN_LIMIT_BYTES))
            return false;
    return within(plan->most_cuts, 1, CUT_LIMIT - PART_LIMIT);
}

static bool cuts_are_sound(const struct cuts *cuts)
{
    for (size_t i = 1; i < cuts->count; i++)
        if (bytes_compare(cuts->suffixes[i - 1], cuts->suffixes[i]) >= 0)
            return false;
    return cuts->count <= CUT_LIMIT;
}

static bool run_sets_are_sound(const struct run_set *sets, size_t count)
{
    uint64_t runs = 0;
    for (size_t i = 0; i < count; i++)
        runs += sets[i].runs;
    return runs <= RUN_LIMIT;
}

static bool job_is_sound(const struct job *job)
{
    const struct layout *layout = &job->layout;
    if (layout->kind == LAYOUT_FIXED && !(within(layout->record_size, 1, RECORD_LIMIT_BYTES) &&
                                          within(layout->key_size, 1, layout->record_size)))
        return false;
    for (size_t i = 0; i < job->ordering.key_count; i++)
        if (job->ordering.keys[i].start_field == 0 && !job->ordering.keys[i].column)
            return false;
    for (size_t i = 0; i < job->site_count; i++)
        if (!job->sites[i].id || !within(job->sites[i].host, 1, job->host_count))
            return false;
    if (job->counting.top > 0 && job->kind != JOB_COUNT)
        return false;
    struct error ignored;
    return is_plain_name(job->id) && within(job->parts, 1, PART_LIMIT) &&
           ordering_check(&job->ordering, &ignored) && plan_is_sound(&job->plan) &&
           cuts_are_sound(&job->cuts) && run_sets_are_sound(job->mapped, job->mapped_count) &&
           run_sets_are_sound(job->finalists, job->finalist_count);
}

static bool extents_are_sound(const struct extent *extents, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!extents[i].source.path || extents[i].offset > INT64_MAX || extents[i].size > INT64_MAX)
            return false;
    return true;
}

static bool files_are_sound(const struct named_file *files, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!is_plain_name(files[i].name))
            return false;
    return true;
}

static bool findings_are_sound(const struct finding *findings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!findings[i].path)
            return false;
    return true;
}

static bool range_is_sound(struct bucket_range range)
{
    return (uint64_t)range.first + range.count <= 2 * CUT_LIMIT + 1;
}

static bool task_is_sound(const struct task *task)
{
    const struct publication *publication = &task->publication;
    if (task->kind == TASK_PUBLISH && !(publication->temporary_path && publication->path))
        return false;
    if (task->kind == TASK_UNPACK && task->extent_count != 1)
        return false;
    return extents_are_sound(task->extents, task->extent_count) && range_is_sound(task->buckets) &&
           task->given_cut_count < PART_LIMIT &&
           findings_are_sound(task->findings, task->finding_count) &&
           files_are_sound(publication->parts, publication->part_count) &&
           files_are_sound(publication->extras, publication->extra_count);
}

static bool status_is_sound(const struct status *status)
{
    const struct receipt *receipt = &status->receipt;
    for (size_t i = 0; i < receipt->listed_count; i++)
        if (!receipt->listed[i].source.path)
            return false;
    for (size_t i = 0; i < receipt->split_count; i++)
        if (!extents_are_sound(receipt->splits[i].extents, receipt->splits[i].extent_count))
            return false;
    for (size_t i = 0; i < receipt->header_count; i++)
        if (!receipt->headers[i].path)
            return false;
    return status->host && (status->role != ROLE_BROKER || status->site) &&
           (status->state != WORKER_FAILED || status->failure.text) &&
           !status->broker.push == !status->broker.subscribe && cuts_are_sound(&receipt->cuts) &&
           findings_are_sound(receipt->findings, receipt->finding_count);
}

static bool release_is_sound(const struct release *release)
{
    for (size_t i = 0; i < release->name_count; i++)
        if (!is_plain_name(release->names[i]))
            return false;
    return true;
}

static bool is_sound(const struct message *message)
{
    const struct exchange *exchange = &message->exchange;
    const bool signed_by_sender = is_plain_name(message->sender);
    switch (message->type) {
    case MESSAGE_STATUS:
        return signed_by_sender && status_is_sound(&message->status);
    case MESSAGE_JOB:
        return job_is_sound(&message->job);
    case MESSAGE_ORDER:
        return task_is_sound(&message->order.work);
    case MESSAGE_RELEASE:
        return release_is_sound(&message->release);
    case MESSAGE_LOCATE:
        return signed_by_sender && range_is_sound(exchange->buckets) &&
               run_sets_are_sound(exchange->run_sets, exchange->run_set_count);
    case MESSAGE_FETCH:
    case MESSAGE_PUT:
        return signed_by_sender && exchange->size <= EXCHANGE_LIMIT_BYTES &&
               exchange->offset <= INT64_MAX &&
               (exchange->name ? is_plain_name(exchange->name)
                               : message->type == MESSAGE_FETCH && exchange->input.path);
    case MESSAGE_REFUSAL:
        return message->text != NULL;
    default:
        return true;
    }
}

bool message_unpack(struct bytes packed, struct arena *arena, struct message *message,
                    struct error *err)
{
    if (!wire_unpack(&message_wire, packed, arena, message, err))
        return false;
    return is_sound(message) || error_set(err, "a %s message has values that make no sense",
                                          wire_enum_name(&message_type_wire, (int)message->type));
}
