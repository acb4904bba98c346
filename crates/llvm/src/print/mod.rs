//! Prints the IR as LLVM 22's text.
//!
//! Structs, attribute groups, metadata and the declarations of intrinsics are noted as the globals use them, and
//! printed afterwards, so only what is reachable appears. Whatever code generation has made of a function prints too,
//! for people to read.

mod calls;
mod constants;
mod globals;
mod instructions;
mod metadata;
pub(crate) mod names;
mod obsolete;
mod types;

use lemmac_ir::{Block, Function, GlobalId, Line, Loc, Module, Op, Type, Value};
use names::{LocalNames, Numbering, Quoted};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// Appends formatted text to a printer's output.
macro_rules! put {
    ($printer:expr, $($format:tt)*) => {
        std::fmt::Write::write_fmt(&mut $printer.out, format_args!($($format)*)).expect("a string takes any text")
    };
}
use put;

struct Printer<'a> {
    module: &'a Module,
    /// By global. Empty when one function is printed by itself.
    bodies: &'a [Option<Function>],
    out: String,
    /// Where each instruction starts in `out`.
    starts: Vec<(usize, Loc)>,
    /// The function being printed, and the names in it.
    current: GlobalId,
    locals: LocalNames,
    /// The names in other functions, for their blocks' addresses.
    other_locals: FxHashMap<GlobalId, LocalNames>,
    /// The blocks whose addresses another function takes.
    addressed_blocks: FxHashSet<(GlobalId, Block)>,
    unnamed_globals: Numbering<GlobalId>,
    /// Intrinsics that have an opcode or a record, but are used by name all the same.
    named_intrinsics: FxHashSet<GlobalId>,
    /// The declarations that opcodes need, by name.
    declarations: BTreeMap<String, String>,
    structs: Numbering<Type>,
    unnamed_structs: Numbering<Type>,
    attribute_groups: Numbering<String>,
    nodes: Numbering<metadata::Node>,
}

/// `bodies` is indexed by global.
pub fn print_module(module: &Module, bodies: &[Option<Function>]) -> Vec<u8> {
    let mut printer = Printer::new(module, bodies);
    let rest = printer.capture(|printer| {
        printer.globals();
        let metadata = printer.capture(Printer::all_metadata);
        printer.attribute_groups();
        printer.out.push_str(&metadata);
    });
    printer.header();
    printer.struct_definitions();
    printer.out.push_str(&rest);
    printer.out.trim_start().into()
}

/// Only the definition, without what it refers to.
pub fn print_function(module: &Module, function: &Function) -> Vec<u8> {
    let mut printer = Printer::new(module, &[]);
    printer.function(function.id, Some(function));
    printer.out.into_bytes()
}

/// The same text as [`print_function`] gives.
pub fn print_lines(module: &Module, function: &Function) -> Vec<Line> {
    let mut printer = Printer::new(module, &[]);
    printer.function(function.id, Some(function));
    let (starts, mut offset): (FxHashMap<_, _>, _) = (printer.starts.into_iter().collect(), 0);
    let line = |text: &str| {
        let loc = starts.get(&offset).copied().unwrap_or(Loc::UNKNOWN);
        offset += text.len() + 1;
        Line { text: text.into(), loc }
    };
    printer.out.lines().map(line).collect()
}

fn foreign_blocks(function: &Function) -> impl Iterator<Item = (GlobalId, Block)> {
    let addresses = (0..function.value_count()).map(Value::new).filter(|&value| function.op(value) == Op::BlockAddress);
    addresses.map(|value| function.block_address_of(value)).filter(|&(owner, _)| owner != function.id)
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module, bodies: &'a [Option<Function>]) -> Self {
        Self {
            module,
            bodies,
            out: String::new(),
            starts: Vec::new(),
            current: GlobalId::NONE,
            locals: LocalNames::default(),
            other_locals: FxHashMap::default(),
            addressed_blocks: bodies.iter().flatten().flat_map(foreign_blocks).collect(),
            unnamed_globals: Numbering::default(),
            named_intrinsics: FxHashSet::default(),
            declarations: BTreeMap::new(),
            structs: Numbering::default(),
            unnamed_structs: Numbering::default(),
            attribute_groups: Numbering::default(),
            nodes: Numbering::default(),
        }
    }

    #[inline]
    fn text(&mut self, text: &str) {
        self.out.push_str(text);
    }

    fn text_if(&mut self, condition: bool, text: &str) {
        if condition {
            self.text(text);
        }
    }

    /// A word and a space, unless the word is empty.
    fn keyword(&mut self, word: &str) {
        self.text(word);
        self.text_if(!word.is_empty(), " ");
    }

    /// The items, with commas between them.
    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            self.text_if(index > 0, ", ");
            print(self, item);
        }
    }

    /// What `print` writes, kept out of the output.
    fn capture(&mut self, print: impl FnOnce(&mut Self)) -> String {
        let outer = std::mem::take(&mut self.out);
        print(self);
        std::mem::replace(&mut self.out, outer)
    }

    /// Puts a blank line before what `print` writes, if it writes anything.
    fn section(&mut self, print: impl FnOnce(&mut Self)) {
        let start = self.out.len();
        self.text("\n");
        print(self);
        if self.out.len() == start + 1 {
            self.out.truncate(start);
        }
    }

    fn header(&mut self) {
        let module = self.module;
        for (key, value) in [
            ("source_filename", &*module.source_filename),
            ("target datalayout", module.types.layout().text.as_bytes()),
            ("target triple", module.triple.as_bytes()),
        ] {
            if !value.is_empty() {
                put!(self, "{key} = {}\n", Quoted(value));
            }
        }
        self.section(|printer| {
            for line in module.assembly.split_inclusive(|&byte| byte == b'\n') {
                put!(printer, "module asm {}\n", Quoted(line.strip_suffix(b"\n").unwrap_or(line)));
            }
        });
    }
}
