/* `terapipe inspect`: prints a partition file, a kept job, or any file in one, for a person. */
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/storage/names.h"
#include "common/storage/run.h"
#include "launch/debug/kept.h"
#include "launch/tools.h"

#define BRIEF_BYTES 60
#define BRIEF_LINES 20
#define BRIEF_CUTS 24

static void print_text(struct bytes text, bool full)
{
    struct buffer shown = {0};
    printf("%s%s", text_printable(&shown, bytes_prefix(text, full ? SIZE_MAX : BRIEF_BYTES)),
           !full && text.size > BRIEF_BYTES ? "..." : "");
    buffer_free(&shown);
}

static bool inspect_partition_file(const char *path, struct bytes content, struct arena *arena,
                                   struct error *err)
{
    struct partition_file file;
    if (!partition_file_parse(content, arena, &file, err))
        return error_set(err, "%s: %s", path, err->text);
    if (file.form == PARTITION_TERA)
        printf("TeraSort partition list");
    else
        printf("SequenceFile of %s keys, compression %s",
               file.form == PARTITION_TEXT ? "Text" : "BytesWritable", file.compression);
    printf(": %zu cut points, for %zu parts\n", file.count, file.count + 1);

    for (size_t i = 0; i < file.count; i++) {
        printf("part %5zu from  ", i + 1);
        for (size_t k = 0; file.form == PARTITION_TERA && k < file.cuts[i].size; k++)
            printf("%02x", file.cuts[i].data[k]);
        if (file.form != PARTITION_TERA)
            print_text(file.cuts[i], true);
        printf("\n");
    }
    return true;
}

static bool inspect_message(const char *path, struct bytes content, bool full, struct arena *arena,
                            struct error *err)
{
    struct message message;
    if (!message_unpack(content, arena, &message, err))
        return error_set(err, "%s: %s", path, err->text);
    print_json(&message_wire, &message, message.type == MESSAGE_JOB ? 2 : 3, full);

    const struct cuts *cuts =
        message.type == MESSAGE_JOB ? &message.job.cuts : &message.status.receipt.cuts;
    for (size_t i = 0; i < cuts->count && (full || i < BRIEF_CUTS); i++) {
        printf("bucket %5zu is  ", 2 * i + 1);
        print_text(cuts->prefix, full);
        print_text(cuts->suffixes[i], full);
        printf("\n");
    }
    if (!full && cuts->count > BRIEF_CUTS)
        printf("and %zu more cut points, which --full shows\n", cuts->count - BRIEF_CUTS);
    return true;
}

static bool print_block(int fd, const char *path, const struct block *block, bool full,
                        struct arena *arena)
{
    struct error ignored;
    uint8_t *records = arena_new(arena, block->size, 1);
    uint8_t *stored =
        block->stored_size < block->size ? arena_new(arena, block->stored_size, 1) : records;
    const bool sound =
        file_read_at(fd, path, block->offset, stored, block->stored_size, &ignored) &&
        block_unpack(block, stored, records);
    printf("%6u %9u %10u %11" PRIu64 "  %08x  ", block->bucket, block->records, block->size,
           block->offset, block->crc);
    print_text(sound ? (struct bytes){records, block->size} : bytes_of("DAMAGED"), full);
    printf("\n");
    arena_free(arena);
    return sound;
}

static bool inspect_run_file(const char *path, bool full, struct error *err)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(err, "cannot read %s", path);
    printf("bucket   records      bytes      offset  crc       content\n");

    /* The highest bucket's block begins where the index ends. */
    struct arena arena = {0};
    size_t damaged = 0;
    bool ok = true;
    struct block block = {.offset = UINT64_MAX};
    for (uint32_t bucket = 0; ok && bucket * sizeof block < block.offset; bucket++) {
        ok = run_read_index(fd, path, (struct bucket_range){bucket, 1}, &block, err);
        damaged += ok && block.size > 0 && !print_block(fd, path, &block, full, &arena);
    }
    close(fd);
    return ok && (damaged == 0 || error_set(err, "%s has %zu damaged blocks", path, damaged));
}

static void inspect_lines(struct bytes content, bool full)
{
    for (size_t lines = 0; content.size > 0; lines++) {
        if (!full && lines == BRIEF_LINES) {
            printf("and %zu more bytes, which --full shows\n", content.size);
            return;
        }
        const uint8_t *end = memchr(content.data, '\n', content.size);
        const size_t size = end ? (size_t)(end - content.data) : content.size;
        print_text((struct bytes){content.data, size}, full);
        printf("\n");
        content = (struct bytes){content.data + size + (end != NULL),
                                 content.size - size - (end != NULL)};
    }
}

static bool is_named(const char *path, const char *pattern)
{
    return fnmatch(pattern, path_name(path), FNM_EXTMATCH) == 0;
}

static bool inspect(const char *path, bool full, struct arena *arena, struct buffer *content,
                    struct error *err)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        const char *partition_file = arena_printf(arena, "%s/_partition.lst", path);
        if (access(partition_file, F_OK) != 0)
            return kept_list_tasks(path, NULL, err);
        path = partition_file;
    }
    if (is_named(path, "run-+([0-9]).+([0-9]).+([0-9])"))
        return inspect_run_file(path, full, err);
    if (!file_load(path, PARTITION_LIMIT_BYTES, content, err))
        return false;
    if (is_named(path, "*.msgpack"))
        return inspect_message(path, buffer_bytes(content), full, arena, err);
    if (!is_named(path, "@(piece|spool)-+([0-9]).+([0-9])"))
        return inspect_partition_file(path, buffer_bytes(content), arena, err);
    inspect_lines(buffer_bytes(content), full);
    return true;
}

enum exit_status inspect_run(const char *path, bool full)
{
    struct arena arena = {0};
    struct buffer content = {0};
    struct error err;
    const bool ok = inspect(path, full, &arena, &content, &err);
    if (!ok)
        notice("%s", err.text);
    buffer_free(&content);
    arena_free(&arena);
    return ok ? STATUS_DONE : STATUS_TROUBLE;
}
