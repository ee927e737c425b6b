/*
 * generate SHAPE BYTES SEED - writes benchmark input to stdout: whole lines, until BYTES is
 * reached.
 *
 * The shapes imitate real files in what makes them hard to sort: skewed popularity, shared
 * prefixes, repeats, and lines of uneven length. Every value has one spelling, so that a program
 * with typed columns can write back the bytes it read.
 */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/error.h"
#include "common/base/memory.h"
#include "common/base/random.h"

#define VOCABULARY_WORDS 2000000
#define MAX_LINE_BYTES KIB
#define PICK(maker, choices) ((choices)[below(maker, COUNT_OF(choices))])

struct word {
    char letters[15];
    uint8_t size;
};

struct maker {
    struct random random;
    uint64_t seed;
    uint64_t line_number;
    const struct word *words; /* the most common first */
    char *end;                /* of the line being made */
};

static uint64_t below(struct maker *maker, uint64_t bound)
{
    return random_below(&maker->random, bound);
}

/* A rank below count, with a probability near 1 / (rank + 1): Zipf's law. */
static uint64_t zipf(struct maker *maker, uint64_t count)
{
    return (uint64_t)exp(random_fraction(&maker->random) * log((double)count + 1)) - 1;
}

/* Makes what follows depend on `rank` alone. Returns the state to restore afterwards. */
static struct random become(struct maker *maker, uint64_t rank)
{
    const struct random before = maker->random;
    struct random mixer = {maker->seed << 32 ^ rank};
    maker->random.state = random_next(&mixer);
    return before;
}

static struct word *make_vocabulary(struct maker *maker)
{
    static const char ENGLISH[] = "eeeeeeeeeeeetttttttttaaaaaaaaoooooooiiiiiiinnnnnnnssssss"
                                  "hhhhhrrrrrrddddllllcccuuummmwwffggyyppbvkjxqz";
    struct word *words = memory_new(VOCABULARY_WORDS, sizeof *words);
    for (size_t rank = 0; rank < VOCABULARY_WORDS; rank++) {
        /* Rare words are longer, which also keeps nearly all of them distinct. */
        words[rank].size = (uint8_t)(2 + (uint64_t)log2((double)rank + 1) / 3 + below(maker, 4));
        for (size_t i = 0; i < words[rank].size; i++)
            words[rank].letters[i] = ENGLISH[below(maker, sizeof ENGLISH - 1)];
    }
    return words;
}

static void put(struct maker *maker, const char *text)
{
    maker->end = stpcpy(maker->end, text);
}

/* Each of these writes `before`, and then its value. */
static void put_padded(struct maker *maker, const char *before, uint64_t value, size_t width)
{
    char digits[20];
    size_t count = 0;
    for (; value > 0 || count < width; value /= 10)
        digits[count++] = (char)('0' + value % 10);
    put(maker, before);
    while (count > 0)
        *maker->end++ = digits[--count];
}

static void put_number(struct maker *maker, const char *before, uint64_t value)
{
    put_padded(maker, before, value, 1);
}

static void put_word(struct maker *maker, const char *before, uint64_t rank)
{
    put(maker, before);
    memcpy(maker->end, &maker->words[rank], sizeof(struct word));
    maker->end += maker->words[rank].size;
}

static void put_name(struct maker *maker, const char *before, uint64_t rank)
{
    char *initial = maker->end + strlen(before);
    put_word(maker, before, rank);
    *initial = (char)toupper(*initial);
}

static void put_phrase(struct maker *maker, const char *between, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        put_word(maker, i > 0 ? between : "", zipf(maker, VOCABULARY_WORDS));
}

static void make_random_line(struct maker *maker)
{
    for (size_t i = 0; i < 99; i++)
        *maker->end++ = (char)(' ' + below(maker, '~' - ' ' + 1));
}

/* A crawl: a few big sites, each with its own tree of directories. */
static void make_url(struct maker *maker)
{
    static const char *const DOMAINS[] = {".com", ".com", ".org", ".net", ".co.uk"};
    const uint64_t site = zipf(maker, 2000);
    put_word(maker, "https://www.", 5000 + site);
    put(maker, DOMAINS[site % COUNT_OF(DOMAINS)]);
    uint64_t directory = site;
    for (uint64_t depth = 2 + below(maker, 3); depth > 0; depth--) {
        directory = directory * 31 + zipf(maker, 12);
        put_word(maker, "/", directory % 50000);
    }
    put(maker, "/");
    put_phrase(maker, "-", 1 + below(maker, 3));
    const uint64_t page = below(maker, 10000000);
    put_number(maker, below(maker, 3) > 0 ? ".html?id=" : "?page=", page);
}

