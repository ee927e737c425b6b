#include "tests/unit/sandbox.h"

#include <stdlib.h>
#include <unistd.h>

struct sandbox *sandbox_enter(void)
{
    struct sandbox *box = memory_new(1, sizeof *box);
    box->path = mkdtemp(arena_printf(&box->arena, "/tmp/terapipe-test-XXXXXX"));
    ck_assert(box->path && chdir(box->path) == 0);

    box->job = (struct job){.id = "test", .layout.terminator = '\n', .parts = 1};
    box->lifeline =
        (struct lifeline){.name = "test", .host = "here", .site_id = "", .job = &box->job};
    box->scratch = scratch_open(&(struct scratch_roots){&box->path, 1, true}, "test", &box->err);
    ck_assert_ptr_nonnull(box->scratch);
    box->store = store_new(&box->lifeline, box->scratch);
    return box;
}

void sandbox_leave(struct sandbox *box)
{
    store_free(box->store);
    scratch_close(box->scratch, false);
    file_remove_tree(box->path);
    arena_free(&box->arena);
    free(box);
}

struct source sandbox_write(struct sandbox *box, const char *path, struct bytes content)
{
    /* The store may still have an earlier file of this name open. */
    store_reset(box->store);
    struct stat status = {0};
    ck_assert(file_make_parents(path, &box->err) && file_save(path, content, &box->err) &&
              stat(path, &status) == 0);
    return (struct source){
        .path = path, .size = content.size, .modified_ns = file_modified_ns(&status)};
}

struct bytes sandbox_read(struct sandbox *box, const char *path)
{
    struct buffer content = {0};
    ck_assert_msg(file_load(path, GIB, &content, &box->err), "%s", box->err.text);
    const struct bytes kept = arena_copy(&box->arena, buffer_bytes(&content));
    buffer_free(&content);
    return kept;
}

struct bytes random_bytes(struct random *random, size_t size, struct arena *arena)
{
    uint64_t *words = arena_new(arena, size / 8 + 1, 8);
    for (size_t i = 0; i <= size / 8; i++)
        words[i] = random_next(random);
    return (struct bytes){(const uint8_t *)words, size};
}

bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}
