"""Scores what lockstep exports with ONNX Runtime, and with compiled C, against TMVA's scores or else lockstep's own."""

import numpy as np
import onnx
import onnxruntime
from graphs import NATIVE, TMVA_CASES, GraphCase, Library, assert_close, read
from support import write

TOLERANCE = 2e-5
GRAPHS = [
    *(
        f"DENSE|20|TANH|<tracks,BNORM,REDUCE|{how}|0|@pooled,CONCAT|-1|<pooled|<jets,DENSE|0|LINEAR"
        for how in ("MEAN", "SUM", "SUMSQUARE", "PROD", "MAX")
    ),
    "GRU|6|3|5|0|1|<tracks|@a,DENSE|6|GAUSS|@b,ADD|<a|<b|<a|@sum,STACK|1|<sum|<b,SLICE|2|1|-1,RESHAPE|FLAT|@flat,"
    "CONCAT|0|<flat|<jets,LINEAR",
]


class Runtime(GraphCase):
    def check(self, model, inputs, expected, flags=""):
        self.run_program(f"export {model} --to onnx --out net.onnx --overwrite {flags}")
        onnx.checker.check_model("net.onnx", full_check=True)
        session = onnxruntime.InferenceSession("net.onnx")
        ports = session.get_inputs()
        fed = {
            port.name: x.reshape(len(x), *port.shape[1:]).astype("f4") for port, x in zip(ports, inputs, strict=True)
        }
        assert_close(session.run(None, fed)[0], expected, TOLERANCE, "ONNX Runtime")
        assert_close(session.run(None, {name: x[:1] for name, x in fed.items()})[0], expected[:1], TOLERANCE, "alone")

    def test_tmva_cases(self):
        quirks = [path.parent for path in TMVA_CASES[0].parents[1].glob("tmva_quirks/*/io.h5")]
        for case in TMVA_CASES + [case for case in quirks if case.name != "remember-state"]:
            with self.subTest(case.name):
                self.check(case / "model.xml", [read(case / "io.h5", "x")], read(case / "io.h5", "expected"))

    def test_tmva_cases_as_optimised_c(self):
        for case in TMVA_CASES:
            with self.subTest(case.name):
                self.run_program(f"export {case}/model.xml --to c --out net.c --overwrite")
                x, expected = (np.tile(read(case / "io.h5", name), (4, 1))[:-3] for name in ("x", "expected"))
                assert_close(
                    Library(["net.c"], NATIVE).infer("net", len(x), [x], [expected.shape])[0], expected, TOLERANCE
                )

    def test_sets(self):
        real = self.random.random((200, 5)) < 0.4
        tracks, jets = np.where(real[..., None], self.normal(200, 5, 3), np.float32("nan")), self.normal(200, 2)
        write("data.h5", tracks=tracks, jets=jets, real=real, y=self.classes(200, 3))
        for layout in GRAPHS:
            with self.subTest(layout):
                self.train(
                    "--data data.h5 --x tracks=tracks --x jets=jets --mask tracks=real", options=f":Layout={layout}"
                )
                self.check("run/best.xml", [tracks, jets, real], self.predict("run/best.xml", "data.h5"))

    def test_targets_and_autoencoders(self):
        x = self.normal(2000, 4) + self.normal(2000, 1)
        write("data.h5", x=x, y=np.tanh(x[:, :2]) + x[:, 2:])
        write("few.h5", x=x[:100])
        for task, options, outputs in (
            ("regression", "VarTransform=U", ["scores"]),
            ("regression", "VarTransform=G", ["scores"]),
            ("autoencoder", "VarTransform=P,N:Layout=TANH|2,LINEAR", ["scores", "reconstruction", "code"]),
        ):
            self.train(f"--data data.h5 --task {task}", options=f":{options}")
            for output in outputs:
                with self.subTest(options=options, output=output):
                    flags = f"--output {output}"
                    self.check("run/best.xml", [x[:100]], self.predict("run/best.xml", "few.h5", flags, output), flags)
