//! Facts about values wherever they are defined: known bits, sign bits and freedom from poison.
//!
//! A question looks at the operands, to a bounded depth, and every answer on the way is cached, so all questions about
//! a function take linear time together. A value under study counts as unknown, which ends the cycles through phis.

mod powers;
#[cfg(test)]
mod tests;
mod transfer;

pub use transfer::decide_compare;
pub(crate) use transfer::{is_understood, known_bits as known_bits_of};

use lemmac_ir::{Flags, Function, KnownBits, MdKind, Op, Type, Value, low_mask};
use rustc_hash::FxHashMap;

const MAX_DEPTH: u32 = 10;
/// Nothing is learnt of a phi or a constant vector with more operands.
const MAX_OPERANDS: usize = 16;

#[derive(Clone, Copy, Default)]
struct Entry {
    bits: KnownBits,
    /// The entry is empty unless this is the cache's.
    epoch: u32,
    has_bits: bool,
    /// Zero until it is computed.
    sign_bits: u8,
    never_poison: Option<bool>,
}

/// Nothing is known of types wider than 64 bits, and of a pointer only its low bits. What is known of a vector holds
/// in every lane. Bits and sign bits hold unless the value is poison.
#[derive(Default)]
pub struct BitFacts {
    entries: Vec<Entry>,
    epoch: u32,
    /// What attributes and metadata say of arguments, loads and calls.
    promised_bits: FxHashMap<Value, KnownBits>,
    /// A bit for each of the first arguments.
    defined_arguments: u64,
}

/// The width in which a type's bits are tracked.
#[inline]
fn tracked_width(ty: Type) -> Option<u32> {
    if ty.is_ptr() { Some(64) } else { (ty.is_int() && ty.width() <= 64).then(|| ty.width()) }
}

impl BitFacts {
    /// Starts on a function.
    pub fn reset(&mut self, function: &Function) {
        self.forget_all();
        self.promised_bits.clear();
        self.defined_arguments = 0;
        self.entries.reserve(function.value_count().saturating_sub(self.entries.len()));
    }

    /// For when an instruction is changed in place.
    #[inline]
    pub fn forget(&mut self, value: Value) {
        if let Some(entry) = self.entries.get_mut(value.index()) {
            *entry = Entry::default();
        }
        if !self.promised_bits.is_empty() {
            self.promised_bits.remove(&value);
        }
    }

    /// For when an instruction loses flags and gains users: the facts of its old users may rest on those flags.
    /// It takes constant time.
    pub fn forget_all(&mut self) {
        self.epoch = self.epoch.wrapping_add(1);
        if self.epoch == 0 {
            self.entries.clear();
        }
    }

    /// Records what is promised of an argument, a load or a call.
    pub fn promise_bits(&mut self, value: Value, bits: KnownBits) {
        self.forget(value);
        self.promised_bits.insert(value, bits);
    }

    /// Records that the argument at this position is `noundef`.
    pub fn promise_defined_argument(&mut self, position: u32) {
        self.defined_arguments |= 1u64.checked_shl(position).unwrap_or(0);
    }

    #[inline]
    fn entry(&mut self, value: Value) -> &mut Entry {
        if value.index() >= self.entries.len() {
            self.entries.resize(value.index() + 64, Entry::default());
        }
        let entry = &mut self.entries[value.index()];
        if entry.epoch != self.epoch {
            *entry = Entry { epoch: self.epoch, ..Entry::default() };
        }
        entry
    }

    #[inline]
    pub fn known_bits(&mut self, function: &Function, value: Value) -> KnownBits {
        self.bits_at(function, value, 0)
    }

    /// How many of the highest bits are equal: at least one.
    #[inline]
    pub fn sign_bits(&mut self, function: &Function, value: Value) -> u32 {
        self.sign_bits_at(function, value, 0)
    }

    /// Whether it is neither poison nor `undef`, in any lane.
    #[inline]
    pub fn is_never_poison(&mut self, function: &Function, value: Value) -> bool {
        self.never_poison_at(function, value, 0)
    }

    #[inline]
    fn bits_at(&mut self, function: &Function, value: Value, depth: u32) -> KnownBits {
        match function.op(value) {
            Op::Int => function
                .as_u64(value)
                .map_or(KnownBits::UNKNOWN, |bits| KnownBits::constant(bits, function.ty(value).width())),
            Op::Argument | Op::Load | Op::Call if self.promised_bits.is_empty() => KnownBits::UNKNOWN,
            _ => self.cached_bits(function, value, depth),
        }
    }

