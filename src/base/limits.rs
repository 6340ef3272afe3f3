//! Interrupts, and the budgets of memory and steps. Long loops call [`check`]; large allocations call [`reserve`] first.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicU64, Ordering::Relaxed};

use mimalloc::MiMalloc;

use super::{Error, ErrorKind, Result};

pub const DEFAULT_MEMORY_GB: f64 = 4.0;
const GB: f64 = (1u64 << 30) as f64;
/// A thread reports its allocations in batches of this size, so that counting them costs no atomic operation.
const BATCH: isize = 1 << 20;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static OVER_BUDGET: AtomicBool = AtomicBool::new(false);
static METERED: AtomicBool = AtomicBool::new(false);
static STEPS_LEFT: AtomicU64 = AtomicU64::new(0);
static IN_USE: AtomicIsize = AtomicIsize::new(0);
static BUDGET: AtomicIsize = AtomicIsize::new((DEFAULT_MEMORY_GB * GB) as isize);

thread_local! {
    static UNREPORTED: Cell<isize> = const { Cell::new(0) };
}

/// Asks the running evaluation to stop. Safe to call from any thread.
pub fn interrupt() {
    INTERRUPTED.store(true, Relaxed);
}

/// Forgets an interrupt or a shortage that belonged to an earlier evaluation.
pub fn reset() {
    INTERRUPTED.store(false, Relaxed);
    OVER_BUDGET.store(false, Relaxed);
}

pub fn set_memory_budget(gigabytes: f64) {
    BUDGET.store((gigabytes * GB) as isize, Relaxed);
}

/// Runs `work` with a budget of steps, which is left at what remains. A step is a call of [`check`], or 256 bytes given
/// to [`reserve`], so on one thread the count does not depend on the machine or its load.
pub fn metered<T>(steps: &mut u64, work: impl FnOnce() -> T) -> T {
    STEPS_LEFT.store(*steps, Relaxed);
    METERED.store(true, Relaxed);
    let outcome = work();
    METERED.store(false, Relaxed);
    *steps = STEPS_LEFT.load(Relaxed);
    reset();
    outcome
}

fn spend(steps: u64) {
    STEPS_LEFT.store(STEPS_LEFT.load(Relaxed).saturating_sub(steps), Relaxed);
}

/// Fails if the user has interrupted, or a budget has run out.
#[inline]
pub fn check() -> Result<()> {
    if INTERRUPTED.load(Relaxed) | OVER_BUDGET.load(Relaxed) | METERED.load(Relaxed) { look_closer() } else { Ok(()) }
}

/// Fails unless `count` values of type `T` fit in what is left of the budget.
#[inline]
pub fn reserve<T>(count: usize) -> Result<()> {
    let bytes = count.saturating_mul(size_of::<T>());
    if bytes > BATCH as usize && bytes > (BUDGET.load(Relaxed) - IN_USE.load(Relaxed)).max(0) as usize {
        return Err(out_of_memory(&format!("this needs another {:.1} GB", count as f64 * size_of::<T>() as f64 / GB)));
    } else if METERED.load(Relaxed) {
        spend(bytes as u64 / 256);
    }
    Ok(())
}

#[cold]
fn look_closer() -> Result<()> {
    spend(1);
    if INTERRUPTED.load(Relaxed) {
        Err(Error::new("interrupted").with_kind(ErrorKind::Interrupted))
    } else if OVER_BUDGET.load(Relaxed) {
        Err(out_of_memory("the values in use keep growing"))
    } else if METERED.load(Relaxed) && STEPS_LEFT.load(Relaxed) == 0 {
        Err(error!("this took more steps than are allowed"; "look for a loop that does not end")
            .with_kind(ErrorKind::Exhausted))
    } else {
        Ok(())
    }
}

#[cold]
fn out_of_memory(cause: &str) -> Error {
    error!(
        "out of memory: {cause}, and the limit is {} GB in all", BUDGET.load(Relaxed) as f64 / GB;
        "check the sizes, free a large variable with `name = ();`, or raise the limit with PUNNETT_MEMORY_GB"
    )
    .with_kind(ErrorKind::Exhausted)
}

/// The allocator that keeps the count. It never refuses, since Rust would abort; the next [`check`] fails instead.
pub struct CountingAllocator;

#[inline]
fn record(bytes: isize) {
    let unreported = UNREPORTED.get() + bytes;
    if unreported.abs() < BATCH {
        UNREPORTED.set(unreported);
        return;
    }
    UNREPORTED.set(0);
    let over = IN_USE.fetch_add(unreported, Relaxed) + unreported > BUDGET.load(Relaxed);
    OVER_BUDGET.store(over && unreported > 0, Relaxed);
}

// SAFETY: every call is passed on unchanged to `MiMalloc`, and `record` does not allocate.
unsafe impl GlobalAlloc for CountingAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        record(layout.size() as isize);
        unsafe { MiMalloc.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        record(layout.size() as isize);
        unsafe { MiMalloc.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        record(-(layout.size() as isize));
        unsafe { MiMalloc.dealloc(pointer, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        record(size as isize - layout.size() as isize);
        unsafe { MiMalloc.realloc(pointer, layout, size) }
    }
}
