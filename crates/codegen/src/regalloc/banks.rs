//! Allocation of one bank at a time, for a GPU, whose banks live along different graphs.

use super::{Allocator, check_allocation, indices};
use crate::machine::{Constraint, MachineFunction, Operand, Phi, RegisterInfo, VReg};
use lemmac_ir::{Level, Result};

impl Allocator {
    /// Gives registers to the values of one bank, whose operands then name them as reserved ones do. The other
    /// banks stay in SSA form. It always plans, and prefers low registers whatever is fixed to them.
    pub fn run_bank(
        &mut self,
        function: &mut MachineFunction,
        info: &RegisterInfo,
        bank: u8,
        checks: bool,
    ) -> Result<()> {
        let own: Vec<bool> = function.classes.iter().map(|class| info.classes[class.0 as usize].bank == bank).collect();
        let is_own = |vreg: VReg| own.get(vreg.index()) == Some(&true);
        let original = function.operands.clone();
        for operand in function.operands.iter_mut().filter(|operand| !is_own(operand.vreg)) {
            *operand = Operand::reserved(operand.role, operand.reg);
        }
        let (phis, mut others) = (std::mem::take(&mut function.phis), Vec::<Vec<Phi>>::new());
        for block in &mut function.blocks {
            let (own, other) = phis[indices(&block.phis)].iter().partition::<Vec<Phi>, _>(|phi| is_own(phi.result));
            block.phis = function.phis.len() as u32..(function.phis.len() + own.len()) as u32;
            function.phis.extend(own);
            others.push(other);
        }
        let (phi_inputs, before) = (function.phi_inputs.clone(), checks.then(|| function.clone()));
        self.allocate(function, info, Level::O2, true)?;
        before.map_or(Ok(()), |before| check_allocation(&before, function, info))?;

        let (kept, added) = function.operands.split_at_mut(original.len());
        for (operand, old) in kept.iter_mut().zip(original) {
            *operand = match old.constraint {
                _ if !is_own(old.vreg) => old,
                Constraint::Follows => Operand { vreg: VReg::NONE, reg: operand.reg, ..old },
                _ => Operand::reserved(operand.role, operand.reg),
            };
        }
        added.iter_mut().for_each(|operand| *operand = Operand::reserved(operand.role, operand.reg));
        function.phi_inputs = phi_inputs;
        for (block, phis) in function.blocks.iter_mut().zip(others) {
            block.phis = function.phis.len() as u32..(function.phis.len() + phis.len()) as u32;
            function.phis.extend(phis);
        }
        Ok(())
    }
}
