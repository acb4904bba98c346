//! Turns optimized IR into the selection DAG's smaller language.
//!
//! Afterwards every block is reachable and has distinct successors, pointers are `i64`, addresses are additions,
//! hints are gone, and switches, block transfers, odd-sized accesses and whatever needs the run-time library are
//! spelled out. Aggregate types still name their pointer fields, until type legalization splits them.
//!
//! Every rewrite is local, so the values are swept in the order of their ids. What a sweep creates is swept in turn,
//! which lets one lowering lean on another; each yields only simpler operations, so a few rounds end it.

mod addresses;
mod atomics;
pub mod build;
mod constants;
mod conversions;
mod exceptions;
mod floats;
mod intrinsics;
mod masked;
mod protector;
mod slots;
mod switches;
mod transfers;

pub(crate) use constants::{is_vector_of_addresses, lower_constant};
pub use exceptions::lower_exceptions;
pub use protector::protect_stack;

use crate::Legality;
use build::{Build, is_odd_int, refuse, without_pointers};
use lemmac_ir::{Block, Error, Function, Kind, Level, Module, Op, Ordering, Result, Type, Value};

const HALVES: Type = Type::HALF.with_lanes(2);

#[derive(Clone, Copy, Debug, Default)]
pub struct Prepared {
    /// It has aggregates, integers of more than 64 bits, or operations on vectors.
    pub needs_type_legalization: bool,
}

#[derive(Default)]
pub struct Preparer {
    reachable: Vec<Block>,
    slots: slots::Slots,
    switches: switches::Switches,
}

impl Preparer {
    pub fn run(
        &mut self,
        module: &Module,
        function: &mut Function,
        legality: &impl Legality,
        level: Level,
    ) -> Result<Prepared> {
        self.prepare(&mut Context { module, function, legality, level, prepared: Prepared::default() })
    }

    fn prepare(&mut self, context: &mut Context) -> Result<Prepared> {
        let layout = context.module.types.layout();
        if layout.big_endian || layout.pointer(0).bits != 64 {
            return Err(Error::new("code generation needs a little-endian data layout with 64-bit pointers"));
        }
        self.remove_unreachable_blocks(context.function);
        self.switches.makes_tables = context.legality.has_jump_tables();
        if context.level != Level::O0 {
            self.slots.share(context.module, context.function, &self.reachable);
        }
        let (mut start, mut dropped_edges) = (0, false);
        while start < context.function.value_count() {
            let round = start..context.function.value_count();
            start = round.end;
            let mut has_computed_constants = false;
            for value in round.clone().map(Value::new) {
                has_computed_constants |= context.retype(value)?;
            }
            if has_computed_constants {
                constants::compute_at_uses(context.module, context.function, round.clone());
            }
            for value in round.map(Value::new) {
                match context.function.op(value) {
                    Op::Switch => dropped_edges |= self.switches.lower(context.function, value),
                    _ => context.lower(value),
                }
            }
        }
        if dropped_edges {
            self.remove_unreachable_blocks(context.function);
        }
        if context.prepared.needs_type_legalization {
            // Folding may yet take a pointer out of a constant struct. These forward it to an integer.
            for make in [Function::zero, Function::undef, Function::poison] {
                let pointer = make(context.function, Type::PTR);
                lower_constant(context.module, context.function, pointer);
            }
        }
        Ok(context.prepared)
    }

    fn remove_unreachable_blocks(&mut self, function: &mut Function) {
        function.reverse_postorder(&mut self.reachable);
        function.remove_unreachable_blocks(&self.reachable);
    }
}

struct Context<'a> {
    module: &'a Module,
    function: &'a mut Function,
    legality: &'a dyn Legality,
    level: Level,
    prepared: Prepared,
}

