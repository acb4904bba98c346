//! Division and square root, which start from the hardware's estimates and refine them to the exact result.
//!
//! Under `afn` the estimate itself serves for `float` and `half`.

use super::{Selector, using};
use crate::registers::SCALAR;
use crate::rows::*;
use lemmac_codegen::machine::{Opcode, Operand, Role, VReg};
use lemmac_ir::{Flags, Op, Result, Type, Value};
use lemmac_rules::Facts;
use smallvec::SmallVec;

/// The classes whose square root is the operand itself: both zeros, and positive infinity.
const OWN_ROOT: u32 = 0x260;

const SHORT_DIVIDEND_BITS: u32 = 20;

/// The rows of `float` or of `double`.
struct Precision {
    is_double: bool,
    multiply: Opcode,
    fma: Opcode,
    reciprocal: Opcode,
    scale: Opcode,
    unscale: Opcode,
    fix_up: Opcode,
}

const SINGLE: Precision = Precision {
    is_double: false,
    multiply: V_FMUL_F32,
    fma: V_FMA_F32,
    reciprocal: V_RCP_F32,
    scale: V_DIV_SCALE_F32,
    unscale: V_DIV_UNSCALE_F32,
    fix_up: V_DIV_FIXUP_F32,
};

const DOUBLE: Precision = Precision {
    is_double: true,
    multiply: V_FMUL_F64,
    fma: V_FMA_F64,
    reciprocal: V_RCP_F64,
    scale: V_DIV_SCALE_F64,
    unscale: V_DIV_UNSCALE_F64,
    fix_up: V_DIV_FIXUP_F64,
};

pub(super) fn select(selector: &mut Selector, value: Value) -> Result<()> {
    let (inst, operands) = (selector.function[value], selector.function.operand_list(value));
    let (first, last) = (selector.register(operands[0])?, selector.register(operands[operands.len() - 1])?);
    let one = if inst.ty == Type::HALF { 0x3c00 } else { 1f32.to_bits().into() };
    let is_reciprocal =
        selector.function.op(operands[0]) == Op::Float && selector.function.bits_of(operands[0]).low_u64() == one;
    let is_short =
        inst.op == Op::UDiv && selector.known_bits(operands[0]).leading_zeros(32) >= 32 - SHORT_DIVIDEND_BITS;
    let (code, is_loose) = (&mut Code(selector), inst.flags.has(Flags::AFN));
    let computed = match (inst.op, inst.ty) {
        (Op::UDiv, Type::I32) if is_short => code.divide_short_word(first, last),
        (Op::UDiv, Type::I32) => code.divide_words(first, last),
        (Op::UDiv, Type::I64) => code.divide_pairs(first, last),
        (Op::FDiv, Type::HALF | Type::FLOAT) if is_loose => {
            let [invert, multiply] =
                if inst.ty == Type::HALF { [V_RCP_F16, V_FMUL_F16] } else { [V_RCP_F32, V_FMUL_F32] };
            let reciprocal = code.row(invert, &[last]);
            if is_reciprocal { reciprocal } else { code.row(multiply, &[first, reciprocal]) }
        }
        (Op::FDiv, Type::HALF) => code.divide_halves(first, last),
        (Op::FDiv, Type::FLOAT) => code.divide(&SINGLE, first, last),
        (Op::FDiv, Type::DOUBLE) if is_loose => code.divide_doubles_loosely(first, last),
        (Op::FDiv, Type::DOUBLE) => code.divide(&DOUBLE, first, last),
        (Op::Sqrt, Type::HALF) => code.row(V_SQRT_F16, &[first]),
        (Op::Sqrt, Type::FLOAT) if is_loose => code.row(V_SQRT_F32, &[first]),
        (Op::Sqrt, Type::FLOAT) => code.root_of_float(first),
        (Op::Sqrt, Type::DOUBLE) => code.root_of_double(first),
        (op, ty) => return Err(selector.refuse(format_args!("'{}' of type {ty} on AMDGPU", op.name()))),
    };
    let result = selector.result(value);
    selector.alias(result, computed);
    Ok(())
}

struct Code<'a, 'b>(&'a mut Selector<'b>);

