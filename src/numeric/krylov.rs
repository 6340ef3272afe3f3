//! The largest eigenpairs of a symmetric operator, by block Lanczos with full orthogonalisation and thick restarts.

use faer::MatRef;
use nalgebra::DMatrix;
use rand::RngExt;

use super::{dense, random};
use crate::base::{Result, limits};

/// The operator is applied to this many vectors at once.
pub const WIDTH: usize = 8;
/// Each pair's residual ends below this share of its eigenvalue.
const TOLERANCE: f64 = 1e-5;
const MOST_STEPS: usize = 5000;

/// The most vectors that are held while `count` pairs are found. The operator must be larger than this.
pub fn basis_size(count: usize) -> usize {
    (4 * count + 200).next_multiple_of(WIDTH)
}

struct Basis {
    size: usize,
    values: Vec<f64>,
    stream: random::Stream,
}

impl Basis {
    fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.values, self.size, self.values.len() / self.size)
    }

    /// Takes the basis's part out of `block`, and gives that part's coordinates.
    fn remove_from(&self, block: &mut DMatrix<f64>) -> DMatrix<f64> {
        let mut once = || {
            let overlap = dense::product(self.view().transpose(), dense::view(block));
            *block -= dense::product(self.view(), dense::view(&overlap));
            overlap
        };
        once() + once()
    }

    /// Makes the columns orthonormal. One that is no longer than `noise` is drawn again, which keeps the search going
    /// when the operator's rank is low.
    fn complete(&mut self, block: &mut DMatrix<f64>, noise: f64) {
        for j in 0..WIDTH {
            let mut column = block.columns(j, 1).into_owned();
            for attempt in 0..2 {
                for earlier in (0..j).chain(0..j) {
                    column -= block.column(earlier) * block.column(earlier).dot(&column);
                }
                if attempt == 1 || column.norm() > noise {
                    break;
                }
                column.apply(|value| *value = self.stream.random::<f64>() - 0.5);
                self.remove_from(&mut column);
            }
            block.set_column(j, &column.column(0).normalize());
        }
    }
}

/// The largest `count` eigenvalues, and their vectors.
pub fn largest(
    size: usize,
    count: usize,
    apply: &dyn Fn(&DMatrix<f64>) -> Result<DMatrix<f64>>,
) -> Result<(Vec<f64>, DMatrix<f64>)> {
    let most = basis_size(count);
    limits::reserve::<[f64; 2]>(size * most)?;
    let mut basis = Basis { size, values: Vec::with_capacity(size * most), stream: random::seeded(1) };
    let (mut block, mut projected, mut noise) = (DMatrix::zeros(size, WIDTH), DMatrix::zeros(most, most), 0f64);
    basis.complete(&mut block, noise);
    for step in 1..MOST_STEPS {
        limits::check()?;
        basis.values.extend(block.as_slice());
        let held = basis.view().ncols();
        block = apply(&block)?;
        noise = noise.max(1e-9 * block.norm());
        projected.view_mut((held - WIDTH, 0), (WIDTH, held)).tr_copy_from(&basis.remove_from(&mut block));
        let residuals = block.tr_mul(&block);
        basis.complete(&mut block, noise);
        if held < most && (held < count + WIDTH || step % 3 != 0) {
            continue;
        }
        let (values, vectors) = dense::eigen(&projected.view((0, 0), (held, held)).into_owned())?;
        let is_settled = |pair: usize| {
            let tail = vectors.view((held - WIDTH, pair), (WIDTH, 1));
            tail.dot(&(&residuals * tail)) <= (TOLERANCE * values[pair]).max(1e-7 * values[0]).powi(2)
        };
        let ritz = |kept: usize| dense::product(basis.view(), dense::view(&vectors).subcols(0, kept));
        if (0..count).all(is_settled) {
            let mut found = ritz(count);
            dense::orient(&mut found);
            return Ok((values[..count].to_vec(), found));
        } else if held == most {
            let kept = ritz((most / 3).next_multiple_of(WIDTH));
            basis.values.clear();
            basis.values.extend(kept.as_slice());
            projected.fill(0.0);
            projected.set_partial_diagonal(values[..kept.ncols()].iter().copied());
        }
    }
    bail!("the eigenvectors had not converged after {MOST_STEPS} steps"; "ask for fewer components")
}
