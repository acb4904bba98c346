#!/usr/bin/env python3
"""Hunts for miscompiles, and reduces what it finds.

Each seed has a random C program from csmith, and a batch of generated functions for both targets. lemmac compiles the
program from every kind of IR, with -verify-each, and it must print what LLVM's -O0 build prints; one that runs too long
is skipped. The functions are those of the test `differential`. The files of a failure are kept.
"""

import argparse
import json
import os
import shlex
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from tools import (
    CLANG,
    INPUTS,
    LLC,
    ROOT,
    TARGET,
    Failure,
    Timeout,
    Word,
    add_lemmac_option,
    expect_same,
    lemmac_binary,
    link_and_run,
    run,
)

LLVM_SECONDS = 1
# Far more than LLVM's build gets, so that only a hang reaches it.
LEMMAC_SECONDS = 30
REDUCTION_SECONDS = 600


def make_ir(kind: str, folder: Path) -> Path:
    module = folder / f"{kind}.bc"
    run(*CLANG, *INPUTS[kind].clang, "-I/usr/include/csmith", "-c", "-emit-llvm", folder / "program.c", "-o", module)
    return module


def still_fails(module: Path, *command: Word) -> bool:
    """Whether LLVM's plain and optimized builds agree, a sign that it is still defined, and lemmac's differs."""

    def outcome(*compiler: Word) -> str | None:
        with tempfile.TemporaryDirectory() as folder, suppress(Failure):
            run(*compiler, module, "-o", Path(folder, "program.o"))
            return link_and_run([Path(folder, "program.o")], Path(folder), 2 * LLVM_SECONDS).stdout
        return None

    expected = outcome(*LLC, "-O0")
    return bool(expected) and outcome(*command) != expected and outcome(*CLANG, "-O2", "-fPIC", "-c") == expected


def reduce(module: Path, *command: Word) -> None:
    """llvm-reduce rewrites reduced.bc after each step, so it can be stopped at any time."""
    judge = module.with_name("still-fails")
    words = shlex.join([sys.executable, str(Path(__file__).resolve()), "--still-fails"])
    judge.write_text(f'#!/bin/sh\nexec {words} "$1" {shlex.join(map(str, command))}\n')
    judge.chmod(0o755)
    options = [f"--test={judge}", "-o", "reduced.bc"]
    with suppress(Timeout):
        run(
            "env",
            f"TMPDIR={module.parent}",
            "llvm-reduce-22",
            *options,
            module,
            folder=module.parent,
            seconds=REDUCTION_SECONDS,
        )


def test_seed(lemmac: Path, seed: int, folder: Path) -> str:
    run("csmith", "--seed", str(seed), "-o", "program.c", folder=folder)
    plain = make_ir("O0", folder)
    run(*LLC, "-O0", plain, "-o", folder / "llvm.o")
    try:
        expected = link_and_run([folder / "llvm.o"], folder, LLVM_SECONDS).stdout
    except Timeout:
        return "skipped"
    for kind, given in INPUTS.items():
        output, module = folder / f"{kind}.o", plain if kind == "O0" else make_ir(kind, folder)
        try:
            run(lemmac, *given.lemmac, "-verify-each", module, "-o", output)
            expect_same(link_and_run([output], folder, LEMMAC_SECONDS).stdout, expected)
        except Failure as failure:
            print(f"seed {seed}, {kind} IR: {failure}\nReducing it to {folder / 'reduced.bc'}", flush=True)
            reduce(module, lemmac, *given.lemmac, "-verify-each")
            return "failed"
    return "passed"


def test_program(lemmac: Path, seed: int) -> str:
    folder = TARGET / "campaign" / str(seed)
    folder.mkdir(parents=True, exist_ok=True)
    verdict = test_seed(lemmac, seed, folder)
    if verdict != "failed":
        shutil.rmtree(folder)
    return verdict


@cache
def differential_test() -> str:
    build = "cargo test --locked --profile checked -p lemmac --test differential --no-run --message-format=json"
    messages = map(json.loads, run(*build.split(), folder=ROOT, seconds=3600).stdout.splitlines())
    return str(next(item["executable"] for item in messages if item.get("target", {}).get("name") == "differential"))


def test_batch(name: str, lemmac: Path, seed: int) -> str:
    try:
        run("env", f"LEMMAC={lemmac}", f"LEMMAC_SEEDS={seed}..{seed + 1}", differential_test(), name, "--nocapture")
    except Failure as failure:
        if f"LLVM cannot compile seed {seed}" in str(failure):
            return "skipped"
        print(failure, flush=True)
        return "failed"
    return "passed"


TESTS: dict[str, dict[str, Callable[[Path, int], str]]] = {
    "programs": {"programs": test_program},
    "functions": {
        "batches of AArch64 functions": partial(test_batch, "aarch64_programs"),
        "batches of AMDGPU functions": partial(test_batch, "amdgpu_programs"),
    },
    "statements": {"batches of statements": partial(test_batch, "single_statements")},
}


def main() -> int:
    if sys.argv[1:2] == ["--still-fails"]:
        return int(not still_fails(Path(sys.argv[2]), *sys.argv[3:]))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("count", type=int, help="how many seeds to try")
    parser.add_argument("--first", type=int, default=1, metavar="SEED", help="[default: %(default)s]")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="start no seed after this time")
    parser.add_argument("--only", choices=TESTS, nargs="+", default=list(TESTS))
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), metavar="N", help="[default: %(default)s]")
    add_lemmac_option(parser)
    arguments = parser.parse_args()
    lemmac = lemmac_binary(arguments.lemmac, "checked")
    tests = {kind: test for group in arguments.only for kind, test in TESTS[group].items()}
    if arguments.only != ["programs"]:
        differential_test()
    end = time.monotonic() + 60 * arguments.minutes

    def test(seed: int) -> list[tuple[str, str]]:
        return [(kind, test(lemmac, seed)) for kind, test in tests.items() if time.monotonic() < end]

    with ThreadPoolExecutor(arguments.jobs) as pool:
        seeds = range(arguments.first, arguments.first + arguments.count)
        verdicts = Counter(verdict for found in pool.map(test, seeds) for verdict in found)
    for kind in tests:
        print(
            f"{kind}: "
            + ", ".join(f"{verdicts[kind, verdict]} {verdict}" for verdict in ("passed", "failed", "skipped"))
        )
    return int(any(verdicts[kind, "failed"] or not verdicts[kind, "passed"] for kind in tests))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failure, OSError) as problem:
        sys.exit(f"campaign.py: {problem}\nHas scripts/setup run?")
