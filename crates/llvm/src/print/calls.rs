//! Calls, and the opcodes that are written as calls of intrinsics.

use super::names::Identifier;
use super::{Printer, put};
use crate::spelling::intrinsic_name;
use lemmac_ir::{Function, Intrinsic, Kind, Op, TailKind, Value};

impl Printer<'_> {
    pub(super) fn call(&mut self, function: &Function, value: Value) {
        let (module, inst, site) = (self.module, &function[value], function.call_site(value));
        let (attributes, callee) = (&module[site.attributes], function.operand(value, 0));
        let is_variadic =
            site.function_type.kind() == Kind::Function && module.types.signature(site.function_type).variadic;
        self.keyword(match site.tail {
            _ if inst.op == Op::Invoke => "",
            TailKind::None => "",
            TailKind::Tail => "tail",
            TailKind::MustTail => "musttail",
            TailKind::NoTail => "notail",
        });
        self.keyword(inst.op.name());
        if inst.op == Op::Call {
            self.flags(inst.flags);
        }
        self.convention(site.convention);
        self.result_attributes(&attributes.result);
        let pointer = function.ty(callee);
        if pointer.is_ptr() && (pointer.address_space() != 0 || module.types.layout().program_address_space != 0) {
            put!(self, "addrspace({}) ", pointer.address_space());
        }
        self.ty(if is_variadic { site.function_type } else { inst.ty });
        self.text(" ");
        self.value(function, callee);
        self.text("(");
        self.list(function.operands(value).skip(1).enumerate(), |printer, (index, argument)| {
            printer.parameter(function.ty(argument), attributes.parameter(index));
            printer.text(" ");
            printer.value(function, argument);
        });
        self.close_parameters(site.tail == TailKind::MustTail && module.signature(function.id).variadic);
        self.attribute_group(&attributes.function);
        if inst.op == Op::Invoke {
            self.text("\n          to ");
            self.successor(function, value, 0);
            self.text(" unwind ");
            self.successor(function, value, 1);
        }
    }

    pub(super) fn intrinsic_call(&mut self, function: &Function, value: Value, intrinsic: Intrinsic) {
        let inst = &function[value];
        let is_transfer = matches!(inst.op, Op::MemCpy | Op::MemMove | Op::MemSet);
        let name = intrinsic_name(&self.module.types, function, value, intrinsic);
        let head = |printer: &mut Self| {
            printer.ty(inst.ty);
            put!(printer, " @{}(", Identifier(name.as_bytes()));
        };
        self.text("call ");
        if !is_transfer && inst.ty.is_float() {
            self.flags(inst.flags);
        }
        head(self);
        let (destination, source) = if is_transfer { inst.transfer_aligns() } else { (1, 1) };
        let aligns = [destination, if inst.op == Op::MemSet { 1 } else { source }, 1];
        self.list(function.operands(value).zip(aligns), |printer, (operand, align)| {
            printer.ty(function.ty(operand));
            if align > 1 {
                put!(printer, " align {align}");
            }
            printer.text(" ");
            printer.value(function, operand);
        });
        if is_transfer {
            put!(self, ", i1 {}", inst.access().is_volatile());
        }
        self.text(")");
        if !self.declarations.contains_key(&name) {
            let declaration = self.capture(|printer| {
                printer.text("declare ");
                head(printer);
                printer.list(function.operands(value).map(|operand| function.ty(operand)), Self::ty);
                printer.text(if is_transfer { ", i1)" } else { ")" });
            });
            self.declarations.insert(name, declaration);
        }
    }
}
