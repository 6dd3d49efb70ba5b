"""Prints PyTorch's training events a second. From bench/: python -m peers.torch_cpu TABLE NAME eager|compile|autocast

Under torchrun, the ranks divide each batch and train with DistributedDataParallel.
"""

import os
import sys
from contextlib import nullcontext
from pathlib import Path

import torch
import workload

from peers import torch_net


def main(table: str, name: str, mode: str) -> None:
    job = workload.load(Path(table))[name]
    rank, ranks = int(os.getenv("RANK", "0")), int(os.getenv("WORLD_SIZE", "1"))
    torch.set_flush_denormal(True)
    events = job.epoch_events(4)
    inputs, labels = torch_net.tensors(job, events)
    net, loss_function = torch_net.build(job), torch_net.loss_function(job)
    if ranks > 1:
        torch.distributed.init_process_group("gloo")
        net = torch.nn.parallel.DistributedDataParallel(net, static_graph=True, gradient_as_bucket_view=True)
    optimizer = torch_net.optimizer(job, net)

    def batch_loss(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cpu", torch.bfloat16) if mode == "autocast" else nullcontext():
            loss: torch.Tensor = loss_function(net(x), y)
        return loss

    forward = torch.compile(batch_loss) if mode == "compile" else batch_loss

    def epoch() -> None:
        for batch in torch.randperm(events).split(job.batch):
            mine = batch.tensor_split(ranks)[rank]
            forward(inputs[mine], labels[mine]).backward()
            optimizer.step()
            optimizer.zero_grad()

    seconds = workload.median_seconds(epoch)
    if rank == 0:
        print(round(events / seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
