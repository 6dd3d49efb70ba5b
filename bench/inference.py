"""Scoring speed on one core beside ONNX Runtime and TMVA. Prints the tables of docs/export.md.

Run it with the Python that bench/setup.sh names, on an idle machine. It exits 1 if a net misses a target. For one
event, generated C is to be twice as fast as every peer on the small nets, and ahead on the others. In bulk, `predict`
is to be ahead of ONNX Runtime.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import rates
import workload
from rates import BENCH, LOCKSTEP, PEERS, pinned
from workload import Workload

TWICE = ("higgs", "cnn-calo", "lstm")
BULK_SECONDS, BULK_ROUNDS = 0.5, 7


def build(job: Workload, folder: Path, flags: list[str]) -> None:
    """Trains the net a little, and exports it. A net that is there already is kept."""
    model = folder / "run/best.xml"
    if not model.exists():
        folder.mkdir(parents=True, exist_ok=True)
        data = rates.write_data(job, 3 * job.batch, folder / "train.h5")
        pinned([LOCKSTEP, "train", *data, "--options", job.options(1, job.batch), "--out", model.parent], 1)
    if not (folder / "net.so").exists():
        for kind in "onnx", "c":
            pinned([LOCKSTEP, "export", model, "--to", kind, "--out", folder / f"net.{kind}", "--overwrite"], 1)
        pinned(["cc", *flags, "-fPIC", "-shared", folder / "net.c", "-o", folder / "net.so", "-lm"], 1)


def build_timer(timer: Path) -> None:
    ort = PEERS / "ort-c"
    found = [f"-I{ort}/include/onnxruntime/core/session", f"-I{ort}/include/onnxruntime", f"-L{ort}/lib"]
    linked = [f"-Wl,-rpath,{ort}/lib", "-lonnxruntime", "-lm"]
    pinned(["cc", "-O2", *found, BENCH / "inference.c", "-o", timer, *linked], 1)


def reader_seconds(model: Path) -> float:
    python: list[object] = ["micromamba", "run", "-p", PEERS / "root", "python", "-B"]
    return float(pinned([*python, "-m", "peers.tmva_inference", model], 1).split()[-1])


def bulk_seconds(job: Workload, folder: Path, timer: list[object]) -> list[float]:
    """ONNX Runtime, then `predict` from XML and from ONNX: in turn, for equally long, and the best round of each.

    The whole command is timed on few events and on many, so that start-up cancels.
    """
    events = round(BULK_SECONDS / float(pinned([*timer, BULK_SECONDS], 1)))
    models = [folder / "run/best.xml", folder / "net.onnx"]
    quickest = {(model, count): float("inf") for model in models for count in (job.batch, job.batch + events)}
    data = {count: rates.write_data(job, count, folder / f"{count}.h5") for count in (job.batch, job.batch + events)}
    peer = float("inf")
    for _ in range(BULK_ROUNDS):
        peer = min(peer, float(pinned([*timer, BULK_SECONDS], 1)))
        for model, count in quickest:
            began = time.perf_counter()
            pinned([LOCKSTEP, "predict", model, *data[count], "--threads", 1, "--out", "scores.h5"], 1)
            quickest[model, count] = min(quickest[model, count], time.perf_counter() - began)
    for count in data:
        (folder / f"{count}.h5").unlink()
    return [peer, *((quickest[model, job.batch + events] - quickest[model, job.batch]) / events for model in models)]


def measure(job: Workload, folder: Path, timer: Path, parts: list[str]) -> bool:
    timed: list[object] = [timer, folder / "net.onnx", folder / "net.so"]
    code, alone, batch = map(float, pinned(timed, 1).split())
    reader = reader_seconds(folder / "run/best.xml") if "tmva" in parts and not job.padded else None
    ratio = min(alone, reader or alone) / code
    cells = [f"{seconds * 1e6:.3g}" if seconds else "" for seconds in (reader, alone, code)] + [f"{ratio:.2f}x"]
    met = ratio >= (2 if job.name in TWICE else 1)
    if "predict" in parts:
        peer, *ours = bulk_seconds(job, folder, [*timed, int(batch)])
        cells += [f"{peer * 1e6:.3g}", *(f"{seconds * 1e6:.3g} ({peer / seconds:.2f}x)" for seconds in ours)]
        met &= max(ours) < peer
    print(f"| {job.name} | " + " | ".join(cells) + " |", flush=True)
    return met


def main() -> int:
    table = workload.load() | workload.load(BENCH / "sets.tsv")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(table), help=f"of {', '.join(table)}")
    parser.add_argument("--cflags", default="-O2 -march=native", help="for the generated C")
    parser.add_argument("--keep", type=Path, help="a folder in which built nets stay for the next run")
    parser.add_argument("--parts", nargs="*", choices=["tmva", "predict"], default=["tmva", "predict"])
    args = parser.parse_args()

    print("Microseconds an event.\n")
    print("| Net | Reader | ORT | C | Over the faster | ORT, batched | `predict` XML | `predict` ONNX |")
    print("| --- |" + " ---: |" * 7)
    short = []
    with tempfile.TemporaryDirectory() as temporary:
        folder, timer = (args.keep or Path(temporary)).resolve(), Path(temporary, "timer")
        build_timer(timer)
        for name in args.names:
            build(table[name], folder / name, args.cflags.split())
            if not measure(table[name], folder / name, timer, args.parts):
                short.append(name)
    print(f"\nShort: {', '.join(short) or 'none'}.")
    return 1 if short else 0


if __name__ == "__main__":
    sys.exit(main())
