#include "launch/cli/commands.h"

#include "launch/cli/guess.h"

const struct command commands[COMMAND_LIMIT] = {
    [COMMAND_SORT] = {"sort", "[FILE|DIR]...", 0, ANY_NUMBER,
                      .summary = "sort lines, CSV rows or fixed records, with GNU sort's options",
                      .description =
                          "Writes the bytes that LC_ALL=C sort writes, whatever the locale. Reads "
                          "standard input if no file is named, and .gz and .zst files as such.",
                      .examples =
                          "terapipe sort -k1,1 -k2,2n -o sorted.bed.gz reads.bed\n"
                          "terapipe sort --format csv --column city --column price:nr sales.csv\n"
                          "terapipe sort -S 1G --output-dir sorted --parts 8 logs/\n"},
    [COMMAND_COUNT] =
        {"count", "[FILE|DIR]...", 0, ANY_NUMBER,
         .summary = "count or sum by line, field, word or character",
         .description = "Writes each distinct key, a tab and its count, in the order of the keys. "
                        "Reads standard input if no file is named.",
         .examples = "terapipe count --by words --top 10 books/\n"
                     "terapipe count -t ' ' -k1,1 --sum 10 access.log\n"
                     "terapipe count --uniq names.txt\n"},
    [COMMAND_SAMPLE] =
        {"sample", "--parts N -o FILE [FILE|DIR]...", 0, ANY_NUMBER,
         .summary = "choose cut points, so that several jobs are sharded alike",
         .description =
             "Writes a partition file that --partition-file and Hadoop can read. Give it "
             "the same keys as the jobs that will use it.",
         .examples = "terapipe sample --parts 16 -o cuts.lst monday.txt\n"
                     "terapipe sort --partition-file cuts.lst --output-dir out tuesday.txt\n"},
    [COMMAND_VALIDATE] =
        {"validate", "[FILE|DIR]...", 0, ANY_NUMBER,
         .summary = "check the order, and that no record was lost or altered",
         .description = "Reports the records, their checksum, the duplicate keys and the first "
                        "disorder. Exits with 1 if the data is out of order or is not the input's.",
         .examples = "terapipe validate -k2,2n --input data.txt sorted.txt\n"
                     "terapipe validate --format tera --input rows sorted\n"},
    [COMMAND_TERAGEN] =
        {"teragen", "ROWS DIR", 2, 2,
         .summary = "generate 100-byte records, as Hadoop's TeraGen or gensort",
         .description = "Writes ROWS records into the part files of a new directory. ROWS may end "
                        "in k, m, b or t, for thousands, millions, billions or trillions.",
         .examples = "terapipe teragen -Dmapreduce.job.maps=4 10m rows\n"
                     "terapipe teragen --layout ascii --skew 1m skewed\n"},
    [COMMAND_TERASORT] =
        {"terasort", "IN OUT", 2, 2, .summary = "sort 100-byte records, as Hadoop's TeraSort",
         .description = "Sorts by 10-byte keys into the part files of a new directory, at the cut "
                        "points that Hadoop would choose. IN is a file, a directory or a pattern.",
         .examples = "terapipe terasort -Dmapreduce.job.reduces=10 rows sorted\n"},
    [COMMAND_TERAVALIDATE] =
        {"teravalidate", "OUT REPORT", 2, 2,
         .summary = "check terasort's output, as Hadoop's TeraValidate",
         .description =
             "Writes the checksum and any disorder into the new directory REPORT. Unlike "
             "Hadoop, it exits with 1 if the data is out of order.",
         .examples = "terapipe teravalidate sorted report\n"},
    [COMMAND_WORDCOUNT] =
        {"wordcount", "IN... OUT", 2, ANY_NUMBER,
         .summary = "count words, as Hadoop's WordCount but in total order",
         .description = "Writes each word and its count into the part files of a new directory. "
                        "Joined in the order of their names, the parts are one sorted list.",
         .examples = "terapipe wordcount -Dmapreduce.job.reduces=3 books counts\n"},
    [COMMAND_STAGE] =
        {"stage", "NAME|all", 1, 1,
         .summary = "run one stage, or one host's set, for jobs started elsewhere",
         .description = "NAME is splitter, sampler, mapper, broker, reducer or validator. A stage "
                        "may start before its job, and stays for the next one.",
         .examples = "terapipe stage all --join tcp://head:7400 --key-file cluster.key\n"
                     "terapipe stage mapper --replay kept --task 3\n",
         .choices = STAGE_NAMES "|all"},
    [COMMAND_KEYGEN] =
        {"keygen", "FILE", 1, 1, .summary = "make the key that a cluster shares",
         .description = "Writes a new key that only you can read. Every process that uses a TCP "
                        "endpoint needs a copy, and whoever has one can read the data.",
         .examples = "terapipe keygen cluster.key\n"},
    [COMMAND_INSPECT] =
        {"inspect", "PATH", 1, 1, .summary = "print a partition file or a kept job",
         .description = "PATH is a partition file, a directory made by --keep, or any file in one.",
         .examples = "terapipe inspect sorted/_partition.lst\n"
                     "terapipe inspect --full kept\n"},
    [COMMAND_TOP] =
        {"top", "[PID]", 0, 1, .summary = "watch the processes of a running job",
         .description = "Shows each process with its task, rate and memory, and what it waits for. "
                        "If you have several jobs on this machine, PID picks one by its command.",
         .examples = "terapipe top\n"
                     "terapipe top --join tcp://head:7400 --key-file cluster.key\n",
         .choices = ""},
    [COMMAND_TAP] = {"tap", "[STAGE]", 0, 1, .summary = "print the messages of a running job",
                     .description =
                         "Decodes the messages of every stage, or of the one named, as they pass.",
                     .examples = "terapipe tap reducer\n", .choices = STAGE_NAMES},
    [COMMAND_HELP] = {"help", "[COMMAND]", 0, 1,
                      .summary = "explain a command, or print the manual or shell completions",
                      .description = "With no command and no option, lists the commands.",
                      .examples = "terapipe help sort\n"
                                  "terapipe help --man | man -l -\n"
                                  "source <(terapipe help --bash)\n"},
};

bool command_find(const char *name, enum command_id *command, struct error *err)
{
    struct guess guess = {.typed = bytes_of(name)};
    for (*command = 0; *command < COMMAND_LIMIT; (*command)++) {
        if (strcmp(name, commands[*command].name) == 0)
            return true;
        guess_offer(&guess, commands[*command].name);
    }
    if (guess.best)
        return error_set(err, "unknown command '%s'; did you mean '%s'?", name, guess.best);
    return error_set(err, "unknown command '%s'; 'terapipe help' lists them", name);
}
