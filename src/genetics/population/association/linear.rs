//! Least squares at each variant. The covariates' products are known for everyone, and those of the people whose call is
//! missing are taken out again, which is exact.

use nalgebra::DMatrix;

use super::sums::{Block, STRIP, Strip, Strips, add_scaled};
use super::{Design, Finding, Remark, Terms, Tester};
use crate::base::Result;
use crate::base::simd::vectorized;
use crate::genetics::population::Calls;
use crate::genetics::population::counts::Group;
use crate::genetics::population::row::{Row, members};
use crate::numeric::regression::basis_of;

/// A column is taken for a combination of others if less than this share of its sum of squares is its own.
const ALIASED: f64 = 1e-10;

pub struct Linear {
    calls: Calls,
    terms: Terms,
    everyone: Group,
    covariates: usize,
    /// An orthonormal basis of the covariates, then the response's residual scaled to length 1.
    columns: Strips,
    residual_length: f64,
}

/// The response with the covariates' part taken out.
pub fn residual(design: &Design, basis: &DMatrix<f64>) -> Result<nalgebra::DVector<f64>> {
    let mut residual = design.adjusted();
    (0..2).for_each(|_| residual -= basis * basis.tr_mul(&residual));
    if residual.norm() <= 1e-12 * design.adjusted().norm() {
        bail!("the covariates explain the trait exactly");
    }
    Ok(residual)
}

impl Linear {
    pub fn new(design: &Design) -> Result<Self> {
        let (basis, covariates) = (basis_of(&design.covariates), design.covariates.ncols());
        let (residual, mut columns) = (residual(design, &basis)?, basis.insert_column(covariates, 0.0));
        columns.set_column(covariates, &residual.normalize());
        let (calls, everyone) = (design.calls.clone(), Group::everyone(&design.calls));
        Ok(Self {
            calls,
            terms: Terms::new(design),
            everyone,
            covariates,
            columns: Strips::new(&columns),
            residual_length: residual.norm(),
        })
    }

    /// The columns' products among the called, a row of strips for each. The shorter list of people is summed.
    #[inline(always)]
    fn products(&self, row: &Row, missing: usize, people: &mut Vec<usize>, products: &mut [Strip]) {
        let (strips, takes_out) = (self.columns.len(), 2 * missing < self.calls.people());
        people.clear();
        if takes_out {
            row.missing().for_each(|person| people.push(person))
        } else {
            people.extend(members(row.called.iter().copied()))
        }
        for (i, products) in products.chunks_mut(strips).enumerate() {
            for (strip, product) in products.iter_mut().enumerate().skip(i / STRIP) {
                let (own, others, mut sum) = (self.columns.strip(i / STRIP), self.columns.strip(strip), [0.0; STRIP]);
                for &person in people.iter() {
                    sum = add_scaled(sum, own[person][i % STRIP], &others[person]);
                }
                *product = if takes_out { add_scaled([0.0; STRIP], -1.0, &sum) } else { sum };
            }
            products.as_flattened_mut()[i] += f64::from(takes_out);
        }
    }

    /// Takes the covariates out of the other columns, by elimination, and gives how many of them were independent.
    /// `sums` has each term's products with the columns, and `squares` those among the terms.
    #[inline(always)]
    fn eliminate(&self, products: &mut [Strip], sums: &mut [Strip], squares: &mut [[f64; 2]; 2]) -> usize {
        let (strips, mut rank) = (self.columns.len(), 0);
        for j in 0..self.covariates {
            let (own, later) = products[j * strips..].split_at_mut(strips);
            let pivot = own.as_flattened()[j];
            if pivot <= ALIASED {
                continue;
            }
            let (inverse, mut overlaps) = (pivot.recip(), [0.0; 2]);
            for (i, row) in (j + 1..).zip(later.chunks_mut(strips)) {
                subtract(row, inverse * own.as_flattened()[i], own);
            }
            for (overlap, row) in overlaps.iter_mut().zip(sums.chunks_mut(strips)) {
                *overlap = row.as_flattened()[j];
                subtract(row, inverse * *overlap, own);
            }
            *squares = [0, 1].map(|a| [0, 1].map(|b| squares[a][b] - inverse * overlaps[a] * overlaps[b]));
            rank += 1;
        }
        rank
    }
}

#[inline(always)]
fn subtract(row: &mut [Strip], factor: f64, other: &[Strip]) {
    for (strip, other) in row.iter_mut().zip(other) {
        *strip = add_scaled(*strip, -factor, other);
    }
}

impl Tester for Linear {
    fn test(&self, first: usize, rows: &[Row]) -> Result<Vec<Finding>> {
        let (block, strips, terms, last) = (Block::new(rows), self.columns.len(), self.terms.len(), self.covariates);
        let all_sums: Vec<Vec<Strip>> = (0..terms * strips)
            .map(|part| self.columns.sums(part % strips, &self.terms, part / strips, &block))
            .collect();
        let (mut products, mut people) = (vec![[0.0; STRIP]; (last + 1) * strips], Vec::new());
        let test = |(index, row): (usize, &Row)| {
            let counts = self.everyone.count(&self.calls, first + index, row);
            let (called, mut sums) =
                (counts.called() as usize, all_sums.iter().map(|sums| sums[index]).collect::<Vec<_>>());
            let raw = [0, 1].map(|a| {
                [0, 1].map(|b| {
                    self.terms.classes(&counts).map(|(count, values)| count * values[a] * values[b]).sum::<f64>()
                })
            });
            let mut squares = raw;
            let rank = vectorized(
                #[inline(always)]
                || {
                    self.products(row, self.calls.people() - called, &mut people, &mut products);
                    self.eliminate(&mut products, &mut sums, &mut squares)
                },
            );
            let [[xx, xz], [_, zz]] = squares;
            // With one term, a second of length 1 that meets nothing leaves the algebra the same.
            let zz = if terms == 1 { 1.0 } else { zz };
            let determinant = xx * zz - xz * xz;
            if called <= rank + terms {
                return Finding::blank(called, Remark::TooFew);
            } else if xx <= ALIASED * raw[0][0] || determinant <= ALIASED * xx * raw[1][1] {
                return Finding::blank(called, Remark::Constant);
            }
            let inverse = [[zz, -xz], [-xz, xx]].map(|row| row.map(|value| value / determinant));
            let overlaps =
                [0, 1].map(|term| sums.as_flattened().get(term * strips * STRIP + last).copied().unwrap_or(0.0));
            let beta = inverse.map(|row| row[0] * overlaps[0] + row[1] * overlaps[1]);
            let left = products[last * strips..].as_flattened()[last];
            if left <= ALIASED {
                return Finding::blank(called, Remark::TooFew);
            }
            let df = (called - rank - terms) as f64;
            let variance =
                (left - beta[0] * overlaps[0] - beta[1] * overlaps[1]).max(0.0) * self.residual_length.powi(2) / df;
            Finding::wald(
                called,
                &beta.map(|beta| beta * self.residual_length)[..terms],
                |a, b| variance * inverse[a][b],
                Some(df),
            )
        };
        Ok(rows.iter().enumerate().map(test).collect())
    }
}
