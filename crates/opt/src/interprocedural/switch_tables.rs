//! Turns a switch that only chooses constants for phis into loads from tables. It adds globals, so it runs on the
//! whole program.

use crate::program::Program;
use lemmac_ir::{
    Attr, Block, Compound, Edge, Flags, Function, Global, GlobalId, GlobalKind, Inst, IntPredicate, Linkage, Module,
    Op, Type, UnnamedAddr, Value,
};

const MIN_CASES: usize = 4;
/// A table has at most this many entries for each case.
const MAX_SPARSENESS: u64 = 4;

struct Plan {
    join: Block,
    /// The lowest case.
    first: i64,
    /// For each entry, the position among the join's predecessors whose phi operands it holds.
    entries: Vec<u32>,
}

pub fn build(program: &mut Program) {
    for body in program.bodies.iter_mut().flatten() {
        let (module, function) = (&mut *program.module, &mut body.function);
        let attributes = &module.attributes(function.id).function;
        if attributes.has(Attr::OptNone) || attributes.string("no-jump-tables") == Some(b"true") {
            continue;
        }
        let mut changed = false;
        for block in (0..function.block_count()).map(Block::new) {
            if function.is_block_live(block)
                && function.op(function.last(block)) == Op::Switch
                && let Some(plan) = plan(module, function, block)
            {
                replace_switch(module, function, block, &plan);
                changed = true;
            }
        }
        if changed {
            let mut order = Vec::new();
            function.reverse_postorder(&mut order);
            function.remove_unreachable_blocks(&order);
            body.refresh(module);
        }
    }
    program.bodies.resize_with(program.module.globals.len(), || None);
}

/// Where an edge arrives, past a block that only jumps.
fn arrival(function: &Function, edge: Edge) -> Edge {
    if function.op(function.first(edge.block)) == Op::Br { function.successors(edge.block)[0] } else { edge }
}

fn plan(module: &Module, function: &Function, block: Block) -> Option<Plan> {
    let (switch, successors) = (function.last(block), function.successors(block));
    let (default, cases) = successors.split_first().filter(|(_, cases)| cases.len() >= MIN_CASES)?;
    let join = arrival(function, cases[0]).block;
    let is_storable = |value: Value| match function.op(value) {
        Op::Global => module[function.global_of(value).0].thread_local.is_none(),
        op => matches!(op, Op::Int | Op::Float | Op::Zero),
    };
    let position_of = |edge: Edge| {
        let Edge { block: to, index } = arrival(function, edge);
        (to == join && function.phis(join).all(|phi| is_storable(function.operand(phi, index as usize))))
            .then_some(index)
    };
    let is_scalar = |phi| {
        !function.ty(phi).is_aggregate()
            && !function.ty(phi).is_vector()
            && module.types.bits_of(function.ty(phi)) <= 64
    };
    if !function.has_phis(join) || !function.phis(join).all(is_scalar) {
        return None;
    }
    let numbers: Vec<i64> =
        function.operands(switch).skip(1).map(|case| function.as_i64(case)).collect::<Option<_>>()?;
    let (first, last) = (*numbers.iter().min()?, *numbers.iter().max()?);
    let span = Some(last.abs_diff(first)).filter(|&span| span < MAX_SPARSENESS * cases.len() as u64)?;
    let is_never_default = function.op(function.first(default.block)) == Op::Unreachable;
    let has_holes = span + 1 != cases.len() as u64;
    let filler = if has_holes && !is_never_default { position_of(*default)? } else { position_of(cases[0])? };
    let mut entries = vec![filler; span as usize + 1];
    for (&edge, number) in cases.iter().zip(numbers) {
        entries[number.abs_diff(first) as usize] = position_of(edge)?;
    }
    Some(Plan { join, first, entries })
}

fn replace_switch(module: &mut Module, function: &mut Function, block: Block, plan: &Plan) {
    let (switch, lookup) = (function.last(block), function.add_block());
    let tested = function.operand(switch, 0);
    let last = function.int(function.ty(tested), plan.entries.len() as u64 - 1);
    let mut builder = function.before(switch);
    let rank = builder.binary_with(Op::Add, tested, plan.first.wrapping_neg());

    let is_beyond = builder.icmp(IntPredicate::Ugt, rank, last);
    let mut results = Vec::new();
    for phi in function.phis(plan.join).collect::<Vec<_>>() {
        let values: Vec<Value> =
            plan.entries.iter().map(|&position| function.operand(phi, position as usize)).collect();
        if values.iter().all(|&value| value == values[0]) {
            results.push(values[0]);
            continue;
        }
        let (table, element) = add_table(module, function, &values);
        let size = module.types.size_of(element);
        let mut builder = function.at_end(lookup, function[switch].loc);
        let index = builder.resize(Op::ZExt, rank, module.types.index_type(Type::PTR));
        let base = builder.global(Type::PTR, table, 0);
        let step = Inst::new(Op::PtrAdd, Type::PTR).with_flags(Flags::INBOUNDS | Flags::NUSW).with_extra(size as u32);
        let address = builder.build(step, &[base, index]);
        let loaded = builder.load(element, address, module.types.align_of(element));
        results.push(builder.cast(Op::ZExt, loaded, builder.ty(phi)));
    }
    function.at_end(lookup, function[switch].loc).jump(plan.join);
    for (phi, result) in function.phis(plan.join).collect::<Vec<_>>().into_iter().zip(results) {
        function.push_phi_operand(phi, result);
    }
    function.fold_branch(block, 0);
    function.rewrite(switch, Inst::new(Op::CondBr, Type::VOID), &[is_beyond]);
    function.add_edge(block, lookup);
}

/// Returns the table and the type of its elements, which for integers is the narrowest that holds them.
fn add_table(module: &mut Module, function: &Function, values: &[Value]) -> (GlobalId, Type) {
    let mut element = function.ty(values[0]);
    let members: Vec<Value> = match values.iter().map(|&value| function.as_u64(value)).collect::<Option<Vec<u64>>>() {
        Some(numbers) => {
            let bits = numbers.iter().map(|number| u64::BITS - number.leading_zeros()).max().unwrap_or(0);
            element = Type::int(bits.next_power_of_two().max(8).min(element.width()));
            numbers.iter().map(|&number| module.constants.int(element, number)).collect()
        }
        None => values.iter().map(|&value| module.constants.import_constant(function, value)).collect(),
    };
    let ty = module.types.intern(Compound::Array { element, length: values.len() as u64 });
    let initializer = module.constants.aggregate(ty, &members);
    let kind = GlobalKind::Variable {
        initializer,
        constant: true,
        externally_initialized: false,
        attributes: Default::default(),
    };
    module.globals.push(Global {
        linkage: Linkage::Private,
        unnamed_addr: UnnamedAddr::Global,
        align: Some(module.types.align_of(element)),
        ..Global::new(Box::default(), kind, ty)
    });
    (GlobalId::new(module.globals.len() - 1), element)
}
