#!/bin/sh
# Does what a new user would: clones the last commit, builds the package, and with the clone gone
# runs the main jobs from the unpacked files.
set -eu
unset MAKEFLAGS BUILD SANITIZE

repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 2' INT TERM
cd "$work"

git clone --quiet "file://$repository" clone
make -C clone -j "$(nproc)" deb >build.log 2>&1 || {
    cat build.log >&2
    exit 1
}
dpkg-deb --extract clone/build/terapipe_*.deb root
rm -rf clone
PATH=$work/root/usr/bin:$PATH

terapipe teragen --no-stats 100k rows
terapipe terasort --no-stats -Dmapreduce.job.reduces=4 rows sorted
terapipe teravalidate --no-stats sorted report
grep -q '^checksum' report/part-r-00000
terapipe validate --format tera --input rows sorted

seq 200000 >lines
terapipe sort -o ours lines
LC_ALL=C sort lines | cmp - ours

echo "The package of $(terapipe --version) works outside the checkout."
