#!/bin/sh
# The job service's entry point. Runs terapipe with the arguments given, or with none, generates
# ROWS records, sorts them and validates the result.
set -eu
[ $# -eq 0 ] || exec terapipe "$@"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 2' HUP INT TERM

terapipe teragen "${ROWS:-1m}" "$work/rows"
terapipe terasort "$work/rows" "$work/sorted"
terapipe validate --format tera --input "$work/rows" "$work/sorted"
