#!/usr/bin/env bash
# Runs a command beside COUNT hosts, 10.77.0.1 and up, each a network namespace with its own name. Nothing is visible
# outside, or left behind. Exits 77 without the rights.
#
#   [RATE=10gbit] tests/cluster/hosts.sh COUNT COMMAND...
#
# In the command, `mpirun -H 10.77.0.1:2,10.77.0.2:1` starts ranks there, and `$ON_HOST ADDRESS LINE` runs a shell line.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
self=$(realpath "$0")

if [[ $1 == --on ]]; then
    name=host${2##*.}
    exec ip netns exec "$name" unshare --uts sh -c "hostname $name; ${*:3}"
fi

if [[ $1 != --inside ]]; then
    isolate=(unshare --net --mount --uts --pid --fork --kill-child --mount-proc)
    if ! "${isolate[@]}" ip link add probe type veth 2>/dev/null; then
        echo "Skipped: making network namespaces needs root and iproute2."
        exit 77
    fi
    exec "${isolate[@]}" "$self" --inside "$@"
fi

mount -t tmpfs none /run
hostname localhost
ip link set lo up
ip link add switch type bridge
ip address add 10.77.0.254/24 dev switch
ip link set switch up
for host in $(seq "$2"); do
    ip netns add "host$host"
    ip link add "port$host" type veth peer name eth0 netns "host$host"
    ip link set "port$host" master switch up
    ip -n "host$host" address add "10.77.0.$host/24" dev eth0
    ip -n "host$host" link set eth0 up
    ip -n "host$host" link set lo up
    [[ -z ${RATE:-} ]] || tc -n "host$host" qdisc add dev eth0 root tbf rate "$RATE" burst 128kb latency 100ms
done

export ON_HOST="$self --on"
export OMPI_MCA_plm_rsh_agent=$ON_HOST OMPI_MCA_plm_rsh_no_tree_spawn=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp
export OMPI_MCA_hwloc_base_binding_policy=none OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
# Daemons that share a machine would race for the same place in memory.
export OMPI_MCA_rtc=^hwloc
"${@:3}"
