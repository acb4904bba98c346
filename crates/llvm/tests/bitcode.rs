//! Bitcode, read or written, must be the same IR as the text of the same module, and damaged bitcode an error.
//!
//! LLVM's tools write both forms of each file in `bitcode/` when the test runs. Older versions of clang are tried
//! where they are installed.

use lemmac_ir::{Function, GlobalId, GlobalKind, Module, Result, verify_function, verify_module};
use lemmac_llvm::{ReadOptions, print_module, read, write_bitcode};
use std::io::Write;
use std::process::{Command, Stdio};

fn source(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/bitcode/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The output of a command that reads its input whole before it writes.
fn run(command: &str, input: &[u8]) -> Vec<u8> {
    let mut words = command.split_whitespace();
    let mut child = Command::new(words.next().unwrap())
        .args(words)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| panic!("cannot run '{command}': {error}"));
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "'{command}' failed");
    output.stdout
}

fn assemble(text: &[u8]) -> Vec<u8> {
    run("llvm-as-22", text)
}

fn clang(version: u32, file: &str, flags: &str) -> Vec<u8> {
    let language = if file.ends_with(".c") { "c" } else { "c++" };
    let fixed = "--target=aarch64-linux-gnu -w -fno-discard-value-names -emit-llvm -o - -";
    run(&format!("clang-{version} -x {language} {flags} {fixed}"), &source(file))
}

fn keeping(everything: bool) -> ReadOptions {
    ReadOptions { keep_names: everything, keep_debug_info: everything, ..ReadOptions::default() }
}

fn load(input: &[u8], options: &ReadOptions) -> Result<(Module, Vec<Option<Function>>)> {
    let (module, source) = read(input, options)?;
    verify_module(&module)?;
    let take = |id: GlobalId| module[id].has_body().then(|| source.take(&module, id)).transpose();
    let bodies = module.global_ids().map(take).collect::<Result<Vec<_>>>()?;
    bodies.iter().flatten().try_for_each(|body| verify_function(&module, body))?;
    Ok((module, bodies))
}

fn print(input: &[u8], options: &ReadOptions) -> Result<String> {
    let (module, bodies) = load(input, options)?;
    Ok(String::from_utf8_lossy(&print_module(&module, &bodies)).into_owned())
}

/// LLVM must see the same module in the bitcode that is written as in the text that is printed, and so must the reader.
fn assert_written_as_printed(case: &str, input: &[u8]) {
    let write = |input: &[u8]| {
        let (module, bodies) = load(input, &keeping(true)).unwrap();
        write_bitcode(&module, &bodies).unwrap_or_else(|error| panic!("{case}: {error}"))
    };
    // The printer and LLVM's reader both turn old constant expressions into instructions, but in different places.
    run("opt-22 -passes=verify -disable-output", &write(input));
    let printed = print(input, &keeping(true)).unwrap();
    let written = write(printed.as_bytes());
    let through_llvm = |input: &[u8]| print(&run("opt-22 -passes=verify -f", input), &keeping(true)).unwrap();
    // LLVM upgrades an old data layout only when it reads bitcode.
    let expected = through_llvm(&assemble(printed.as_bytes()));
    for found in [through_llvm(&written), through_llvm(&assemble(print(&written, &keeping(true)).unwrap().as_bytes()))]
    {
        found
            .lines()
            .zip(expected.lines())
            .for_each(|(found, expected)| assert_eq!(found, expected, "{case}, as written"));
        assert_eq!(found.len(), expected.len(), "{case}");
    }
}

fn assert_same_ir(case: &str, bitcode: &[u8], text: &[u8]) {
    let print_both = |options: &ReadOptions| {
        [bitcode, text].map(|input| print(input, options).unwrap_or_else(|error| panic!("{case}: {error}")))
    };
    let [found, expected] = print_both(&keeping(true));
    for (found, expected) in found.lines().zip(expected.lines()) {
        assert_eq!(found, expected, "{case}, from bitcode and from text");
    }
    assert_eq!(found.len(), expected.len(), "{case}");
    assert_written_as_printed(case, text);
    // The readers differ in how many empty nodes they leave for debug information, and the assembler merges those.
    let without_debug_info = print_both(&ReadOptions { keep_debug_info: false, ..keeping(true) });
    let [found, expected] = without_debug_info.map(|printed| assemble(printed.as_bytes()));
    assert!(found == expected, "{case}, without debug information");
}

#[test]
fn assembled_modules_read_as_their_text() {
    for file in ["attributes.ll", "globals.ll", "instructions.ll"] {
        let bitcode = assemble(&source(file));
        assert_same_ir(file, &bitcode, &run("llvm-dis-22", &bitcode));
    }
}

#[test]
fn compiled_modules_read_as_their_text() {
    let is_installed = |version: &u32| Command::new(format!("clang-{version}")).arg("--version").output().is_ok();
    for version in [15, 16, 19].into_iter().filter(is_installed).chain([22]) {
        let pointers = if version == 15 { "-Xclang -no-opaque-pointers" } else { "" };
        for file in ["program.c", "program.cpp"] {
            for flags in [format!("-O0 -g {pointers}"), "-O2 -g -fdebug-macro".to_owned()] {
                let [bitcode, text] = ["-c", "-S"].map(|form| clang(version, file, &format!("{flags} {form}")));
                assert_same_ir(&format!("clang-{version} {flags} {file}"), &bitcode, &text);
            }
        }
    }
}

