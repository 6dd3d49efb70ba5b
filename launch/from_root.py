#!/usr/bin/env python3
"""Copies branches of ROOT trees to an HDF5 file that lockstep reads. Needs `pip install uproot h5py`.

    launch/from_root.py 'signal*.root:TreeS' signal.h5 var1 var2 'sum=var1+var2' weight --cut 'var1 > 0'
    lockstep train --class signal=signal.h5 --class background=background.h5 --x var1,var2,sum --w weight ...

Each branch becomes a dataset of its name and type. A list, such as the tracks of a jet, is cut or filled with zeros to
--pad entries, and NAME_valid marks the real ones for --mask.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import awkward as ak
import h5py
import numpy as np
import uproot


def columns(name: str, values: Any, pad: int | None) -> dict[str, Any]:
    if not isinstance(values.type.content, ak.types.ListType):
        return {name: ak.to_numpy(values)}
    if pad is None:
        raise ValueError(f"{name} holds lists of varying length; give --pad N")
    padded = ak.to_numpy(ak.pad_none(values, pad, clip=True), allow_missing=True)
    return {name: np.ma.filled(padded, 0), f"{name}_valid": ~np.ma.getmaskarray(padded)}


def append(out: Any, name: str, values: Any) -> None:
    if values.dtype.kind not in "biuf":
        raise ValueError(f"{name} does not hold numbers")
    if name not in out:
        event = values.shape[1:]
        rows = max(1, 2**18 // (values.itemsize * int(np.prod(event))))
        out.create_dataset(name, (0, *event), values.dtype, maxshape=(None, *event), chunks=(rows, *event))
    start = len(out[name])
    out[name].resize(start + len(values), axis=0)
    out[name][start:] = values


def convert(args: argparse.Namespace, path: Path) -> int:
    expressions = {}
    for word in args.branches:
        name, _, expression = word.partition("=")
        expressions[name] = expression or name
    events = 0
    with h5py.File(path, "w") as out:
        for block in uproot.iterate(args.trees, list(expressions.values()), cut=args.cut, step_size="50 MB"):
            for name, expression in expressions.items():
                for column, values in columns(name, block[expression], args.pad).items():
                    append(out, column, values)
            events += len(block)
    return events


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trees", metavar="GLOB:TREE")
    parser.add_argument("out", type=Path)
    parser.add_argument("branches", nargs="+", metavar="[NAME=]EXPRESSION")
    parser.add_argument("--cut", help="keep the events for which this holds, as in '(pt > 20) & (n == 2)'")
    parser.add_argument("--pad", type=int, help="the length that lists get")
    args = parser.parse_args()
    draft = args.out.with_name(f".{args.out.name}.part")
    try:
        if args.out.exists():
            raise FileExistsError(f"{args.out} exists")
        events = convert(args, draft)
        draft.rename(args.out)
    except (OSError, KeyError, ValueError, SyntaxError) as error:
        print(f"from_root.py: {error}", file=sys.stderr)
        return 2
    finally:
        draft.unlink(missing_ok=True)
    print(f"Wrote {events} events to {args.out}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
