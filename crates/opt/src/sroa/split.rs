//! Cuts an alloca that is only used at constant offsets into allocas of one scalar each, which can be promoted.
//!
//! One walk finds each pointer's alloca and offset and lists the accesses. An alloca with a use that is not among them
//! escapes. A `memcpy` turns into loads and stores, which the alloca at its other end then has in its own list, so a
//! chain of copies takes the types of the end that is used.

use super::bits::{Bits, Span};
use super::partition::{Access, Partition, Piece};
use crate::graph::Graph;
use crate::queries::{add_stack_slot, constant_step, static_size};
use lemmac_ir::{Block, Builder, Flags, Function, Inst, Module, Op, Type, Types, Value};
use smallvec::SmallVec;

/// A load or a store of an aggregate is taken apart if it has at most this many members, at all depths.
const MAX_MEMBERS: u64 = 32;

#[derive(Clone, Copy)]
struct Place {
    candidate: u32,
    offset: i64,
}

const NOWHERE: Place = Place { candidate: u32::MAX, offset: 0 };

#[derive(Default)]
struct Candidate {
    alloca: Value,
    size: u64,
    /// Uses of its pointers that are no known access.
    other_uses: u32,
    is_done: bool,
    accesses: Vec<Access>,
    markers: Vec<Value>,
}

#[derive(Default)]
pub struct Splitter {
    /// By value.
    places: Vec<Place>,
    candidates: Vec<Candidate>,
    pending: Vec<u32>,
    partition: Partition,
}

impl Splitter {
    /// Returns whether it split anything.
    pub fn run(&mut self, module: &Module, function: &mut Function, graph: &mut Graph) -> bool {
        self.candidates.clear();
        if !function.instructions(Block::ENTRY).any(|value| function.op(value) == Op::Alloca) {
            return false;
        }
        let order = graph.dominators(function).reverse_postorder();
        self.places.clear();
        self.places.resize(function.value_count(), NOWHERE);
        for value in order.iter().flat_map(|&block| function.instructions(block)) {
            self.visit(module, function, value);
        }
        // A stack, so those that have loads or stores of their own go first.
        for typed in [false, true] {
            let is_typed = |candidate: &Candidate| candidate.accesses.iter().any(|access| access.ty != Type::VOID);
            let chosen = self.candidates.iter().zip(0..).filter(|(candidate, _)| is_typed(candidate) == typed);
            self.pending.extend(chosen.map(|(_, index)| index));
        }
        let mut changed = false;
        while let Some(index) = self.pending.pop() {
            let candidate = &mut self.candidates[index as usize];
            if candidate.other_uses == 0 && !std::mem::replace(&mut candidate.is_done, true) {
                changed |= self.split(module, function, index);
            }
        }
        changed
    }

    fn place_of(&self, pointer: Value) -> Place {
        self.places.get(pointer.index()).copied().unwrap_or(NOWHERE)
    }

    #[inline]
    fn visit(&mut self, module: &Module, function: &Function, value: Value) {
        let inst = &function[value];
        let place = |index| self.place_of(function.operand(value, index));
        match inst.op {
            Op::Alloca => {
                if let Some(size) = static_size(module, function, value) {
                    self.places[value.index()] = Place { candidate: self.candidates.len() as u32, offset: 0 };
                    self.candidates.push(Candidate {
                        alloca: value,
                        size,
                        other_uses: inst.uses(),
                        ..Candidate::default()
                    });
                }
            }
            Op::PtrAdd => {
                let base = place(0);
                if let Some(candidate) = self.candidates.get_mut(base.candidate as usize)
                    && let Some(offset) = constant_step(function, value).and_then(|step| step.checked_add(base.offset))
                {
                    candidate.other_uses = candidate.other_uses + inst.uses() - 1;
                    self.places[value.index()] = Place { offset, ..base };
                }
            }
            Op::LifetimeStart | Op::LifetimeEnd => {
                let index = place(0).candidate;
                if let Some(candidate) = self.candidates.get_mut(index as usize) {
                    candidate.other_uses -= 1;
                    candidate.markers.push(value);
                }
            }
            Op::Load | Op::Store if inst.access().is_plain() => {
                let is_read = inst.op == Op::Load;
                let place = place(usize::from(!is_read));
                if place.candidate != NOWHERE.candidate {
                    let ty = if is_read { inst.ty } else { function.ty(function.operand(value, 0)) };
                    if has_few_members(&module.types, ty, &mut { MAX_MEMBERS }) {
                        self.record(place, value, module.types.store_size(ty), ty, is_read);
                    }
                }
            }
            Op::MemCpy | Op::MemMove | Op::MemSet if inst.access().is_plain() => {
                let (destination, source) = (place(0), place(1));
                if let Some(size) = function.as_u64(function.operand(value, 2))
                    && destination.candidate != source.candidate
                {
                    self.record(destination, value, size, Type::VOID, false);
                    self.record(source, value, size, Type::VOID, true);
                }
            }
            _ => {}
        }
    }

