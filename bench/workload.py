"""The nets that the benchmarks train: their layers, cost, synthetic data and booking string."""

import csv
import math
import statistics
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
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
        if self.kind == "REDUCE":
            return self.source[1:]
        shapes = {"DENSE": self.source[:-1] + f[:1], "RESHAPE": (math.prod(self.source),), "BNORM": self.source}
        return shapes[self.kind]

    def _slide(self, window: Shape, stride: Shape, padding: Shape) -> list[int]:
        return [(n + 2 * p - w) // s + 1 for n, w, s, p in zip(self.source[1:], window, stride, padding, strict=True)]

    @property
    def multiply_adds(self) -> tuple[int, int]:
        """In one event's forward products: those on the layer's input, and those on its own state."""
        f = self.fields
        if self.kind in GATE_COUNT:
            gate_values = GATE_COUNT[self.kind] * f[0] * f[2]
            return gate_values * f[1], gate_values * f[0]
        if self.kind == "DENSE":
            return math.prod(self.shape) * self.source[-1], 0
        if self.kind == "CONV":
            return math.prod(self.shape) * self.source[0] * math.prod(f[1:3]), 0
        return 0, 0


@dataclass(frozen=True)
class Workload:
    name: str
    input: str
    classes: int
    batch: int
    layout: str
    optimizer: str = "ADAM"
    dropout: float = 0  # on the input of the last layer
    l2: float = 0
    transform: str = "None"

    @property
    def padded(self) -> bool:
        """Whether an event is a set of rows, to be summed, of which some are padding."""
        return "REDUCE" in self.layout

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
        real = [(1 + 1 / self.shape[0]) / 2 if self.padded and len(layer.source) > 1 else 1 for layer in self.layers]
        forward = sum(share * sum(layer.multiply_adds) for share, layer in zip(real, self.layers, strict=True))
        return round(2 * (3 * forward - real[0] * self.layers[0].multiply_adds[0]))

    def epoch_events(self, gigaflops: float) -> int:
        """Whole batches, 4 to 1,000 of them, that cost about so much. Moving a value costs as much as 50 operations."""
        cost = max(self.flops, 50 * sum(math.prod(layer.source) for layer in self.layers))
        return self.batch * int(np.clip(round(gigaflops * 1e9 / (cost * self.batch)), 4, 1000))

    def data(self, events: int) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
        """Flat rows from classes that overlap, so that the loss and its gradients do not vanish."""
        random = np.random.default_rng(7)
        width = math.prod(self.shape)
        labels = random.integers(0, self.classes, events, dtype=np.int32)
        rows = random.standard_normal((events, width), dtype=np.float32)
        rows += random.normal(0, width**-0.5, (self.classes, width)).astype(np.float32)[labels]
        return rows, labels

    def mask(self, events: int) -> NDArray[np.bool_]:
        """From one real row to all, evenly."""
        slots = self.shape[0]
        return np.arange(slots) < np.random.default_rng(8).integers(1, slots + 1, (events, 1))

    def options(self, epochs: int, validation: int, architecture: str = "CPU") -> str:
        strategy = f"Optimizer={self.optimizer},LearningRate=1e-3,BatchSize={self.batch},MaxEpochs={epochs}"
        if self.dropout:
            strategy += f",DropConfig={'0+' * (len(self.layers) - 1)}{self.dropout}"
        if self.l2:
            strategy += f",Regularization=L2,WeightDecay={self.l2}"
        settings = {
            "InputLayout": self.input,
            "Layout": self.layout,
            "ErrorStrategy": "MUTUALEXCLUSIVE" if self.classes > 2 else "CROSSENTROPY",
            "WeightInitialization": "XAVIERUNIFORM",
            "VarTransform": self.transform,
            "RandomSeed": 1,
            "ValidationSize": validation,
            "Architecture": architecture,
            "TrainingStrategy": f"{strategy},TestRepetitions=1,ConvergenceSteps={epochs + 1}",
        }
        if self.padded:
            del settings["InputLayout"]
        return ":".join(f"{key}={value}" for key, value in settings.items())


def load(table: Path = TABLE) -> dict[str, Workload]:
    numbers = {"classes": int, "batch": int, "dropout": float, "l2": float}
    with table.open(newline="") as lines:
        return {
            row["name"]: Workload(**{key: numbers.get(key, str)(text) for key, text in row.items()})
            for row in csv.DictReader(lines, delimiter="\t")
        }


def save(table: Path, workloads: list[Workload]) -> None:
    with table.open("w", newline="") as lines:
        writer = csv.DictWriter(lines, [field.name for field in fields(Workload)], delimiter="\t")
        writer.writeheader()
        writer.writerows(map(asdict, workloads))


def median_seconds(run: Callable[[], object], repeats: int = 3) -> float:
    """Of the calls after the first, which warms up and compiles."""
    stamps = []
    for _ in range(repeats + 1):
        run()
        stamps.append(time.perf_counter())
    return float(statistics.median(np.diff(stamps)))
