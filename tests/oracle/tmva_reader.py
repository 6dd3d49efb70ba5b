"""Trains nets with lockstep, and compares its scores of each with those of TMVA's own Reader.

    python tmva_reader.py LOCKSTEP [NAME...]
"""

import pathlib
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as ET

import h5py
import numpy as np
import ROOT

HERE = pathlib.Path(__file__).parent
TOLERANCE = 1e-5
STRATEGY = "RandomSeed=3:TrainingStrategy=LearningRate=1e-2,BatchSize=16,MaxEpochs=3,TestRepetitions=1"
TASKS = {"Classification": "binary", "Multiclass": "multiclass", "Regression": "regression"}
AWKWARD_NAMES = ["jet pt", "a<b&&c", "x[2]", "m:=1", "\N{GREEK CAPITAL LETTER DELTA}R", 'say "it\'s"']


def tmva_cases():
    """The booking strings of the files that TMVA wrote, with their tasks and sizes."""
    for folder in sorted(HERE.parent.glob("io/tmva_cases/*/")):
        if folder.is_dir():
            method = ET.parse(folder / "model.xml").getroot()
            task = TASKS[method.find("GeneralInfo/Info[@name='AnalysisType']").get("value")]
            outputs = len(method.findall("Targets/*" if task == "regression" else "Classes/*"))
            shape = (len(method.findall("Variables/*")),)
            yield folder.name, task, outputs, shape, (folder / "options.txt").read_text()


def own_cases():
    for line in (HERE / "layouts.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            name, task, outputs, shape, options = line.split()
            yield name, task, int(outputs), tuple(map(int, shape.split("x"))), f"{STRATEGY}:{options}"


def write_events(path, case, count, spread):
    """Skewed, correlated inputs of unequal scales, and labels that depend on them."""
    name, task, outputs, shape, _ = case
    width = int(np.prod(shape))
    fixed, random = np.random.default_rng(0), np.random.default_rng(count)
    hidden = spread * random.normal(size=(count, width))
    x = (hidden + 0.4 * np.roll(hidden, 1, axis=1) + 0.1 * hidden**2 + 0.5) * fixed.uniform(0.5, 2, width)
    if name.startswith("constant"):
        x[:, 1], x[:, 2], x[:, 3] = 7, x[:, 2] > 0, x[:, 0]
    y = hidden @ fixed.normal(size=(width, outputs)) / np.sqrt(width)
    with h5py.File(path, "w") as file:
        file["x"] = x.reshape(count, *shape).astype(np.float32)
        file["y"] = (3 + 2 * y).astype(np.float32) if task == "regression" else y.argmax(axis=1)
        file["w"] = random.uniform(0.5, 2, count).astype(np.float32)
        if name == "awkward-names":
            file["x"].attrs["names"] = AWKWARD_NAMES
    return x.astype(np.float32)


def reader_scores(path, task, x):
    slots = np.zeros(x.shape[1], dtype=np.float32)
    reader = ROOT.TMVA.Reader("Silent")
    for i, variable in enumerate(ET.parse(path).getroot().findall("Variables/*")):
        reader.AddVariable(variable.get("Expression"), slots[i:])
    reader.BookMVA("net", str(path))
    several = {"multiclass": reader.EvaluateMulticlass, "regression": reader.EvaluateRegression}.get(task)
    scores = []
    for slots[:] in x:
        scores.append(list(several("net")) if several else [reader.EvaluateMVA("net")])
    return np.array(scores)


def difference(lockstep, case, folder):
    """The largest difference, relative to the score where that is above 1."""
    _, task, _, _, options = case
    write_events(folder / "train.h5", case, 600, 1)
    x = write_events(folder / "test.h5", case, 64, 1.5)
    for arguments in (
        ["train", "--data", "train.h5", "--task", task, "--out", "run", "--threads", "1", "--options", options],
        ["predict", "run/best.xml", "--data", "test.h5", "--out", "scores.h5"],
    ):
        subprocess.run([lockstep, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    with h5py.File(folder / "scores.h5") as file:
        ours = file["scores"][...]
    theirs = reader_scores(folder / "run/best.xml", task, x)
    assert ours.shape == theirs.shape and theirs.std(axis=0).min() > 100 * TOLERANCE, "the scores show nothing"
    return np.max(np.abs(ours - theirs) / np.maximum(1, np.abs(theirs)))


def main():
    lockstep, names = pathlib.Path(sys.argv[1]).resolve(), sys.argv[2:]
    failures = 0
    for case in (*tmva_cases(), *own_cases()):
        if names and case[0] not in names:
            continue
        print(f"{case[0]:32}", end="", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            worst = difference(lockstep, case, pathlib.Path(folder))
        failures += not worst <= TOLERANCE
        print(f"{worst:.1e}", "" if worst <= TOLERANCE else "DIFFERS")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
