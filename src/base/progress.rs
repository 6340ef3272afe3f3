//! How far the native job in hand has got. Workers on any thread count, and the thread that started them reads.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static DONE: AtomicUsize = AtomicUsize::new(0);
static TOTAL: AtomicUsize = AtomicUsize::new(0);

/// Starts a stage of so many steps.
pub fn begin(total: usize) {
    DONE.store(0, Relaxed);
    TOTAL.store(total, Relaxed);
}

pub fn advance(steps: usize) {
    DONE.fetch_add(steps, Relaxed);
}

/// From 0 to 1.
pub fn share() -> f64 {
    (DONE.load(Relaxed) as f64 / TOTAL.load(Relaxed).max(1) as f64).min(1.0)
}
