/*
 * error - why a call failed, in one line that names the thing, the action and the cause.
 *
 * A function that can fail takes a struct error last, and returns false or NULL after filling it.
 * The setters evaluate to false so that `return error_set(...)` does both.
 */
#ifndef TERAPIPE_ERROR_H
#define TERAPIPE_ERROR_H

#include <errno.h>
#include <stdbool.h>

enum exit_status {
    STATUS_DONE = 0,
    STATUS_MISMATCH = 1, /* the data is out of order, or is not the input's */
    STATUS_TROUBLE = 2,
};

struct error {
    int number; /* the errno behind it, or 0 */
    char text[2048];
};

/* Appends the system's words for `number` unless it is 0. Arguments may point into err->text. */
void error_format(struct error *err, int number, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));

/* Gives the setters a value without hiding from analyzers that it is always false. */
static inline bool error_result(void)
{
    return false;
}

#define error_set(err, ...) (error_format(err, 0, __VA_ARGS__), error_result())
#define error_from_errno(err, ...) (error_format(err, errno, __VA_ARGS__), error_result())

/* Prints "terapipe: " and one line on stderr, made safe for a terminal. */
void notice(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