impl Context<'_> {
    /// Makes a pointer an integer, and notes what type legalization must see. Returns whether the value is a constant
    /// that takes instructions.
    #[inline]
    fn retype(&mut self, value: Value) -> Result<bool> {
        let inst = &mut self.function[value];
        let (op, ty) = (inst.op, inst.ty);
        let is_plain = ty == Type::VOID || (ty.is_scalar_int() && ty.width() <= 64);
        if (is_plain && op != Op::Expr) || op <= Op::Forward || (op.is_constant() && inst.uses() == 0) {
            return Ok(false);
        }
        if ty != Type::PTR {
            self.check_type(value, op, ty)?;
        }
        if op.is_constant() {
            let lowered = lower_constant(self.module, self.function, value);
            return Ok(constants::is_computed(self.module, self.function, lowered));
        }
        self.function[value].ty = without_pointers(ty);
        Ok(false)
    }

    fn check_type(&mut self, value: Value, op: Op, ty: Type) -> Result<()> {
        let is_supported = match ty.kind() {
            Kind::BFloat | Kind::X86Fp80 | Kind::PpcFp128 => false,
            Kind::Ptr => self.module.types.bits_of(ty.scalar()) == 64,
            _ => true,
        };
        if !is_supported {
            return Err(refuse(self.module, self.function, value, format_args!("the type {}", ty.scalar())));
        }
        // Inline copies and fills use vectors, and must not cost a pass.
        let only_moves = matches!(op, Op::Load | Op::Int) && self.legality.is_legal_vector(ty);
        self.prepared.needs_type_legalization |=
            !only_moves && (ty.is_vector() || ty.is_aggregate() || (ty.is_int() && ty.width() > 64));
        Ok(())
    }

    #[inline]
    fn lower(&mut self, value: Value) {
        use Op::*;
        let function = &mut *self.function;
        if function[value].block().is_none() {
            return;
        }
        match function.op(value) {
            Load | Store => self.lower_access(value),
            Gep => addresses::lower_gep(&self.module.types, function, value),
            PtrAdd => addresses::lower_ptradd(function, value),
            PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast | PtrMask => addresses::lower_conversion(function, value),
            BitCast if function.ty(function.operand(value, 0)) != function.ty(value) => {}
            BitCast | Expect => function.replace(value, function.operand(value, 0)),
            ThreadLocalAddress if !constants::is_thread_local(self.module, function, function.operand(value, 0)) => {
                function.replace(value, function.operand(value, 0));
            }
            IsConstant => {
                let is_number = matches!(function.op(function.operand(value, 0)), Int | Float);
                let answer = function.bool(is_number);
                function.replace(value, answer);
            }
            Assume | LifetimeStart | LifetimeEnd | VaEnd => function.remove(value),
            MemCpy | MemMove | MemSet | VaCopy => self.lower_transfer(value),
            AtomicRmw => atomics::lower_update(function, value, self.legality.atomics(function[value].access())),
            CmpXchg => atomics::lower_exchange(function, value, self.legality.atomics(function[value].access())),
            Call => self.lower_call(value),
            CondBr => {
                let block = function[value].block();
                if function.successors(block)[0].block == function.successors(block)[1].block {
                    function.fold_branch(block, 0);
                }
            }
            IndirectBr => switches::remove_repeated_successors(function, function[value].block()),
            ExtractValue if function.is_constant(function.operand(value, 0)) => {
                let (aggregate, index) = (function.operand(value, 0), function[value].extra());
                if let Some(member) = function.constant_member(&self.module.types, aggregate, index.into()) {
                    let member = lower_constant(self.module, function, member);
                    function.replace(value, member);
                }
            }
            ExtractElement | ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor | ReduceSMin | ReduceSMax
            | ReduceUMin | ReduceUMax => self.prepared.needs_type_legalization = true,
            ReduceFAdd | ReduceFMul | ReduceFMin | ReduceFMax => {
                self.prepared.needs_type_legalization = true;
                if function.ty(value) == Type::FP128 {
                    let result = function.before(value).reduce_by_lanes(value);
                    function.replace(value, result);
                }
            }
            FPToUI | FPToSI | UIToFP | SIToFP | FPToSISat | FPToUISat | FPTrunc | FPExt => {
                conversions::lower(function, value, if self.legality.has_run_time_library() { 128 } else { 64 });
            }
            Fma if function.ty(value).scalar() == Type::HALF && !self.legality.is_selectable(Fma, HALVES, HALVES) => {
                floats::fuse_in_double(function, value);
            }
            FNeg | FAdd | FSub | FMul | FDiv | FRem | FCmp | FAbs | CopySign | Sqrt | Fma | FMulAdd | MinNum
            | MaxNum | Minimum | Maximum | Floor | Ceil | FTrunc | Rint | NearbyInt | Round | RoundEven | IsFpClass => {
                floats::lower(function, value);
            }
            _ => {}
        }
    }

    #[inline]
    fn lower_access(&mut self, access: Value) {
        let function = &mut *self.function;
        let inst = function[access];
        let ty = if inst.op == Op::Load { inst.ty } else { function.ty(function.operand(access, 0)) };
        if !inst.access().is_plain() && inst.access().ordering() != Ordering::NotAtomic {
            atomics::lower_access(function, access, ty);
        } else if is_odd_int(ty) {
            let place = build::Place::of(function, access);
            if inst.op == Op::Load {
                let loaded = function.before(access).load_from(ty, place);
                function.replace(access, loaded);
            } else {
                let stored = function.operand(access, 0);
                function.before(access).store_to(stored, place);
                function.remove(access);
            }
        }
    }
}
