/*
 * fault - named places where tests make a process die, stop or dawdle.
 *
 * If TERAPIPE_FAULTS names a directory, a process that reaches a point claims the first file there
 * called POINT.ANYTHING.ACTION, by deleting it, and does what it says: `kill`, `stop`, `slow` (for
 * three seconds) or `pass`. So each file fires once, however many processes come and go.
 */
#ifndef TERAPIPE_FAULT_H
#define TERAPIPE_FAULT_H

void fault_point(const char *name);

#endif
