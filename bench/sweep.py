"""Times seeded random nets beside the peers and the machine's peak, to find slow corners. Exits 1 if a peer is faster.

Run it as compare.py. LOCKSTEP_SIMD=avx2 holds lockstep to AVX2; ONEDNN_MAX_CPU_ISA, MKL_ENABLE_INSTRUCTIONS,
ATEN_CPU_CAPABILITY and XLA_FLAGS do the same for the peers.
"""

import argparse
import math
import random
import statistics
import sys

import rates
from workload import GATE_COUNT, Workload

ACTIVATIONS = ("RELU", "TANH", "SIGMOID", "SOFTSIGN", "SYMMRELU", "GAUSS", "FTANH", "LINEAR")
OPTIMIZERS = ("ADAM", "SGD", "ADAGRAD", "RMSPROP", "ADADELTA")
MOST_FLOPS_A_STEP = 1e10


def log_uniform(dice: random.Random, low: int, high: int) -> int:
    return round(math.exp(dice.uniform(math.log(low), math.log(high))))


def draw_images(dice: random.Random) -> tuple[str, list[str]]:
    size = dice.randint(8, 40)
    shape, layers = f"{log_uniform(dice, 1, 16)}|{size}|{size}", []
    for _ in range(dice.randint(1, 3)):
        window = dice.randint(1, min(7, size))
        padding = dice.choice((0, window // 2))
        span = size + 2 * padding - window
        stride = dice.choice([step for step in (1, 1, 2, 3) if span % step == 0 and span >= step] or [1])
        fields = [log_uniform(dice, 1, 128), window, window, stride, stride, padding, padding, dice.choice(ACTIVATIONS)]
        layers.append("CONV|" + "|".join(map(str, fields)))
        size = span // stride + 1
        if size > 1 and dice.random() < 0.3:
            layers.append("BNORM")
        if size > 3 and size % 2 == 0 and dice.random() < 0.6:
            layers.append("MAXPOOL|2|2|2|2")
            size //= 2
        if size < 3:
            break
    return shape, [*layers, "RESHAPE|FLAT"]


def draw_sequences(dice: random.Random) -> tuple[str, list[str]]:
    steps, width = log_uniform(dice, 2, 200), log_uniform(dice, 1, 64)
    shape, layers = f"{steps}|{width}", []
    for later in reversed(range(dice.randint(1, 3))):
        kind, state = dice.choice(list(GATE_COUNT)), log_uniform(dice, 2, 256)
        layers.append(f"{kind}|{state}|{width}|{steps}|0|{int(later > 0)}" + ("|1" if kind == "GRU" else ""))
        width = state
    return shape, [*layers, "RESHAPE|FLAT"]


def draw(seed: int) -> Workload:
    dice = random.Random(seed)
    while True:
        shape, layers = f"1|1|{log_uniform(dice, 1, 2048)}", list[str]()
        if seed % 3:
            shape, layers = (draw_images if seed % 3 == 1 else draw_sequences)(dice)
        for _ in range(dice.randint(0, 1) if layers else dice.randint(1, 5)):
            layers.append(f"DENSE|{log_uniform(dice, 1, 256 if seed % 3 else 2048)}|{dice.choice(ACTIVATIONS)}")
            layers += ["BNORM"] * (dice.random() < 0.2)
        classes = dice.choice((2, 2, 5, 10))
        layout = ",".join([*layers, f"DENSE|{classes if classes > 2 else 1}|LINEAR"])
        job = Workload(f"net{seed}", shape, classes, log_uniform(dice, 16, 8192), layout, dice.choice(OPTIMIZERS),
                       dice.choice((0, 0.2)), dice.choice((0, 1e-4)), dice.choice(("None", "N")))  # fmt: skip
        if job.flops * job.batch < MOST_FLOPS_A_STEP:
            return job


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="seed of the first net")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--ranks", type=int, default=1)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--peers", nargs="+", choices=rates.MODES, default=["torch", "jax", "jax.scan"])
    args = parser.parse_args()
    cores, peak, ratios = args.ranks * args.threads, rates.peak_flops(), []
    for job in map(draw, range(args.first, args.first + args.count)):
        best, peer = max((rates.of_peer(p, job, cores), p) for p in args.peers if rates.can_run(p, job, cores))
        ours = rates.of_lockstep(job, args.ranks, args.threads, gigaflops=4)
        ratios.append(ours / best)
        print(f"{ratios[-1]:6.2f}x {peer:9} {ours * job.flops / (cores * peak):4.0%} of peak  {job}", flush=True)
    print(f"Worst {min(ratios):.2f}x, geometric mean {statistics.geometric_mean(ratios):.2f}x")
    return 1 if min(ratios) < 1 else 0


if __name__ == "__main__":
    sys.exit(main())
