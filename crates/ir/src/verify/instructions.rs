//! The types of each instruction, and what else its record must say.

use super::{describe_type, fault, fits_signature, gep_type, is_sized};
use crate::{Block, Error, Function, GlobalKind, Kind, Module, Op, Ordering, Result, RmwOp, Type, Value};
use smallvec::SmallVec;

struct Checker<'a> {
    module: &'a Module,
    function: &'a Function,
    /// Of the instruction being checked.
    operands: SmallVec<[Value; 8]>,
    operand_types: SmallVec<[Type; 8]>,
}

fn require(holds: bool, message: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::new(message)) }
}

/// Requires a sound structure.
pub(super) fn verify_types(module: &Module, function: &Function) -> Result<()> {
    let arguments = function.arguments.iter().map(|&argument| function.ty(argument));
    let matches_type = arguments.eq(module.signature(function.id).parameters.iter().copied());
    require(matches_type, "the arguments do not match the function's type")?;
    verify_instructions(module, function, function.blocks().flat_map(|block| function.instructions(block)))
}

/// Checks the types of some instructions only. Requires complete blocks and edges.
pub fn verify_instructions(module: &Module, function: &Function, values: impl Iterator<Item = Value>) -> Result<()> {
    let mut checker = Checker { module, function, operands: SmallVec::new(), operand_types: SmallVec::new() };
    for value in values {
        if let Err(error) = checker.instruction(value) {
            return fault(function, value, error.message);
        }
    }
    Ok(())
}

