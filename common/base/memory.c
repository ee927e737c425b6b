#include "common/base/memory.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/error.h"

#define HUGE_PAGE_BYTES (2 * MIB)
#define ARENA_CHUNK_BYTES (16 * KIB)

struct arena_chunk {
    struct arena_chunk *next;
    size_t used;
    size_t capacity;
    alignas(max_align_t) uint8_t data[];
};

static void *present(void *memory)
{
    if (!memory) {
        fputs("terapipe: out of memory\n", stderr);
        _exit(STATUS_TROUBLE);
    }
    return memory;
}

void *memory_new(size_t count, size_t size)
{
    return present(calloc(max_u64(count, 1), size));
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    return present(reallocarray(memory, max_u64(count, 1), size));
}

void *memory_grow(void *items, size_t count, size_t item_size)
{
    const bool full = (count & (count - 1)) == 0;
    return full ? memory_resize(items, 2 * count, item_size) : items;
}

void *memory_map(size_t size)
{
    void *memory = mmap(NULL, size + SLACK_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    present(memory == MAP_FAILED ? NULL : memory);
    if (size >= HUGE_PAGE_BYTES)
        madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

void memory_unmap(void *memory, size_t size)
{
    if (memory)
        munmap(memory, size + SLACK_BYTES);
}

void buffer_grow(struct buffer *buffer, size_t extra)
{
    buffer->capacity = max_u64(buffer->size + extra, buffer->capacity + buffer->capacity / 2);
    buffer->data = memory_resize(buffer->data, buffer->capacity + SLACK_BYTES, 1);
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    uint8_t *end = buffer_reserve(buffer, size);
    if (size > 0)
        memcpy(end, data, size);
    buffer->size += size;
}

void buffer_assign(struct buffer *buffer, struct bytes content)
{
    buffer->size = 0;
    buffer_append(buffer, content.data, content.size);
}

__attribute__((format(printf, 2, 0))) static void buffer_vprintf(struct buffer *buffer,
                                                                 const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, again);
    va_end(again);
    vsnprintf((char *)buffer_reserve(buffer, size + 1), size + 1, format, args);
    buffer->size += size;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buffer_vprintf(buffer, format, args);
    va_end(args);
}

void buffer_consume(struct buffer *buffer, size_t size)
{
    buffer->size -= size;
    if (size > 0)
        memmove(buffer->data, buffer->data + size, buffer->size);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void *arena_new(struct arena *arena, size_t count, size_t size)
{
    size_t wanted;
    if (__builtin_mul_overflow(count, size, &wanted) || wanted > SIZE_MAX / 2)
        present(NULL);
    wanted = divide_up(wanted, alignof(max_align_t)) * alignof(max_align_t);

    struct arena_chunk *chunk = arena->chunks;
    if (!chunk || wanted > chunk->capacity - chunk->used) {
        const size_t capacity = max_u64(wanted, ARENA_CHUNK_BYTES);
        chunk = memory_new(1, sizeof *chunk + capacity + SLACK_BYTES);
        chunk->capacity = capacity;
        chunk->next = arena->chunks;
        arena->chunks = chunk;
    }
    chunk->used += wanted;
    return chunk->data + chunk->used - wanted;
}

struct bytes arena_copy(struct arena *arena, struct bytes content)
{
    uint8_t *copy = arena_new(arena, content.size + 1, 1);
    if (content.size > 0)
        memcpy(copy, content.data, content.size);
    return (struct bytes){copy, content.size};
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    struct buffer text = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&text, format, args);
    va_end(args);
    char *copy = memcpy(arena_new(arena, text.size + 1, 1), text.data, text.size);
    buffer_free(&text);
    return copy;
}

void arena_free(struct arena *arena)
{
    while (arena->chunks) {
        struct arena_chunk *next = arena->chunks->next;
        free(arena->chunks);
        arena->chunks = next;
    }
}
