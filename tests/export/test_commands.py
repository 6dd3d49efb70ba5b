"""`export`, and `predict` on ONNX."""

import json
import os
import pathlib

import h5py
import numpy as np
import onnx
from graphs import TMVA_CASES, GraphCase, Library, assert_close, read, save
from onnx.helper import make_node
from support import write

SETS = "DENSE|8|TANH|<tracks,REDUCE|MAX|0|@pooled,CONCAT|-1|<pooled|<jets,DENSE|0|LINEAR"


class Commands(GraphCase):
    def export(self, flags=""):
        self.run_program(f"export run/best.xml --to onnx --out net.onnx --overwrite {flags}")
        onnx.checker.check_model(onnx.load("net.onnx"), full_check=True)
        return onnx.load("net.onnx")

    def test_tmva_cases_pass_the_checker_and_score_as_the_reader(self):
        for case in TMVA_CASES:
            with self.subTest(case.name):
                self.run_program(f"export {case}/model.xml --to onnx --out net.onnx --overwrite")
                onnx.checker.check_model(onnx.load("net.onnx"), full_check=True)
                assert_close(self.predict("net.onnx", case / "io.h5"), read(case / "io.h5", "expected"), 2e-5)

    def test_names_and_selectors_are_kept(self):
        names = ["jet pt", 'a*/"b', "\N{GREEK CAPITAL LETTER DELTA}R"]
        write("data.h5", names={"jets": names}, jets=self.normal(200, 3), y=self.classes(200, 3))
        self.train("--data data.h5 --x jets --labels 0=light,1=c,2=b")
        model = self.export()
        self.assertEqual(json.loads({p.key: p.value for p in model.metadata_props}["lockstep.variables"]), names)
        self.assertEqual(model.graph.input[0].type.tensor_type.shape.dim[0].dim_param, "events")
        on_two_ranks = self.predict("net.onnx", "data.h5", "--keep y", ranks=2)
        assert_close(on_two_ranks, self.predict("run/best.xml", "data.h5"), 1e-5)
        self.predict("net.onnx", "data.h5")
        with h5py.File("scores.h5") as file:
            self.assertEqual(list(file["scores"].attrs["names"]), ["light", "c", "b"])
        write("other.h5", names={"jets": names[::-1]}, jets=self.normal(9, 3))
        self.refused("predict net.onnx --data other.h5 --out s.h5", "the names differ")
        self.refused("evaluate net.onnx --data data.h5", "has no loss")

    def test_a_mask_is_an_input(self):
        real = self.random.random((120, 5)) < 0.4
        tracks, jets = np.where(real[..., None], self.normal(120, 5, 3), np.float32("nan")), self.normal(120, 2)
        write("data.h5", tracks=tracks, jets=jets, real=real, y=self.classes(120))
        self.train("--data data.h5 --x tracks=tracks --x jets=jets --mask tracks=real", options=f":Layout={SETS}")
        self.assertEqual([port.name for port in self.export().graph.input], ["tracks", "jets", "tracks_mask"])
        expected = self.predict("run/best.xml", "data.h5")
        assert_close(self.predict("net.onnx", "data.h5", "--threads 2"), expected, 1e-5)
        self.run_program("export net.onnx --to c --out net.c")
        assert_close(Library(["net.c"]).infer("net", 120, [tracks, jets, real], [(120, 1)])[0], expected, 1e-5)

    def test_an_autoencoder_gives_each_output(self):
        write("data.h5", x=self.normal(400, 5) + 2 * self.normal(400, 1))
        self.train("--data data.h5 --task autoencoder", options=":Layout=DENSE|2|TANH,DENSE|0|LINEAR:VarTransform=D,N")
        for output in "scores", "reconstruction", "code":
            self.assertEqual(self.export(f"--output {output}").graph.output[0].name, output)
            expected = self.predict("run/best.xml", "data.h5", f"--output {output}", output)
            assert_close(self.predict("net.onnx", "data.h5"), expected, 2e-5, output)

    def test_other_programs_inputs_go_by_name(self):
        nodes = [make_node("Add", ["a", "b.1"], ["sum"]), make_node("ReduceMax", ["sum"], ["top"], axes=[1])]
        save("two.onnx", nodes, {"a": ("n", 3), "b.1": ("n", 3)}, ["sum", "top"])
        a, b, real = self.normal(7, 3), self.normal(7, 3), self.random.random((7, 3)) < 0.5
        write("data.h5", a=a, padded=np.where(real, b, np.nan), real=real)
        total = a + b * real
        found = self.predict("two.onnx", "data.h5", "--x b_1=padded --mask b_1=real")
        assert_close(found, np.column_stack([total, total.max(1)]), 1e-6)

    def test_what_is_not_supported_is_refused_by_node(self):
        write("data.h5", x=self.normal(4, 1, 3))
        for node, words in (
            (make_node("Hardmax", ["x"], ["y"], name="odd_one"), "operator is not supported"),
            (make_node("Relu", ["x"], ["y"], name="odd_one", domain="com.example"), "operator is not supported"),
            (make_node("Relu", ["x"], ["y"], name="odd_one", slope=2), "attribute slope"),
            (make_node("MaxPool", ["x"], ["y", "places"], name="odd_one", kernel_shape=[2]), "output 1"),
            (make_node("Pad", ["x"], ["y"], name="odd_one", mode="reflect"), "mode=reflect"),
        ):
            save("bad.onnx", [node], {"x": ("n", 1, 3)}, ["y"])
            self.refused("predict bad.onnx --data data.h5 --out s.h5", "odd_one", words)
        for command in "predict --whole --data data.h5", "export --to c", "export --to onnx":
            self.refused(f"{command} --out s.c bad.onnx", "odd_one")
        self.assertEqual(sorted(os.listdir()), ["bad.onnx", "data.h5"])

    def test_a_graph_that_mixes_events_needs_whole(self):
        save("mixes.onnx", [make_node("Softmax", ["x"], ["a/b"], axis=0)], {"x": ("n", 3)}, ["a/b"])
        x = self.normal(4, 3)
        assert_close(self.predict_whole("mixes.onnx", {"x": x}, ["a/b"])[0], np.exp(x) / np.exp(x).sum(0), 1e-6)
        self.refused("predict mixes.onnx --data whole.h5 --out s.h5", "--whole")
        write("wide.h5", x=self.normal(4, 5))
        self.refused("predict mixes.onnx --whole --data wide.h5 --out s.h5", "axis 1 of dataset x has size 5")

    def test_nothing_is_replaced_unasked(self):
        model = TMVA_CASES[0] / "model.xml"
        pathlib.Path("net.h").write_text("mine")
        self.refused(f"export {model} --to c --out net.c", "net.h exists")
        self.refused(f"export {model} --to c --out net.h --overwrite", "source file")
        self.refused(f"export {model} --to onnx --out {model} --overwrite", "one of the inputs")
        stateful = model.parents[2] / "tmva_quirks/remember-state/model.xml"
        self.refused(f"export {stateful} --to c --out a.c", "carries its state")
        self.assertEqual((os.listdir(), pathlib.Path("net.h").read_text()), (["net.h"], "mine"))
