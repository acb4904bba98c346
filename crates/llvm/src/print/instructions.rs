//! Blocks and instructions.

use super::names::{LocalName, Quoted};
use super::{Printer, put};
use crate::spelling::is_stray_lifetime;
use lemmac_ir::{Access, Block, DebugRecord, Function, Kind, Op, Ordering, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Where LLVM starts the comment that lists a block's predecessors.
const COMMENT_COLUMN: usize = 50;

impl Printer<'_> {
    pub(super) fn body(&mut self, function: &Function) {
        let mut records: FxHashMap<Value, Vec<&DebugRecord>> = FxHashMap::default();
        for record in &function.debug_records {
            records.entry(record.before).or_default().push(record);
        }
        self.text(" {\n");
        for block in function.blocks() {
            self.label(function, block);
            for value in function.instructions(block) {
                if function.op(value) != Op::Phi {
                    records.get(&value).into_iter().flatten().for_each(|record| self.debug_record(function, record));
                }
                if !is_stray_lifetime(function, value) {
                    self.line(function, value);
                }
            }
        }
        self.text("}");
    }

    fn label(&mut self, function: &Function, block: Block) {
        if block == Block::ENTRY && matches!(self.locals.block(block), LocalName::Number(_)) {
            return;
        }
        self.text_if(block != Block::ENTRY, "\n");
        let start = self.out.len();
        put!(self, "{}:", self.locals.block(block));
        if !function.predecessors(block).is_empty() {
            let padding = COMMENT_COLUMN.saturating_sub(self.out.len() - start).max(1);
            put!(self, "{:padding$}; preds = ", "");
            self.list(function.predecessors(block), |printer, edge| {
                put!(printer, "%{}", printer.locals.block(edge.block))
            });
        }
        self.text("\n");
    }

    fn line(&mut self, function: &Function, value: Value) {
        self.starts.push((self.out.len(), function[value].loc));
        self.text("  ");
        if function.ty(value) != Type::VOID {
            put!(self, "%{} = ", self.locals.value(value));
        }
        self.instruction(function, value);
        if let Some(location) = function.debug_location(function[value].loc) {
            self.text(", !dbg ");
            self.location(location);
        }
        let mut attachments: SmallVec<[_; 4]> = function.attachments(value).collect();
        attachments.reverse();
        self.attachments(attachments, ", ");
        self.text("\n");
    }

    pub(super) fn successor(&mut self, function: &Function, terminator: Value, index: usize) {
        let edge = function.successors(function[terminator].block()).get(index);
        put!(self, "label %{}", self.locals.block(edge.map_or(Block::NONE, |edge| edge.block)));
    }

    fn instruction(&mut self, function: &Function, value: Value) {
        let inst = &function[value];
        match inst.op {
            op if let Some(intrinsic) = op.intrinsic() => self.intrinsic_call(function, value, intrinsic),
            op if op.is_call() => self.call(function, value),
            op if op.is_terminator() => self.terminator(function, value),
            op if op.has_access() => self.access(function, value),
            Op::Alloca => self.alloca(function, value),
            Op::LandingPad => {
                self.text("landingpad ");
                self.ty(inst.ty);
                self.text_if(inst.extra() != 0, "\n          cleanup");
                for clause in function.operands(value) {
                    self.text("\n          ");
                    self.keyword(if function.ty(clause).kind() == Kind::Array { "filter" } else { "catch" });
                    self.typed(function, clause);
                }
            }
            _ => self.computation(function, value),
        }
    }

    fn computation(&mut self, function: &Function, value: Value) {
        let (inst, op) = (&function[value], function.op(value));
        self.keyword(if op == Op::PtrAdd { Op::Gep.name() } else { op.name() });
        self.flags(inst.flags);
        self.predicate(op, inst.aux.into());
        match op {
            Op::Phi => return self.phi(function, value),
            Op::Gep => {
                self.ty(inst.extra_type());
                self.text(", ");
            }
            Op::PtrAdd if inst.extra() == 1 => self.text("i8, "),
            Op::PtrAdd => put!(self, "[{} x i8], ", inst.extra()),
            _ => {}
        }
        let operands = function.operand_list(value);
        match *operands {
            [left, right] if op.is_lanewise() && function.ty(left) == function.ty(right) => {
                self.typed(function, left);
                self.text(", ");
                self.value(function, right);
            }
            _ => self.typed_list(function, operands),
        }
        if matches!(op, Op::ExtractValue | Op::InsertValue | Op::Part) {
            put!(self, ", {}", inst.extra());
        }
        let is_wide_compare = matches!(op, Op::ICmp | Op::FCmp) && inst.ty.scalar() != Type::I1;
        if op.is_cast() || is_wide_compare || matches!(op, Op::VaArg | Op::Part | Op::Splat) {
            self.text(if op == Op::VaArg { ", " } else { " to " });
            self.ty(inst.ty);
        }
    }

    fn phi(&mut self, function: &Function, phi: Value) {
        let predecessors = function.predecessors(function[phi].block());
        self.ty(function.ty(phi));
        self.text_if(function.operand_count(phi) > 0, " ");
        self.list(function.operands(phi).enumerate(), |printer, (index, operand)| {
            printer.text("[ ");
            printer.value(function, operand);
            let from = predecessors.get(index).map_or(Block::NONE, |edge| edge.block);
            put!(printer, ", %{} ]", printer.locals.block(from));
        });
    }

    fn alloca(&mut self, function: &Function, value: Value) {
        let (inst, count) = (&function[value], function.operand(value, 0));
        self.text("alloca ");
        self.ty(inst.extra_type());
        if function.ty(count) != Type::I32 || function.as_u64(count) != Some(1) {
            self.text(", ");
            self.typed(function, count);
        }
        put!(self, ", align {}", inst.align());
        if inst.ty.is_ptr() && inst.ty.address_space() != 0 {
            put!(self, ", addrspace({})", inst.ty.address_space());
        }
    }

    fn ordering(&mut self, access: Access) {
        if let Some(index) = access.scope().checked_sub(1) {
            put!(self, " syncscope({})", Quoted(&self.module.sync_scopes[index]));
        }
        put!(self, " {}", access.ordering().name());
    }

    fn access(&mut self, function: &Function, value: Value) {
        let (inst, op, access) = (&function[value], function.op(value), function[value].access());
        let is_atomic = access.ordering() != Ordering::NotAtomic;
        self.text(op.name());
        if op == Op::Fence {
            return self.ordering(access);
        }
        self.text(if is_atomic && !matches!(op, Op::AtomicRmw | Op::CmpXchg) { " atomic " } else { " " });
        self.text_if(op == Op::CmpXchg && access.is_weak(), "weak ");
        self.text_if(access.is_volatile(), "volatile ");
        match op {
            Op::AtomicRmw => self.keyword(access.rmw_op().name()),
            Op::Load => {
                self.ty(inst.ty);
                self.text(", ");
            }
            Op::ZExtLoad | Op::SExtLoad => put!(self, "{} to {}, ", inst.extra_type(), inst.ty),
            _ => {}
        }
        self.typed_list(function, function.operands(value));
        if is_atomic {
            self.ordering(access);
        }
        if op == Op::CmpXchg {
            put!(self, " {}", access.failure_ordering().name());
        }
        put!(self, ", align {}", inst.align());
    }

    fn terminator(&mut self, function: &Function, value: Value) {
        let op = function.op(value);
        let successors = |printer: &mut Self| {
            let count = function.successors(function[value].block()).len();
            printer.list(0..count, |printer, index| printer.successor(function, value, index));
        };
        self.text(if op == Op::CondBr { "br" } else { op.name() });
        self.text_if(op != Op::Unreachable, " ");
        self.typed_list(function, function.operands(value).take(if op == Op::Switch { 1 } else { usize::MAX }));
        match op {
            Op::Ret => self.text_if(function.operand_count(value) == 0, "void"),
            Op::Br | Op::CondBr => {
                self.text_if(op == Op::CondBr, ", ");
                successors(self);
            }
            Op::Switch => {
                self.text(", ");
                self.successor(function, value, 0);
                self.text(" [");
                for (index, case) in function.operands(value).enumerate().skip(1) {
                    self.text("\n    ");
                    self.typed(function, case);
                    self.text(", ");
                    self.successor(function, value, index);
                }
                self.text("\n  ]");
            }
            Op::IndirectBr => {
                self.text(", [");
                successors(self);
                self.text("]");
            }
            Op::JumpTable => {
                let table = function.jump_tables.get(function[value].extra() as usize).into_iter().flatten();
                self.text(", [");
                self.list(table, |printer, &position| printer.successor(function, value, position as usize));
                self.text("]");
            }
            _ => {}
        }
    }
}
