"""How training speeds up with ranks and hosts. Each command prints a table of docs/cluster.md.

  ranks    one rank against several on this machine
  hosts    two hosts over TCP, beside PyTorch's DistributedDataParallel on the same link
  quality  what WirePrecision=BF16 and LocalSteps cost in accuracy, on the shards that launch/quickstart.sh makes
  model    a projection to many ranks, from this machine's compute and the link's latency and bandwidth

Run `hosts` and `model` as root, on two idle cores:  [RATE=10gbit] tests/cluster/hosts.sh 2 python bench/scaling.py ...
"""

import argparse
import csv
import dataclasses
import json
import math
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import h5py
import workload
from workload import Workload

BENCH = Path(__file__).resolve().parent
LOCKSTEP = os.environ.get("LOCKSTEP", str(BENCH.parent / "build/lockstep"))
MPIRUN = ("mpirun", "--allow-run-as-root")
HOSTS = ("10.77.0.1", "10.77.0.2")
SHORTCUTS = ("WirePrecision=BF16", "LocalSteps=4", "LocalSteps=16")
Words = Sequence[object]


def output(command: Words) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def on_cores(ranks: int, arguments: Words) -> Words:
    return [*MPIRUN, "--bind-to", "core", "-n", ranks, LOCKSTEP, *arguments]


def on_hosts(arguments: Words) -> Words:
    """The hosts are really one machine, so each is given a core of its own."""
    first, second = (["-H", host, "-n", 1, "taskset", "-c", i, LOCKSTEP, *arguments] for i, host in enumerate(HOSTS))
    return [*MPIRUN, *first, ":", *second]


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(*titles: object) -> None:
    print_row(*titles)
    print_row("---", *["---:"] * (len(titles) - 1))


@dataclasses.dataclass
class Trial:
    job: Workload
    folder: Path
    epochs: int

    def arguments(self, options: str = "") -> Words:
        booking = f"{self.job.options(self.epochs, self.job.batch)}:{options}"
        flags = ["--data", self.folder / "data.h5", "--out", self.folder / "run", "--overwrite", "--threads", 1]
        return ["train", *flags, "--options", booking]

    def rate(self, command: Words) -> float:
        """Events a second in the median epoch after the first, with its validation."""
        output(command)
        with (self.folder / "run/history.csv").open(newline="") as lines:
            return statistics.median([float(row["events_per_s"]) for row in csv.DictReader(lines)][1:])


@contextmanager
def trial(job: Workload, events: int, epochs: int = 6) -> Iterator[Trial]:
    with tempfile.TemporaryDirectory() as folder:
        with h5py.File(f"{folder}/data.h5", "w") as file:
            file["x"], file["y"] = job.data(events + job.batch)
        yield Trial(job, Path(folder), epochs)


def show_ranks(jobs: list[Workload], args: argparse.Namespace) -> None:
    print_head("Net", "Batch", "1 rank", f"{args.ranks} ranks", "Speed-up")
    for job in jobs:
        with trial(job, job.epoch_events(15)) as t:
            pairs = [[t.rate(on_cores(n, t.arguments())) for n in (1, args.ranks)] for _ in range(args.repeats)]
        one, many = map(max, zip(*pairs, strict=True))
        print_row(job.name, job.batch, f"{one:,.0f}", f"{many:,.0f}", f"{many / one:.2f}x")


def torch_rate(job: Workload) -> float:
    def start(rank: int) -> subprocess.Popen[str]:
        settings = f"RANK={rank} WORLD_SIZE=2 MASTER_ADDR={HOSTS[0]} MASTER_PORT=29500 GLOO_SOCKET_IFNAME=eth0"
        peer = shlex.join([sys.executable, "-B", "-m", "peers.torch_cpu", str(workload.TABLE), job.name, "eager"])
        line = f"{settings} OMP_NUM_THREADS=1 TORCH_CPP_LOG_LEVEL=ERROR taskset -c {rank} {peer}"
        command = [*os.environ["ON_HOST"].split(), HOSTS[rank], line]
        return subprocess.Popen(command, cwd=BENCH, stdout=subprocess.PIPE, text=True)

    with start(0) as first, start(1):
        return float(first.communicate()[0].split()[-1])


def show_hosts(jobs: list[Workload], args: argparse.Namespace) -> None:
    print_head("Net", "PyTorch DDP", "lockstep", "Ratio", *SHORTCUTS)
    for job in jobs:
        with trial(job, max(job.epoch_events(4), 32 * job.batch), epochs=3) as t:
            plain, *others = (
                max(t.rate(on_hosts(t.arguments(options))) for _ in range(args.repeats)) for options in ("", *SHORTCUTS)
            )
        peer = torch_rate(job)
        gains = [f"{rate / plain:.2f}x" for rate in others]
        print_row(job.name, f"{peer:,.0f}", f"{plain:,.0f}", f"{plain / peer:.1f}x", *gains)


