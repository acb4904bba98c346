//! Compiles a module in a folder of its own, and runs it on the simulator.

use lemmac_sim::{Argument, CodeObject, Launch};
use object::{Object, ObjectSection};
use std::process::{Command, Output};
use tempfile::TempDir;

pub const HEADER: &str = "target triple = \"amdgcn-amd-amdhsa\"
declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.workgroup.id.x()
declare void @llvm.amdgcn.s.barrier()
";

/// A folder with the module in `a.ll`.
pub struct Folder(pub TempDir);

impl Folder {
    pub fn with(source: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.ll"), format!("{HEADER}{source}")).unwrap();
        Self(folder)
    }

    pub fn attempt(&self, line: &str) -> Output {
        let (program, arguments) = line.split_once(' ').unwrap();
        let program = if program == "lemmac" { env!("CARGO_BIN_EXE_lemmac") } else { program };
        Command::new(program).args(arguments.split_whitespace()).current_dir(&self.0).output().unwrap()
    }

    /// Returns what it printed to stderr.
    pub fn run(&self, line: &str) -> String {
        let output = self.attempt(line);
        let messages = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{line}: {messages}");
        messages
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), contents).unwrap();
    }

    /// Makes `a.o`, and checks that the assembly text, which it returns, makes the same.
    pub fn compile(&self, options: &str) -> String {
        self.run(&format!("lemmac llc -verify-each {options} a.ll -filetype=obj -o a.o"));
        self.run(&format!("lemmac llc {options} a.ll -o a.s"));
        self.run("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx1100 -filetype=obj a.s -o b.o");
        let files = ["a.o", "b.o"].map(|name| self.read(name));
        for name in [".text", ".rodata", ".data", ".note"] {
            let [ours, theirs] = files.each_ref().map(|bytes| {
                object::File::parse(&**bytes).unwrap().section_by_name(name).map(|section| section.data().unwrap())
            });
            assert!(ours == theirs, "llvm-mc makes another {name}");
        }
        String::from_utf8(self.read("a.s")).unwrap()
    }

    /// Runs the kernel `main` on one buffer.
    pub fn launch(&self, name: &str, [groups, size]: [u32; 2], words: &[u32]) -> Vec<u32> {
        let object = CodeObject::load(&self.read(name)).unwrap();
        let mut arguments = [Argument::Buffer(words.iter().flat_map(|word| word.to_le_bytes()).collect())];
        let launch = Launch { check_ordering: true, ..Launch::new([groups * size, 1, 1], [size, 1, 1]) };
        object.run(object.kernel("main").unwrap(), &launch, &mut arguments).unwrap();
        let [Argument::Buffer(bytes)] = arguments else { unreachable!() };
        bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
    }
}
