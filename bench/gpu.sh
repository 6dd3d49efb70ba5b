#!/usr/bin/env bash
# Checks the GPU back end on this machine's GPU, then times it beside PyTorch.
#
#   [BIN=FOLDER] [PYTHON=python3] bench/gpu.sh [--rehearse] [LOG_FOLDER]
#
# It builds in build/, unless BIN holds lockstep and its two libraries, cuda_engine, cuda_command and api_steps.
# PYTHON needs torch and h5py. --rehearse needs no GPU, but libcuda_doubles.so in BIN; its figures mean nothing.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
rehearse=false
if [[ ${1:-} == --rehearse ]]; then
    rehearse=true
    shift
fi
logs=$(realpath -m "${1:-$root/build/gpu-logs}")
mkdir -p "$logs"

if [[ -n ${BIN:-} ]]; then
    programs=$(realpath "$BIN") tests=$(realpath "$BIN")
else
    programs=$root/build tests=$root/build/tests/cuda
    cmake -S "$root" -B "$programs" -DLOCKSTEP_TESTS=ON --log-level=WARNING
    cmake --build "$programs" --parallel "$(nproc)" --target lockstep lockstep-cuda cuda_engine cuda_command api_steps
fi
export PATH=$programs:$tests:$programs/tests/api:$PATH LOCKSTEP_CUDA_MODULE=$programs/lockstep-cuda.so PYTHONDONTWRITEBYTECODE=1
sanitizers=(memcheck racecheck) timing=()
if $rehearse; then
    export LOCKSTEP_CUDA_MODULE=$tests/libcuda_doubles.so LKS_DOUBLE_GPUS=1
    sanitizers=() timing=(--rehearse --large-batch 16 higgs)
else
    nvidia-smi --query-gpu=name,driver_version --format=csv,noheader
fi

declare -A checks
start() {
    local name=$1
    shift
    timeout "${CHECK_SECONDS:-240}" "$@" >"$logs/$name.log" 2>&1 </dev/null &
    checks[$name]=$!
}

# One process for all cases, since each would otherwise spend a second on opening the GPU.
start parity env CK_FORK=no cuda_engine
start commands cuda_command
start api env CK_FORK=no LKS_TEST_ARCHITECTURE=GPU api_steps
for tool in "${sanitizers[@]}"; do
    start "$tool" env CK_FORK=no LKS_TEST_BRIEF=1 compute-sanitizer --tool "$tool" --error-exitcode 1 cuda_engine
done

failed=0
for name in "${!checks[@]}"; do
    if wait "${checks[$name]}"; then
        echo "$name passed: $(tail -n 1 "$logs/$name.log")"
    else
        failed=1
        echo "$name FAILED:"
        tail -n 15 "$logs/$name.log"
    fi
done
echo "The checks took $SECONDS s. Events a second:"
"${PYTHON:-python3}" "$root/bench/gpu.py" "${timing[@]}" | tee "$logs/speed.md"
echo "It all took $SECONDS s."
exit "$failed"
