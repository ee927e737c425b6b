#include <stdlib.h>
#include <unistd.h>
#include <wordexp.h>

#include "common/base/file.h"
#include "common/base/random.h"
#include "launch/cli/invocation.h"
#include "launch/cli/options.h"
#include "launch/cli/values.h"
#include "tests/unit/suite.h"

/* Each test is a process of its own, so none sees what another leaves in these. */
static struct arena arena;
static struct invocation parsed;
static struct error err;
static const struct request *const request = &parsed.request;
static const struct job *const job = &parsed.request.job;

/* Divides the line into words as a shell would. */
static bool try_line(const char *line)
{
    wordexp_t words;
    ck_assert_int_eq(wordexp(line, &words, WRDE_NOCMD), 0);
    char **argv = arena_new(&arena, words.we_wordc + 1, sizeof *argv);
    const int argc = (int)words.we_wordc;
    for (int i = 0; i < argc; i++)
        argv[i] = arena_printf(&arena, "%s", words.we_wordv[i]);
    wordfree(&words);
    return invocation_parse(argc, argv, &arena, &parsed, &err);
}

static void parse(const char *line)
{
    ck_assert_msg(try_line(arena_printf(&arena, "terapipe %s", line)), "%s: %s", line, err.text);
}

static void refuse(const char *line, const char *reason)
{
    ck_assert_msg(!try_line(arena_printf(&arena, "terapipe %s", line)), "%s: accepted", line);
    ck_assert_msg(strstr(err.text, reason), "%s: %s", line, err.text);
}

static const char *joined(struct path_list list)
{
    const char *text = "";
    for (size_t i = 0; i < list.count; i++)
        text = arena_printf(&arena, "%s%s%s", text, i > 0 ? "|" : "", list.paths[i]);
    return text;
}

static const char *enter_new_directory(void)
{
    const char *directory = mkdtemp(arena_printf(&arena, "/tmp/terapipe-cli-XXXXXX"));
    ck_assert(directory && chdir(directory) == 0);
    return directory;
}

#define SAVE(path, literal)              \
    ck_assert(                           \
        file_make_parents(path, &err) && \
        file_save(path, (struct bytes){(const uint8_t *)(literal), sizeof(literal) - 1}, &err))

START_TEST(a_bare_sort_reads_standard_input_as_lines)
{
    clearenv();
    parse("sort");
    ck_assert(parsed.action == ACTION_JOB && job->kind == JOB_SORT);
    ck_assert(job->layout.kind == LAYOUT_LINES && job->layout.terminator == '\n');
    ck_assert(job->parts == 1 && job->sync && !job->ordering.stable && job->sampler.seed == 0);
    ck_assert_str_eq(joined(request->inputs.files), "-");
    ck_assert(!request->outputs.file && !request->deployment.listen && !request->watching.stats);
    ck_assert(request->deployment.wait_s == 60 && request->deployment.lease_s == 10);
}
END_TEST

START_TEST(options_and_operands_mix_as_in_gnu_sort)
{
    ck_assert(try_line("/opt/bin/sort a -zrk2,3n -t '\\0' b -o \"it's.gz\" -y c -y 10 -- -u +1"));
    ck_assert_str_eq(joined(request->inputs.files), "a|b|c|-u|+1");
    ck_assert(job->ordering.flags == KEY_REVERSE && job->ordering.key_count == 1);
    ck_assert(job->ordering.keys[0].end_field == 3 && job->ordering.keys[0].flags == KEY_NUMERIC);
    ck_assert(job->ordering.has_separator && job->ordering.separator == '\0');
    ck_assert(job->layout.terminator == '\0' && job->output_codec == CODEC_GZIP && !job->unique);
    ck_assert_str_eq(request->command,
                     "terapipe sort a -zrk2,3n -t '\\0' b -o 'it'\\''s.gz' -y c -y 10 -- -u +1");

    parse("sort -o x -o x -t: -t: -T a -T '' -T b --batch-size=16 --sort=h -bf");
    ck_assert_str_eq(joined(request->resources.scratch), "a|b");
    ck_assert_uint_eq(job->ordering.flags,
                      KEY_HUMAN | KEY_FOLD | KEY_START_BLANKS | KEY_END_BLANKS);
}
END_TEST

