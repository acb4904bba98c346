//! Flattens a function without loops to a straight list of pure steps.
//!
//! Each block gets an `i1` that says whether it is reached, and each phi becomes a chain of selects. Whatever must not
//! be poison or `undef`, such as a branch's condition, goes through [`Step::Defined`].

use super::Side;
use lemmac_ir::{ApInt, Attr, Block, Datum, Flags, Function, Inst, IntPredicate, Module, Op, Type, Types, Value};
use rustc_hash::FxHashMap;

/// The most scalars in one value.
const MAX_SCALARS: u64 = 4096;
const APPROXIMATIONS: Flags = Flags(Flags::REASSOC.0 | Flags::ARCP.0 | Flags::CONTRACT.0 | Flags::AFN.0);

/// An index into [`Program::steps`].
pub(super) type StepId = usize;
/// What the function has that has no meaning here.
pub(super) type Refusal = String;

pub(super) enum Step {
    Argument(usize),
    Constant(Datum),
    Undef,
    Members(Vec<StepId>),
    /// If it is reached, it may be undefined behaviour.
    Operation {
        inst: Inst,
        operands: Vec<StepId>,
        reached: StepId,
    },
    /// The value itself. If it is reached and any of it is poison or `undef`, that is undefined behaviour.
    Defined {
        value: StepId,
        reached: StepId,
    },
}

pub(super) struct Program<'a> {
    pub types: &'a Types,
    pub steps: Vec<(Step, Type)>,
    /// The function's own, and then the address of each global that it names.
    pub parameters: Vec<Type>,
    globals: Vec<&'a [u8]>,
    /// A function that returns nothing returns `true`.
    pub result: StepId,
    pub result_type: Type,
    /// The flags, among all its instructions, that allow results which no formula describes.
    pub approximations: Flags,
    /// Its constants, near which to try arguments.
    pub hints: Vec<i128>,
}

pub(super) struct Flattener<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub program: Program<'a>,
    /// Whether the block at hand is reached.
    pub reached: StepId,
    values: FxHashMap<Value, StepId>,
    /// Whether each edge is taken, by its block and its position among that one's successors.
    edges: FxHashMap<(Block, usize), StepId>,
}

pub(super) fn may_approximate(inst: &Inst) -> bool {
    inst.flags & APPROXIMATIONS != Flags::NONE
}

/// Whether types of two modules have the same structure.
pub(super) fn are_alike(left_types: &Types, left: Type, right_types: &Types, right: Type) -> bool {
    if !left.is_aggregate() || !right.is_aggregate() {
        return left == right;
    }
    let members = |index| left_types.member(left, index).zip(right_types.member(right, index));
    let count = left_types.member_count(left);
    let distinct = if left.kind() == lemmac_ir::Kind::Array { count.min(1) } else { count };
    left.kind() == right.kind()
        && count == right_types.member_count(right)
        && (0..distinct).filter_map(members).all(|(left, right)| are_alike(left_types, left, right_types, right))
}

/// Spends one of the budget on each member, and says whether it lasted and all the scalars are numbers.
fn fits(types: &Types, ty: Type, allows_pointers: bool, budget: &mut u64) -> bool {
    if !ty.is_vector() && !ty.is_aggregate() {
        return ty.is_int() || ty.is_float() || ty.is_ptr() && allows_pointers;
    }
    let Some(rest) = budget.checked_sub(types.member_count(ty)) else { return false };
    *budget = rest;
    (0..types.member_count(ty))
        .all(|index| fits(types, types.member(ty, index).unwrap_or_default(), allows_pointers, budget))
}

impl<'a> Program<'a> {
    /// A target starts with the globals of its `source`.
    pub fn of(side: Side<'a>, source: Option<&Self>) -> Result<Self, Refusal> {
        let (Side { module, function }, types) = (side, side.types());
        let result_type = if types[0] == Type::VOID { Type::I1 } else { types[0] };
        let program = Program {
            types: &module.types,
            steps: vec![(Step::Constant(Datum::Bits(ApInt::new(1, 1))), Type::I1)],
            parameters: [&types[1..], source.map_or(&[], |source| &source.parameters[types.len() - 1..])].concat(),
            globals: source.map_or(Vec::new(), |source| source.globals.clone()),
            result: 0,
            result_type,
            approximations: Flags::NONE,
            hints: Vec::new(),
        };
        let (values, edges) = Default::default();
        let mut flattener = Flattener { module, function, program, reached: Flattener::TRUE, values, edges };
        flattener.body()?;
        // Equal addresses may still differ in what they can reach.
        if !fits(&module.types, result_type, false, &mut { MAX_SCALARS }) {
            return Err("a pointer in its result, and memory is not modelled".into());
        }
        Ok(flattener.program)
    }
}

