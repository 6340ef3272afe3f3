//! The peak of a LOD curve over the recombination fraction, and the interval around it.

use std::f64::consts::LN_10;

use crate::base::Result;
use crate::numeric::distributions::Distribution;
use crate::numeric::scalar;

#[derive(Clone, Copy, Debug)]
pub struct LodPeak {
    pub theta: f64,
    pub lod: f64,
    /// From the lowest to the highest theta whose LOD is within 1 of the peak.
    pub support: [f64; 2],
}

/// No linkage lies on the boundary, so the statistic is half zero and half chi-square on one degree of freedom.
pub fn lod_p_value(lod: f64) -> f64 {
    0.5 * Distribution::chi_square(1.0).tail(2.0 * LN_10 * lod, true)
}

impl LodPeak {
    /// `curve` gives the LOD and something with the sign of its slope. Every rise and fall between `cells + 1` evenly
    /// spaced points is followed to its top.
    pub fn find(curve: &dyn Fn(f64) -> Result<(f64, f64)>, cells: usize) -> Result<Self> {
        // Just inside both ends, where the slope is neither infinite nor zero by symmetry.
        let place = |i: usize| (0.5 * i as f64 / cells as f64).clamp(1e-14, 0.5 - 1e-7);
        let grid = (0..=cells).map(|i| Ok((place(i), curve(place(i))?))).collect::<Result<Vec<_>>>()?;
        let mut tops = vec![0.0];
        for pair in grid.windows(2).filter(|pair| pair[0].1.1 > 0.0 && pair[1].1.1 <= 0.0) {
            tops.push(scalar::root(&mut |theta| Ok(curve(theta)?.1), pair[0].0, pair[1].0, 1e-15)?);
        }
        let (mut theta, mut lod) = (0.5, 0.0);
        let mut points: Vec<(f64, f64)> = grid[1..cells].iter().map(|&(theta, (lod, _))| (theta, lod)).collect();
        points.push((theta, lod));
        for top in tops {
            let height = curve(top)?.0;
            points.push((top, height));
            if height > lod + 1e-12 {
                (theta, lod) = (top, height);
            }
        }
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let inside = |point: &(f64, f64)| point.1 >= lod - 1.0;
        let edge = |inner: usize, outer: Option<&(f64, f64)>| match outer {
            None => Ok(points[inner].0),
            Some(outer) => {
                scalar::root(&mut |theta| Ok(curve(theta)?.0 - (lod - 1.0)), outer.0, points[inner].0, 1e-15)
            }
        };
        let (first, last) = (points.iter().position(inside).unwrap_or(0), points.iter().rposition(inside).unwrap_or(0));
        Ok(Self { theta, lod, support: [edge(first, points[..first].last())?, edge(last, points.get(last + 1))?] })
    }
}
