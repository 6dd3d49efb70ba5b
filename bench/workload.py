"""The nets that the benchmarks train: their layers, cost, synthetic data and booking string."""

import csv
import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

TABLE = Path(__file__).with_name("workloads.tsv")
GATE_COUNT = {"RNN": 1, "LSTM": 4, "GRU": 3}
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Layer:
    """One entry of a layout string. `fields` are its numbers, in the string's order."""

    kind: str
    fields: Shape
    activation: str
    source: Shape

    @property
    def shape(self) -> Shape:
        f = self.fields
        if self.kind == "CONV":
            return (f[0], *self._slide(f[1:3], f[3:5], f[5:7]))
        if self.kind == "MAXPOOL":
            return (self.source[0], *self._slide(f[0:2], f[2:4], (0, 0)))
        if self.kind in GATE_COUNT:
            return (f[2], f[0]) if f[4] else f[:1]
        return {"DENSE": f[:1], "RESHAPE": (math.prod(self.source),), "BNORM": self.source}[self.kind]

    def _slide(self, window: Shape, stride: Shape, padding: Shape) -> list[int]:
        return [(n + 2 * p - w) // s + 1 for n, w, s, p in zip(self.source[1:], window, stride, padding, strict=True)]

    @property
    def multiply_adds(self) -> tuple[int, int]:
        """In one event's forward products: those on the layer's input, and those on its own state."""
        f = self.fields
        if self.kind in GATE_COUNT:
            gate_values = GATE_COUNT[self.kind] * f[0] * f[2]
            return gate_values * f[1], gate_values * f[0]
        if self.kind in ("DENSE", "CONV"):
            return math.prod(self.shape) * self.source[0] * math.prod(f[1:3]), 0
        return 0, 0


@dataclass(frozen=True)
class Workload:
    name: str
    input: str
    classes: int
    batch: int
    layout: str

    @property
    def shape(self) -> Shape:
        return tuple(map(int, self.input.removeprefix("1|1|").split("|")))

    @cached_property
    def layers(self) -> list[Layer]:
        layers: list[Layer] = []
        for entry in self.layout.split(","):
            kind, *words = entry.split("|")
            numbers = tuple(int(word) for word in words if word.isdigit())
            activation = words[-1] if kind in ("DENSE", "CONV") else "LINEAR"
            layers.append(Layer(kind, numbers, activation, layers[-1].shape if layers else self.shape))
        return layers

    @property
    def flops(self) -> int:
        """To train on one event: each product runs three times, less the gradient of the net's own input."""
        return 2 * (3 * sum(sum(layer.multiply_adds) for layer in self.layers) - self.layers[0].multiply_adds[0])

    def epoch_events(self, gigaflops: float) -> int:
        """Whole batches, 4 to 1,000 of them, that cost about so much."""
        return self.batch * int(np.clip(round(gigaflops * 1e9 / (self.flops * self.batch)), 4, 1000))

    def data(self, events: int) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
        """Flat rows from classes that overlap, so that the loss and its gradients do not vanish."""
        random = np.random.default_rng(7)
        width = math.prod(self.shape)
        labels = random.integers(0, self.classes, events, dtype=np.int32)
        rows = random.standard_normal((events, width), dtype=np.float32)
        rows += random.normal(0, width**-0.5, (self.classes, width)).astype(np.float32)[labels]
        return rows, labels

    def options(self, epochs: int, validation: int, architecture: str = "CPU") -> str:
        strategy = f"Optimizer=ADAM,LearningRate=1e-3,BatchSize={self.batch},MaxEpochs={epochs}"
        settings = {
            "InputLayout": self.input,
            "Layout": self.layout,
            "ErrorStrategy": "MUTUALEXCLUSIVE" if self.classes > 2 else "CROSSENTROPY",
            "WeightInitialization": "XAVIERUNIFORM",
            "RandomSeed": 1,
            "ValidationSize": validation,
            "Architecture": architecture,
            "TrainingStrategy": f"{strategy},TestRepetitions=1,ConvergenceSteps={epochs + 1}",
        }
        return ":".join(f"{key}={value}" for key, value in settings.items())


def load(table: Path = TABLE) -> dict[str, Workload]:
    with table.open(newline="") as lines:
        return {
            row["name"]: Workload(row["name"], row["input"], int(row["classes"]), int(row["batch"]), row["layout"])
            for row in csv.DictReader(lines, delimiter="\t")
        }


def median_seconds(run: Callable[[], object], repeats: int = 3) -> float:
    """Of the calls after the first, which warms up and compiles."""
    stamps = []
    for _ in range(repeats + 1):
        run()
        stamps.append(time.perf_counter())
    return float(statistics.median(np.diff(stamps)))
