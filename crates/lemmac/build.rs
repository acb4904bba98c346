//! Links the command at a fixed address, as clang and gcc often are. Relocating its tables at each start would take
//! a quarter of the time for a small kernel.

fn main() {
    let setting = |name| std::env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    if setting("OS") == "linux" && !setting("FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
