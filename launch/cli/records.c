/* The topic of what a record is, and how two of them compare. */
#include "launch/cli/topics.h"

#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>
#include <xxhash.h>

#include "common/base/file.h"

/* As many as GNU sort reads, so that any source that serves there serves here. */
#define RANDOM_SOURCE_BYTES 16

/* In the order of --format's choices. */
enum format {
    FORMAT_LINES,
    FORMAT_TERA,
    FORMAT_CSV,
    FORMAT_TSV,
};

static bool read_separator(const struct use *use, struct ordering *ordering, struct error *err)
{
    const bool is_nul = strcmp(use->value, "\\0") == 0;
    if (strcmp(use->value, "\\t") == 0)
        return use_refuse(use, "one byte; the shell writes a tab as $'\\t'", err);
    if (!is_nul && strlen(use->value) != 1)
        return use_refuse(use, "one byte, or \\0 for NUL", err);

    const uint8_t separator = is_nul ? '\0' : (uint8_t)use->value[0];
    if (ordering->has_separator && ordering->separator != separator)
        return error_set(err, "%s is given twice, with different separators", use->spelling);
    ordering->has_separator = true;
    ordering->separator = separator;
    return true;
}

static bool read_sort_word(const struct use *use, struct ordering *ordering, struct error *err)
{
    static const enum key_flag flags[] = {KEY_NUMERIC, KEY_GENERAL, KEY_HUMAN,
                                          KEY_VERSION, KEY_MONTH,   KEY_RANDOM};
    unsigned word = 0;
    if (!use_choice(use, &word, err))
        return false;
    ordering->flags |= flags[word];
    return true;
}

static bool read_ordering_option(const struct use *use, struct arena *arena,
                                 struct ordering *ordering, struct error *err)
{
    switch (use->option) {
    case OPTION_KEY:
        return key_parse(use->value, &ordering->keys[ordering->key_count++], err);
    case OPTION_COLUMN:
        return key_parse_column(use->value, arena, &ordering->keys[ordering->key_count++], err);
    case OPTION_SEPARATOR:
        return read_separator(use, ordering, err);
    case OPTION_SORT:
        return read_sort_word(use, ordering, err);
    default:
        /* The letters that may follow a key are the very letters of the options. */
        if (options[use->option].letter)
            ordering->flags |= key_flag_of(options[use->option].letter);
        return true;
    }
}

static bool read_ordering(const struct arguments *args, struct ordering *ordering,
                          struct error *err)
{
    ordering->keys = arena_new(args->arena, args->use_count, sizeof *ordering->keys);
    FOR_EACH (use, args) {
        if (!read_ordering_option(use, args->arena, ordering, err))
            return false;
    }

    const struct use *comments = args->last[OPTION_COMMENTS];
    if (comments && comments->value[0] == '\0')
        return use_refuse(comments, "a prefix such as '#'", err);
    if (comments)
        ordering->comment_prefix = bytes_of(comments->value);
    return ordering_check(ordering, err);
}

static bool shuffles(const struct ordering *ordering)
{
    uint32_t flags = ordering->key_count == 0 ? ordering->flags : 0;
    for (size_t i = 0; i < ordering->key_count; i++)
        flags |= ordering_flags_for(ordering, &ordering->keys[i]);
    return flags & KEY_RANDOM;
}

static bool mix_random_source(const char *path, uint64_t *seed, struct error *err)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(err, "cannot read %s", path);

    /* Often a pipe, so it may come in pieces. */
    uint8_t noise[RANDOM_SOURCE_BYTES];
    bool ok = true;
    for (size_t size = 0; ok && size < sizeof noise;) {
        const ssize_t got = read(fd, noise + size, sizeof noise - size);
        if (got < 0)
            ok = error_from_errno(err, "cannot read %s", path);
        else if (got == 0)
            ok = error_set(err, "the random source %s has under %zu bytes", path, sizeof noise);
        else
            size += (size_t)got;
    }
    close(fd);
    if (ok)
        *seed = XXH3_64bits_withSeed(noise, sizeof noise, *seed);
    return ok;
}

static bool read_seeds(const struct arguments *args, struct job *job, struct error *err)
{
    uint64_t *seed = &job->ordering.seed;
    if (!arguments_u64(args, OPTION_SEED, 0, UINT64_MAX, seed, err))
        return false;
    job->sampler.seed = *seed;

    if (!shuffles(&job->ordering))
        return true;
    if (arguments_have(args, OPTION_RANDOM_SOURCE))
        return mix_random_source(arguments_text(args, OPTION_RANDOM_SOURCE), seed, err);
    if (arguments_have(args, OPTION_SEED))
        return true;
    if (arguments_have(args, OPTION_PARTITION_FILE))
        return error_set(err,
                         "-R with --partition-file needs the --seed that the cuts were made with");
    return getrandom(seed, sizeof *seed, 0) >= 0 ||
           error_from_errno(err, "cannot draw a random seed");
}

static bool read_line_layout(const struct arguments *args, struct job *job, struct error *err)
{
    job->layout = (struct layout){.kind = LAYOUT_LINES,
                                  .terminator = arguments_have(args, OPTION_ZERO) ? '\0' : '\n'};
    return arguments_forbid(args, OPTIONS(OPTION_COLUMN), "needs --format csv or tsv", err) &&
           arguments_forbid(args, OPTIONS(OPTION_KEY_SIZE), "needs --record-size", err);
}

