/* The commands that take GNU sort's keys: their inputs, their outputs, and what each adds. */
#include "launch/cli/topics.h"

#include <stdio.h>
#include <stdlib.h>

#include "launch/cli/values.h"

/* -c and --check may be repeated, but must agree on whether to report. */
static bool read_check(const struct arguments *args, struct request *request, struct error *err)
{
    bool reporting = false, quiet = arguments_have(args, OPTION_CHECK_QUIETLY);
    FOR_EACH (use, args) {
        unsigned how = 0; /* diagnose-first */
        if (use->option != OPTION_CHECK)
            continue;
        if (!use_choice(use, &how, err))
            return false;
        reporting |= how == 0;
        quiet |= how != 0;
    }
    if (reporting && quiet)
        return error_set(err, "-c cannot be used with -C");

    request->job.kind = JOB_CHECK;
    request->outputs.quiet = quiet;
    return arguments_forbid(args, OPTIONS(OPTION_OUTPUT, OPTION_OUTPUT_DIR),
                            "cannot be used with a check, which writes nothing", err);
}

static bool read_kind(const struct arguments *args, struct request *request, struct error *err)
{
    static const enum job_kind kinds[] = {
        [COMMAND_SORT] = JOB_SORT,
        [COMMAND_COUNT] = JOB_COUNT,
        [COMMAND_SAMPLE] = JOB_SAMPLE,
        [COMMAND_VALIDATE] = JOB_VALIDATE,
    };
    if (arguments_have(args, OPTION_CHECK) || arguments_have(args, OPTION_CHECK_QUIETLY))
        return read_check(args, request, err);
    request->job.kind = arguments_have(args, OPTION_MERGE) ? JOB_MERGE : kinds[args->command];
    return true;
}

static bool read_names(FILE *list, const char *path, struct arena *arena, struct path_list *files,
                       struct error *err)
{
    char *name = NULL;
    size_t capacity = 0;
    bool ok = true;
    while (ok && getdelim(&name, &capacity, '\0', list) > 0) {
        if (name[0] == '\0' || strcmp(name, "-") == 0)
            ok = error_set(err, "%s:%zu: '%s' is not allowed as a file name", path,
                           files->count + 1, name);
        path_list_add(files, arena, arena_printf(arena, "%s", name));
    }
    if (ok && ferror(list))
        ok = error_from_errno(err, "cannot read %s", path);
    free(name);
    return ok && (files->count > 0 || error_set(err, "%s names no input", path));
}

static bool read_file_list(const struct arguments *args, struct path_list *files, struct error *err)
{
    const char *path = arguments_text(args, OPTION_FILES0);
    if (files->count > 0)
        return error_set(err, "extra operand '%s': --files0-from names the inputs",
                         files->paths[0]);
    if (strcmp(path, "-") == 0)
        return read_names(stdin, "standard input", args->arena, files, err);

    FILE *list = fopen(path, "re");
    if (!list)
        return error_from_errno(err, "cannot read %s", path);
    const bool ok = read_names(list, path, args->arena, files, err);
    fclose(list);
    return ok;
}

static bool read_inputs(const struct arguments *args, struct request *request, struct error *err)
{
    struct request_inputs *inputs = &request->inputs;
    FOR_EACH (use, args) {
        if (use->option == OPTION_INPUT)
            path_list_add(&inputs->originals, args->arena, use->value);
    }
    inputs->files = args->operands;
    if (arguments_have(args, OPTION_FILES0) && !read_file_list(args, &inputs->files, err))
        return false;
    if (inputs->files.count == 0)
        path_list_add(&inputs->files, args->arena, "-");
    if (request->job.kind == JOB_CHECK && inputs->files.count > 1)
        return error_set(err, "extra operand '%s': a check reads one input",
                         inputs->files.paths[1]);
    return true;
}

static bool read_compression(struct arguments *args, struct request *request, struct error *err)
{
    struct job *job = &request->job;
    if (request->outputs.file && job->kind != JOB_SAMPLE)
        job->output_codec = codec_of_path(request->outputs.file);
    const struct use *use = args->last[OPTION_COMPRESS];
    if (!use)
        return true;

    unsigned choice = 0;
    if (!use_choice(use, &choice, err)) {
        if (args->command != COMMAND_SORT)
            return false;
        /* Scripts for GNU sort write --compress=gzip, and expect their output plain. */
        job->compress_scratch = true;
        path_list_add(&args->remarks, args->arena,
                      arena_printf(args->arena,
                                   "taking --compress %s as --compress-program, like GNU sort; "
                                   "to compress the output, say gz or zst",
                                   use->value));
        return true;
    }
    const enum codec codec = choice == 0 ? CODEC_GZIP : CODEC_ZSTD;
    if (job->kind == JOB_CHECK)
        return error_set(err, "--compress cannot be used with a check, which writes nothing");
    if (job->output_codec != CODEC_NONE && job->output_codec != codec)
        return error_set(err, "--compress %s contradicts the name %s", use->value,
                         request->outputs.file);
    job->output_codec = codec;
    return true;
}

