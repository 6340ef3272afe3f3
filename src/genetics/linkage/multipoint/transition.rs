//! The step from one place to another, a bit at a time (Idury and Elston 1997). With `MAX` it takes the likeliest
//! predecessor instead of summing over them.

use super::bits::{Bits, Packer};
use super::support::{Field, Numbers, Support, filled};
use crate::base::{Result, limits};
use crate::genetics::linkage::MapFunction;

/// This many numbers fit in the fastest cache.
const IN_CACHE: usize = 1 << 11;
/// Going from one vector to another costs about as much as this many numbers of a cube. A few vectors that differ in many
/// bits are taken pair by pair.
const PAIR_COST: usize = 16;

/// For fathers and for mothers.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    /// The chance of no recombination.
    pub stay: [f64; 2],
    /// The odds of one.
    pub odds: [f64; 2],
}

impl Rates {
    /// Each place is its position on the average, male and female maps.
    pub fn between(a: [f64; 3], b: [f64; 3]) -> Self {
        let [male, female] = [1, 2].map(|map| (b[map] - a[map]).abs());
        let theta = MapFunction::Haldane.theta(male);
        let thetas = [theta, if male == female { theta } else { MapFunction::Haldane.theta(female) }];
        Self { stay: thetas.map(|theta| 1.0 - theta), odds: thetas.map(|theta| theta / (1.0 - theta)) }
    }

    /// The odds of recombination in just these bits.
    #[inline]
    fn odds_of(&self, bits: &Bits, changed: u64) -> f64 {
        let power =
            |side: usize| (0..(changed & bits.sides[side]).count_ones()).fold(1.0, |power, _| power * self.odds[side]);
        power(0) * power(1)
    }

    /// The odds of this change in a founder's bits under `mask`: without a crossover in the fixed meiosis, and with one.
    #[inline]
    pub fn founder_odds(&self, bits: &Bits, side: usize, mask: u64, changed: u64) -> [f64; 2] {
        [self.odds_of(bits, changed & mask), self.odds[side] * self.odds_of(bits, !changed & mask)]
    }

    /// The odds of all the ways to change a vector in these bits, or of the likeliest.
    pub fn odds_to_change<const MAX: bool>(&self, bits: &Bits, changed: u64) -> f64 {
        let others = bits.founders.iter().fold(changed, |others, founder| others & !founder.mask);
        bits.founders
            .iter()
            .map(|founder| self.founder_odds(bits, founder.side, founder.mask, changed))
            .fold(self.odds_of(bits, others), |odds, [plain, flipped]| odds * join::<MAX>(plain, flipped))
    }

    /// The chance of no recombination in any meiosis.
    fn all_stay(&self, bits: &Bits) -> f64 {
        let power = |side: usize| (0..bits.sides[side].count_ones()).fold(1.0, |power, _| power * self.stay[side]);
        bits.founders.iter().fold(power(0) * power(1), |chance, founder| chance * self.stay[founder.side])
    }
}

#[inline(always)]
fn join<const MAX: bool>(a: f64, b: f64) -> f64 {
    if !MAX {
        a + b
    } else if a > b {
        a
    } else {
        b
    }
}

/// `value[i] = keep * value[i] + swap * value[i ^ mask]`
#[derive(Clone, Copy)]
struct Flip {
    mask: usize,
    keep: f64,
    swap: f64,
}

#[inline(always)]
fn flip_small<const MAX: bool>(values: &mut [f64], Flip { mask, keep, swap }: Flip) {
    for i in (0..values.len()).filter(|i| i ^ mask > *i) {
        let (a, b) = (values[i], values[i ^ mask]);
        (values[i], values[i ^ mask]) = (join::<MAX>(keep * a, swap * b), join::<MAX>(keep * b, swap * a));
    }
}

/// `LOW` is the mask's lowest three bits, as a constant so that they become a shuffle.
#[inline(always)]
fn flip_rows<const MAX: bool, const LOW: usize>(rows: &mut [[f64; 8]], Flip { mask, keep, swap }: Flip) {
    let mixed =
        |own: &[f64; 8], other: &[f64; 8]| std::array::from_fn(|i| join::<MAX>(keep * own[i], swap * other[i ^ LOW]));
    let Some(top) = (mask >> 3).checked_ilog2().map(|top| 1 << top) else {
        for row in rows {
            *row = mixed(row, row);
        }
        return;
    };
    for pair in rows.chunks_exact_mut(2 * top) {
        let (lower, upper) = pair.split_at_mut(top);
        for (i, a) in lower.iter_mut().enumerate() {
            let b = &mut upper[(i ^ mask >> 3) & (top - 1)];
            (*a, *b) = (mixed(a, b), mixed(b, a));
        }
    }
}

#[inline(always)]
fn flip<const MAX: bool>(rows: &mut [[f64; 8]], flip: Flip) {
    match flip.mask & 7 {
        0 => flip_rows::<MAX, 0>(rows, flip),
        1 => flip_rows::<MAX, 1>(rows, flip),
        2 => flip_rows::<MAX, 2>(rows, flip),
        3 => flip_rows::<MAX, 3>(rows, flip),
        4 => flip_rows::<MAX, 4>(rows, flip),
        5 => flip_rows::<MAX, 5>(rows, flip),
        6 => flip_rows::<MAX, 6>(rows, flip),
        _ => flip_rows::<MAX, 7>(rows, flip),
    }
}

