//! The command's allocator. For a small input, `malloc` and the faults on fresh pages take a tenth of the time.
//!
//! So the main thread cuts small blocks from an arena, whose pages it maps many at a time, and a freed block goes on
//! its thread's list for that size. All else is the system's, so what the lists hold back is bounded by the arena.
//!
//! Invariant: a block on a list lies in the arena, has that list's size, is aligned to `ALIGN`, belongs to no one else,
//! and starts with the address of the next one. Only one thread ever has uncut bytes.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, UnsafeCell};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};

const ALIGN: usize = 16;
/// Less than a huge page, which would take longer to clear than a small input takes to compile.
const ARENA_SIZE: usize = 1536 << 10;
/// How much of it is mapped at first, and then each time that runs out.
const FIRST_STEP: usize = 256 << 10;
const STEP: usize = 64 << 10;
/// The sizes double from `ALIGN`, and beyond 32 bytes there is one halfway between.
const CLASSES: usize = 22;
const LARGEST: usize = size_of_class(CLASSES - 1);

const _: () = assert!(LARGEST <= STEP && (ARENA_SIZE - FIRST_STEP).is_multiple_of(STEP));

pub struct Allocator;

#[repr(align(4096))]
struct Arena(UnsafeCell<[u8; ARENA_SIZE]>);

// SAFETY: it is reached only through blocks, and each has one owner.
unsafe impl Sync for Arena {}

static ARENA: Arena = Arena(UnsafeCell::new([0; ARENA_SIZE]));

struct Heap {
    free: [Cell<*mut u8>; CLASSES],
    /// Offsets in the arena: how far it is cut, and how far it is mapped.
    cut: Cell<usize>,
    mapped: Cell<usize>,
}

thread_local! {
    static HEAP: Heap = const {
        let free = [const { Cell::new(null_mut()) }; CLASSES];
        Heap { free, cut: Cell::new(ARENA_SIZE), mapped: Cell::new(ARENA_SIZE) }
    };
}

/// Gives the arena to the first thread that asks.
pub fn claim_arena() {
    static IS_CLAIMED: AtomicBool = AtomicBool::new(false);
    if !IS_CLAIMED.swap(true, Ordering::Relaxed) {
        HEAP.with(|heap| {
            heap.cut.set(0);
            heap.mapped.set(0);
            heap.map(FIRST_STEP);
        });
    }
}

fn in_arena(offset: usize) -> *mut u8 {
    ARENA.0.get().cast::<u8>().wrapping_add(offset)
}

fn is_in_arena(block: *mut u8) -> bool {
    (in_arena(0)..in_arena(ARENA_SIZE)).contains(&block)
}

const fn size_of_class(class: usize) -> usize {
    if class == 0 { ALIGN } else { (ALIGN + (class + 1) % 2 * ALIGN / 2) << class.div_ceil(2) }
}

/// The smallest class that holds this many bytes. It may be beyond the last one.
fn class_of(size: usize) -> usize {
    let last_unit = size.saturating_sub(1) / ALIGN;
    let doublings = (last_unit | 2).ilog2() as usize - 1;
    2 * doublings + (last_unit >> doublings)
}

impl Heap {
    #[inline]
    fn take(&self, layout: Layout) -> Option<*mut u8> {
        let class = class_of(layout.size());
        let list = self.free.get(class).filter(|_| layout.align() <= ALIGN)?;
        if !list.get().is_null() {
            // SAFETY: by the invariant, it starts with an address.
            return Some(list.replace(unsafe { list.get().cast::<*mut u8>().read() }));
        }
        let end = Some(self.cut.get() + size_of_class(class)).filter(|&end| end <= ARENA_SIZE)?;
        if end > self.mapped.get() {
            self.map(STEP);
        }
        Some(in_arena(self.cut.replace(end)))
    }

    /// If the kernel refuses, the pages still come as they are touched.
    #[cold]
    fn map(&self, size: usize) {
        let start = in_arena(self.mapped.replace(self.mapped.get() + size));
        // SAFETY: this advice changes no contents.
        unsafe { libc::madvise(start.cast(), size, libc::MADV_POPULATE_WRITE) };
    }
}

// SAFETY: a block's address says whose it is, and callers give the size that it was made with. See the invariant.
unsafe impl GlobalAlloc for Allocator {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP.with(|heap| heap.take(layout)).unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    #[inline(never)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let Some(block) = HEAP.with(|heap| heap.take(layout)) else { return unsafe { System.alloc_zeroed(layout) } };
        unsafe { block.write_bytes(0, layout.size()) };
        block
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !is_in_arena(block) {
            return unsafe { System.dealloc(block, layout) };
        }
        let next = HEAP.with(|heap| heap.free[class_of(layout.size())].replace(block));
        unsafe { block.cast::<*mut u8>().write(next) }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !is_in_arena(block) {
            return unsafe { System.realloc(block, layout, size) };
        }
        if class_of(size) == class_of(layout.size()) {
            return block;
        }
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
