//! Operands and constants.

use super::names::{Identifier, LocalName, LocalNames, Quoted};
use super::obsolete::modernize;
use super::{Printer, put};
use crate::common::Callee;
use lemmac_ir::{
    ApInt, Compound, Flags, FloatPredicate, Function, GlobalId, GlobalKind, IntPredicate, Kind, MdId, Op, Type, Value,
    sign_extend,
};

/// The double that equals a float. A conversion would make a signalling NaN quiet.
fn widen(bits: u32) -> u64 {
    match f32::from_bits(bits) {
        number if number.is_nan() => u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29,
        number => f64::from(number).to_bits(),
    }
}

/// Seven digits if they say it exactly, as LLVM does, and else the bits.
fn double_text(bits: u64) -> String {
    let short = format!("{:.6e}", f64::from_bits(bits));
    match short.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) if short.parse().map(f64::to_bits) == Ok(bits) => format!("{digits}e{exponent:+03}"),
        _ => format!("0x{bits:016X}"),
    }
}

impl Printer<'_> {
    pub(super) fn typed(&mut self, function: &Function, value: Value) {
        self.ty(function.ty(value));
        self.text(" ");
        self.value(function, value);
    }

    pub(super) fn typed_list(&mut self, function: &Function, values: impl IntoIterator<Item = Value>) {
        self.list(values, |printer, value| printer.typed(function, value));
    }

    pub(super) fn value(&mut self, function: &Function, value: Value) {
        let (inst, types) = (&function[value], &self.module.types);
        let ty = inst.ty;
        match inst.op {
            Op::Int | Op::Float if ty.is_vector() && function.is_zero(value) => self.text("zeroinitializer"),
            Op::Int | Op::Float if ty.is_vector() => {
                put!(self, "splat ({} ", ty.scalar());
                self.number(ty.scalar(), &function.bits_of(value));
                self.text(")");
            }
            Op::Int | Op::Float => self.number(ty, &function.bits_of(value)),
            Op::Zero if ty == Type::TOKEN => self.text("none"),
            Op::Zero if ty.is_ptr() && !ty.is_vector() => self.text("null"),
            Op::Zero | Op::Undef | Op::Poison => self.text(inst.op.name()),
            Op::Global => self.address(ty, function.global_of(value)),
            Op::BlockAddress => self.block_address(function, value),
            Op::Data => self.data(types.member(ty, 0).unwrap_or(Type::I8), function.data_of(value)),
            Op::Aggregate if let Some(Compound::Struct { packed, .. }) = types.compound(ty) => {
                self.braced(*packed, function.operands(value), |printer, field| printer.typed(function, field));
            }
            Op::Aggregate => {
                self.text(if ty.is_vector() { "<" } else { "[" });
                self.typed_list(function, function.operands(value));
                self.text(if ty.is_vector() { ">" } else { "]" });
            }
            Op::Expr => self.expression(function, value),
            Op::Asm => {
                let asm = function.asm_of(value);
                self.text("asm ");
                self.text_if(asm.side_effect, "sideeffect ");
                self.text_if(asm.align_stack, "alignstack ");
                self.text_if(asm.intel_dialect, "inteldialect ");
                self.text_if(asm.unwinds, "unwind ");
                put!(self, "{}, {}", Quoted(&asm.template), Quoted(&asm.constraints));
            }
            Op::Metadata => self.metadata(MdId(inst.extra())),
            Op::Symbol => put!(self, "@{}", function.symbol_of(value)),
            _ => put!(self, "%{}", self.locals.value(value)),
        }
    }

    fn number(&mut self, ty: Type, bits: &ApInt) {
        let (low, whole) = (bits.low_u64(), bits.to_u128().unwrap_or(0));
        match ty.kind() {
            Kind::Half => put!(self, "0xH{low:04X}"),
            Kind::BFloat => put!(self, "0xR{low:04X}"),
            Kind::Float => self.text(&double_text(widen(low as u32))),
            Kind::Double => self.text(&double_text(low)),
            Kind::X86Fp80 => put!(self, "0xK{whole:020X}"),
            Kind::Fp128 => put!(self, "0xL{:032X}", whole.rotate_left(64)),
            Kind::PpcFp128 => put!(self, "0xM{:032X}", whole.rotate_left(64)),
            _ if ty.width() == 1 => put!(self, "{}", low != 0),
            _ if ty.width() <= 64 => put!(self, "{}", sign_extend(low, ty.width())),
            _ => put!(self, "{}", bits.to_signed()),
        }
    }

    fn data(&mut self, element: Type, bytes: &[u8]) {
        if element == Type::I8 {
            return put!(self, "c{}", Quoted(bytes));
        }
        self.text("[");
        self.list(bytes.chunks(element.width() as usize / 8), |printer, bytes| {
            put!(printer, "{element} ");
            printer.number(element, &ApInt::from_bytes(element.width(), bytes));
        });
        self.text("]");
    }

    pub(super) fn global_name(&mut self, id: GlobalId) {
        match &*self.module[id].name {
            [] => put!(self, "@{}", self.unnamed_globals.number(id)),
            name => put!(self, "@{}", Identifier(name)),
        }
    }

    fn address(&mut self, ty: Type, (id, offset): (GlobalId, i64)) {
        let global = &self.module[id];
        if matches!(global.kind, GlobalKind::Removed) {
            // Metadata and debug records do not keep a global alive.
            return self.text("poison");
        }
        if Callee::classify(&global.name) != Callee::Plain {
            self.named_intrinsics.insert(id);
        }
        if offset == 0 {
            return self.global_name(id);
        }
        put!(self, "getelementptr (i8, {ty} ");
        self.global_name(id);
        put!(self, ", {} {offset})", self.module.types.index_type(Type::ptr(global.address_space)));
    }

    fn block_address(&mut self, function: &Function, value: Value) {
        let (owner, block) = function.block_address_of(value);
        let name = match self.bodies.get(owner.index()) {
            _ if owner == self.current => self.locals.block(block).clone(),
            Some(Some(body)) if self.module[owner].has_body() => {
                let names = || LocalNames::of(&modernize(body), &self.addressed_blocks);
                self.other_locals.entry(owner).or_insert_with(names).block(block).clone()
            }
            Some(_) => LocalName::Missing,
            None => LocalName::Text(format!("<block {}>", block.0).into()),
        };
        if let LocalName::Missing = name {
            // What LLVM leaves of the address of a block that is gone.
            return put!(self, "inttoptr (i32 1 to {})", function.ty(value));
        }
        self.text("blockaddress(");
        self.global_name(owner);
        put!(self, ", %{name})");
    }

    /// Each is followed by a space.
    pub(super) fn flags(&mut self, mut flags: Flags) {
        // In LLVM's order, with those that imply others first.
        for name in ["fast", "inbounds", "nusw"].into_iter().chain(Flags::NAMES) {
            if flags == Flags::NONE {
                return;
            }
            if let Some(flag) = Flags::from_name(name).filter(|&flag| flags.has(flag)) {
                self.keyword(name);
                flags = flags.without(flag);
            }
        }
    }

    /// Followed by a space, if `op` is a compare.
    pub(super) fn predicate(&mut self, op: Op, predicate: usize) {
        match op {
            Op::ICmp => self.keyword(IntPredicate::ALL[predicate].name()),
            Op::FCmp => self.keyword(FloatPredicate::ALL[predicate].name()),
            _ => {}
        }
    }

    fn expression(&mut self, function: &Function, value: Value) {
        let (inst, op) = (&function[value], function[value].expression_op());
        self.keyword(op.name());
        self.flags(inst.flags);
        self.predicate(op, inst.extra() as usize);
        self.text("(");
        if op == Op::Gep {
            self.ty(inst.extra_type());
            self.text(", ");
        }
        self.typed_list(function, function.operands(value));
        if op.is_cast() {
            self.text(" to ");
            self.ty(inst.ty);
        }
        self.text(")");
    }
}
