"""Events stored as public data sets store theirs train like their plain twins."""

import pickle
import zlib

import h5py
import numpy as np
from support import Case, records, write

N = 150
LZF = {"compression": "lzf", "shuffle": True}
FLAVOURS = "--y jets/flavour --labels 0=light,4=c,5=b,15=tau --w jets/weight"


class Layouts(Case):
    def assert_twins(self, flags, **plain):
        write("plain.h5", **plain)
        expected = self.train("--data plain.h5")
        self.assertEqual(self.train(flags), expected)
        np.testing.assert_allclose(self.train(f"{flags} --memory 2K", ranks=3), expected, rtol=2e-5)

    def need_filter(self, number):
        if not h5py.h5z.filter_avail(number):
            self.skipTest(f"h5py finds no plugin for filter {number}")

    def test_one_hot_labels_inside_the_matrix(self):
        x, y = self.normal(N, 6), self.classes(N, 5)
        jets = np.column_stack([x, np.eye(5)[y], np.zeros(N)])
        write("a.h5", {"compression": "gzip", "chunks": (40, 5)}, jets=jets)
        self.assert_twins("--data a.h5 --x jets[:,0:6] --y jets[:,6:11]", x=x, y=y)

    def test_a_field_for_each_class_under_lz4(self):
        self.need_filter(32004)
        x, y = self.normal(N, 2), self.classes(N, 3)
        hot = np.eye(3, dtype="f4")[y].T
        write("a.z", {"compression": 32004}, t=records(m=x[:, 0], d=x[:, 1], g=hot[0], q=hot[1], t=hot[2]))
        self.assert_twins("--data a.z --x t/m,t/d --y t/g,t/q,t/t", x=x, y=y)

    def test_a_pandas_table_under_blosc(self):
        self.need_filter(32001)
        x, y = self.normal(N, 6).round(1), self.classes(N)
        table = records(index=np.arange(N), values_block_0=x, values_block_1=np.column_stack([0 * y, y]).astype("i8"))
        write("a.h5", {"compression": 32001, "compression_opts": (0, 0, 0, 0, 5, 1, 0)}, table__table=table)
        with h5py.File("a.h5", "a") as file:
            file["table/table"].attrs["values_block_1_kind"] = np.bytes_(pickle.dumps(["ttv", "is_signal"], 0))
        x_flag = "--data a.h5 --x table/table/values_block_0[:,:4]"
        self.assert_twins(f"{x_flag} --y table/table/values_block_1[:,1]", x=x[:, :4], y=y)
        self.assert_selects(f"{x_flag} --y table/table/is_signal", x[:, :4], y)

    def write_tagging_files(self):
        y, valid = self.classes(N, 4), self.random.random((N, 10)) < 0.6
        jets = records(
            pt=self.normal(N),
            eta=self.normal(N, dtype="f2"),
            n=self.classes(N, 5).astype("u1"),
            flavour=np.array([0, 4, 5, 15], "i4")[y],
            weight=self.random.uniform(0.2, 2, N).astype("f4"),
        )
        d0, z0 = (np.where(valid, self.normal(N, 10), np.nan).astype(kind) for kind in ("f2", "f4"))
        tracks = records(d0=d0, z0=z0, valid=valid)
        layout = h5py.VirtualLayout((N,), jets.dtype)
        for i, rows in enumerate([slice(0, 40), slice(40, N)]):
            write(f"tag-{i}.h5", LZF, jets=jets[rows], tracks=tracks[rows])
            layout[rows] = h5py.VirtualSource(f"tag-{i}.h5", "jets", jets[rows].shape)
        with h5py.File("virtual.h5", "w") as file:
            file.create_virtual_dataset("jets", layout)
        x = np.column_stack([jets["pt"], jets["eta"], jets["n"]])
        return x, np.nan_to_num(np.stack([d0, z0], -1)), {"y": y, "w": jets["weight"]}

    def test_small_fields_and_mapped_labels_under_lzf(self):
        x, _, rest = self.write_tagging_files()
        self.assert_twins(f"--data tag-?.h5 --x jets/pt,jets/eta,jets/n {FLAVOURS}", x=x, **rest)

    def test_a_virtual_dataset(self):
        x, _, rest = self.write_tagging_files()
        self.assert_twins(f"--data virtual.h5 --x jets/pt,jets/eta,jets/n {FLAVOURS}", x=x, **rest)

    def test_masked_tracks(self):
        _, tracks, rest = self.write_tagging_files()
        flags = f"--data tag-?.h5 --x tracks/d0,tracks/z0 --mask tracks/valid {FLAVOURS}"
        self.assert_twins(flags, x=tracks.reshape(N, 20), **rest)
        shards = self.assert_selects(flags, tracks, **rest)
        self.assertEqual(shards["x_names"][:3], ["d0[0]", "z0[0]", "d0[1]"])
        self.assertEqual(shards["y_names"], ["light", "c", "b", "tau"])
        self.run_program("predict run/best.xml --data shards/*.h5 --x x --mask none --out scores.h5")

    def test_a_file_for_each_class(self):
        x, y = self.normal(N, 5, 4), np.sort(self.classes(N, 3))
        x[:, :, 3] = 1
        for i, name in enumerate("gqt"):
            write(f"{name}.h5", {"compression": "gzip", "chunks": (30, 3, 4)}, Particles=x[y == i].astype("f8"))
        self.assert_twins("--class g=g.h5 --class q=q.h5 --class t=t.h5 --x Particles", x=x.reshape(N, 20), y=y)

    def test_a_dataset_for_each_variable(self):
        x, y, w = self.normal(N, 3), self.classes(N), self.random.uniform(0.5, 1.5, N).astype("f4")
        write("a.h5", j__pt=x[:, 0], j__eta=x[:, 1].astype(">f4"), j__m=x[:, 2:].astype("f8"), l=y > 0, weights=w)
        self.assert_twins("--data a.h5 --x j/pt,j/eta,j/m --y l --w weights", x=x, y=y, w=w)


