"""Rows that several threads load, fit and transform train as they do on one."""

import json
import re
from pathlib import Path

import h5py
import numpy as np
from support import Case, write

# A thread is started only for about 3 MB of rows, and of --memory.
EVENTS, WIDTH = 120_000, 40
NET = "RandomSeed=3:Layout=LINEAR:TrainingStrategy=BatchSize=500,MaxEpochs=1,LearningRate=1e-2"


class Threads(Case):
    def setUp(self):
        super().setUp()
        self.x = self.normal(EVENTS, WIDTH)
        self.columns = {"y": self.classes(EVENTS, 3), "w": self.random.uniform(-0.2, 2, EVENTS), "n": np.arange(EVENTS)}

    def results(self, flags, options, threads, ranks=1, folder="run"):
        self.run_program(f"train {flags} --out run --overwrite --threads {threads} --options '{NET}{options}'", ranks)
        summary = json.loads(Path(folder, "summary.json").read_text())
        ranges = re.findall(r'M(?:in|ax)="([^"]*)"', Path(folder, "best.xml").read_text())
        return summary["best_val_loss"], summary["data"], ranges

    def assert_same(self, flags, options="", **how):
        one, three = (self.results(flags, options, threads, **how) for threads in (1, 3))
        self.assertAlmostEqual(one[0], three[0], delta=1e-6)
        self.assertEqual(one[1:], three[1:])

    def test_compressed_files_of_unequal_size(self):
        for i, rows in enumerate(np.split(np.arange(EVENTS), [100, 75_000])):
            columns = {name: values[rows] for name, values in self.columns.items()}
            write(f"part-{i}.h5", {"compression": "gzip", "chunks": True}, x=self.x[rows], **columns)
        self.assert_same("--data part-*.h5", ":VarTransform=N,G")

    def test_streamed_rows(self):
        write("a.h5", x=self.x, **self.columns)
        self.assert_same("--data a.h5 --memory 12M", ":VarTransform=D")

    def test_validation_files(self):
        write("a.h5", x=self.x, **self.columns)
        write("b.h5", x=self.x[::-1], **self.columns)
        self.assert_same("--data a.h5 --validation b.h5", ":VarTransform=S")

    def test_a_fold_left_out(self):
        write("a.h5", x=self.x, **self.columns)
        self.assert_same("--data a.h5 --folds 7 --fold-by n --fold 2", folder="run/fold-2")

    def test_rows_that_move_between_ranks(self):
        write("a.h5", x=self.x, **self.columns)
        self.assert_same("--data a.h5", "|BatchSize=333,MaxEpochs=1", ranks=2)

    def test_the_report_draws_the_same_events(self):
        write("a.h5", x=self.x, **self.columns)
        figures = []
        for threads in (1, 3):
            self.results("--data a.h5", "", threads)
            figures.append(re.findall(r"AUC[^<]*", Path("run/report.html").read_text()))
        self.assertTrue(figures[0])
        self.assertEqual(*figures)

    def test_the_first_bad_value_is_named(self):
        self.x[[EVENTS // 2 - 1000, EVENTS * 2 // 3 + 50], 3] = np.nan
        write("a.h5", x=self.x, **self.columns)
        self.refused("--data a.h5 --threads 3", f"row {EVENTS // 2 - 1000}, column 3 of x is NaN")

    def test_a_user_block_and_a_dataset_that_was_never_written(self):
        with h5py.File("a.h5", "w", userblock_size=512) as file:
            file["x"], file["y"] = self.x[:50], self.columns["y"][:50]
            file.create_dataset("w", (50,), "f4", fillvalue=2)
        self.assert_selects("--data a.h5", self.x[:50], self.columns["y"][:50], np.full(50, 2))
