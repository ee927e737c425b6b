/*
 * memory - allocation that does not fail, growable buffers, and arenas.
 *
 * Memory is planned before a job starts, so running out is not an error to recover from: the
 * process says so and exits with status 2.
 */
#ifndef TERAPIPE_MEMORY_H
#define TERAPIPE_MEMORY_H

#include "common/base/bytes.h"

/* Zeroed, and released by free. */
void *memory_new(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *memory_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));

/* Returns items, moved if need be, with room for index `count`. Grows only at powers of two. */
void *memory_grow(void *items, size_t count, size_t item_size) __attribute__((returns_nonnull));

/* Appends to a heap array that began as NULL and has only ever grown by APPEND. */
#define APPEND(items, count, ...)                                      \
    do {                                                               \
        (items) = memory_grow(items, count, sizeof(typeof(*(items)))); \
        (items)[count] = (__VA_ARGS__);                                \
        (count)++;                                                     \
    } while (0)

/*
 * Zeroed memory straight from the kernel, for big working sets: it costs nothing until touched,
 * comes in huge pages where that pays, and truly goes back when unmapped. SLACK_BYTES follow it.
 */
void *memory_map(size_t size) __attribute__((returns_nonnull));
void memory_unmap(void *memory, size_t size);

/* Bytes that grow at the end. A zeroed struct is empty. SLACK_BYTES follow the capacity. */
struct buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
};

void buffer_grow(struct buffer *buffer, size_t extra);

/* Makes room for `extra` more bytes and returns where they go. The caller then adds to size. */
static inline uint8_t *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (!buffer->data || extra > buffer->capacity - buffer->size)
        buffer_grow(buffer, extra);
    return buffer->data + buffer->size;
}

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return (struct bytes){buffer->data, buffer->size};
}

void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_assign(struct buffer *buffer, struct bytes content);

/* Appends text, and leaves a NUL after it that size does not count. */
void buffer_printf(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Removes the first `size` bytes. */
void buffer_consume(struct buffer *buffer, size_t size);

/* Leaves the buffer empty and ready for use. */
void buffer_free(struct buffer *buffer);

/* Many small allocations that are freed together. A zeroed struct is empty. */
struct arena {
    struct arena_chunk *chunks;
};

/* Zeroed, aligned for any type, and followed by SLACK_BYTES that may be read. */
void *arena_new(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

/* The copy has a NUL after it. */
struct bytes arena_copy(struct arena *arena, struct bytes content);
char *arena_printf(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));

/* Leaves the arena empty and ready for use. */
void arena_free(struct arena *arena);

#endif
