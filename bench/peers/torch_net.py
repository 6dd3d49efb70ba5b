"""A workload as a PyTorch module. It takes events in the workload's shape."""

from collections.abc import Callable

import torch
from torch import nn
from workload import GATE_COUNT, Layer, Workload

ACTIVATION: dict[str, Callable[[], nn.Module]] = {
    "RELU": nn.ReLU,
    "SIGMOID": nn.Sigmoid,
    "SOFTSIGN": nn.Softsign,
    "TANH": nn.Tanh,
}


class Sequence(nn.Module):
    """A recurrent layer that gives all its states, or the last."""

    def __init__(self, layer: Layer) -> None:
        super().__init__()
        self.recurrence = getattr(nn, layer.kind)(layer.source[1], layer.shape[-1], batch_first=True)
        self.steps = slice(None) if len(layer.shape) == 2 else -1

    def forward(self, events: torch.Tensor) -> torch.Tensor:
        states: torch.Tensor = self.recurrence(events)[0]
        return states[:, self.steps]


def module_for(layer: Layer) -> nn.Module:
    f, width = layer.fields, layer.source[0]
    if layer.kind in GATE_COUNT:
        return Sequence(layer)
    if layer.kind == "CONV":
        return nn.Conv2d(width, f[0], (f[1], f[2]), stride=(f[3], f[4]), padding=(f[5], f[6]))
    if layer.kind == "MAXPOOL":
        return nn.MaxPool2d((f[0], f[1]), stride=(f[2], f[3]))
    if layer.kind == "BNORM":
        return nn.BatchNorm1d(width) if len(layer.source) == 1 else nn.BatchNorm2d(width)
    return nn.Linear(width, f[0]) if layer.kind == "DENSE" else nn.Flatten()


def build(workload: Workload) -> nn.Module:
    net = nn.Sequential()
    for layer in workload.layers:
        net.append(module_for(layer))
        if layer.activation != "LINEAR":
            net.append(ACTIVATION[layer.activation]())
    return net.to(memory_format=torch.channels_last)


def tensors(workload: Workload, events: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Inputs, and labels in the form that `loss_function` takes."""
    rows, labels = map(torch.from_numpy, workload.data(events))
    return rows.reshape(events, *workload.shape), labels.long() if workload.classes > 2 else labels.float().unsqueeze(1)


def loss_function(workload: Workload) -> nn.Module:
    return nn.CrossEntropyLoss() if workload.classes > 2 else nn.BCEWithLogitsLoss()