/* 200 requests a second, stamped when they begin and logged when they end. */
static void make_log_line(struct maker *maker)
{
    static const char *const LEVELS[] = {"Z INFO", "Z INFO", "Z INFO", "Z DEBUG", "Z WARN"};
    static const char *const METHODS[] = {" GET", " GET", " GET", " POST", " PUT"};
    static const uint64_t STATUSES[] = {200, 200, 200, 200, 200, 304, 404, 500};
    const uint64_t took_ms = zipf(maker, 5000);
    const uint64_t time_ms = 5000 + maker->line_number * 5 + below(maker, 5) - took_ms;
    put_padded(maker, "2025-03-", 1 + time_ms / 86400000, 2);
    put_padded(maker, "T", time_ms / 3600000 % 24, 2);
    put_padded(maker, ":", time_ms / 60000 % 60, 2);
    put_padded(maker, ":", time_ms / 1000 % 60, 2);
    put_padded(maker, ".", time_ms % 1000, 3);
    put(maker, PICK(maker, LEVELS));
    put_padded(maker, " web-", below(maker, 40), 2);
    put(maker, PICK(maker, METHODS));
    put_word(maker, " /api/v2/", 300 + zipf(maker, 200));
    put_number(maker, "/", below(maker, 1000000));
    put_number(maker, " status=", PICK(maker, STATUSES));
    put_number(maker, " ms=", took_ms);
    put_word(maker, " user=", 1000 + zipf(maker, 100000));
}

static void make_repeat(struct maker *maker)
{
    if (below(maker, 2) == 0) {
        put(maker, "not-available");
        return;
    }
    put_word(maker, "", below(maker, 100000));
    put_number(maker, "-", below(maker, 100000));
}

static void make_integer(struct maker *maker)
{
    const char *sign = below(maker, 4) == 0 ? "-" : "";
    put_number(maker, sign, 1 + below(maker, (uint64_t)1 << (20 + below(maker, 21))));
}

/* Reads mapped to a human genome, in the order they left the sequencer. */
static void make_bed_line(struct maker *maker)
{
    static const uint64_t MEGABASES[] = {248, 242, 198, 190, 181, 170, 159, 145, 138, 133, 135, 133,
                                         114, 107, 101, 90,  83,  80,  58,  64,  46,  50,  156, 57};
    uint64_t chromosome, start;
    do {
        chromosome = below(maker, COUNT_OF(MEGABASES));
        start = below(maker, MEGABASES[0] * 1000000);
    } while (start >= MEGABASES[chromosome] * 1000000);
    if (chromosome < 22)
        put_number(maker, "chr", chromosome + 1);
    else
        put(maker, chromosome == 22 ? "chrX" : "chrY");
    put_number(maker, "\t", start);
    put_number(maker, "\t", start + 50 + below(maker, 500));
    put_number(maker, "\tread", maker->line_number);
    put_number(maker, "\t", below(maker, 1001));
    put(maker, below(maker, 2) == 0 ? "\t+" : "\t-");
}

static void make_text_line(struct maker *maker)
{
    put_phrase(maker, " ", 4 + below(maker, 16));
}

/* A search engine's log: ten million possible queries, some far more popular than others. */
static void make_query(struct maker *maker)
{
    const struct random before = become(maker, zipf(maker, 10000000));
    put_phrase(maker, " ", 2 + below(maker, 4));
    maker->random = before;
}

