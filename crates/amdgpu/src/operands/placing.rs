//! Puts a piece where an operand can read it: in the instruction, or in a register of either bank.

use super::{Budget, Input, Piece, Source, Splitter, class_in, member};
use crate::encoding::inline_constant;
use crate::registers::{Bank, LITERAL, NULL, SCALAR, VECTOR, style};
use crate::rows;
use lemmac_codegen::machine::{Constraint, Operand, Reg, Role, Traits, VReg};

/// The operand number of a constant, with the literal if it needs one.
fn spelling(bits: u64, words: usize, style: u8) -> Option<(Reg, Option<u32>)> {
    let width = if style == style::HALF { 16 } else { 32 * words as u32 };
    let is_small = |bits: u64| inline_constant(bits, 32).is_some();
    let literal = match inline_constant(bits, width) {
        // What the other short constants put in an upper half depends on the instruction.
        _ if style == style::PACKED && bits != 0 => {
            let is_short_half = bits >> 16 == 0 && inline_constant(bits, 16).is_some();
            (!is_small(bits) && !is_short_half).then_some(bits)
        }
        Some(number) => return Some((Reg(number), None)),
        None if words == 1 => Some(bits & lemmac_ir::low_mask(width)),
        // A double's literal is its upper half. An integer's is extended, by its sign or not as the instruction has it.
        None if style == style::FLOAT => (bits as u32 == 0 && !is_small(bits >> 32)).then_some(bits >> 32),
        None => (bits >> 31 == 0).then_some(bits),
    };
    literal.map(|literal| (LITERAL, Some(literal as u32)))
}

