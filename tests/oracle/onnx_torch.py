"""Nets that PyTorch exports, by both of its exporters, score as they do in PyTorch."""

import itertools

import torch
import workload
from graphs import GraphCase, Library, assert_close
from peers import torch_net
from support import write
from torch import nn

EVENTS = 29


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.each = nn.Sequential(nn.Linear(4, 12), nn.GELU(), nn.LayerNorm(12), nn.Linear(12, 12), nn.LeakyReLU())
        self.both_ways = nn.LSTM(4, 5, num_layers=2, bidirectional=True, batch_first=True)
        self.last = nn.Sequential(nn.Linear(72, 9), nn.SiLU(), nn.Dropout(), nn.Linear(9, 3), nn.Softmax(1))

    def forward(self, tracks, real):
        rows = self.each(tracks) * real.unsqueeze(2)
        pooled = [rows.sum(1), rows.mean(1), rows.amax(1), rows.square().sum(1), (1 + rows).prod(1)]
        return self.last(
            torch.cat([torch.stack(pooled, 2).flatten(1), self.both_ways(tracks)[0][:, -1], real[:, 1:3]], 1)
        )


class Torch(GraphCase):
    def check(self, net, inputs, dynamo, free, as_c):
        names = [f"x{i}" if i or len(inputs) > 1 else "x" for i in range(len(inputs))]
        for module in net.modules():
            if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
                module.running_mean.normal_()
                module.running_var.uniform_(0.5, 2)
        net.eval()
        axes = (
            {"dynamic_shapes": [{0: "n"}] * len(names)} if dynamo else {"dynamic_axes": dict.fromkeys(names, {0: "n"})}
        )
        example = tuple(x[: 3 if free else 1] for x in inputs)
        torch.onnx.export(
            net, example, "net.onnx", input_names=names, dynamo=dynamo, verbose=False, **(axes if free else {})
        )
        write("data.h5", **{name: x.numpy() for name, x in zip(names, inputs, strict=True)})
        expected = net(*inputs).detach().numpy()
        assert_close(self.predict("net.onnx", "data.h5"), expected, 2e-5, "predict")
        if as_c:
            self.run_program("export net.onnx --to c --out net.c --overwrite")
            assert_close(Library(["net.c"]).infer("net", EVENTS, inputs, [expected.shape])[0], expected, 2e-5, "C")

    def test_the_benchmarks_nets(self):
        for job, dynamo in itertools.product(workload.load().values(), (False, True)):
            with self.subTest(job.name, dynamo=dynamo):
                inputs = torch_net.tensors(job, EVENTS)[:1]
                free = not (dynamo and job.layers[0].kind in workload.GATE_COUNT)  # on which that exporter fails
                self.check(torch_net.build(job), inputs, dynamo, free, as_c=job.name in ("cnn-calo", "lstm"))

    def test_a_tagger_of_sets(self):
        inputs = torch.randn(EVENTS, 6, 4), (torch.rand(EVENTS, 6) < 0.7).float()
        for dynamo, free in itertools.product((False, True), repeat=2):
            with self.subTest(dynamo=dynamo, free=free):
                self.check(Tagger(), inputs, dynamo, free, as_c=True)
