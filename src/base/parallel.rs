//! Threads for elementwise work. Results never depend on how many there are.

use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::{Result, limits};

/// Below this many elements, waking another thread costs more than it saves.
const WORTH_SHARING: usize = 1 << 15;
const CHUNK: usize = 1 << 12;

/// Zero means one thread for each core.
static CAP: AtomicUsize = AtomicUsize::new(0);

/// Caps the threads. Takes effect only before the first parallel job.
pub fn cap_threads(threads: usize) {
    CAP.store(threads, Relaxed);
}

/// Whether to give a job of `size` elementary steps to rayon. Starts the pool, so that short scripts never do.
pub fn is_worthwhile(size: usize) -> bool {
    static POOL: Once = Once::new();
    if size < WORTH_SHARING || CAP.load(Relaxed) == 1 {
        return false;
    }
    // A program that embeds this library may have built the pool already, and then its choice stands.
    POOL.call_once(|| drop(rayon::ThreadPoolBuilder::new().num_threads(CAP.load(Relaxed)).build_global()));
    true
}

/// `f` of each pair of elements, stopping at an interrupt. A side with one element goes with all of the other.
pub fn zip_with(x: &[f64], y: &[f64], length: usize, f: impl Fn(f64, f64) -> f64 + Sync) -> Result<Vec<f64>> {
    fill(length, &|start, chunk| {
        match (x, y) {
            (&[x], _) if length != 1 => chunk.iter_mut().zip(&y[start..]).for_each(|(slot, &y)| *slot = f(x, y)),
            (_, &[y]) => chunk.iter_mut().zip(&x[start..]).for_each(|(slot, &x)| *slot = f(x, y)),
            _ => chunk.iter_mut().zip(x[start..].iter().zip(&y[start..])).for_each(|(slot, (&x, &y))| *slot = f(x, y)),
        }
        Ok(())
    })
}

/// `[f(0), f(1), ...]`. The error is that of the lowest index.
pub fn tabulate(length: usize, f: impl Fn(usize) -> Result<f64> + Sync) -> Result<Vec<f64>> {
    fill(length, &|start, chunk| {
        for (i, slot) in chunk.iter_mut().enumerate() {
            limits::check()?;
            *slot = f(start + i)?;
        }
        Ok(())
    })
}

/// `f` of each item, shared between threads if there is `work` enough. The error is that of the first item that fails.
pub fn map<T: Sync, U: Send>(items: &[T], work: usize, f: impl Fn(&T) -> Result<U> + Sync) -> Result<Vec<U>> {
    let first_failure = AtomicUsize::new(usize::MAX);
    let run = |(index, item): (usize, &T)| {
        let outcome = (index < first_failure.load(Relaxed)).then(|| limits::check().and_then(|()| f(item)))?;
        first_failure.fetch_min(if outcome.is_err() { index } else { usize::MAX }, Relaxed);
        Some(outcome)
    };
    let outcomes: Vec<_> = if items.len() > 1 && is_worthwhile(work) {
        items.par_iter().enumerate().with_max_len(1 + items.len() / 64).map(run).collect()
    } else {
        items.iter().enumerate().map(run).collect()
    };
    outcomes.into_iter().flatten().collect()
}

/// Calls `f` with the number and the contents of each chunk.
pub fn update<T: Send>(values: &mut [T], chunk: usize, work: usize, f: impl Fn(usize, &mut [T]) + Sync) -> Result<()> {
    let run = |(index, chunk): (usize, &mut [T])| limits::check().map(|()| f(index, chunk));
    if is_worthwhile(work) {
        values.par_chunks_mut(chunk).with_max_len(1).enumerate().try_for_each(run)
    } else {
        values.chunks_mut(chunk).enumerate().try_for_each(run)
    }
}

type Filler<'a> = dyn Fn(usize, &mut [f64]) -> Result<()> + Sync + 'a;

fn fill(length: usize, filler: &Filler) -> Result<Vec<f64>> {
    limits::reserve::<f64>(length)?;
    let mut values = vec![0.0; length];
    let failure = |(i, chunk): (usize, &mut [f64])| limits::check().and_then(|()| filler(i * CHUNK, chunk)).err();
    let error = if is_worthwhile(length) {
        values.par_chunks_mut(CHUNK).enumerate().find_map_first(failure)
    } else {
        values.chunks_mut(CHUNK).enumerate().find_map(failure)
    };
    error.map_or(Ok(values), Err)
}

/// Sorts values that compare equal only when they are interchangeable.
pub fn sort<T: Ord + Send>(values: &mut [T]) {
    if is_worthwhile(values.len() / 4) { values.par_sort_unstable() } else { values.sort_unstable() }
}