START_TEST(gnu_abbreviations_win_over_our_own_options)
{
    parse("sort --par=3 --k 2 --re --st --out f --com=pigz --t d");
    ck_assert(request->resources.cores == 3 && job->ordering.key_count == 1);
    ck_assert(job->ordering.flags == KEY_REVERSE && job->ordering.stable && job->compress_scratch);
    ck_assert_str_eq(request->outputs.file, "f");

    parse("sort --compress=gzip");
    ck_assert(job->compress_scratch && job->output_codec == CODEC_NONE &&
              parsed.remarks.count == 1);
    parse("sort --compress=zst");
    ck_assert(!job->compress_scratch && job->output_codec == CODEC_ZSTD);
}
END_TEST

START_TEST(obsolete_positions_are_keys)
{
    static const char *const pairs[][2] = {
        {"+1", "-k2"}, {"+1 -2", "-k2,2"}, {"+0.1n -1.2r", "-k1.2n,2.2r"}, {"+2b -3.0", "-k3b,3"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        parse(arena_printf(&arena, "sort %s %s +1st", pairs[i][0], pairs[i][1]));
        ck_assert_uint_eq(job->ordering.key_count, 2);
        ck_assert_mem_eq(&job->ordering.keys[0], &job->ordering.keys[1],
                         offsetof(struct key, flags) + sizeof(uint32_t));
        ck_assert_str_eq(joined(request->inputs.files), "+1st");
    }
}
END_TEST

START_TEST(sizes_have_gnu_units)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } good[] = {{"3", 3 * KIB},    {"3b", 3},         {" +2m", 2 * MIB}, {"G", GIB},
                {"1E", GIB * GIB}, {"1t", GIB * KIB}, {"50%", 500},      {"200%", 2000}};
    static const char *const bad[] = {"", "b", "%", "1B", "1KB", "1.5G", "-1", "1 ", "16E", "1Z"};
    uint64_t bytes;
    for (size_t i = 0; i < COUNT_OF(good); i++)
        ck_assert_msg(value_memory(good[i].text, 1000, &bytes) && bytes == good[i].bytes, "%s",
                      good[i].text);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(!value_memory(bad[i], 1000, &bytes), "%s", bad[i]);

    parse("sort -S 2G -S 1M --tune split=7 --tune credit=2K --tune cuts=9");
    ck_assert_uint_eq(request->resources.memory_bytes, 2 * GIB);
    const struct plan tuning = {.split_bytes = 7, .credit_bytes = 2 * KIB, .most_cuts = 9};
    ck_assert_mem_eq(&request->resources.tuning, &tuning, sizeof tuning);
    parse("sort -S 0");
    ck_assert_uint_eq(request->resources.memory_bytes, 1);
}
END_TEST

