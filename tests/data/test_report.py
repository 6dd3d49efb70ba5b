"""report.html."""

import json
import os
import re
from html.parser import HTMLParser
from pathlib import Path

import h5py
import numpy as np
from scipy import special, stats
from sklearn import metrics
from support import NET, STRATEGY, Case, records, write

N = 600
LONGER = ":TrainingStrategy=BatchSize=32,MaxEpochs=20,LearningRate=1e-2,TestRepetitions=1"
TAGS = "html|head|meta|title|style|body|header|main|section|h1|h2|h3|p|b|code|span|bdi|br|div|ul|li|table|tr|td|th"
KNOWN_TAGS = set(f"{TAGS}|dl|dt|dd|svg|path|text|rect".split("|"))


class Report(HTMLParser):
    """`rows` has the cells of each section's tables, and `text` all that a reader sees."""

    def __init__(self, path="run/report.html"):
        super().__init__()
        self.rows, self.tags, self.text, self.in_cell = {}, set(), "", False
        self.source = Path(path).read_text()
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.in_cell |= tag == "td"
        if tag == "section":
            self.section = self.rows.setdefault(dict(attrs)["id"], [])
        elif tag == "tr":
            self.section.append([])
        elif tag == "td":
            self.section[-1].append("")

    def handle_endtag(self, tag):
        self.in_cell &= tag != "td"

    def handle_data(self, data):
        self.text += data
        if self.in_cell:
            self.section[-1][-1] += data

    def table(self, name):
        return [row for row in self.rows[name] if row]

    def headline(self, title):
        return re.search(f"<li>{title}<b[^>]*>(.*?)</b>", self.source)[1]


