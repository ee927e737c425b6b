/* The first line is a separator (a space for none) and arguments of -k. The rest are records. */
#include "tests/fuzz/fuzz.h"

#define MOST_KEYS 6

void fuzz(struct bytes input, struct arena *arena)
{
    char *line = fuzz_take_line(&input, arena);
    struct key keys[MOST_KEYS];
    struct ordering ordering = {.keys = keys,
                                .has_separator = line[0] != ' ',
                                .separator = (uint8_t)line[0],
                                .flags = input.size % 3 == 0 ? KEY_REVERSE : 0};
    struct error err;
    for (char *rest = line + 1; rest && ordering.key_count < MOST_KEYS;)
        if (!key_parse(strsep(&rest, " "), &keys[ordering.key_count++], &err))
            return;
    if (!ordering_check(&ordering, &err))
        return;

    const struct layout lines = {.kind = LAYOUT_LINES, .terminator = '\n'};
    const struct batch records = fuzz_scan(&lines, input, arena);
    fuzz_encode(&ordering, &lines, &records);
}