START_TEST(each_command_line_has_its_kind_and_its_rule_for_ties)
{
    static const struct {
        const char *line;
        enum job_kind kind;
        bool stable;
    } cases[] = {
        {"sort -s", JOB_SORT, true},
        {"sort -u", JOB_SORT, true},
        {"sort --format tsv", JOB_SORT, true},
        {"sort --format tera", JOB_SORT, false},
        {"sort -m a b", JOB_MERGE, false},
        {"sort -cm", JOB_CHECK, false},
        {"sort -C --record-size 8", JOB_CHECK, true},
        {"count -k2,2", JOB_COUNT, true},
        {"count --uniq", JOB_COUNT, false},
        {"sample --parts 2 -o p", JOB_SAMPLE, false},
        {"sample --parts 2 -o p --by words", JOB_SAMPLE, true},
        {"validate", JOB_VALIDATE, false},
        {"validate --format tera", JOB_VALIDATE, true},
        {"terasort a b", JOB_SORT, false},
        {"teravalidate a b", JOB_TERAVALIDATE, true},
        {"wordcount a b", JOB_COUNT, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        parse(cases[i].line);
        ck_assert_msg(job->kind == cases[i].kind && job->ordering.stable == cases[i].stable, "%s",
                      cases[i].line);
    }
    parse("sort --check=s -C");
    ck_assert(request->outputs.quiet);
    parse("sort --check=diagnose-first -c");
    ck_assert(!request->outputs.quiet);
}
END_TEST

START_TEST(formats_give_layouts_headers_and_key_classes)
{
    parse("sort --format csv -t ';' --column city -k3,3 --column price:nr");
    ck_assert(job->layout.kind == LAYOUT_CSV && job->layout.separator == ';');
    ck_assert(job->header_records == 1 && !job->ordering.keys[1].column);
    ck_assert_str_eq(job->ordering.keys[2].column, "price");
    parse("sort --format tsv --no-header");
    ck_assert(job->layout.separator == '\t' && job->header_records == 0);
    parse("sort --header=3 --comments '#'");
    ck_assert(job->header_records == 3 && bytes_equal(job->ordering.comment_prefix, bytes_of("#")));
    ck_assert_int_eq(request->outputs.partition_form, PARTITION_TEXT);
    parse("sort --header 3");
    ck_assert(job->header_records == 1 && request->inputs.files.count == 1);

    parse("sort --format tera");
    ck_assert(job->layout.record_size == 100 && job->layout.key_size == 10);
    ck_assert_int_eq(request->outputs.partition_form, PARTITION_TERA);
    parse("sort --record-size 16 -r");
    ck_assert(job->layout.kind == LAYOUT_FIXED && job->layout.key_size == 16);
    ck_assert_int_eq(request->outputs.partition_form, PARTITION_BYTES);
}
END_TEST

START_TEST(counts_and_parts_reach_the_job)
{
    parse("count --by chars -r --top 5");
    ck_assert(job->counting.unit == UNIT_CHARACTERS && job->counting.top == 5);
    ck_assert(bytes_equal(job->counting.separator, bytes_of("\t")));
    parse("count -k1,1 --sum 4");
    ck_assert(job->counting.sum_field == 4 && !job->counting.sum_column);
    parse("count --format csv --sum price");
    ck_assert_str_eq(job->counting.sum_column, "price");

    parse("sort --output-dir d --partition-file p --no-sync");
    ck_assert(job->parts == 0 && !job->sync);
    parse("sample --parts 7 -o p.gz --sampler random:0.5,10 --seed 9 --key-class bytes");
    ck_assert(job->parts == 7 && job->sampler.kind == SAMPLER_RANDOM && job->sampler.seed == 9);
    ck_assert(job->output_codec == CODEC_NONE &&
              request->outputs.partition_form == PARTITION_BYTES);
    parse("validate --input a --input b c");
    ck_assert_str_eq(joined(request->inputs.originals), "a|b");
}
END_TEST

static uint64_t shuffle_seed(const char *line)
{
    parse(line);
    return job->ordering.seed;
}

START_TEST(a_shuffle_repeats_only_when_asked_to)
{
    const char *directory = enter_new_directory();
    SAVE("one", "0123456789abcdef");
    SAVE("two", "0123456789abcdeF");
    SAVE("short", "0123");
    const uint64_t drawn = shuffle_seed("sort -k1R");
    ck_assert(drawn != shuffle_seed("sort -k1R") && job->sampler.seed == 0);
    ck_assert(shuffle_seed("sort -R --seed 5") == 5);

    const uint64_t from_one = shuffle_seed("sort -R --random-source one");
    ck_assert(from_one == shuffle_seed("sort -R --random-source one"));
    ck_assert(from_one != shuffle_seed("sort -R --random-source two"));
    refuse("sort -R --random-source short", "under 16 bytes");
    parse("sort --random-source missing");
    file_remove_tree(directory);
}
END_TEST

START_TEST(a_list_of_names_gives_the_inputs)
{
    const char *directory = enter_new_directory();
    SAVE("list", "a\nb\0c\0last");
    SAVE("gap", "a\0\0b\0");
    SAVE("dash", "-\0");
    SAVE("empty", "");
    parse("sort --files0-from list");
    ck_assert_str_eq(joined(request->inputs.files), "a\nb|c|last");
    refuse("sort --files0-from gap", "gap:2:");
    refuse("sort --files0-from dash", "dash:1:");
    refuse("sort --files0-from empty", "names no input");
    refuse("sort --files0-from missing", "cannot read missing");
    refuse("sort --files0-from list x", "extra operand 'x'");
    refuse("sort --files0-from list -c", "extra operand 'c'");
    file_remove_tree(directory);
}
END_TEST

START_TEST(hadoop_keys_shape_the_job)
{
    parse("teragen 1t d --start 340282366920938463463374607431768211455 --layout ascii --skew");
    ck_assert(job->kind == JOB_GENERATE && job->parts == 2 && request->watching.stats);
    ck_assert(job->generation.rows == 1000000000000 && job->generation.start + 1 == 0);
    ck_assert(job->generation.layout == GENERATOR_ASCII && job->generation.skew);
    ck_assert_uint_eq(request->inputs.files.count, 0);
    parse("teragen -Dmapred.map.tasks=5 -Dx=1 -D x=2 -Dmapreduce.job.reduces=0 --no-stats 0 d");
    ck_assert(job->parts == 5 && parsed.remarks.count == 2 && !request->watching.stats);

    parse("terasort a b");
    ck_assert(job->sampler.kind == SAMPLER_TERA && job->sampler.slots == 4 && job->parts == 1);
    ck_assert(job->sampler.samples == 100000 && job->sampler.max_splits == 10);
    ck_assert(request->inputs.flat && request->outputs.partition_form == PARTITION_TERA);
    parse("terasort -D mapreduce.job.reduces=10 -Dmapreduce.tasktracker.map.tasks.maximum=2 "
          "-Dmapreduce.input.fileinputformat.split.maxsize=999 "
          "-Dmapreduce.input.fileinputformat.input.dir.recursive=TRUE "
          "-Dmapreduce.terasort.final.sync=false a b");
    ck_assert(job->parts == 10 && job->sampler.slots == 2 && job->sampler.split_max_bytes == 999);
    ck_assert(!request->inputs.flat && !job->sync);
    parse("terasort -Dmapreduce.terasort.use.terascheduler=false a b");
    ck_assert_uint_eq(job->sampler.slots, 0);
    parse("terasort -Dmapreduce.terasort.simplepartitioner=true a b");
    ck_assert(job->sampler.kind == SAMPLER_SIMPLE && request->outputs.omit_partition_file);

    parse("wordcount -Dmapreduce.totalorderpartitioner.path=file:/p "
          "-Dmapreduce.output.textoutputformat.separator== a b");
    ck_assert(job->counting.unit == UNIT_WORDS && job->parts == 0);
    ck_assert(bytes_equal(job->counting.separator, bytes_of("=")));
    ck_assert_str_eq(request->inputs.partition_file, "/p");
}
END_TEST

START_TEST(hadoop_paths_may_be_patterns_and_uris)
{
    const char *directory = enter_new_directory();
    SAVE("in/b", "");
    SAVE("in/a", "");
    SAVE("in/_SUCCESS", "");
    SAVE("i[n]", "");
    parse("wordcount 'in/*' 'in/{b,c}' 'i[n]' 'none*' file:///none/x file://localhost/out");
    ck_assert_str_eq(joined(request->inputs.files), "in/a|in/b|in/b|i[n]|none*|/none/x");
    ck_assert_str_eq(request->outputs.directory, "/out");
    file_remove_tree(directory);
}
END_TEST

START_TEST(the_environment_gives_defaults_for_a_cluster)
{
    setenv("TERAPIPE_LISTEN", "ipc://heard", 1);
    setenv("TERAPIPE_JOIN", "ipc://joined", 1);
    setenv("TERAPIPE_KEY_FILE", "key", 1);
    setenv("TERAPIPE_HOST", "", 1);
    setenv("TERAPIPE_SCRATCH", "/a b\n/c\n", 1);
    parse("count --local-disks 3 --trusted-network --lease 2");
    ck_assert_str_eq(request->deployment.listen, "ipc://heard");
    ck_assert_str_eq(request->deployment.key_path, "key");
    ck_assert(request->deployment.local_disks == 3 && job->trusted_network);

    parse("stage broker");
    ck_assert(parsed.action == ACTION_STAGE && parsed.stage.role == ROLE_BROKER);
    ck_assert(!parsed.stage.all && !parsed.stage.host);
    ck_assert_str_eq(parsed.stage.joining.endpoint, "ipc://joined");
    ck_assert_str_eq(joined(parsed.stage.resources.scratch), "/a b|/c");
    parse("stage all -T /d --join ipc://other --mappers 3");
    ck_assert(parsed.stage.all && parsed.stage.resources.mappers == 3);
    ck_assert_str_eq(parsed.stage.joining.endpoint, "ipc://other");
    ck_assert_str_eq(joined(parsed.stage.resources.scratch), "/d");
}
END_TEST

START_TEST(tools_and_debugging_get_their_arguments)
{
    clearenv();
    parse("sort --stage 'sampler=env A=b c' --stop-after mapper --no-progress --progress -v");
    ck_assert_str_eq(request->deployment.stage_commands[ROLE_SAMPLER], "env A=b c");
    ck_assert(request->debugging.stops_early && request->debugging.stop_after == ROLE_MAPPER);
    ck_assert(request->watching.progress == PROGRESS_ALWAYS && request->watching.verbose);
    parse("stage validator --replay kept --task 0");
    ck_assert(parsed.action == ACTION_REPLAY && *parsed.role == ROLE_VALIDATOR &&
              *parsed.task == 0);
    parse("stage mapper --replay kept");
    ck_assert_ptr_null(parsed.task);
    parse("top 42 --once");
    ck_assert(parsed.action == ACTION_TOP && parsed.joining.pid == 42 && parsed.once);
    parse("tap reducer --pid 7 --full");
    ck_assert(*parsed.role == ROLE_REDUCER && parsed.joining.pid == 7 && parsed.full);
}
END_TEST

START_TEST(nonsense_is_refused_with_its_cause)
{
    static const char *const cases[][2] = {
        {"sort -c a b", "extra operand 'b'"},
        {"sort -c -o x", "-o cannot be used with a check"},
        {"sort -c --check=quiet", "-c cannot be used with -C"},
        {"sort -o x -o y", "given twice"},
        {"sort -o ''", "expected a path"},
        {"sort -t a -t b", "different separators"},
        {"sort -t ''", "one byte"},
        {"sort -t '\\t'", "$'\\t'"},
        {"sort -k", "-k needs a value"},
        {"sort -q", "unknown option -q"},
        {"sort --reverse=1", "--reverse takes no value"},
        {"sort --ran", "ambiguous: --random-sort --random-source"},
        {"sort --by words", "--by is not an option of sort"},
        {"sort --sort=fast", "invalid --sort 'fast'"},
        {"sort --debug", "not supported"},
        {"sort --parallel 0", "a number from 1"},
        {"sort --mappers 1025", "from 1 to 1024"},
        {"sort --tune speed=9", "NAME=VALUE"},
        {"sort --tune run=0", "from 1"},
        {"sort --parts 2", "--parts needs --output-dir"},
        {"sort --output-dir d --parts 10001", "from 1 to 10000"},
        {"sort --output-dir d -o f", "-o cannot be used with --output-dir"},
        {"sort --output-dir d --parts 2 -m", "-m writes only one part"},
        {"sort --output-dir d --partition-file p --sampler tera", "cannot be used with"},
        {"sort --output-dir d --partitioner simple -r", "no keys or order flags"},
        {"sort -o f.gz --compress zst", "contradicts"},
        {"sort --column a", "needs --format csv"},
        {"sort --format csv --no-header --column a", "needs a header"},
        {"sort --format csv --comments x", "cannot be used with CSV"},
        {"sort --format csv -t '\"'", "cannot separate"},
        {"sort --format tera -k2", "fixed records"},
        {"sort --format tera -n", "only -r"},
        {"sort --record-size 4 --key-size 5", "from 1 to 4"},
        {"sort --key-size 5", "needs --record-size"},
        {"sort --local-disks 2", "needs --listen"},
        {"sort --listen ipc://x --stage mapper=m", "starts no stage"},
        {"count --by words -k1", "--by words"},
        {"count --by chars --format csv", "only in --format lines"},
        {"count --sum price", "names need"},
        {"count --uniq --sum 2", "cannot be used with --uniq"},
        {"count --top 3 --output-dir d --parts 2", "--top writes only one part"},
        {"sample -o p", "needs --parts"},
        {"teragen 1K d", "invalid number of rows"},
        {"teragen 99999t d", "too many"},
        {"teragen 1 d --start 340282366920938463463374607431768211456", "128 bits"},
        {"terasort a", "missing operand"},
        {"terasort -Dreduces a b", "KEY=VALUE"},
        {"terasort -Dmapreduce.job.reduces=0 a b", "from 1 to 10000"},
        {"terasort -Dmapreduce.terasort.final.sync=no a b", "true or false"},
        {"terasort hdfs:///a b", "only files mounted"},
        {"stage porter", "unknown stage"},
        {"stage mapper", "needs --join"},
        {"stage mapper --task 1", "needs --replay"},
        {"stage all --replay d", "one stage"},
        {"top 1 --join ipc://x", "process id"},
        {"keygen a b", "extra operand 'b'"},
    };
    clearenv();
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        refuse(cases[i][0], cases[i][1]);
}
END_TEST

START_TEST(the_examples_in_help_are_accepted)
{
    clearenv();
    for (enum command_id id = 0; id < COMMAND_HELP; id++) {
        char *lines = arena_printf(&arena, "%s", commands[id].examples);
        for (const char *line; (line = strsep(&lines, "\n"))[0] != '\0';)
            ck_assert_msg(try_line(line), "%s: %s", line, err.text);
    }
}
END_TEST

static char *random_word(struct random *random, enum command_id command)
{
    static const char *const values[] = {"",    "0",    "2",    "+1",    "-1",     "1,2n",
                                         "csv", "tera", "a=b",  "words", "mapper", "5%",
                                         "--",  "-",    "\xff", "-\xff"};
    const char *value = values[random_below(random, COUNT_OF(values))];
    const struct option_row *row = &options[random_below(random, OPTION_LIMIT)];
    if (!command_in(command, row->in) || row == &options[OPTION_FILES0])
        return arena_printf(&arena, "%s", value);
    if (!row->name)
        return arena_printf(&arena, "-%c", row->letter);
    return row->value ? arena_printf(&arena, "--%s=%s", row->name, value)
                      : arena_printf(&arena, "--%s", row->name);
}

START_TEST(any_command_line_gives_a_sound_request_or_a_reason)
{
    struct random random = {1};
    size_t jobs = 0;
    for (int round = 0; round < 10000; round++) {
        const enum command_id command = (enum command_id)random_below(&random, COMMAND_LIMIT);
        const int argc = 2 + (int)random_below(&random, 6);
        char *argv[8] = {arena_printf(&arena, "terapipe"),
                         arena_printf(&arena, "%s", commands[command].name)};
        for (int i = 2; i < argc; i++)
            argv[i] = random_word(&random, command);

        err.text[0] = '\0';
        const bool ok = invocation_parse(argc, argv, &arena, &parsed, &err);
        if (!ok && err.text[0] == '\0')
            ck_abort_msg("round %d: refused in silence", round);
        if (ok && parsed.action == ACTION_JOB) {
            jobs++;
            if ((job->parts == 0 && !request->inputs.partition_file) ||
                (request->inputs.files.count == 0) != (job->kind == JOB_GENERATE) ||
                (request->outputs.file && request->outputs.directory) ||
                job->layout.key_size > job->layout.record_size)
                ck_abort_msg("unsound: %s", request->command);
        }
        arena_free(&arena);
    }
    ck_assert_uint_gt(jobs, 500);
}
END_TEST

SUITE("cli", a_bare_sort_reads_standard_input_as_lines, options_and_operands_mix_as_in_gnu_sort,
      gnu_abbreviations_win_over_our_own_options, obsolete_positions_are_keys, sizes_have_gnu_units,
      each_command_line_has_its_kind_and_its_rule_for_ties,
      formats_give_layouts_headers_and_key_classes, counts_and_parts_reach_the_job,
      a_shuffle_repeats_only_when_asked_to, a_list_of_names_gives_the_inputs,
      hadoop_keys_shape_the_job, hadoop_paths_may_be_patterns_and_uris,
      the_environment_gives_defaults_for_a_cluster, tools_and_debugging_get_their_arguments,
      nonsense_is_refused_with_its_cause, the_examples_in_help_are_accepted,
      any_command_line_gives_a_sound_request_or_a_reason)
