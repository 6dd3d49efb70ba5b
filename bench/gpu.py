"""Training events a second on one GPU: the `lockstep` on PATH beside PyTorch, eager and with CUDA graphs."""

import argparse
import csv
import dataclasses
import math
import statistics
import subprocess
import tempfile
from pathlib import Path

import rates
import workload
from peers import torch_gpu

EPOCHS, MOST_STEPS, MOST_VALUES = 4, 1000, 64_000_000


def lockstep_rate(job: workload.Workload, precision: str, most_steps: int) -> float:
    """The median epoch after the first, from the run's history: shuffling and validation count, start-up does not."""
    steps = min(most_steps, MOST_VALUES // (job.batch * math.prod(job.shape)))
    with tempfile.TemporaryDirectory() as scratch:
        data = rates.write_data(job, (steps + 1) * job.batch, Path(scratch, "data.h5"))
        options = f"{job.options(EPOCHS, job.batch, 'GPU')}:Precision={precision}"
        command = ["lockstep", "train", *map(str, data), "--out", "run", "--options", options]
        subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        with open(f"{scratch}/run/history.csv", newline="") as history:
            return statistics.median([float(row["events_per_s"]) for row in csv.DictReader(history)][1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="workloads; all by default")
    parser.add_argument("--tables", type=Path, nargs="+", default=[workload.TABLE, rates.BENCH / "sets.tsv"])
    parser.add_argument("--large-batch", type=int, default=4096, help="tried after each workload's own")
    parser.add_argument("--precision", choices=["FP32", "TF32", "BF16"], default="FP32")
    parser.add_argument("--rehearse", action="store_true", help="two steps an epoch, and PyTorch on the CPU")
    args = parser.parse_args()
    table = {name: job for path in args.tables for name, job in workload.load(path).items()}
    device = "cpu" if args.rehearse else "cuda"
    print("| Workload | Batch | lockstep | PyTorch eager | PyTorch graphs | Over eager | Over graphs |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    for name in args.names or table:
        for batch in (table[name].batch, args.large_batch):
            job = dataclasses.replace(table[name], batch=batch)
            ours = lockstep_rate(job, args.precision, 2 if args.rehearse else MOST_STEPS)
            peers = [
                torch_gpu.best_rate(job, args.precision, graphs and not args.rehearse, device)
                for graphs in (False, True)
            ]
            cells = [f"{rate / 1000:,.0f}k" for rate in (ours, *peers)] + [f"{ours / rate:.2f}x" for rate in peers]
            print(f"| {name} | {batch} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
