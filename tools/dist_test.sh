#!/usr/bin/env bash
# Runs test.py in one process per GPU, or in several on a CPU.
# For several machines, set NNODES, NODE_RANK, MASTER_ADDR and PORT on each.
set -euo pipefail
if [ $# -lt 3 ]; then
    echo "usage: $0 CONFIG CHECKPOINT PROCESSES [test.py's options]" >&2
    exit 2
fi

exec torchrun --nproc-per-node "$3" --nnodes "${NNODES:-1}" --node-rank "${NODE_RANK:-0}" \
    --master-addr "${MASTER_ADDR:-127.0.0.1}" --master-port "${PORT:-29500}" \
    "$(dirname "$0")/test.py" "$1" ${2:+"$2"} --launcher pytorch "${@:4}"
