#!/usr/bin/env bash
# Trains on CPUs, one rank a core, and requeues itself until the run is finished.
#
#   sbatch [SBATCH_FLAG...] launch/slurm/cpu.sbatch --data 'shards/*.h5' --out run --options-file net.txt
#SBATCH --job-name=lockstep
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=16
#SBATCH --cpus-per-task=1
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=lockstep-%j.log

# Load your site's modules here. The build folder must be on PATH, unless you submit from the folder above it.
export PATH=$PATH:$PWD/build
exec lockstep-slurm train "$@"
