#!/bin/bash
# Runs one job over the allocation: a set of stages on every node, and the job on the first.
#
#     sbatch --nodes 8 launch/slurm/terapipe.sbatch sort --output-dir sorted --parts 64 logs/
#
# TERAPIPE names the program, TERAPIPE_SCRATCH a directory on each node's own disk, and
# TERAPIPE_ENDPOINT the first node's address and port, if Slurm's address for it will not do.
#
#SBATCH --job-name=terapipe
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --no-kill
set -euo pipefail
[[ $# -gt 0 && -v SLURMD_NODENAME ]] ||
    { echo "usage: sbatch terapipe.sbatch COMMAND [ARGUMENT...]" >&2; exit 2; }

export TERAPIPE=${TERAPIPE:-terapipe}
export TERAPIPE_SCRATCH=${TERAPIPE_SCRATCH:-${SLURM_TMPDIR:-/var/tmp}}

new_scratch() {
    mktemp -d "$TERAPIPE_SCRATCH/terapipe-slurm-$SLURM_JOB_ID.XXXXXX"
}

# Runs on every node. The key comes on standard input, so it never lies on a shared disk or in
# Slurm's records, and the end of that input is the sign to stop.
serve() {
    set -eu
    local first_node=$1 first_scratch=$2 key
    if [[ $SLURMD_NODENAME == "$first_node" ]]; then
        scratch=$first_scratch
    else
        scratch=$(new_scratch)
    fi
    trap 'trap "" TERM; kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT

    read -r key
    base64 --decode <<<"$key" >"$scratch/stage.key"
    "$TERAPIPE" stage all --key-file "$scratch/stage.key" -T "$scratch" &
    read -r _ || true
}

# A node that has crashed never answers, so the wait for the others to tidy up has a limit.
finish() {
    trap '' TERM
    exec 3>&-
    [[ ! -v srun_pid ]] || timeout 20 tail --pid "$srun_pid" -s 0.1 -f /dev/null || true
    rm -rf "$scratch"
}

# Each job takes two ports, below those that the kernel hands out.
address=$(scontrol show node "$SLURMD_NODENAME" | grep -oP 'NodeAddr=\K\S+')
export TERAPIPE_JOIN=${TERAPIPE_ENDPOINT:-tcp://$address:$((20000 + SLURM_JOB_ID % 5000 * 2))}

scratch=$(new_scratch)
trap finish EXIT
"$TERAPIPE" keygen "$scratch/job.key"

exec 3> >(exec srun --export=ALL --nodes="$SLURM_JOB_NUM_NODES" --ntasks="$SLURM_JOB_NUM_NODES" \
    --cpu-bind=none --no-kill --kill-on-bad-exit=0 --wait=0 \
    bash -c "$(declare -f new_scratch serve); serve \"\$@\"" serve "$SLURMD_NODENAME" "$scratch")
srun_pid=$!
{ base64 --wrap=0 "$scratch/job.key" && echo; } >&3

TMPDIR=$scratch TERAPIPE_LISTEN=$TERAPIPE_JOIN TERAPIPE_KEY_FILE=$scratch/job.key "$TERAPIPE" "$@"
