/* codec - the compressed file formats, and the file names that announce them. */
#ifndef TERAPIPE_CODEC_H
#define TERAPIPE_CODEC_H

enum codec {
    CODEC_NONE,
    CODEC_GZIP,
    CODEC_ZSTD,
};

/* Goes by the ending alone: .gz, .bgz or .zst, in any case. */
enum codec codec_of_path(const char *path);

/* "", ".gz" or ".zst". */
const char *codec_suffix(enum codec codec);

#endif