/* Orders, with commas, quotes and line breaks inside some cells. */
static void make_csv_row(struct maker *maker)
{
    if (maker->line_number == 0) {
        put(maker, "id,customer,city,price,date,note");
        return;
    }
    const bool is_surname_first = below(maker, 5) == 0;
    put_number(maker, "", maker->line_number);
    put_name(maker, is_surname_first ? ",\"" : ",", 1000 + zipf(maker, 100000));
    put_name(maker, is_surname_first ? ", " : " ", 1000 + zipf(maker, 5000));
    put_name(maker, is_surname_first ? "\"," : ",", 10000 + zipf(maker, 5000));
    put_number(maker, ",", zipf(maker, 5000));
    put_padded(maker, ".", below(maker, 100), 2);
    put_number(maker, ",", 2015 + below(maker, 10));
    put_padded(maker, "-", 1 + below(maker, 12), 2);
    put_padded(maker, "-", 1 + below(maker, 28), 2);
    const bool is_quoted = below(maker, 50) == 0;
    put(maker, is_quoted ? ",\"" : ",");
    put_phrase(maker, " ", 1 + below(maker, 8));
    if (is_quoted)
        put(maker, below(maker, 2) == 0 ? " \"\"urgent\"\"\"" : "\nsee invoice\"");
}

static void make_float(struct maker *maker)
{
    const char *sign = below(maker, 4) == 0 ? "-" : "";
    put_number(maker, sign, 1 + below(maker, 9));
    put_padded(maker, ".", below(maker, 1000000), 6);
    const bool is_small = below(maker, 3) > 0;
    put_padded(maker, is_small ? "e-" : "e+", is_small + zipf(maker, 30), 2);
}

static void make_version(struct maker *maker)
{
    static const char *const STAGES[] = {"-", "-", "-", "~rc", "+build"};
    static const char *const SUFFIXES[] = {".tar.gz", ".tar.xz", ".zip", "_amd64.deb"};
    put_word(maker, "", 1000 + zipf(maker, 30000));
    put_number(maker, "-", zipf(maker, 20));
    put_number(maker, ".", zipf(maker, 50));
    put_number(maker, ".", zipf(maker, 200));
    const char *stage = PICK(maker, STAGES);
    put_number(maker, stage, 1 + zipf(maker, 12));
    put(maker, PICK(maker, SUFFIXES));
}

static void make_title(struct maker *maker)
{
    for (uint64_t i = 0, count = 2 + below(maker, 6); i < count; i++) {
        const uint64_t rank = zipf(maker, VOCABULARY_WORDS);
        (below(maker, 2) == 0 ? put_name : put_word)(maker, i > 0 ? " " : "", rank);
    }
}

static const struct shape {
    const char *name;
    void (*make_line)(struct maker *maker);
} SHAPES[] = {
    {"lines", make_random_line}, {"urls", make_url},         {"logs", make_log_line},
    {"repeats", make_repeat},    {"integers", make_integer}, {"bed", make_bed_line},
    {"words", make_text_line},   {"queries", make_query},    {"orders", make_csv_row},
    {"floats", make_float},      {"versions", make_version}, {"titles", make_title},
};

static bool write_lines(const struct shape *shape, uint64_t size, uint64_t seed)
{
    static char chunk[MIB + MAX_LINE_BYTES];
    struct maker maker = {.random = {seed}, .seed = seed};
    struct word *words = make_vocabulary(&maker);
    maker.words = words;
    bool ok = true;
    for (uint64_t written = 0; ok && written < size; written += (uint64_t)(maker.end - chunk)) {
        const char *limit = chunk + min_u64(MIB, size - written);
        for (maker.end = chunk; maker.end < limit; maker.line_number++) {
            shape->make_line(&maker);
            *maker.end++ = '\n';
        }
        ok = fwrite(chunk, (size_t)(maker.end - chunk), 1, stdout) == 1;
    }
    free(words);
    return ok && fflush(stdout) == 0;
}

static bool parse_number(const char *text, uint64_t *number)
{
    char *end;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)text[0]) && *end == '\0';
}

int main(int argc, char **argv)
{
    uint64_t size, seed;
    const bool has_numbers =
        argc == 4 && parse_number(argv[2], &size) && parse_number(argv[3], &seed);
    for (size_t i = 0; has_numbers && i < COUNT_OF(SHAPES); i++) {
        if (strcmp(argv[1], SHAPES[i].name) != 0)
            continue;
        if (write_lines(&SHAPES[i], size, seed))
            return STATUS_DONE;
        perror("generate: cannot write");
        return STATUS_TROUBLE;
    }
    fputs("usage: generate SHAPE BYTES SEED\nshapes:", stderr);
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++)
        fprintf(stderr, " %s", SHAPES[i].name);
    fputs("\n", stderr);
    return STATUS_TROUBLE;
}
