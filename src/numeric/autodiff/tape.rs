//! A recorded computation. Every number that it touches has a place in one array, with the inputs first.

use std::sync::Arc;

use foldhash::HashMap;
use nalgebra::{DMatrix, DVectorView, DVectorViewMut};

use super::Operation;
use super::sweeps::Workspace;
use crate::base::{Result, limits};
use crate::data::summary;

/// Consecutive places.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Slot {
    pub(super) start: u32,
    pub(super) length: u32,
}

impl Slot {
    pub(super) fn new(start: usize, length: usize) -> Self {
        Self { start: start.try_into().expect("the memory budget ends a tape first"), length: length as u32 }
    }

    pub(super) fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }

    /// One value goes with every element.
    #[inline(always)]
    pub(super) fn place(self, element: usize) -> usize {
        self.start as usize + if self.length > 1 { element } else { 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Each {
        operation: Operation,
        arguments: [Slot; 3],
        varying: [bool; 3],
    },
    /// The first place plus the product of the other two. Long scalar computations are nearly all of this.
    AddProduct([u32; 3]),
    Sum(Slot),
    /// The largest value, or `otherwise` (0 or 1) if that is no use as a scale. It has no derivative.
    Peak {
        of: Slot,
        otherwise: u8,
    },
    /// Copies from the places in this stretch of `Tape::sources`.
    Gather(Slot),
    /// One of `Tape::matrices` times a vector.
    Product(u32, Slot),
}

#[derive(Default)]
pub struct Tape {
    pub(super) inputs: usize,
    pub(super) values: Vec<f64>,
    pub(super) steps: Vec<(Step, Slot)>,
    pub(super) sources: Vec<u32>,
    pub(super) matrices: Vec<Arc<DMatrix<f64>>>,
    /// Comparisons, with the outcomes on which the recording took its course.
    pub(super) guards: Vec<(u32, f64)>,
    pub(super) output: Slot,
    pub(super) workspace: Workspace,
}

/// Runs `$body` with the commonest operations as constants, so that its loop is compiled for each alone.
macro_rules! for_operation {
    ($operation:expr, |$constant:ident| $body:expr) => {{
        use $crate::numeric::arithmetic::{Arithmetic::*, Elementary::*};
        use $crate::numeric::autodiff::Operation::{Binary, Law, Unary};
        use $crate::numeric::distributions::{Aspect::Density, Family::Normal};
        for_operation!(@ $operation, $constant, $body, [Binary(Add)] [Binary(Subtract)] [Binary(Multiply)] [Binary(Divide)] [Unary(Ln)] [Unary(Exp)]
            [Law(Normal, Density { log: false })] [Law(Normal, Density { log: true })])
    }};
    (@ $operation:expr, $constant:ident, $body:expr, $([$($case:tt)+])+) => {
        match $operation {
            $($($case)+ => {
                let $constant = || $($case)+;
                $body
            })+
            other => {
                let $constant = || other;
                $body
            }
        }
    };
}
pub(super) use for_operation;

impl Tape {
    pub fn terms(&self) -> &[f64] {
        &self.values[self.output.range()]
    }

    /// Recomputes everything at new inputs. False if the computation would have taken another course there.
    pub fn replay(&mut self, inputs: &[f64]) -> Result<bool> {
        if self.values[..self.inputs] != *inputs {
            self.values[..self.inputs].copy_from_slice(inputs);
            for index in 0..self.steps.len() {
                if let Err(interrupt) = limits::check() {
                    self.values[..self.inputs].fill(f64::NAN);
                    return Err(interrupt);
                }
                self.compute(index);
            }
        }
        Ok(self.guards.iter().all(|&(place, outcome)| self.values[place as usize].to_bits() == outcome.to_bits()))
    }

    /// An argument outside its domain gives NaN.
    #[inline(always)]
    pub(super) fn compute(&mut self, index: usize) {
        if let (Step::AddProduct(places), out) = &self.steps[index] {
            let [total, a, b] = places.map(|place| self.values[place as usize]);
            self.values[out.start as usize] = total + a * b;
        } else {
            self.compute_vector(index);
        }
    }

    fn compute_vector(&mut self, index: usize) {
        let (step, out) = self.steps[index];
        let (known, rest) = self.values.split_at_mut(out.start as usize);
        let out = &mut rest[..out.length as usize];
        match step {
            Step::Each { operation, arguments, .. } => for_operation!(operation, |operation| {
                for (i, y) in out.iter_mut().enumerate() {
                    *y = operation().apply(arguments.map(|slot| known[slot.place(i)])).unwrap_or(f64::NAN);
                }
            }),
            Step::AddProduct(_) => unreachable!("`compute` does these"),
            Step::Sum(slot) => out[0] = summary::sum(&known[slot.range()]),
            Step::Peak { of, otherwise } => {
                let peak = known[of.range()].iter().copied().fold(f64::NEG_INFINITY, f64::max);
                out[0] = if peak.is_normal() { peak } else { otherwise.into() };
            }
            Step::Gather(list) => {
                out.iter_mut().zip(&self.sources[list.range()]).for_each(|(y, &place)| *y = known[place as usize])
            }
            Step::Product(matrix, vector) => {
                let (matrix, vector) = (&*self.matrices[matrix as usize], &known[vector.range()]);
                matrix.mul_to(
                    &DVectorView::from_slice(vector, vector.len()),
                    &mut DVectorViewMut::from_slice(out, matrix.nrows()),
                );
            }
        }
    }

    /// A tape of only these terms, in time that grows with them alone. `None` if the course can change.
    pub fn restricted(&self, terms: &[usize]) -> Option<Self> {
        if !self.guards.is_empty() {
            return None;
        }
        // Each place that the terms rest on, with the step that fills it, if any.
        let (mut needed, mut pending) = (
            HashMap::<usize, Option<usize>>::default(),
            terms.iter().map(|&term| self.output.place(term)).collect::<Vec<_>>(),
        );
        while let Some(place) = pending.pop() {
            needed.entry(place).or_insert_with(|| {
                let index = self.steps.partition_point(|step| step.1.start as usize <= place).checked_sub(1)?;
                let (step, out) = self.steps[index];
                let element = Some(place - out.start as usize).filter(|&element| element < out.length as usize)?;
                pending.extend(self.operands(step, element));
                Some(index)
            });
        }
        let mut order: Vec<_> = needed.into_iter().filter(|entry| entry.0 >= self.inputs).collect();
        order.sort_unstable();
        let mut small = Self { inputs: self.inputs, values: vec![f64::NAN; self.inputs], ..Self::default() };
        let mut moved: HashMap<usize, u32> = (0..self.inputs).zip(0..).collect();
        for (place, index) in order {
            if let Some((step, out)) = index.map(|index| self.steps[index]) {
                let element = place - out.start as usize;
                let operands: Vec<u32> = self.operands(step, element).iter().map(|place| moved[place]).collect();
                let step = match step {
                    Step::Each { operation, varying, .. } => Step::Each {
                        operation,
                        varying,
                        arguments: [0, 1, 2].map(|i| Slot { start: operands[i], length: 1 }),
                    },
                    Step::Gather(_) => {
                        moved.insert(place, operands[0]);
                        continue;
                    }
                    Step::AddProduct(_) => Step::AddProduct([0, 1, 2].map(|i| operands[i])),
                    Step::Sum(_) => Step::Sum(small.gather(&operands)),
                    Step::Peak { otherwise, .. } => Step::Peak { of: small.gather(&operands), otherwise },
                    Step::Product(matrix, _) => {
                        small.matrices.push(self.matrices[matrix as usize].rows(element, 1).into_owned().into());
                        Step::Product(small.matrices.len() as u32 - 1, small.gather(&operands))
                    }
                };
                small.steps.push((step, Slot::new(small.values.len(), 1)));
            }
            moved.insert(place, small.values.len() as u32);
            small.values.push(self.values[place]);
        }
        small.output = small.gather(&terms.iter().map(|&term| moved[&self.output.place(term)]).collect::<Vec<_>>());
        Some(small)
    }

    fn operands(&self, step: Step, element: usize) -> Vec<usize> {
        match step {
            Step::Each { arguments, .. } => arguments.map(|slot| slot.place(element)).into(),
            Step::AddProduct(places) => places.map(|place| place as usize).into(),
            Step::Gather(list) => vec![self.sources[list.start as usize + element] as usize],
            Step::Sum(slot) | Step::Peak { of: slot, .. } | Step::Product(_, slot) => slot.range().collect(),
        }
    }

    /// Adds a step and computes it.
    pub(super) fn push(&mut self, step: Step, length: usize) -> Slot {
        let out = Slot::new(self.values.len(), length);
        self.values.resize(out.range().end, 0.0);
        self.steps.push((step, out));
        self.compute(self.steps.len() - 1);
        out
    }

    pub(super) fn gather(&mut self, places: &[u32]) -> Slot {
        if !places.is_empty() && places.windows(2).all(|pair| pair[1] == pair[0] + 1) {
            return Slot::new(places[0] as usize, places.len());
        }
        let list = Slot::new(self.sources.len(), places.len());
        self.sources.extend(places);
        self.push(Step::Gather(list), places.len())
    }
}
