//! Lanes that one operation computes: it can work on lanes that are gathered from its operands, or before a shuffle
//! that all of its operands share.
//!
//! Every wanted lane gets the operands that it had, so nothing new can trap there. Other lanes divide by one, or
//! do as they did.

use super::draft::{Draft, Operands};
use super::gather::Gatherer;
use super::pieces::{Lane, Lanes, Piece, right_identity};
use lemmac_ir::{Flags, Inst, Op, Type, Value, fold};
use smallvec::SmallVec;

/// One operand of the new operation.
#[derive(Clone)]
enum Column {
    /// A scalar that serves all lanes, such as the condition of a `select`.
    Uniform(Value),
    Varying(Type, Lanes),
}

type Row = SmallVec<[Lane; 3]>;

/// Bounds the operands on the way that the lane at a variable index is traced.
const MAX_DEPTH: u32 = 6;

impl Gatherer<'_> {
    /// Two copies of a `freeze` may differ, so its lanes stay together.
    pub fn is_template(&self, value: Value) -> bool {
        let inst = &self.drafts.function[value];
        inst.ty.is_vector()
            && (inst.op.is_lanewise() && inst.op != Op::Freeze || inst.op == Op::PtrAdd)
            && self.drafts.is_in_cone(value)
    }

    /// Computes the lanes by one operation like `template`.
    pub fn distribute(&mut self, ty: Type, lanes: &[Lane], template: Value) -> Option<Draft> {
        let function = &*self.drafts.function;
        let widest = lanes.iter().flatten().map(|piece| self.drafts.types.bits_of(function.ty(piece.value))).max();
        let is_sign_change = matches!(function.op(template), Op::FNeg | Op::FAbs);
        if Some(self.drafts.types.bits_of(ty)) > widest && !is_sign_change {
            return None;
        }
        let (mut inst, mut columns) = (function[template], self.columns(ty, template)?);
        let repeats_template =
            inst.op.may_trap() && inst.ty == ty && !function.is_constant(function.operand(template, 1));
        if inst.ty.scalar() != ty.scalar() {
            inst.flags = Flags::NONE;
        }
        inst.ty = ty;
        for (index, &lane) in (0..).zip(lanes) {
            let row = match lane.or(repeats_template.then_some(Piece { value: template, index })) {
                Some(piece) => self.row(&mut inst, &columns, template, piece)?,
                None if inst.op.may_trap() => Row::from_slice(&[None, self.number(ty, 1)]),
                None => Row::from_elem(None, columns.len()),
            };
            for (column, lane) in columns.iter_mut().zip(row) {
                if let Column::Varying(_, lanes) = column {
                    lanes.push(lane);
                }
            }
        }
        let plain = self.apply(inst, &columns);
        let Some(earlier) = self.before_shuffles(inst.op, columns) else { return Some(plain) };
        let (direct, sunk) = (self.apply(inst, &earlier), self.sink(inst, &earlier));
        Some(self.drafts.cheaper(self.drafts.cheaper(plain, Some(direct)), sunk))
    }

    /// Operations that only pass bits along work at other element types too.
    fn columns(&self, ty: Type, template: Value) -> Option<SmallVec<[Column; 3]>> {
        let function = &*self.drafts.function;
        let inst = &function[template];
        let is_retyped = inst.ty.scalar() != ty.scalar();
        let passes_bits = match inst.op {
            Op::And | Op::Or | Op::Xor => ty.is_int(),
            Op::Select => !function.ty(function.operand(template, 0)).is_vector() || inst.ty.width() == ty.width(),
            _ => false,
        };
        let column = |(position, operand): (usize, Value)| {
            let own = function.ty(operand);
            let element = if is_retyped && (inst.op, position) != (Op::Select, 0) { ty.scalar() } else { own.scalar() };
            if own.is_vector() {
                Column::Varying(ty.with_element(element), Lanes::new())
            } else {
                Column::Uniform(operand)
            }
        };
        (!is_retyped || passes_bits).then(|| function.operands(template).enumerate().map(column).collect())
    }

    fn number(&mut self, ty: Type, number: i64) -> Lane {
        Some(Piece { value: self.drafts.function.signed_int(ty.scalar(), number), index: 0 })
    }

    /// The operands with which `inst` gives this piece. It loses the flags that the piece does not justify.
    fn row(&mut self, inst: &mut Inst, columns: &[Column], template: Value, piece: Piece) -> Option<Row> {
        let function = &*self.drafts.function;
        let (own, model, width) = (function[piece.value], function[template], self.drafts.lane_width(inst.ty));
        let is_comparable = own.ty.scalar() == model.ty.scalar() && (own.ty.is_vector() || own.op.is_cast());
        let is_alike = |((operand, other), column): ((Value, Value), &Column)| match column {
            Column::Uniform(_) => operand == other,
            Column::Varying(..) => {
                let ty = function.ty(operand);
                ty.scalar() == function.ty(other).scalar() && ty.lanes() == own.ty.lanes()
            }
        };
        if is_comparable
            && (own.op, own.aux) == (model.op, model.aux)
            && (own.op != Op::PtrAdd || own.extra() == model.extra())
            && function.operands(piece.value).zip(function.operands(template)).zip(columns).all(is_alike)
        {
            inst.flags = inst.flags & own.flags;
            let operands = function.operand_list(piece.value);
            let lane = |(operand, column): (Value, &Column)| match column {
                Column::Uniform(_) => Some(None),
                Column::Varying(ty, _) => self.drafts.piece(operand, piece.index, self.drafts.lane_width(*ty)),
            };
            return operands.into_iter().zip(columns).map(lane).collect();
        }
        let identity = right_identity(inst.op).filter(|_| function.is_constant(function.operand(template, 1)))?;
        if is_comparable && let Some((row, flags)) = self.respelled(inst.op, piece, width) {
            inst.flags = inst.flags & flags;
            return Some(row);
        }
        // The `i1` one is also minus one, by which a signed division can overflow.
        (width > 1).then(|| Row::from_slice(&[Some(piece), self.number(inst.ty, identity)]))
    }

    /// A lane of another operation as one of `op`, and the flags that it then has.
    fn respelled(&mut self, op: Op, piece: Piece, width: u32) -> Option<(Row, Flags)> {
        let own = self.drafts.function[piece.value];
        if !matches!((op, own.op), (Op::Mul, Op::Shl | Op::Sub) | (Op::Add, Op::Or)) {
            return None;
        }
        let [left, right] = [0, 1].map(|position| {
            let operand = self.drafts.function.operand(piece.value, position);
            self.drafts.piece(operand, piece.index, width)
        });
        let (left, right, element) = (left?, right?, own.ty.scalar());
        let (row, flags) = match own.op {
            Op::Or if own.flags.has(Flags::DISJOINT) => ([left, right], Flags::NUW | Flags::NSW),
            Op::Sub if self.drafts.function.is_zero(left?.value) => ([right, self.number(element, -1)], Flags::NONE),
            Op::Shl if self.drafts.is_constant(right?, width) => {
                let operands = [self.drafts.function.int(element, 1), right?.value];
                let power = fold(self.drafts.function, self.drafts.types, Inst::new(Op::Shl, element), &operands)?;
                ([left, self.drafts.piece(power, 0, width)?], own.flags & Flags::NUW)
            }
            _ => return None,
        };
        Some((Row::from_slice(&row), flags))
    }

    fn apply(&mut self, inst: Inst, columns: &[Column]) -> Draft {
        let operand = |column: &Column| match column {
            Column::Uniform(value) => Draft::Existing(*value),
            Column::Varying(ty, lanes) => self.gather(*ty, lanes),
        };
        let operands: Operands = columns.iter().map(operand).collect();
        self.drafts.node(inst, &operands)
    }

    /// Traces the columns through shuffles, if there are any. Each lane of a commutative operation then takes the
    /// order of the first.
    fn before_shuffles(&mut self, op: Op, mut columns: SmallVec<[Column; 3]>) -> Option<SmallVec<[Column; 3]>> {
        let mut has_shuffle = false;
        for column in &mut columns {
            let Column::Varying(ty, lanes) = column else { continue };
            for lane in lanes {
                let Some(piece) = *lane else { continue };
                let own = self.drafts.function[piece.value];
                if own.op == Op::ShuffleVector && own.ty.scalar() == ty.scalar() {
                    (*lane, has_shuffle) = (self.drafts.trace_move(piece.value, piece.index)?, true);
                }
            }
        }
        if let [Column::Varying(_, left), Column::Varying(_, right)] = &mut *columns
            && op.is_commutative()
            && let Some(&first) = left.iter().flatten().next()
        {
            let is_first = |lane: &Lane| lane.is_some_and(|piece| piece.value == first.value);
            for (left, right) in left.iter_mut().zip(right).filter(|(left, right)| !is_first(left) && is_first(right)) {
                std::mem::swap(left, right);
            }
        }
        has_shuffle.then_some(columns)
    }

    /// The operation on whole vectors and then one shuffle, if each lane takes the same lane of each.
    fn sink(&mut self, mut inst: Inst, columns: &[Column]) -> Option<Draft> {
        let (mut picks, mut count) = (vec![None; inst.ty.lanes() as usize], None);
        let varying = columns.iter().filter_map(|column| match column {
            Column::Varying(ty, lanes) => Some((*ty, lanes)),
            Column::Uniform(_) => None,
        });
        for (ty, lanes) in varying.clone() {
            for (pick, piece) in picks.iter_mut().zip(lanes).filter_map(|(pick, lane)| Some((pick, (*lane)?))) {
                let own = self.drafts.function.ty(piece.value);
                let agrees = self.drafts.is_constant(piece, self.drafts.lane_width(ty))
                    || own.is_vector()
                        && own.scalar() == ty.scalar()
                        && *count.get_or_insert(own.lanes()) == own.lanes()
                        && *pick.get_or_insert(piece.index) == piece.index;
                agrees.then_some(())?;
            }
        }
        let is_poison = |lane: usize| inst.op != Op::Select && varying.clone().any(|(_, lanes)| lanes[lane].is_none());
        if inst.op.may_trap() || (0..picks.len()).any(|lane| picks[lane].is_none() && !is_poison(lane)) {
            return None;
        }
        let (count, mut unshuffled) = (count?, SmallVec::<[Column; 3]>::new());
        for column in columns {
            let Column::Varying(ty, lanes) = column else {
                unshuffled.push(column.clone());
                continue;
            };
            let mut placed = Lanes::from_elem(None, count as usize);
            for (pick, piece) in picks.iter().zip(lanes).filter_map(|(&pick, &lane)| pick.zip(lane)) {
                (*placed[pick as usize].get_or_insert(piece) == piece).then_some(())?;
            }
            unshuffled.push(Column::Varying(ty.with_lanes(count), placed));
        }
        inst.ty = inst.ty.with_lanes(count);
        let whole = self.apply(inst, &unshuffled);
        Some(self.drafts.shuffle(whole, None, &picks))
    }

    /// The lane of `vector` at an index that is not constant. An index out of range gives poison, so it may be ignored.
    pub fn extract_at(&mut self, vector: Value, index: Value, depth: u32) -> Draft {
        let (mut inst, operands) = (self.drafts.function[vector], self.drafts.function.operand_list(vector));
        let element = inst.ty.scalar();
        let plain = [vector, index].map(Draft::Existing);
        let plain = self.drafts.node(Inst::new(Op::ExtractElement, element), &plain);
        let other = if let Some(lane) = self.splat_lane(vector) {
            Some(self.gather(element, &[lane]))
        } else if inst.op == Op::InsertElement && operands[2] == index {
            Some(Draft::Existing(operands[1]))
        } else if depth < MAX_DEPTH && self.is_template(vector) && !inst.op.may_trap() {
            let lane = |&operand: &Value| match self.drafts.function.ty(operand).is_vector() {
                true => self.extract_at(operand, index, depth + operands.len() as u32),
                false => Draft::Existing(operand),
            };
            let operands: Operands = operands.iter().map(lane).collect();
            inst.ty = element;
            Some(self.drafts.node(inst, &operands))
        } else {
            None
        };
        self.drafts.cheaper(plain, other)
    }

    /// What all lanes hold that are not poison.
    pub fn splat_lane(&mut self, vector: Value) -> Option<Lane> {
        let mut only = None;
        for piece in self.drafts.lanes_of(vector)?.into_iter().flatten() {
            let is_constant = self.drafts.function.is_constant(vector);
            if let Some(piece) = if is_constant { Some(piece) } else { self.drafts.trace_move(vector, piece.index)? } {
                (*only.get_or_insert(piece) == piece).then_some(())?;
            }
        }
        Some(only)
    }
}
