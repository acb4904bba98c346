//! Seeded random machine functions for a small imaginary target.

use crate::machine::*;
use lemmac_ir::{Block, Dominators, Function, GlobalId, Loc, Loops};

const fn regs<const COUNT: usize>(first: u16) -> [Reg; COUNT] {
    let (mut all, mut index) = ([Reg(0); COUNT], 0);
    while index < COUNT {
        all[index] = Reg(first + index as u16);
        index += 1;
    }
    all
}

const CLASSES: &[ClassInfo] = &[
    ClassInfo { bank: 0, group_align: 1, spill_size: 8 },
    ClassInfo { bank: 1, group_align: 1, spill_size: 8 },
    ClassInfo { bank: 1, group_align: 1, spill_size: 16 },
];

/// Register 0 is reserved. The second kind of call destroys less, and wide values survive neither.
pub static SMALL: RegisterInfo = RegisterInfo {
    register_count: 16,
    banks: &[
        Bank { allocatable: &regs::<7>(1), scratch: Reg(8) },
        Bank { allocatable: &regs::<6>(9), scratch: Reg(15) },
    ],
    classes: CLASSES,
    clobbers: &[&[], &[&regs::<3>(5), &regs::<2>(13), &[]], &[&regs::<6>(2), &regs::<5>(10), &[]]],
    callee_saved: &[Reg(5), Reg(6), Reg(7), Reg(13), Reg(14)],
};

pub static LARGE: RegisterInfo = RegisterInfo {
    register_count: 330,
    banks: &[
        Bank { allocatable: &regs::<20>(1), scratch: Reg(21) },
        Bank { allocatable: &regs::<300>(22), scratch: Reg(329) },
    ],
    classes: CLASSES,
    clobbers: &[&[], &[&regs::<8>(13), &[], &[]], &[&regs::<18>(3), &regs::<290>(32), &regs::<290>(32)]],
    callee_saved: &regs::<8>(13),
};

pub const OPERATION: Opcode = Opcode(Opcode::FIRST_ROW);

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 33) as usize % bound
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }
}

struct Generator<'a> {
    random: Random,
    info: &'a RegisterInfo,
    function: MachineFunction,
    /// The values whose definitions dominate the current point.
    available: Vec<VReg>,
}

pub fn generate(seed: u64, info: &RegisterInfo) -> MachineFunction {
    let mut generator =
        Generator { random: Random(seed), info, function: MachineFunction::default(), available: Vec::new() };
    let parents = generator.make_graph();
    generator.function.calls_returns_twice = generator.random.one_in(10);
    let (length, phis) = (1 + generator.random.below(14), 1 + generator.random.below(8));
    let mut available_at_end: Vec<Vec<VReg>> = Vec::new();
    for block in generator.function.block_ids() {
        generator.available = available_at_end.get(parents[block.index()]).cloned().unwrap_or_default();
        generator.fill_block(block, length, phis);
        available_at_end.push(std::mem::take(&mut generator.available));
    }
    for block in generator.function.block_ids() {
        for phi in generator.function.phis_of(block).to_vec() {
            for (index, source) in generator.function[block].predecessors.clone().into_iter().enumerate() {
                generator.available.clone_from(&available_at_end[source.index()]);
                let class = generator.function.classes[phi.result.index()];
                let input = generator.pick(|other| other == class).filter(|_| !generator.random.one_in(20));
                generator.function.phi_inputs[phi.first_input as usize + index] = input.unwrap_or_default();
            }
        }
    }
    generator.function
}

