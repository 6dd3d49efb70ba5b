"""A workload as a JAX function of a list of parameters. Images are channels-last, which XLA's CPU code prefers."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax
from workload import GATE_COUNT, Layer, Workload

Parameters = dict[str, Array]
ACTIVATION: dict[str, Callable[[Array], Array]] = {
    "FTANH": jnp.tanh,
    "GAUSS": lambda z: jnp.exp(-z * z),
    "LINEAR": lambda z: z,
    "RELU": jax.nn.relu,
    "SIGMOID": jax.nn.sigmoid,
    "SOFTSIGN": jax.nn.soft_sign,
    "SYMMRELU": jnp.abs,
    "TANH": jnp.tanh,
}


def initial(layer: Layer) -> Parameters:
    f, key, draw = layer.fields, jax.random.key(len(layer.source)), jax.nn.initializers.glorot_uniform()
    if layer.kind in GATE_COUNT:
        gates = GATE_COUNT[layer.kind] * f[0]
        return {"w": draw(key, (f[1], gates)), "u": draw(key, (f[0], gates)), "b": jnp.zeros(gates)}
    if layer.kind in ("DENSE", "CONV"):
        taken = (f[1], f[2], layer.source[0]) if layer.kind == "CONV" else layer.source[-1:]
        return {"w": draw(key, (*taken, f[0])), "b": jnp.zeros(f[0])}
    return {"w": jnp.ones(layer.source[0]), "b": jnp.zeros(layer.source[0])} if layer.kind == "BNORM" else {}


def recur(layer: Layer, p: Parameters, events: Array) -> Array:
    def advance(memory: tuple[Array, Array], from_input: Array) -> tuple[tuple[Array, Array], Array]:
        state, cell = memory
        a, b = (jnp.split(part, GATE_COUNT[layer.kind], 1) for part in (from_input, state @ p["u"]))
        if layer.kind == "LSTM":
            take, keep, show = (jax.nn.sigmoid(a[i] + b[i]) for i in range(3))
            cell = keep * cell + take * jnp.tanh(a[3] + b[3])
            state = show * jnp.tanh(cell)
        elif layer.kind == "GRU":
            candidate = jnp.tanh(a[2] + jax.nn.sigmoid(a[0] + b[0]) * b[2])
            state = candidate + jax.nn.sigmoid(a[1] + b[1]) * (state - candidate)
        else:
            state = jnp.tanh(a[0] + b[0])
        return (state, cell), state

    start = jnp.zeros((len(events), layer.shape[-1]))
    end, states = lax.scan(advance, (start, start), jnp.moveaxis(events, 1, 0) @ p["w"] + p["b"])
    return jnp.moveaxis(states, 0, 1) if len(layer.shape) == 2 else end[0]


def pool(layer: Layer, images: Array) -> Array:
    window, stride = layer.fields[:2], layer.fields[2:]
    if window != stride:
        return lax.reduce_window(images, -jnp.inf, lax.max, (1, *window, 1), (1, *stride, 1), "VALID")
    channels, rows, columns = layer.shape
    return images.reshape(-1, rows, window[0], columns, window[1], channels).max((2, 4))


def apply(layer: Layer, p: Parameters, x: Array, mask: Array) -> Array:
    f = layer.fields
    if layer.kind in GATE_COUNT:
        return recur(layer, p, x)
    if layer.kind == "CONV":
        padding = [(f[5], f[5]), (f[6], f[6])]
        return lax.conv_general_dilated(x, p["w"], f[3:5], padding, dimension_numbers=("NHWC", "HWIO", "NHWC")) + p["b"]
    if layer.kind == "BNORM":
        return jax.nn.standardize(x, tuple(range(x.ndim - 1)), epsilon=1e-4) * p["w"] + p["b"]
    if layer.kind == "MAXPOOL":
        return pool(layer, x)
    if layer.kind == "REDUCE":
        return (x * mask[..., None]).sum(1)
    return x @ p["w"] + p["b"] if layer.kind == "DENSE" else x.reshape(len(x), -1)


def loss(parameters: list[Parameters], job: Workload, x: Array, mask: Array, labels: Array) -> Array:
    for layer, p in zip(job.layers, parameters, strict=True):
        if job.dropout and layer is job.layers[-1]:
            x *= jax.random.bernoulli(jax.random.key(labels.sum()), 1 - job.dropout, x.shape) / (1 - job.dropout)
        x = ACTIVATION[layer.activation](apply(layer, p, x, mask))
    if job.classes > 2:
        return optax.losses.softmax_cross_entropy_with_integer_labels(x, labels).mean()
    return optax.losses.sigmoid_binary_cross_entropy(x.ravel(), labels).mean()


def optimizer(job: Workload) -> optax.GradientTransformation:
    settings = {"momentum": 0.3} if job.optimizer in ("SGD", "RMSPROP") else {}
    method = getattr(optax, job.optimizer.lower())(1e-3, **settings)
    return optax.chain(optax.add_decayed_weights(2 * job.l2), method) if job.l2 else method
