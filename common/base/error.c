#include "common/base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/base/text.h"

void error_format(struct error *err, int number, const char *format, ...)
{
    struct error fresh = {.number = number};
    va_list args;
    va_start(args, format);
    vsnprintf(fresh.text, sizeof fresh.text, format, args);
    va_end(args);
    if (number != 0) {
        const size_t used = strlen(fresh.text);
        snprintf(fresh.text + used, sizeof fresh.text - used, ": %s", strerror(number));
    }
    *err = fresh;
}

void notice(const char *format, ...)
{
    char line[4096];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);

    struct buffer safe = {0};
    fprintf(stderr, "terapipe: %s\n", text_printable(&safe, bytes_of(line)));
    buffer_free(&safe);
}
