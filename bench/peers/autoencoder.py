"""The net of bench/autoencoder.py, and the loop over epochs that its peers share."""

import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

WIDTHS = (784, 256, 32, 256, 784)  # RELU between them, and a sigmoid at the end
BATCH, RATE, CORRUPTION = 128, 1e-3, 0.2  # the rate falls along a cosine, so that the last epoch settles


class Result(NamedTuple):
    rate: float  # training events a second, with each epoch's validation
    scores: list[float]  # of the test images, from the epoch that validated best


def load(folder: str, convert: Callable[[Any], Any]) -> list[Any]:
    return [convert(np.load(Path(folder, f"{name}.npy"))) for name in ("train", "held", "test")]


def first_weights(folder: str) -> list[Any]:
    """Each is outputs x inputs. A tied net has only the encoder's."""
    return list(np.load(Path(folder, "weights.npz")).values())


def report(epoch: Callable[[], object], errors: Callable[[Any], Any], data: list[Any], epochs: int) -> None:
    """Trains, and prints a Result. The first epoch warms up and compiles."""
    train, held, test = data
    seconds, outcomes = [], []
    for _ in range(epochs):
        began = time.perf_counter()
        epoch()
        loss = float(errors(held).mean())
        seconds.append(time.perf_counter() - began)
        outcomes.append((loss, errors(test).tolist()))
    print(json.dumps(Result(len(train) / statistics.median(seconds[1:]), min(outcomes)[1])))