    fn cached_bits(&mut self, function: &Function, value: Value, depth: u32) -> KnownBits {
        let Some(width) = tracked_width(function.ty(value)) else { return KnownBits::UNKNOWN };
        let entry = self.entry(value);
        if entry.has_bits || depth == MAX_DEPTH {
            return entry.bits;
        }
        entry.has_bits = true;
        let bits = self.compute_bits(function, value, width, depth + 1);
        // A contradiction means poison, of which anything holds.
        let bits = KnownBits { zero: bits.zero, one: bits.one & !bits.zero };
        self.entry(value).bits = bits;
        bits
    }

    fn compute_bits(&mut self, function: &Function, value: Value, width: u32, depth: u32) -> KnownBits {
        let inst = &function[value];
        let mut operand = |index| self.bits_at(function, function.operand(value, index), depth);
        let low_zeros = |count: u32| KnownBits { zero: low_mask(count.min(width)), one: 0 };
        match inst.op {
            op if transfer::is_understood(op) => {
                let source = function.ty(function.operand(value, 0));
                if !source.is_int() || source.width() > 64 {
                    return KnownBits::UNKNOWN;
                }
                let right = if op.arity() == Some(2) { operand(1) } else { KnownBits::UNKNOWN };
                let left = operand(0);
                let known = transfer::known_bits(inst, source.width(), left, right);
                if op.is_commutative() { known.both(related_bits(function, value, [left, right])) } else { known }
            }
            Op::FShl => match function.as_u64(function.operand(value, 2)) {
                Some(amount) => transfer::funnel(operand(0), operand(1), (amount % u64::from(width)) as u32, width),
                None => KnownBits::UNKNOWN,
            },
            Op::ReduceAnd | Op::ReduceOr | Op::ReduceSMin | Op::ReduceSMax | Op::ReduceUMin | Op::ReduceUMax => {
                operand(0)
            }
            Op::ReduceXor => {
                let lane = operand(0);
                let is_odd = function.ty(function.operand(value, 0)).lanes() % 2 == 1;
                if is_odd { lane } else { KnownBits { zero: lane.zero | lane.one, one: 0 } }
            }
            Op::InsertElement | Op::ShuffleVector => {
                let defined = (0..2).filter(|&index| function.op(function.operand(value, index)) != Op::Poison);
                defined.map(operand).reduce(KnownBits::either).unwrap_or_default()
            }
            Op::Alloca => low_zeros(inst.aux.into()),
            Op::PtrAdd => {
                low_zeros(operand(0).trailing_zeros().min(operand(1).trailing_zeros() + inst.extra().trailing_zeros()))
            }
            Op::PtrMask => low_zeros(operand(0).trailing_zeros().max(operand(1).trailing_zeros())),
            Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr => low_zeros(operand(0).trailing_zeros()),
            Op::ZExtLoad => KnownBits { zero: low_mask(width) & !low_mask(inst.extra_type().width()), one: 0 },
            Op::Expect | Op::Splat | Op::ExtractElement => {
                let source = function.ty(function.operand(value, 0));
                if source.scalar() == inst.ty.scalar() { operand(0) } else { KnownBits::UNKNOWN }
            }
            Op::Select => operand(1).either(operand(2)),
            Op::Freeze => {
                let source = function.operand(value, 0);
                let defined = self.never_poison_at(function, source, depth);
                if defined { self.bits_at(function, source, depth) } else { KnownBits::UNKNOWN }
            }
            Op::Phi | Op::Aggregate if (1..=MAX_OPERANDS).contains(&function.operand_count(value)) => {
                let mut common = KnownBits { zero: low_mask(width), one: low_mask(width) };
                for incoming in function.operands(value) {
                    let bits = self.step_bits(function, value, incoming, width);
                    common = common.either(bits.unwrap_or_else(|| self.bits_at(function, incoming, depth)));
                    if common == KnownBits::UNKNOWN {
                        break;
                    }
                }
                common
            }
            Op::Argument | Op::Load | Op::Call => self.promised_bits.get(&value).copied().unwrap_or_default(),
            _ => KnownBits::UNKNOWN,
        }
    }

    /// If `incoming` adds a constant to `phi`: the bits that stay as they are, should they start so.
    fn step_bits(&self, function: &Function, phi: Value, incoming: Value, width: u32) -> Option<KnownBits> {
        if function.op(incoming) != Op::Add || function.operand(incoming, 0) != phi {
            return None;
        }
        let step = function.as_i64(function.operand(incoming, 1))?;
        let low = low_mask(step.trailing_zeros().min(width));
        let sign = u64::from(function[incoming].flags.has(Flags::NSW)) << (width - 1);
        Some(KnownBits { zero: low | if step >= 0 { sign } else { 0 }, one: low })
    }

