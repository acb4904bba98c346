//! Combines seeded random functions, and interprets each before and after: the result and the memory must refine the
//! original's. This covers what the rules' own test cannot: facts, numbering, memory, demanded bits, and that rewrites
//! end. `LEMMAC_RANDOM_FUNCTIONS=100000` tries more.

mod generate;
mod interpret;

use generate::Random;
use interpret::{Input, run};
use lemmac_ir::{Dominators, GlobalId, verify_function};
use lemmac_llvm::{ReadOptions, print_function};
use lemmac_opt::combine::Combiner;

const INPUTS: usize = 24;

#[test]
fn combining_refines() {
    let count = std::env::var("LEMMAC_RANDOM_FUNCTIONS").map_or(3000, |count| count.parse().expect("it is a number"));
    let (mut combiner, mut compared) = (Combiner::default(), 0);
    for seed in 0..count {
        let mut random = Random(seed);
        let text = generate::function(&mut random);
        let (module, bodies) = lemmac_llvm::read(text.as_bytes(), &ReadOptions::default()).expect(&text);
        let mut before = bodies.take(&module, GlobalId(0)).expect(&text);
        before.flatten_addresses(&module.types);
        let mut after = before.clone();
        for walk in 0..2 {
            let dominators = Dominators::of(&after);
            combiner.run(&module, &mut after, &dominators, (seed >> walk) % 2 == 0);
            verify_function(&module, &after).expect(&text);
        }
        for _ in 0..INPUTS {
            let input = Input::random(&mut random);
            let Some(source) = run(&module, &before, &input) else { continue };
            let target = run(&module, &after, &input);
            assert!(
                target.as_ref().is_some_and(|target| target.refines(&source)),
                "seed {seed}: {input:?} gives {source:?} in\n{text}\nand {target:?} in\n{}",
                String::from_utf8_lossy(&print_function(&module, &after))
            );
            compared += 1;
        }
    }
    assert!(compared > count * INPUTS as u64 / 2, "most inputs must be defined");
}