impl Flattener<'_> {
    const TRUE: StepId = 0;

    fn push(&mut self, step: Step, ty: Type) -> StepId {
        self.program.steps.push((step, ty));
        self.program.steps.len() - 1
    }

    pub fn ty(&self, step: StepId) -> Type {
        self.program.steps[step].1
    }

    fn require_type(&self, ty: Type) -> Result<Type, Refusal> {
        let refusal = || format!("a value of type {}", lemmac_ir::describe_type(self.program.types, ty));
        fits(self.program.types, ty, true, &mut { MAX_SCALARS }).then_some(ty).ok_or_else(refusal)
    }

    /// A scalar stands for itself in every lane.
    pub fn constant(&mut self, ty: Type, bits: Option<ApInt>) -> StepId {
        self.push(Step::Constant(bits.into()), ty)
    }

    pub fn operation(&mut self, inst: Inst, operands: &[StepId]) -> StepId {
        self.push(Step::Operation { inst, operands: operands.into(), reached: self.reached }, inst.ty)
    }

    pub fn compare(&mut self, predicate: IntPredicate, left: StepId, right: StepId) -> StepId {
        let inst = Inst::new(Op::ICmp, self.ty(left).with_element(Type::I1));
        self.operation(inst.with_aux(predicate as u8), &[left, right])
    }

    pub fn select(&mut self, condition: StepId, then: StepId, otherwise: StepId) -> StepId {
        self.operation(Inst::new(Op::Select, self.ty(then)), &[condition, then, otherwise])
    }

    pub fn poison_unless(&mut self, condition: StepId, value: StepId) -> StepId {
        let poison = self.constant(self.ty(value), None);
        self.select(condition, value, poison)
    }

    pub fn defined(&mut self, value: StepId) -> StepId {
        self.push(Step::Defined { value, reached: self.reached }, self.ty(value))
    }

    fn must_not_be_reached(&mut self) {
        let poison = self.constant(Type::I1, None);
        self.defined(poison);
    }

    pub fn operand(&mut self, value: Value) -> Result<StepId, Refusal> {
        if let Some(&step) = self.values.get(&value) {
            return Ok(step);
        }
        let (function, types) = (self.function, self.program.types);
        let ty = self.require_type(function.ty(value))?;
        let step = match function.op(value) {
            Op::Int | Op::Float => {
                self.program.hints.extend(function.bits_of(value).to_i128());
                Step::Constant(Datum::Bits(function.bits_of(value)))
            }
            Op::Zero => Step::Constant(zero(types, ty)),
            Op::Poison => Step::Constant(Datum::Poison),
            Op::Undef => Step::Undef,
            Op::Data => {
                let width = types.member(ty, 0).map_or(8, Type::width);
                let element = |bytes| Datum::Bits(ApInt::from_bytes(width, bytes));
                Step::Constant(Datum::Members(
                    function.data_of(value).chunks(width as usize / 8).map(element).collect(),
                ))
            }
            Op::Aggregate => Step::Members(self.operands(value)?),
            Op::Expr => {
                return self
                    .pure(Inst::new(function[value].expression_op(), ty).with_flags(function[value].flags), value);
            }
            Op::Global if !ty.is_vector() && !self.module[function.global_of(value).0].name.is_empty() => {
                return Ok(self.address(value));
            }
            _ => return Err("the address of a global, and memory is not modelled".into()),
        };
        Ok(self.push(step, ty))
    }

    /// It may be any number here, which is enough for a proof but not for a counterexample.
    fn address(&mut self, global: Value) -> StepId {
        let ((id, offset), ty) = (self.function.global_of(global), self.function.ty(global));
        let (Program { globals, parameters, types, .. }, name) = (&mut self.program, &*self.module[id].name);
        let first = parameters.len() - globals.len();
        let known = globals.iter().zip(&parameters[first..]).position(|known| known == (&name, &ty));
        let (index, offset) =
            (first + known.unwrap_or(globals.len()), ApInt::from_signed(types.bits_of(ty), offset.into()));
        if known.is_none() {
            globals.push(name);
            parameters.push(ty);
        }
        let (base, offset) =
            (self.push(Step::Argument(index), ty), self.constant(Type::int(offset.width()), Some(offset)));
        self.operation(Inst::new(Op::PtrAdd, ty).with_extra(1), &[base, offset])
    }

    fn operands(&mut self, value: Value) -> Result<Vec<StepId>, Refusal> {
        self.function.operands(value).map(|operand| self.operand(operand)).collect()
    }

    fn body(&mut self) -> Result<(), Refusal> {
        let (function, attributes) = (self.function, self.module.attributes(self.function.id));
        super::promises::require_plain_function(&attributes.function)?;
        for (index, &argument) in function.arguments.iter().enumerate() {
            let step = self.push(Step::Argument(index), self.require_type(function.ty(argument))?);
            let step = self.with_attributes(step, attributes.parameter(index))?;
            self.values.insert(argument, step);
        }
        self.program.result = self.constant(self.require_type(self.program.result_type)?, None);
        let (mut order, mut is_done) = (Vec::new(), vec![false; function.block_count()]);
        function.reverse_postorder(&mut order);
        for &block in &order {
            is_done[block.index()] = true;
            if function.successors(block).iter().any(|edge| is_done[edge.block.index()]) {
                return Err("a loop".into());
            }
        }
        order.into_iter().try_for_each(|block| self.block(block))
    }

    fn block(&mut self, block: Block) -> Result<(), Refusal> {
        let function = self.function;
        // An edge from a block that nothing reaches was never seen.
        let taken = |(position, edge): (usize, &lemmac_ir::Edge)| {
            Some((position, *self.edges.get(&(edge.block, edge.index as usize))?))
        };
        let incoming: Vec<(usize, StepId)> =
            function.predecessors(block).iter().enumerate().filter_map(taken).collect();
        let edges = incoming.iter().map(|&(_, edge)| edge);
        self.reached = edges.reduce(|either, edge| self.select(edge, Self::TRUE, either)).unwrap_or(Self::TRUE);
        for value in function.instructions(block) {
            let inst = function[value];
            let step = match inst.op {
                Op::Phi => {
                    let mut merged = self.operand(function.operand(value, incoming[0].0))?;
                    for &(position, edge) in &incoming[1..] {
                        let operand = self.operand(function.operand(value, position))?;
                        merged = self.select(edge, operand, merged);
                    }
                    // Its fast-math flags act as a select's do.
                    let flagged = Inst::new(Op::Select, inst.ty).with_flags(inst.flags);
                    if inst.flags == Flags::NONE {
                        merged
                    } else {
                        self.operation(flagged, &[Self::TRUE, merged, merged])
                    }
                }
                Op::Assume => {
                    let condition = self.operand(function.operand(value, 0))?;
                    let holds = self.poison_unless(condition, Self::TRUE);
                    self.defined(holds)
                }
                Op::Call => self.call(value)?,
                op if op.is_terminator() => return self.terminator(block, value),
                _ => self.pure(inst, value)?,
            };
            let step = self.with_metadata(step, value)?;
            self.values.insert(value, step);
        }
        Ok(())
    }

    fn pure(&mut self, inst: Inst, value: Value) -> Result<StepId, Refusal> {
        let makes_pointer = matches!(inst.op, Op::Gep | Op::PtrAdd | Op::AddrSpaceCast | Op::ThreadLocalAddress);
        if !inst.op.is_pure() || makes_pointer {
            return Err(format!("'{}', and memory is not modelled", inst.op.name()));
        }
        let mut operands = self.operands(value)?;
        if inst.op == Op::ShuffleVector {
            let lane = |lane: Option<u32>| lane.map(|lane| ApInt::new(32, lane.into())).into();
            let mask = Datum::Members(self.function.shuffle_mask(value).into_iter().map(lane).collect());
            operands[2] = self.push(Step::Constant(mask), self.ty(operands[2]));
        }
        self.checked_operation(inst, &operands)
    }

    pub fn checked_operation(&mut self, inst: Inst, operands: &[StepId]) -> Result<StepId, Refusal> {
        self.require_type(inst.ty)?;
        self.program.approximations = self.program.approximations | inst.flags & APPROXIMATIONS;
        Ok(self.operation(inst, operands))
    }

    fn terminator(&mut self, block: Block, value: Value) -> Result<(), Refusal> {
        let (op, attributes) = (self.function.op(value), self.module.attributes(self.function.id));
        match op {
            Op::Br => drop(self.edges.insert((block, 0), self.reached)),
            Op::Unreachable => self.must_not_be_reached(),
            Op::Ret if attributes.function.has(Attr::NoReturn) => self.must_not_be_reached(),
            Op::Ret => {
                let result = self.operands(value)?.pop().unwrap_or(Self::TRUE);
                let result = self.with_attributes(result, &attributes.result)?;
                self.program.result = self.select(self.reached, result, self.program.result);
            }
            Op::CondBr | Op::Switch => {
                let operands = self.operands(value)?;
                let (tested, never) = (self.defined(operands[0]), self.constant(Type::I1, Some(ApInt::new(1, 0))));
                let cases = if op == Op::CondBr {
                    vec![(0, Self::TRUE)]
                } else {
                    operands.into_iter().enumerate().skip(1).collect()
                };
                let mut otherwise = self.reached;
                for (successor, case) in cases {
                    let matches = self.compare(IntPredicate::Eq, tested, case);
                    let taken = self.select(self.reached, matches, never);
                    self.edges.insert((block, successor), taken);
                    otherwise = self.select(taken, never, otherwise);
                }
                self.edges.insert((block, usize::from(op == Op::CondBr)), otherwise);
            }
            _ => return Err(format!("'{}'", op.name())),
        }
        Ok(())
    }
}

pub(super) fn zero(types: &Types, ty: Type) -> Datum {
    if !ty.is_vector() && !ty.is_aggregate() {
        return Datum::Bits(ApInt::new(types.bits_of(ty), 0));
    }
    let members = (0..types.member_count(ty)).filter_map(|index| types.member(ty, index));
    Datum::Members(members.map(|member| zero(types, member)).collect())
}
