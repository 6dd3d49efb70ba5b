"""k-fold training and scoring."""

import json
import os
import shutil
from pathlib import Path

import h5py
import numpy as np
from support import NET, Case, records, write

N = 10000
STRATEGY = "TrainingStrategy=BatchSize=500,MaxEpochs=2,LearningRate=1e-2,TestRepetitions=1"
OPTIONS = f"--threads 1 --options '{NET}:{STRATEGY}'"
FOLDS = f"train --data a.h5 b.h5 --folds 3 --fold-by number --out folds {OPTIONS}"


def losses(run):
    return np.loadtxt(f"{run}/history.csv", delimiter=",", skiprows=1, usecols=(2, 3))


class Folds(Case):
    def setUp(self):
        super().setUp()
        self.y = self.classes(N)
        self.x = self.normal(N, 2) + self.y[:, None].astype("f4")
        # A double holds none of these exactly.
        self.number = np.uint64(2**64 - 2**20) + self.random.permutation(2 * N)[:N].astype("u8")
        self.fold = np.array([int(number) % 3 for number in self.number])
        self.save("a.h5", slice(0, 4500))
        self.save("b.h5", slice(4500, None))

    def save(self, path, rows):
        write(path, x=self.x[rows], y=self.y[rows], number=self.number[rows])

    def scores(self, model, flags="--data a.h5 b.h5", ranks=1):
        self.printed = self.run_program(f"predict {model} {flags} --out scores.h5 --overwrite", ranks)
        with h5py.File("scores.h5") as file:
            return file["scores"][:, 0]

    def test_a_fold_trains_as_if_its_events_were_not_in_the_files(self):
        self.run_program(FOLDS)
        self.run_program(FOLDS.replace("out folds", "out several --memory 20K"), ranks=3)
        for fold in range(3):
            self.save("rest.h5", self.fold != fold)
            self.run_program(f"train --data rest.h5 --out plain --overwrite {OPTIONS}")
            np.testing.assert_array_equal(losses(f"folds/fold-{fold}"), losses("plain"))
            np.testing.assert_allclose(losses(f"several/fold-{fold}"), losses("plain"), rtol=1e-5)

    def test_validation_files_lose_the_fold_too(self):
        self.run_program(FOLDS.replace("b.h5", "--validation b.h5") + " --fold 1")
        self.assertEqual(os.listdir("folds"), ["fold-1"])
        summary = json.loads(Path("folds/fold-1/summary.json").read_text())
        counts = [np.sum(part != 1) for part in np.split(self.fold, [4500])]
        self.assertEqual([summary["train_events"], summary["validation_events"]], counts)

    def test_each_event_is_scored_by_the_net_that_never_saw_it(self):
        self.run_program(FOLDS)
        each = np.array([self.scores(f"folds/fold-{fold}/best.xml") for fold in range(3)])
        self.assertIn("fold 2 of 3 alone", self.printed)
        expected = each[self.fold, np.arange(N)]
        self.assertGreater(np.abs(each - expected).max(), 1e-3)
        np.testing.assert_allclose(self.scores("folds", "--data a.h5 b.h5 --keep number", 2), expected, rtol=1e-6)
        found = json.loads(self.run_program("evaluate folds --data a.h5 b.h5 --json --threads 2"))
        self.assertAlmostEqual(found["loss"], -np.log(np.where(self.y, expected, 1 - expected)).mean(), 5)
        self.assertAlmostEqual(found["accuracy"], np.mean((expected > 0.5) == self.y))

        signed = np.arange(-50, 50)
        for kind in ("i1", ">i2", "i4", "i8", "f4", "f8"):
            write("c.h5", x=self.x[:100], info=records(id=signed.astype(kind)))
            found = self.scores("folds", "--data c.h5 --fold-by info/id")
            np.testing.assert_allclose(found, each[signed % 3, np.arange(100)], rtol=1e-6)

    def test_a_job_that_is_stopped_again_and_again_ends_the_same(self):
        self.run_program(FOLDS.replace("out folds", "out whole"))
        # A job gets as far as one epoch, or the validation after the last.
        for job in range(8):
            self.run_program(f"{FOLDS} --time-limit 0.000001", status=75)
            self.assertEqual(max(os.listdir("folds")), f"fold-{job // 3}")
        self.run_program(FOLDS)
        for fold in range(3):
            np.testing.assert_array_equal(losses(f"folds/fold-{fold}"), losses(f"whole/fold-{fold}"))
            self.assertIn("ROC curve", Path(f"folds/fold-{fold}/report.html").read_text())

    def test_folds_of_different_runs_are_never_mixed(self):
        self.run_program(FOLDS)
        line = "evaluate folds --data a.h5"
        self.refused(FOLDS.replace("folds 3", "folds 4"), "--folds was 3, and is now 4")
        self.run_program(FOLDS.replace("folds 3", "folds 4") + " --fold 2 --overwrite")
        self.refused(line, "fold-2/best.xml differs from fold 0 in --folds")
        shutil.copy("folds/fold-0/best.xml", "folds/fold-1")
        self.refused(line, "was not trained as fold 1")
        self.run_program(f"{FOLDS} --overwrite --time-limit 0.000001", status=75)
        self.refused(line, "fold-1/best.xml is missing")
        self.refused(FOLDS.replace("out folds", "out folds/fold-0"), "holds a run without folds")

    def test_numbers_that_cannot_make_folds_are_refused(self):
        for number, words in (
            (np.arange(N) * 3, "fold 1 is empty"),
            (np.float32(np.arange(N) + 2**24 - 10), "row 10 of number is no whole number that float32 holds"),
            (np.arange(N) / 2, "row 1 of number"),
            (np.zeros((N, 2), "i4"), "has 2 values for each event"),
        ):
            write("c.h5", x=self.x, y=self.y, number=number)
            self.refused(FOLDS.replace("a.h5 b.h5", "c.h5"), words)
        self.refused(FOLDS.replace("--fold-by number", ""), "needs --folds K")
        self.refused(f"{FOLDS} --fold 3", "the folds are 0 to 2")
        self.assertFalse(os.path.exists("folds"))
