"""Generated C, compiled and run."""

import itertools
import pathlib
import subprocess

import numpy as np
import onnx
from graphs import NATIVE, STRICT, TMVA_CASES, GraphCase, Library, assert_close, read, save
from onnx.helper import make_node
from support import write

REDUCTIONS = {
    "ReduceMean": np.mean,
    "ReduceSum": np.sum,
    "ReduceSumSquare": lambda x, **how: np.sum(x * x, **how),
    "ReduceProd": np.prod,
    "ReduceMax": np.max,
}
SHAPES = [(19,), (3, 21), (2, 17, 5), (3, 2, 4, 18)]


class Code(GraphCase):
    def export_axes(self, name, x, other, axes):
        """A graph of Concat and each reduction on each of the axes. Returns what NumPy gives for its outputs."""
        nodes, expected = [], {}
        for axis in axes:
            nodes.append(make_node("Concat", ["x", "other", "x"], [f"joined{axis}"], axis=axis))
            expected[f"joined{axis}"] = np.concatenate([x, other, x], axis)
            for (op, function), keep in itertools.product(REDUCTIONS.items(), (0, 1)):
                signed = axis - keep * x.ndim
                nodes.append(make_node(op, ["x"], [f"{op}{axis}_{keep}"], axes=[signed], keepdims=keep))
                expected[f"{op}{axis}_{keep}"] = np.asarray(function(x.astype("f8"), axis=axis, keepdims=bool(keep)))
        shape = x.shape if 0 in axes else ("events", *x.shape[1:])
        save(f"{name}.onnx", nodes, {"x": shape, "other": shape}, expected, opset=11)
        self.run_program(f"export {name}.onnx --to c --out {name}.c")
        return expected

    def test_concat_and_reductions_on_every_axis(self):
        graphs = {}
        for shape in SHAPES:
            for name, full, axes in (
                ("whole", shape, range(len(shape))),
                ("events", (101, *shape), range(1, len(shape) + 1)),
            ):
                x, other = self.normal(*full), self.normal(*full)
                graphs[f"{name}{len(shape)}"] = x, other, self.export_axes(f"{name}{len(shape)}", x, other, axes)
        whole = [name for name in graphs if name.startswith("whole")]
        for names, compiler in (graphs, ("cc", "-std=c99", "-O0")), (whole, NATIVE):
            library = Library([f"{name}.c" for name in names], compiler)
            for name in names:
                x, other, expected = graphs[name]
                found = library.infer(name, len(x), [x, other], [y.shape for y in expected.values()])
                for ours, (output, theirs) in zip(found, expected.items(), strict=True):
                    assert_close(ours, theirs, 1e-5, f"{name} {output} {compiler}")

    def check_tmva(self, cases, library):
        for name, case in cases.items():
            x, expected = read(case / "io.h5", "x"), read(case / "io.h5", "expected")
            assert_close(library.infer(name, 1, [x], [expected[:1].shape])[0], expected[:1], 2e-5, name)
            x, expected = np.tile(x, (4, 1))[:-3], np.tile(expected, (4, 1))[:-3]
            assert_close(library.infer(name, len(x), [x], [expected.shape])[0], expected, 2e-5, name)

    def test_scores_as_tmva_does(self):
        cases = {case.name.replace("-", "_"): case for case in TMVA_CASES}
        self.assertEqual(len(cases), 31)
        for name, case in cases.items():
            self.run_program(f"export {case}/model.xml --to c --out {name}.c")
        self.check_tmva(cases, Library([f"{name}.c" for name in cases]))
        for name, compiler in {
            "conv_maxpool": NATIVE,
            "lstm_last": ("c++", "-std=c++17", "-O1"),
            "dense_relu_tanh_sigmoid": ("cc", "-O2", "-ffast-math", "-nostartfiles"),
        }.items():
            self.check_tmva({name: cases[name]}, Library([f"{name}.c"], compiler))

    def test_needs_only_libm_and_keeps_no_state(self):
        self.run_program(f"export {TMVA_CASES[0]}/model.xml --to c --out net.c")
        subprocess.run(["cc", "-std=c99", "-O1", "-fno-pic", "-fno-stack-protector", "-c", "net.c"], check=True)
        symbols = [line.split()[-2:] for line in subprocess.check_output(["nm", "net.o"], text=True).splitlines()]
        self.assertEqual([name for kind, name in symbols if kind not in "trU"], ["net_infer", "net_scratch_bytes"])
        self.assertLessEqual({name for kind, name in symbols if kind == "U"}, {"memcpy", "memset"})
        main = '#include "net.h"\nint main() { return net_scratch_bytes() % 64 != 0 || net_output0_size != 1; }\n'
        pathlib.Path("main.cpp").write_text(main)
        subprocess.run(["c++", "-std=c++11", *STRICT, "-no-pie", "main.cpp", "net.o", "-o", "main"], check=True)
        subprocess.run(["./main"], check=True)

    def test_hostile_names_stay_text(self):
        names = [
            "*/\n#error out\n/*",
            "a *??/\n/ b",
            "int",
            "a.b",
            "a_b",
            "end *\\\n/",
            '"\N{GREEK CAPITAL LETTER DELTA}/',
        ]
        nodes = [
            make_node("Sum", names[:-1], ["sum"], name=names[0]),
            make_node("Relu", ["sum"], names[-1:], name=names[1]),
        ]
        save("odd.onnx", nodes, dict.fromkeys(names[:-1], ("events", 2)), names[-1:])
        model = onnx.load("odd.onnx")
        onnx.helper.set_model_props(model, {"lockstep.variables": '["*/ #error", "/*", "\\\\"]'})
        onnx.save(model, "odd.onnx")
        self.run_program("export odd.onnx --to c --out '3 odd*.c'")
        x = self.normal(len(names) - 1, 5, 2)
        library = Library(["3 odd*.h", "3 odd*.c"])
        assert_close(library.infer("net_3_odd_", 5, x, [(5, 2)])[0], np.maximum(x.sum(0), 0), 1e-6)

    def test_a_fixed_batch_takes_any_number_of_events(self):
        weights, x = self.normal(6, 3), self.normal(11, 2, 3)
        nodes = [make_node("Reshape", ["x", "shape"], ["flat"]), make_node("MatMul", ["flat", "weights"], ["y"])]
        save("four.onnx", nodes, {"x": (4, 2, 3)}, ["y"], {"shape": [4, 6], "weights": weights})
        self.run_program("export four.onnx --to c --out four.c")
        expected = x.reshape(11, 6) @ weights
        assert_close(Library(["four.c"]).infer("four", 11, [x], [(11, 3)])[0], expected, 1e-5)
        write("events.h5", x=x)
        assert_close(self.predict("four.onnx", "events.h5"), expected, 1e-5)
