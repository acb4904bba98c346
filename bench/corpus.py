"""The real programs: sources from pinned crates, each with a driver that prints a checksum of its work."""

import hashlib
import shutil
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from rust import TRIPLE, cargo, fetch_crate
from tools import CACHE, CLANG, INPUTS, ROOT, Word, run

DRIVERS = ROOT / "bench/programs"


@dataclass(frozen=True)
class Program:
    """An entry of programs.toml."""

    name: str
    language: str = "c"
    crate: str = ""
    version: str = ""
    root: str = ""
    sources: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    skip: list[str] = field(default_factory=list)

    def driver(self) -> Path:
        return DRIVERS / f"{self.name}.{self.language}"

    def commands(self) -> dict[str, list[Word]]:
        """For C and C++: by the name of each object, the arguments that compile it."""
        root = fetch_crate(self.crate, self.version) / self.root
        found = [path.relative_to(root) for pattern in self.sources for path in sorted(root.glob(pattern))]
        sources = {"-".join(path.with_suffix("").parts): path for path in found if path.name not in self.skip}
        flags: list[Word] = ["-working-directory", root, "-DNDEBUG", "-I.", *self.flags, "-c"]
        return {name: [*flags, source] for name, source in {**sources, "driver": self.driver()}.items()}

    def modules(self, kind: str) -> list[Path]:
        """The program as bitcode of one of the kinds in INPUTS. It is kept until its recipe changes.

        A program in C++ or Rust is linked into one large module.
        """
        is_rust = self.language == "rust"
        files = sorted((DRIVERS / self.name).iterdir()) if is_rust else [self.driver(), DRIVERS / "workload.h"]
        recipe = repr([self, CLANG, INPUTS[kind], [file.read_text() for file in files]])
        folder = CACHE / self.name / kind
        stamp = folder / hashlib.sha256(recipe.encode()).hexdigest()
        if not stamp.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            parts = self.run_rustc(kind, folder) if is_rust else self.run_clang(kind, folder)
            if self.language != "c":
                run("llvm-link-22", *parts, "-o", folder / f"{self.name}.bc")
                for part in parts:
                    part.unlink()
            stamp.touch()
        return sorted(folder.glob("*.bc"))

    def run_clang(self, kind: str, folder: Path) -> list[Path]:
        for name, arguments in self.commands().items():
            run(*CLANG, *INPUTS[kind].clang, *arguments, "-emit-llvm", "-o", folder / f"{name}.bc")
        return sorted(folder.glob("*.bc"))

    def run_rustc(self, kind: str, folder: Path) -> list[Path]:
        """Takes the bitcode out of a static library. What is left of that is the standard library."""
        build, library = folder / "build", folder / "std.a"
        cargo(["build", "--locked", f"--target-dir={build}"], INPUTS[kind].rustc, DRIVERS / self.name)
        (build / TRIPLE / "release/libdriver.a").rename(library)
        run("llvm-ar-22", "x", library, folder=build)
        parts = [part for part in sorted(build.glob("*.o")) if part.read_bytes().startswith(b"BC")]
        run("llvm-ar-22", "d", library, *(part.name for part in parts))
        parts = [part.rename(folder / part.name) for part in parts]
        shutil.rmtree(build)
        return parts

    def libraries(self, kind: str) -> list[Word]:
        """What it is linked with, besides the C library."""
        if self.language == "rust":
            return [CACHE / self.name / kind / "std.a", "-Wl,--gc-sections"]
        return ["-lstdc++"] if self.language == "cpp" else []


def programs() -> dict[str, Program]:
    entries = tomllib.loads((DRIVERS / "programs.toml").read_text())
    return {name: Program(name, **entry) for name, entry in entries.items()}
