"""predict, evaluate and inspect."""

import json
import os
import shlex
from pathlib import Path

import h5py
import numpy as np
from support import Case, records, write

N = 400
TMVA_CASES = Path(__file__).resolve().parents[1] / "io" / "tmva_cases"


class Scoring(Case):
    def predict(self, flags, ranks=1, model="run/best.xml"):
        self.run_program(f"predict {model} {flags} --out scores.h5 --overwrite", ranks)
        with h5py.File("scores.h5") as file:
            return {name: dataset[:] for name, dataset in file.items()}

    def evaluate(self, flags, ranks=1):
        return json.loads(self.run_program(f"evaluate run/best.xml {flags} --json", ranks))

    def fit(self, y, x):
        w = self.random.uniform(-0.1, 2, N).astype("f4")
        write("a.h5", x=x, y=y, w=w)
        self.train("--data a.h5")
        return self.predict("--data a.h5")["scores"].astype("f8"), w.astype("f8")

    def assert_measures(self, ranks=1, **expected):
        found = self.evaluate("--data a.h5", ranks)
        for key, value in {"events": N, **expected}.items():
            self.assertAlmostEqual(found[key], value, delta=1e-6 * max(1, value), msg=key)

    def test_binary_measures(self):
        y = self.classes(N)
        scores, w = self.fit(y, (self.normal(N, 2) + y[:, None]).round().astype("f4"))
        s = scores[:, 0]
        wins = (np.sign(s[y == 1, None] - s[y == 0]) + 1) / 2
        auc = np.average(wins, weights=np.outer(w[y == 1], w[y == 0]))
        loss, accuracy = np.average([-np.log(np.where(y, s, 1 - s)), (s > 0.5) == y], axis=1, weights=w)
        for ranks in (1, 3):
            self.assert_measures(ranks, auc=auc, loss=loss, accuracy=accuracy)

    def test_multiclass_measures(self):
        y = self.classes(N, 3)
        scores, w = self.fit(y, self.normal(N, 3) + np.eye(3, dtype="f4")[y])
        loss, accuracy = np.average([-np.log(scores[np.arange(N), y]), scores.argmax(1) == y], axis=1, weights=w)
        self.assert_measures(loss=loss, accuracy=accuracy)

    def test_regression_is_measured_in_its_own_units(self):
        x = self.normal(N, 2)
        scores, w = self.fit(100 * x + 500, x)
        self.assert_measures(rmse=np.sqrt(np.average(((scores - (100 * x + 500)) ** 2).mean(1), weights=w)))

    def test_scores_are_those_of_tmva(self):
        for name, ranks in (("transform-norm-spectators", 1), ("regression-two-targets-norm", 3)):
            case = shlex.quote(str(TMVA_CASES / name))
            with h5py.File(TMVA_CASES / name / "io.h5") as file:
                expected = file["expected"][:]
            scores = self.predict(f"--data {case}/io.h5", ranks, f"{case}/model.xml")["scores"]
            np.testing.assert_allclose(scores, expected, rtol=1e-5, atol=1e-5)

    def test_selectors_are_remembered_and_kept_columns_are_exact(self):
        number = (2**63 + np.arange(N, dtype="u8")).astype(">u8")
        jets = records(pt=self.normal(N), eta=self.normal(N, dtype="f2"), flavour=5 * self.classes(N), number=number)
        grid = self.normal(N, 2, 3, dtype="f8")
        write("a.h5", jets=jets[:77], grid=grid[:77])
        write("b.h5", jets=jets[77:], grid=grid[77:])
        self.train("--data a.h5 b.h5 --x jets/pt,jets/eta --y jets/flavour --labels 0=light,5=b")
        found = self.predict("--data a.h5 b.h5 --keep jets/number,jets/eta,grid --memory 1K", ranks=3)
        np.testing.assert_allclose(found["scores"][77:], self.predict("--data b.h5")["scores"], rtol=1e-6)
        for name, values in {"number": number, "eta": jets["eta"], "grid": grid}.items():
            np.testing.assert_array_equal(found[name], values)
            self.assertEqual(found[name].dtype.name, values.dtype.name)
        self.assertEqual(self.evaluate("--data b.h5"), self.evaluate("--data b.h5 --labels 5=b,0=light"))
        self.refused("evaluate run/best.xml --data b.h5 --labels 0=light,5=c", "the model has no class c")

    def test_threads_change_neither_scores_nor_the_first_fault(self):
        x, y = self.normal(N, 2), self.classes(N)
        scores, _ = self.fit(y, x)
        loss = self.evaluate("--data a.h5 --threads 1")["loss"]
        for flags in ("--threads 1", "--threads 3 --memory 1K", "--threads 64"):
            np.testing.assert_allclose(self.predict(f"--data a.h5 {flags}")["scores"], scores, rtol=1e-6)
            self.assertAlmostEqual(self.evaluate(f"--data a.h5 {flags}")["loss"], loss, 6)
        x[[150, 170, 390], 1] = np.nan
        write("bad.h5", x=x)
        line = "predict run/best.xml --out s.h5 --threads 3 --memory 1K --data"
        self.refused(f"{line} bad.h5", "row 150,")
        for first in (100, 130, 160):
            with h5py.File("bad.h5", "w") as file:
                x = file.create_dataset("x", (first, 2), "f4", compression="gzip")
                x.id.write_direct_chunk((0, 0), b"damaged")
            write("good.h5", x=self.normal(first, 2))
            self.refused(f"{line} good.h5 bad.h5", "bad.h5", "may be damaged")

    def test_names_must_be_the_models(self):
        x, y = self.normal(N, 2), self.classes(N)
        write("a.h5", names={"x": ["pt", "eta"]}, x=x, y=y)
        write("swapped.h5", names={"x": ["eta", "pt"]}, x=x[:, ::-1])
        write("unnamed.h5", x=x)
        self.train("--data a.h5")
        line = "predict run/best.xml --out s.h5 --data"
        self.refused(f"{line} swapped.h5", "swapped.h5", "variable 0 is eta, but pt in the model")
        self.refused(f"{line} unnamed.h5 --x x[:,0]", "has 1 inputs, but the model has 2")
        expected = self.predict("--data a.h5")["scores"]
        for flags in ("swapped.h5 --x pt,eta", "unnamed.h5"):
            np.testing.assert_array_equal(self.predict(f"--data {flags}")["scores"], expected)
        self.assertFalse(np.array_equal(self.predict("--data swapped.h5 --ignore-names")["scores"], expected))

    def test_nothing_is_overwritten_or_left_half_written(self):
        x = self.normal(N, 2)
        self.fit(self.classes(N), x)
        x[-1, 0] = np.inf
        write("bad.h5", x=x)
        before = {name: Path(name).read_bytes() for name in os.listdir() if name != "run"}
        self.refused("predict run/best.xml --data a.h5 --out scores.h5", "scores.h5 exists")
        self.refused("predict run/best.xml --data a.h5 --out a.h5 --overwrite", "one of the inputs")
        self.refused("predict run/best.xml --data bad.h5 --out scores.h5 --overwrite", "row 399, column 0")
        self.refused("predict run/best.xml --data a.h5 --out gone/s.h5", "cannot write gone/s.h5")
        self.assertEqual({name: Path(name).read_bytes() for name in os.listdir() if name != "run"}, before)

    def test_inspect_describes_a_file_and_its_flags_train(self):
        pt, gaps = np.linspace(-2, 6, N, dtype="f4"), np.where(np.arange(N) < 7, np.nan, 1).astype("f2")
        jets = records(pt=pt, gaps=gaps, flavour=5 * self.classes(N), weight=np.ones(N))
        write("it's.h5", {"chunks": (100,), "compression": "lzf"}, jets=jets)
        shown = self.run_program('inspect "it\'s.h5"')
        for words in ("jets: 400, chunks of 100, LZF", "-2 to 6", "float16", "7 not finite", "0: 200, 5: 200"):
            self.assertIn(words, shown)
        flags = next(line for line in shown.splitlines() if "--data" in line)
        self.assertIn("--x jets/pt --y jets/flavour --labels 0=class0,5=class5 --w jets/weight", flags)
        self.train(flags)
        shown = self.run_program("inspect run/best.xml")
        for words in ("DENSE|8|TANH", " pt ", "VarTransform=N", "class0, class5"):
            self.assertIn(words, shown)
