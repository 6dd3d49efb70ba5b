"""Prints JAX's training events a second. From bench/: python -m peers.jax_cpu TABLE NAME step|scan

`step` calls compiled code for each batch, and `scan` once for each epoch.
"""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
import optax
import workload

from peers import jax_net


def main(table: str, name: str, mode: str) -> None:
    job = workload.load(Path(table))[name]
    events = job.epoch_events(4)
    rows, labels = job.data(events)
    shape = (*job.shape[1:], job.shape[0]) if len(job.shape) == 3 else job.shape
    data = jax.device_put((rows.reshape(events, *shape), job.mask(events) if job.padded else labels, labels))
    optimizer = jax_net.optimizer(job)

    def step(data: Any, state: Any, batch: jax.Array) -> tuple[Any, None]:
        gradients = jax.grad(jax_net.loss)(state[0], job, *(array[batch] for array in data))
        changes, moments = optimizer.update(gradients, state[1], state[0])
        return (optax.apply_updates(state[0], changes), moments), None

    def steps(data: Any, state: Any, batches: jax.Array) -> tuple[Any, None]:
        return jax.lax.scan(partial(step, data), state, batches)[0], None

    compiled = jax.jit(steps if mode == "scan" else step, donate_argnames="state")
    parameters = [jax_net.initial(layer) for layer in job.layers]
    state, random = (parameters, optimizer.init(parameters)), np.random.default_rng(1)

    def epoch() -> None:
        nonlocal state
        batches = random.permutation(np.arange(events, dtype=np.int32)).reshape(-1, job.batch)
        for piece in [batches] if mode == "scan" else batches:
            state = compiled(data, state, piece)[0]
        jax.block_until_ready(state)

    print(round(events / workload.median_seconds(epoch)))


if __name__ == "__main__":
    main(*sys.argv[1:])
