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
        let classes = function.classes.clone();
        let is_own =
            |vreg: VReg| classes.get(vreg.index()).is_some_and(|class| info.classes[class.0 as usize].bank == bank);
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

        for (index, operand) in function.operands.iter_mut().enumerate() {
            match original.get(index) {
                Some(old) if !is_own(old.vreg) => *operand = *old,
                Some(old) if old.constraint == Constraint::Follows => {
                    *operand = Operand { vreg: VReg::NONE, reg: operand.reg, ..*old }
                }
                _ => *operand = Operand::reserved(operand.role, operand.reg),
            }
        }
        function.phi_inputs = phi_inputs;
        for (block, phis) in function.blocks.iter_mut().zip(others) {
            block.phis = function.phis.len() as u32..(function.phis.len() + phis.len()) as u32;
            function.phis.extend(phis);
        }
        Ok(())
    }
}
