//! Compiles functions with lemmac, runs them, and compares with what `llc-22`'s code for AArch64 gives under QEMU.

use crate::generator::Target;
use lemmac_sim::{Argument, CodeObject, Launch};
use std::process::{Command, Output};
use tempfile::TempDir;

const LINK: &str = "--target=aarch64-linux-gnu -fuse-ld=lld oracle.o -lm -o program";
const EMULATE: &str = "60 qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu program";
/// As in the driver. On AMDGPU each round is a lane.
const ROUNDS: usize = 40;
const INPUT: usize = 5 * 2048;
const OUTPUT: usize = 4096;

pub const WAYS: [&str; 4] =
    ["llc -O0 promoted.bc", "llc -O2 promoted.bc", "compile -O2 tested.ll", "compile -Os promoted.bc"];

pub struct Judge {
    pub folder: TempDir,
    pub target: Target,
}

pub struct Fault {
    /// Unknown if lemmac failed.
    pub function: Option<usize>,
    pub message: String,
}

impl Judge {
    pub fn new(target: Target) -> Self {
        let judge = Self { folder: tempfile::tempdir().unwrap(), target };
        judge.write("driver.c", include_str!("driver.c"));
        let mode = if target == Target::Amdgpu { "-DRECORD" } else { "" };
        judge.run("clang-22", &format!("--target=aarch64-linux-gnu -O1 -c driver.c {mode}"));
        judge
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.folder.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.folder.path().join(name)).unwrap()
    }

    fn attempt(&self, program: &str, arguments: &str) -> Output {
        let output = Command::new(program).args(arguments.split_whitespace()).current_dir(&self.folder).output();
        output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"))
    }

    fn run(&self, program: &str, arguments: &str) -> Vec<u8> {
        let output = self.attempt(program, arguments);
        assert!(output.status.success(), "{program} {arguments}:\n{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    fn write_module(&self, own: &str, other: &str, target: Target, functions: &[String]) {
        let is_alone =
            |line: &&str| self.target == Target::AArch64 || !line.starts_with("declare") || !line.contains("@other.");
        let other = if self.target == Target::AArch64 { other } else { own };
        let text = functions.concat().lines().filter(is_alone).collect::<Vec<_>>().join("\n");
        let text = text.replace("@own.", &format!("@{own}.")).replace("@other.", &format!("@{other}."));
        let (triple, entries) = if target == Target::AArch64 {
            let table: String = (0..functions.len()).map(|index| format!("ptr @f{index}, ")).collect();
            (
                "aarch64-unknown-linux-gnu",
                format!("@{own}_all = constant [{} x ptr] [{table}ptr null]", functions.len() + 1),
            )
        } else {
            ("amdgcn-amd-amdhsa", (0..functions.len()).map(kernel).collect())
        };
        self.write(&format!("{own}.ll"), format!("target triple = \"{triple}\"\n{text}\n{entries}\n"));
    }

    /// False if LLVM cannot compile them.
    pub fn prepare(&self, functions: &[String]) -> bool {
        self.write_module("tested", "oracle", self.target, functions);
        self.write_module("oracle", "tested", Target::AArch64, functions);
        self.run(&lemmac(), "opt -passes=mem2reg tested.ll -o promoted.bc");
        self.run("opt-22", "-passes=mem2reg oracle.ll -o oracle.bc");
        // LLVM's tidying turns some narrow switches into wrong tables.
        let options =
            "-O1 -aarch64-enable-atomic-cfg-tidy=false -expand-fp-convert-bits=128 -relocation-model=pic -filetype=obj";
        let is_compiled = self.attempt("llc-22", &format!("{options} oracle.bc")).status.success();
        if is_compiled && self.target == Target::Amdgpu {
            self.run("clang-22", &format!("driver.o {LINK}"));
            self.write("record", self.run("timeout", EMULATE));
        }
        is_compiled
    }

    pub fn first_fault(&self, way: &str, count: usize) -> Option<Fault> {
        let compiled = self.attempt(&lemmac(), &format!("{way} -verify-each -filetype=obj -o tested.o"));
        if !compiled.status.success() {
            return Some(Fault { function: None, message: String::from_utf8_lossy(&compiled.stderr).into_owned() });
        }
        if self.target == Target::AArch64 { self.emulate(count) } else { self.simulate(count) }
    }

    fn emulate(&self, count: usize) -> Option<Fault> {
        self.run("clang-22", &format!("driver.o tested.o {LINK}"));
        let output = self.attempt("timeout", EMULATE);
        let mut report = String::from_utf8_lossy(&output.stdout).into_owned();
        if !output.status.success() {
            report += &format!(" {}", output.status);
        }
        assert!(!output.status.success() || report.lines().count() == count + 1);
        let (index, message) = report.lines().find_map(|line| line.split_once(' '))?;
        Some(Fault { function: index.parse().ok(), message: message.into() })
    }

    fn simulate(&self, count: usize) -> Option<Fault> {
        let record = self.read("record");
        let (inputs, outputs) = record.split_at(ROUNDS * INPUT);
        assert_eq!(outputs.len(), count * ROUNDS * OUTPUT);
        let object = CodeObject::load(&self.read("tested.o")).unwrap();
        let launch = Launch::new([ROUNDS as u32, 1, 1], [ROUNDS as u32, 1, 1]);
        outputs.chunks(ROUNDS * OUTPUT).enumerate().find_map(|(index, expected)| {
            let mut arguments = [Argument::Buffer(inputs.into()), Argument::Buffer(vec![0x5a; expected.len()])];
            let outcome = object.run(object.kernel(&format!("kernel{index}")).unwrap(), &launch, &mut arguments);
            let message = match (outcome, &arguments[1]) {
                (Err(error), _) => error.0,
                (_, Argument::Buffer(got)) => {
                    let at = got.iter().zip(expected).position(|(got, expected)| got != expected)? & !15;
                    let [got, expected] = [got, expected].map(|bytes| &bytes[at..at + 16]);
                    format!("lane {}, from byte {}: got {got:02x?}, expected {expected:02x?}", at / OUTPUT, at % OUTPUT)
                }
                _ => unreachable!(),
            };
            Some(Fault { function: Some(index), message })
        })
    }
}

fn lemmac() -> String {
    std::env::var("LEMMAC").unwrap_or(env!("CARGO_BIN_EXE_lemmac").into())
}

fn kernel(index: usize) -> String {
    format!(
        "define amdgpu_kernel void @kernel{index}(ptr %inputs, ptr %outputs) {{
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %in = getelementptr [{INPUT} x i8], ptr %inputs, i32 %lane
  %out = getelementptr [{OUTPUT} x i8], ptr %outputs, i32 %lane
  call void @f{index}(ptr %in, ptr %out, ptr %inputs) alwaysinline
  ret void
}}
"
    )
}
