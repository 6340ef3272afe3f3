//! Derivatives of a tape at the point where it was last replayed.
//!
//! The forward sweep carries `L` input directions at once, as tangents. The reverse sweep carries each value's
//! adjoint and, for the Hessian, that adjoint's tangents. With `L` = 0 it is the plain gradient.

use std::array::from_fn;

use nalgebra::{DMatrix, DVector};

use super::Operation;
use super::tape::{Slot, Step, Tape, for_operation};
use crate::base::{Result, limits};

const LANES: usize = 4;

/// Kept between sweeps, since fresh memory is slow to touch.
#[derive(Default)]
pub struct Workspace {
    adjoints: Vec<f64>,
    tangents: Vec<[f64; LANES]>,
    adjoint_tangents: Vec<[f64; LANES]>,
}

#[inline(always)]
fn add_scaled<const L: usize>(total: &mut [f64; L], scale: f64, lanes: &[f64; L]) {
    (0..L).for_each(|lane| total[lane] += scale * lanes[lane]);
}

fn clear<T: Clone>(buffer: &mut Vec<T>, length: usize, zero: T) -> Result<()> {
    limits::reserve::<T>(length.saturating_sub(buffer.capacity()))?;
    buffer.clear();
    buffer.resize(length, zero);
    Ok(())
}

struct Each<'a> {
    values: &'a [f64],
    arguments: [Slot; 3],
    varying: [bool; 3],
    out: Slot,
}

impl Each<'_> {
    #[inline(always)]
    fn forward(&self, operation: impl Fn() -> Operation, tangents: &mut [[f64; LANES]]) {
        for (element, out) in self.out.range().enumerate() {
            let places = self.arguments.map(|slot| slot.place(element));
            let jet = operation().jet(places.map(|place| self.values[place]), self.values[out], self.varying);
            let mut total = [0.0; LANES];
            for i in (0..3).filter(|&i| self.varying[i] && jet.first[i] != 0.0) {
                add_scaled(&mut total, jet.first[i], &tangents[places[i]]);
            }
            tangents[out] = total;
        }
    }

    #[inline(always)]
    fn reverse<const L: usize>(
        &self,
        operation: impl Fn() -> Operation,
        adjoints: &mut [f64],
        tangents: &[[f64; L]],
        pulls: &mut [[f64; L]],
    ) {
        for (element, out) in self.out.range().enumerate() {
            let (adjoint, pull) = (adjoints[out], pulls[out]);
            // A value that nothing uses may be NaN, and must not spread.
            if adjoint == 0.0 && pull == [0.0; L] {
                continue;
            }
            let places = self.arguments.map(|slot| slot.place(element));
            let jet = operation().jet(places.map(|place| self.values[place]), self.values[out], self.varying);
            for i in (0..3).filter(|&i| self.varying[i]) {
                adjoints[places[i]] += adjoint * jet.first[i];
                let mut total = pulls[places[i]];
                add_scaled(&mut total, jet.first[i], &pull);
                for j in (0..3).filter(|&j| self.varying[j] && jet.second[i][j] != 0.0) {
                    add_scaled(&mut total, adjoint * jet.second[i][j], &tangents[places[j]]);
                }
                pulls[places[i]] = total;
            }
        }
    }
}

impl Tape {
    /// The gradient of the sum of the terms, each with its weight if there are any.
    pub fn gradient(&mut self, weights: Option<&[f64]>) -> Result<DVector<f64>> {
        let mut adjoints = std::mem::take(&mut self.workspace.adjoints);
        let nothing = vec![[0.0; 0]; self.values.len()];
        self.reverse(weights, &mut adjoints, &nothing, &mut nothing.clone())?;
        self.workspace.adjoints = adjoints;
        Ok(DVector::from_column_slice(&self.workspace.adjoints[..self.inputs]))
    }

    /// The gradient, and the Hessian's columns for these inputs. The others are left as zero.
    pub fn hessian(&mut self, weights: Option<&[f64]>, inputs: &[usize]) -> Result<(DVector<f64>, DMatrix<f64>)> {
        let mut hessian = DMatrix::zeros(self.inputs, self.inputs);
        if inputs.is_empty() {
            return Ok((self.gradient(weights)?, hessian));
        }
        let mut space = std::mem::take(&mut self.workspace);
        for block in inputs.chunks(LANES) {
            self.forward(block, &mut space.tangents)?;
            clear(&mut space.adjoint_tangents, self.values.len(), [0.0; LANES])?;
            self.reverse(weights, &mut space.adjoints, &space.tangents, &mut space.adjoint_tangents)?;
            for (lane, &column) in block.iter().enumerate() {
                inputs.iter().for_each(|&row| hessian[(row, column)] = space.adjoint_tangents[row][lane]);
            }
        }
        self.workspace = space;
        Ok((
            DVector::from_column_slice(&self.workspace.adjoints[..self.inputs]),
            (&hessian + hessian.transpose()) / 2.0,
        ))
    }

