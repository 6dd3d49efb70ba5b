#!/usr/bin/env python3
"""Times lockstep's data path through its command line. Needs numpy, h5py, GNU time and about 8 GB of disk.

    bench/data.py [--lockstep build/lockstep] [--folder DIR] [load] [stream] [growth] [predict] [files] [csv]

load    loading, against h5py reading the same columns into float32 arrays
stream  2 GB in 8 class-sorted files under --memory 200M, against the same run in memory
growth  time and memory of each command at ten times the data
predict events a second from file to file, on one thread and on all, and the time to start
files   10,000 shards under a limit of 1,024 open files
csv     shard from CSV, against numpy.loadtxt

Files come from the page cache. The exit status is 1 if a target is missed.
"""

import argparse
import csv
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

WIDTH = 28
NET = "Layout=DENSE|64|TANH,DENSE|64|TANH,DENSE|64|TANH,DENSE|64|TANH,LINEAR:RandomSeed=1:ValidationSize=0.02"
FIELDS = [f"v{i}" for i in range(WIDTH)]


@dataclass
class Cost:
    seconds: float
    megabytes: float


@dataclass
class Bench:
    lockstep: Path
    folder: Path
    missed: bool = False

    def run(self, *words: str, ranks: int = 1, threads: int = 1, open_files: int | None = None) -> Cost:
        """The memory is the peak of the largest process."""
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        (self.folder / "out.h5").unlink(missing_ok=True)
        command = ["time", "-f", "%M", "-o", "peak"]
        command += ["prlimit", f"--nofile={open_files}"] if open_files else []
        command += ["mpirun", "-n", str(ranks)] if ranks > 1 else []
        command += [str(self.lockstep), *words]
        command += [] if words[0] in ("shard", "inspect") else ["--threads", str(threads)]
        began = time.perf_counter()
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        return Cost(time.perf_counter() - began, int((self.folder / "peak").read_text()) * 1024 / 1e6)

    def train(self, *words: str, epochs: int = 1, **how: int) -> Cost:
        options = f"{NET}:TrainingStrategy=BatchSize=128,LearningRate=1e-3,TestRepetitions=1,MaxEpochs={epochs}"
        return self.run("train", *words, "--out", "out", "--options", options, **how)

    def last_epoch(self) -> dict[str, str]:
        with (self.folder / "out" / "history.csv").open(newline="") as lines:
            return list(csv.DictReader(lines))[-1]

    def write(self, name: str, make: Callable[[], dict[str, Any]], **storage: Any) -> None:
        if not (self.folder / name).exists():
            with h5py.File(self.folder / name, "w") as file:
                for key, values in make().items():
                    file.create_dataset(key, data=values, **storage)

    def sorted_files(self, stem: str, count: int, rows: int) -> list[str]:
        for i in range(count):
            self.write(f"{stem}-{i:05}.h5", partial(events, rows, i, 2 * i // count))
        return ["--data", f"{stem}-*.h5"]

    def report(self, text: str, met: bool) -> None:
        self.missed |= not met
        print(f"{text}{'' if met else '  MISSED'}", flush=True)


def events(rows: int, seed: int = 0, label: int | None = None) -> dict[str, NDArray[Any]]:
    random = np.random.default_rng(seed)
    y = random.integers(0, 2, rows, dtype=np.int32) if label is None else np.full(rows, label, np.int32)
    x = random.standard_normal((rows, WIDTH), dtype=np.float32)
    x[:, :4] += 0.5 * y[:, None].astype(np.float32)
    return {"x": x, "y": y}


def records(rows: int) -> dict[str, NDArray[Any]]:
    plain = events(rows)
    jets = np.empty(rows, [(name, "f2" if i % 2 else "f4") for i, name in enumerate(FIELDS)] + [("label", "i4")])
    for i, name in enumerate(FIELDS):
        jets[name] = plain["x"][:, i]
    jets["label"] = plain["y"]
    return {"jets": jets}


def doubles(rows: int) -> dict[str, NDArray[Any]]:
    plain = events(rows)
    return {"x": plain["x"].astype(np.float64), "y": plain["y"]}


def read_arrays(path: Path) -> object:
    with h5py.File(path) as file:
        return file["x"][:].astype(np.float32, copy=False), file["y"][:]


def read_records(path: Path) -> object:
    with h5py.File(path) as file:
        jets = file["jets"][:]
    return np.stack([jets[name] for name in FIELDS[:20]], axis=1, dtype=np.float32), jets["label"]


def least_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def load(bench: Bench) -> None:
    """A dry run loads, checks, splits, counts and finds ranges. Its time on 1,000 events is taken off as start-up."""
    fields = ["--x", ",".join(f"jets/{name}" for name in FIELDS[:20]), "--y", "jets/label"]
    cases: list[tuple[str, Callable[[], dict[str, Any]], dict[str, Any]]] = [
        ("float32", partial(events, 4_000_000), {}),
        ("float32-chunked", partial(events, 2_000_000), {"chunks": True}),
        ("float64", partial(doubles, 2_000_000), {}),
        ("gzip", partial(events, 500_000), {"compression": "gzip", "shuffle": True}),
        ("compound", partial(records, 2_000_000), {}),
        ("compound-lzf", partial(records, 1_000_000), {"compression": "lzf", "shuffle": True}),
    ]
    bench.write("tiny.h5", partial(events, 1000))
    cores = len(os.sched_getaffinity(0))
    start_up = least_seconds(partial(bench.train, "--data", "tiny.h5", "--dry-run"))
    for name, make, storage in cases:
        bench.write(f"{name}.h5", make, **storage)
        read, flags = (read_records, fields) if name.startswith("compound") else (read_arrays, [])
        dry_run = partial(bench.train, "--data", f"{name}.h5", *flags, "--dry-run")
        one, every = (least_seconds(partial(dry_run, threads=threads), 5) - start_up for threads in (1, cores))
        peer = least_seconds(partial(read, bench.folder / f"{name}.h5"), 5)
        bench.report(
            f"load {name:16} h5py {peer:.3f} s; 1 thread {one:.3f} s, {peer / one:.2f}x; "
            f"{cores} threads {every:.3f} s, {peer / every:.2f}x",
            every <= peer,
        )


def stream(bench: Bench, ranks: int = 1) -> None:
    data = bench.sorted_files("large", 8, 2_200_000)
    whole = bench.train(*data, ranks=ranks)
    held = bench.last_epoch()
    cost = bench.train(*data, "--memory", "200M", ranks=ranks)
    streamed = bench.last_epoch()
    ratio = float(streamed["events_per_s"]) / float(held["events_per_s"])
    same = streamed["val_loss"] == held["val_loss"]
    bench.report(
        f"stream on {ranks}: {float(streamed['events_per_s']) / 1e6:.2f} M events/s, {ratio:.0%} of in memory; "
        f"peak {cost.megabytes:.0f} MB against {whole.megabytes:.0f}; whole run {cost.seconds:.1f} s against "
        f"{whole.seconds:.1f}; {'the same' if same else 'another'} loss, {float(streamed['val_loss']):.4f}",
        ratio >= 0.8 and cost.megabytes < 400 and same,
    )


def growth(bench: Bench) -> None:
    """The fastest of three runs: on a virtual machine, the first use of a page can cost more than the work."""
    costs: dict[str, list[Cost]] = defaultdict(list)
    for stem, rows in ("small", 125_000), ("tenfold", 1_250_000):
        data = [*bench.sorted_files(stem, 8, rows), "--memory", "50M"]
        bench.train(*data)
        shutil.copy(bench.folder / "out" / "best.xml", bench.folder)
        commands: dict[str, Callable[[], Cost]] = {
            f"load {name}": partial(bench.run, "train", *data, "--dry-run", "--options", f"VarTransform={name}")
            for name in ("None", "N", "N,D,G")
        }
        commands["train"] = partial(bench.train, *data)
        commands["predict"] = partial(bench.run, "predict", "best.xml", *data, "--out", "out.h5")
        commands["evaluate"] = partial(bench.run, "evaluate", "best.xml", *data)
        commands["shard"] = partial(bench.run, "shard", *data, "--out", "out")
        commands["inspect"] = partial(bench.run, "inspect", *(path.name for path in bench.folder.glob(f"{stem}-*.h5")))
        for name, command in commands.items():
            costs[name].append(min((command() for _ in range(3)), key=lambda cost: cost.seconds))
    for name, (small, large) in costs.items():
        bench.report(
            f"growth {name:10} {small.seconds:5.2f} s to {large.seconds:5.2f} s "
            f"({large.seconds / small.seconds:.1f}x), {small.megabytes:.0f} MB to {large.megabytes:.0f} MB",
            large.seconds < 13 * small.seconds and large.megabytes < small.megabytes + 50,
        )


def predict(bench: Bench) -> None:
    rows, cores = 4_000_000, len(os.sched_getaffinity(0))
    bench.write("tiny.h5", partial(events, 1000))
    bench.write("float32.h5", partial(events, rows))
    bench.train("--data", "tiny.h5", "--options", "VarTransform=N")
    shutil.copy(bench.folder / "out" / "best.xml", bench.folder)

    def seconds(name: str, threads: int) -> float:
        words = "predict", "best.xml", "--data", name, "--out", "out.h5"
        return min(bench.run(*words, threads=threads).seconds for _ in range(3))

    one, every = seconds("float32.h5", 1), seconds("float32.h5", cores)
    bench.report(
        f"predict: {rows / one / 1e6:.1f} M events/s on 1 thread, {rows / every / 1e6:.1f} M on {cores}; "
        f"1,000 events take {seconds('tiny.h5', cores) * 1000:.0f} ms",
        True,
    )


def files(bench: Bench) -> None:
    cost = bench.train(*bench.sorted_files("many", 10_000, 100), open_files=1024)
    bench.report(f"files: 10,000 shards train an epoch in {cost.seconds:.1f} s and {cost.megabytes:.0f} MB", True)


def table(bench: Bench) -> None:
    path = bench.folder / "table.csv"
    if not path.exists():
        plain = events(200_000)
        np.savetxt(path, np.column_stack([plain["y"], plain["x"]]), delimiter=",")
    ours = least_seconds(partial(bench.run, "shard", path.name, "--y", "0", "--out", "out"), 2)
    peer = least_seconds(partial(np.loadtxt, path, delimiter=","), 2)
    bench.report(f"csv: {path.stat().st_size / 1e6 / ours:.0f} MB/s, {peer / ours:.2f}x numpy.loadtxt", True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--lockstep", type=Path, default=Path(__file__).parent.parent / "build" / "lockstep")
    parser.add_argument("--folder", type=Path, help="keep the files here, and use them again")
    parser.add_argument("--ranks", type=int, default=1, help="for stream")
    args = parser.parse_args()
    parts: dict[str, Callable[[Bench], None]] = {
        "load": load,
        "stream": partial(stream, ranks=args.ranks),
        "growth": growth,
        "predict": predict,
        "files": files,
        "csv": table,
    }
    if not set(args.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    with tempfile.TemporaryDirectory(dir="/var/tmp") as temporary:
        bench = Bench(args.lockstep.resolve(), args.folder or Path(temporary))
        bench.folder.mkdir(exist_ok=True)
        for name in args.parts or parts:
            parts[name](bench)
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
