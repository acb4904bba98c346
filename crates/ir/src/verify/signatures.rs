//! Which types each operation takes and gives.

use crate::{Compound, Error, Function, Kind, Op, Result, Type, Types, Value};

/// Whether a register or memory can hold it.
fn is_storable(ty: Type) -> bool {
    ty.is_int() || ty.is_ptr() || ty.is_float() || ty.is_aggregate()
}

fn is_address(ty: Type) -> bool {
    ty.is_ptr() && !ty.is_vector()
}

/// Whether values of the type have a size. An opaque struct has none, and neither has what holds one.
pub fn is_sized(types: &Types, ty: Type) -> bool {
    if !ty.is_aggregate() {
        return is_storable(ty);
    }
    types.is_complete(ty)
}

fn is_pair(types: &Types, ty: Type, first: Type, second: Type) -> bool {
    matches!(types.compound(ty), Some(Compound::Struct { fields, packed: false }) if **fields == [first, second])
}

fn fits_cast(op: Op, to: Type, from: Type) -> bool {
    use Op::*;
    if op == BitCast {
        return match from.is_ptr() {
            true => to.scalar() == from.scalar() && to.lanes().max(1) == from.lanes().max(1),
            false => [from, to].iter().all(|ty| ty.is_int() || ty.is_float()) && to.total_width() == from.total_width(),
        };
    }
    to.lanes() == from.lanes()
        && match op {
            Trunc => from.is_int() && to.is_int() && to.width() < from.width(),
            ZExt | SExt => from.is_int() && to.is_int() && to.width() > from.width(),
            FPTrunc => from.is_float() && to.is_float() && to.width() < from.width(),
            FPExt => from.is_float() && to.is_float() && to.width() > from.width(),
            FPToUI | FPToSI | FPToUISat | FPToSISat => from.is_float() && to.is_int(),
            UIToFP | SIToFP => from.is_int() && to.is_float(),
            PtrToInt | PtrToAddr => from.is_ptr() && to.is_int(),
            IntToPtr => from.is_int() && to.is_ptr(),
            _ => from.is_ptr() && to.is_ptr() && from != to,
        }
}

