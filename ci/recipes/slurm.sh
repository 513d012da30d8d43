#!/usr/bin/env bash
# Usage: slurm.sh SHARDS [HARNESS-ARG...]
# Runs the tests as a Slurm job array, waits for it and merges. The working directory must be on a
# file system that the nodes share. Choose resources with sbatch's variables, such as
# SBATCH_PARTITION and SBATCH_TIMELIMIT.
set -euo pipefail
shards=$1
shift

mkdir -p shards
rm -f shards/*.json shards/*.log
[[ ! -f timings.json ]] || set -- --timings timings.json "$@"

cat >shards/task.sh <<'END'
#!/bin/sh
exec harness --shard auto --json "shards/$SLURM_ARRAY_TASK_ID.json" "$@"
END

# The verdict is the merge's, which also knows a task that never ran.
sbatch --wait --array="1-$shards" --job-name=harness --output=shards/%a.log shards/task.sh "$@" || true
harness merge --json results.json --junit junit.xml shards/*.json
cp results.json timings.json
