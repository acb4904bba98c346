#!/usr/bin/env python3
"""Writes crates/lemmac/hot.ld, which has the linker put together the functions that a small input needs.

They are those that run, under Valgrind, while a release build compiles the kernels of the tinygrad tests. Run it as
`LEMMAC=target/release/lemmac PYTHONPATH=python target/python-tools/bin/python bench/hot_functions.py`.
"""

import importlib
import os
import re
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADER = "/* Written by bench/hot_functions.py. A name that matches nothing costs only some speed. */"
# The least share of the runs that need a function, for each group.
SHARES = (0.5, 0.05)


def profile(folder: str) -> list[set[str]]:
    """The symbols of the functions that each compilation runs."""
    os.environ["CACHELEVEL"] = "0"
    from lemmac_tinygrad.compilers import CommandCompiler, lemmac

    valgrind = f"valgrind --tool=callgrind --demangle=no --compress-strings=no --callgrind-out-file={folder}/%p".split()
    sys.path.append(str(ROOT / "python/tests"))
    tests = importlib.import_module("test_tinygrad")
    vars(tests)["LibraryCompiler"] = lambda arch: CommandCompiler(valgrind + lemmac(arch).command)
    if not unittest.main(tests, "Operations", sys.argv[:1], exit=False).result.wasSuccessful():
        sys.exit("hot_functions.py: the tests failed")
    return [set(re.findall(r"^fn=([^'\n]+)", run.read_text(), re.MULTILINE)) for run in Path(folder).iterdir()]


def symbols(path: str) -> list[tuple[str, str, int]]:
    """Each function's file, name and size."""
    listing = subprocess.run(["nm", "-APS", "--defined-only", path], capture_output=True, text=True, check=True).stdout
    rows = (line.split() for line in listing.splitlines())
    return [(row[0], row[1], int(row[4], 16)) for row in rows if len(row) == 5 and row[2] in "tTwWi"]


def without_hash(symbol: str) -> str:
    return re.sub(r"(?<=17h)[0-9a-f]{16}E.*", "", symbol)


def patterns(used: set[str], sizes: dict[str, int], members: dict[str, str]) -> set[str]:
    """Hashes change with the toolchain, so they stay only where a name's other instances would be much ballast."""
    ballast = Counter[str]()
    for symbol, size in sizes.items():
        ballast[without_hash(symbol)] += -size if symbol in used else size
    found = set()
    for symbol in used & sizes.keys():
        if symbol in members:
            # The C library picks among the versions of a string function by the processor.
            versions = {re.sub("-avx2?", version, members[symbol]) for version in ("-avx2", "-avx", "-evex")}
            found |= {f"*libc.a:{member}(.text*)" for member in versions}
        elif symbol.startswith(("_ZN", "_R")):
            found.add(f"*(.text*.{without_hash(symbol) if ballast[without_hash(symbol)] < 1024 else symbol}*)")
    return found


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        runs = profile(folder)
    counts = Counter(symbol for run in runs for symbol in run)
    sizes = {name: size for _, name, size in symbols(os.environ["LEMMAC"])}
    library = subprocess.check_output(["cc", "-print-file-name=libc.a"], text=True).strip()
    members = {name: file.rpartition("[")[2].rstrip("]:") for file, name, _ in symbols(library)}
    lines: dict[str, None] = {}
    for share in SHARES:
        used = {symbol for symbol, count in counts.items() if count >= share * len(runs)}
        lines |= dict.fromkeys(sorted(patterns(used, sizes, members)))
    script = [HEADER, "SECTIONS { .text.hot : {", *lines, "} } INSERT BEFORE .text;", ""]
    (ROOT / "crates/lemmac/hot.ld").write_text("\n".join(script))


if __name__ == "__main__":
    main()
