"""A denoising autoencoder of nine Fashion-MNIST classes beside PyTorch and JAX, for docs/autoencoders.md.

Run it with the Python that bench/setup.sh names, on an idle machine. For each seed, all start from the same weights,
but draw their own order and masks. It exits 1 if the mean loss differs from PyTorch's by over 2% or the mean AUC by
over 0.02, or if the speed misses the target of compare.py.
"""

import argparse
import csv
import gzip
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import rates
from numpy.typing import NDArray
from peers.autoencoder import BATCH, CORRUPTION, RATE, WIDTHS, Result
from sklearn.metrics import roc_auc_score

IMAGES = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
ANOMALY, VALIDATION_EVENTS = 9, 2800
PEERS = {"torch": ("eager", "compile"), "jax": ("step", "scan")}
PRODUCTS = [rows * columns for rows, columns in zip(WIDTHS, WIDTHS[1:], strict=False)]
FLOPS = 2 * (3 * sum(PRODUCTS) - PRODUCTS[0])


def read_part(part: str) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Pixels from 0 to 1, and which images are anomalies."""
    images, labels = (
        np.frombuffer(gzip.decompress((IMAGES / f"{part}-{name}-ubyte.gz").read_bytes()), np.uint8, offset=header)
        for name, header in (("images-idx3", 16), ("labels-idx1", 8))
    )
    return np.divide(images.reshape(-1, WIDTHS[0]), 255, dtype=np.float32), labels == ANOMALY


def write_data(folder: Path) -> NDArray[np.bool_]:
    """Only the test file has anomalies and labels, which are returned."""
    (images, anomalous), (test, labels) = read_part("train"), read_part("t10k")
    normal = images[~anomalous]
    for name, rows in {"train": normal[VALIDATION_EVENTS:], "held": normal[:VALIDATION_EVENTS], "test": test}.items():
        np.save(folder / name, rows)
        with h5py.File(folder / f"{name}.h5", "w") as file:
            file["x"] = rows
            if name == "test":
                file["y"] = labels.astype(np.int32)
    return labels


def train_command(folder: Path, tied: bool, seed: int, strategy: str) -> list[object]:
    layout = ",".join(f"DENSE|{width}|RELU" for width in WIDTHS[1:-1])
    options = (
        f"Layout={layout},SIGMOID:CorruptionLevel={CORRUPTION}:TiedWeights={tied}:WeightInitialization=XAVIERUNIFORM:"
        f"RandomSeed={seed}:TrainingStrategy=BatchSize={BATCH},TestRepetitions=1,{strategy}"
    )
    output = ["--out", folder / "run", "--overwrite"]
    return [rates.LOCKSTEP, "train", "--task", "autoencoder", "--threads", 1, "--options", options, *output]


def write_first_weights(folder: Path, tied: bool, seed: int) -> None:
    """Those that lockstep draws, for the peers."""
    rates.pinned([*train_command(folder, tied, seed, "LearningRate=0,MaxEpochs=1"), "--data", folder / "held.h5"], 1)
    matrices = [
        np.array((matrix.text or "").split(), np.float32).reshape(int(matrix.attrib["Rows"]), -1)
        for matrix in ElementTree.parse(folder / "run/best.xml").iterfind("Weights/DenseLayer/Weights")
    ]
    np.savez(folder / "weights", *matrices[: len(matrices) // 2 if tied else None])


def of_lockstep(folder: Path, tied: bool, seed: int, epochs: int, cores: int) -> Result:
    run, scores = folder / "run", folder / "scores.h5"
    train = train_command(folder, tied, seed, f"LearningRate={RATE},Schedule=Cosine,MaxEpochs={epochs}")
    data = ["--data", folder / "train.h5", "--validation", folder / "held.h5"]
    rates.pinned(["mpirun", "--allow-run-as-root", "--bind-to", "core", "-n", cores, *train, *data], cores)
    predict = [rates.LOCKSTEP, "predict", run / "best.xml", "--data", folder / "test.h5"]
    rates.pinned([*predict, "--out", scores, "--overwrite"], cores)
    with (run / "history.csv").open(newline="") as lines, h5py.File(scores) as file:
        speeds = [float(row["events_per_s"]) for row in csv.DictReader(lines)]
        return Result(statistics.median(speeds[1:]), file["scores"][:, 0].tolist())


def of_peer(peer: str, mode: str, folder: Path, tied: bool, seed: int, epochs: int, cores: int) -> Result:
    python = ["micromamba", "run", "-p", rates.PEERS / peer, "python", "-B", "-m", f"peers.{peer}_autoencoder"]
    write_first_weights(folder, tied, seed)
    printed = rates.pinned([*python, folder, mode, seed, epochs], cores, cores)
    return Result(*json.loads(printed.splitlines()[-1]))


def compare_quality(folder: Path, labels: NDArray[np.bool_], args: argparse.Namespace) -> bool:
    print("| Weights | Figure | PyTorch | lockstep |\n| --- | --- | ---: | ---: |")
    seeds, cores, alike = range(1, args.seeds + 1), min(args.cores), True
    for name in args.weights:
        tied = name == "tied"
        theirs = [of_peer("torch", "eager", folder, tied, seed, args.epochs, cores).scores for seed in seeds]
        ours = [of_lockstep(folder, tied, seed, args.epochs, cores).scores for seed in seeds]
        both = np.array([theirs, ours])
        areas = np.apply_along_axis(lambda scores: roc_auc_score(labels, scores), 2, both)
        losses = both[..., ~labels].mean(2)
        for figure, values, digits in (("Loss", losses, 5), ("AUC", areas, 3)):
            mean, spread = values.mean(1), values.std(1, ddof=1)
            cells = [f"{m:.{digits}f} ± {s:.{digits}f}" for m, s in zip(mean, spread, strict=True)]
            print("| " + " | ".join([name, figure, *cells]) + " |", flush=True)
        alike &= bool(abs(losses[1].mean() / losses[0].mean() - 1) <= 0.02 and np.ptp(areas.mean(1)) <= 0.02)
    return alike


def compare_speed(folder: Path, args: argparse.Namespace) -> bool:
    print("| Weights | Cores | PyTorch | JAX | lockstep | Over the fastest | Of peak |\n| --- |" + " ---: |" * 6)
    fast = True
    for name in args.weights:
        best = dict.fromkeys(PEERS, 0.0)  # in any mode, on these cores or fewer
        for cores in sorted(args.cores):
            job = (folder, name == "tied", 1, args.timed_epochs, cores)
            for peer in args.peers:
                best[peer] = max(best[peer], *(of_peer(peer, mode, *job).rate for mode in PEERS[peer]))
            ours = max(of_lockstep(*job).rate for _ in range(3))
            ratio, share = ours / max(best.values()), ours * FLOPS / (cores * rates.peak_flops())
            cells = [f"{rate / 1000:.1f}k" if rate else "" for rate in (*best.values(), ours)]
            print("| " + " | ".join([name, str(cores), *cells, f"{ratio:.2f}x", f"{share:.0%}"]) + " |", flush=True)
            fast &= ratio >= 2 or (ratio >= 1 and share >= 0.7)
    return fast


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["quality", "speed"])
    parser.add_argument("--weights", nargs="+", choices=["free", "tied"], default=["free", "tied"])
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS), help="whose speed is measured")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--timed-epochs", type=int, default=4, help="of which the first is not counted")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        labels = write_data(Path(name))
        alike = args.only == "speed" or compare_quality(Path(name), labels, args)
        fast = args.only == "quality" or compare_speed(Path(name), args)
    return 0 if alike and fast else 1


if __name__ == "__main__":
    sys.exit(main())
