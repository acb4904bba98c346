//! What shows only once values are single words: operations with a neutral half, and chains of moves of bytes.

use super::{Piece, Source, Splitter};
use crate::registers::VECTOR;
use crate::rows::*;
use lemmac_codegen::machine::{MInst, Operand, Role, Traits};
use smallvec::SmallVec;

/// For each byte of a word, the piece that it comes from and its place there, unless it is zero.
pub(super) type Bytes = [Option<(Piece, u32)>; 4];

const ZERO_SELECTOR: u32 = 0x0c;
const IDENTITY: u32 = 0x0302_0100;

/// The selectors of one `V_PERM` and its sources, the lower first, if two are enough.
fn as_permutation(bytes: Bytes) -> Option<([Piece; 2], u32)> {
    let (mut sources, mut selectors) = (SmallVec::<[Piece; 4]>::new(), 0);
    for (shift, byte) in (0..).step_by(8).zip(bytes) {
        let selector = byte.map_or(ZERO_SELECTOR, |(piece, place)| {
            let position = sources.iter().position(|&source| source == piece).unwrap_or(sources.len());
            sources.extend((position == sources.len()).then_some(piece));
            4 * position as u32 + place
        });
        selectors |= selector << shift;
    }
    (1..=2).contains(&sources.len()).then(|| ([sources[0], sources[sources.len() - 1]], selectors))
}

impl Splitter<'_> {
    /// The input that an instruction would only hand on.
    pub(super) fn known_result(&self, inst: &MInst) -> Option<Piece> {
        let (neutral, absorbing) = match inst.opcode {
            _ if inst.traits.any(Traits::ORDERED) => return None,
            V_ADD | S_ADD | V_XOR | S_XOR => (Some(0), None),
            V_OR | S_OR => (Some(0), Some(u32::MAX)),
            V_AND | S_AND => (Some(u32::MAX), Some(0)),
            V_MUL | S_MUL => (Some(1), Some(0)),
            V_UMULH | S_UMULH => (None, Some(0)),
            V_SELECT | S_SELECT => (None, None),
            _ => return None,
        };
        let [left, right] = [1, 2].map(|position| self.piece(&self.old.operands_of(inst)[position], 0));
        let is = |piece: Piece, bits: Option<u32>| Some(piece.source) == bits.map(Source::Constant);
        let stays = |&(kept, other): &(Piece, Piece)| {
            is(other, neutral) || is(kept, absorbing) || kept == other && matches!(inst.opcode, V_SELECT | S_SELECT)
        };
        [(left, right), (right, left)].into_iter().find(stays).map(|found| found.0)
    }

    fn origin(&self, piece: Piece, place: u32) -> Option<(Piece, u32)> {
        match piece.source {
            Source::Constant(bits) if bits >> (8 * place) & 0xff == 0 => None,
            Source::Register(vreg)
                if piece == piece.source.into()
                    && let Some(bytes) = self.origins.get(&vreg) =>
            {
                bytes[place as usize]
            }
            _ => Some((piece, place)),
        }
    }

    /// Remembers a shift by whole bytes, which is how a lane is extracted.
    pub(super) fn note_shift(&mut self, inst: &MInst) {
        if let (V_LSHR, [result, amount, word]) = (inst.opcode, self.old.operands_of(inst))
            && let Source::Constant(amount @ (8 | 16 | 24)) = self.piece(amount, 0).source
            && let Source::Register(result) = self.piece(result, 0).source
        {
            let word = self.piece(word, 0);
            let bytes = [0, 1, 2, 3].map(|place| place + amount / 8);
            self.origins.insert(result, bytes.map(|place| (place < 4).then(|| self.origin(word, place)).flatten()));
        }
    }

    /// `V_PERM`, on the words where its bytes began if those are at most two.
    pub(super) fn permute(&mut self, sources: [Piece; 2], selectors: u32) -> Piece {
        let bytes = selectors
            .to_le_bytes()
            .map(|selector| self.origin(sources[usize::from(selector / 4)], (selector % 4).into()));
        let ([low, high], selectors) = as_permutation(bytes).unwrap_or((sources, selectors));
        if selectors == IDENTITY {
            return low;
        }
        let result = self.machine.new_vreg(VECTOR);
        let inputs = [high, low, Source::Constant(selectors).into()].map(|input| self.free_input(input));
        self.emit(V_PERM, Traits::NONE, &[Operand::new(Role::Def, result)], &inputs, [0; 3]);
        self.origins.insert(result, bytes);
        Source::Register(result).into()
    }
}
