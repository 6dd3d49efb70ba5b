"""Bad data is refused with its file and its cause."""

import os
from pathlib import Path

import h5py
import numpy as np
from support import Case, records, write

N = 60


class Guards(Case):
    def setUp(self):
        super().setUp()
        self.x, self.y = self.normal(N, 3), self.classes(N)
        write("good.h5", x=self.x, y=self.y)

    def test_values_that_are_not_finite(self):
        self.x[41, 2] = np.nan
        write("bad.h5", x=self.x, y=self.y)
        self.refused("--data good.h5 bad.h5", "bad.h5: row 41, column 2 of x is NaN", ranks=3)
        self.refused("--data bad.h5 --x x[:,1:]", "row 41, column 2 of x")
        write("bad.h5", x=np.full((N, 1), 1e300), y=self.y)
        self.refused("--data bad.h5", "row 0, column 0", "too large for float32")
        write("bad.h5", x=self.x[:, :2], y=self.y, w=self.x[:, 2])
        self.refused("--data bad.h5", "row 41 of w is NaN")
        self.refused("--data bad.h5 --y w --w none", "row 41 of w is NaN")

    def test_files_that_cannot_be_read(self):
        whole = Path("good.h5").read_bytes()
        Path("cut.h5").write_bytes(whole[:-100])
        Path("text.h5").write_text("1,2\n")
        self.refused("--data good.h5 cut.h5", "cut.h5", "truncated")
        self.refused("--data text.h5", "text.h5 is not an HDF5 file")
        self.refused("--data gone.h5", "gone.h5: No such file")
        self.refused("--data gone-*.h5", "no file matches gone-*.h5")
        self.refused("--data .", "is a folder")

    def test_a_damaged_chunk_and_a_missing_filter(self):
        for compression, words in (("gzip", "rows 0 to 59 of x"), ("lzf", "rows 0 to 59 of x"), (32013, "32013 (ZFP)")):
            with h5py.File("bad.h5", "w") as file:
                x = file.create_dataset("x", (N, 3), "f4", compression=compression, allow_unknown_filter=True)
                x.id.write_direct_chunk((0, 0), b"\xff" * 50)
                file["y"] = self.y
            self.refused("--data bad.h5", "bad.h5", words)

    def test_a_shard_of_a_later_format(self):
        self.shard("good.h5")
        with h5py.File("shards/shard-00000.h5", "a") as file:
            file.attrs["lockstep_format"] += 1
        self.refused("--data shards/*.h5", "shard-00000.h5", "in format 2")

    def test_the_same_file_twice(self):
        os.symlink("good.h5", "link.h5")
        self.refused("--data good.h5 g*.h5", "good.h5 is given twice")
        self.refused("--class a=good.h5 --class b=link.h5", "given twice, once as link.h5")
        self.refused("--data good.h5 --validation link.h5", "for training and for validation")

    def test_a_virtual_dataset_beside_its_source(self):
        with h5py.File("good.h5") as source, h5py.File("virtual.h5", "w") as file:
            for name, dataset in source.items():
                layout = h5py.VirtualLayout(dataset.shape, dataset.dtype)
                layout[:] = h5py.VirtualSource(dataset)
                file.create_virtual_dataset(name, layout)
        words = "good.h5 is given twice, once as a source of the virtual dataset in virtual.h5"
        self.refused("--data *.h5", words, ranks=2)
        self.refused("--data virtual.h5 --validation good.h5", words)
        self.refused("--data good.h5 --validation virtual.h5", words)
        self.train("--data virtual.h5")
        self.refused("predict run/best.xml --data virtual.h5 --out good.h5 --overwrite", "one of the inputs")

    def test_shards_that_differ(self):
        for words, datasets in {
            "has the shape 2 for each event, but 3 in good.h5": {"x": self.x[:, :2]},
            "has the type float64, but float32 in good.h5": {"x": self.x.astype("f8")},
            "name 0 is a, but none in good.h5": {"names": {"x": ["a", "b", "c"]}},
            "it has the weights w, but good.h5 has none": {"w": np.ones(N)},
            "x has 60 rows, but y has 59": {"y": self.y[1:]},
        }.items():
            write("bad.h5", **{"x": self.x, "y": self.y, **datasets})
            self.refused("--data good.h5 bad.h5", "bad.h5: ", words)

    def test_inputs_that_overlap_the_answer(self):
        write("a.h5", m=np.column_stack([self.x, self.y]), t=records(pt=self.x[:, 0], y=self.y))
        self.refused("--data a.h5 --x m --y m[:,-1]", "a.h5: --x m overlaps --y in m[3]")
        self.refused("--data a.h5 --x /t/pt --y t/y --w pt", "overlaps --w in t/pt")

    def test_links_to_the_answer(self):
        with h5py.File("a.h5", "w") as file:
            file["group/x"], file["group/y"] = self.x, self.y
            file["hard"], file["folder"], file["soft"] = file["group/y"], file["group"], h5py.SoftLink("/group/y")
            file["far"], file["far_too"] = h5py.ExternalLink("good.h5", "y"), h5py.ExternalLink("./good.h5", "y")
        for link, y in (("hard", "group/y"), ("soft", "hard"), ("folder/y", "group/y"), ("far", "far_too")):
            self.refused(f"--data a.h5 --x group/x,{link} --y {y}", f"--x {link} overlaps --y")
        self.assert_selects("a.h5 --x folder/x --y far", self.x, self.y)

    def test_virtual_datasets_with_holes(self):
        write("short.h5", x=self.x[:10])
        for source, rows, words in (("gone.h5", N, "gone.h5 is missing"), ("good.h5", 2 * N, "no source")):
            layout = h5py.VirtualLayout((rows, 3), "f4")
            layout[:N] = h5py.VirtualSource(source, "x", (N, 3))
            with h5py.File("virtual.h5", "w") as file:
                file.create_virtual_dataset("x", layout)
            self.refused("--data virtual.h5", "virtual.h5", words)
        os.replace("short.h5", "good.h5")
        self.refused("--data virtual.h5", "good.h5 has 10 rows")

    def test_labels(self):
        hot = np.eye(2, dtype="i1")[self.y]
        hot[7] = 1
        for y, flags, words in (
            (np.where(np.arange(N) == 9, 4, 5 * self.y), "--labels 0=u,5=b", "row 9 of y has the label 4"),
            (np.where(np.arange(N) == 9, -1, self.y), "", "row 9 of y has the label -1"),
            (5 * self.y, "", "class 1 (Class1) has no training events"),
            (0 * self.y, "", "a single class"),
            (2.0 * self.y, "", "ambiguous"),
            (hot, "", "row 7 of the labels in y is not one-hot"),
            (self.y << 30, "", "past the limit of 65536 classes"),
            (self.y, "--labels 0=a,0=b", "maps 0 twice"),
            (self.classes(N, 3), "--task binary", "has the label 2"),
        ):
            write("bad.h5", x=self.x, y=y)
            self.refused(f"--data bad.h5 {flags}", words)

    def test_selectors(self):
        write("a.h5", jets=records(pt=self.x[:, 0], eta=self.x[:, 1]), x=self.x, grid=self.normal(N, 2, 2), y=self.y)
        for text, words in {
            "jet/pt": "did you mean jets?",
            "jets/etta": "did you mean eta?",
            "jets": "needs the name of a field: it has pt, eta",
            "x[:,3]": "index 3 is outside an axis of 3",
            "x[:,2:1]": "takes nothing",
            "x[0:2]": "the first axis counts events",
            "x[:,0,0]": "the slice has 3 axes, but the data has 2",
            "x[:,0": "expected ] at the end",
            "x,grid": "cannot be joined",
            "x --mask grid": "does not start with",
        }.items():
            self.refused(f"--data a.h5 --x {text}", words)

    def test_sizes_past_the_limits(self):
        for shape, words in (((2**45, 1), "2^44 events"), ((4, 2**25), "16777216 values"), ((4, 2**40), "1 GiB")):
            with h5py.File("bad.h5", "w") as file:
                file.create_dataset("x", shape, "f4", chunks=(1, 1))
            self.refused("--data bad.h5", words)

    def test_weights_that_cannot_be_normalised(self):
        write("bad.h5", x=self.x, y=self.y, w=1.0 - 2 * self.y)
        self.refused("--data bad.h5", "weights of Signal sum to -")

    def test_scratch_that_cannot_be_written(self):
        self.refused("--data good.h5 --memory 100 --scratch gone", "scratch folder gone", "--scratch")