class Values(Case):
    def test_every_type_in_either_byte_order(self):
        y, columns = self.classes(N), {}
        for kind in ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]:
            values = np.frombuffer(self.random.bytes(N * 11 * int(kind[1])), kind).reshape(N, 11)
            values = 1e30 * self.normal(N, 11, dtype="f8") if kind == "f8" else np.nan_to_num(values)
            columns |= {f"little_{kind}": values.astype(f"<{kind}"), f"big_{kind}": values.astype(f">{kind}")}
        write("a.h5", LZF, y=y, **columns)
        whole = np.hstack([values.astype("f4") for values in columns.values()])
        self.assert_selects(f"a.h5 --x {','.join(columns)}", whole, y)
        self.assert_selects(f"a.h5 --x {','.join(f'{name}[:,0]' for name in columns)}", whole[:, ::11], y)

    def test_every_half_float(self):
        x = np.arange(1 << 16, dtype="u2").view("f2")
        x = x[np.isfinite(x)].reshape(-1, 16)
        write("a.h5", x=x, y=(y := self.classes(len(x))))
        self.assert_selects("a.h5", x, y)

    def test_slices_follow_numpy_under_any_storage(self):
        x, y = self.normal(N, 6, 5), self.classes(N)
        slices = [":,1:4", ":,2", ":,-1,::2", "...,3", ":,::-1,-2:", ":,:99,1:-1", ":,[4,0,-1]", ":,4:0:-3,0", ":, 3:"]
        storages = [
            {},
            {"chunks": (N, 6, 5)},
            {"chunks": (7, 1, 1), "shuffle": True},
            {"chunks": (64, 4, 2), "compression": "gzip", "shuffle": True},
            {"chunks": (16, 2, 5), "compression": "lzf"},
            {"chunks": (50, 4, 3), "fletcher32": True, **LZF},
        ]
        for number, storage in enumerate(storages):
            with h5py.File("a.h5", "w") as file:
                file.create_dataset("x", data=x, **storage)
                file["y"] = y
            for text in slices[number % 3 :: 3]:
                with self.subTest(text=text, storage=storage):
                    self.assert_selects(f"a.h5 --x 'x[{text}]'", eval(f"x[{text}]", {"x": x}), y)

    def test_many_bands_of_shuffled_records(self):
        events = 60_000
        x, y = self.normal(events, 3).round(1), self.classes(events)
        table = records(a=x[:, 0], y=y.astype("u1"), inner=records(b=x[:, 1], c=x[:, 2]))
        write("a.h5", {"chunks": (999,), "compression": "gzip", "shuffle": True}, t=table)
        self.assert_selects("a.h5 --x t/inner/c,a --y t/y", x[:, [2, 0]], y)

    def test_columns_by_name_in_any_stored_order(self):
        x, y = self.normal(N, 3), self.classes(N)
        write("a.h5", names={"x": ["pt", "eta", "m [GeV]"]}, x=x[:50], y=y[:50])
        write("b.h5", names={"x": np.array([b"m [GeV]", b"eta", b"pt"])}, x=x[50:, ::-1], y=y[50:])
        shards = self.assert_selects("""a.h5 b.h5 --x '"m [GeV]", x/pt'""", x[:, [2, 0]], y)
        self.assertEqual(shards["x_names"], ["m [GeV]", "pt"])

    def test_text_fields_beside_the_numbers(self):
        x, y = self.normal(N, 1), self.classes(N)
        table = np.zeros(N, [("sample", h5py.string_dtype()), ("pt", "f4"), ("y", "i4")])
        table["sample"], table["pt"], table["y"] = "ttbar", x[:, 0], y
        write("a.h5", {"compression": "gzip"}, t=table)
        self.assert_selects("a.h5 --x t/pt --y t/y", x, y)
        self.refused("--data a.h5 --x t/sample --y t/y", "t/sample holds text")

    def test_a_virtual_dataset_of_columns(self):
        x, y = self.normal(N, 4), self.classes(N)
        layout = h5py.VirtualLayout(x.shape, "f4")
        for i in (0, 2):
            write(f"part-{i}.h5", x=x[:, i : i + 2])
            layout[:, i : i + 2] = h5py.VirtualSource(f"part-{i}.h5", "x", (N, 2))
        with h5py.File("a.h5", "w") as file:
            file.create_virtual_dataset("x", layout)
            file["y"] = y
        self.assert_selects("a.h5", x, y)

    def test_the_signal_is_the_class_of_that_name(self):
        x = self.normal(N, 2)
        write("s.h5", x=x[:50])
        write("b.h5", x=x[50:])
        self.assert_selects("--class SIGNAL=s.h5 --class qcd=b.h5", x, np.arange(N) < 50)
        self.assert_selects("--class top=s.h5 --class qcd=b.h5", x, np.arange(N) >= 50)

    def test_a_chunk_that_skipped_a_filter(self):
        x, y = self.normal(N, 2), self.classes(N)
        with h5py.File("a.h5", "w") as file:
            stored = file.create_dataset("x", x.shape, "f4", chunks=(75, 2), compression="gzip", shuffle=True)
            stored.id.write_direct_chunk((0, 0), x[:75].tobytes(), filter_mask=3)
            stored.id.write_direct_chunk((75, 0), zlib.compress(x[75:].tobytes()), filter_mask=1)
            file["y"] = y
        self.assert_selects("a.h5", x, y)