static bool read_outputs(struct arguments *args, struct request *request, struct error *err)
{
    const struct layout *layout = &request->job.layout;
    unsigned form = layout->kind != LAYOUT_FIXED         ? PARTITION_TEXT
                    : layout->key_size == TERA_KEY_BYTES ? PARTITION_TERA
                                                         : PARTITION_BYTES;
    if (!use_choice(args->last[OPTION_KEY_CLASS], &form, err))
        return false;
    request->outputs.partition_form = (enum partition_form)form;
    request->outputs.file = arguments_text(args, OPTION_OUTPUT);
    request->outputs.directory = arguments_text(args, OPTION_OUTPUT_DIR);
    return arguments_exclude(args, OPTION_OUTPUT_DIR, OPTIONS(OPTION_OUTPUT), err) &&
           read_compression(args, request, err);
}

static bool read_cut_rule(const struct arguments *args, struct job *job, struct error *err)
{
    if (!arguments_exclude(args, OPTION_PARTITION_FILE, OPTIONS(OPTION_SAMPLER, OPTION_PARTITIONER),
                           err) ||
        !arguments_exclude(args, OPTION_SAMPLER, OPTIONS(OPTION_PARTITIONER), err))
        return false;
    if (arguments_have(args, OPTION_SAMPLER))
        return sampler_rule_parse(arguments_text(args, OPTION_SAMPLER), &job->sampler, err);
    if (!arguments_have(args, OPTION_PARTITIONER))
        return true;

    unsigned only_choice;
    if (!use_choice(args->last[OPTION_PARTITIONER], &only_choice, err))
        return false;
    if (job->ordering.key_count > 0 || job->ordering.flags != 0)
        return error_set(err,
                         "--partitioner simple cuts by bytes, and takes no keys or order flags");
    job->sampler.kind = SAMPLER_SIMPLE;
    return true;
}

static bool read_parts(const struct arguments *args, struct request *request, struct error *err)
{
    struct job *job = &request->job;
    request->inputs.partition_file = arguments_text(args, OPTION_PARTITION_FILE);
    job->parts = request->inputs.partition_file ? 0 : 1;
    if (!arguments_u32(args, OPTION_PARTS, 1, PART_LIMIT, &job->parts, err) ||
        !read_cut_rule(args, job, err))
        return false;

    if (job->kind == JOB_SAMPLE)
        return (arguments_have(args, OPTION_PARTS) && request->outputs.file) ||
               error_set(err, "sample needs --parts N and -o FILE");
    if (!request->outputs.directory)
        return arguments_forbid(args,
                                OPTIONS(OPTION_PARTS, OPTION_PARTITION_FILE, OPTION_SAMPLER,
                                        OPTION_PARTITIONER, OPTION_KEY_CLASS),
                                "needs --output-dir", err);
    return job->parts == 1 ||
           arguments_forbid(args, OPTIONS(OPTION_MERGE, OPTION_TOP), "writes only one part", err);
}

static bool read_counting(const struct arguments *args, struct job *job, struct error *err)
{
    struct counting *counting = &job->counting;
    counting->like_uniq = arguments_have(args, OPTION_UNIQ);
    if (!arguments_exclude(args, OPTION_UNIQ, OPTIONS(OPTION_SUM, OPTION_STABLE), err) ||
        !arguments_u64(args, OPTION_TOP, 1, UINT64_MAX, &counting->top, err))
        return false;

    const struct use *sum = args->last[OPTION_SUM];
    if (sum && job->layout.kind == LAYOUT_CSV && job->header_records > 0) {
        counting->sum_column = sum->value; /* digits too, since a column may be named 2024 */
        return true;
    }
    if (sum && !value_is_digits(sum->value))
        return use_refuse(sum, "a field's number; names need a CSV or TSV header", err);
    return arguments_u32(args, OPTION_SUM, 1, UINT32_MAX, &counting->sum_field, err);
}

bool topic_keyed_job(struct arguments *args, struct request *request, struct error *err)
{
    /* Inputs come last, so that a bad option is refused before a list of names is waited for. */
    return read_kind(args, request, err) && topic_records(args, &request->job, err) &&
           read_counting(args, &request->job, err) && read_outputs(args, request, err) &&
           read_parts(args, request, err) && read_inputs(args, request, err);
}