class Reports(Case):
    def report(self, *sections):
        report = Report()
        self.assertEqual(list(report.rows), [*sections, "throughput", "settings"])
        self.assertLessEqual(report.tags, KNOWN_TAGS)
        self.assertNotRegex(report.source, r"\b(href|src)=|url\(|[^a-z](nan|inf)[^a-z]")
        return report

    def classifier(self):
        return self.report("losses", "overtraining", "roc", "rejection", "confusion", "variables")

    def scores(self, path):
        self.run_program(f"predict run/best.xml --data {path} --out scores.h5 --overwrite")
        with h5py.File("scores.h5") as file:
            return file["scores"][:].astype("f8")

    def binary(self, path, events=N, **more):
        y = self.classes(events)
        x = self.normal(events, 3) + (y[:, None] * [0.7, 0, 2]).astype("f4")
        write(path, x=x, y=y, **more)
        return y

    def test_figures_are_those_of_scipy_and_scikit_learn(self):
        y, other = self.binary("a.h5"), self.binary("b.h5", 400)
        self.train("--data a.h5 --validation b.h5", options=":VarTransform=D" + LONGER)
        s, t, report = self.scores("a.h5")[:, 0], self.scores("b.h5")[:, 0], self.classifier()
        for k, (_, *found) in enumerate(report.table("overtraining")):
            distance = stats.ks_2samp(s[y == k], t[other == k]).statistic
            expected = [300, 200, distance, special.kolmogorov(distance * np.sqrt(300 * 200 / 500))]
            np.testing.assert_allclose(np.float64(found), expected, rtol=1e-3)
        self.assertEqual(report.headline("Validation AUC"), f"{metrics.roc_auc_score(other, t):.4g}")
        confusion = 100 * metrics.confusion_matrix(other, t > 0.5, normalize="true")
        cells = [row[1:] for row in report.table("confusion")[1:]]
        np.testing.assert_allclose(np.float64(cells), confusion, atol=0.051)
        self.assertEqual([row[0] for row in report.table("variables")], ["x[2]", "x[0]", "x[1]"])
        self.assertEqual(report.headline("Overtraining, by the KS test"), "Not significant")

    def test_the_rise_is_that_of_shuffled_files(self):
        x = self.normal(4000, 2)
        y = x @ np.float32([[1], [0.5]])
        write("a.h5", x=x, y=y)
        self.train("--data a.h5", options=":VarTransform=None:ValidationSize=0.5")
        rows = self.report("losses", "overtraining", "residuals", "variables").table("variables")
        plain = metrics.mean_squared_error(y, self.scores("a.h5"))
        for k, (name, _, rise, error) in enumerate(rows):
            write("b.h5", x=np.where(np.arange(2) == k, self.random.permutation(x), x))
            expected = metrics.mean_squared_error(y, self.scores("b.h5")) - plain
            self.assertEqual(name, f"x[{k}]")
            self.assertLess(float(error[2:]), expected / 10)
            self.assertAlmostEqual(float(rise), expected, delta=4 * float(error[2:]))

    def test_a_net_that_learns_noise_is_caught(self):
        x, y = self.normal(N, 200), self.classes(N)
        x[:, 0] += 5 * y
        write("a.h5", x=x, y=y)
        self.train("--data a.h5", options=":TrainingStrategy=MaxEpochs=30,TestRepetitions=30,LearningRate=1e-2")
        self.assertEqual(self.classifier().headline("Overtraining, by the KS test"), "Significant")

    def test_the_sample_is_the_same_on_any_ranks_and_memory(self):
        self.binary("a.h5", 70000, w=self.random.uniform(-0.2, 2, 70000))
        found = []
        for ranks, flags in ((1, ""), (3, "--memory 100K --validate-on rank0")):
            self.train(f"--data a.h5 {flags}", ranks, ":TrainingStrategy=BatchSize=1000,MaxEpochs=1,LearningRate=1e-2")
            report = self.classifier()
            found.append([row[1:] for row in report.table("overtraining")])
            found.append([row[2:3] for row in report.table("variables")])
        self.assertEqual(np.float64(found[0])[:, :2].sum(0).tolist(), [50000, 14000])
        self.assertEqual([row[:2] for row in found[0]], [row[:2] for row in found[2]])
        for one, several in zip(found[:2], found[2:], strict=True):
            np.testing.assert_allclose(np.float64(one), np.float64(several), rtol=2e-3, atol=1e-6)

    def test_names_stay_text(self):
        names = ["<script>alert(1)</script>", "a&amp;b \"c\" 'd' %s%n", "</td><img src=x>η"]
        y = self.classes(N, 3)
        write("a.h5", names={"x": names, "y": names}, x=self.normal(N, 3), y=y)
        write("b.h5", names={"x": names, "y": names}, x=self.normal(N, 3), y=self.normal(N, 3))
        for data, section in (("a.h5", "confusion"), ("b.h5", "residuals")):
            self.train(f"--data {data}")
            report = Report()
            self.assertLessEqual(report.tags, KNOWN_TAGS)
            for name in ("variables", "overtraining", section):
                self.assertEqual({row[0] for row in report.table(name)}, set(names))

    def test_an_image_is_ranked_by_tiles(self):
        y, x = self.classes(N), self.normal(N, 1, 8, 8)
        x[:, 0, 2, 5] += 4 * y
        write("a.h5", x=x, y=y)
        self.train("--data a.h5", options=":Layout=CONV|2|3|3|1|1|1|1|RELU,RESHAPE|FLAT,LINEAR" + LONGER)
        tiles = np.float64(self.classifier().table("variables"))
        self.assertEqual((tiles.shape, tiles.argmax()), ((8, 8), 2 * 8 + 5))

    def test_a_set_is_ranked_by_features_of_its_real_rows(self):
        y = self.classes(N)
        valid = np.arange(6) < self.random.integers(1, 4, N)[:, None] + 3 * y[:, None]
        same = np.where(valid, 5, np.nan).astype("f4")
        write("a.h5", t=records(same=same, d0=self.normal(N, 6) + y[:, None], valid=valid), y=y)
        layout = ":VarTransform=None:Layout=DENSE|4|TANH,REDUCE|SUM|0,DENSE|0|LINEAR"
        self.train("--data a.h5 --x t/same,t/d0 --mask t/valid", options=layout + LONGER)
        rises = {row[0]: float(row[2]) for row in self.classifier().table("variables")}
        self.assertEqual(rises["same[0] … same[5]"], 0)
        self.assertGreater(rises["d0[0] … d0[5]"], 0.05)

    def test_an_autoencoder_shows_what_it_cannot_rebuild(self):
        x = self.normal(N, 1) * np.float32([2, 2, 2, 0]) + self.normal(N, 4) * np.float32([0, 0, 0, 1])
        write("a.h5", x=x[:400])
        write("b.h5", x=x[400:])
        phase = LONGER.split("=", 1)[1]
        options = f":VarTransform=None:Layout=DENSE|1|LINEAR,LINEAR{LONGER},Pretrain=All|{phase}"
        self.train("--data a.h5 --validation b.h5 --task autoencoder", options=options)
        rows = self.report("losses", "pretraining", "overtraining", "residuals", "variables").table("residuals")
        self.assertEqual(rows[0][0], "x[3]")
        np.testing.assert_allclose(np.mean([float(row[2]) for row in rows]), self.scores("b.h5").mean(), rtol=1e-3)

    def test_a_stopped_run_has_its_losses_and_a_lost_report_costs_nothing(self):
        self.binary("a.h5")
        line = f"train --data a.h5 --out run --options '{NET}:{STRATEGY}'"
        self.run_program(f"{line} --time-limit 0.000001", status=75)
        self.assertIn("The run is unfinished", Report().text)
        os.mkdir("run/.report.html.part")
        self.assertIn("finished and saved, but has no report.html", self.run_program(line))
        self.assertEqual(json.loads(Path("run/summary.json").read_text())["status"], "finished")
        self.assertFalse(os.path.exists("run/report.html"))
        best = Path("run/best.xml").read_text()
        os.rmdir("run/.report.html.part")
        self.assertIn("no report.html: stopped for the time limit", self.run_program(f"{line} --time-limit 0.000001"))
        self.run_program(line)
        self.classifier()
        self.assertEqual(Path("run/best.xml").read_text(), best)
