#!/usr/bin/env python3
"""Checks that ten times the input costs at most fifteen times the time and the memory, for each shape in shapes.py."""

import argparse
import sys
from pathlib import Path

from shapes import SHAPES
from tools import TARGET, Cost, Failure, add_lemmac_option, lemmac_binary, measure

BOUND = 15
# A smaller cost is mostly the start of the process.
FLOOR = Cost(seconds=0.01, mebibytes=4)
RUNS = 3


def cost_of(lemmac: Path, name: str, size: int, level: str) -> Cost:
    source = TARGET / "scale" / f"{name}-{size}.ll"
    source.parent.mkdir(parents=True, exist_ok=True)
    source.write_text("\n".join([f'target triple = "{SHAPES[name].triple}"', *SHAPES[name].generate(size), ""]))
    costs = [
        measure(lemmac, "compile", f"-{level}", "-j1", source, "-o", source.with_suffix(".o")) for _ in range(RUNS)
    ]
    return min(costs, key=lambda cost: cost.seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=f"[default: {' '.join(SHAPES)}]")
    parser.add_argument("--level", default="O2", help="[default: %(default)s]")
    add_lemmac_option(parser)
    arguments = parser.parse_args()
    if unknown := set(arguments.shapes) - set(SHAPES):
        parser.error(f"no such shape: {', '.join(sorted(unknown))}")
    lemmac, worst = lemmac_binary(arguments.lemmac, "release"), 0.0
    for name in arguments.shapes or SHAPES:
        small, large = (cost_of(lemmac, name, SHAPES[name].size * times, arguments.level) for times in (1, 10))
        time = large.seconds / max(small.seconds, FLOOR.seconds)
        memory = large.mebibytes / max(small.mebibytes, FLOOR.mebibytes)
        worst = max(worst, time, memory)
        print(f"{name:20} {small.seconds:6.3f} to {large.seconds:6.3f} s {time:5.1f}x", end="   ")
        print(f"{small.mebibytes:4.0f} to {large.mebibytes:4.0f} MiB {memory:5.1f}x", flush=True)
    print(f"The worst growth is {worst:.1f}x, and the bound {BOUND}x.")
    return int(worst > BOUND)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failure, OSError) as problem:
        sys.exit(f"scale.py: {problem}")
