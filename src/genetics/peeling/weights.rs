//! What a table can hold: numbers, recorded numbers, several numbers side by side, or a distribution over a count.

use smallvec::SmallVec;

use crate::numeric::autodiff::Real;

pub trait Weight: Clone {
    /// The log of what has been divided out.
    type Scale;
    /// The most products that one pedigree may take.
    const MOST_TERMS: f64;

    fn zero(&self) -> Self;
    /// Whether it is surely zero, so that its products can be passed over.
    fn is_nothing(&self) -> bool;
    fn add_product(&mut self, a: &Self, b: &Self);
    fn no_scale() -> Self::Scale;
    fn rescale(table: &mut [Self], ln_scale: &mut Self::Scale);
}

/// Divides by `scale`, and adds its log to `ln_scale`.
fn shrink<'a, R: Real>(scale: R, values: impl Iterator<Item = &'a mut R>, ln_scale: &mut R) {
    let inverse = R::from(1.0) / scale;
    values.for_each(|value| *value *= inverse);
    *ln_scale += scale.log();
}

impl<R: Real> Weight for R {
    type Scale = R;
    const MOST_TERMS: f64 = R::MOST_STEPS;

    fn zero(&self) -> Self {
        0.0.into()
    }

    #[inline(always)]
    fn is_nothing(&self) -> bool {
        self.is_zero()
    }

    #[inline(always)]
    fn add_product(&mut self, a: &Self, b: &Self) {
        *self = self.plus_product(*a, *b);
    }

    fn no_scale() -> R {
        0.0.into()
    }

    fn rescale(table: &mut [Self], ln_scale: &mut R) {
        shrink(R::scale_of(table), table.iter_mut(), ln_scale);
    }
}

pub const LANES: usize = 8;

/// One number for each of several recombination fractions, which the processor multiplies at once.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Lanes(pub [f64; LANES]);

impl Weight for Lanes {
    type Scale = [f64; LANES];
    const MOST_TERMS: f64 = 2e10;

    #[inline(always)]
    fn zero(&self) -> Self {
        Self([0.0; LANES])
    }

    #[inline(always)]
    fn is_nothing(&self) -> bool {
        false
    }

    #[inline(always)]
    fn add_product(&mut self, a: &Self, b: &Self) {
        self.0 = std::array::from_fn(|lane| self.0[lane] + a.0[lane] * b.0[lane]);
    }

    fn no_scale() -> Self::Scale {
        [0.0; LANES]
    }

    #[inline(always)]
    fn rescale(table: &mut [Self], ln_scale: &mut Self::Scale) {
        let totals =
            table.iter().fold([0.0; LANES], |totals, entry| std::array::from_fn(|lane| totals[lane] + entry.0[lane]));
        if totals.iter().any(|&total| total < 1e-30 && total > 0.0) {
            let scales = totals.map(|total| if total.is_normal() { total } else { 1.0 });
            table.iter_mut().for_each(|entry| entry.0 = std::array::from_fn(|lane| entry.0[lane] / scales[lane]));
            (0..LANES).for_each(|lane| ln_scale[lane] += scales[lane].ln());
        }
    }
}

/// A weight for each value of a count, such as the number affected. Every term is positive, so nothing cancels.
#[derive(Clone)]
pub struct Counted<R> {
    pub terms: SmallVec<[R; 2]>,
    pub most: usize,
    /// Whether `most` stands for that many or more. Otherwise larger counts are dropped.
    pub pools: bool,
}

impl<R: Real> Weight for Counted<R> {
    type Scale = R;
    const MOST_TERMS: f64 = R::MOST_STEPS / 4.0;

    fn zero(&self) -> Self {
        Self { terms: SmallVec::new(), most: self.most, pools: self.pools }
    }

    fn is_nothing(&self) -> bool {
        self.terms.iter().all(|term| term.is_zero())
    }

    fn add_product(&mut self, a: &Self, b: &Self) {
        for (i, &x) in a.terms.iter().enumerate() {
            for (count, &y) in (i..).zip(&b.terms).filter(|(count, _)| self.pools || *count <= self.most) {
                let count = count.min(self.most);
                if count >= self.terms.len() {
                    self.terms.resize(count + 1, 0.0.into());
                }
                self.terms[count] = self.terms[count].plus_product(x, y);
            }
        }
    }

    fn no_scale() -> R {
        0.0.into()
    }

    fn rescale(table: &mut [Self], ln_scale: &mut R) {
        let all: Vec<R> = table.iter().flat_map(|entry| entry.terms.iter().copied()).collect();
        shrink(R::scale_of(&all), table.iter_mut().flat_map(|entry| &mut entry.terms), ln_scale);
    }
}
