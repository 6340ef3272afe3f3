//! Large products and decompositions, on faer. Each runs on one thread, so its sums always have one order.

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::DenseSolveCore;
use faer::traits::ComplexField;
use faer::{Accum, MatMut, MatRef, Par, Side};
use nalgebra::DMatrix;

use crate::base::{Result, limits};

pub fn view(matrix: &DMatrix<f64>) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(matrix.as_slice(), matrix.nrows(), matrix.ncols())
}

pub fn owned(matrix: MatRef<f64>) -> DMatrix<f64> {
    DMatrix::from_fn(matrix.nrows(), matrix.ncols(), |row, column| matrix[(row, column)])
}

pub fn product(left: MatRef<f64>, right: MatRef<f64>) -> DMatrix<f64> {
    DMatrix::from_vec(left.nrows(), right.ncols(), flat_product(left, right))
}

/// In column order, and in either precision.
pub fn flat_product<T: ComplexField + From<f32>>(left: MatRef<T>, right: MatRef<T>) -> Vec<T> {
    let mut result = vec![T::from(0.0); left.nrows() * right.ncols()];
    let target = MatMut::from_column_major_slice_mut(&mut result, left.nrows(), right.ncols());
    matmul(target, Accum::Replace, left, right, T::from(1.0), Par::Seq);
    result
}

/// Of a symmetric matrix, of which the lower triangle is read. The largest value is first.
pub fn eigen(matrix: &DMatrix<f64>) -> Result<(Vec<f64>, DMatrix<f64>)> {
    let size = matrix.nrows();
    limits::reserve::<[f64; 5]>(size * size)?;
    let found = view(matrix).self_adjoint_eigen(Side::Lower).map_err(|_| error!("the eigenvalues did not converge"))?;
    let mut vectors = DMatrix::from_fn(size, size, |row, column| found.U()[(row, size - 1 - column)]);
    orient(&mut vectors);
    Ok(((0..size).rev().map(|index| found.S()[index]).collect(), vectors))
}

/// Gives each column the sign that makes its largest element positive.
pub fn orient(vectors: &mut DMatrix<f64>) {
    vectors.column_iter_mut().for_each(|mut column| column *= column[column.iamax()].signum());
}

/// `None` unless the matrix is positive definite by more than rounding.
pub fn inverse_if_definite(matrix: &DMatrix<f64>) -> Option<DMatrix<f64>> {
    let factor = view(matrix).llt(Side::Lower).ok()?;
    let is_clear = (0..matrix.nrows()).all(|i| factor.L()[(i, i)].powi(2) > 1e-7 * matrix[(i, i)]);
    is_clear.then(|| owned(factor.inverse().as_ref()))
}
