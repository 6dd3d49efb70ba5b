"""Training events a second of lockstep and of each peer, each in a process of its own on the first few cores."""

import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import h5py
import workload
from workload import Workload

BENCH = Path(__file__).resolve().parent
LOCKSTEP = Path(os.environ.get("LOCKSTEP", BENCH.parent / "build/lockstep")).resolve()
PEERS = Path(os.environ.get("LOCKSTEP_PEERS", Path.home() / ".cache/lockstep-peers"))
# Each is an environment and a module of peers/, and the mode that it takes.
MODES = {
    "tmva": ("root", "tmva_cpu", ""),
    "torch": ("torch", "torch_cpu", "eager"),
    "torch.compile": ("torch", "torch_cpu", "compile"),
    "torch.ddp": ("torch", "torch_cpu", "eager"),
    "torch.autocast": ("torch", "torch_cpu", "autocast"),
    "jax": ("jax", "jax_cpu", "step"),
    "jax.scan": ("jax", "jax_cpu", "scan"),
}


def pinned(command: Sequence[object], cores: int, threads: int = 1) -> str:
    """Runs in an empty folder. OpenBLAS is left to find the processor's kind itself."""
    settings = {"OMP_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": threads, "PYTHONPATH": BENCH}
    environment = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
    environment |= {key: str(value) for key, value in settings.items()} | {"GLOO_SOCKET_IFNAME": "lo"}
    words = ["taskset", "-c", f"0-{cores - 1}", *map(str, command)]
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(f"{done.stderr[-2000:]}\n{' '.join(words)} failed")
    return done.stdout


def peak_flops() -> float:
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-O2", "-march=native", "-ffp-contract=fast", f"-I{BENCH.parent}"]
        pinned(["cc", *flags, BENCH / "peak.c", "-lm", "-o", f"{folder}/peak"], 1)
        return 1e9 * float(pinned([f"{folder}/peak"], 1))


def can_run(peer: str, job: Workload, cores: int) -> bool:
    """XLA's convolutions are many times slower inside a scan."""
    excluded = {"tmva": job.padded, "torch.ddp": cores == 1, "jax.scan": "CONV" in job.layout}
    return not excluded.get(peer, False)


def of_peer(peer: str, job: Workload, cores: int) -> float:
    environment, module, mode = MODES[peer]
    python: list[object] = ["micromamba", "run", "-p", PEERS / environment, "python", "-B"]
    if peer == "torch.ddp":
        python += ["-m", "torch.distributed.run", "--master-addr", "127.0.0.1", "--nproc-per-node", cores]
    with tempfile.NamedTemporaryFile() as table:
        workload.save(Path(table.name), [job])
        command = [*python, "-m", f"peers.{module}", table.name, job.name, mode or cores]
        printed = pinned(command, cores, 1 if peer == "torch.ddp" else cores)
    if peer != "tmva":
        return float(printed.split()[-1])
    epochs = [line.split() for line in printed.splitlines() if re.search(r": +\d+ \| ", line)]
    return statistics.median(float(columns[-2]) for columns in epochs)


def write_data(job: Workload, events: int, path: Path) -> list[object]:
    """Returns the flags that read it."""
    rows, labels = job.data(events)
    with h5py.File(path, "w") as file:
        file["x"], file["y"] = rows.reshape(events, *job.shape) if job.padded else rows, labels
        if job.padded:
            file["real"] = job.mask(events)
    return ["--data", path, *(["--mask", "real"] if job.padded else [])]


def of_lockstep(job: Workload, ranks: int, threads: int = 1, options: str = "", gigaflops: float = 30) -> float:
    """Times the whole command at 2 and at 12 epochs. The difference is all that an epoch costs, with no start-up."""
    events = job.epoch_events(gigaflops)
    launcher = ["mpirun", "--allow-run-as-root", "--bind-to", "core" if threads == 1 else "none", "-n", ranks]
    quickest = {2: float("inf"), 12: float("inf")}
    with tempfile.TemporaryDirectory() as folder:
        data = write_data(job, events + job.batch, Path(folder, "events.h5"))
        for epochs in 3 * list(quickest):
            settings = ["--threads", threads, "--options", f"{job.options(epochs, job.batch)}:{options}"]
            began = time.perf_counter()
            pinned([*launcher, LOCKSTEP, "train", *data, *settings, "--out", "run"], ranks * threads, threads)
            quickest[epochs] = min(quickest[epochs], time.perf_counter() - began)
    return 10 * events / (quickest[12] - quickest[2])
