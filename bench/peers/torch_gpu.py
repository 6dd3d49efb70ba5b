"""PyTorch's training events a second on a GPU, with the data on the device and fused Adam."""

from collections.abc import Callable

import torch
import workload

from peers import torch_net

SECONDS_TIMED = 0.1


def use_precision(precision: str) -> None:
    """cuDNN would take TF32 unasked."""
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = precision != "FP32"
    torch.backends.cudnn.benchmark = True


def step_seconds(step: Callable[[], object], device: str) -> float:
    def run(count: int) -> None:
        for _ in range(count):
            step()
        torch.empty(1, device=device).cpu()

    count = max(2, round(SECONDS_TIMED / (workload.median_seconds(lambda: run(3), 1) / 3)))
    return workload.median_seconds(lambda: run(count)) / count


def graphed(step: Callable[[], None]) -> Callable[[], None]:
    side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step()
    torch.cuda.current_stream().wait_stream(side)
    with torch.cuda.graph(graph):
        step()
    replay: Callable[[], None] = graph.replay
    return replay


def rate(job: workload.Workload, precision: str, graphs: bool, layout: torch.memory_format, device: str) -> float:
    """Every step gathers the same shuffled batch, which spares PyTorch the cost of moving through an epoch."""
    inputs, labels = (values.to(device) for values in torch_net.tensors(job, 2 * job.batch))
    picks = torch.randperm(len(inputs), device=device)[: job.batch]
    net, loss_function = torch_net.build(job).to(device, memory_format=layout), torch_net.loss_function(job)
    adam = torch.optim.Adam(net.parameters(), lr=1e-3, fused=True, capturable=graphs)

    def step() -> None:
        adam.zero_grad()
        with torch.autocast(device, torch.bfloat16, enabled=precision == "BF16", cache_enabled=False):
            loss = loss_function(net(inputs[picks]), labels[picks])
        loss.backward()
        adam.step()

    return job.batch / step_seconds(graphed(step) if graphs else step, device)


def best_rate(job: workload.Workload, precision: str, graphs: bool, device: str) -> float:
    use_precision(precision)
    layouts = [torch.contiguous_format, torch.channels_last] if "CONV" in job.layout else [torch.contiguous_format]
    return max(rate(job, precision, graphs, layout, device) for layout in layouts)
