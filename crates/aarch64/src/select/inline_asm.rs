//! Inline assembly as one machine instruction with the statement's operands. Its text waits until they have registers.
//!
//! The allocator ties one input to the first output, and picks freely only among operands that cannot collide. A
//! statement that needs more is *pinned*: all of its operands get fixed registers here.

use super::calls::{accept, incoming, results};
use super::constraints::{Constraint, Wish, named_register};
use super::{Selector, access_rows, using};
use crate::assembly::{Argument, Statement};
use crate::registers::{FP, GENERAL, INFO, LR, NARROW_VECTOR, SP, is_vector, v};
use crate::{AArch64, rows};
use lemmac_codegen::machine::{self, Operand, Reg, RegClass, Role, Traits, VReg};
use lemmac_codegen::{Legality, Target};
use lemmac_ir::{Error, Result, Type, Value};

struct Slot<'a> {
    constraint: Constraint<'a>,
    wish: Wish,
    /// The call's argument, or else the result, or `NONE` for a result that is not used.
    value: Value,
    /// Of what the register holds.
    ty: Type,
}

impl Slot<'_> {
    fn defines_register(&self) -> bool {
        self.constraint.is_output && self.wish != Wish::Memory
    }

    fn is_in_vector(&self) -> bool {
        matches!(self.wish, Wish::Vector | Wish::LowVector) || self.named().is_some_and(is_vector)
    }

    fn named(&self) -> Option<Reg> {
        if let Wish::Named(reg) = self.wish { Some(reg) } else { None }
    }

    fn class(&self) -> RegClass {
        match self.is_in_vector() {
            false => GENERAL,
            true if self.ty.is_scalar_int() => NARROW_VECTOR,
            true => AArch64::class_of(self.ty),
        }
    }
}

fn is_allocatable(reg: Reg) -> bool {
    INFO.banks.iter().any(|bank| bank.allocatable.contains(&reg))
}

fn refuse_constraint(selector: &Selector, text: &str) -> Error {
    selector.refuse(format_args!("the inline assembly constraint '{text}' on this operand"))
}

pub(super) fn select(selector: &mut Selector, call: Value) -> Result<()> {
    let asm = selector.function.asm_of(selector.function.operand(call, 0));
    let mut template = String::from_utf8_lossy(&asm.template).into_owned();
    let text = String::from_utf8_lossy(&asm.constraints).into_owned();
    let (clobbers, constraints): (Vec<_>, Vec<_>) = text.split_terminator(',').partition(|one| one.starts_with('~'));
    let mut clobbers: Vec<Reg> = clobbers.iter().filter_map(|clobber| named_register(&clobber[1..])).collect();
    let mut slots = read_slots(selector, call, &constraints)?;
    for (index, slot) in slots.iter().enumerate() {
        template.extend(slot.constraint.condition().map(|condition| format!("\ncset ${{{index}:w}}, {condition}")));
    }

    let mut traits = rows::ROWS[rows::ASSEMBLY.row()].traits;
    let named: Vec<Reg> = slots.iter().filter_map(Slot::named).chain(clobbers.iter().copied()).collect();
    if named.contains(&FP) || named.contains(&SP) {
        return Err(selector.refuse("inline assembly that takes or changes the frame pointer or the stack pointer"));
    } else if named.contains(&LR) {
        (selector.frame.makes_calls, traits) = (true, traits | Traits::USES_FRAME);
    }
    if needs_pinning(&slots, &clobbers) {
        pin(selector, &mut slots, named)?;
    }
    clobbers.sort_unstable();
    clobbers.dedup();
    clobbers.retain(|&reg| {
        is_allocatable(reg) && !slots.iter().any(|slot| slot.defines_register() && slot.named() == Some(reg))
    });

    let (operands, arguments) = make_operands(selector, &slots, &clobbers)?;
    let number = selector.frame.statements.len() as i64;
    selector.push(rows::ASSEMBLY, traits, &operands, [number, 0, 0]);
    for (slot, &argument) in slots.iter().zip(&arguments) {
        if let (true, Argument::Register(index)) = (slot.defines_register() && slot.value.is_some(), argument) {
            deliver(selector, slot, operands[index].vreg)?;
        }
    }
    selector.frame.statements.push(Statement { template, arguments, offset: selector.function.input_offset(call) });
    Ok(())
}