/// The two highest bits in one pass.
#[inline(always)]
fn butterfly<const MAX: bool>(values: &mut [f64], [low, high]: [f64; 2]) {
    let quarter = values.len() / 4;
    let (front, back) = values.split_at_mut(2 * quarter);
    let ((a, b), (c, d)) = (front.split_at_mut(quarter), back.split_at_mut(quarter));
    for (((a, b), c), d) in a.iter_mut().zip(b).zip(c).zip(d) {
        let [w, x, y, z] = [
            join::<MAX>(*a, low * *b),
            join::<MAX>(*b, low * *a),
            join::<MAX>(*c, low * *d),
            join::<MAX>(*d, low * *c),
        ];
        [*a, *b, *c, *d] =
            [join::<MAX>(w, high * y), join::<MAX>(x, high * z), join::<MAX>(y, high * w), join::<MAX>(z, high * x)];
    }
}

/// Applies every bit and flip. A large cube does its quarters first, so that most passes stay in the cache.
fn mix<const MAX: bool>(values: &mut [f64], odds: &[f64], flips: &[Flip]) {
    let size = values.len();
    if size < 8 {
        let bits = odds.iter().enumerate().map(|(bit, &swap)| Flip { mask: 1 << bit, keep: 1.0, swap });
        return bits.chain(flips.iter().copied()).for_each(|each| flip_small::<MAX>(values, each));
    } else if size > IN_CACHE {
        values.chunks_exact_mut(size / 4).for_each(|quarter| mix::<MAX>(quarter, &odds[..odds.len() - 2], flips));
    }
    crate::base::simd::vectorized(
        #[inline(always)]
        || {
            let mut done = if size > IN_CACHE { odds.len() - 2 } else { 0 };
            let own = flips.iter().filter(|each| each.mask < size && each.mask >> done != 0);
            for &each in own {
                flip::<MAX>(values.as_chunks_mut().0, each);
            }
            while done < odds.len() {
                if done < 3 || (odds.len() - done) % 2 == 1 {
                    flip::<MAX>(values.as_chunks_mut().0, Flip { mask: 1 << done, keep: 1.0, swap: odds[done] });
                    done += 1;
                } else {
                    for block in values.chunks_exact_mut(4 << done) {
                        butterfly::<MAX>(block, [odds[done], odds[done + 1]]);
                    }
                    done += 2;
                }
            }
        },
    );
}

/// Calls `visit` with each run of a support's numbers that is also a run in a cube, and where it starts there.
#[inline(always)]
fn each_run(support: &Support, packer: &Packer, mut visit: impl FnMut(usize, usize, usize)) {
    let free = packer.pack(support.free);
    let (length, mut from) = (1 << free.trailing_ones(), 0);
    let rest = free & !(length - 1);
    for &base in &support.bases {
        let (base, mut subset) = (packer.pack(base), 0usize);
        loop {
            visit(from, base | subset, length);
            (from, subset) = (from + length, subset.wrapping_sub(rest) & rest);
            if subset == 0 {
                break;
            }
        }
    }
}

/// Fills `cube` with the result over the bits in `span`, where the others are those of `anchor`, and gives the factor
/// by which it must still be multiplied.
#[inline]
pub fn spread<const MAX: bool>(
    bits: &Bits,
    source: Field,
    rates: &Rates,
    span: u64,
    anchor: u64,
    cube: &mut Vec<f64>,
) -> Result<f64> {
    let (packer, size, changed) =
        (Packer::new(span), 1usize << span.count_ones(), (source.support.bases[0] ^ anchor) & !span);
    limits::reserve::<f64>(size.saturating_sub(cube.capacity()))?;
    cube.clear();
    cube.reserve_exact(size);
    cube.resize(size, 0.0);
    each_run(source.support, &packer, |from, to, length| match length {
        1 => cube[to] = source.values[from],
        _ => cube[to..to + length].copy_from_slice(&source.values[from..from + length]),
    });
    let (mut flips, mut others) = (smallvec::SmallVec::<[Flip; 8]>::new(), changed);
    let mut factor = rates.all_stay(bits);
    for founder in &bits.founders {
        let [keep, swap] = rates.founder_odds(bits, founder.side, founder.mask & !span, changed);
        others &= !founder.mask;
        match packer.pack(founder.mask) {
            0 => factor *= join::<MAX>(keep, swap),
            mask => flips.push(Flip { mask, keep, swap }),
        }
    }
    let is_maternal = packer.pack(bits.sides[1]);
    let odds: smallvec::SmallVec<[f64; 32]> =
        (0..span.count_ones()).map(|bit| rates.odds[is_maternal >> bit & 1]).collect();
    mix::<MAX>(cube, &odds, &flips);
    Ok(factor * rates.odds_of(bits, others))
}

/// The numbers that `source` gives to the vectors of `target`.
#[inline]
pub fn transfer<const MAX: bool>(
    bits: &Bits,
    source: Field,
    rates: &Rates,
    target: &Support,
    cube: &mut Vec<f64>,
) -> Result<Numbers> {
    let span = source.support.varying | target.varying;
    if source.values.len().saturating_mul(target.size()) <= (1usize << span.count_ones()) / PAIR_COST {
        let factor = rates.all_stay(bits);
        let given_to = |to: u64| {
            let mut total = 0.0;
            source.for_each(|from, value| {
                total = join::<MAX>(total, value * rates.odds_to_change::<MAX>(bits, from ^ to))
            });
            factor * total
        };
        return Ok(target.vectors().map(given_to).collect());
    }
    let (factor, mut values) =
        (spread::<MAX>(bits, source, rates, span, target.bases[0], cube)?, filled(0.0, target.size())?);
    let slots = values.as_mut_slice();
    each_run(target, &Packer::new(span), |to, from, length| match length {
        1 => slots[to] = factor * cube[from],
        _ => slots[to..to + length].iter_mut().zip(&cube[from..]).for_each(|(slot, value)| *slot = factor * value),
    });
    Ok(values)
}
