//! Small blocks from a list for each size, in front of `talc`.
//!
//! Nearly all that the core allocates is small and short-lived, and `talc` would split and join a block for each. A
//! small block that is freed stays on its list, so the lists hold what was once in use at one time.

#![expect(unsafe_code, reason = "an allocator cannot be written without")]

use std::{
    alloc::{GlobalAlloc, Layout},
    cell::Cell,
    ptr,
};

use talc::wasm::{WasmDynamicTalc, new_wasm_dynamic_allocator};

#[cfg(any(not(target_family = "wasm"), target_feature = "atomics"))]
compile_error!("this allocator is for one thread only");

/// Sizes go up by this much, and every block is aligned to it.
const STEP: usize = 16;
const LISTS: usize = 16;
const _: () = assert!(SLAB.align() == STEP);
/// Small blocks are cut from slabs, so that they do not lie scattered among large ones and keep those from joining.
const SLAB: Layout = Layout::new::<[u128; 512]>();

struct Allocator {
    /// The first free block of each size. It holds the address of the next.
    free: [Cell<*mut u8>; LISTS],
    /// What is left of the latest slab, and how many bytes that is.
    slab: Cell<(*mut u8, usize)>,
    large: WasmDynamicTalc,
}

// SAFETY: there is one thread.
unsafe impl Sync for Allocator {}

#[global_allocator]
static ALLOCATOR: Allocator = Allocator {
    free: [const { Cell::new(ptr::null_mut()) }; LISTS],
    slab: Cell::new((ptr::null_mut(), 0)),
    large: new_wasm_dynamic_allocator(),
};

/// `LISTS` or more for a block that is not small. No layout that comes here has a size of 0.
#[inline(always)]
fn list_of(size: usize, align: usize) -> usize {
    if align <= STEP { (size - 1) / STEP } else { LISTS }
}

impl Allocator {
    #[cold]
    fn cut(&self, size: usize) -> *mut u8 {
        let (mut start, mut left) = self.slab.get();
        if left < size {
            // SAFETY: a slab is not empty.
            (start, left) = (unsafe { self.large.alloc(SLAB) }, SLAB.size());
        }
        if !start.is_null() {
            self.slab.set((start.wrapping_add(size), left - size));
        }
        start
    }
}

// SAFETY: a block goes back to where its layout says it came from. One on a list is free, aligned for an address and
// as large as any layout that leads to that list.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let list = list_of(layout.size(), layout.align());
        if list >= LISTS {
            return unsafe { self.large.alloc(layout) };
        }
        let block = self.free[list].get();
        if block as usize == 0 {
            return self.cut((list + 1) * STEP);
        }
        self.free[list].set(unsafe { *(block as *mut *mut u8) });
        block
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let list = list_of(layout.size(), layout.align());
        if list >= LISTS {
            return unsafe { self.large.dealloc(block, layout) };
        }
        unsafe { *(block as *mut *mut u8) = self.free[list].get() };
        self.free[list].set(block);
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let (from, to) = (list_of(layout.size(), layout.align()), list_of(size, layout.align()));
        if from >= LISTS && to >= LISTS {
            return unsafe { self.large.realloc(block, layout, size) };
        } else if from == to {
            return block;
        }
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                ptr::copy_nonoverlapping(block, moved, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
