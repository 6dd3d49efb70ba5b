"""The recipe for ROOT trees."""

import subprocess
import sys
from pathlib import Path

import awkward as ak
import numpy as np
import uproot
from support import Case

RECIPE = Path(__file__).resolve().parents[2] / "launch" / "from_root.py"


class Recipe(Case):
    def convert(self, *words):
        return subprocess.run([sys.executable, RECIPE, *words], capture_output=True, text=True)

    def test_trees_reach_the_trainer(self):
        a, b, y = self.normal(200), self.normal(200), self.classes(200)
        tracks, counts = self.normal(200, 5), self.classes(200, 6)
        real = np.arange(5) < counts[:, None]
        with uproot.recreate("events.root") as file:
            file.mktree("T", {"a": "f4", "b": "f4", "y": "i4", "d0": "var * float32"})
            file["T"].extend({"a": a, "b": b, "y": y, "d0": ak.unflatten(tracks[real], counts)})
        self.assertIn("--pad", self.convert("events.root:T", "a.h5", "d0").stderr)
        ran = self.convert("events.root:T", "a.h5", "a", "sum=a+b", "y", "d0", "--pad", "3", "--cut", "a > -1")
        self.assertEqual(ran.returncode, 0, ran.stderr)
        kept = a > -1
        self.assert_selects("a.h5 --x a,sum", np.column_stack([a, a + b])[kept], y[kept])
        self.assert_selects("a.h5 --x d0 --mask d0_valid", np.where(real, tracks, 0)[kept, :3], y[kept])
        self.assertEqual(len(self.train("--data a.h5 --x a,sum")), 2)
        self.assertIn("a.h5 exists", self.convert("events.root:T", "a.h5", "a").stderr)