fn read_slots<'a>(selector: &Selector, call: Value, texts: &[&'a str]) -> Result<Vec<Slot<'a>>> {
    let function = &*selector.function;
    let constraints: Vec<_> = texts.iter().map(|text| Constraint::new(text)).collect();
    let ties: Vec<usize> =
        constraints.iter().filter(|one| !one.is_indirect).filter_map(Constraint::tied_output).collect();
    let (parts, values) = results(selector, call);
    let (mut outputs, mut arguments) = (parts.into_iter().zip(values), function.operands(call).skip(1).enumerate());
    let attributes = &selector.analyses.module[function.call_site(call).attributes];
    let too_wide = || selector.refuse("an inline assembly operand that takes more than one register");

    let mut slots: Vec<Slot> = Vec::new();
    for (index, constraint) in constraints.into_iter().enumerate() {
        let (ty, value) = if constraint.is_output && !constraint.is_indirect {
            let (ty, value) = outputs.next().ok_or_else(too_wide)?;
            (ty, if value.is_some() && selector.is_wanted(value) { value } else { Value::NONE })
        } else {
            let (position, value) = arguments.next().ok_or_else(too_wide)?;
            let pointee = attributes.parameter(position).ty("elementtype").filter(|_| constraint.is_indirect);
            let pointee = pointee.map(|ty| if ty == Type::PTR { Type::I64 } else { ty });
            (pointee.unwrap_or(function.ty(value)), value)
        };
        let is_number = !constraint.is_output && ty.is_scalar_int() && !constraint.is_indirect;
        let read = if ty == Type::I1 { |value: i64| value & 1 } else { |value| value };
        let number = is_number.then(|| function.as_i64(value)).flatten().map(read);
        let fits_register =
            AArch64.is_legal_vector(ty) || ty.is_float() && !ty.is_vector() || ty.is_scalar_int() && ty.width() <= 64;
        let wish = constraint.choose(number, ty.is_scalar_int(), ties.contains(&index) && fits_register);
        let is_possible = |wish: &Wish| match *wish {
            Wish::Memory | Wish::Number(_) => true,
            _ if !fits_register || constraint.is_indirect && !constraint.is_output => false,
            Wish::Tied(output) => slots.get(output).is_some_and(|tied| tied.constraint.is_output),
            Wish::Named(reg) if !is_allocatable(reg) => constraint.is_output && value.is_none(),
            Wish::Named(reg) => is_vector(reg) || ty.total_width() <= 64,
            Wish::General => ty.total_width() <= 64,
            Wish::Vector | Wish::LowVector => true,
        };
        let wish = wish.filter(is_possible).ok_or_else(|| refuse_constraint(selector, constraint.text))?;
        slots.push(Slot { constraint, wish, value, ty });
    }
    if outputs.next().is_some() || arguments.next().is_some() {
        return Err(too_wide());
    }
    Ok(slots)
}

/// The output in a register that an input is tied to. One in memory holds the input's value already.
fn tied_register(slots: &[Slot], input: &Slot) -> Option<usize> {
    if let Wish::Tied(output) = input.wish {
        Some(output).filter(|&output| slots[output].defines_register())
    } else {
        None
    }
}

fn needs_pinning(slots: &[Slot], clobbers: &[Reg]) -> bool {
    let mut ties = slots.iter().filter_map(|slot| tied_register(slots, slot));
    let is_overwritten = |reg| {
        clobbers.contains(&reg) || slots.iter().any(|slot| slot.constraint.is_output && slot.named() == Some(reg))
    };
    ties.next().is_some_and(|output| slots[output].named().is_some() || ties.next().is_some())
        || slots.iter().any(|slot| {
            slot.wish == Wish::LowVector || !slot.constraint.is_output && slot.named().is_some_and(is_overwritten)
        })
}

fn pin(selector: &Selector, slots: &mut [Slot], mut taken: Vec<Reg>) -> Result<()> {
    for wish in [Wish::LowVector, Wish::Vector, Wish::General] {
        for slot in slots.iter_mut().filter(|slot| slot.wish == wish) {
            let bank = INFO.banks[usize::from(wish != Wish::General)].allocatable;
            let free = bank.iter().find(|&reg| !taken.contains(reg) && (wish != Wish::LowVector || *reg < v(8)));
            let &reg = free.ok_or_else(|| selector.refuse("inline assembly with more operands than registers"))?;
            taken.push(reg);
            slot.wish = Wish::Named(reg);
        }
    }
    Ok(())
}

