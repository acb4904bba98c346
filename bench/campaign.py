#!/usr/bin/env python3
"""Hunts for miscompiles with csmith's random C programs.

Each seed's program is compiled by lemmac from every kind of IR, with -verify-each, and must print what LLVM's -O0
build prints. A seed whose program runs too long is skipped. The files of a failed seed are kept.
"""

import argparse
import os
import shutil
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tools import (
    CLANG,
    INPUTS,
    LLC,
    TARGET,
    Failure,
    Timeout,
    add_lemmac_option,
    expect_same,
    lemmac_binary,
    link_and_run,
    run,
)

LLVM_SECONDS = 1
# Far more than LLVM's build gets, so that only a hang reaches it.
LEMMAC_SECONDS = 30


def make_ir(kind: str, folder: Path) -> Path:
    module = folder / f"{kind}.bc"
    run(*CLANG, *INPUTS[kind].clang, "-I/usr/include/csmith", "-c", "-emit-llvm", folder / "program.c", "-o", module)
    return module


def test_seed(lemmac: Path, seed: int, folder: Path) -> str:
    run("csmith", "--seed", str(seed), "-o", "program.c", folder=folder)
    plain = make_ir("O0", folder)
    run(*LLC, "-O0", plain, "-o", folder / "llvm.o")
    try:
        expected = link_and_run([folder / "llvm.o"], folder, LLVM_SECONDS).stdout
    except Timeout:
        return "skipped"
    for kind, given in INPUTS.items():
        output = folder / f"{kind}.o"
        try:
            run(lemmac, *given.lemmac, "-verify-each", plain if kind == "O0" else make_ir(kind, folder), "-o", output)
            expect_same(link_and_run([output], folder, LEMMAC_SECONDS).stdout, expected)
        except Failure as failure:
            print(f"seed {seed}, {kind} IR: {failure}\nThe files are in {folder}", flush=True)
            return "failed"
    return "passed"


def test_in_folder(lemmac: Path, seed: int) -> str:
    folder = TARGET / "campaign" / str(seed)
    folder.mkdir(parents=True, exist_ok=True)
    verdict = test_seed(lemmac, seed, folder)
    if verdict != "failed":
        shutil.rmtree(folder)
    return verdict


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("count", type=int, help="how many seeds to try")
    parser.add_argument("--first", type=int, default=1, metavar="SEED", help="[default: %(default)s]")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), metavar="N", help="[default: %(default)s]")
    add_lemmac_option(parser)
    arguments = parser.parse_args()
    test = partial(test_in_folder, lemmac_binary(arguments.lemmac, "checked"))
    with ThreadPoolExecutor(arguments.jobs) as pool:
        verdicts = Counter(pool.map(test, range(arguments.first, arguments.first + arguments.count)))
    print(f"{verdicts['passed']} passed, {verdicts['failed']} failed, {verdicts['skipped']} skipped")
    return int(verdicts["failed"] > 0 or verdicts["passed"] == 0)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failure, OSError) as problem:
        sys.exit(f"campaign.py: {problem}\nHas scripts/setup run?")