impl Checker<'_> {
    fn describe(&self, ty: Type) -> String {
        describe_type(&self.module.types, ty)
    }

    fn instruction(&mut self, value: Value) -> Result<()> {
        let (function, types) = (self.function, &self.module.types);
        let inst = &function[value];
        self.operands.clear();
        self.operand_types.clear();
        for operand in function.operands(value) {
            match function.op(operand) {
                Op::Global => self.global(operand)?,
                Op::Asm => {
                    require(inst.op.is_call() && self.operands.is_empty(), "inline assembly can only be called")?
                }
                _ => {}
            }
            self.operands.push(operand);
            self.operand_types.push(function.ty(operand));
        }
        require(!inst.op.is_dag_only(), "a node of the selection DAG is in the IR")?;
        if inst.op.arity().is_some() && !fits_signature(types, inst.op, inst.ty, &self.operand_types) {
            return Err(self.wrong_types(value));
        }
        match inst.op {
            Op::Load | Op::Store | Op::AtomicRmw | Op::CmpXchg | Op::Fence => self.access(value),
            Op::Alloca => require(is_sized(types, inst.extra_type()), "the type of an alloca must have a size"),
            Op::Gep if gep_type(function, types, inst.extra_type(), &self.operands)? != inst.ty => {
                Err(self.wrong_types(value))
            }
            Op::Phi if !is_sized(types, inst.ty) || self.operand_types.iter().any(|&ty| ty != inst.ty) => {
                Err(self.wrong_types(value))
            }
            Op::ExtractValue | Op::InsertValue => {
                let (outer, index) = (self.operand_types[0], inst.extra().into());
                let member = self.operand_types.get(1).copied().unwrap_or(inst.ty);
                let fits = index < types.member_count(outer) && types.member(outer, index) == Some(member);
                if fits { Ok(()) } else { Err(self.wrong_types(value)) }
            }
            Op::ShuffleVector => self.shuffle_mask(),
            Op::Abs | Op::Ctlz | Op::Cttz | Op::IsFpClass => {
                require(function.as_u64(self.operands[1]).is_some(), "the second argument must be a constant")
            }
            Op::Call => self.call(value),
            Op::Invoke => {
                let unwind = function.successors(inst.block())[1].block;
                require(self.landing_pad_of(unwind).is_some(), "an invoke must unwind to a landingpad")?;
                self.call(value)
            }
            Op::LandingPad => self.landing_pad(value),
            Op::Resume => self.personality(),
            Op::Switch => self.switch(),
            Op::Ret => self.ret(),
            _ => Ok(()),
        }
    }

    #[cold]
    fn wrong_types(&self, value: Value) -> Error {
        let shown = self.operand_types.iter().take(8).map(|&ty| self.describe(ty));
        let (name, operands) = (self.function.op(value).name(), shown.collect::<Vec<_>>().join(", "));
        Error::new(match self.function.ty(value) {
            Type::VOID => format!("invalid types: '{name}' cannot take ({operands})"),
            result => format!("invalid types: '{name}' cannot take ({operands}) and give {}", self.describe(result)),
        })
    }

    fn global(&self, operand: Value) -> Result<()> {
        let global = &self.module[self.function.global_of(operand).0];
        let problem = match global.kind {
            GlobalKind::Removed => "is used after its removal",
            _ if self.function.ty(operand) != Type::ptr(global.address_space) => "is in another address space",
            _ => return Ok(()),
        };
        Err(Error::new(format!("'@{}' {problem}", global.display_name())))
    }

    fn access(&self, value: Value) -> Result<()> {
        use Ordering::*;
        let inst = &self.function[value];
        let (access, ordering) = (inst.access(), inst.access().ordering());
        let (ty, is_allowed) = match inst.op {
            Op::Load | Op::Store if ordering == NotAtomic => return Ok(()),
            Op::Load => (inst.ty, !matches!(ordering, Release | AcqRel)),
            Op::Store => (self.operand_types[0], !matches!(ordering, Acquire | AcqRel)),
            Op::AtomicRmw => (inst.ty, ordering >= Monotonic),
            Op::CmpXchg => {
                let can_fail = matches!(access.failure_ordering(), Monotonic | Acquire | SeqCst);
                (self.operand_types[1], ordering >= Monotonic && can_fail)
            }
            _ => return require(ordering >= Acquire, "a fence must acquire or release"),
        };
        require(is_allowed, "this atomic operation cannot have this ordering")?;
        let has_whole_size =
            !ty.is_aggregate() && matches!(self.module.types.bits_of(ty), bits @ 8.. if bits.is_power_of_two());
        require(has_whole_size, "an atomic operation needs a scalar or a vector whose size is a power of two bytes")?;
        let fits_operation = inst.op != Op::AtomicRmw
            || match access.rmw_op() {
                RmwOp::Xchg => !ty.is_vector(),
                RmwOp::FAdd | RmwOp::FSub | RmwOp::FMax | RmwOp::FMin | RmwOp::FMaximum | RmwOp::FMinimum => {
                    ty.is_float()
                }
                _ => ty.is_scalar_int(),
            };
        if fits_operation { Ok(()) } else { Err(self.wrong_types(value)) }
    }

    fn shuffle_mask(&self) -> Result<()> {
        let (function, mask, limit) = (self.function, self.operands[2], 2 * u64::from(self.operand_types[0].lanes()));
        let is_lane = |lane: Value| {
            matches!(function.op(lane), Op::Undef | Op::Poison)
                || function.as_u64(lane).is_some_and(|index| index < limit)
        };
        let is_valid =
            if function.op(mask) == Op::Aggregate { function.operands(mask).all(is_lane) } else { is_lane(mask) };
        require(is_valid, "the mask of a shufflevector must be constant indices into its two vectors")
    }

    fn call(&self, value: Value) -> Result<()> {
        let (module, site) = (self.module, self.function.call_site(value));
        let Some((callee, arguments)) = self.operand_types.split_first() else { return Err(self.wrong_types(value)) };
        require(callee.is_ptr() && !callee.is_vector(), "a callee must be a pointer")?;
        require(site.function_type.kind() == Kind::Function, "a call must have a function type")?;
        let signature = module.types.signature(site.function_type);
        let extra = arguments.strip_prefix(&*signature.parameters);
        if signature.result != self.function.ty(value)
            || !extra.is_some_and(|extra| extra.is_empty() || signature.variadic)
        {
            let wanted = self.describe(site.function_type);
            return Err(Error::new(format!("the arguments of the call do not match its type '{wanted}'")));
        }
        if arguments.iter().any(|&ty| !is_sized(&module.types, ty)) {
            let callee = module.direct_callee(self.function, value);
            let is_intrinsic = callee.is_some_and(|callee| module[callee].name.starts_with(b"llvm."));
            require(is_intrinsic, "only an intrinsic can take an argument that has no size")?;
        }
        Ok(())
    }

    fn personality(&self) -> Result<()> {
        let kind = &self.module[self.function.id].kind;
        let has_one = matches!(kind, GlobalKind::Function { personality, .. } if personality.is_some());
        require(has_one, "a function that handles exceptions needs a personality")
    }

    fn landing_pad_of(&self, block: Block) -> Option<Value> {
        let first = self.function.instructions(block).find(|&value| self.function.op(value) != Op::Phi);
        first.filter(|&value| self.function.op(value) == Op::LandingPad)
    }

    fn landing_pad(&self, value: Value) -> Result<()> {
        let (function, block) = (self.function, self.function[value].block());
        require(
            self.landing_pad_of(block) == Some(value),
            "a landingpad must come first in its block, after the phis",
        )?;
        let mut edges = function.predecessors(block).iter();
        let only_unwinds = edges.all(|edge| edge.index == 1 && function.op(function.last(edge.block)) == Op::Invoke);
        require(only_unwinds && block != Block::ENTRY, "only the unwind edge of an invoke can lead to a landingpad")?;
        require(!self.operands.is_empty() || function[value].extra() == 1, "a landingpad needs a clause or 'cleanup'")?;
        let is_clause = |&clause: &Value| {
            let ty = function.ty(clause);
            function.is_constant(clause) && (ty.is_ptr() && !ty.is_vector() || ty.kind() == Kind::Array)
        };
        require(self.operands.iter().all(is_clause), "a clause must be a constant pointer or array")?;
        require(is_sized(&self.module.types, function.ty(value)), "the type of a landingpad must have a size")?;
        self.personality()
    }

    fn switch(&mut self) -> Result<()> {
        let (function, ty) = (self.function, self.operand_types[0]);
        require(ty.is_scalar_int(), "a switch must test an integer")?;
        let cases = &mut self.operands[1..];
        let are_numbers = cases.iter().all(|&case| function.op(case) == Op::Int && function.ty(case) == ty);
        require(are_numbers, "the cases of a switch must be integer constants of the tested type")?;
        cases.sort_unstable();
        match cases.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => {
                Err(Error::new(format!("a switch has two cases for {}", function.bits_of(pair[0]).to_signed())))
            }
            None => Ok(()),
        }
    }

    fn ret(&self) -> Result<()> {
        let wanted = self.module.signature(self.function.id).result;
        let given = self.operand_types.first().copied().unwrap_or(Type::VOID);
        if given == wanted && self.operands.len() == usize::from(wanted != Type::VOID) {
            return Ok(());
        }
        let (given, wanted) = (self.describe(given), self.describe(wanted));
        Err(Error::new(format!("'ret' gives {given}, but the function returns {wanted}")))
    }
}
