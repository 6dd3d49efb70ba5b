"""From bench/: python -m peers.torch_autoencoder FOLDER eager|compile SEED EPOCHS"""

import sys

import torch
from torch.nn import functional

from peers import autoencoder
from peers.autoencoder import BATCH, CORRUPTION, RATE, WIDTHS


def main(folder: str, mode: str, seed: int, epochs: int) -> None:
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    data = autoencoder.load(folder, torch.from_numpy)
    layers = len(WIDTHS) - 1
    weights = [torch.tensor(matrix, requires_grad=True) for matrix in autoencoder.first_weights(folder)]
    biases = [torch.zeros(width, requires_grad=True) for width in WIDTHS[1:]]
    optimizer = torch.optim.Adam(weights + biases, lr=RATE, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs * len(data[0]) // BATCH)

    def reconstruct(x: torch.Tensor) -> torch.Tensor:
        for n, bias in enumerate(biases):
            x = functional.linear(x, weights[n] if n < len(weights) else weights[layers - 1 - n].T, bias)
            x = x.relu() if n < layers - 1 else x.sigmoid()
        return x

    def batch_loss(x: torch.Tensor) -> torch.Tensor:
        return functional.mse_loss(reconstruct(x * (torch.rand_like(x) >= CORRUPTION)), x)

    forward = torch.compile(batch_loss) if mode == "compile" else batch_loss

    def epoch() -> None:
        for batch in torch.randperm(len(data[0])).split(BATCH):
            forward(data[0].index_select(0, batch)).backward()
            # TMVA's Adam adds its epsilon before correcting the bias, which matters for gradients as small as these.
            optimizer.param_groups[0]["eps"] = 1e-7 / (1 - 0.999 ** (schedule.last_epoch + 1)) ** 0.5
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()

    def errors(x: torch.Tensor) -> torch.Tensor:
        with torch.no_grad():
            return (reconstruct(x) - x).square().mean(1)

    autoencoder.report(epoch, errors, data, epochs)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], *map(int, sys.argv[3:]))
