//! Haplotypes against a trait: the score test of Schaid and others (2002), and each person's expected copies.

use nalgebra::{DMatrix, DVector};

use super::{Estimate, Phases};
use crate::base::Result;
use crate::numeric::dense;
use crate::numeric::regression::{Link, Outcome, Problem};

/// The mean of the copies of some haplotypes given one class's genotypes, and the mean of their products.
pub struct Copies {
    pub mean: DVector<f64>,
    /// Row, column and a part of that cell.
    products: Vec<(usize, usize, f64)>,
}

pub struct ScoreTest {
    pub z: Vec<f64>,
    pub statistic: f64,
    pub df: usize,
}

impl Estimate {
    /// For each class. Haplotypes count toward the column that `columns` gives them, if any. A haploid person's one
    /// counts twice.
    pub fn copies(&self, columns: &[Option<usize>], width: usize) -> Vec<Copies> {
        let padded = self.phases.padded(self.frequencies());
        let class = |(_, pairs): (f64, &[[u32; 2]])| {
            let (total, mut copies) =
                (Phases::chance(pairs, &padded), Copies { mean: DVector::zeros(width), products: Vec::new() });
            for &[a, b] in pairs {
                let (share, held) = (
                    Phases::chance(&[[a, b]], &padded) / total,
                    [if a == super::SINGLE { b } else { a }, b].map(|haplotype| columns[haplotype as usize - 1]),
                );
                for &i in held.iter().flatten() {
                    copies.mean[i] += share;
                    copies.products.extend(held.iter().flatten().map(|&j| (i, j, share)));
                }
            }
            copies
        };
        self.phases.classes().map(class).collect()
    }
}

/// `null` has the covariates alone, and a row for each of `people`. The variance allows for the unknown phase.
pub fn score_test(null: &Problem, people: &[&Copies]) -> Result<ScoreTest> {
    let Outcome::Solved(fit) = null.solve()? else { bail!("the covariates are dependent among these people") };
    if fit.diverging.contains(&true) {
        bail!("the covariates alone separate the cases from the controls"; "drop the one that does");
    }
    let (width, is_linear) = (people[0].mean.len(), null.link == Link::Identity);
    let dispersion = if is_linear { fit.deviance / (people.len() - null.design.ncols()) as f64 } else { 1.0 };
    let (mut score, mut variance, mut overlap) =
        (DVector::zeros(width), DMatrix::zeros(width, width), DMatrix::zeros(width, null.design.ncols()));
    for (row, copies) in people.iter().enumerate() {
        let mean = null.link.mean(fit.predictor[row]);
        let (residual, weight) = (
            (null.response[row] - mean) / dispersion,
            if is_linear { dispersion.recip() } else { mean * (1.0 - mean) },
        );
        score.axpy(residual, &copies.mean, 1.0);
        variance.ger(residual * residual, &copies.mean, &copies.mean, 1.0);
        copies.products.iter().for_each(|&(i, j, share)| variance[(i, j)] += (weight - residual * residual) * share);
        overlap.ger(weight, &copies.mean, &null.design.row(row).transpose(), 1.0);
    }
    variance -= &overlap * &fit.covariance * overlap.transpose();
    let (values, vectors) = dense::eigen(&variance)?;
    let (df, along) = (values.iter().take_while(|&&value| value > 1e-7 * values[0]).count(), vectors.tr_mul(&score));
    Ok(ScoreTest {
        z: (0..width).map(|i| score[i] / variance[(i, i)].sqrt()).collect(),
        statistic: (0..df).map(|i| along[i].powi(2) / values[i]).sum(),
        df,
    })
}
