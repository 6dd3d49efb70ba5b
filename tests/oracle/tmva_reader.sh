#!/usr/bin/env bash
# Runs tmva_reader.py in ROOT's environment among the benchmark's peers, or else with a python3 that has ROOT.
#
#   tests/oracle/tmva_reader.sh LOCKSTEP [NAME...]
set -euo pipefail
root=${LOCKSTEP_PEERS:-$HOME/.cache/lockstep-peers}/root
python=(python3)
if [[ -d $root ]] && command -v micromamba >/dev/null; then
    python=(micromamba run -p "$root" python)
fi
if ! "${python[@]}" -c 'import sys, importlib.util as u; sys.exit(not all(map(u.find_spec, ["ROOT", "h5py"])))'; then
    echo "Skipped: this needs a Python with ROOT and h5py, as from: micromamba create -p $root -c conda-forge root h5py"
    exit 77
fi
exec "${python[@]}" "$(dirname "$0")/tmva_reader.py" "$@"
