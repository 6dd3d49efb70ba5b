"""Stores a release's files for test_files.c, in a new folder. It needs ROOT, whose Reader gives the expected scores.

    python tests/released/make.py LOCKSTEP VERSION
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np

HERE = Path(__file__).resolve().parent
OPTIONS = (
    "RandomSeed=1:VarTransform=N,D:Layout=DENSE|4|TANH,BNORM,LINEAR:"
    "TrainingStrategy=LearningRate=1e-2,BatchSize=16,MaxEpochs=6,TestRepetitions=1,DropConfig=0+0+0.2\n"
)
UNFINISHED = 75


def write_files(lockstep):
    random = np.random.default_rng(1)
    x, weights = random.normal(size=(100, 3)), random.uniform(0.5, 2, 100)
    table = np.column_stack([x, x[:, 0] + x[:, 1] * x[:, 2] > 0, weights])
    np.savetxt("events.csv", table, "%.6g", ",", header="a,b,c,label,weight", comments="")
    Path("options.txt").write_text(OPTIONS)
    subprocess.run([lockstep, "shard", "events.csv", "--y", "label", "--w", "weight", "--out", "shards"], check=True)
    train = [lockstep, "train", "--data", "shards/*.h5", "--options-file", "options.txt", "--threads", "1", "--out"]
    subprocess.run([*train, "whole"], check=True)
    for _ in range(3):
        assert subprocess.run([*train, "run", "--time-limit", "1e-3"]).returncode == UNFINISHED


def main():
    sys.path.insert(0, str(HERE.parent / "oracle"))
    from tmva_reader import reader_scores

    lockstep, kept = os.path.abspath(sys.argv[1]), HERE / sys.argv[2]
    kept.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write_files(lockstep)
        with h5py.File("shards/shard-00000.h5") as shard:
            np.savetxt(kept / "scores.txt", reader_scores("run/best.xml", "binary", shard["x"][...]), "%.9g")
        for name in ("options.txt", "shards/shard-00000.h5", "run/state.h5", "run/best.xml", "whole/history.csv"):
            (kept / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(name, kept / name)


if __name__ == "__main__":
    main()