    /// Accounts for one use of a pointer, if the access is in bounds.
    fn record(&mut self, place: Place, instruction: Value, size: u64, ty: Type, is_read: bool) {
        if let Some(candidate) = self.candidates.get_mut(place.candidate as usize)
            && let Ok(start) = u64::try_from(place.offset)
            && let Some(end) = start.checked_add(size).filter(|&end| size > 0 && end <= candidate.size)
        {
            candidate.other_uses -= 1;
            candidate.accesses.push(Access { instruction, span: Span { start, end }, ty, is_read });
        }
    }

    fn split(&mut self, module: &Module, function: &mut Function, index: u32) -> bool {
        let Candidate { alloca, accesses, markers, .. } = &mut self.candidates[index as usize];
        let (alloca, mut accesses, markers) = (*alloca, std::mem::take(accesses), std::mem::take(markers));
        if !function.is_live(alloca) {
            return false;
        }
        function.retain(alloca);
        let mut changed = false;
        let mut position = 0;
        while let Some(&access) = accesses.get(position) {
            if function.is_live(access.instruction) && !access.ty.is_aggregate() {
                position += 1;
                continue;
            }
            accesses.swap_remove(position);
            if function.is_live(access.instruction) {
                take_apart(&module.types, function, alloca, access, &mut accesses);
                changed = true;
            }
        }
        if accesses.is_empty() || self.partition.compute(&module.types, &accesses) {
            if accesses.is_empty() {
                self.partition.pieces.clear();
            }
            for piece in self.partition.pieces.iter_mut().filter(|piece| piece.is_read && piece.ty != Type::VOID) {
                piece.slot = add_stack_slot(module, function, piece.ty, module.types.align_of(piece.ty));
                function.retain(piece.slot);
            }
            accesses.iter().for_each(|&access| self.rewrite(&module.types, function, alloca, access));
            self.move_markers(function, &markers);
            self.partition
                .pieces
                .iter()
                .filter(|piece| piece.slot.is_some())
                .for_each(|piece| function.release(piece.slot));
            changed = true;
        }
        function.release(alloca);
        changed
    }

    fn move_markers(&self, function: &mut Function, markers: &[Value]) {
        let pieces = &self.partition.pieces;
        let stays = pieces.iter().any(|piece| piece.is_read && piece.slot.is_none());
        for &marker in markers {
            if function.op(marker) == Op::LifetimeStart {
                for piece in pieces.iter().filter(|piece| piece.slot.is_some()) {
                    function.before(marker).node(Op::LifetimeStart, Type::VOID, &[piece.slot]);
                }
            }
            if !stays {
                function.remove(marker);
            }
        }
    }

    fn rewrite(&mut self, types: &Types, function: &mut Function, alloca: Value, access: Access) {
        // A load may have lost its last use to an earlier rewrite.
        if !function.is_live(access.instruction) {
            return;
        }
        let pieces = &self.partition.pieces[self.partition.covering(access.span)];
        let pieces: SmallVec<[Piece; 8]> = pieces.iter().copied().filter(|piece| piece.is_read).collect();
        let inst = function[access.instruction];
        let operands = function.operand_list(access.instruction);
        let mut bits = Bits { builder: &mut function.before(access.instruction), types };
        if inst.op == Op::Load {
            let value = load_from(&mut bits, &pieces, access);
            return function.replace(access.instruction, value);
        }
        for piece in pieces {
            let part = piece.span.overlap(access.span);
            let ty = if part == piece.span { piece.ty } else { part.integer() };
            if inst.op == Op::Store {
                let value = bits.extract(operands[0], access.span, part, ty);
                write(&mut bits, piece, part, value);
            } else if piece.slot.is_none() {
                self.shorten_transfer(&mut bits, alloca, access, part);
            } else if inst.op == Op::MemSet {
                let value = bits.repeat(operands[1], part, ty);
                write(&mut bits, piece, part, value);
            } else {
                let (other, distance) = (operands[usize::from(!access.is_read)], part.start - access.span.start);
                let address = offset_by(types, bits.builder, other, distance);
                let (destination, source) = inst.transfer_aligns();
                let align = align_at(if access.is_read { destination } else { source }, distance);
                let instruction = if access.is_read {
                    let value = read(&mut bits, piece, part, ty);
                    bits.builder.store(value, address, align)
                } else {
                    let value = bits.builder.load(ty, address, align);
                    write(&mut bits, piece, part, value);
                    value
                };
                self.hand_over(
                    other,
                    address,
                    distance,
                    Access { instruction, span: part, ty, is_read: !access.is_read },
                );
            }
        }
        function.remove(access.instruction);
    }

