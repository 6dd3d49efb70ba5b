"""Training speed on CPUs beside TMVA, PyTorch and JAX. Prints the table of docs/performance.md.

Run it with the Python that bench/setup.sh names, on an idle machine. It exits 1 if a row misses the target: to be ahead
of every peer, at twice the fastest or at 70% of the cores' peak.
"""

import argparse
import statistics
import sys

import rates
import workload

FAMILIES = ("tmva", "torch", "jax")


def thousands(rate: float) -> str:
    return f"{rate / 1000:,.{0 if rate >= 1e5 else 1}f}k" if rate else ""


def main() -> int:
    table = workload.load() | workload.load(rates.BENCH / "sets.tsv")
    usual = [peer for peer in rates.MODES if peer != "torch.autocast"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(table), help=f"of {', '.join(table)}")
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--peers", nargs="+", choices=rates.MODES, default=usual)
    parser.add_argument("--options", default="", help="more options for lockstep, such as Precision=BF16")
    args = parser.parse_args()

    print("| Net | Cores | TMVA | PyTorch | JAX | lockstep | Over the fastest | Of peak |")
    print("| --- |" + " ---: |" * 7)
    ratios, short = [], []
    for job in (table[name] for name in args.names):
        best = dict.fromkeys(FAMILIES, 0.0)  # in any mode, on these cores or fewer
        for cores in sorted(args.cores):
            for peer in args.peers:
                family = peer.split(".")[0]
                if rates.can_run(peer, job, cores):
                    best[family] = max(best[family], rates.of_peer(peer, job, cores))
            ours = rates.of_lockstep(job, cores, options=args.options)
            ratio, share = ours / max(best.values()), ours * job.flops / (cores * rates.peak_flops())
            cells = [job.name, str(cores), *map(thousands, (*best.values(), ours)), f"{ratio:.2f}x", f"{share:.0%}"]
            print("| " + " | ".join(cells) + " |", flush=True)
            ratios.append(ratio)
            if ratio < 1 or (ratio < 2 and share < 0.7):
                short.append(f"{job.name} on {cores}")
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f}x. Short: {', '.join(short) or 'none'}.")
    return 1 if short else 0


if __name__ == "__main__":
    sys.exit(main())
