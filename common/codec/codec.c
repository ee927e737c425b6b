#include "common/codec/codec.h"

#include <strings.h>

#include "common/base/bytes.h"

/* A codec's first entry is the suffix that it writes. */
static const struct {
    const char *suffix;
    enum codec codec;
} SUFFIXES[] = {{".gz", CODEC_GZIP}, {".bgz", CODEC_GZIP}, {".zst", CODEC_ZSTD}};

enum codec codec_of_path(const char *path)
{
    const char *suffix = strrchr(path, '.');
    for (size_t i = 0; suffix && i < COUNT_OF(SUFFIXES); i++)
        if (strcasecmp(suffix, SUFFIXES[i].suffix) == 0)
            return SUFFIXES[i].codec;
    return CODEC_NONE;
}

const char *codec_suffix(enum codec codec)
{
    for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++)
        if (SUFFIXES[i].codec == codec)
            return SUFFIXES[i].suffix;
    return "";
}
