//! Gives the graph the form that masks need: one exit that every block reaches, and only natural loops, each with one
//! edge in from a block that goes nowhere else, and one edge back.

use lemmac_ir::{
    Block, Dominators, Edge, Error, Function, Inst, IntPredicate, Loc, LoopId, Loops, Op, Result, Type, Value,
};

pub(super) fn establish(function: &mut Function, dominators: &mut Dominators, loops: &mut Loops) -> Result<()> {
    let is_indirect =
        |&block: &Block| matches!(function.op(function.last(block)), Op::IndirectBr | Op::JumpTable | Op::Invoke);
    if let Some(block) = function.blocks().find(is_indirect) {
        let terminator = function.last(block);
        return Err(Error::at(
            function.input_offset(terminator),
            format!("'{}' is not supported on AMDGPU", function.op(terminator).name()),
        ));
    }
    while let Some(entries) = entries_of_a_cycle(function, dominators) {
        let edges: Vec<Edge> = entries.iter().flat_map(|&entry| function.predecessors(entry).to_vec()).collect();
        funnel(function, &edges, &entries);
        dominators.compute(function);
    }
    loops.compute(function, dominators);
    let block_count = function.block_count();
    for (id, found) in loops.all().iter().enumerate() {
        let edges = function.predecessors(found.header).iter();
        let (back, inward): (Vec<Edge>, Vec<Edge>) =
            edges.partition(|edge| loops.contains(LoopId::new(id), edge.block));
        // A block that is also the latch of an inner loop would have two edges back.
        if back.len() > 1 || loops.innermost(back[0].block) != LoopId::new(id) {
            funnel(function, &back, &[found.header]);
        }
        if inward.len() > 1 || function.successors(inward[0].block).len() > 1 {
            funnel(function, &inward, &[found.header]);
        }
    }
    for _ in 0..2 {
        if function.block_count() != block_count {
            dominators.compute(function);
            loops.compute(function, dominators);
        }
        if !unify_exits(function, loops) {
            break;
        }
    }
    Ok(())
}

/// The blocks at which some cycle can be entered, if it has more than one.
fn entries_of_a_cycle(function: &Function, dominators: &Dominators) -> Option<Vec<Block>> {
    let edges = dominators
        .reverse_postorder()
        .iter()
        .flat_map(|&from| function.successors(from).iter().map(move |edge| (from, edge.block)));
    let (from, to) = edges
        .into_iter()
        .find(|&(from, to)| dominators.position(to) <= dominators.position(from) && !dominators.dominates(to, from))?;
    let above = dominators.common_dominator(from, to);
    let reach = |neighbours: fn(&Function, Block) -> &[Edge]| {
        let (mut seen, mut pending) = (vec![false; function.block_count()], vec![to]);
        while let Some(block) = pending.pop() {
            if block != above
                && dominators.dominates(above, block)
                && !std::mem::replace(&mut seen[block.index()], true)
            {
                pending.extend(neighbours(function, block).iter().map(|edge| edge.block));
            }
        }
        seen
    };
    let (forwards, backwards) = (reach(Function::successors), reach(Function::predecessors));
    let is_inside = |block: Block| forwards[block.index()] && backwards[block.index()];
    let is_entry =
        |&block: &Block| is_inside(block) && function.predecessors(block).iter().any(|edge| !is_inside(edge.block));
    Some(dominators.reverse_postorder().iter().copied().filter(is_entry).collect())
}

