#!/usr/bin/env bash
# Runs a command beside a private one-node SLURM with 8 CPUs. Start it inside hosts.sh, which
# gives it a network of its own and ends its daemons. Exits 77 without SLURM.
#
#   tests/cluster/hosts.sh 0 tests/cluster/slurm.sh COMMAND...
set -euo pipefail
if ! command -v slurmctld >/dev/null || ! command -v slurmd >/dev/null || ! command -v munged >/dev/null; then
    echo "Skipped: SLURM is not installed (launch/setup.sh checks)."
    exit 77
fi

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
mkdir -p "$home"/{state,spool}
export SLURM_CONF=$home/slurm.conf
cat >"$SLURM_CONF" <<TEXT
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
AuthInfo=socket=$home/munge.sock,cred_expire=5
SlurmUser=root
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8
PartitionName=all Nodes=ALL Default=YES State=UP
TEXT
unset OMPI_MCA_plm_rsh_agent

wait_for() {
    timeout 30 sh -c "until $1; do sleep 0.1; done" || {
        tail "$home"/*.log
        exit 1
    }
}

(umask 077 && head -c 128 /dev/urandom >"$home/munge.key")
munged --foreground --force --key-file="$home/munge.key" --socket="$home/munge.sock" --pid-file="$home/munge.pid" \
    --seed-file="$home/munge.seed" 2>"$home/munged.log" &
wait_for "test -S '$home/munge.sock'"
slurmctld -D >"$home/slurmctld.log" 2>&1 &
slurmd -D >"$home/slurmd.log" 2>&1 &
wait_for "sinfo --noheader --format=%T 2>/dev/null | grep -qx idle"
"$@"
