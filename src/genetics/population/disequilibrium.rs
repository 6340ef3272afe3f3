//! Linkage disequilibrium between two variants. A and B are their counted alleles.

use super::Calls;
use super::row::Row;
use crate::base::simd::vectorized;
use crate::numeric::special::x_ln_y;

/// The frequencies of AB, Ab, aB and ab.
#[derive(Clone, Copy, Debug)]
pub struct Gametes(pub [f64; 4]);

impl Gametes {
    /// Of A, and of B.
    pub fn frequencies(&self) -> [f64; 2] {
        [self.0[0] + self.0[1], self.0[0] + self.0[2]]
    }

    pub fn d(&self) -> f64 {
        self.0[0] * self.0[3] - self.0[1] * self.0[2]
    }

    /// The frequencies of A, a, B and b. Sums of the four keep a fixed allele's rival at exactly 0.
    fn margins(&self) -> [f64; 4] {
        [[0, 1], [2, 3], [0, 2], [1, 3]].map(|[i, j]| self.0[i] + self.0[j])
    }

    /// It has the sign of D. Like r, it is NaN if either variant does not vary.
    pub fn d_prime(&self) -> f64 {
        let [a, not_a, b, not_b] = self.margins();
        (self.d() / if self.d() > 0.0 { (a * not_b).min(not_a * b) } else { (a * b).min(not_a * not_b) })
            .clamp(-1.0, 1.0)
    }

    pub fn r(&self) -> f64 {
        (self.d() / self.margins().iter().product::<f64>().sqrt()).clamp(-1.0, 1.0)
    }
}

/// The people called at both variants.
#[derive(Clone, Copy, Debug, Default)]
pub struct Joint {
    /// By copies of A, and of B.
    pub diploid: [[f64; 3]; 3],
    /// Those with one chromosome: AB, Ab, aB and ab.
    pub haploid: [f64; 4],
}

/// Counts by copies at each of two variants, among those in the mask.
#[inline(always)]
fn cross([a, b]: [&Row; 2], mask: &[u64]) -> [[f64; 3]; 3] {
    let mut nested = [[0; 3]; 3];
    for (counts, left) in nested.iter_mut().zip([&a.called, &a.homozygous, &a.double]) {
        for (count, right) in counts.iter_mut().zip([&b.called, &b.homozygous, &b.double]) {
            *count = super::row::overlap([left, right, mask]);
        }
    }
    let classes = |[called, homozygous, double]: [u32; 3]| [homozygous - double, called - homozygous, double];
    let by_b = nested.map(classes);
    [0, 1, 2].map(|copies| [0, 1, 2].map(|other| f64::from(classes(by_b.map(|counts| counts[other]))[copies])))
}

impl Joint {
    /// The people's ploidy is that of `variant`.
    pub fn new(calls: &Calls, variant: usize, rows: [&Row; 2]) -> Self {
        let [_, haploid, diploid] = calls.copies_held(variant);
        vectorized(
            #[inline(always)]
            || {
                let single = if calls.ploidy[variant] == super::Ploidy::Autosome {
                    Default::default()
                } else {
                    cross(rows, haploid)
                };
                Self {
                    diploid: cross(rows, diploid),
                    haploid: [single[2][2], single[2][0], single[0][2], single[0][0]],
                }
            },
        )
    }

    pub fn people(&self) -> f64 {
        self.diploid.as_flattened().iter().chain(&self.haploid).sum()
    }

    /// The correlation of the allele counts, with a haploid call as 0 or 2.
    pub fn correlation(&self) -> f64 {
        let mut counts = self.diploid;
        [(2, 2), (2, 0), (0, 2), (0, 0)]
            .into_iter()
            .zip(self.haploid)
            .for_each(|((a, b), count)| counts[a][b] += count);
        let sum = |f: fn(f64, f64) -> f64| {
            (0..9).map(|cell| counts[cell / 3][cell % 3] * f((cell / 3) as f64, (cell % 3) as f64)).sum::<f64>()
        };
        let (n, x, y) = (self.people(), sum(|x, _| x), sum(|_, y| y));
        (n * sum(|x, y| x * y) - x * y) / ((n * sum(|x, _| x * x) - x * x) * (n * sum(|_, y| y * y) - y * y)).sqrt()
    }

    /// The likeliest haplotype frequencies. The allele frequencies are known, so one number is left: how many double
    /// heterozygotes are AB/ab. EM's fixed points in it are the roots of a cubic, and the best of them is taken.
    pub fn gametes(&self) -> Gametes {
        let (n, doubles) = (&self.diploid, self.diploid[1][1]);
        let known: [f64; 4] = std::array::from_fn(|kind| {
            let (a, b) = (2 - (kind & 2), 2 - 2 * (kind & 1));
            2.0 * n[a][b] + n[a][1] + n[1][b] + self.haploid[kind]
        });
        let counts = |cis: f64| [known[0] + cis, known[1] + doubles - cis, known[2] + doubles - cis, known[3] + cis];
        let ln_likelihood = |cis: f64| {
            let c = counts(cis);
            known.iter().zip(c).map(|(&known, count)| x_ln_y(known, count)).sum::<f64>()
                + x_ln_y(doubles, c[0] * c[3] + c[1] * c[2])
        };
        // x (cis + trans) - doubles * cis, where cis and trans are the products of the two pairs of counts.
        let (cis_sum, trans_sum) = (known[0] + known[3], known[1] + known[2] + 2.0 * doubles);
        let (cis_product, trans_product) = (known[0] * known[3], (known[1] + doubles) * (known[2] + doubles));
        let cubic = [
            -doubles * cis_product,
            cis_product + trans_product - doubles * cis_sum,
            cis_sum - trans_sum - doubles,
            2.0,
        ];
        let candidates = rising_roots(cubic, doubles);
        let best = if candidates[0] != candidates[1] && ln_likelihood(candidates[1]) > ln_likelihood(candidates[0]) {
            candidates[1]
        } else {
            candidates[0]
        };
        Gametes(counts(best).map(|count| count / (known.iter().sum::<f64>() + 2.0 * doubles)))
    }
}

/// The lowest and highest roots in 0 to `end` of a cubic that is not positive at 0 and not negative at `end`. Newton's
/// method goes straight to each from its own side, as long as it stays where the curve bends toward that side.
fn rising_roots([c0, c1, c2, c3]: [f64; 4], end: f64) -> [f64; 2] {
    let (value, slope) = (|x: f64| ((c3 * x + c2) * x + c1) * x + c0, |x: f64| (3.0 * c3 * x + 2.0 * c2) * x + c1);
    let inflection = -c2 / (3.0 * c3);
    let spread = (-slope(inflection) / (3.0 * c3)).max(0.0).sqrt();
    let approach = |mut x: f64| {
        for _ in 0..100 {
            let step = if value(x) == 0.0 { 0.0 } else { value(x) / slope(x) };
            x -= step;
            if step.abs() <= 1e-13 * end {
                break;
            }
        }
        x.clamp(0.0, end)
    };
    let [peak, trough] = [inflection - spread, inflection + spread];
    let low = (peak >= 0.0 && value(peak.min(end)) >= 0.0).then(|| approach(0.0));
    let high = (trough <= end && value(trough.max(0.0)) <= 0.0).then(|| approach(end));
    [low.or(high).unwrap_or(0.0), high.or(low).unwrap_or(end)]
}
