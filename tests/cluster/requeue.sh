#!/usr/bin/env bash
# Submits the CPU template with SLURM's shortest limit, a minute, once for each launcher, and waits for both jobs. A third
# job is cancelled. Run it under slurm.sh, with the flags of a training that takes the reference back end a minute.
set -euo pipefail
template=$(dirname "$0")/../../launch/slurm/cpu.sbatch

# So as not to burn that minute, a job's first start sleeps through most of it, and then trains slowly.
mkdir bin
cat >bin/lockstep <<TEXT
#!/usr/bin/env bash
[[ \${SLURM_RESTART_COUNT:-0} == 0 ]] || exec '$(command -v lockstep)' "\$@"
[[ \$SLURM_JOB_NAME == cancelled ]] || sleep \$((SLURM_JOB_END_TIME - \$(date +%s) - 6))
exec '$(command -v lockstep)' "\$@" --options Architecture=REFERENCE
TEXT
chmod +x bin/lockstep

submit() {
    PATH=$PWD/bin:$PATH sbatch --parsable --time=1 --ntasks-per-node=2 --job-name="$1" --output="$1.log" "$template" \
        --out "$1" --overwrite "${@:2}"
}

LAUNCHER=srun submit srun "$@"
LAUNCHER=mpirun submit mpirun "$@"
cancelled=$(submit cancelled "$@")
timeout 30 sh -c 'until grep -qs "^Phase 1" cancelled.log; do sleep 0.1; done'
scancel "$cancelled"

timeout 150 sh -c 'while squeue --noheader | grep -q .; do sleep 0.5; done' || tail ./*.log "$(dirname "$SLURM_CONF")"/*.log
squeue --noheader --states=all --sort=i --Format=Name:10,State:10,RestartCnt:2 | tr -s ' \n' ' '
