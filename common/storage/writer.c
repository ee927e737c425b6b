#include "common/storage/writer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "common/base/crc.h"
#include "common/base/fault.h"
#include "common/base/file.h"
#include "common/codec/compressor.h"

/* On a host's own disk, the first to write makes the temporary directory. */
static bool make_own_directory(struct scratch *scratch, const char *path, struct error *err)
{
    struct arena arena = {0};
    const bool ok = scratch_note_output(scratch, path_directory(&arena, path), err) &&
                    file_make_parents(path, err);
    arena_free(&arena);
    return ok;
}

static bool open_in_place(struct writer *writer, struct scratch *scratch, const struct job *job,
                          struct error *err)
{
    const struct target *target = writer->target;
    if (job->own_disks && !make_own_directory(scratch, target->path, err))
        return false;
    writer->fd = open(target->path, O_WRONLY | O_CLOEXEC | (job->own_disks ? O_CREAT : 0), 0666);
    if (writer->fd < 0 && errno == ENOENT)
        return error_set(err,
                         "a stage cannot see %s; if hosts share no file system, use --local-disks",
                         target->path);
    if (writer->fd < 0)
        return error_from_errno(err, "cannot write %s", target->path);
    return true;
}

void writer_open(struct writer *writer, struct store *store, struct scratch *scratch,
                 const struct job *job, const struct target *target, struct name piece)
{
    *writer = (struct writer){
        .least_bytes = target->size, .store = store, .target = target, .piece = piece, .fd = -1};
    if (job->output_codec != CODEC_NONE)
        writer->compressor = compressor_new(job->output_codec);
    writer->failed = target->path
                         ? !open_in_place(writer, scratch, job, &writer->error)
                         : !store_choose_site(store, &writer->written.site, &writer->error);
    buffer_reserve(&writer->pending, 2 * WRITER_CHUNK_BYTES);
    if (target->starts_file)
        buffer_append(&writer->pending, job->header.data, job->header.size);
}

static bool put(struct writer *writer, struct bytes content, struct error *err)
{
    const struct target *target = writer->target;
    const uint64_t at = writer->written.size;
    writer->written.size += content.size;
    if (!target->skip_crc)
        writer->written.crc = crc_extend(writer->written.crc, content.data, content.size);
    if (target->size > 0 && writer->written.size > target->size)
        return error_set(err, "a task has more to write than its %" PRIu64 " bytes", target->size);
    const uint64_t reserved = at == 0 ? writer->least_bytes : 0;
    if (target->path)
        return file_reserve(writer->fd, target->path, target->offset, reserved, err) &&
               file_write_at(writer->fd, target->path, target->offset + at, content, err);

    struct iovec vector = vector_of(content);
    return store_write(writer->store, writer->written.site, writer->piece.text, at, reserved,
                       &vector, 1, err);
}

static void emit(struct writer *writer, size_t size, bool ends_file)
{
    struct bytes content = {writer->pending.data, size};
    if (writer->compressor) {
        writer->compressed.size = 0;
        compressor_add(writer->compressor, content, &writer->compressed);
        if (ends_file)
            compressor_end_file(writer->compressor, &writer->compressed);
        content = buffer_bytes(&writer->compressed);
    }
    if (!writer->failed && content.size > 0)
        writer->failed = !put(writer, content, &writer->error);
    buffer_consume(&writer->pending, size);
    fault_point("writer-after-write");
}

void writer_flush(struct writer *writer)
{
    /* Writes that end on a round offset let the kernel cache the file in large, cheap folios. */
    const uint64_t end = writer->target->offset + writer->written.size + writer->pending.size;
    emit(writer, writer->pending.size - (writer->compressor ? 0 : end % WRITER_CHUNK_BYTES), false);
}

bool writer_check(const struct writer *writer, struct error *err)
{
    if (writer->failed)
        *err = writer->error;
    return !writer->failed;
}

bool writer_close(struct writer *writer, bool ok, bool ends_file, struct written *written,
                  struct error *err)
{
    const struct target *target = writer->target;
    if (ok)
        emit(writer, writer->pending.size, ends_file);
    ok = ok && writer_check(writer, err) && store_flush(writer->store, err);
    if (ok && target->size > 0 && writer->written.size != target->size)
        ok = error_set(err, "a task wrote %" PRIu64 " bytes in place of %" PRIu64,
                       writer->written.size, target->size);
    if (ok && target->write_back && writer->written.size >= MIB)
        sync_file_range(writer->fd, (off_t)target->offset, (off_t)writer->written.size,
                        SYNC_FILE_RANGE_WRITE);

    struct error ignored;
    if (writer->fd >= 0)
        ok = file_close(writer->fd, target->path, ok ? err : &ignored) && ok;
    *written = writer->written;
    compressor_free(writer->compressor);
    buffer_free(&writer->pending);
    buffer_free(&writer->compressed);
    return ok;
}
