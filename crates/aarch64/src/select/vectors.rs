//! Vector instructions that no rule selects: those that lowering chose, and those on consecutive registers.

use super::calls::results;
use super::{Selector, operand};
use crate::neon::{for_type, log_size};
use crate::registers::v;
use crate::{AArch64, rows};
use lemmac_codegen::machine::{Constraint, Opcode, Operand, Role};
use lemmac_codegen::{Legality, Target};
use lemmac_ir::{Function, Op, Result, Type, Value};
use smallvec::SmallVec;

/// Tuples lie in the registers from here up to the allocator's scratch register, which no call preserves.
const FIRST_TUPLE_REGISTER: usize = 16;
const TUPLE_REGISTERS: usize = 15;
/// How many instructions to look back over for other accesses.
const NEIGHBOURHOOD: usize = 256;

pub(super) fn machine_node(selector: &mut Selector, node: Value) -> Result<()> {
    let (opcode, operands) = (Opcode(selector.function[node].extra() as u16), selector.function.operand_list(node));
    let kinds = &rows::ROWS[opcode.row()].registers[1..];
    let inputs = kinds.iter().zip(&operands).map(|(kind, &value)| selector.input(kind, value));
    let inputs = inputs.collect::<Result<SmallVec<[_; 3]>>>()?;
    let immediate = |index| operands.get(kinds.len() + index).and_then(|&value| selector.function.as_i64(value));
    let immediates = [0, 1, 2].map(|index| immediate(index).unwrap_or(0));
    let result = selector.result(node);
    selector.emit(opcode, result, &inputs, immediates);
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Load,
    Store,
    Lookup,
    /// A lookup that keeps an old byte where the index is out of range.
    Extension,
}

/// A call of `ld2` to `ld4`, `st2` to `st4`, `tbl2` to `tbl4` or `tbx2` to `tbx4`.
pub(super) struct Tuple {
    kind: Kind,
    count: usize,
    /// Of the vectors that are moved, or of the indices.
    ty: Type,
}

impl Tuple {
    /// `name` is without its `llvm.`.
    pub fn of(selector: &Selector, call: Value, name: &str) -> Option<Self> {
        let name = name.strip_prefix("aarch64.neon.")?.split('.').next()?;
        let (stem, count) = name.split_at_checked(name.len().checked_sub(1)?)?;
        let count = count.parse().ok().filter(|count| (2..=4).contains(count))?;
        let function = &*selector.function;
        let arguments: Vec<Type> = function.operands(call).skip(1).map(|argument| function.ty(argument)).collect();
        let (results, tables) = (results(selector, call).0, vec![Type::I8.with_lanes(16); count]);
        let ty = *results.first().or(arguments.first()).filter(|&&ty| AArch64.is_legal_vector(ty))?;
        let (kind, wanted_arguments, result_count) = match stem {
            "ld" => (Kind::Load, vec![Type::I64], count),
            "st" => (Kind::Store, [vec![ty; count], vec![Type::I64]].concat(), 0),
            "tbl" => (Kind::Lookup, [tables, vec![ty]].concat(), 1),
            "tbx" => (Kind::Extension, [vec![ty], tables, vec![ty]].concat(), 1),
            _ => return None,
        };
        (ty.lanes() > 1 && arguments == wanted_arguments && results[..] == vec![ty; result_count]).then_some(Self {
            kind,
            count,
            ty,
        })
    }

    /// To spare copies, lookups in one table get the same registers, and so do a load and a store that passes one of
    /// its members on. Other neighbouring accesses get different ones.
    fn first_register(&self, function: &Function, call: Value) -> usize {
        let turn = if matches!(self.kind, Kind::Lookup | Kind::Extension) {
            function.operand(call, 2).index()
        } else {
            let is_in_place = |&(position, member): &(u32, Value)| {
                function.op(member) == Op::Part && function[member].extra() == position
            };
            let passed_on = (0..).zip(function.operands(call).skip(1)).find(is_in_place);
            let model = passed_on.map_or(call, |(_, member)| function.operand(member, 0));
            let previous = |&value: &Value| Some(function.previous(value)).filter(|value| value.is_some());
            let earlier = std::iter::successors(Some(model), previous).take(NEIGHBOURHOOD);
            earlier.filter(|&value| function.op(value) == Op::Call && function.ty(value) == Type::VOID).count()
        };
        FIRST_TUPLE_REGISTER + turn % (TUPLE_REGISTERS / self.count) * self.count
    }

    pub fn select(&self, selector: &mut Selector, call: Value) -> Result<()> {
        let first = self.first_register(selector.function, call);
        let registers = (first..first + self.count).map(|number| v(number as u16));
        let last = operand(selector, call, selector.function.operand_count(call) - 1)?;
        let mut operands = SmallVec::<[Operand; 7]>::new();
        if self.kind == Kind::Load {
            for (part, reg) in results(selector, call).1.into_iter().zip(registers) {
                let vreg =
                    if part.is_some() { selector.result(part) } else { selector.temporary(AArch64::class_of(self.ty)) };
                operands.push(Operand::fixed(Role::Def, vreg, reg));
            }
            operands.push(last);
        } else {
            if self.kind != Kind::Store {
                operands.push(Operand::new(Role::Def, selector.result(call)));
            }
            if self.kind == Kind::Extension {
                operands.push(Operand { constraint: Constraint::Tied, ..operand(selector, call, 1)? });
            }
            operands.push(last);
            for (index, reg) in (1 + usize::from(self.kind == Kind::Extension)..).zip(registers) {
                operands.push(Operand::fixed(Role::Use, operand(selector, call, index)?.vreg, reg));
            }
        }
        let choices = match self.kind {
            Kind::Load => [rows::LD_TUPLE_VD, rows::LD_TUPLE_VQ],
            Kind::Store => [rows::ST_TUPLE_VD, rows::ST_TUPLE_VQ],
            Kind::Lookup => [rows::TBL_TUPLE_VD, rows::TBL_TUPLE_VQ],
            Kind::Extension => [rows::TBX_TUPLE_VD, rows::TBX_TUPLE_VQ],
        };
        let opcode = for_type(choices, self.ty);
        selector.push(
            opcode,
            rows::ROWS[opcode.row()].traits,
            &operands,
            [first as i64, self.count as i64, log_size(self.ty)],
        );
        Ok(())
    }
}
