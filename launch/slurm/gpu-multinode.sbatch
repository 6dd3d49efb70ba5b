#!/usr/bin/env bash
# Trains on several nodes' GPUs, one rank a GPU, and requeues itself until the run is finished.
#
#   sbatch [SBATCH_FLAG...] launch/slurm/gpu-multinode.sbatch --data 'shards/*.h5' --out run --options-file net.txt
#
# Keep --ntasks-per-node equal to --gpus-per-node. With --gpus-per-task, ranks cannot reach each other's GPUs directly.
# If NCCL picks the wrong network, export NCCL_SOCKET_IFNAME or NCCL_IB_HCA; NCCL_DEBUG=INFO shows its choice.
#SBATCH --job-name=lockstep
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=4
#SBATCH --exclusive
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=lockstep-%j.log

# Load your site's modules here. The build folder must be on PATH, unless you submit from the folder above it.
export PATH=$PATH:$PWD/build
exec lockstep-slurm train "$@" --options Architecture=GPU
