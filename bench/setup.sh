#!/usr/bin/env bash
# Installs the peers from conda-forge, each in its own environment, and prints the Python that runs the benchmarks.
# Needs micromamba.
set -euo pipefail
folder=${LOCKSTEP_PEERS:-$HOME/.cache/lockstep-peers}
declare -A packages=(
    [torch]='pytorch-cpu numpy h5py onnx pip scikit-learn'
    [jax]='python=3.12 jaxlib=*=cpu* jax optax'
    [root]='python=3.12 root_base numpy h5py'
    [ort]='onnxruntime=*=*cpu* onnx h5py'
    [ort-c]='onnxruntime-cpp=*=*cpu*'
)
for peer in "${!packages[@]}"; do
    read -ra wanted <<<"${packages[$peer]}"
    [[ -d $folder/$peer ]] || micromamba create --yes --channel conda-forge --prefix "$folder/$peer" "${wanted[@]}" >&2
done
# conda-forge's is too old to export recurrent layers.
"$folder/torch/bin/python" -m pip install --quiet 'onnxscript>=0.7.2' >&2
echo "$folder/torch/bin/python"