class Placement(Case):
    def test_files_memory_and_validation_mode_change_nothing(self):
        events, phases = 1500, "|BatchSize=50,MaxEpochs=2,LearningRate=1e-3,TestRepetitions=1"
        y, w = np.sort(self.classes(events)), self.random.uniform(-0.2, 2, events).astype("f4")
        x = self.normal(events, 3) + 2 * y[:, None].astype("f4")
        write("whole.h5", x=x, y=y, w=w)
        for i, (first, last) in enumerate([(0, 0), (0, 1), (1, 700), (700, 700), (700, events)]):
            write(f"part-{i}.h5", x=x[first:last], y=y[first:last], w=w[first:last])
        options = f"{phases}:IgnoreNegWeightsInTraining"
        expected = self.train("--data whole.h5", options=options)
        self.assertLess(expected[-1][1], 0.2)
        for memory in ("100", "20K", "28K"):
            self.assertEqual(self.train(f"--data part-*.h5 --memory {memory}", options=options), expected)
        for flags in ("--validate-on rank0", "--validate-on rank0 --memory 1K"):
            np.testing.assert_allclose(self.train(f"--data part-*.h5 {flags}", 3, options), expected, rtol=2e-5)

    def test_class_counts_and_weight_sums(self):
        y, w = self.classes(N, 3), self.random.integers(1, 9, N)
        write("a.h5", x=self.normal(N, 2), y=y, w=w)
        write("v.h5", x=self.normal(30, 2), y=self.classes(30, 3))
        self.train("--data a.h5 --validation v.h5", ranks=2)
        for i in range(3):
            self.assertRegex(self.printed, rf"Class{i} +50 +10 +{w[y == i].sum()} ")

    def test_more_files_and_virtual_sources_than_descriptors(self):
        x, y = self.normal(2 * N, 2), self.classes(2 * N)
        layouts = {"x": h5py.VirtualLayout(x.shape, "f4"), "y": h5py.VirtualLayout(y.shape, "i4")}
        for i in range(N):
            rows = slice(2 * i, 2 * i + 2)
            write(f"part-{i:03}.h5", x=x[rows], y=y[rows])
            for name, layout in layouts.items():
                layout[rows] = h5py.VirtualSource(f"part-{i:03}.h5", name, (2, *layout.shape[1:]))
        with h5py.File("virtual.h5", "w") as file:
            for name, layout in layouts.items():
                file.create_virtual_dataset(name, layout)
        write("whole.h5", x=x, y=y)
        expected = self.train("--data whole.h5")
        for files in ("part-*.h5", "virtual.h5"):
            self.assertEqual(self.train(f"--data {files}", before=["prlimit", "--nofile=32"]), expected)
