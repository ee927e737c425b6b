#!/bin/bash
# Usage: seeds.sh PROGRAM DIRECTORY
# Runs small jobs of every kind, and files what they keep as first inputs for each fuzzer.
set -euo pipefail
terapipe=$1
mkdir -p "$2"/{message,task,run,partition_file,keys,csv,jobs}
cd "$2"

awk 'BEGIN { for (i = 0; i < 150; i++) print "chr" i * i % 23, i * 7919 % 1000 ".5K", "é" }' >input.txt
{
    echo 'name,"price"'
    awk '{ printf "\"%s,\"\"\n\",%d\r\n", $1, $2 }' input.txt
} >input.csv
LC_ALL=C sort input.txt >input.sorted
gzip <input.txt >input.gz
"$terapipe" teragen --no-stats -Dmapreduce.job.maps=1 30 rows
mv rows/part-m-00000 input.rows

# Both files are maps of under 16 entries, whose first byte is 0x80 plus that number.
join_maps() {
    printf '%b' "\\x$(printf %x $(($(od -An -tu1 -N1 "$1") + $(od -An -tu1 -N1 "$2") - 0x80)))"
    tail -qc +2 "$1" "$2"
}

member() {
    "$terapipe" inspect --full "$2" | grep -o "\"$1\": *[^,}]*" | sed -n '1s/.*: *//p' | tr -d '"'
}

seed_job() {
    "$terapipe" "$@" --keep kept --no-stats --tune={split=1K,bucket=2K,run=4K,sort=8K,table=2K} >/dev/null
    local id file
    id=$(member job_id kept/job-1.msgpack)
    for file in kept/*; do
        case $file in
        *.msgpack) cp "$file" "message/$id-${file#kept/}" ;;&
        kept/task-*) join_maps "kept/job-$(member epoch "$file").msgpack" "$file" >"task/$id-${file#kept/}" ;;
        kept/run-*) cp "$file" "run/$id-${file#kept/}" ;;
        esac
    done
    mv kept "jobs/$id"
    rm -rf out
}

seed_job sort --output-dir out --parts 3 input.txt
seed_job sort -u -k1,1V -k2,2hr --compress-scratch --compress zst input.gz
seed_job sort --format csv --column price:n input.csv
seed_job sort -m input.sorted input.sorted
seed_job count --by words --top 3 input.txt
seed_job count --format csv --column name --sum price input.csv
seed_job sample --parts 3 --sampler random:0.5,20 -o out input.txt
seed_job validate --input input.txt input.sorted
seed_job teragen 30 out
seed_job terasort -Dmapreduce.job.reduces=3 input.rows out

for class in text bytes tera; do
    "$terapipe" sample --format tera --parts 5 --key-class $class -o partition_file/$class input.rows
done

number=0
for keys in '1,1V 2,2hr' '2.2b,2.4n' '1f 2g' '3,3M 1dr' '2,3R 1.2i'; do
    { echo " $keys" && head -n 9 input.txt && echo 'Jan -1e3 a.tar.gz'; } >keys/$((number += 1))
done
for column in name price:n price:gr price:h; do
    { echo ",$column" && head -n 21 input.csv; } >"csv/$column"
done
