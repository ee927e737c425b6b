#!/bin/sh
# From a fresh Debian or Ubuntu to a sorted sample: installs, builds, generates, sorts, validates.
set -eu
cd "$(dirname "$0")/.."

launch/packages.sh build
make -j "$(nproc)"

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

rm -rf build/sample
show build/terapipe teragen 1m build/sample/rows
show build/terapipe terasort -Dmapreduce.job.reduces=4 build/sample/rows build/sample/sorted
show build/terapipe validate --format tera --input build/sample/rows build/sample/sorted
