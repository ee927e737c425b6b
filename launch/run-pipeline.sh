#!/bin/bash
# Runs one job with each stage as a command of its own: starts them, restarts any that dies, runs
# the job, and stops them all. Copy it and make it yours.
#
#     MAPPERS=4 MAPPER='nice terapipe stage mapper' launch/run-pipeline.sh sort -o sorted input
#
# For each stage, as for the mapper here, one variable holds the count and one the shell command.
# TERAPIPE names the program, and TMPDIR the scratch directory.
set -eu
[[ $# -gt 0 ]] || { echo "usage: $0 COMMAND [ARGUMENT...]" >&2; exit 2; }

built=$(dirname "$0")/../build/terapipe
[[ -x $built ]] || built=terapipe
export TERAPIPE=${TERAPIPE:-$built}

commands=()
add() { # STAGE COUNT COMMAND
    [[ $2 =~ ^[0-9]+$ ]] || { echo "$0: ${1^^}S must be a number, not '$2'" >&2; exit 2; }
    for _ in $(seq "$2"); do commands+=("${3:-\"\$TERAPIPE\" stage $1}"); done
}
add splitter "${SPLITTERS:-1}" "${SPLITTER-}"
add sampler "${SAMPLERS:-1}" "${SAMPLER-}"
add mapper "${MAPPERS:-$(nproc)}" "${MAPPER-}"
add broker "${BROKERS:-1}" "${BROKER-}"
add reducer "${REDUCERS:-$(nproc)}" "${REDUCER-}"
add validator "${VALIDATORS:-$(nproc)}" "${VALIDATOR-}"

# Asks this shell's children to end, for five seconds, and then insists.
# shellcheck disable=SC2046 # one word for each process
stop_children() {
    trap '' HUP INT TERM
    for _ in {1..100}; do
        kill $(jobs -pr) 2>/dev/null || return 0
        sleep 0.05
    done
    kill -KILL $(jobs -p) 2>/dev/null || true
}

# Looks once a second, so that a stage which fails at once does not spin.
supervise() {
    trap stop_children EXIT
    local pids=() i
    while kill -0 $$ 2>/dev/null; do
        for i in "${!commands[@]}"; do
            kill -0 "${pids[i]-}" 2>/dev/null && continue
            [[ -z ${pids[i]-} ]] || echo "$0: restarting ${commands[i]}"
            bash -c "${commands[i]}" &
            pids[i]=$!
        done
        sleep 1 &
        wait $!
    done
}

# The job and the stages meet at a socket that only this user can reach, so they need no key.
sockets=$(mktemp -d /tmp/run-pipeline.XXXXXX)
export TERAPIPE_LISTEN=ipc://$sockets/job TERAPIPE_JOIN=ipc://$sockets/job
trap 'trap "" HUP INT TERM; kill $(jobs -p) 2>/dev/null || true; wait; rm -r "$sockets"' EXIT

supervise </dev/null >&2 &
"$TERAPIPE" "$@" <&0 &
wait $!