impl Code<'_, '_> {
    fn row(&mut self, row: Opcode, inputs: &[VReg]) -> VReg {
        let inputs: SmallVec<[Operand; 4]> = inputs.iter().copied().map(using).collect();
        self.0.emit(row, VReg::NONE, &inputs, [0; 3])
    }

    fn word(&mut self, bits: u32) -> VReg {
        self.0.emit(CONSTANT, VReg::NONE, &[], [(bits as i32).into(), 0, 0])
    }

    fn pair(&mut self, bits: u64) -> VReg {
        self.0.emit(CONSTANT2, VReg::NONE, &[], [bits as i64, 0, 0])
    }

    /// A row whose first input is a constant word.
    fn with(&mut self, row: Opcode, bits: u32, input: VReg) -> VReg {
        let constant = self.word(bits);
        self.row(row, &[constant, input])
    }

    fn halves(&mut self, pair: VReg) -> [VReg; 2] {
        [LOW, HIGH].map(|half| self.row(half, &[pair]))
    }

    fn widened(&mut self, word: VReg) -> VReg {
        let zero = self.word(0);
        self.row(PAIR, &[word, zero])
    }

    fn choose(&mut self, condition: VReg, chosen: VReg, otherwise: VReg) -> VReg {
        self.row(V_SELECT, &[otherwise, chosen, condition])
    }

    fn choose_pair(&mut self, condition: VReg, chosen: VReg, otherwise: VReg) -> VReg {
        let (chosen, otherwise) = (self.halves(chosen), self.halves(otherwise));
        let halves = [0, 1].map(|half| self.choose(condition, chosen[half], otherwise[half]));
        self.row(PAIR, &halves)
    }

    /// `addend - left * right`, rounded once.
    fn residue(&mut self, precision: &Precision, left: VReg, right: VReg, addend: VReg) -> VReg {
        let signed = if precision.is_double { self.row(HIGH, &[left]) } else { left };
        let mut negated = self.0.emit(FLIP, VReg::NONE, &[using(signed)], [31, 0, 0]);
        if precision.is_double {
            let low = self.row(LOW, &[left]);
            negated = self.row(PAIR, &[low, negated]);
        }
        self.row(precision.fma, &[negated, right, addend])
    }

    /// Each of Newton's steps doubles the correct digits.
    fn reciprocal(&mut self, precision: &Precision, divisor: VReg) -> VReg {
        let one = if precision.is_double { self.pair(1f64.to_bits()) } else { self.word(1f32.to_bits()) };
        let mut estimate = self.row(precision.reciprocal, &[divisor]);
        for _ in 0..=u32::from(precision.is_double) {
            let error = self.residue(precision, divisor, estimate, one);
            estimate = self.row(precision.fma, &[error, estimate, estimate]);
        }
        estimate
    }

    fn divide(&mut self, precision: &Precision, dividend: VReg, divisor: VReg) -> VReg {
        let bottom = self.row(precision.scale, &[divisor, divisor, dividend]);
        let reciprocal = self.reciprocal(precision, bottom);
        let row = &ROWS[precision.scale.row()];
        let (top, scaled) = (self.0.temporary(row.registers[0].class), self.0.temporary(SCALAR));
        let results = [top, scaled].map(|result| Operand::new(Role::Def, result));
        let operands = [&results[..], &[dividend, divisor, dividend].map(using)].concat();
        self.0.push(precision.scale, row.traits, &operands, [0; 3]);
        let mut quotient = self.row(precision.multiply, &[top, reciprocal]);
        let mut error = self.residue(precision, bottom, quotient, top);
        if !precision.is_double {
            quotient = self.row(precision.fma, &[error, reciprocal, quotient]);
            error = self.residue(precision, bottom, quotient, top);
        }
        let quotient = self.row(precision.unscale, &[error, reciprocal, quotient, scaled]);
        self.row(precision.fix_up, &[quotient, divisor, dividend])
    }

    /// Without scaling. The last step keeps zeros and infinities right.
    fn divide_doubles_loosely(&mut self, dividend: VReg, divisor: VReg) -> VReg {
        let reciprocal = self.reciprocal(&DOUBLE, divisor);
        let quotient = self.row(V_FMUL_F64, &[dividend, reciprocal]);
        let error = self.residue(&DOUBLE, divisor, quotient, dividend);
        let quotient = self.row(V_FMA_F64, &[error, reciprocal, quotient]);
        self.row(V_DIV_FIXUP_F64, &[quotient, divisor, dividend])
    }

