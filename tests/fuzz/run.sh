#!/usr/bin/env bash
# Fuzzes the readers with libFuzzer under the sanitizers. Inputs that fail are left in build-fuzz/.
#
#   tests/fuzz/run.sh [SECONDS_EACH [NAME...]]
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=${1:-60}
names=("${@:2}")
((${#names[@]})) || mapfile -t names < <(ls tests/fuzz/seeds)

launch/setup.sh tests fuzz
cmake -S . -B build-fuzz --log-level=WARNING -DLOCKSTEP_TESTS=ON \
    -DCMAKE_C_COMPILER=clang-22 -DCMAKE_C_FLAGS=-fsanitize=fuzzer-no-link \
    -DLOCKSTEP_FUZZ=ON -DLOCKSTEP_SANITIZE=ON -DLOCKSTEP_CUDA=OFF
for name in "${names[@]}"; do
    cmake --build build-fuzz --parallel "$(nproc)" --target "fuzz_$name"
    mkdir -p "build-fuzz/corpus/$name"
    # The largest net that may be asked for reserves 4 GiB, and leaves it untouched.
    "build-fuzz/tests/fuzz/fuzz_$name" -max_total_time="$seconds" -timeout=10 -malloc_limit_mb=4200 -rss_limit_mb=4000 \
        -artifact_prefix="build-fuzz/$name-" "build-fuzz/corpus/$name" "tests/fuzz/seeds/$name"
done
