//! Random functions through the allocator and the checker, and broken allocations through the checker.

use super::{Allocator, check_allocation};
use crate::machine::testing::{LARGE, OPERATION, Random, SMALL, generate};
use crate::machine::*;
use lemmac_ir::Level;

fn allocate(allocator: &mut Allocator, before: &MachineFunction, info: &RegisterInfo, level: Level) -> MachineFunction {
    let mut after = before.clone();
    allocator.run(&mut after, info, level).unwrap();
    after
}

#[test]
fn random_functions_pass_the_checker() {
    let mut allocator = Allocator::default();
    for seed in 0..std::env::var("LEMMAC_SEEDS").map_or(600, |count| count.parse().unwrap()) {
        let info = if seed % 4 == 0 { &LARGE } else { &SMALL };
        let before = generate(seed, info);
        allocator.liveness.test_budget = (seed % 5 == 0).then_some(seed as usize % 101);
        for level in [Level::O0, Level::O2] {
            let mut after = before.clone();
            let result = allocator.run(&mut after, info, level).and_then(|()| check_allocation(&before, &after, info));
            assert_eq!(result, Ok(()), "seed {seed} at {level:?}");
        }
    }
}

#[test]
fn earlier_functions_do_not_change_the_result() {
    let mut reused = Allocator::default();
    for seed in 0..100 {
        let (before, level) = (generate(seed, &SMALL), if seed % 3 == 0 { Level::O0 } else { Level::O2 });
        let [first, second] = [&mut reused, &mut Allocator::default()].map(|it| allocate(it, &before, &SMALL, level));
        assert_eq!(format!("{first:?}"), format!("{second:?}"), "seed {seed}");
    }
}

/// Applies a fault to one random instruction of each function, and returns the share that the checker rejects. The
/// rest are harmless, such as a change to a move whose result is never read.
fn share_caught(fault: impl Fn(&mut MachineFunction, usize) -> bool) -> f64 {
    let (mut allocator, mut tried, mut caught) = (Allocator::default(), 0, 0);
    for seed in 0..120 {
        let before = generate(seed, &SMALL);
        let mut after = allocate(&mut allocator, &before, &SMALL, Level::O2);
        let (mut random, count) = (Random(seed), after.insts.len());
        if (0..count).any(|_| fault(&mut after, random.below(count))) {
            tried += 1;
            caught += u32::from(check_allocation(&before, &after, &SMALL).is_err());
        }
    }
    assert!(tried > 40);
    f64::from(caught) / f64::from(tried)
}

#[test]
fn the_checker_catches_a_wrong_register() {
    let share = share_caught(|function, index| {
        let inst = function.insts[index];
        let operands = &mut function.operands[inst.operand_range()];
        let found = operands.iter_mut().find(|it| it.role == Role::Use && it.vreg.is_some() && it.reg.0 < 8);
        found.filter(|_| inst.opcode == OPERATION).map(|operand| operand.reg.0 = operand.reg.0 % 7 + 1).is_some()
    });
    assert!(share > 0.9, "{share}");
}

#[test]
fn the_checker_catches_a_wrong_slot() {
    let share = share_caught(|function, index| {
        let inst = &mut function.insts[index];
        inst.immediates[0] ^= i64::from(inst.opcode == Opcode::RELOAD);
        inst.opcode == Opcode::RELOAD
    });
    assert!(share > 0.7, "{share}");
}

#[test]
fn the_checker_catches_a_call_that_destroys_more() {
    static NOTHING_SURVIVES: RegisterInfo =
        RegisterInfo { clobbers: &[&[], &[&[], &[], &[]], &[&[], &[], &[]]], ..SMALL };
    let caught = (0..50).filter(|&seed| {
        let before = generate(seed, &SMALL);
        let after = allocate(&mut Allocator::default(), &before, &SMALL, Level::O2);
        check_allocation(&before, &after, &NOTHING_SURVIVES).is_err_and(|error| error.message.contains("destroys"))
    });
    assert!(caught.count() > 30);
}

#[test]
fn the_checker_catches_lost_instructions_and_saves() {
    let lose_operation = |function: &mut MachineFunction, index: usize| {
        let is_call = function.insts[index].traits == Traits::CALL;
        function.insts[index].clobbers *= u8::from(!is_call);
        is_call
    };
    assert_eq!(share_caught(lose_operation), 1.0);
    assert!(share_caught(|function, _| function.used_callee_saved.pop().is_some()) > 0.95);
}
