"""Training through the C API beside `lockstep train`, on one thread, in turns. Fails if the API is 5% slower."""

import argparse
import csv
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import h5py
import workload

EPOCHS = 5


def measure(build: Path, net: workload.Workload, rounds: int, work: Path) -> dict[str, float]:
    validation = 2 * net.batch
    rows, labels = net.data(net.epoch_events(gigaflops=3) + validation)
    with h5py.File(work / "data.h5", "w") as file:
        file["x"], file["y"] = rows, labels
    (work / "data.raw").write_bytes(rows.tobytes() + labels.astype("float32").tobytes())
    options = net.options(EPOCHS, validation)
    program = [f"{build}/lockstep", "train", "--data", "data.h5", "--out", "run", "--overwrite", "--threads", "1"]
    api = [f"{build}/bench/bench_api", options, str(net.classes), str(rows.shape[1]), str(net.batch), "data.raw"]
    figures: dict[str, list[float]] = defaultdict(list)
    for _ in range(rounds):
        subprocess.run([*program, "--options", options], cwd=work, check=True, stdout=subprocess.DEVNULL)
        with (work / "run/history.csv").open() as history:
            figures["program"] += [float(row["events_per_s"]) for row in csv.DictReader(history)]
        for line in subprocess.check_output(api, cwd=work, text=True).splitlines():
            figures[line.split()[0]].append(float(line.split()[1]))
    return {name: statistics.median(values) for name, values in figures.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=["higgs", "higgs-deep", "mlp-bnorm"])
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[1] / "build")
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    print("| Net | `lockstep train` | `lks_network_train` | Ratio | `lks_network_train_batch` | One-event predict |")
    print("| --- " * 6 + "|")
    slow = False
    for name in args.workloads:
        with tempfile.TemporaryDirectory() as work:
            f = measure(args.build.resolve(), workload.load()[name], args.rounds, Path(work))
        ratio = f["epoch"] / f["program"]
        slow |= ratio < 0.95
        rates = [f"{f[key] / 1e3:,.0f} k/s" for key in ("program", "epoch", "step")]
        print(f"| {name} | {rates[0]} | {rates[1]} | {ratio:.2f} | {rates[2]} | {f['predict'] / 1e3:.2f} µs |")
    return slow


if __name__ == "__main__":
    sys.exit(main())
