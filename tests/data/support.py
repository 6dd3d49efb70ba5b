"""Runs the program in a scratch folder."""

import csv
import glob
import os
import shlex
import shutil
import subprocess
import tempfile
import unittest

import h5py
import numpy as np

NET = "Layout=DENSE|8|TANH,LINEAR:VarTransform=N:RandomSeed=3"
STRATEGY = "TrainingStrategy=BatchSize=16,MaxEpochs=2,LearningRate=1e-2,TestRepetitions=1"
RANKS_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "ASAN_OPTIONS": "detect_leaks=0",
}


def write(path, storage=None, names=None, **datasets):
    """Two underscores in a dataset's name stand for a slash."""
    with h5py.File(path, "w") as file:
        for name, values in datasets.items():
            file.create_dataset(name.replace("__", "/"), data=values, **(storage or {}))
        for name, words in (names or {}).items():
            file[name].attrs["names"] = words


def records(**fields):
    """Fields with more axes than the first become array members."""
    shape = next(iter(fields.values())).shape
    table = np.zeros(shape, [(name, values.dtype, values.shape[len(shape) :]) for name, values in fields.items()])
    for name, values in fields.items():
        table[name] = values
    return table


def sorted_rows(*columns):
    rows = np.column_stack([np.reshape(column, (len(column), -1)).astype(np.float32) for column in columns])
    return rows[np.lexsort(rows.T)]


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, folder)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder)
        self.random = np.random.default_rng(5)

    def normal(self, *shape, dtype="f4"):
        return self.random.normal(size=shape).astype(dtype)

    def classes(self, events, count=2):
        return self.random.permutation(np.arange(events, dtype="i4") % count)

    def run_program(self, line, ranks=1, status=0, before=()):
        launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)] if ranks > 1 else []
        environment = {**os.environ, **(RANKS_ENVIRONMENT if ranks > 1 else {})}
        command = [*before, *launcher, os.environ["LOCKSTEP"], *shlex.split(line)]
        ran = subprocess.run(command, env=environment, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        self.assertEqual(ran.returncode, status, f"{line}\n{ran.stdout}\n{ran.stderr}")
        return ran.stderr if status else ran.stdout

    def refused(self, line, *words, ranks=1):
        if line.startswith("--"):
            line = f"train {line} --dry-run --options '{NET}'"
        message = self.run_program(line, ranks, status=2)
        self.assertEqual(message.count("lockstep: "), 1, message)
        self.assertNotIn("HDF5-DIAG", message)
        for word in words:
            self.assertIn(word, message)

    def train(self, flags, ranks=1, options="", **how):
        """Returns the losses, and leaves the model in run/best.xml."""
        shutil.rmtree("run", ignore_errors=True)
        line = f"train {flags} --out run --threads 1 --options '{NET}:{STRATEGY}{options}'"
        self.printed = self.run_program(line, ranks, **how)
        with open("run/history.csv", newline="") as lines:
            return [(float(row["train_loss"]), float(row["val_loss"])) for row in csv.DictReader(lines)]

    def shard(self, flags):
        """Returns each dataset of all the shards, and under NAME_names its names."""
        self.run_program(f"shard {flags} --out shards --overwrite")
        found, names = {}, {}
        for path in sorted(glob.glob("shards/*")):
            with h5py.File(path) as file:
                for name, dataset in file.items():
                    found.setdefault(name, []).append(dataset[:])
                    names[f"{name}_names"] = list(dataset.attrs.get("names", []))
        return {name: np.concatenate(parts) for name, parts in found.items()} | names

    def assert_selects(self, flags, x, y, w=None):
        shards = self.shard(flags)
        self.assertEqual(shards["x"].shape, x.shape, flags)
        self.assertEqual("w" in shards, w is not None, flags)
        given = [column for column in (x, y, w) if column is not None]
        found = [shards[name] for name in "xyw" if name in shards]
        np.testing.assert_array_equal(sorted_rows(*found), sorted_rows(*given), flags)
        return shards
