//! The command's allocator must keep each block's contents, size and alignment, in its arena and beyond it.
#![cfg(target_os = "linux")]

#[path = "../src/allocator.rs"]
mod allocator;

use allocator::Allocator;
use lemmac_rules::Random;
use std::alloc::{GlobalAlloc, Layout};

/// A block that is filled with one byte, which an overlap with another block would spoil.
struct Block {
    start: *mut u8,
    layout: Layout,
    filler: u8,
}

// SAFETY: it owns its memory.
unsafe impl Send for Block {}

impl Block {
    fn check(&self, length: usize) {
        assert!(!self.start.is_null() && self.start.addr().is_multiple_of(self.layout.align()));
        let bytes = unsafe { std::slice::from_raw_parts(self.start, length) };
        assert!(bytes == vec![self.filler; length], "a block of {:?} has changed", self.layout);
    }

    fn fill(&mut self, filler: u8) {
        unsafe { self.start.write_bytes(filler, self.layout.size()) };
        self.filler = filler;
    }
}

fn churn(blocks: &mut Vec<Block>, random: &mut Random) {
    let mut below = |limit: usize| random.below(limit as _) as usize;
    for step in 0..20_000usize {
        // Near the powers of two and the sizes between them, up to beyond the largest class.
        let size = ((2 + below(2)) << below(16)) + below(3) - 1;
        let chosen = (!blocks.is_empty() && below(5) < 3).then(|| blocks.swap_remove(below(blocks.len())));
        let mut block = match chosen {
            Some(old) => {
                old.check(old.layout.size());
                if below(2) == 0 {
                    unsafe { Allocator.dealloc(old.start, old.layout) };
                    continue;
                }
                let start = unsafe { Allocator.realloc(old.start, old.layout, size) };
                let moved = Block { start, layout: Layout::from_size_align(size, old.layout.align()).unwrap(), ..old };
                moved.check(size.min(old.layout.size()));
                moved
            }
            None => {
                let (layout, is_zeroed) = (Layout::from_size_align(size, 1 << below(7)).unwrap(), below(2) == 0);
                let start = unsafe { if is_zeroed { Allocator.alloc_zeroed(layout) } else { Allocator.alloc(layout) } };
                let fresh = Block { start, layout, filler: 0 };
                fresh.check(if is_zeroed { size } else { 0 });
                fresh
            }
        };
        block.fill(step as u8);
        blocks.push(block);
    }
}

#[test]
fn blocks_stay_apart_as_they_change_size_and_thread() {
    allocator::claim_arena();
    let (mut blocks, mut random) = (Vec::new(), Random::default());
    churn(&mut blocks, &mut random);
    let (mut given, mut other_random) = (blocks.split_off(blocks.len() / 2), Random::default());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            allocator::claim_arena();
            churn(&mut given, &mut other_random);
        });
        churn(&mut blocks, &mut random);
    });
    blocks.append(&mut given);
    churn(&mut blocks, &mut random);
    blocks.iter().for_each(|block| block.check(block.layout.size()));
}
