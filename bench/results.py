#!/usr/bin/env python3
"""Times evaluate, the report and k-fold scoring, at a usual size and at ten times that. Needs h5py and scikit-learn.

    bench/results.py [--lockstep build/lockstep] [evaluate] [report]

evaluate  against predict alone, and against scikit-learn's AUC of scores that are already in memory
report    the seconds from the last save to the written page, against the whole job

One rank and one thread; the best of three runs.
"""

import argparse
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import h5py
import numpy as np
from data import least_seconds
from sklearn.metrics import roc_auc_score

DENSE = "VarTransform=G:Layout=DENSE|64|TANH,DENSE|64|TANH,DENSE|64|TANH,DENSE|64|TANH,LINEAR"
IMAGE = "Layout=CONV|16|3|3|1|1|1|1|RELU,MAXPOOL|2|2|2|2,RESHAPE|FLAT,DENSE|64|RELU,LINEAR"


def write(path: Path, events: int, shape: tuple[int, ...], classes: int) -> None:
    random = np.random.default_rng(events)
    y = random.integers(0, classes, events, dtype="i4")
    x = random.standard_normal((events, *shape), dtype="f4")
    x.reshape(events, -1)[np.arange(events), y % shape[-1]] += 1
    with h5py.File(path, "w") as file:
        file.update(x=x, y=y, w=random.uniform(0, 2, events).astype("f4"), number=np.arange(events))


def run(lockstep: Path, folder: Path, line: str) -> tuple[float, float]:
    """Returns the seconds in all, and those of the report."""
    began = saved = written = time.perf_counter()
    command = [str(lockstep), *line.split(), "--threads", "1"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        for said in process.stdout or ():
            saved = time.perf_counter() if said.startswith("Best validation") else saved
            written = time.perf_counter() if "report.html" in said else written
    if process.returncode:
        raise SystemExit(f"lockstep {line} failed")
    return time.perf_counter() - began, written - saved


def training(net: str, epochs: int) -> str:
    strategy = f"TrainingStrategy=BatchSize=128,LearningRate=1e-3,TestRepetitions=1,MaxEpochs={epochs}"
    return f"train --data train.h5 --out run --overwrite --options RandomSeed=1:{net}:{strategy}"


def time_evaluate(lockstep: Path, folder: Path) -> None:
    print("classes    events  predict evaluate  5 folds  scikit-learn (seconds)")
    for classes in (2, 10):
        write(folder / "train.h5", 20_000, (7,), classes)
        run(lockstep, folder, training(DENSE, 2) + " --folds 5 --fold-by number")
        for events in (200_000, 2_000_000):
            write(folder / "test.h5", events, (7,), classes)
            one = "run/fold-0/best.xml"
            lines = (f"predict {one} --out scores.h5 --overwrite", f"evaluate {one}", "evaluate run")
            seconds = [least_seconds(partial(run, lockstep, folder, f"{line} --data test.h5")) for line in lines]
            with h5py.File(folder / "scores.h5") as scores, h5py.File(folder / "test.h5") as data:
                y, s, w = data["y"][:], scores["scores"][:].squeeze(), data["w"][:]
            seconds.append(least_seconds(partial(roc_auc_score, y, s, sample_weight=w, multi_class="ovr"), repeats=1))
            print(f"{classes:7} {events:9}", *(f"{value:8.3f}" for value in seconds), flush=True)


def time_report(lockstep: Path, folder: Path) -> None:
    print("net      events epochs      job   report (seconds)")
    for name, net, shape, classes, usual, epochs in (
        ("dense", DENSE, (7,), 2, 16_000, 20),
        ("image", IMAGE, (1, 28, 28), 10, 5_000, 3),
    ):
        for events in (usual, 10 * usual):
            write(folder / "train.h5", events, shape, classes)
            job, report = np.min([run(lockstep, folder, training(net, epochs)) for _ in range(3)], axis=0)
            print(f"{name} {events:9} {epochs:6} {job:8.3f} {report:8.3f}", flush=True)


def main() -> None:
    parts = {"evaluate": time_evaluate, "report": time_report}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--lockstep", type=Path, default=Path("build/lockstep"))
    parser.add_argument("parts", nargs="*", default=list(parts))
    args = parser.parse_args()
    for part in args.parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[part](args.lockstep.resolve(), Path(folder))


if __name__ == "__main__":
    main()
