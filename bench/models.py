#!/usr/bin/env python3
"""Times what grows with the net and not with the data, at a usual size and at ten times that. Needs h5py.

    bench/models.py

Each is a whole command on a few events and one thread, best of three. Exits 1 if one grows faster than the net.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import h5py
from data import events, least_seconds
from rates import LOCKSTEP

WIDTHS = (300, 980)
TRAIN = "train --data events.h5 --options-file net.txt --out run"
COMMANDS = {
    "`train` for one step, with `best.xml`, `state.h5` and the report": f"{TRAIN} --overwrite",
    "`train` again: reading the finished state": TRAIN,
    "`predict`: reading the XML": "predict run/best.xml --data events.h5 --out scores.h5 --overwrite",
    "`export --to onnx`": "export run/best.xml --to onnx --out net.onnx --overwrite",
    "`predict`: reading the ONNX": "predict net.onnx --data events.h5 --out scores.h5 --overwrite",
    "`export --to c`": "export run/best.xml --to c --out net.c --overwrite",
}


def measure(folder: Path, width: int) -> tuple[int, list[float]]:
    """Returns the parameters, and the seconds of each command."""
    shutil.rmtree(folder / "run", ignore_errors=True)
    layout = ",".join(4 * [f"DENSE|{width}|RELU"])
    (folder / "net.txt").write_text(f"Layout={layout},LINEAR:RandomSeed=1:TrainingStrategy=BatchSize=32,MaxEpochs=1")
    seconds = []
    for line in COMMANDS.values():
        words = [str(LOCKSTEP), *line.split(), *([] if line.startswith("export") else ["--threads", "1"])]
        seconds.append(least_seconds(partial(subprocess.run, words, cwd=folder, check=True, capture_output=True)))
    return json.loads((folder / "run/summary.json").read_text())["parameters"], seconds


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        with h5py.File(Path(name, "events.h5"), "w") as file:
            file.update(events(40))
        (few, usual), (many, large) = (measure(Path(name), width) for width in WIDTHS)
    print(f"| Command | {few:,} parameters | {many:,} parameters |\n| --- | ---: | ---: |")
    for title, before, after in zip(COMMANDS, usual, large, strict=True):
        print(f"| {title} | {before:.3f} s | {after:.3f} s |")
    return int(any(after / before > 1.3 * many / few for before, after in zip(usual, large, strict=True)))


if __name__ == "__main__":
    sys.exit(main())
