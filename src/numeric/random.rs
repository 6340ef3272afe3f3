//! The random stream, and sampling from a finite set.
//!
//! A stream is xoshiro256++, seeded through SplitMix64. It is only ever read from one thread, and positions are drawn
//! as 64-bit integers, so a seed gives the same values on every platform and with any number of threads.

use rand::{RngExt, SeedableRng};
use rand_distr::Exp1;

use super::distributions::Family;
use crate::base::{Result, limits};
use crate::data::number;

pub type Stream = rand_xoshiro::Xoshiro256PlusPlus;

pub fn seeded(seed: u64) -> Stream {
    Stream::seed_from_u64(seed)
}

/// One of a seed's streams. The seed is scrambled first, so that neighbouring seeds share none.
pub fn numbered(seed: u64, number: u64) -> Stream {
    seeded(seeded(seed).random::<u64>().wrapping_add(number))
}

/// A stream that differs from run to run.
pub fn unseeded() -> Stream {
    seeded(getrandom::u64().unwrap_or_else(|_| std::process::id().into()))
}

/// A position from 0 up to, but not including, `bound`.
pub fn position(stream: &mut Stream, bound: usize) -> usize {
    stream.random_range(0..bound as u64) as usize
}

pub fn shuffle<T>(stream: &mut Stream, items: &mut [T]) {
    for i in 1..items.len() {
        items.swap(i, position(stream, i + 1));
    }
}

/// `size` positions out of `population`, in the order drawn.
pub fn sample(
    stream: &mut Stream,
    population: usize,
    size: usize,
    replace: bool,
    weights: Option<&[f64]>,
) -> Result<Vec<usize>> {
    limits::reserve::<[usize; 2]>(size)?;
    let available = match weights {
        Some(weights) => count_positive(weights, population)?,
        None => population,
    };
    if size > available && (!replace || available == 0) {
        bail!(
            "cannot draw {size} out of {available}";
            "to let an element be drawn more than once, add `#{{ replace: true }}`"
        );
    }
    Ok(match (weights, replace) {
        (None, true) => (0..size).map(|_| position(stream, population)).collect(),
        (None, false) => distinct(stream, population, size),
        (Some(weights), true) => {
            let mut total = 0.0;
            let add = |weight: &f64| {
                total += weight;
                total
            };
            let cumulative: Vec<f64> = weights.iter().map(add).collect();
            let locate = |point: f64| cumulative.partition_point(|&sum| sum <= point && sum < total);
            (0..size).map(|_| locate(stream.random::<f64>() * total)).collect()
        }
        // Exponential clocks ring in the order of successive weighted draws (Efraimidis and Spirakis 2006).
        (Some(weights), false) => {
            let mut clocks: Vec<(f64, usize)> =
                weights.iter().map(|w| stream.sample::<f64, _>(Exp1) / w.abs()).zip(0..).collect();
            clocks.sort_by(|a, b| a.0.total_cmp(&b.0));
            clocks[..size].iter().map(|clock| clock.1).collect()
        }
    })
}

fn count_positive(weights: &[f64], population: usize) -> Result<usize> {
    if weights.len() != population {
        bail!("there are {} weights for {population} elements", weights.len());
    }
    if let Some(bad) = weights.iter().position(|weight| !(0.0..1e300).contains(weight)) {
        bail!("weight {bad} is {}", number::exact(weights[bad]); "weights must be finite and not negative");
    }
    Ok(weights.iter().filter(|&&weight| weight > 0.0).count())
}

/// The first steps of a Fisher-Yates shuffle. A small sample stores only the places that it has disturbed.
fn distinct(stream: &mut Stream, population: usize, size: usize) -> Vec<usize> {
    let swaps = (0..size).map(|i| (i, i + position(stream, population - i)));
    if population / 16 > size {
        let mut moved = foldhash::HashMap::default();
        return swaps.map(|(i, j)| moved.insert(j, moved.get(&i).copied().unwrap_or(i)).unwrap_or(j)).collect();
    }
    let mut all: Vec<usize> = (0..population).collect();
    swaps.for_each(|(i, j)| all.swap(i, j));
    all.truncate(size);
    all
}

/// How `size` trials fall into classes in proportion to the weights.
pub fn multinomial(stream: &mut Stream, size: f64, weights: &[f64]) -> Result<Vec<f64>> {
    if !weights.iter().all(|weight| (0.0..1e300).contains(weight)) || weights.iter().all(|&weight| weight == 0.0) {
        bail!("the probabilities must be finite, not negative, and not all zero");
    }
    let mut remaining = weights.to_vec();
    (1..weights.len()).rev().for_each(|i| remaining[i - 1] += remaining[i]);
    let (mut counts, mut left) = (vec![0.0; weights.len()], size);
    for i in (0..weights.len()).filter(|&i| weights[i] > 0.0) {
        Family::Binomial.with(&[left, weights[i] / remaining[i]])?.draw(stream, &mut counts[i..=i])?;
        left -= counts[i];
    }
    Ok(counts)
}
