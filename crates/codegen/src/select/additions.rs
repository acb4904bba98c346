//! Selection in a run that has a user's rules, or counts what rules select.

use super::Selector;
use crate::Target;
use crate::machine::{Immediate, MBlock, MInst, MachineFunction, Opcode, RegClass, RegisterOperand, Traits};
use lemmac_ir::{Op, Result, Type, Value};
use lemmac_rules::{Additions, Input, Phase, RuleSet, Selection};

/// A plain jump counts as selected only if the order of the blocks leaves it an instruction.
#[cold]
pub(crate) fn count_jumps(machine: &MachineFunction, order: &[MBlock], additions: &Additions) {
    let jumps = |&(position, &block): &(usize, &MBlock)| {
        machine.insts_of(block).last().is_some_and(|last| last.opcode == Opcode::JUMP)
            && machine[block].successors.first() != order.get(position + 1)
    };
    additions
        .with_statistics(|statistics| statistics.selected += order.iter().enumerate().filter(jumps).count() as u64);
}

impl<T: Target> Selector<'_, T> {
    /// Tries a user's rules, and then the built-in ones. Returns whether one matched.
    #[cold]
    pub(super) fn match_with_additions(
        &mut self,
        additions: &Additions,
        [added, built_in]: [&RuleSet; 2],
        value: Value,
        selection: &mut Selection,
    ) -> Result<bool> {
        let rule = match added.select(self, value, selection) {
            Some(rule) if !self.suits_registers(selection, value) => {
                return Err(self
                    .refuse(format_args!("the rule {rule}, whose operands are not of the kinds that its rows take,")));
            }
            Some(rule) => Some(rule),
            None => built_in.select(self, value, selection),
        };
        if let Some(rule) = rule {
            additions.count(Phase::Selection, rule, selection.steps.len());
            additions.note(Phase::Selection, self.function, rule, value, false);
        }
        Ok(rule.is_some())
    }

    /// A proof sees only bits, and not which kind of register holds them.
    fn suits_registers(&self, selection: &Selection, value: Value) -> bool {
        let row = |step: usize| &T::rows()[selection.steps[step].row as usize];
        let class_of_step = |step: usize| row(step).has_result.then(|| row(step).registers[0].class);
        let class_of = |input: &Input| match *input {
            Input::Value(value) => Some(T::class_of(self.function.ty(value))),
            Input::Step(step) => class_of_step(step.into()),
        };
        let bank = |class: RegClass| T::REGISTERS.classes[class.0 as usize].bank;
        let serves = |class, kind: &RegisterOperand| {
            if kind.is_tied { class == kind.class } else { bank(class) == bank(kind.class) }
        };
        let is_suited = |(index, step): (usize, &lemmac_rules::Step)| {
            let row = row(index);
            // An instruction names a global, and a pseudo-instruction may load a number into a vector register.
            let names_constant = |(kind, &id): (&Immediate, &i64)| {
                let loads_number = row.encode.is_none() && class_of_step(index) != Some(T::class_of(Type::I64));
                let wanted: &[Op] = if loads_number { &[Op::Int, Op::Float] } else { &[Op::Global] };
                *kind != Immediate::Symbol || wanted.contains(&self.function.op(Value(id as u32)))
            };
            let kinds = row.registers[row.has_result.into()..].iter();
            kinds.zip(&step.inputs).all(|(kind, input)| class_of(input).is_some_and(|class| serves(class, kind)))
                && row.immediates.iter().zip(&step.immediates).all(names_constant)
        };
        let result = match selection.steps.len() {
            _ if selection.alias.is_some() => class_of(&Input::Value(selection.alias)),
            count => count.checked_sub(1).and_then(class_of_step),
        };
        selection.steps.iter().enumerate().all(is_suited)
            && result.is_none_or(|class| class_of(&Input::Value(value)) == Some(class))
    }

    #[cold]
    pub(super) fn count_selected(&self, additions: &Additions) {
        let insts = self.scratch.reversed.iter();
        let is_counted = |inst: &&MInst| {
            !inst.traits.any(Traits::CALL | Traits::RETURN)
                && ![Opcode::COPY, Opcode::ENTRY, Opcode::JUMP].contains(&inst.opcode)
        };
        additions.with_statistics(|statistics| {
            statistics.selected += insts.filter(is_counted).count() as u64 - self.scratch.frame_addresses;
        });
    }
}