    /// Repeats a `memcpy`, `memmove` or `memset` for a part that stays in the old alloca.
    fn shorten_transfer(&mut self, bits: &mut Bits, alloca: Value, access: Access, part: Span) {
        let (inst, distance) = (bits.builder[access.instruction], part.start - access.span.start);
        let mut operands = bits.builder.operand_list(access.instruction);
        let (own, far) = if access.is_read { (1, 0) } else { (0, 1) };
        let other = operands[far];
        operands[own] = offset_by(bits.types, bits.builder, alloca, part.start);
        if inst.op != Op::MemSet {
            operands[far] = offset_by(bits.types, bits.builder, other, distance);
        }
        let length_type = bits.builder.ty(operands[2]);
        operands[2] = bits.builder.int(length_type, part.size());
        let (destination, source) = inst.transfer_aligns();
        let inst = inst.with_transfer_aligns(align_at(destination, distance), align_at(source, distance));
        let instruction = bits.builder.build(inst, &operands);
        self.hand_over(
            other,
            operands[far],
            distance,
            Access { instruction, span: part, is_read: !access.is_read, ..access },
        );
    }

    /// Tells the alloca at the other end of a copy, if there is one, of a new access at `address`.
    fn hand_over(&mut self, other: Value, address: Value, distance: u64, access: Access) {
        let mut place = self.place_of(other);
        if let Some(candidate) = self.candidates.get_mut(place.candidate as usize) {
            candidate.other_uses += 1;
            place.offset = place.offset.wrapping_add(distance as i64);
            self.places.resize(self.places.len().max(address.index() + 1), NOWHERE);
            self.places[address.index()] = place;
            self.record(place, access.instruction, access.span.size(), access.ty, access.is_read);
            self.pending.push(place.candidate);
        }
    }
}

fn has_few_members(types: &Types, ty: Type, budget: &mut u64) -> bool {
    if !ty.is_aggregate() {
        return true;
    }
    let count = types.member_count(ty);
    let Some(rest) = budget.checked_sub(count) else { return false };
    *budget = rest;
    (0..count).filter_map(|index| types.member(ty, index)).all(|member| has_few_members(types, member, budget))
}

/// Replaces a load or a store of an aggregate by one for each member, and adds those to `accesses`.
fn take_apart(types: &Types, function: &mut Function, alloca: Value, access: Access, accesses: &mut Vec<Access>) {
    let mut whole = if access.is_read { function.poison(access.ty) } else { function.operand(access.instruction, 0) };
    let mut builder = function.before(access.instruction);
    for index in 0..types.member_count(access.ty) {
        let Some(ty) = types.member(access.ty, index).filter(|&ty| types.store_size(ty) > 0) else { continue };
        let start = access.span.start + types.member_offset(access.ty, index);
        let (address, align) =
            (offset_by(types, &mut builder, alloca, start), align_at(builder[alloca].align(), start));
        let instruction;
        if access.is_read {
            instruction = builder.load(ty, address, align);
            whole =
                builder.build(Inst::new(Op::InsertValue, access.ty).with_extra(index as u32), &[whole, instruction]);
        } else {
            let member = builder.build(Inst::new(Op::ExtractValue, ty).with_extra(index as u32), &[whole]);
            instruction = builder.store(member, address, align);
        }
        accesses.push(Access { instruction, span: Span { start, end: start + types.store_size(ty) }, ty, ..access });
    }
    if access.is_read { function.replace(access.instruction, whole) } else { function.remove(access.instruction) }
}

fn load_from(bits: &mut Bits, pieces: &[Piece], load: Access) -> Value {
    if let [piece] = *pieces {
        return read(bits, piece, load.span, load.ty);
    }
    let mut number = Value::NONE;
    for &piece in pieces {
        let part = piece.span.overlap(load.span);
        let value = read(bits, piece, part, part.integer());
        let value = bits.place(value, load.span, part);
        number = match number {
            Value::NONE => value,
            _ => bits.builder.build(Inst::new(Op::Or, load.span.integer()), &[number, value]),
        };
    }
    bits.convert(number, load.ty)
}

fn read(bits: &mut Bits, piece: Piece, part: Span, ty: Type) -> Value {
    let value = bits.builder.load(piece.ty, piece.slot, 1);
    bits.extract(value, piece.span, part, ty)
}

/// `value` has the piece's own type if `part` is all of it.
fn write(bits: &mut Bits, piece: Piece, part: Span, mut value: Value) {
    if part != piece.span {
        let old = bits.builder.load(piece.ty, piece.slot, 1);
        value = bits.insert(old, piece.span, part, value);
    }
    bits.builder.store(value, piece.slot, 1);
}

fn offset_by(types: &Types, builder: &mut Builder, pointer: Value, distance: u64) -> Value {
    if distance == 0 {
        return pointer;
    }
    let ty = builder.ty(pointer);
    let distance = builder.int(types.index_type(ty), distance);
    builder
        .build(Inst::new(Op::PtrAdd, ty).with_flags(Flags::INBOUNDS | Flags::NUSW).with_extra(1), &[pointer, distance])
}

fn align_at(align: u64, distance: u64) -> u64 {
    1 << (align | distance).trailing_zeros()
}
