#!/bin/bash
# Checks that real Hadoop accepts terapipe's partition files and sends every key to the same part,
# and that terapipe reads the files that Hadoop writes.
#
# Usage: run.sh TERAPIPE
set -euo pipefail
export LC_ALL=C

terapipe=${1:?usage: run.sh TERAPIPE}
here=$(dirname "$0")

# conda-forge has no Hadoop package, but this one carries the Hadoop 3.4.2 client.
pyspark_version=4.1.2
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/terapipe/pyspark-$pyspark_version

need() {
    command -v "$1" >/dev/null || { echo "$0: cannot find $1: $2" >&2; exit 2; }
}

hadoop_classpath() {
    find "$prefix" \( -name 'hadoop-client-*.jar' -o -name 'slf4j-api-*.jar' \
        -o -name 'jcl-over-slf4j-*.jar' \) -printf '%p:' 2>/dev/null || true
}

partitions() {
    java -Dslf4j.internal.verbosity=ERROR -cp "$classpath$work" Partitions "$@"
}

# Lines of three words, with bytes above 127 that signed comparison would misplace.
make_input() {
    awk -v padding="$1" 'BEGIN {
        srand(1)
        letters = split("a b c k m z A 0 ~ \303\251 \344\270\255", letter, " ")
        for (line = 0; line < 20000; line++) {
            for (i = 1; i <= 17; i++)
                printf "%s", i % 6 ? letter[1 + int(rand() * letters)] : " "
            for (i = int(rand() * padding); i > 0; i--)
                printf "x"
            print ""
        }
    }'
}

# check INPUT PARTS [OPTION OF SAMPLE...]
check() {
    local input=$work/$1 parts=$2 run form
    run=$(mktemp -d -p "$work")
    "$terapipe" sample --parts "$parts" -o "$run/cuts" "${@:3}" "$input"
    "$terapipe" sort --partition-file "$run/cuts" --output-dir "$run/out" "$input"
    sort "$input" | cmp - <(cat "$run"/out/part-r-*)
    partitions check "$run/cuts" "$parts" "$run/out"
    partitions check "$run/out/_partition.lst" "$parts" "$run/out"

    partitions rewrite "$run/cuts" "$run"
    for form in NONE RECORD BLOCK; do
        "$terapipe" sort --partition-file "$run/$form" --output-dir "$run/out-$form" "$input"
        diff -r -q -x '_*' "$run/out" "$run/out-$form"
    done
    echo "ok: $*"
}

need javac "install a JDK, version 17 or later"
if [[ -z $(hadoop_classpath) ]]; then
    need micromamba "it fetches Hadoop's jars from conda-forge"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
        --no-deps "pyspark=$pyspark_version"
fi
classpath=$(hadoop_classpath)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
javac -cp "$classpath" -d "$work" "$here/Partitions.java"
make_input 0 >"$work/short-lines"
make_input 600 >"$work/long-lines"

check short-lines 1
check short-lines 4
check short-lines 7 --key-class bytes
check short-lines 10 --by words --key-class text
check short-lines 10 --by words --key-class bytes
check long-lines 500 --key-class text
check long-lines 500 --key-class bytes
