#!/usr/bin/env bash
# Makes the .deb and, from its contents alone, runs a whole job and the C examples of docs/api.md.
#
#   tests/api/package.sh BUILD_FOLDER    or    tests/api/package.sh --installed PREFIX
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

if [[ $1 == --installed ]]; then
    prefix=$2
else
    command -v dpkg-shlibdeps file >/dev/null || exit 77
    cpack --config "$1/CPackConfig.cmake" -B "$work/debs" >"$work/log" 2>&1 || { cat "$work/log"; exit 1; }
    depends=$(dpkg-deb --field "$work"/debs/lockstep_*.deb Depends)
    for needed in libhdf5 libxml2 libopenmpi openmpi-bin libopenblas0-openmp libgomp; do
        [[ $depends == *"$needed"* ]] || { echo "no $needed in: $depends"; exit 1; }
    done
    for deb in "$work"/debs/*.deb; do
        dpkg-deb --extract "$deb" "$work/root"
    done
    prefix=$work/root/usr
fi

cd "$work"
unset LD_LIBRARY_PATH LOCKSTEP_CUDA_MODULE
cmake=$(command -v cmake) # the prefix may be /usr, with an older one
export PATH=$prefix/bin:$PATH OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
library=$(ldd "$prefix/bin/lockstep" | awk '/liblockstep/ { print $3 }')
[[ $(realpath "$library") == "$(realpath "$prefix")"/* ]]
libdir=$(dirname "$(realpath "$library")")
for part in man/man1/lockstep.1 bash-completion/completions/lockstep lockstep/slurm/cpu.sbatch; do
    [[ -s $prefix/share/$part ]] || { echo "$part is not installed"; exit 1; }
done
if [[ -e $libdir/lockstep/lockstep-cuda.so && $(lockstep doctor) == *"there is no"*lockstep-cuda.so* ]]; then
    echo "the installed GPU back end is not found"
    exit 1
fi

awk 'BEGIN { print "a,b,label"; for (i = 0; i < 2000; i++) { a = rand(); b = rand(); print a "," b "," (a > b) } }' >events.csv
lockstep shard events.csv --y label --out shards
RANKS=2 lockstep-local train --data 'shards/*.h5' --out run \
    --options 'Layout=DENSE|8|TANH,LINEAR:RandomSeed=1:TrainingStrategy=LearningRate=1e-2,MaxEpochs=5'
lockstep predict run/best.xml --data 'shards/*.h5' --out scores.h5
lockstep evaluate run/best.xml --data 'shards/*.h5' --json | grep -E '"auc":(0\.99|1)'

# An example's first line names its file.
mkdir examples
awk '/^```c$/ { getline; file = "examples/" $2; if ($2 ~ /\.c$/) print substr($2, 1, length($2) - 2) }
     /^```$/ { file = "" } file { print >file }' "$prefix/share/doc/lockstep/api.md" >names
mapfile -t names <names
((${#names[@]} >= 5))

cat >examples/CMakeLists.txt <<TEXT
cmake_minimum_required(VERSION 4.4)
project(examples C)
find_package(lockstep 0.1 REQUIRED)
foreach(name ${names[*]})
  add_executable(\${name} \${name}.c)
  target_link_libraries(\${name} PRIVATE lockstep::lockstep m)
endforeach()
find_package(MPI REQUIRED)
target_link_libraries(ranks PRIVATE MPI::MPI_C)
TEXT
"$cmake" -S examples -B by-cmake -DCMAKE_PREFIX_PATH="$prefix" --log-level=WARNING
"$cmake" --build by-cmake

mkdir by-pkg-config
read -ra flags < <(PKG_CONFIG_PATH=$libdir/pkgconfig pkg-config --cflags --libs lockstep)
for name in "${names[@]}"; do
    compiler=cc
    [[ $name != ranks ]] || compiler=mpicc
    "$compiler" -std=c99 -Wall -Wextra -Werror "examples/$name.c" -o "by-pkg-config/$name" "${flags[@]}" -lm -Wl,-rpath,"$libdir"
done
c++ -x c++ -Wall -Werror -include lockstep.h - -o from-cxx "${flags[@]}" <<<'int main() { return !lks_version(); }'

for way in by-cmake by-pkg-config; do
    for name in "${names[@]}"; do
        launcher=()
        [[ $name != ranks ]] || launcher=(mpirun --oversubscribe --bind-to none -n 2)
        echo "== $way/$name"
        (cd "$way" && "${launcher[@]}" "./$name")
    done
done
