#!/usr/bin/env python3
"""Compiles real programs with lemmac and with LLVM 22, runs both builds, and prints what each cost.

Both start from the front end's bitcode and use one thread. Every build must print what LLVM's does, so wrong code never
gets a figure. The exit status is 1 if any program fails.
"""

import argparse
import re
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from corpus import Program, programs
from tools import (
    CACHE,
    CLANG,
    INPUTS,
    LLC,
    ROOT,
    Cost,
    Failure,
    Word,
    add_lemmac_option,
    expect_same,
    lemmac_binary,
    link_and_run,
    measure,
    run,
)

RUN_SECONDS = 300
KIND_FOR_LEVEL = {"O0": "O0", "O1": "frontend", "O2": "frontend", "O3": "frontend", "Os": "small"}
COLUMNS = ["compile time (s)", "peak memory (MiB)", "executed (millions)", "code (KiB)"]
DECIMALS = [2, 0, 1, 1]
WIDTH = 25


@dataclass(frozen=True)
class Build:
    output: str
    figures: list[float]
    """One for each of COLUMNS."""


Way = Callable[[Path, Program, str, Path], tuple[Build, Build]]


def judge(objects: list[Path], libraries: list[Word], costs: list[Cost], scratch: Path) -> Build:
    result = link_and_run([*objects, *libraries], scratch, RUN_SECONDS, "-plugin", CACHE / "icount.so")
    # The C library's count too, so that a call of memcpy is not free.
    executed = sum(map(int, result.stderr.rpartition("icount")[2].split()))
    sizes = re.findall(r"^\.text\S*\s+(\d+)", run("llvm-size-22", "-A", *objects).stdout, re.MULTILINE)
    cost = Cost.total(costs)
    return Build(result.stdout, [cost.seconds, cost.mebibytes, executed / 1e6, sum(map(int, sizes)) / 1024])


def compare(lemmac: Path, program: Program, level: str, scratch: Path) -> tuple[Build, Build]:
    """The compilers take turns on each module, so that other load on the machine hits both alike."""
    our_objects, our_costs, llvm_objects, llvm_costs = [], [], [], []
    for module in program.modules(KIND_FOR_LEVEL[level]):
        our_objects.append(scratch / f"{module.stem}.o")
        our_costs.append(measure(lemmac, "compile", f"-{level}", "-j1", module, "-o", our_objects[-1]))
        for_llc = module
        if level != "O0":
            for_llc = scratch / "optimized.bc"
            llvm_costs.append(measure("opt-22", f"-{level}", module, "-o", for_llc))
        llvm_objects.append(scratch / f"{module.stem}.llvm.o")
        llvm_costs.append(measure(*LLC, "-O2" if level == "Os" else f"-{level}", for_llc, "-o", llvm_objects[-1]))
    libraries = program.libraries(KIND_FOR_LEVEL[level])
    return judge(our_objects, libraries, our_costs, scratch), judge(llvm_objects, libraries, llvm_costs, scratch)


def compare_drivers(lemmac: Path, program: Program, level: str, scratch: Path) -> tuple[Build, Build]:
    """The same from the sources: lemmac cc against clang, with the front end counted for both."""
    drivers: list[list[Word]] = [[lemmac, "cc", "-w"], [*CLANG]]
    objects: list[list[Path]] = [[], []]
    costs: list[list[Cost]] = [[], []]
    for name, arguments in program.commands().items():
        for side, driver in enumerate(drivers):
            objects[side].append(scratch / f"{name}.{side}.o")
            costs[side].append(measure(*driver, f"-{level}", *arguments, "-o", objects[side][-1]))
    ours, llvm = (judge(objects[side], program.libraries("frontend"), costs[side], scratch) for side in range(2))
    return ours, llvm


def print_row(name: str, cells: list[str]) -> None:
    print(f"{name:8}" + "".join(f"{cell:>{WIDTH}}" for cell in cells), flush=True)


def benchmark(
    title: str, chosen: list[Program], build: Callable[[Program], tuple[Build, Build]]
) -> list[tuple[Build, Build]]:
    """lemmac's and LLVM's build of each program that did not fail."""
    print()
    print_row(title, COLUMNS)
    print_row("", [f"{'lemmac':>8}{'LLVM':>8}{'ratio':>7}"] * len(COLUMNS))
    builds, ratios = [], []
    for program in chosen:
        try:
            ours, llvm = build(program)
            expect_same(ours.output, llvm.output)
        except Failure as failure:
            print(f"{program.name:8}FAILED {failure}", flush=True)
            continue
        builds.append((ours, llvm))
        figures = list(zip(ours.figures, llvm.figures, DECIMALS, strict=True))
        ratios.append([mine / theirs for mine, theirs, _ in figures])
        cells = [f"{mine:8.{places}f}{theirs:8.{places}f}{mine / theirs:7.3f}" for mine, theirs, places in figures]
        print_row(program.name, cells)
    if len(builds) == len(chosen):
        print_row("geomean", [f"{geometric_mean(column):.3f}" for column in zip(*ratios, strict=True)])
    return builds