#[test]
fn debug_information_is_noted_when_it_is_dropped() {
    for (flags, expected) in [("-c", false), ("-c -g", true)] {
        let bitcode = clang(22, "program.c", flags);
        assert_eq!(read(&bitcode, &keeping(false)).unwrap().0.had_debug_info, expected);
        assert!(!print(&bitcode, &keeping(false)).unwrap().contains("!DI"));
    }
}

#[test]
fn the_wrapper_is_taken_off() {
    let bitcode = assemble(b"target triple = \"arm64-apple-macosx\"\n@answer = global i32 42");
    assert!(bitcode.starts_with(b"\xde\xc0\x17\x0b"));
    assert!(print(&bitcode, &keeping(false)).unwrap().contains("@answer = global i32 42"));
}

#[test]
fn the_options_give_a_target_to_a_module_without_one() {
    let options = ReadOptions {
        triple: Some("small".to_owned()),
        default_layout: |triple| (triple == "small").then_some("e-p:16:16"),
        ..keeping(false)
    };
    let bitcode =
        assemble(b"@table = global [4 x ptr] poison\n@last = global ptr getelementptr (ptr, ptr @table, i8 3)");
    let (module, _) = read(&bitcode, &options).unwrap();
    assert_eq!((module.triple.as_str(), module.types.layout().text.as_str()), ("small", "e-p:16:16"));
    let GlobalKind::Variable { initializer, .. } = module.globals[1].kind else { panic!("not a variable") };
    assert_eq!(module.constants.global_of(initializer).1, 6);
}

#[test]
fn what_is_unsupported_is_refused_by_name() {
    let mut nested = "@deep = global i64 ptrtoint (ptr @deep to i64)".to_owned();
    for _ in 0..300 {
        nested = nested.replacen("i64 ", "i64 xor (i64 ptrtoint (ptr @deep to i64), i64 ", 1) + ")";
    }
    for (text, message) in [
        ("declare void @f(<vscale x 2 x i8>)", "a scalable vector"),
        ("declare void @f() gc \"x\"", "in function 'f': gc"),
        ("@v = global i8 0, partition \"x\"", "in global 'v': partition"),
        ("declare void @f()\n@v = global ptr no_cfi @f", "no_cfi"),
        (
            "define void @f() { call void @f() [\"deopt\"()]\nret void }",
            "in function 'f': the operand bundle \"deopt\"",
        ),
        ("define void @f() { callbr void asm \"\", \"\"() to label %a []\na: ret void }", "in function 'f': callbr"),
        (&nested, "a constant nested more than 200 deep"),
    ] {
        let error = print(&assemble(text.as_bytes()), &keeping(false)).unwrap_err();
        assert_eq!(error.message, format!("{message} is not supported"));
    }
}

/// The driver does not run the verifier on what it compiles from bitcode.
#[test]
fn bodies_are_checked_as_they_are_decoded() {
    for (body, message) in [
        ("store atomic i7 0, ptr null seq_cst, align 1\nret void", "size is a power of two"),
        ("invoke void @f() to label %a unwind label %a\na: ret void", "must unwind to a landingpad"),
        ("br label %a\na: %p = phi i8 [0, %a]\nret void", "no entry for one of its block's predecessors"),
        ("a: br label %a", "unknown branch target 0"),
    ] {
        let bitcode = run("llvm-as-22 -disable-verify", format!("define void @f() {{ {body} }}").as_bytes());
        let (module, bodies) = read(&bitcode, &keeping(false)).unwrap();
        let error = bodies.take(&module, GlobalId(0)).unwrap_err().message;
        assert!(error.starts_with("in function 'f': ") && error.contains(message), "{error}");
    }
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let bitcode = assemble(&source("globals.ll"));
    for length in 4..bitcode.len() {
        let error = read(&bitcode[..length], &keeping(true)).err().expect("the string table at the end is cut");
        assert!(error.message.starts_with("invalid bitcode: "), "{error}");
    }
}

/// Damage may leave a valid module, so what this shows is that nothing panics, hangs or runs out of memory.
#[test]
fn damage_gives_an_error_or_a_module() {
    const ROUNDS: usize = 400;
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    let mut random = |limit: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % limit
    };
    let assembled = ["attributes.ll", "globals.ll", "instructions.ll"].map(|file| assemble(&source(file)));
    for bitcode in assembled.into_iter().chain([clang(22, "program.c", "-c -O2 -g")]) {
        let mut refused = 0;
        for round in 0..ROUNDS {
            let mut damaged = bitcode.clone();
            let position = 4 + random(bitcode.len() - 4);
            damaged[position] ^= if round % 4 == 0 { 1 + random(255) as u8 } else { 1 << random(8) };
            refused += usize::from(print(&damaged, &keeping(round % 3 != 0)).is_err());
        }
        assert!(refused > ROUNDS / 5, "only {refused} damaged files were refused");
    }
}
