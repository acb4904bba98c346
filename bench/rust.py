"""Crates from crates.io, and a Rust toolchain that makes bitcode for AArch64."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from tools import CACHE, Failure, run

TRIPLE = "aarch64-unknown-linux-gnu"
CONDA_VERSION = "1.94.0"


def fetch_crate(crate: str, version: str) -> Path:
    """Has cargo download a crate, and gives its folder."""
    project = CACHE / "crates" / f"{crate}-{version}"
    if not (project / "fetched").exists():
        project.mkdir(parents=True, exist_ok=True)
        (project / "lib.rs").touch()
        (project / "Cargo.toml").write_text(
            '[package]\nname = "corpus"\nedition = "2021"\n[lib]\npath = "lib.rs"\n[workspace]\n'
            f'[dependencies]\n{crate} = {{ version = "={version}", default-features = false }}\n'
        )
        run("cargo", "vendor", "--respect-source-config", "vendor", folder=project)
        (project / "fetched").touch()
    return project / "vendor" / crate


@cache
def toolchain_path() -> str:
    """A PATH whose rustc has AArch64's standard library: the installed one if it can, or else conda-forge's."""
    path, conda = os.environ["PATH"], CACHE / "rust"
    if Path(run("rustc", "--print=target-libdir", f"--target={TRIPLE}").stdout.strip()).exists():
        return path
    if not (conda / "lib/rustlib" / TRIPLE).exists():
        if not shutil.which("micromamba"):
            run("rustup", "target", "add", TRIPLE)
            return path
        packages = [f"rust={CONDA_VERSION}", f"rust-std-{TRIPLE}={CONDA_VERSION}"]
        run("micromamba", "create", "--yes", "--prefix", conda, "--channel", "conda-forge", *packages)
    return f"{conda / 'bin'}:{path}"


def cargo(arguments: Sequence[str], flags: Sequence[str], folder: Path, **variables: str) -> str:
    """A release build for AArch64 in which rustc's objects are bitcode. Gives what it prints."""
    variables |= {"PATH": toolchain_path(), "CARGO_ENCODED_RUSTFLAGS": "\x1f".join(["-Clinker-plugin-lto", *flags])}
    command = ["cargo", arguments[0], "--release", f"--target={TRIPLE}", *arguments[1:]]
    result = subprocess.run(
        command, cwd=folder, env=os.environ | variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
    )
    output = result.stdout.decode(errors="replace")
    if result.returncode:
        raise Failure(f"{' '.join(command)} in {folder}: status {result.returncode}\n{output[-3000:]}")
    return output