impl Splitter<'_> {
    /// Puts the operands for one input in `placed`, from `slot` on: a constant, or a register for each piece.
    pub(super) fn place(&mut self, input: Input, style: u8, budget: &mut Budget, slot: usize) {
        let pieces = &self.pool[input.pieces.indices()];
        if let [piece @ Piece { source: Source::Register(vreg), cleared: 0, flipped: 0 }] = pieces
            && self.is_in_vector(piece)
            && !matches!(style, style::SCALAR | style::SCALAR_REGISTER | style::MASK)
        {
            return self.placed[slot] = Some(member(Role::Use, *vreg, 0, input.constraint, input.reg));
        }
        let mut reserved = |reg| self.placed[slot] = Some(Operand::reserved(Role::Use, reg));
        let takes_constants = !matches!(style, style::VECTOR | style::SCALAR_REGISTER | style::MASK);
        let constant = pieces.iter().rev().try_fold(0u64, |high, piece| {
            if let Source::Constant(low) = piece.source { Some(high << 32 | u64::from(low)) } else { None }
        });
        match constant.filter(|_| takes_constants).and_then(|bits| spelling(bits, pieces.len(), style)) {
            Some((number, None)) => return reserved(number),
            Some((_, literal)) if budget.literal == literal || budget.literal.is_none() && budget.bus > 0 => {
                budget.bus -= usize::from(std::mem::replace(&mut budget.literal, literal).is_none());
                return reserved(LITERAL);
            }
            _ => {}
        }
        if let [Piece { source: Source::Reserved(reg), .. }] = pieces {
            budget.bus = budget.bus.saturating_sub((*reg != NULL).into());
            return reserved(*reg);
        }
        let is_known = matches!(pieces, [Piece { source: Source::Register(vreg), cleared: 0, flipped: 0 }] if budget.scalars.contains(vreg));
        let bank = match style {
            style::VECTOR => Bank::Vector,
            style::SCALAR | style::SCALAR_REGISTER | style::MASK => Bank::Scalar,
            _ if (is_known || budget.bus > 0) && pieces.iter().all(|piece| !self.is_in_vector(piece)) => Bank::Scalar,
            _ => Bank::Vector,
        };
        let pair = constant.filter(|_| bank == Bank::Scalar && pieces.len() == 2).map(|bits| self.scalar_pair(bits));
        let takes_bus = bank == Bank::Scalar && !is_known;
        budget.bus = budget.bus.saturating_sub(takes_bus.into());
        for (index, at) in input.pieces.indices().enumerate() {
            let vreg = pair.map_or_else(|| self.register_for(self.pool[at], bank), |pair| pair[index]);
            self.placed[slot + index] = Some(member(Role::Use, vreg, index as u16, input.constraint, input.reg));
            if takes_bus && input.pieces.count == 1 {
                budget.scalars.push(vreg);
            }
        }
    }

    /// Its halves are its own, so that they can stay side by side for the block's next reader.
    fn scalar_pair(&mut self, bits: u64) -> [VReg; 2] {
        if let Some(&pair) = self.pairs.get(&bits) {
            return pair;
        }
        let pair = [(); 2].map(|()| self.machine.new_vreg(SCALAR));
        let mut assign = |opcode, results: &[Operand], (number, literal): (Reg, Option<u32>)| {
            let operands = [results, &[Operand::reserved(Role::Use, number)]].concat();
            let inst =
                self.machine.new_inst(opcode, Traits::NONE, &operands, [0, 0, literal.map_or(0, i64::from)], self.loc);
            self.machine.insts.push(inst);
        };
        if let Some(whole) = spelling(bits, 2, style::SCALAR) {
            let results =
                [0, 1].map(|half| member(Role::Def, pair[usize::from(half)], half, Constraint::Any, Reg::NONE));
            assign(rows::S_MOV64, &results, whole);
        } else {
            for (half, word) in pair.into_iter().zip([bits as u32, (bits >> 32) as u32]) {
                let source = spelling(word.into(), 1, style::SCALAR).expect("any word is a literal");
                assign(rows::S_MOV, &[Operand::new(Role::Def, half)], source);
            }
        }
        self.pairs.insert(bits, pair);
        pair
    }

    /// A vector register that nothing else reads, and that the allocator leaves where it is made.
    pub(super) fn own_copy(&mut self, piece: Piece) -> VReg {
        self.copies.remove(&(piece, true));
        let copy = self.register_for(piece, Bank::Vector);
        self.copies.remove(&(piece, true));
        self.machine.insts.last_mut().expect("the copy is new").traits.0 &= !Traits::REMATERIALIZABLE.0;
        copy
    }

    pub(super) fn is_in_vector(&self, piece: &Piece) -> bool {
        matches!(piece.source, Source::Register(vreg) if self.machine.classes[vreg.index()] == VECTOR)
    }

    /// Applies a piece's negation, in the bank where it is.
    pub(super) fn unmodified(&mut self, piece: Piece) -> Piece {
        if piece.cleared | piece.flipped == 0 {
            return piece;
        }
        Source::Register(self.register_for(piece, if self.is_in_vector(&piece) { Bank::Vector } else { Bank::Scalar }))
            .into()
    }

    /// A register of this bank that holds the piece. A vector piece must be uniform to become a scalar.
    #[inline]
    pub(super) fn register_for(&mut self, piece: Piece, bank: Bank) -> VReg {
        match piece {
            Piece { source: Source::Register(vreg), cleared: 0, flipped: 0 }
                if self.is_in_vector(&piece) == (bank == Bank::Vector) =>
            {
                vreg
            }
            _ => self.copy_of(piece, bank),
        }
    }

    fn copy_of(&mut self, piece: Piece, bank: Bank) -> VReg {
        let (is_vector, plain) = (bank == Bank::Vector, Piece::from(piece.source));
        if let Some(&copy) = self.copies.get(&(piece, is_vector)) {
            return copy;
        }
        let (opcode, mask, source) = match piece {
            _ if !is_vector && self.is_in_vector(&piece) => (rows::READ_FIRST_LANE, None, piece),
            _ if piece == plain => (if is_vector { rows::V_MOV } else { rows::S_MOV }, None, piece),
            // Scalar logic would overwrite SCC, which the instruction at hand may be about to read.
            _ if !is_vector => (rows::READ_FIRST_LANE, None, piece),
            Piece { cleared, flipped: 0, .. } => (rows::V_AND, Some(!cleared), plain),
            Piece { cleared, flipped, .. } if cleared == flipped => (rows::V_OR, Some(flipped), plain),
            Piece { flipped, .. } => (rows::V_XOR, Some(flipped), Piece { flipped: 0, ..piece }),
        };
        let (copy, source) = (self.machine.new_vreg(class_in(bank)), self.free_input(source));
        let inputs: &[Input] = match mask {
            Some(bits) => &[self.free_input(Source::Constant(bits).into()), source],
            None => &[source],
        };
        self.emit_row(opcode, &[Operand::new(Role::Def, copy)], inputs);
        self.copies.insert((piece, is_vector), copy);
        copy
    }
}
