"""evaluate, against scikit-learn."""

import json

import h5py
import numpy as np
from sklearn import metrics
from support import Case, write

N = 600


class Measures(Case):
    def fit(self, x, y, w):
        write("a.h5", x=x, y=y, w=w)
        self.train("--data a.h5")
        self.run_program("predict run/best.xml --data a.h5 --out scores.h5 --overwrite")
        with h5py.File("scores.h5") as file:
            return file["scores"][:].astype("f8")

    def evaluate(self, flags="--data a.h5", ranks=1):
        return json.loads(self.run_program(f"evaluate run/best.xml {flags} --json", ranks))

    def weights(self, low=0.0):
        return self.random.uniform(low, 2, N).astype("f4").astype("f8")

    def assert_close(self, found, **expected):
        for key, value in expected.items():
            np.testing.assert_allclose(found[key], value, rtol=1e-6, atol=1e-9, err_msg=key)

    def assert_working_points(self, points, truth, scores, w, efficiencies):
        background, signal, cuts = metrics.roc_curve(truth, scores, sample_weight=w, drop_intermediate=False)
        self.assertEqual([point["efficiency"] for point in points], efficiencies)
        for point in points:
            i = np.argmax(signal >= point["efficiency"])
            self.assert_close(point, cut=cuts[i], signal_efficiency=signal[i], background_efficiency=background[i])
            self.assert_close(point, rejection=1 / background[i])

    def test_binary_with_ties_and_weights(self):
        y, w = self.classes(N), self.weights()
        s = self.fit((self.normal(N, 2) + y[:, None]).round().astype("f4"), y, w)[:, 0]
        self.assertLess(len(np.unique(s)), N / 5)
        for ranks in (1, 3):
            found = self.evaluate("--data a.h5 --efficiency 0.6,85%,1", ranks)
            self.assert_close(
                found,
                events=N,
                auc=metrics.roc_auc_score(y, s, sample_weight=w),
                loss=metrics.log_loss(y, s, sample_weight=w),
                accuracy=metrics.accuracy_score(y, s > 0.5, sample_weight=w),
                confusion=metrics.confusion_matrix(y, s > 0.5, sample_weight=w),
            )
            self.assert_working_points(found["working_points"], y, s, w, [0.6, 0.85, 1])
        self.assertIn(f"auc         {found['auc']:.6g}\n", self.run_program("evaluate run/best.xml --data a.h5"))
        for bad in ("0", "70", "101%", "nan", ","):
            self.refused(f"evaluate run/best.xml --data a.h5 --efficiency {bad}", "--efficiency")

    def test_each_class_against_the_others(self):
        y, w = np.sort(self.classes(N, 3)), self.weights()
        s = self.fit((self.normal(N, 3) + np.eye(3, dtype="f4")[y]).round(), y, w)
        found = self.evaluate(ranks=2)
        self.assert_close(
            found,
            auc=metrics.roc_auc_score(y, s, sample_weight=w, multi_class="ovr"),
            accuracy=metrics.accuracy_score(y, s.argmax(1), sample_weight=w),
            confusion=metrics.confusion_matrix(y, s.argmax(1), sample_weight=w),
        )
        recall = metrics.recall_score(y, s.argmax(1), sample_weight=w, average=None)
        for k, part in enumerate(found["classes"]):
            self.assert_close(part, auc=metrics.roc_auc_score(y == k, s[:, k], sample_weight=w), accuracy=recall[k])
            self.assert_working_points(part["working_points"], y == k, s[:, k], w, [0.5, 0.7, 0.9])

    def test_each_target(self):
        x, w = self.normal(N, 2), self.weights()
        y = x * np.float32([100, 1]) + 500
        s = self.fit(x, y, w)
        squares = metrics.mean_squared_error(y, s, sample_weight=w, multioutput="raw_values")
        bias = np.average(s - y, axis=0, weights=w)
        found = self.evaluate()
        self.assert_close(found, rmse=np.sqrt(squares.mean()), bias=bias.mean())
        for k, part in enumerate(found["targets"]):
            self.assert_close(part, rmse=np.sqrt(squares[k]), bias=bias[k])
        self.refused("evaluate run/best.xml --data a.h5 --efficiency 0.5", "needs a classifier")

    def test_a_negative_weight_cancels_its_twin(self):
        y, w = self.classes(N), self.weights()
        x = self.normal(N, 2) + y[:, None].astype("f4")
        s = self.fit(x, y, w)[100:, 0]
        write("twins.h5", x=x[:100], y=y[:100], w=-w[:100])
        found = self.evaluate("--data a.h5 twins.h5")
        self.assert_close(
            found,
            negative_weights=100,
            auc=metrics.roc_auc_score(y[100:], s, sample_weight=w[100:]),
            accuracy=metrics.accuracy_score(y[100:], s > 0.5, sample_weight=w[100:]),
        )
        self.assert_working_points(found["working_points"], y[100:], s, w[100:], [0.5, 0.7, 0.9])
        self.assertIn("with their sign", self.run_program("evaluate run/best.xml --data a.h5 twins.h5"))
        self.refused("evaluate run/best.xml --data twins.h5", "the weights sum to -")
        write("signal.h5", x=x[y == 1], y=y[y == 1])
        self.assertIsNone(self.evaluate("--data signal.h5")["auc"])
