"""shard, from tables as people save them and from arrays."""

import gzip
import os
import struct
from pathlib import Path

import numpy as np
from support import Case, records, write

N = 40


class Tables(Case):
    def setUp(self):
        super().setUp()
        self.x, self.y = self.normal(N, 2, dtype="f8").round(4), self.classes(N)
        self.body = "".join(f"{y},{a},{b}\n" for y, (a, b) in zip(self.y, self.x, strict=True))
        self.clean = "label,pt,eta\n" + self.body

    def save(self, text):
        Path("t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())

    def test_each_way_of_saving_gives_the_same_bytes(self):
        self.save(self.clean)
        self.assertEqual(self.assert_selects("t.csv", self.x, self.y)["x_names"], ["pt", "eta"])
        expected, clean = Path("shards/shard-00000.h5").read_bytes(), self.clean
        numbered = [f"{i - 1 if i else ''},{line}" for i, line in enumerate(clean.splitlines(True))]
        for name, text in {
            "semicolons": clean.replace(",", ";"),
            "decimal commas": clean.replace(",", ";").replace(".", ","),
            "tabs": clean.replace(",", "\t"),
            "blanks": clean.replace(",", "   "),
            "blanks after commas": clean.replace(",", ", "),
            "CRLF and a mark": "\ufeff" + clean.replace("\n", "\r\n"),
            "CR": clean.replace("\n", "\r"),
            "gzip": gzip.compress(clean.encode()),
            "empty rows": "\n" + clean.replace("\n", "\n,,\n\n"),
            "no last break": clean.rstrip(),
            "trailing commas": clean.replace("\n", ",\n"),
            "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in clean.splitlines()),
            "a title": "Run 2 sample,,\n\n" + clean,
            "NumPy's header": "# " + clean + "# the end\n",
            "an index": "".join(numbered),
            "float labels": clean.replace("\n1,", "\n1.0e+00,"),
            "booleans": clean.replace("\n1,", "\nTrue,").replace("\n0,", "\nFALSE,"),
        }.items():
            with self.subTest(name):
                self.save(text)
                self.shard("t.csv")
                self.assertEqual(Path("shards/shard-00000.h5").read_bytes(), expected)

    def test_no_header(self):
        self.save(self.body)
        self.assert_selects("t.csv --y 0", self.x, self.y)
        self.assert_selects("t.csv --y [:,0] --x 1:2 --w -1", self.x[:, :1], self.y, self.x[:, 1])
        self.assert_selects("t.csv --y 1:", self.y[:, None], self.x)
        self.refused("shard t.csv --out other", "--y 0")

    def test_text_labels_and_unused_text(self):
        self.save("id,pt,Label\n" + "".join(f'"a,\n{i}",{self.x[i, 0]},{"bs"[self.y[i]]}\n' for i in range(N)))
        shards = self.assert_selects("t.csv --x pt --labels s=signal,b=qcd", self.x[:, :1], self.y)
        self.assertEqual(shards["y_names"], ["qcd", "signal"])
        self.refused("shard t.csv --x pt --out other", "--labels")

    def test_bad_and_ambiguous_tables(self):
        for text, words in {
            "y,a\r\n1,2\r\n\r\n0,x\r\n": 'row 1, column 1 (line 4, a): "x" is not a number',
            "y,a,b\n1,,2\n": "is empty",
            "y,a,remark\n1,2,checked\n": "list the inputs with --x",
            "y,a\n1,nan\n": "is NaN",
            "y,a\n1,2\n#N/A,3\n": "#N/A",
            "y,a,b\n1,2,3\n0,2\n": "has 2 columns, but the table has 3",
            "y,a\n1,2\n0,2,3\n": "has 3 columns",
            'y,a\n1,2\n0,"3\n': "never closed",
            'y,a\n1,"' + "3" * 2**21: "past the limit of 1 MiB",
            "y;a\n1;1,234\n0;12,500\n": "decimals or thousands",
            "y;a\n1;1,5\n0;1.234\n": "one decimal mark",
            "0,1,2\n1,5,6\n": "--header yes or --header no",
            "y,a,weight\n1,2,3\n": "--w weight",
            "y,a\n0,1\n5,2\n": "no event has 1",
            "y,a\n": "has no events",
            "": "no table",
            "y,a\n1,2\n".encode("utf-16"): "UTF-16",
            gzip.compress(self.clean.encode())[:-20]: "truncated",
        }.items():
            with self.subTest(words):
                self.save(text)
                self.refused("shard t.csv --out shards", words)
                self.assertEqual(os.listdir("shards"), [])
        self.save(self.clean)
        self.refused("shard t.csv --x 0:2 --out shards", "t.csv", "overlaps --y in column 0")
        self.refused("shard t.csv --y lable --out shards", "did you mean label?")


class Arrays(Case):
    def test_npy(self):
        x, y, w = self.normal(N, 3, 2, dtype=">f8"), self.classes(N, 3), self.normal(N)
        for name, values in {"X_train": np.asfortranarray(x), "y_train": y, "w_train": w, "a": x, "b": y}.items():
            np.save(name, values)
        self.assert_selects("*_train.npy", x, y, w)
        self.assert_selects("a.npy b.npy", x, y)
        self.assert_selects("b.npy a.npy", x, y)
        np.save("table", np.column_stack([w, y]))
        self.assert_selects("table.npy --x [:,:1] --y [:,1] --task multiclass", w[:, None], y)
        np.save("fields", records(pt=w, good=y > 0))
        self.assert_selects("fields.npy --x pt --y good", w[:, None], y > 0)
        np.save("b", y[1:])
        self.refused("shard a.npy b.npy --out other", "a.npy", "b.npy", "lengths differ")
        Path("a.npy").write_bytes(Path("a.npy").read_bytes()[:-1])
        self.refused("shard a.npy b.npy --out other", "a.npy: it is truncated")

    def test_idx(self):
        x, y = self.random.integers(0, 256, (N, 4, 3), dtype="u1"), self.classes(N, 10).astype("u1")
        for name, values in {"t-images-idx3-ubyte.gz": x, "t-labels-idx1-ubyte.gz": y}.items():
            header = struct.pack(f">HBB{values.ndim}I", 0, 8, values.ndim, *values.shape)
            Path(name).write_bytes(gzip.compress(header + values.tobytes()))
        self.assert_selects("t-*", x, y)

    def test_the_shuffle_mixes_and_ignores_memory(self):
        events = 20_000
        x, y = np.arange(events, dtype="f4")[:, None], np.arange(events) // (events // 2)
        write("a.h5", x=x, y=y)
        order = self.assert_selects("a.h5 --shards 7", x, y)["x"][:, 0]
        self.assertEqual(len(os.listdir("shards")), 7)
        for a, b in ((order, x[:, 0]), (order[1:], order[:-1])):
            self.assertLess(abs(np.corrcoef(a, b)[0, 1]), 0.04)
        np.testing.assert_array_equal(self.shard("a.h5 --shards 2 --memory 20K")["x"][:, 0], order)
        self.assertEqual(sorted(os.listdir("shards")), ["shard-00000.h5", "shard-00001.h5"])
        self.assertLess(np.mean(self.shard("a.h5 --seed 2")["x"][:, 0] == order), 0.01)
        self.refused("shard a.h5 --out shards", "--overwrite")
