//! Dominators and loops of seeded random graphs, against their definitions.

use lemmac_ir::{Block, Dominators, Function, GlobalId, LoopId, Loops};
use lemmac_rules::Random;

fn random_graph(random: &mut Random) -> Function {
    let count = 2 + random.below(10);
    let mut text = String::from("define void @f(i1 %c) {\nbr label %b0\n");
    for block in 0..count {
        // Mostly forwards, so that many graphs are reducible.
        let (next, other) = ((block + 1 + random.below(2)).min(count), random.below(count + 1));
        text += &format!("b{block}:\nbr i1 %c, label %b{next}, label %b{other}\n");
    }
    text += &format!("b{count}:\nret void\n}}");
    let (module, bodies) = lemmac_llvm::read(text.as_bytes(), &Default::default()).unwrap();
    bodies.take(&module, GlobalId(0)).unwrap()
}

/// The blocks from which a path leads to `last` without `avoided`.
fn ancestors(function: &Function, last: Block, avoided: Block) -> Vec<Block> {
    let (mut found, mut pending) = (Vec::new(), vec![last]);
    while let Some(block) = pending.pop() {
        if block != avoided && !found.contains(&block) {
            found.push(block);
            pending.extend(function.predecessors(block).iter().map(|edge| edge.block));
        }
    }
    found
}

#[test]
fn dominators_and_loops_are_as_defined() {
    let (mut random, mut loops) = (Random::from_seed(1), Loops::default());
    for _ in 0..1000 {
        let function = random_graph(&mut random);
        let dominators = Dominators::of(&function);
        let blocks = dominators.reverse_postorder();
        let dominates = |above, below| !ancestors(&function, below, above).contains(&Block::ENTRY);
        for (&above, &below) in blocks.iter().flat_map(|above| blocks.iter().map(move |below| (above, below))) {
            assert_eq!(dominators.dominates(above, below), dominates(above, below), "{function:?}");
        }
        loops.compute(&function, &dominators);
        for (index, found) in loops.all().iter().enumerate() {
            let sources = function.predecessors(found.header).iter().map(|edge| edge.block);
            let latches = sources.filter(|&from| blocks.contains(&from) && dominates(found.header, from));
            let body: Vec<Block> = latches.flat_map(|latch| ancestors(&function, latch, found.header)).collect();
            for &block in blocks {
                let is_inside = block == found.header || body.contains(&block);
                assert_eq!(loops.contains(LoopId::new(index), block), is_inside, "{function:?}");
            }
        }
    }
}