    fn sign_bits_at(&mut self, function: &Function, value: Value, depth: u32) -> u32 {
        let inst = &function[value];
        if !inst.ty.is_int() || inst.ty.width() > 64 {
            return 1;
        }
        let width = inst.ty.width();
        let entry = self.entry(value);
        if entry.sign_bits != 0 || depth == MAX_DEPTH {
            return entry.sign_bits.max(1).into();
        }
        entry.sign_bits = 1;
        let mut operand = |index| self.sign_bits_at(function, function.operand(value, index), depth + 1);
        let structural = match inst.op {
            op if transfer::keeps_sign_bits(op) => {
                let last = function.operand_count(value) - 1;
                let (source, constant) = (function.operand(value, 0), function.as_u64(function.operand(value, last)));
                transfer::sign_bits(inst, function.ty(source).width(), operand(0), operand(last), constant)
            }
            Op::SExtLoad => width + 1 - inst.extra_type().width(),
            Op::SCmp | Op::UCmp => width - 1,
            Op::Select => operand(1).min(operand(2)),
            Op::Phi | Op::Aggregate if function.operand_count(value) <= MAX_OPERANDS => {
                (0..function.operand_count(value)).map(operand).min().unwrap_or(1)
            }
            _ => 1,
        };
        let known = self.known_bits(function, value);
        let count = structural.max(known.leading_zeros(width)).max(known.inverted().leading_zeros(width)).max(1);
        self.entry(value).sign_bits = count as u8;
        count
    }

    fn never_poison_at(&mut self, function: &Function, value: Value, depth: u32) -> bool {
        let inst = &function[value];
        match inst.op {
            Op::Undef | Op::Poison | Op::Expr => return false,
            Op::Freeze | Op::Alloca => return true,
            Op::Argument => return self.defined_arguments.checked_shr(inst.extra()).unwrap_or(0) & 1 != 0,
            Op::Load => return function.attachment(value, MdKind::NOUNDEF).is_some(),
            op if op.is_constant() && op != Op::Aggregate => return true,
            _ if can_make_poison(function, value) => return false,
            _ => {}
        }
        let entry = self.entry(value);
        if entry.never_poison.is_some() || depth == MAX_DEPTH {
            return entry.never_poison == Some(true);
        }
        entry.never_poison = Some(false);
        let defined = function.operands(value).all(|operand| self.never_poison_at(function, operand, depth + 1));
        self.entry(value).never_poison = Some(defined);
        defined
    }
}

/// What follows from one operand of a commutative operation being made of the other.
fn related_bits(function: &Function, value: Value, known: [KnownBits; 2]) -> KnownBits {
    let (op, width) = (function.op(value), function.ty(value).width());
    let operands = [0, 1].map(|index| function.operand(value, index));
    if op == Op::Mul && operands[0] == operands[1] {
        // A square is 0 or 1 modulo 4.
        let sign = u64::from(function[value].flags.has(Flags::NSW) && width > 1) << (width - 1);
        return KnownBits { zero: 2 & low_mask(width) | sign, one: 0 };
    }
    let related = |side: usize| {
        let (source, other) = (operands[side], operands[1 - side]);
        match function.op(other) {
            Op::Add if function.operand(other, 0) == source => match function.as_i64(function.operand(other, 1))? {
                step @ (-1 | 1) => Some(transfer::with_neighbour(op, known[side], step, width)),
                _ => None,
            },
            Op::Sub if function.operand(other, 1) == source && function.is_zero(function.operand(other, 0)) => {
                Some(transfer::with_negation(op, known[side], width))
            }
            _ => None,
        }
    };
    matches!(op, Op::And | Op::Or | Op::Xor).then(|| (0..2).find_map(related)).flatten().unwrap_or_default()
}

/// Whether the result may be poison although no operand is.
pub fn can_make_poison(function: &Function, value: Value) -> bool {
    use Op::*;
    let inst = &function[value];
    let second_below = |limit: u32| function.as_u64(function.operand(value, 1)).is_some_and(|bits| bits < limit.into());
    match inst.op {
        _ if inst.flags != Flags::NONE => true,
        Shl | LShr | AShr => !second_below(inst.ty.width()),
        Abs | Ctlz | Cttz => !second_below(1),
        Add | Sub | Mul | UDiv | SDiv | URem | SRem | And | Or | Xor | ICmp | Select | Phi | Aggregate | PtrAdd => {
            false
        }
        Trunc | ZExt | SExt | PtrToInt | IntToPtr | BitCast | SMin | SMax | UMin | UMax | SCmp | UCmp => false,
        CtPop | BSwap | BitReverse | FShl | FShr | UMulHigh | SMulHigh | Splat | ExtractValue | InsertValue => false,
        SAddSat | UAddSat | SSubSat | USubSat | ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor => false,
        SAddOverflow | UAddOverflow | SSubOverflow | USubOverflow | SMulOverflow | UMulOverflow => false,
        FNeg | FAdd | FSub | FMul | FDiv | FCmp | FPTrunc | FPExt | UIToFP | SIToFP | FAbs => false,
        _ => true,
    }
}