    /// As floats, one correction makes a tie exact, and no other quotient of halves is within its error of one.
    fn divide_halves(&mut self, dividend: VReg, divisor: VReg) -> VReg {
        let [top, bottom] = [dividend, divisor].map(|half| self.row(V_CVT_F32_F16, &[half]));
        let reciprocal = self.row(V_RCP_F32, &[bottom]);
        let quotient = self.row(V_FMUL_F32, &[top, reciprocal]);
        let error = self.residue(&SINGLE, bottom, quotient, top);
        let quotient = self.row(V_FMA_F32, &[error, reciprocal, quotient]);
        let quotient = self.row(V_CVT_F16_F32, &[quotient]);
        self.row(V_DIV_FIXUP_F16, &[quotient, divisor, dividend])
    }

    /// The estimate is at most one unit off, so the signs of two residues choose among it and its neighbours.
    fn root_of_float(&mut self, square: VReg) -> VReg {
        let power_of_two = |exponent: i32| ((127 + exponent) as u32) << 23;
        let is_small = self.with(V_FCMP_OGT_F32, power_of_two(-96), square);
        let enlarged = self.with(V_FMUL_F32, power_of_two(32), square);
        let square = self.choose(is_small, enlarged, square);
        let estimate = self.row(V_SQRT_F32, &[square]);
        let mut root = estimate;
        for (step, test) in [(u32::MAX, V_FCMP_OGE_F32), (1, V_FCMP_OLT_F32)] {
            let neighbour = self.with(V_ADD, step, estimate);
            let residue = self.residue(&SINGLE, neighbour, estimate, square);
            let is_better = self.with(test, 0, residue);
            root = self.choose(is_better, neighbour, root);
        }
        let reduced = self.with(V_FMUL_F32, power_of_two(-16), root);
        let (root, classes) = (self.choose(is_small, reduced, root), self.word(OWN_ROOT));
        let is_own_root = self.row(V_CLASS_F32, &[square, classes]);
        self.choose(is_own_root, square, root)
    }

    /// Goldschmidt's iteration, on the root and on half of its reciprocal.
    fn root_of_double(&mut self, square: VReg) -> VReg {
        let (limit, half, zero) = (self.pair((1023 - 767) << 52), self.pair(0.5f64.to_bits()), self.word(0));
        let is_small = self.row(V_FCMP_OGT_F64, &[limit, square]);
        let [up, down] = [256, -128i32].map(|exponent| {
            let exponent = self.word(exponent as u32);
            self.choose(is_small, exponent, zero)
        });
        let square = self.row(V_LDEXP_F64, &[square, up]);
        let estimate = self.row(V_RSQ_F64, &[square]);
        let [root, slope] = [square, half].map(|factor| self.row(V_FMUL_F64, &[factor, estimate]));
        let error = self.residue(&DOUBLE, slope, root, half);
        let [mut root, slope] = [root, slope].map(|value| self.row(V_FMA_F64, &[value, error, value]));
        for _ in 0..2 {
            let residue = self.residue(&DOUBLE, root, root, square);
            root = self.row(V_FMA_F64, &[residue, slope, root]);
        }
        let (root, classes) = (self.row(V_LDEXP_F64, &[root, down]), self.word(OWN_ROOT));
        let is_own_root = self.row(V_CLASS_F64, &[square, classes]);
        self.choose_pair(is_own_root, square, root)
    }

    /// With a half added, the quotient is a part in 2^21 away from any whole number. The error is under one in 2^22.
    fn divide_short_word(&mut self, dividend: VReg, divisor: VReg) -> VReg {
        let [top, bottom] = [dividend, divisor].map(|word| self.row(V_CVT_F32_U32, &[word]));
        let (reciprocal, top) = (self.row(V_RCP_IFLAG_F32, &[bottom]), self.with(V_FADD_F32, 0.5f32.to_bits(), top));
        let quotient = self.row(V_FMUL_F32, &[top, reciprocal]);
        self.row(V_CVT_U32_F32, &[quotient])
    }

