"""From bench/: python -m peers.jax_autoencoder FOLDER step|scan SEED EPOCHS"""

import sys
from functools import partial
from typing import Any

import jax
import numpy as np
import optax

from peers import autoencoder
from peers.autoencoder import BATCH, CORRUPTION, RATE, WIDTHS

LAYERS = len(WIDTHS) - 1


@jax.jit
def errors(parameters: Any, seen: jax.Array, clean: jax.Array) -> jax.Array:
    weights, biases = parameters
    for n, bias in enumerate(biases):
        seen = seen @ (weights[n] if n < len(weights) else weights[LAYERS - 1 - n].T) + bias
        seen = jax.nn.relu(seen) if n < LAYERS - 1 else jax.nn.sigmoid(seen)
    return ((seen - clean) ** 2).mean(1)


def step(optimizer: Any, images: jax.Array, state: Any, batch: jax.Array) -> tuple[Any, None]:
    parameters, moments, key = state
    key, draw = jax.random.split(key)
    clean = images[batch]
    seen = clean * jax.random.bernoulli(draw, 1 - CORRUPTION, clean.shape)
    changes, moments = optimizer.update(jax.grad(lambda p: errors(p, seen, clean).mean())(parameters), moments)
    return (optax.apply_updates(parameters, changes), moments, key), None


def whole_epoch(optimizer: Any, images: jax.Array, state: Any, batches: jax.Array) -> tuple[Any, None]:
    return jax.lax.scan(partial(step, optimizer, images), state, batches)[0], None


def main(folder: str, mode: str, seed: int, epochs: int) -> None:
    data = autoencoder.load(folder, jax.device_put)
    weights = [jax.numpy.array(matrix.T) for matrix in autoencoder.first_weights(folder)]
    parameters = (weights, [jax.numpy.zeros(width) for width in WIDTHS[1:]])
    optimizer = optax.adam(optax.cosine_decay_schedule(RATE, epochs * len(data[0]) // BATCH), eps=1e-7)
    state, random = (parameters, optimizer.init(parameters), jax.random.key(seed)), np.random.default_rng(seed)
    compiled = jax.jit(partial(whole_epoch if mode == "scan" else step, optimizer), donate_argnames="state")

    def epoch() -> None:
        nonlocal state
        order = random.permutation(len(data[0])).astype(np.int32).reshape(-1, BATCH)
        for piece in [order] if mode == "scan" else order:
            state = compiled(data[0], state, piece)[0]

    autoencoder.report(epoch, lambda x: errors(state[0], x, x), data, epochs)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], *map(int, sys.argv[3:]))
