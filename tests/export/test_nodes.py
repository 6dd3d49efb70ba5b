"""ONNX's own test cases, from where Debian's libonnx-testdata installs them."""

import os
import pathlib
import re

import numpy as np
import onnx
from graphs import GraphCase
from onnx import numpy_helper

CASES = pathlib.Path(os.environ.get("ONNX_TEST_DATA", "/usr/share/libonnx-testdata/data"), "node")
NAMED = r"test_(concat|reduce_(mean|sum|prod|max)|gemm|conv|basic_conv)_"


class Nodes(GraphCase):
    def check(self, case):
        graph = onnx.load(case / "model.onnx").graph
        inputs, outputs = (
            {
                port.name: numpy_helper.to_array(onnx.load_tensor(case / f"test_data_set_0/{kind}_{i}.pb"))
                for i, port in enumerate(ports)
            }
            for kind, ports in (("input", graph.input), ("output", graph.output))
        )
        results = self.predict_whole(case / "model.onnx", inputs, outputs)
        for found, expected in zip(results, outputs.values(), strict=True):
            self.assertEqual(found.shape, expected.shape)
            np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)

    def test_concat_reductions_gemm_and_conv(self):
        cases = [case for case in sorted(CASES.iterdir()) if re.match(NAMED, case.name)]
        self.assertGreaterEqual(len(cases), 71)
        for case in cases:
            with self.subTest(case.name):
                self.check(case)
