//! Makes the command start sooner. Relocating its tables and loading the C library at each start costs much of
//! the time for a small kernel. `crt-static` would do the same, but cargo cannot set it for one binary alone.

use std::path::Path;
use std::process::Command;

/// What the standard library asks the linker for, always as shared libraries.
const SYSTEM_LIBRARIES: [&str; 7] = ["c", "m", "rt", "pthread", "dl", "util", "gcc_s"];
const ARCHIVES: [&str; 8] = ["c", "m", "rt", "pthread", "dl", "util", "gcc_eh", "gcc"];

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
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
    Ok(())
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}

/// Some distributions package it apart. `cc` then prints the bare name.
fn has_static_libc() -> bool {
    Command::new("cc").arg("-print-file-name=libc.a").output().is_ok_and(|found| found.stdout.starts_with(b"/"))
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