/// The definitions come first, and the one with a tie before all.
fn make_operands(selector: &mut Selector, slots: &[Slot], clobbers: &[Reg]) -> Result<(Vec<Operand>, Vec<Argument>)> {
    let (mut operands, mut arguments) = (Vec::new(), vec![Argument::Number(0); slots.len()]);
    let is_read = |reg: Reg| {
        let place = |input: &Slot| tied_register(slots, input).map_or(input.named(), |output| slots[output].named());
        slots.iter().any(|slot| !slot.constraint.is_output && place(slot) == Some(reg))
    };
    let first = slots.iter().find_map(|slot| tied_register(slots, slot));
    for index in first.into_iter().chain((0..slots.len()).filter(|&index| Some(index) != first)) {
        let slot = &slots[index];
        if !slot.defines_register() {
            continue;
        }
        let is_direct =
            slot.value.is_some() && !slot.constraint.is_indirect && slot.class() == AArch64::class_of(slot.ty);
        let vreg = if is_direct { incoming(selector, slot.value) } else { selector.temporary(slot.class()) };
        let role =
            if slot.constraint.is_early && !slot.named().is_some_and(is_read) { Role::EarlyDef } else { Role::Def };
        arguments[index] = Argument::Register(operands.len());
        operands.push(match slot.named() {
            Some(reg) if !is_allocatable(reg) => Operand::reserved(role, reg),
            Some(reg) => Operand::fixed(role, vreg, reg),
            None => Operand::new(role, vreg),
        });
    }
    for &reg in clobbers {
        let temporary = selector.temporary(if is_vector(reg) { NARROW_VECTOR } else { GENERAL });
        operands.push(Operand::fixed(if is_read(reg) { Role::Def } else { Role::EarlyDef }, temporary, reg));
    }

    let mut fixed_inputs = Vec::new();
    for (index, slot) in slots.iter().enumerate().filter(|(_, slot)| !slot.defines_register()) {
        let (place, is_tied) = tied_register(slots, slot).map_or((slot, false), |output| (&slots[output], true));
        let operand = match slot.wish {
            Wish::Number(number) => {
                arguments[index] = Argument::Number(number);
                continue;
            }
            Wish::Tied(output) if !is_tied => {
                arguments[index] = arguments[output];
                continue;
            }
            Wish::Memory => using(selector.register(slot.value)?),
            _ => {
                let vreg = receive(selector, slot, place, is_tied)?;
                match place.named() {
                    Some(reg) if fixed_inputs.contains(&reg) => {
                        return Err(refuse_constraint(selector, slot.constraint.text));
                    }
                    Some(reg) => Operand::fixed(Role::Use, vreg, *fixed_inputs.push_mut(reg)),
                    None if is_tied => Operand { constraint: machine::Constraint::Tied, ..using(vreg) },
                    None => using(vreg),
                }
            }
        };
        arguments[index] =
            (if slot.wish == Wish::Memory { Argument::Memory } else { Argument::Register })(operands.len());
        operands.push(operand);
    }
    // An address in a free register must not be where a pinned statement writes early.
    if !fixed_inputs.is_empty() {
        pin_addresses(selector, &mut operands, &arguments)?;
    }
    Ok((operands, arguments))
}

fn pin_addresses(selector: &Selector, operands: &mut [Operand], arguments: &[Argument]) -> Result<()> {
    for argument in arguments {
        if let Argument::Memory(index) = *argument {
            let free = INFO.banks[0].allocatable.iter().find(|&&reg| operands.iter().all(|operand| operand.reg != reg));
            let &reg = free.ok_or_else(|| selector.refuse("inline assembly with more operands than registers"))?;
            operands[index] = Operand::fixed(Role::Use, operands[index].vreg, reg);
        }
    }
    Ok(())
}

/// An input's value, in the bank of `place`.
fn receive(selector: &mut Selector, input: &Slot, place: &Slot, is_tied: bool) -> Result<VReg> {
    let vreg = selector.register(input.value)?;
    let vreg = match (input.ty.is_scalar_int(), place.is_in_vector()) {
        (true, true) => selector.emit(rows::FMOV_D_X, VReg::NONE, &[using(vreg)], [0; 3]),
        (false, false) if input.ty.total_width() <= 64 => {
            selector.emit(rows::FMOV_X_D, VReg::NONE, &[using(vreg)], [0; 3])
        }
        _ => vreg,
    };
    if is_tied && selector.machine.classes[vreg.index()] != place.class() {
        return Err(selector.refuse("an inline assembly input that is tied to an output of another size"));
    }
    Ok(vreg)
}

/// Makes an output's register the call's result, or stores it.
fn deliver(selector: &mut Selector, output: &Slot, mut vreg: VReg) -> Result<()> {
    let is_indirect = output.constraint.is_indirect;
    if output.class() != AArch64::class_of(output.ty) {
        let result = if is_indirect { VReg::NONE } else { incoming(selector, output.value) };
        let row = if output.is_in_vector() { rows::FMOV_X_D } else { rows::FMOV_D_X };
        vreg = selector.emit(row, result, &[using(vreg)], [0; 3]);
    }
    if is_indirect {
        let address = selector.register(output.value)?;
        selector.emit(access_rows(output.ty).1, VReg::NONE, &[using(vreg), using(address)], [0; 3]);
    } else {
        accept(selector, output.value, vreg);
    }
    Ok(())
}