/// Leads edges, each given by its source, through one new block, from which each goes on to its own target.
fn funnel(function: &mut Function, edges: &[Edge], targets: &[Block]) {
    let hub = function.add_block();
    let target_of = |function: &Function, edge: &Edge| function.successors(edge.block)[edge.index as usize];
    // Two edges from one block could not carry different values.
    let is_alone =
        |edge: &Edge| targets.len() == 1 || edges.iter().all(|other| other == edge || other.block != edge.block);
    let edges: Vec<Edge> = edges
        .iter()
        .map(|edge| {
            if is_alone(edge) {
                *edge
            } else {
                Edge { block: function.split_edge(edge.block, edge.index as usize), index: 0 }
            }
        })
        .collect();
    let mut columns: Vec<(Value, Vec<Value>)> = Vec::new();
    for &target in targets {
        for phi in function.phis(target).collect::<Vec<_>>() {
            let unused = function.poison(function.ty(phi));
            let arrivals = edges.iter().map(|edge| target_of(function, edge));
            columns.push((
                phi,
                arrivals
                    .map(|to| if to.block == target { function.operand(phi, to.index as usize) } else { unused })
                    .collect(),
            ));
        }
    }
    let choices: Vec<usize> = edges
        .iter()
        .filter_map(|edge| targets.iter().position(|&target| target == target_of(function, edge).block))
        .collect();
    let merged: Vec<Value> =
        columns.iter().map(|(phi, inputs)| function.create(Inst::new(Op::Phi, function.ty(*phi)), inputs)).collect();
    edges.iter().for_each(|edge| function.redirect_edge(edge.block, edge.index as usize, hub, &[]));
    merged.iter().for_each(|&phi| function.place_at_end(phi, hub));
    let choices: Vec<Value> = choices.into_iter().map(|choice| function.int(Type::I32, choice as u64)).collect();
    let (choice, mut tester) = (function.add_phi(hub, Type::I32, &choices), hub);
    for (index, &target) in targets[..targets.len() - 1].iter().enumerate() {
        let (next, wanted) = (function.add_block(), function.int(Type::I32, index as u64));
        let builder = &mut function.at_end(tester, Loc::UNKNOWN);
        let is_chosen = builder.icmp(IntPredicate::Eq, choice, wanted);
        builder.branch(is_chosen, target, next);
        tester = next;
    }
    function.at_end(tester, Loc::UNKNOWN).jump(targets[targets.len() - 1]);
    columns.iter().zip(&merged).for_each(|((phi, _), &input)| function.push_phi_operand(*phi, input));
    function.remove_if_unused(choice);
    if let [_] = edges[..] {
        merged.into_iter().for_each(|phi| function.replace(phi, function.operand(phi, 0)));
    }
}

/// Makes every way out, and every loop with none, lead to one return. Returns whether that took any change.
fn unify_exits(function: &mut Function, loops: &Loops) -> bool {
    let ends: Vec<Block> = function.blocks().filter(|&block| function.successors(block).is_empty()).collect();
    let mut has_exit = vec![false; loops.all().len()];
    for (block, edge) in
        function.blocks().flat_map(|block| function.successors(block).iter().map(move |edge| (block, edge)))
    {
        let mut id = loops.innermost(block);
        while id.is_some() && !loops.contains(id, edge.block) {
            (has_exit[id.index()], id) = (true, loops[id].parent);
        }
    }
    let endless = (0..has_exit.len()).filter(|&index| !has_exit[index]).map(LoopId::new);
    let back_edge = |id: LoopId| {
        function.predecessors(loops[id].header).iter().copied().find(|edge| loops.contains(id, edge.block))
    };
    let endless: Vec<Edge> = endless.filter_map(back_edge).collect();
    if ends.len() == 1 && endless.is_empty() {
        return false;
    }
    let model = ends.iter().map(|&block| function.last(block)).find(|&last| function.op(last) == Op::Ret);
    let types: Vec<Type> =
        model.map_or(Vec::new(), |ret| function.operands(ret).map(|value| function.ty(value)).collect());
    let exit = function.add_block();
    let results: Vec<Value> = types.iter().map(|&ty| function.add_phi(exit, ty, &[])).collect();
    function.at_end(exit, Loc::UNKNOWN).node(Op::Ret, Type::VOID, &results);
    let latches: Vec<Block> = endless.iter().map(|edge| function.split_edge(edge.block, edge.index as usize)).collect();
    for &block in ends.iter().chain(&latches) {
        let last = function.last(block);
        for (index, &phi) in results.iter().enumerate() {
            let result = if function.op(last) == Op::Ret {
                function.operand(last, index)
            } else {
                function.poison(types[index])
            };
            function.push_phi_operand(phi, result);
        }
        let always = function.bool(true);
        match function.op(last) {
            Op::Br => function.rewrite(last, Inst::new(Op::CondBr, Type::VOID), &[always]),
            _ => function.rewrite(last, Inst::new(Op::Br, Type::VOID), &[]),
        }
        function.add_edge(block, exit);
    }
    true
}
