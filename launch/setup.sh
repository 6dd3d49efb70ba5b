#!/usr/bin/env bash
# Installs what lockstep needs and this machine lacks. Without apt, it says what to load.
#
#   launch/setup.sh [build] [quickstart] [package] [tests] [fuzz] [checks] [arm]
#
# Each word adds a set of packages to those of `build`. GCC 16 and CMake 4.4 must be there already.
set -euo pipefail

packages=(libc6-dev make pkg-config libopenmpi-dev openmpi-bin libhdf5-dev libopenblas-openmp-dev libopenblas0
    libxml2-dev zlib1g-dev librandom123-dev libcjson-dev libcsv-dev liblzf-dev libdeflate-dev hdf5-filter-plugin
    hdf5-filter-plugin-blosc-serial libprotobuf-c-dev protobuf-c-compiler libonnx-dev)
for set in "$@"; do
    case $set in
    build) ;;
    quickstart) packages+=(dataset-fashion-mnist) ;;
    package) packages+=(dpkg-dev file) ;;
    tests)
        packages+=(check dataset-fashion-mnist iproute2 libonnx-testdata procps python3-h5py python3-onnx
            python3-sklearn util-linux)
        ;;
    fuzz) packages+=(clang-22 libclang-rt-22-dev libomp-22-dev) ;;
    arm) packages+=(clang-22 libomp-22-dev binutils-aarch64-linux-gnu libgcc-12-dev-arm64-cross libc6-dev-arm64-cross qemu-user) ;;
    # These add system services, so only a machine that is meant for the project's own checks gets them.
    checks) packages+=(clang-format-22 clang-tidy-22 libomp-22-dev shellcheck git jq python3-venv munge slurmd slurmctld slurm-client) ;;
    *)
        echo "usage: $0 [build] [quickstart] [package] [tests] [fuzz] [checks] [arm]" >&2
        exit 2
        ;;
    esac
done

if ! command -v apt-get >/dev/null; then
    cat >&2 <<'TEXT'
This is not Debian or Ubuntu, so nothing was installed. Load or install, with their headers:
  GCC 16, CMake 4.4, pkg-config, MPI (Open MPI 4), HDF5 1.10.7, OpenBLAS (its OpenMP build), libxml2, zlib,
  libdeflate, liblzf, libcsv, cJSON, Random123, protobuf-c and ONNX's onnx.proto (-DONNX_PROTO=FILE);
  Check for the tests; CUDA and NCCL for GPUs.
On a cluster that starts with something like: module load gcc cmake openmpi hdf5 openblas
TEXT
    exit 0
fi

missing=()
for package in "${packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
        echo "Ask an administrator to run: apt-get install ${missing[*]}" >&2
        exit 1
    fi
    as_root=(sudo "${as_root[@]}")
fi
echo "Installing ${missing[*]}"
"${as_root[@]}" apt-get update -qq || echo "Some package lists could not be updated; going on with those at hand." >&2
"${as_root[@]}" apt-get install -qq -y --no-install-recommends -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 \
    "${missing[@]}" >/dev/null
