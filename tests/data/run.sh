#!/usr/bin/env bash
# Runs one test file with the first Python that has what it needs. LOCKSTEP_PYTHON names one to try first.
#
#   tests/data/run.sh LOCKSTEP test_NAME.py [UNITTEST_FLAG...]
set -euo pipefail
LOCKSTEP=$(realpath "$1")
export LOCKSTEP
cd "$(dirname "$0")"
needs=h5py
[[ $2 != test_from_root.py ]] || needs='h5py, uproot'
[[ $2 != test_measures.py && $2 != test_report.py ]] || needs='h5py, scipy, sklearn'

for python in "${LOCKSTEP_PYTHON:-}" /usr/bin/python3 "$PWD/../../build-ci/python/bin/python" python3; do
    if "$python" -c "import $needs" 2>/dev/null; then
        exec "$python" -B -m unittest "${@:2}"
    fi
done
echo "Skipped: no Python has $needs."
exit 77
