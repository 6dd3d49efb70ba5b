"""Builds ONNX files, and runs them through `predict` and as compiled C."""

import ctypes
import pathlib
import subprocess

import h5py
import numpy as np
import onnx
from onnx import helper, numpy_helper
from support import Case, write

TMVA_CASES = sorted(path.parent for path in pathlib.Path(__file__).resolve().parents[1].glob("io/tmva_cases/*/io.h5"))
NATIVE = ("cc", "-std=c99", "-O2", "-march=native")
STRICT = ["-pedantic", "-Wall", "-Wextra", "-Werror"]


def save(path, nodes, inputs, outputs, constants=None, opset=13):
    """`inputs` gives each name's shape, in which a text is a free size."""
    graph = helper.make_graph(
        nodes,
        "graph",
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape) for name, shape in inputs.items()],
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(np.asarray(values), name) for name, values in (constants or {}).items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)]), path)


def read(path, name):
    with h5py.File(path) as file:
        return file[name][()]


def assert_close(found, expected, tolerance, what=""):
    """Relative to the value, where that is above 1."""
    assert found.shape == expected.shape, f"{what}: shape {found.shape}, expected {expected.shape}"
    np.testing.assert_array_less(np.abs(found - expected) / np.maximum(1, np.abs(expected)), tolerance, what)


class Library:
    """Generated sources, compiled as one file."""

    def __init__(self, sources, compiler=("cc", "-std=c99", "-O0", "-DLOCKSTEP_PLAIN_C")):
        name = f"all{len(list(pathlib.Path().glob('all*.c')))}"
        pathlib.Path(f"{name}.c").write_text("".join(f'#include "{source}"\n' for source in sources))
        subprocess.run([*compiler, *STRICT, "-fPIC", "-shared", f"{name}.c", "-o", f"{name}.so", "-lm"], check=True)
        self.library = ctypes.CDLL(pathlib.Path(f"{name}.so").resolve())

    def infer(self, name, events, inputs, shapes):
        """The scratch starts as NaN. Fails on a write past its end, or past an output's."""
        scratch_bytes = self.library[f"{name}_scratch_bytes"]
        scratch_bytes.restype = ctypes.c_size_t
        sizes = [*(int(np.prod(shape)) for shape in shapes), scratch_bytes() // 4]
        rooms = [np.full(size + 80, np.nan, np.float32) for size in sizes]
        rooms = [room[-room.ctypes.data % 64 // 4 :] for room in rooms]
        for room, size in zip(rooms, sizes, strict=True):
            room[size:] = 7
        arrays = [np.ascontiguousarray(x, np.float32) for x in inputs] + rooms
        self.library[f"{name}_infer"](ctypes.c_size_t(events), *(ctypes.c_void_p(x.ctypes.data) for x in arrays))
        for room, size in zip(rooms, sizes, strict=True):
            assert (room[size:] == 7).all(), f"{name} wrote out of bounds"
        return [room[:size].reshape(shape) for room, size, shape in zip(rooms[:-1], sizes[:-1], shapes, strict=True)]


class GraphCase(Case):
    def predict(self, model, data, flags="", name="scores", **how):
        self.run_program(f"predict {model} --data {data} --out scores.h5 --overwrite {flags}", **how)
        return read("scores.h5", name)

    def predict_whole(self, model, inputs, outputs):
        write("whole.h5", **inputs)
        self.run_program(f"predict {model} --whole --data whole.h5 --out outputs.h5 --overwrite")
        return [read("outputs.h5", name) for name in outputs]