def show_quality(jobs: list[Workload], args: argparse.Namespace) -> None:
    def accuracy(options: str, seed: int) -> float:
        booking = (
            f"Layout=RELU|256,RELU|128,LINEAR:VarTransform=N:WeightInitialization=XAVIERUNIFORM:RandomSeed={seed}:"
            f"{options}:TrainingStrategy=LearningRate=2e-3,BatchSize=256,MaxEpochs=5,TestRepetitions=1,Schedule=Cosine"
        )
        with tempfile.TemporaryDirectory() as run:
            train = ["train", "--data", args.shards / "train/*.h5", "--out", run, "--reducer", "mpi"]
            output([*MPIRUN, "--oversubscribe", "-n", 4, LOCKSTEP, *train, "--options", booking])
            scores = output([LOCKSTEP, "evaluate", f"{run}/best.xml", "--data", args.shards / "t10k/*.h5", "--json"])
        return 100 * float(json.loads(scores)["accuracy"])

    print_head("Option", "Mean accuracy", "Range")
    for options in ("", *SHORTCUTS):
        found = [accuracy(options, seed) for seed in range(1, args.repeats + 1)]
        print_row(options or "none", f"{statistics.mean(found):.2f}%", f"{min(found):.2f} to {max(found):.2f}")


@dataclasses.dataclass
class Link:
    latency: float  # seconds
    bandwidth: float  # bytes a second

    @staticmethod
    def measured(doctor: Words) -> "Link":
        rows = [line.split() for line in output(doctor).splitlines() if line.endswith("correct")]
        return Link(1e-6 * float(rows[0][1]), 4e6 * float(rows[-1][0]) / float(rows[-1][1]))

    def in_memory(self, size: float, members: int) -> float:
        """Two barriers, between which each rank reads its share of every gradient; timed with two ranks."""
        return math.log2(members) * self.latency + 2 * (members - 1) / members * size / self.bandwidth

    def on_network(self, size: float, hosts: int) -> float:
        """Open MPI's non-blocking all-reduce: a tree for a short message, else a ring."""
        if size < 65536:
            return 2 * math.log2(hosts) * (self.latency + size / self.bandwidth)
        return 2 * (hosts - 1) * (self.latency + size / hosts / self.bandwidth)

    def __str__(self) -> str:
        return f"{1e6 * self.latency:.2g} us and {1e-9 * self.bandwidth:.2g} GB/s"


def step_costs(job: Workload) -> tuple[float, float, float]:
    """One rank's seconds for a step and for each of its events, from two batch sizes, and the gradient's bytes."""
    seconds = []
    for batch in (16, 256):
        resized = dataclasses.replace(job, batch=batch)
        with trial(resized, resized.epoch_events(4)) as t:
            seconds.append(batch / t.rate(on_cores(1, t.arguments())))
            size = 4 * json.loads((t.folder / "run/summary.json").read_text())["parameters"]
    each = (seconds[1] - seconds[0]) / (256 - 16)
    return max(seconds[0] - 16 * each, 0), each, size


def show_model(jobs: list[Workload], args: argparse.Namespace) -> None:
    memory = Link.measured(on_cores(2, ["doctor"]))
    network = Link(1e-6 * args.link[0], 1e9 * args.link[1]) if args.link else Link.measured(on_hosts(["doctor"]))
    counts = (8, 32, 128, 512, 1024)
    print(f"Within a host of {args.host_ranks} ranks: {memory}. Between hosts: {network}.\n")
    print_head("Net", "us a step + an event", *(f"{ranks} ranks" for ranks in counts))
    for job in jobs:
        fixed, each, size = step_costs(job)
        cells = []
        for ranks in counts:
            local = min(ranks, args.host_ranks)
            overhead = fixed + memory.in_memory(size, local) + network.on_network(size, math.ceil(ranks / local))
            speed_up = (fixed + each * args.batch) / (overhead + each * math.ceil(args.batch / ranks))
            # From (fixed + each * batch) / (overhead + each * batch / ranks) = 0.7 * ranks.
            needed = max((0.7 * ranks * overhead - fixed) / (0.3 * each), ranks)
            cells.append(f"{speed_up:.0f}x; {2 ** math.ceil(math.log2(needed)):,}")
        print_row(job.name, f"{1e6 * fixed:.0f} + {1e6 * each:.2g}", *cells)


def main() -> None:
    commands = {"ranks": show_ranks, "hosts": show_hosts, "quality": show_quality, "model": show_model}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=commands)
    parser.add_argument("names", nargs="*", help="nets of workloads.tsv; all by default")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--shards", type=Path, default=BENCH.parent / "build/quickstart")
    parser.add_argument("--batch", type=int, default=4096, help="model: the batch whose speed-up is shown")
    parser.add_argument("--host-ranks", type=int, default=32, help="model: ranks on each host")
    parser.add_argument("--link", type=float, nargs=2, metavar=("MICROSECONDS", "GB/S"), help="model: your network")
    args = parser.parse_args()
    if "ON_HOST" not in os.environ and (args.command == "hosts" or (args.command == "model" and not args.link)):
        parser.error("run this under tests/cluster/hosts.sh 2")
    table = workload.load()
    commands[args.command]([table[name] for name in args.names or table], args)


if __name__ == "__main__":
    main()
