#!/usr/bin/env bash
# Runs a test file in one of the environments that bench/setup.sh installs.
#
#   tests/oracle/onnx_peer.sh LOCKSTEP ort onnx_runtime [UNITTEST_FLAG...]
#   tests/oracle/onnx_peer.sh LOCKSTEP torch onnx_torch [UNITTEST_FLAG...]
set -euo pipefail
python=${LOCKSTEP_PEERS:-$HOME/.cache/lockstep-peers}/$2/bin/python
if [[ ! -x $python ]]; then
    echo "Skipped: this needs the peers that bench/setup.sh installs."
    exit 77
fi
tests=$(realpath "$(dirname "$0")/..")
export PYTHONPATH=$tests/oracle:$tests/export:$tests/../bench LOCKSTEP_PYTHON=$python
exec "$tests/data/run.sh" "$1" "${@:3}"