def plot(results: dict[str, list[tuple[Build, Build]]], path: Path) -> None:
    # Only this needs more than the standard library.
    from plot import Point, draw

    def point(level: str, side: int) -> Point:
        builds, baseline = [pair[side] for pair in results[level]], [pair[1] for pair in results["O2"]]
        executed = geometric_mean(
            mine.figures[2] / base.figures[2] for mine, base in zip(builds, baseline, strict=True)
        )
        return Point(level, sum(build.figures[0] for build in builds), executed)

    draw({name: [point(level, side) for level in results] for side, name in enumerate(["lemmac", "LLVM 22"])}, path)


def build_and_run(compiler: list[str], program: Program, kind: str, scratch: Path) -> str:
    modules = program.modules(kind)
    objects = [scratch / f"{module.stem}.o" for module in modules]
    for module, output in zip(modules, objects, strict=True):
        run(*compiler, module, "-o", output)
    return link_and_run([*objects, *program.libraries(kind)], scratch, RUN_SECONDS).stdout


def check(lemmac: Path, chosen: list[Program], scratch: Path) -> bool:
    failed = 0
    for program in chosen:
        expected = build_and_run([*LLC, "-O0"], program, "O0", scratch)
        for kind, given in INPUTS.items():
            try:
                compiler = [str(lemmac), *given.lemmac, "-verify-each"]
                expect_same(build_and_run(compiler, program, kind, scratch), expected)
                print(f"{program.name} from {kind} IR: ok", flush=True)
            except Failure as failure:
                print(f"{program.name} from {kind} IR: FAILED {failure}", flush=True)
                failed += 1
    print(f"{len(chosen) * len(INPUTS) - failed} passed, {failed} failed")
    return not failed


def main() -> int:
    known = programs()
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", default=",".join(known), metavar="A,B", help="which programs [default: %(default)s]")
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("--level", choices=KIND_FOR_LEVEL, help="only this level")
    scope.add_argument("--plot", type=Path, metavar="FILE", help="draw every level in this SVG or PNG file")
    parser.add_argument("--check", action="store_true", help="measure nothing; test each kind of IR with -verify-each")
    parser.add_argument("--cc", action="store_true", help="measure whole builds: lemmac cc against clang")
    add_lemmac_option(parser)
    arguments = parser.parse_args()
    names = arguments.only.split(",")
    if not set(names) <= set(known):
        parser.error(f"--only takes some of {','.join(known)}")
    chosen = [known[name] for name in names]
    if arguments.plot and (arguments.cc or all(program.language != "c" for program in chosen)):
        parser.error("--plot draws the C programs, from bitcode")
    lemmac = lemmac_binary(arguments.lemmac, "checked" if arguments.check else "release")

    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        if arguments.check:
            return int(not check(lemmac, chosen, Path(scratch)))
        run("cc", "-O2", "-shared", "-fPIC", ROOT / "bench/icount.c", "-o", CACHE / "icount.so")

        def table(title: str, programs: list[Program], level: str, way: Way) -> list[tuple[Build, Build]]:
            if not programs:
                return []
            builds = benchmark(title, programs, lambda program: way(lemmac, program, level, Path(scratch)))
            missing.append(len(programs) - len(builds))
            return builds

        missing: list[int] = []
        in_c = [program for program in chosen if program.language == "c"]
        level = arguments.level or "O2"
        if arguments.cc:
            table(f"cc -{level}", [program for program in chosen if program.language != "rust"], level, compare_drivers)
            return int(any(missing))
        levels = [arguments.level] if arguments.level else list(KIND_FOR_LEVEL)
        results = {level: table(f"-{level}", in_c, level, compare) for level in levels}
        table(f"-{level}", [program for program in chosen if program not in in_c], level, compare)
    if any(missing):
        return 1
    if arguments.plot:
        plot(results, arguments.plot)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failure, OSError) as problem:
        sys.exit(f"benchmark.py: {problem}\nHas scripts/setup run?")