impl Generator<'_> {
    /// Any graph, irreducible or not. Returns each block's immediate dominator.
    fn make_graph(&mut self) -> Vec<usize> {
        let mut graph = Function::new(GlobalId::NONE, &[]);
        let blocks: Vec<Block> = (0..1 + self.random.below(24)).map(|_| graph.add_block()).collect();
        let wildness = 2 + self.random.below(6);
        for (index, &block) in blocks.iter().enumerate().take(blocks.len() - 1) {
            for _ in 0..[1, 1, 2, 2, 2, 2, 3, 4][self.random.below(8)] {
                let target = match self.random.one_in(wildness) {
                    true => blocks[1 + self.random.below(blocks.len() - 1)],
                    false => blocks[(index + 1 + self.random.below(3)).min(blocks.len() - 1)],
                };
                if graph.successors(block).iter().all(|edge| edge.block != target) {
                    graph.add_edge(block, target);
                }
            }
        }
        let (dominators, mut loops) = (Dominators::of(&graph), Loops::default());
        loops.compute(&graph, &dominators);
        let id = |block: Block| if block.is_some() { MBlock(dominators.position(block)) } else { MBlock::NONE };
        for &block in dominators.reverse_postorder() {
            let sources = graph.predecessors(block).iter().filter(|edge| dominators.is_reachable(edge.block));
            self.function.blocks.push(MBlockData {
                predecessors: sources.map(|edge| id(edge.block)).collect(),
                successors: graph.successors(block).iter().map(|edge| id(edge.block)).collect(),
                loop_header: id(loops
                    .all()
                    .get(loops.innermost(block).index())
                    .map_or(Block::NONE, |found| found.header)),
                loop_depth: loops.depth(block),
                frequency: 8f32.powi(loops.depth(block) as i32) * [1.0, 1.0, 0.5, 0.01][self.random.below(4)],
                label: if self.random.one_in(3) { Block::NONE } else { block },
                ..MBlockData::default()
            });
        }
        dominators.reverse_postorder().iter().map(|&block| id(dominators.parent(block)).index()).collect()
    }

    fn new_value(&mut self) -> VReg {
        self.function.new_vreg(RegClass([0, 0, 0, 0, 1, 2][self.random.below(6)]))
    }

    fn pick(&mut self, accepts: impl Fn(RegClass) -> bool) -> Option<VReg> {
        let reach = self.available.len().min([3, 8, 1000][self.random.below(3)]);
        (0..reach.min(6)).find_map(|_| {
            let value = self.available[self.available.len() - 1 - self.random.below(reach)];
            accepts(self.function.classes[value.index()]).then_some(value)
        })
    }

    /// Sometimes fixes an operand to one of the first two registers of its bank, if no other operand forbids that.
    fn add_operand(&mut self, operands: &mut Vec<Operand>, role: Role, value: VReg, fixed_one_in: usize) {
        let bank = self.info.classes[self.function.classes[value.index()].0 as usize].bank;
        let reg = self.info.banks[bank as usize].allocatable[self.random.below(2)];
        let may_share = |other: &Operand| {
            role == Role::Use && other.role == Role::Def && operands.iter().all(|it| it.constraint != Constraint::Tied)
        };
        let is_fixed =
            self.random.one_in(fixed_one_in) && operands.iter().all(|other| other.reg != reg || may_share(other));
        operands.push(if is_fixed { Operand::fixed(role, value, reg) } else { Operand::new(role, value) });
    }

    fn push(&mut self, opcode: Opcode, traits: Traits, clobbers: u8, operands: &[Operand]) {
        let immediates = [self.random.below(4) as i64, 0, 0];
        let inst = self.function.new_inst(opcode, traits, operands, immediates, Loc::UNKNOWN);
        self.function.insts.push(MInst { clobbers, ..inst });
        self.available.extend(operands.iter().filter(|it| it.role != Role::Use && it.vreg.is_some()).map(|it| it.vreg));
    }

    fn add_uses(&mut self, operands: &mut Vec<Operand>, limit: usize, fixed_one_in: usize) {
        for _ in 0..self.random.below(limit + 1) {
            if let Some(value) = self.pick(|_| true) {
                self.add_operand(operands, Role::Use, value, fixed_one_in);
            }
        }
    }

    fn fill_block(&mut self, block: MBlock, length: usize, phis: usize) {
        let (first_inst, first_phi) = (self.function.insts.len() as u32, self.function.phis.len() as u32);
        let mut operands = Vec::new();
        if block == MBlock(0) {
            for &reg in self.info.banks[0].allocatable.iter().take(self.random.below(5)) {
                operands.push(Operand::fixed(Role::Def, self.function.new_vreg(RegClass(0)), reg));
            }
            self.push(Opcode::ENTRY, Traits::NONE, 0, &operands);
        } else if self.function[block].predecessors.len() > 1 || self.random.one_in(5) {
            for _ in 0..self.random.below(phis + 1) {
                let (result, first_input) = (self.new_value(), self.function.phi_inputs.len());
                self.function.phis.push(Phi { result, first_input: first_input as u32 });
                self.function.phi_inputs.resize(first_input + self.function[block].predecessors.len(), VReg::NONE);
                self.available.push(result);
            }
        }
        for _ in 0..self.random.below(length + 1) {
            self.add_instruction();
        }
        operands.clear();
        let traits = match self.function[block].successors.len() {
            0 => Traits::RETURN,
            _ if self.random.one_in(6) => Traits::INDIRECT,
            2 => Traits::CONDITIONAL,
            _ => Traits::NONE,
        };
        let is_jump = traits == Traits::NONE && self.function[block].successors.len() == 1;
        if !is_jump {
            self.add_uses(&mut operands, 2, if traits == Traits::RETURN { 1 } else { 10 });
        }
        self.push(if is_jump { Opcode::JUMP } else { OPERATION }, traits | Traits::TERMINATOR, 0, &operands);
        self.function[block].insts = first_inst..self.function.insts.len() as u32;
        self.function[block].phis = first_phi..self.function.phis.len() as u32;
    }

    fn add_instruction(&mut self) {
        let (mut operands, result) = (Vec::new(), self.new_value());
        let class = self.function.classes[result.index()];
        let same_bank = |other: RegClass| (other.0 == 0) == (class.0 == 0);
        match self.random.below(12) {
            0 | 1 => {
                let operands = [Operand::new(Role::Def, result), Operand::reserved(Role::Use, Reg(0))];
                self.push(OPERATION, Traits::REMATERIALIZABLE, 0, &operands);
            }
            2 => {
                if let Some(source) = self.pick(same_bank) {
                    self.push(
                        Opcode::COPY,
                        Traits::NONE,
                        0,
                        &[Operand::new(Role::Def, result), Operand::new(Role::Use, source)],
                    );
                }
            }
            3 | 4 => {
                self.add_operand(&mut operands, Role::Def, result, 1);
                self.add_uses(&mut operands, 4, 1);
                let clobbers = if self.random.one_in(4) { 2 } else { 1 };
                self.push(OPERATION, Traits::CALL, clobbers, &operands);
            }
            _ => {
                let role = if self.random.one_in(6) { Role::EarlyDef } else { Role::Def };
                self.add_operand(&mut operands, role, result, 10);
                if self.random.one_in(6) {
                    let (second, role) = (self.new_value(), [Role::Def, Role::EarlyDef][self.random.below(2)]);
                    self.add_operand(&mut operands, role, second, 10);
                }
                if self.random.one_in(4)
                    && let Some(source) = self.pick(same_bank)
                {
                    operands.push(Operand { constraint: Constraint::Tied, ..Operand::new(Role::Use, source) });
                }
                self.add_uses(&mut operands, 3, 10);
                let clobbers = u8::from(self.random.one_in(30));
                let traits = [Traits::NONE, Traits::NONE, Traits::LOADS, Traits::STORES][self.random.below(4)];
                self.push(OPERATION, traits, clobbers, &operands);
            }
        }
    }
}
