//! Runs a plan. A table's first variable varies fastest.

use super::plan::{PER_NODE, Plan, Source, Step};
use super::{Entries, Locus, Weight};
use crate::base::{Result, limits};

/// The result is `table` times the exponential of `ln_scale`.
pub struct Peeled<W: Weight> {
    pub table: Vec<W>,
    pub ln_scale: W::Scale,
}

#[derive(Default)]
struct Scratch {
    /// For each combination of the variables that only `x` has, its place in `x` and in the result.
    offsets: Vec<[u32; 2]>,
    /// The same for each entry of `y`, if that is a table.
    bases: Vec<[u32; 2]>,
}

/// How far apart a variable's values lie in a table, or 0 if it is not there.
#[inline(always)]
fn stride(variables: &[u32], sizes: &[u32], variable: u32) -> u32 {
    let mut stride = 1;
    for &other in variables {
        if other == variable {
            return stride;
        }
        stride *= sizes[other as usize];
    }
    0
}

#[inline(always)]
fn list_places(places: &mut Vec<[u32; 2]>, variables: impl Iterator<Item = u32>, [x, out]: [&[u32]; 2], sizes: &[u32]) {
    places.clear();
    places.push([0, 0]);
    for variable in variables {
        let (so_far, strides) = (places.len(), [stride(x, sizes, variable), stride(out, sizes, variable)]);
        places.resize(so_far * sizes[variable as usize] as usize, [0, 0]);
        for index in so_far..places.len() {
            places[index] = [places[index - so_far][0] + strides[0], places[index - so_far][1] + strides[1]];
        }
    }
}

impl Plan {
    fn x_variables(&self, step: &Step) -> &[u32] {
        step.x.map_or(&[], |x| &self.steps[x].out)
    }

    fn sizes<W>(&self, locus: &impl Locus<W>) -> Vec<u32> {
        let mut sizes = Vec::with_capacity(self.nodes * PER_NODE as usize);
        for node in 0..self.nodes {
            sizes.extend(
                locus
                    .sizes(node)
                    .into_iter()
                    .chain([0, 1].map(|side| locus.meiosis_size(node, side)))
                    .map(|size| size as u32),
            );
        }
        sizes
    }

    /// Refuses, before any memory is taken, a job that is past the weight's limit.
    fn check_cost<W: Weight>(&self, sizes: &[u32]) -> Result<()> {
        let volume = |variables: &mut dyn Iterator<Item = &u32>| {
            variables.map(|&variable| f64::from(sizes[variable as usize])).product::<f64>()
        };
        let (mut terms, mut largest) = (0.0, 0f64);
        for step in &self.steps {
            let x_only =
                volume(&mut self.x_variables(step).iter().filter(|variable| !step.y_variables.contains(variable)));
            let entries = if let Source::Table(_) = step.y {
                volume(&mut step.y_variables.iter())
            } else {
                3.0 * volume(&mut step.y_variables.iter().take(1))
            };
            (terms, largest) = (terms + x_only * entries, largest.max(volume(&mut step.out.iter())));
        }
        let gigabytes = largest * size_of::<W>() as f64 / 1e9;
        if terms > W::MOST_TERMS || gigabytes > 1.0 {
            bail!(
                "it is too entangled for exact work: it would take {terms:.0e} products and a table of {gigabytes:.1e} GB, where the limits are {:.0e} and 1", W::MOST_TERMS;
                "leave out people who close loops and add little, or split the family"
            );
        }
        limits::reserve::<[W; 2]>(largest as usize)
    }

    /// `one` is the product of no factors.
    pub fn run<W: Weight>(&self, locus: &impl Locus<W>, one: &W) -> Result<Peeled<W>> {
        let sizes = self.sizes(locus);
        self.check_cost::<W>(&sizes)?;
        crate::base::simd::vectorized(
            #[inline(always)]
            || self.run_steps(locus, one, &sizes),
        )
    }

    #[inline(always)]
    fn run_steps<W: Weight>(&self, locus: &impl Locus<W>, one: &W, sizes: &[u32]) -> Result<Peeled<W>> {
        let (mut tables, mut spare): (Vec<Vec<W>>, Vec<Vec<W>>) = (Vec::with_capacity(self.steps.len()), Vec::new());
        let (mut entries, mut scratch, mut ln_scale): (Entries<W>, _, _) =
            (Vec::new(), Scratch::default(), W::no_scale());
        for step in &self.steps {
            limits::check()?;
            let owned = step.x.map(|x| std::mem::take(&mut tables[x]));
            let (x, layouts) =
                (owned.as_deref().unwrap_or(std::slice::from_ref(one)), [self.x_variables(step), &step.out[..]]);
            let mut out = spare.pop().unwrap_or_default();
            out.clear();
            out.resize(step.out.iter().map(|&variable| sizes[variable as usize] as usize).product(), one.zero());
            list_places(
                &mut scratch.offsets,
                layouts[0].iter().copied().filter(|variable| !step.y_variables.contains(variable)),
                layouts,
                sizes,
            );
            entries.clear();
            match step.y {
                Source::Person(node) => locus.person(node, &mut entries),
                Source::Transmission(child, side) => locus.transmission(child, side, &mut entries),
                Source::Table(y) => {
                    let y = std::mem::take(&mut tables[y]);
                    list_places(&mut scratch.bases, step.y_variables.iter().copied(), layouts, sizes);
                    for (weight, &base) in y.iter().zip(&scratch.bases) {
                        spread(&mut out, x, weight, base, &scratch.offsets);
                    }
                    spare.push(y);
                }
            }
            let mut strides = [[0; 2]; 3];
            if !entries.is_empty() {
                strides.iter_mut().zip(&step.y_variables).for_each(|(strides, &variable)| {
                    *strides = [stride(layouts[0], sizes, variable), stride(layouts[1], sizes, variable)]
                });
            }
            for ([i, j, k], weight) in &entries {
                let place = |side: usize| i * strides[0][side] + j * strides[1][side] + k * strides[2][side];
                spread(&mut out, x, weight, [place(0), place(1)], &scratch.offsets);
            }
            if step.rescale {
                W::rescale(&mut out, &mut ln_scale);
            }
            tables.push(out);
            spare.extend(owned);
        }
        Ok(Peeled { table: tables.pop().unwrap_or_else(|| vec![one.clone()]), ln_scale })
    }
}

#[inline(always)]
fn spread<W: Weight>(out: &mut [W], x: &[W], weight: &W, [from, to]: [u32; 2], offsets: &[[u32; 2]]) {
    if !weight.is_nothing() {
        for offset in offsets {
            out[(to + offset[1]) as usize].add_product(&x[(from + offset[0]) as usize], weight);
        }
    }
}