    /// Each term's gradient, as a row.
    pub fn jacobian(&mut self) -> Result<DMatrix<f64>> {
        limits::reserve::<f64>(self.terms().len().saturating_mul(self.inputs))?;
        let (mut jacobian, mut tangents) =
            (DMatrix::zeros(self.terms().len(), self.inputs), std::mem::take(&mut self.workspace.tangents));
        for block in (0..self.inputs).collect::<Vec<_>>().chunks(LANES) {
            self.forward(block, &mut tangents)?;
            for (lane, &column) in block.iter().enumerate() {
                jacobian
                    .column_mut(column)
                    .iter_mut()
                    .zip(&tangents[self.output.range()])
                    .for_each(|(slope, lanes)| *slope = lanes[lane]);
            }
        }
        self.workspace.tangents = tangents;
        Ok(jacobian)
    }

    fn forward(&self, block: &[usize], tangents: &mut Vec<[f64; LANES]>) -> Result<()> {
        // Constants stay at zero, and every other place is overwritten.
        if tangents.len() != self.values.len() {
            clear(tangents, self.values.len(), [0.0; LANES])?;
        }
        (0..self.inputs).for_each(|input| tangents[input] = from_fn(|lane| f64::from(block.get(lane) == Some(&input))));
        let tangents = &mut tangents[..];
        for (step, out) in &self.steps {
            limits::check()?;
            let out = *out;
            match *step {
                Step::AddProduct(places) => {
                    let [total, a, b] = places.map(|place| place as usize);
                    let mut lanes = tangents[total];
                    for (this, other) in [(a, b), (b, a)] {
                        if self.values[other] != 0.0 {
                            add_scaled(&mut lanes, self.values[other], &tangents[this]);
                        }
                    }
                    tangents[out.start as usize] = lanes;
                }
                Step::Each { operation, arguments, varying } => {
                    let each = Each { values: &self.values, arguments, varying, out };
                    for_operation!(operation, |operation| each.forward(operation, tangents));
                }
                Step::Sum(slot) => {
                    let mut total = [0.0; LANES];
                    tangents[slot.range()].iter().for_each(|lanes| add_scaled(&mut total, 1.0, lanes));
                    tangents[out.start as usize] = total;
                }
                Step::Peak { .. } => {}
                Step::Gather(list) => out
                    .range()
                    .zip(&self.sources[list.range()])
                    .for_each(|(out, &place)| tangents[out] = tangents[place as usize]),
                Step::Product(matrix, vector) => {
                    tangents[out.range()].fill([0.0; LANES]);
                    for (column, place) in self.matrices[matrix as usize].column_iter().zip(vector.range()) {
                        let lanes = tangents[place];
                        tangents[out.range()]
                            .iter_mut()
                            .zip(&column)
                            .for_each(|(total, &x)| add_scaled(total, x, &lanes));
                    }
                }
            }
        }
        Ok(())
    }

    fn reverse<const L: usize>(
        &self,
        weights: Option<&[f64]>,
        adjoints: &mut Vec<f64>,
        tangents: &[[f64; L]],
        pulls: &mut [[f64; L]],
    ) -> Result<()> {
        clear(adjoints, self.values.len(), 0.0)?;
        adjoints[self.output.range()]
            .iter_mut()
            .enumerate()
            .for_each(|(term, seed)| *seed = weights.map_or(1.0, |weights| weights[term]));
        let adjoints = &mut adjoints[..];
        for (step, out) in self.steps.iter().rev() {
            limits::check()?;
            let out = *out;
            let mut pass = |from: usize, to: usize, scale: f64| {
                let pull = pulls[from];
                adjoints[to] += scale * adjoints[from];
                add_scaled(&mut pulls[to], scale, &pull);
            };
            match *step {
                Step::AddProduct(places) => {
                    let [total, a, b] = places.map(|place| place as usize);
                    let (adjoint, pull) = (adjoints[out.start as usize], pulls[out.start as usize]);
                    if adjoint == 0.0 && pull == [0.0; L] {
                        continue;
                    }
                    adjoints[total] += adjoint;
                    add_scaled(&mut pulls[total], 1.0, &pull);
                    for (this, other) in [(a, b), (b, a)] {
                        adjoints[this] += adjoint * self.values[other];
                        let mut lanes = pulls[this];
                        add_scaled(&mut lanes, self.values[other], &pull);
                        add_scaled(&mut lanes, adjoint, &tangents[other]);
                        pulls[this] = lanes;
                    }
                }
                Step::Each { operation, arguments, varying } => {
                    let each = Each { values: &self.values, arguments, varying, out };
                    for_operation!(operation, |operation| each.reverse(operation, adjoints, tangents, pulls));
                }
                Step::Sum(slot) => slot.range().for_each(|place| pass(out.start as usize, place, 1.0)),
                Step::Peak { .. } => {}
                Step::Gather(list) => out
                    .range()
                    .zip(&self.sources[list.range()])
                    .for_each(|(out, &place)| pass(out, place as usize, 1.0)),
                Step::Product(matrix, vector) => {
                    for (column, place) in self.matrices[matrix as usize].column_iter().zip(vector.range()) {
                        out.range().zip(&column).for_each(|(out, &x)| pass(out, place, x));
                    }
                }
            }
        }
        Ok(())
    }
}