static bool read_fixed_layout(const struct arguments *args, enum format format, struct job *job,
                              struct error *err)
{
    struct layout *layout = &job->layout;
    *layout = (struct layout){.kind = LAYOUT_FIXED, .record_size = TERA_RECORD_BYTES};
    if (!arguments_u32(args, OPTION_RECORD_SIZE, 1, RECORD_LIMIT_BYTES, &layout->record_size, err))
        return false;
    layout->key_size =
        (uint32_t)min_u64(layout->record_size, format == FORMAT_TERA ? TERA_KEY_BYTES : UINT32_MAX);
    if (!arguments_u32(args, OPTION_KEY_SIZE, 1, layout->record_size, &layout->key_size, err))
        return false;

    if (job->ordering.flags & ~(uint32_t)KEY_REVERSE)
        return error_set(err, "fixed records compare as bytes: of the order flags only -r applies");
    return arguments_forbid(args,
                            OPTIONS(OPTION_KEY, OPTION_COLUMN, OPTION_SEPARATOR, OPTION_ZERO,
                                    OPTION_HEADER, OPTION_COMMENTS, OPTION_SUM, OPTION_UNIQ),
                            "cannot be used with fixed records", err);
}

static bool read_table_layout(const struct arguments *args, enum format format, struct job *job,
                              struct error *err)
{
    const uint8_t usual = format == FORMAT_CSV ? ',' : '\t';
    const uint8_t separator = job->ordering.has_separator ? job->ordering.separator : usual;
    if (separator == '"' || separator == '\n' || separator == '\r')
        return error_set(err, "a quote or a line break cannot separate CSV or TSV cells");
    job->layout = (struct layout){.kind = LAYOUT_CSV, .terminator = '\n', .separator = separator};

    if (job->header_records == 0 && !arguments_forbid(args, OPTIONS(OPTION_COLUMN),
                                                      "needs a header; pick columns with -k", err))
        return false;
    return arguments_forbid(
        args,
        OPTIONS(OPTION_ZERO, OPTION_RECORD_SIZE, OPTION_KEY_SIZE, OPTION_COMMENTS, OPTION_UNIQ),
        "cannot be used with CSV or TSV", err);
}

static bool read_layout(const struct arguments *args, struct job *job, struct error *err)
{
    unsigned format = FORMAT_LINES;
    if (!use_choice(args->last[OPTION_FORMAT], &format, err) ||
        !arguments_exclude(args, OPTION_HEADER, OPTIONS(OPTION_NO_HEADER), err))
        return false;

    const bool table = format == FORMAT_CSV || format == FORMAT_TSV;
    job->header_records =
        arguments_have(args, OPTION_HEADER) || (table && !arguments_have(args, OPTION_NO_HEADER));
    if (!arguments_u32(args, OPTION_HEADER, 0, UINT32_MAX, &job->header_records, err))
        return false;

    if (table)
        return read_table_layout(args, format, job, err);
    if (format == FORMAT_LINES && !arguments_have(args, OPTION_RECORD_SIZE))
        return read_line_layout(args, job, err);
    if (format == FORMAT_LINES && arguments_have(args, OPTION_FORMAT))
        return error_set(err, "--record-size cannot be used with --format lines");
    return read_fixed_layout(args, format, job, err);
}

static bool read_unit(const struct arguments *args, struct job *job, struct error *err)
{
    unsigned unit = UNIT_RECORDS;
    if (!use_choice(args->last[OPTION_BY], &unit, err))
        return false;
    job->counting.unit = (enum unit)unit;
    if (unit == UNIT_RECORDS)
        return true;

    if (job->layout.kind != LAYOUT_LINES)
        return error_set(err, "words and chars are counted only in --format lines");
    return arguments_forbid(args,
                            OPTIONS(OPTION_KEY, OPTION_SEPARATOR, OPTION_ZERO, OPTION_HEADER,
                                    OPTION_COMMENTS, OPTION_SUM),
                            "cannot be used with --by words or chars", err);
}

/* Whether records with equal keys are equal, rather than compared whole as a last resort. */
static bool keys_alone_decide(const struct arguments *args, const struct job *job)
{
    const bool counts = job->kind == JOB_COUNT || arguments_have(args, OPTION_BY);
    const bool checks = job->kind == JOB_CHECK || job->kind == JOB_VALIDATE;
    return arguments_have(args, OPTION_STABLE) || job->unique || job->layout.kind == LAYOUT_CSV ||
           (counts && !arguments_have(args, OPTION_UNIQ)) ||
           (checks && job->layout.kind == LAYOUT_FIXED);
}

bool topic_records(const struct arguments *args, struct job *job, struct error *err)
{
    if (!read_ordering(args, &job->ordering, err) || !read_layout(args, job, err) ||
        !read_unit(args, job, err))
        return false;
    job->unique = arguments_have(args, OPTION_UNIQUE);
    job->ordering.stable = keys_alone_decide(args, job);
    return read_seeds(args, job, err);
}
