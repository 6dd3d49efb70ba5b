"""A workload as a PyTorch module. It takes events in the workload's shape."""

from collections.abc import Callable

import torch
from torch import nn
from workload import GATE_COUNT, Layer, Workload


class Elementwise(nn.Module):
    def __init__(self, function: Callable[[torch.Tensor], torch.Tensor]) -> None:
        super().__init__()
        self.forward = function


ACTIVATION: dict[str, Callable[[], nn.Module]] = {
    "FTANH": nn.Tanh,
    "GAUSS": lambda: Elementwise(lambda z: torch.exp(-z * z)),
    "SYMMRELU": lambda: Elementwise(torch.abs),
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


class DeepSet(nn.Module):
    """Takes rows whose last column is the mask. Compilers and GPUs need fixed shapes; other code skips padding."""

    def __init__(self, each_row: nn.Module) -> None:
        super().__init__()
        self.each_row = each_row

    def forward(self, events: torch.Tensor) -> torch.Tensor:
        rows, mask = events[..., :-1], events[..., -1:]
        if torch.compiler.is_compiling() or events.is_cuda:
            masked: torch.Tensor = self.each_row(rows) * mask
            return masked.sum(1)
        event, slot = mask[..., 0].nonzero(as_tuple=True)
        real = self.each_row(rows[event, slot])
        return torch.zeros(len(events), real.shape[1], dtype=real.dtype).index_add(0, event, real)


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
    return nn.Linear(layer.source[-1], f[0]) if layer.kind == "DENSE" else nn.Flatten()


def build(workload: Workload) -> nn.Module:
    net = nn.Sequential()
    for layer in workload.layers:
        if workload.dropout and layer is workload.layers[-1]:
            net.append(nn.Dropout(workload.dropout))
        net = nn.Sequential(DeepSet(net)) if layer.kind == "REDUCE" else net.append(module_for(layer))
        if layer.activation != "LINEAR":
            net.append(ACTIVATION[layer.activation]())
    return net.to(memory_format=torch.channels_last)


def tensors(workload: Workload, events: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Inputs, and labels in the form that `loss_function` takes."""
    rows, labels = map(torch.from_numpy, workload.data(events))
    rows = rows.reshape(events, *workload.shape)
    if workload.padded:
        rows = torch.cat([rows, torch.from_numpy(workload.mask(events)).unsqueeze(2)], 2)
    return rows, labels.long() if workload.classes > 2 else labels.float().unsqueeze(1)


def optimizer(workload: Workload, net: nn.Module) -> torch.optim.Optimizer:
    kinds = {"ADAM": "Adam", "SGD": "SGD", "ADAGRAD": "Adagrad", "RMSPROP": "RMSprop", "ADADELTA": "Adadelta"}
    settings = {"fused" if workload.optimizer in ("ADAM", "SGD", "ADAGRAD") else "foreach": True, "lr": 1e-3}
    if workload.optimizer in ("SGD", "RMSPROP"):
        settings["momentum"] = 0.3
    return getattr(torch.optim, kinds[workload.optimizer])(net.parameters(), weight_decay=2 * workload.l2, **settings)


def loss_function(workload: Workload) -> nn.Module:
    return nn.CrossEntropyLoss() if workload.classes > 2 else nn.BCEWithLogitsLoss()
