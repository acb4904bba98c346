"""The real programs: C sources from pinned crates, each with a driver that prints a checksum of its work."""

import hashlib
import shutil
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from tools import CLANG, INPUTS, ROOT, TARGET, run

CACHE = TARGET / "bench"
DRIVERS = ROOT / "bench/programs"


@dataclass(frozen=True)
class Program:
    """An entry of programs.toml."""

    name: str
    crate: str
    version: str
    root: str
    sources: list[str]
    flags: list[str]
    skip: list[str] = field(default_factory=list)

    def fetch(self) -> Path:
        """Has cargo download the crate, which is never built, and gives the folder of its C sources."""
        project = CACHE / "crates" / f"{self.crate}-{self.version}"
        if not (project / "fetched").exists():
            project.mkdir(parents=True, exist_ok=True)
            (project / "lib.rs").touch()
            (project / "Cargo.toml").write_text(
                '[package]\nname = "corpus"\nedition = "2021"\n[lib]\npath = "lib.rs"\n[workspace]\n'
                f'[dependencies]\n{self.crate} = {{ version = "={self.version}", default-features = false }}\n'
            )
            run("cargo", "vendor", "--respect-source-config", "vendor", folder=project)
            (project / "fetched").touch()
        return project / "vendor" / self.crate / self.root

    def modules(self, kind: str) -> list[Path]:
        """The program as bitcode of one of the kinds in INPUTS. It is kept until its recipe changes."""
        driver = DRIVERS / f"{self.name}.c"
        clang = [*CLANG, *INPUTS[kind].clang, "-DNDEBUG", "-I.", *self.flags, "-c", "-emit-llvm"]
        recipe = repr([self, clang, driver.read_text(), (DRIVERS / "workload.h").read_text()])
        folder = CACHE / self.name / kind
        stamp = folder / hashlib.sha256(recipe.encode()).hexdigest()
        if not stamp.exists():
            root = self.fetch()
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            found = [path.relative_to(root) for pattern in self.sources for path in root.glob(pattern)]
            sources = {"-".join(path.with_suffix("").parts): path for path in found if path.name not in self.skip}
            for name, source in {**sources, "driver": driver}.items():
                run(*clang, source, "-o", folder / f"{name}.bc", folder=root)
            stamp.touch()
        return sorted(folder.glob("*.bc"))


def programs() -> dict[str, Program]:
    entries = tomllib.loads((DRIVERS / "programs.toml").read_text())
    return {name: Program(name, **entry) for name, entry in entries.items()}