    /// Multiplies by a reciprocal that is never too large, which leaves the quotient at most two short.
    fn divide_words(&mut self, dividend: VReg, divisor: VReg) -> VReg {
        const JUST_UNDER_2_32: u32 = 0x4f7f_fffe;
        let float = self.row(V_CVT_F32_U32, &[divisor]);
        let float = self.row(V_RCP_IFLAG_F32, &[float]);
        let float = self.with(V_FMUL_F32, JUST_UNDER_2_32, float);
        let (estimate, negated) = (self.row(V_CVT_U32_F32, &[float]), self.with(V_SUB, 0, divisor));
        let error = self.row(V_MUL, &[negated, estimate]);
        let correction = self.row(V_UMULH, &[estimate, error]);
        let reciprocal = self.row(V_ADD, &[estimate, correction]);
        let mut quotient = self.row(V_UMULH, &[dividend, reciprocal]);
        let mut rest = self.row(V_MUL, &[quotient, divisor]);
        rest = self.row(V_SUB, &[dividend, rest]);
        for _ in 0..2 {
            let is_short = self.row(V_CMP_UGE, &[rest, divisor]);
            let (more, less) = (self.with(V_ADD, 1, quotient), self.row(V_SUB, &[rest, divisor]));
            (quotient, rest) = (self.choose(is_short, more, quotient), self.choose(is_short, less, rest));
        }
        quotient
    }

    /// The same with 64 bits, where the reciprocal takes two steps.
    fn divide_pairs(&mut self, dividend: VReg, divisor: VReg) -> VReg {
        const JUST_UNDER_2_64: u32 = 0x5f7f_fffc;
        const WORD: f32 = 4294967296.0;
        let [low, high] = self.halves(divisor).map(|half| self.row(V_CVT_F32_U32, &[half]));
        let word = self.word(WORD.to_bits());
        let float = self.row(V_FMA_F32, &[high, word, low]);
        let float = self.row(V_RCP_F32, &[float]);
        let float = self.with(V_FMUL_F32, JUST_UNDER_2_64, float);
        let high = self.with(V_FMUL_F32, WORD.recip().to_bits(), float);
        let high = self.row(V_FTRUNC_F32, &[high]);
        let halves = [self.residue(&SINGLE, high, word, float), high].map(|half| self.row(V_CVT_U32_F32, &[half]));
        let (mut reciprocal, zero, one) = (self.row(PAIR, &halves), self.pair(0), self.pair(1));
        let negated = self.row(V_SUB64, &[zero, divisor]);
        for _ in 0..2 {
            let error = self.low_product(negated, reciprocal);
            let correction = self.high_product(reciprocal, error);
            reciprocal = self.row(V_ADD64, &[reciprocal, correction]);
        }
        let mut quotient = self.high_product(dividend, reciprocal);
        let mut rest = self.low_product(quotient, divisor);
        rest = self.row(V_SUB64, &[dividend, rest]);
        for _ in 0..2 {
            let is_short = self.row(V_CMP64_UGE, &[rest, divisor]);
            let (more, less) = (self.row(V_ADD64, &[quotient, one]), self.row(V_SUB64, &[rest, divisor]));
            (quotient, rest) = (self.choose_pair(is_short, more, quotient), self.choose_pair(is_short, less, rest));
        }
        quotient
    }

    fn low_product(&mut self, left: VReg, right: VReg) -> VReg {
        let (left, right, zero) = (self.halves(left), self.halves(right), self.pair(0));
        let product = self.row(V_MAD_U64, &[left[0], right[0], zero]);
        let [low, high] = self.halves(product);
        let [first, second] = [0, 1].map(|half| self.row(V_MUL, &[left[half], right[1 - half]]));
        let high = self.row(V_ADD3, &[high, first, second]);
        self.row(PAIR, &[low, high])
    }

    fn high_product(&mut self, left: VReg, right: VReg) -> VReg {
        let (left, right) = (self.halves(left), self.halves(right));
        let carry = self.row(V_UMULH, &[left[0], right[0]]);
        let carry = self.widened(carry);
        let first = self.row(V_MAD_U64, &[left[1], right[0], carry]);
        let [first_low, first_high] = self.halves(first).map(|half| self.widened(half));
        let second = self.row(V_MAD_U64, &[left[0], right[1], first_low]);
        let carry = self.row(HIGH, &[second]);
        let (product, carry) = (self.row(V_MAD_U64, &[left[1], right[1], first_high]), self.widened(carry));
        self.row(V_ADD64, &[product, carry])
    }
}
