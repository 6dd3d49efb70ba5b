#!/usr/bin/env bash
# From a fresh machine to a trained net: installs what is missing, builds, and trains on Fashion-MNIST with two ranks.
#
#   [FASHION_MNIST=FOLDER] launch/quickstart.sh [OUT]
set -euo pipefail
top=$(cd "$(dirname "$0")/.." && pwd)
images=${FASHION_MNIST:-/usr/share/datasets/fashion-mnist}
out=${1:-$top/build/quickstart}
export PATH=$top/build:$PATH

run() {
    echo
    echo "\$ $*"
    "$@"
}

"$top/launch/setup.sh" quickstart
if [[ ! -f $images/train-images-idx3-ubyte.gz ]]; then
    echo "Set FASHION_MNIST to a folder with Fashion-MNIST's four *-ubyte.gz files." >&2
    exit 2
fi
run cmake -S "$top" -B "$top/build" --log-level=WARNING
run cmake --build "$top/build" --parallel "$(nproc)" --target lockstep

for part in train t10k; do
    [[ -f $out/$part/shard-00000.h5 ]] ||
        run lockstep shard "$images/$part-images-idx3-ubyte.gz" "$images/$part-labels-idx1-ubyte.gz" --out "$out/$part"
done
RANKS=2 run lockstep-local train --data "$out/train/*.h5" --options-file "$top/launch/quickstart.txt" --out "$out/run"
run lockstep evaluate "$out/run/best.xml" --data "$out/t10k/*.h5" | sed -n '1,/^accuracy/p'
