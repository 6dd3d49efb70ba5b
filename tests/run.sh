#!/usr/bin/env bash
# Installs what is missing, builds, and runs every test.
#
#   [BUILD=FOLDER] [CMAKE_FLAGS='-D...'] tests/run.sh [CTEST_FLAG...]
set -euo pipefail
cd "$(dirname "$0")/.."
build=${BUILD:-build}
read -ra cmake_flags <<<"${CMAKE_FLAGS:-}"

launch/setup.sh tests package
cmake -S . -B "$build" -DLOCKSTEP_TESTS=ON --log-level=WARNING "${cmake_flags[@]}"
cmake --build "$build" --parallel "$(nproc)"
# One more than the cores, since some tests mostly wait.
ctest --test-dir "$build" --parallel "$(($(nproc) + 1))" --output-on-failure --no-tests=error "$@"
