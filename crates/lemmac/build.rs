//! Makes the command start sooner. Relocating its tables and loading the C library at each start costs much of
//! the time for a small kernel. `crt-static` would do the same, but cargo cannot set it for one binary alone.
//! Mapping its code costs as much again, unless the functions that every run needs lie together, as `hot.ld` has them.

use std::path::Path;
use std::process::Command;

/// What the standard library asks the linker for, always as shared libraries.
const SYSTEM_LIBRARIES: [&str; 7] = ["c", "m", "rt", "pthread", "dl", "util", "gcc_s"];
const ARCHIVES: [&str; 8] = ["c", "m", "rt", "pthread", "dl", "util", "gcc_eh", "gcc"];
/// LLD 22 takes this for its opposite, and in other versions it is the default. Linux caches a file that was written
/// through a mapping as single pages, which cost more to map at each start than the large ones of a plain write.
const PLAIN_WRITE: &str = "-Wl,--mmap-output-file";

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=hot.ld");
    println!("cargo::rerun-if-env-changed=LEMMAC_SHARED_LIBC");
    let target = |name| variable(&format!("CARGO_CFG_TARGET_{name}"));
    if target("OS") != "linux" || target("ENV") != "gnu" || target("FEATURE").contains("crt-static") {
        return Ok(());
    }
    println!("cargo::rustc-link-arg-bins=-no-pie");
    let links_with_cc = variable("HOST") == variable("TARGET") && variable("RUSTC_LINKER").is_empty();
    let is_wanted = variable("LEMMAC_SHARED_LIBC").is_empty() && variable("CARGO_CFG_SANITIZE").is_empty();
    if links_with_cc && is_wanted && has_static_libc() {
        link_statically(&variable("OUT_DIR"))?;
    }
    let layout = format!("-T{}/hot.ld", variable("CARGO_MANIFEST_DIR"));
    for flag in [&layout, PLAIN_WRITE] {
        if links_with_cc && variable("OPT_LEVEL") == "3" && linker_takes(flag)? {
            println!("cargo::rustc-link-arg-bins={flag}");
        }
    }
    Ok(())
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}

/// Some distributions package it apart. `cc` then prints the bare name.
fn has_static_libc() -> bool {
    Command::new("cc").arg("-print-file-name=libc.a").output().is_ok_and(|found| found.stdout.starts_with(b"/"))
}

/// Links and runs an empty program, since the toolchain and the user's flags both choose the linker.
fn linker_takes(flag: &str) -> std::io::Result<bool> {
    let probe = Path::new(&variable("OUT_DIR")).join("probe");
    std::fs::write(probe.with_extension("rs"), "fn main() {}")?;
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f')).arg(format!("-Clink-arg={flag}"));
    let is_linked = rustc.arg(probe.with_extension("rs")).arg("-o").arg(&probe).output()?.status.success();
    Ok(is_linked && Command::new(probe).status()?.success())
}

/// Shadows each shared library with a linker script that names the archives.
fn link_statically(folder: &str) -> std::io::Result<()> {
    let script = format!("GROUP({})\n", ARCHIVES.map(|name| format!("-l:lib{name}.a")).join(" "));
    for name in SYSTEM_LIBRARIES {
        std::fs::write(Path::new(folder).join(format!("lib{name}.so")), &script)?;
    }
    println!("cargo::rustc-link-arg-bins=-L{folder}");
    println!("cargo::rustc-link-arg-bins=-static");
    Ok(())
}
