#include "launch/coordinator/porter.h"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/crc.h"
#include "common/base/file.h"
#include "common/storage/publish.h"
#include "common/storage/spool.h"
#include "stages/work.h"

/* The most that Linux lets anyone ask for. Each side then sleeps a sixteenth as often. */
#define PIPE_BYTES MIB

/* A merge should not sit on what a slow pipe has brought. */
#define MERGE_FEED_MS 20

#define STOP_PATIENCE_MS 300

struct porters {
    pthread_t threads[MOST_PORTERS];
    size_t count;
    struct member_options options;
    volatile sig_atomic_t stopping;
    int stream_fd;
    const char *stream_name;
    bool stream_is_pipe;
    int *input_fds; /* by source number; -1 until opened. One task at a time feeds. */
    size_t input_count;
};

/* A process has only one standard input and output, and so only one of these. */
static struct porters porters;

static bool open_input(const struct source *source, int *fd, struct error *err)
{
    while (porters.input_count <= source->number)
        APPEND(porters.input_fds, porters.input_count, -1);
    int *opened = &porters.input_fds[source->number];
    if (*opened < 0) {
        /* Opening a FIFO would otherwise wait for its writer, who may be waiting for another. */
        *opened = strcmp(source->path, "-") == 0
                      ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
                      : open(source->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (*opened < 0)
            return error_from_errno(err, "cannot read %s", source->path);
        if (porters.input_count <= 8)
            fcntl(*opened, F_SETPIPE_SZ, (int)PIPE_BYTES);
    }
    *fd = *opened;
    return true;
}

static bool copy_to_spool(struct work *work, int fd, struct source *spool, uint8_t *chunk,
                          struct error *err)
{
    const ssize_t got = read(fd, chunk, READER_CHUNK_BYTES - spool->size % READER_CHUNK_BYTES);
    if (got < 0)
        return errno == EAGAIN || errno == EINTR ||
               error_from_errno(err, "cannot read %s", spool->path);
    if (got == 0) {
        spool->growing = false;
        close(fd);
        return true;
    }
    const struct bytes content = {chunk, (size_t)got};
    if (!spool_write(work->store, spool, spool->size, content, &work->receipt.spool_sum, err))
        return false;
    spool->size += content.size;
    work->receipt.written.size += content.size;
    return work_progress(work, content.size, err);
}

static bool feed(struct work *work, struct error *err)
{
    struct receipt *receipt = &work->receipt;
    const size_t count = receipt->rest_count = work->task->extent_count;
    struct pollfd *inputs = arena_new(&work->arena, count, sizeof *inputs);
    uint8_t *chunk = arena_new(&work->arena, READER_CHUNK_BYTES, 1);
    receipt->rests = arena_new(&work->arena, count, sizeof *receipt->rests);
    for (size_t i = 0; i < count; i++) {
        receipt->rests[i] = work->task->extents[i];
        inputs[i].events = POLLIN;
        if (!open_input(&receipt->rests[i].source, &inputs[i].fd, err))
            return false;
    }

    const uint64_t deadline_ms =
        work->job->kind == JOB_MERGE ? clock_ms() + MERGE_FEED_MS : UINT64_MAX;
    bool ended = false;
    while (!ended && receipt->written.size < work->task->input_bytes &&
           (clock_ms() < deadline_ms || (work->task->patient && receipt->written.size == 0))) {
        if (poll(inputs, count, MERGE_FEED_MS) <= 0) {
            if (!work->lifeline->pulse(work->lifeline, "input from a pipe", err))
                return false;
            continue;
        }
        for (size_t i = 0; i < count; i++) {
            struct source *spool = &receipt->rests[i].source;
            if (inputs[i].revents && !copy_to_spool(work, inputs[i].fd, spool, chunk, err))
                return false;
            ended = ended || !spool->growing;
        }
    }
    return store_flush(work->store, err);
}

/* Nothing can be taken back from a pipe, so a piece is brought here and verified before it goes. */
static bool verify_piece(struct work *work, const char *name, uint8_t *chunk, struct error *err)
{
    const struct piece *piece = &work->task->piece;
    const struct written *written = &piece->written;
    const bool at_hand = store_is_at_hand(work->store, written->site);
    for (uint64_t at = 0; at < written->size; at += READER_CHUNK_BYTES)
        store_expect(work->store, written->site, name, at,
                     min_u64(written->size - at, READER_CHUNK_BYTES));

    uint32_t crc = 0;
    for (uint64_t at = 0; at < written->size; at += READER_CHUNK_BYTES) {
        struct iovec portion = {chunk, min_u64(written->size - at, READER_CHUNK_BYTES)};
        if (!store_read(work->store, written->site, name, at, chunk, portion.iov_len, err)) {
            store_blame(work->store, piece->task, piece->attempt);
            return false;
        }
        crc = crc_extend(crc, chunk, portion.iov_len);
        if (!at_hand && !store_write(work->store, SITE_PRIVATE, name, at, 0, &portion, 1, err))
            return false;
    }
    if (crc == written->crc)
        return true;
    store_blame(work->store, piece->task, piece->attempt);
    return error_set(err, "%s is damaged", at_hand ? scratch_path(work->scratch, name) : name);
}

struct outlet {
    int fd;
    const char *name;
    uint64_t offset;
};

/* Lends the piece's pages to the pipe, which saves a copy and a fresh page for each. */
static bool splice_piece(struct work *work, int piece, const struct outlet *outlet,
                         struct error *err)
{
    const off_t size = (off_t)work->task->piece.written.size;
    for (off_t at = 0; at < size;) {
        const ssize_t moved =
            splice(piece, &at, outlet->fd, NULL, (size_t)(size - at), SPLICE_F_NONBLOCK);
        if (moved == 0 || (moved < 0 && errno != EAGAIN && errno != EINTR))
            return error_from_errno(err, "cannot write %s", outlet->name);
        if (moved < 0 &&
            poll(&(struct pollfd){.fd = outlet->fd, .events = POLLOUT}, 1, HEARTBEAT_MS / 4) == 0 &&
            !work->lifeline->pulse(work->lifeline, "the output's reader", err))
            return false;
    }
    return true;
}

static bool copy_piece(struct work *work, int piece, const char *name, const struct outlet *outlet,
                       uint8_t *chunk, struct error *err)
{
    const uint64_t size = work->task->piece.written.size;
    if (outlet->offset != FILE_POSITION &&
        !file_reserve(outlet->fd, outlet->name, outlet->offset, size, err))
        return false;
    for (uint64_t at = 0; at < size; at += READER_CHUNK_BYTES) {
        const struct bytes portion = {chunk, min_u64(size - at, READER_CHUNK_BYTES)};
        const uint64_t offset =
            outlet->offset == FILE_POSITION ? FILE_POSITION : outlet->offset + at;
        if (!file_read_at(piece, name, at, chunk, portion.size, err) ||
            !file_write_at(outlet->fd, outlet->name, offset, portion, err) ||
            !work_progress(work, portion.size, err))
            return false;
    }
    if (work->task->target.write_back)
        sync_file_range(outlet->fd, (off_t)outlet->offset, (off_t)size, SYNC_FILE_RANGE_WRITE);
    return true;
}

static bool deliver_to(struct work *work, const struct outlet *outlet, struct error *err)
{
    const struct task *task = work->task;
    if (task->piece.attempt == 0)
        return file_write_at(outlet->fd, outlet->name, outlet->offset, task->literal, err);

    const struct name name = piece_name(task->piece.task, task->piece.attempt);
    uint8_t *chunk = memory_resize(NULL, min_u64(task->piece.written.size, READER_CHUNK_BYTES), 1);
    const int piece = verify_piece(work, name.text, chunk, err)
                          ? scratch_reader(work->scratch, name.text, err)
                          : -1;
    const bool ok = piece >= 0 && (!task->target.path && porters.stream_is_pipe
                                       ? splice_piece(work, piece, outlet, err)
                                       : copy_piece(work, piece, name.text, outlet, chunk, err));
    scratch_close_reader(work->scratch, name.text);
    if (!store_is_at_hand(work->store, task->piece.written.site))
        scratch_remove(work->scratch, name.text);
    free(chunk);
    return ok;
}

static bool deliver(struct work *work, struct error *err)
{
    const struct target *target = &work->task->target;
    if (!target->path) {
        const bool ok = deliver_to(
            work, &(struct outlet){porters.stream_fd, porters.stream_name, FILE_POSITION}, err);
        work->reader_gone = !ok && err->number == EPIPE;
        return ok;
    }
    const int fd = open(target->path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(err, "cannot write %s", target->path);
    if (deliver_to(work, &(struct outlet){fd, target->path, target->offset}, err))
        return file_close(fd, target->path, err);
    close(fd);
    return false;
}

static bool perform(struct work *work, struct error *err)
{
    work->reader_gone = false;
    switch (work->task->kind) {
    case TASK_FEED:
        return feed(work, err);
    case TASK_DELIVER:
        return deliver(work, err);
    case TASK_PUBLISH:
        return publish(&work->task->publication, false, work->lifeline, err);
    default:
        return work_refuse_kind(work, err);
    }
}

static void *serve(void *unused)
{
    (void)unused;
    work_for_coordinator(&(struct stage){perform, NULL}, &porters.options);
    return NULL;
}

bool porters_start(const struct member_options *options, size_t count, int stream_fd,
                   const char *stream_name, struct error *err)
{
    porters =
        (struct porters){.options = *options, .stream_fd = stream_fd, .stream_name = stream_name};
    porters.options.interrupted = &porters.stopping;
    struct stat status;
    porters.stream_is_pipe = fstat(stream_fd, &status) == 0 && S_ISFIFO(status.st_mode);
    if (porters.stream_is_pipe)
        fcntl(stream_fd, F_SETPIPE_SZ, (int)PIPE_BYTES);

    /* Porters trim. If malloc is replaced, that sets up glibc's own, which two must not race to. */
    malloc_trim(0);
    for (; porters.count < count; porters.count++) {
        errno = pthread_create(&porters.threads[porters.count], NULL, serve, NULL);
        if (errno != 0)
            return error_from_errno(err, "cannot start a thread");
    }
    return true;
}

bool porters_stop(void)
{
    porters.stopping = true;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += STOP_PATIENCE_MS * 1000000L;
    deadline.tv_sec += deadline.tv_nsec / 1000000000;
    deadline.tv_nsec %= 1000000000;
    for (; porters.count > 0; porters.count--)
        if (pthread_timedjoin_np(porters.threads[porters.count - 1], NULL, &deadline) != 0)
            return false;
    free(porters.input_fds);
    return true;
}
