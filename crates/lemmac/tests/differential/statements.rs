//! The body of a generated function.

use crate::generator::{Generator, Operand, Shape};
use std::collections::BTreeSet;

impl Generator {
    pub fn statement(&mut self) {
        match self.below(40) {
            0..3 => self.switch(),
            3 => self.transfer(),
            4 => self.atomic(),
            5 => self.masked_or_indexed(),
            _ => {
                let shape = self.shape();
                let mut value = self.input(shape);
                for _ in 0..self.pick(&[1, 1, 2, 3]) {
                    value = self.operation(&value);
                }
                self.output(&value, 16);
            }
        }
    }

    /// A loop that tries every case of a switch, and the values next to them.
    fn switch(&mut self) {
        let shape = Shape::int(self.pick(&[3, 8, 8, 16, 32, 32, 32, 40, 64, 64, 128]));
        let (mut cases, mut number) = (Vec::new(), 0);
        for _ in 0..self.pick(&[1, 1, 2, 5]) {
            number = if self.one_in(2) {
                self.below(5).into()
            } else {
                self.number(shape.width).wrapping_sub(self.below(4).into())
            };
            let gap = self.pick(&[1, 1, 3, 10, 1000]);
            for _ in 0..self.pick(&[1, 2, 3, 6, 12, 25]) {
                cases.push(number);
                number = number.wrapping_add((1 + self.below(gap)).into());
            }
        }
        let mut seen = BTreeSet::new();
        cases.retain(|&case| seen.insert(Self::splat(shape, case).name));
        let (has_default, targets) = (!self.one_in(4), self.pick(&[1, 2, 3, 8, 20]));
        let distances = if has_default { -1..2 } else { 0..1 };
        let near = cases.iter().flat_map(|&case| distances.clone().map(move |distance| case.wrapping_add(distance)));
        let tried = near.chain(has_default.then_some([0, -1, number]).into_iter().flatten());
        let tried: Vec<_> = tried.map(|number| Self::splat(shape, number).to_string()).collect();
        let table = self.fresh_name();
        self.support += &format!("@{table} = internal constant [{} x {shape}] [{}]\n", tried.len(), tried.join(", "));
        self.line("entry: br label %loop\n  loop: %at = phi i64 [0, %entry], [%next, %done]".into());
        self.line(format!("%from = getelementptr {shape}, ptr @{table}, i64 %at\n  %tested = load {shape}, ptr %from"));
        let (mut arms, mut incoming) = (String::new(), String::new());
        for &case in &cases {
            // Target zero is the merge itself, with an entry in its phi for each edge.
            let target = self.below(targets + 1);
            arms += &format!(
                " {}, label %{}",
                Self::splat(shape, case),
                if target == 0 { "done".into() } else { format!("t{target}") }
            );
            incoming += if target == 0 { ", [0, %loop]" } else { "" };
        }
        self.line(format!(
            "switch {shape} %tested, label %{} [{arms} ]",
            if has_default { "default" } else { "never" }
        ));
        self.line("never: unreachable\n  default: br label %done".into());
        for target in 1..=targets {
            self.line(format!("t{target}: br label %done"));
            incoming += &format!(", [{target}, %t{target}]");
        }
        self.line(format!("done: %which = phi i8 [-1, %default]{incoming}"));
        self.line(
            "%to = getelementptr i8, ptr %out, i64 %at\n  store i8 %which, ptr %to\n  %next = add i64 %at, 1".into(),
        );
        self.line(format!(
            "%again = icmp ult i64 %next, {}\n  br i1 %again, label %loop, label %exit\n  exit:",
            tried.len()
        ));
    }

    fn transfer(&mut self) {
        self.declare("void @llvm.memset.p0.i32(ptr, i8, i32, i1)".into());
        self.declare("void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)".into());
        self.declare("void @llvm.memmove.p0.p0.i32(ptr, ptr, i32, i1)".into());
        for name in ["memcpy.p0.p0", "memmove.p0.p0", "memset.p0", "memmove.p0.p0"] {
            let [to, from] = [(); 2].map(|()| self.below(40));
            let (limit, is_volatile) = (self.pick(&[20, 70, 300]), self.one_in(4));
            let source = match name {
                "memset.p0" => self.operand(Shape::int(8)).to_string(),
                _ => format!("ptr {}", self.address(if name.starts_with("memcpy") { "%in" } else { "%out" }, from)),
            };
            let (to, length) = (self.address("%out", to), self.below(limit));
            self.line(format!("call void @llvm.{name}.i32(ptr {to}, {source}, i32 {length}, i1 {is_volatile})"));
        }
    }

    fn atomic(&mut self) {
        let shape = if self.one_in(4) { self.float_shape(0) } else { Shape::int(self.pick(&[8, 16, 32, 64, 128])) };
        let ([old, operand], size) = ([(); 2].map(|()| self.input(shape)), shape.width / 8);
        self.line(format!("store atomic {old}, ptr %out release, align {size}"));
        let integer_updates = "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat";
        let update = self.word(if shape.is_float { "xchg fadd fsub" } else { integer_updates });
        let result = if !shape.is_float && self.one_in(3) {
            let expected = if self.one_in(2) { &old } else { &operand };
            let pair = self.named(format!("cmpxchg ptr %out, {expected}, {operand} seq_cst acquire, align {size}"));
            let succeeded = self.emit(Shape::int(1), format!("extractvalue {{ {shape}, i1 }} {pair}, 1"));
            self.output(&succeeded, 32);
            self.emit(shape, format!("extractvalue {{ {shape}, i1 }} {pair}, 0"))
        } else {
            self.emit(shape, format!("atomicrmw {update} ptr %out, {operand} seq_cst, align {size}"))
        };
        let new = self.emit(shape, format!("load atomic {shape}, ptr %out acquire, align {size}"));
        self.output(&result, 16);
        self.output(&new, 0);
    }

    /// Masked accesses, some through vectors of pointers.
    fn masked_or_indexed(&mut self) {
        let shape = Shape::int(self.pick(&[8, 32, 64])).with_lanes(self.lanes().min(8));
        let (kept, name) = (self.input(shape), shape.mangled());
        let [reads, writes] = [(); 2].map(|()| self.input(shape.ints(1)));
        let (mask, pointers) = (reads.shape, format!("<{} x ptr>", shape.lanes));
        let ([load, store], ty, [from, to]) = if self.one_in(2) {
            let names = self.pick(&[["load", "store"], ["expandload", "compressstore"]]);
            let suffix = if names[0] == "load" { ".p0" } else { "" };
            (names.map(|kind| format!("{kind}.{name}{suffix}")), "ptr", ["%in", "%out"].map(String::from))
        } else {
            let indices = self.input(shape.ints(6));
            let indices: Operand = self.cast("zext", &indices, shape.ints(32));
            let element = shape.with_lanes(0);
            let addresses = ["%in", "%out"]
                .map(|base| self.named(format!("getelementptr [2 x {element}], ptr {base}, {indices}, i64 1")));
            (["gather", "scatter"].map(|kind| format!("{kind}.{name}.v{}p0", shape.lanes)), &*pointers, addresses)
        };
        self.declare(format!("{shape} @llvm.masked.{load}({ty}, {mask}, {shape})"));
        self.declare(format!("void @llvm.masked.{store}({shape}, {ty}, {mask})"));
        let loaded = self.emit(shape, format!("call {shape} @llvm.masked.{load}({ty} {from}, {reads}, {kept})"));
        self.line(format!("call void @llvm.masked.{store}({loaded}, {ty} {to}, {writes})"));
    }
}
