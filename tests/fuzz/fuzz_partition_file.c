/* A partition file in any form. What is accepted must survive being written and read again. */
#include "common/hadoop/partition_file.h"
#include "tests/fuzz/fuzz.h"

void fuzz(struct bytes input, struct arena *arena)
{
    struct partition_file file, again;
    struct error err;
    if (!partition_file_parse(input, arena, &file, &err))
        return;
    assert(file.count <= PARTITION_CUT_LIMIT);

    struct buffer written = {0};
    partition_file_write(file.form, file.cuts, file.count, &written);
    const bool parsed = partition_file_parse(buffer_bytes(&written), arena, &again, &err);
    assert(parsed && again.form == file.form && again.count == file.count);
    for (size_t i = 0; i < file.count; i++)
        assert(bytes_equal(file.cuts[i], again.cuts[i]));
    buffer_free(&written);
}