/// Whether an operation with a fixed number of operands can take and give these types. What also depends on the rest
/// of the record, such as an `extractvalue`'s index, is not checked here.
pub fn fits_signature(types: &Types, op: Op, result: Type, operands: &[Type]) -> bool {
    use Op::*;
    if op.arity() != Some(operands.len()) {
        return false;
    }
    let operand = |index: usize| operands.get(index).copied().unwrap_or(Type::VOID);
    let (first, second, third) = (operand(0), operand(1), operand(2));
    let all_alike = || operands.iter().all(|&ty| ty == result);
    let gives_bools = || result.is_int() && result == first.with_element(Type::I1);
    let gives_nothing = result == Type::VOID;
    match op {
        Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor | SMin | SMax | UMin
        | UMax | CtPop | BitReverse | FShl | FShr | SAddSat | UAddSat | SSubSat | USubSat | SShlSat | UShlSat
        | Expect | UMulHigh | SMulHigh => result.is_int() && all_alike(),
        BSwap => result.is_int() && all_alike() && result.width().is_multiple_of(16),
        FNeg | FAdd | FSub | FMul | FDiv | FRem | FAbs | CopySign | Sqrt | Fma | FMulAdd | MinNum | MaxNum
        | Minimum | Maximum | Floor | Ceil | FTrunc | Rint | NearbyInt | Round | RoundEven => {
            result.is_float() && all_alike()
        }
        ICmp => (first.is_int() || first.is_ptr()) && first == second && gives_bools(),
        FCmp => first.is_float() && first == second && gives_bools(),
        IsFpClass => first.is_float() && second == Type::I32 && gives_bools(),
        SCmp | UCmp => {
            first.is_int()
                && first == second
                && result.is_int()
                && result.width() > 1
                && result.lanes() == first.lanes()
        }
        Abs | Ctlz | Cttz => result.is_int() && first == result && second == Type::I1,
        SAddOverflow | UAddOverflow | SSubOverflow | USubOverflow | SMulOverflow | UMulOverflow => {
            first.is_int() && first == second && is_pair(types, result, first, first.with_element(Type::I1))
        }
        Select => {
            let has_condition = first == Type::I1 || first == Type::I1.with_lanes(result.lanes());
            has_condition && is_storable(result) && second == result && third == result
        }
        Freeze => is_storable(result) && first == result,
        PtrAdd | PtrMask => result.is_ptr() && first == result && second == types.index_type(result),
        ExtractElement => first.is_vector() && result == first.scalar() && second.is_scalar_int(),
        InsertElement => result.is_vector() && first == result && second == result.scalar() && third.is_scalar_int(),
        ShuffleVector => {
            let has_mask = third.is_vector() && third.scalar() == Type::I32;
            first.is_vector() && first == second && has_mask && result == first.with_lanes(third.lanes())
        }
        ExtractValue => first.is_aggregate(),
        InsertValue => result.is_aggregate() && first == result,
        ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor | ReduceSMin | ReduceSMax | ReduceUMin
        | ReduceUMax => first.is_vector() && first.is_int() && result == first.scalar(),
        ReduceFMin | ReduceFMax => first.is_vector() && first.is_float() && result == first.scalar(),
        ReduceFAdd | ReduceFMul => {
            second.is_vector() && second.is_float() && result == second.scalar() && first == result
        }
        Splat => result.is_vector() && first == result.scalar(),
        IsConstant => is_storable(first) && result == Type::I1,
        ThreadLocalAddress => is_address(result) && first == result,
        Alloca => is_address(result) && first.is_scalar_int(),
        Load | VaArg | ZExtLoad | SExtLoad => is_address(first) && is_sized(types, result),
        Store => gives_nothing && is_sized(types, first) && is_address(second),
        AtomicRmw => is_address(first) && second == result && is_storable(result) && !result.is_aggregate(),
        CmpXchg => {
            let is_word = second.is_scalar_int() || is_address(second);
            is_address(first) && is_word && second == third && is_pair(types, result, second, Type::I1)
        }
        MemCpy | MemMove => gives_nothing && is_address(first) && is_address(second) && third.is_scalar_int(),
        MemSet => gives_nothing && is_address(first) && second == Type::I8 && third.is_scalar_int(),
        LifetimeStart | LifetimeEnd | VaStart | VaEnd | VaCopy | StackRestore | IndirectBr => {
            gives_nothing && operands.iter().all(|&ty| is_address(ty))
        }
        StackSave => is_address(result),
        Assume | CondBr => gives_nothing && first == Type::I1,
        JumpTable => gives_nothing && first == Type::I64,
        Fence | Trap | Br | Unreachable => gives_nothing,
        Resume => gives_nothing && is_storable(first),
        Part => true,
        _ => op.is_cast() && fits_cast(op, result, first),
    }
}

/// The result type of a `getelementptr` with these operands, the base first, if they are valid.
pub fn gep_type(function: &Function, types: &Types, source: Type, operands: &[Value]) -> Result<Type> {
    let fail = |message| Err(Error::new(message));
    let Some(mut result) = operands.first().map(|&base| function.ty(base)).filter(|ty| ty.is_ptr()) else {
        return fail("the base of a getelementptr must be a pointer");
    };
    if !is_sized(types, source) {
        return fail("the element type of a getelementptr must have a size");
    }
    let mut current = source;
    for (position, &index) in operands[1..].iter().enumerate() {
        let ty = function.ty(index);
        if !ty.is_int() {
            return fail("the indices of a getelementptr must be integers");
        }
        if ty.is_vector() {
            if result.is_vector() && result.lanes() != ty.lanes() {
                return fail("the vectors in a getelementptr must have the same length");
            }
            result = result.with_lanes(ty.lanes());
        }
        if position > 0 {
            let field = match current.kind() {
                Kind::Struct => function.as_u64(index).filter(|_| ty.width() == 32),
                _ => Some(0),
            };
            match field.and_then(|field| types.member(current, field)) {
                Some(member) => current = member,
                None => return fail("an index of the getelementptr names no member of its type"),
            }
        }
    }
    Ok(result)
}
