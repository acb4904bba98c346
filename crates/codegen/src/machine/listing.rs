//! Machine code as text, for `-print-after`.

use super::{MachineFunction, Operand, Reg, Role, Row};
use lemmac_ir::{Line, Loc};

fn operand(operand: &Operand) -> String {
    match (operand.vreg.is_some(), operand.reg != Reg::NONE) {
        (true, true) => format!("v{}:r{}", operand.vreg.0, operand.reg.0),
        (true, false) => format!("v{}", operand.vreg.0),
        _ => format!("r{}", operand.reg.0),
    }
}

impl MachineFunction {
    pub fn listing(&self, rows: &[Row]) -> Vec<Line> {
        let mut lines = Vec::new();
        let mut add = |loc, text| lines.push(Line { text, loc });
        for block in self.block_ids() {
            let data = &self[block];
            add(
                Loc::UNKNOWN,
                format!(
                    "{block:?}: from {:?} to {:?}, frequency {}",
                    data.predecessors, data.successors, data.frequency
                ),
            );
            for phi in self.phis_of(block) {
                let inputs = &self.phi_inputs[phi.first_input as usize..][..data.predecessors.len()];
                let inputs: Vec<_> = inputs.iter().map(|input| format!("v{}", input.0 as i32)).collect();
                add(Loc::UNKNOWN, format!("  v{} = PHI {}", phi.result.0, inputs.join(", ")));
            }
            for inst in self.insts_of(block) {
                let generic = ["ENTRY", "COPY", "SPILL", "RELOAD", "JUMP"].get(inst.opcode.0 as usize);
                let name = generic.copied().unwrap_or_else(|| rows[inst.opcode.row()].name);
                let (uses, results): (Vec<_>, Vec<_>) =
                    self.operands_of(inst).iter().partition(|found| found.role == Role::Use);
                let [uses, results] =
                    [uses, results].map(|list| list.into_iter().map(operand).collect::<Vec<_>>().join(", "));
                let equals = if results.is_empty() { "" } else { " = " };
                add(inst.loc, format!("  {results}{equals}{name} {uses} {:?}", inst.immediates));
            }
        }
        lines
    }
}
