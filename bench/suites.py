#!/usr/bin/env python3
"""Runs the test suites of real Rust crates and of a real C++ library under QEMU, with lemmac compiling their IR.

Each is built by its own build system, as docs/toolchains.md describes. The exit status is 1 if any test fails.
"""

import argparse
import os
import re
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from rust import TRIPLE, cargo, fetch_crate
from tools import TARGET, Failure, add_lemmac_option, lemmac_binary, run

WORK = TARGET / "suites"
LINKS = WORK / "bin"
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
GOOGLETEST = Path("/usr/src/googletest")
GOOGLETEST_PROGRAMS = [
    "gtest_unittest",
    "gtest_pred_impl_unittest",
    "gtest_stress_test",
    "gtest-typed-test_test",
    "googletest-listener-test",
    "gtest_throw_on_failure_ex_test",
    "googletest-filepath-test",
    "googletest-message-test",
    "googletest-param-test-test",
    "googletest-printers-test",
    "gmock-actions_test",
    "gmock-spec-builders_test",
    "gmock_ex_test",
]
BUILD_SECONDS = 3600


def test_crate(crate: str, version: str, *options: str, unpublished: str | None = None) -> int:
    """Build scripts and macros run on this machine, and are kept. All that lemmac compiles is built afresh."""
    folder, build = WORK / crate, WORK / "cargo"
    for stale in folder, build / TRIPLE:
        shutil.rmtree(stale, ignore_errors=True)
    shutil.copytree(fetch_crate(crate, version), folder)
    if unpublished:
        # The crate's tests name a module that its package leaves out.
        (folder / unpublished).touch()
    with (folder / "Cargo.toml").open("a") as manifest:
        manifest.write("\n[workspace]\n")
    name = TRIPLE.replace("-", "_")
    variables = {f"CARGO_TARGET_{name.upper()}_RUNNER": " ".join(QEMU), f"CC_{name}": str(LINKS / "lemmac-cc")}
    flags = ["-Cno-prepopulate-passes", f"-Clinker={LINKS / 'lemmac-cc'}", "-Clink-arg=-fuse-ld=lld"]
    output = cargo(["test", "--locked", "--tests", f"--target-dir={build}", *options], flags, folder, **variables)
    return sum(map(int, re.findall(r"^test result: ok\. (\d+) passed", output, re.MULTILINE)))


def test_googletest() -> int:
    build = WORK / "googletest"
    shutil.rmtree(build, ignore_errors=True)
    settings = {
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_C_COMPILER": LINKS / "lemmac-cc",
        "CMAKE_CXX_COMPILER": LINKS / "lemmac-c++",
        "CMAKE_CXX_FLAGS": "-O2 -g -w",
        "gtest_build_tests": "ON",
        "gmock_build_tests": "ON",
    }
    run("cmake", "-S", GOOGLETEST, "-B", build, *(f"-D{name}={value}" for name, value in settings.items()))
    run("cmake", "--build", build, f"-j{os.cpu_count()}", "--target", *GOOGLETEST_PROGRAMS, seconds=BUILD_SECONDS)
    passed = 0
    for program in GOOGLETEST_PROGRAMS:
        output = run(*QEMU, next(build.glob(f"*/{program}")), "--gtest_brief=1", folder=build).stdout
        # A program with a main of its own is one test.
        passed += int((re.findall(r"\[  PASSED  \] (\d+) test", output) or ["1"])[-1])
    return passed


SUITES: dict[str, Callable[[], int]] = {
    "regex": partial(test_crate, "regex", "1.13.2", unpublished="tests/fuzz.rs"),
    "serde_json": partial(test_crate, "serde_json", "1.0.157"),
    "hashbrown": partial(test_crate, "hashbrown", "0.17.2", "--features=rayon,serde"),
    # It is here for bzip2-sys, whose C goes through lemmac cc.
    "bzip2": partial(test_crate, "bzip2", "0.6.1", "--no-default-features", "--features=bzip2-sys,static"),
    "googletest": test_googletest,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", default=",".join(SUITES), metavar="A,B", help="which suites [default: %(default)s]")
    add_lemmac_option(parser)
    arguments = parser.parse_args()
    names = arguments.only.split(",")
    if not set(names) <= set(SUITES):
        parser.error(f"--only takes some of {','.join(SUITES)}")
    LINKS.mkdir(parents=True, exist_ok=True)
    run(lemmac_binary(arguments.lemmac, "checked"), "links", LINKS)

    failed = 0
    for name in names:
        try:
            passed = SUITES[name]()
            if not passed:
                raise Failure("no test ran")
            print(f"{name}: {passed} tests passed", flush=True)
        except Failure as failure:
            print(f"{name}: FAILED {failure}", flush=True)
            failed += 1
    print(f"{len(names) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failure, OSError) as problem:
        sys.exit(f"suites.py: {problem}\nHas scripts/setup run?")
