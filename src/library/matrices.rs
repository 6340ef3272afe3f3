//! Matrices and linear algebra.

use std::rc::Rc;
use std::sync::Arc;

use faer::linalg::solvers::{DenseSolveCore, Solve};
use nalgebra::DMatrix;

use crate::base::{Result, limits};
use crate::data::{Matrix, Vector, summary};
use crate::display::Block;
use crate::numeric::dense;
use crate::numeric::distributions::Distribution;
use crate::script::value::{access, traced};
use crate::script::{Argument, Count, Function, Names, Numbers, Record, Rest, Value};

/// A decomposition cannot be interrupted, and at this size takes about a minute.
const LARGEST_DECOMPOSED: usize = 4000;

functions! {
    /// A matrix from an array of rows or a table; or from one number or a vector, given row by row, and its size. Its
    /// arithmetic is elementwise, and `m[i][j]` is an element.
    /// > matrix([[2, 1], [1, 3]], #{ column_names: ["a", "b"] })
    /// > matrix(1..=6, 2, 3)
    fn matrix(values: Value, rows: Option<Count>, columns: Option<Count>; row_names: Option<Names>, column_names: Option<Names>) {
        let mut matrix = if rows.or(columns).is_some() { filled(&Numbers::cast(&values)?, rows, columns)? } else { (*Rc::<Matrix>::cast(&values)?).clone() };
        let (height, width) = matrix.shape();
        for (slot, names, size) in [(&mut matrix.row_names, row_names, height), (&mut matrix.column_names, column_names, width)] {
            if let Some(Names(names)) = names {
                super::summaries::check_paired(names.len(), size)?;
                *slot = Some(names);
            }
        }
        matrix
    }

    /// The identity matrix.
    /// > identity(3)
    fn identity(size: Count) { Matrix::from_fn(size.0, size.0, |i, j| f64::from(i == j))? }

    /// The diagonal of a matrix, or the matrix with this diagonal.
    /// > diag([1, 2, 3])
    fn diag(x: Value) {
        match Rc::<Matrix>::cast(&x) {
            Ok(matrix) => Value::from((0..matrix.shape().0.min(matrix.shape().1)).map(|i| matrix.values[(i, i)]).collect::<Vec<_>>()),
            Err(_) if !x.is_sequence() => bail!("expected a vector or a matrix"; "the identity matrix is `identity(n)`"),
            Err(_) => Numbers::cast(&x).and_then(|x| Matrix::from_fn(x.len(), x.len(), |i, j| if i == j { x[i] } else { 0.0 }))?.into(),
        }
    }

    /// Vectors and matrices side by side. A single number fills its column.
    /// > cbind(1, [0, 1, 2])
    fn cbind(parts: Rest) { side_by_side(&parts.0)? }

    /// One column of a matrix, by position or name.
    /// > column([[1, 2], [3, 4]], 1)
    fn column(m: Rc<Matrix>, which: Value) {
        if which.is_sequence() {
            return access::index(&m.transposed().into(), &which);
        }
        m.column(access::named_position(&which, m.column_names.as_ref(), m.shape().1)?)
    }

    /// Rows as columns.
    /// > transpose([[1, 2], [3, 4]])
    #[returns_copy]
    fn transpose(m: Rc<Matrix>) { m.transposed() }

    /// The matrix product. A vector is a row on the left and a column on the right, and then the result is a vector.
    /// > matmul([[2, 1], [1, 3]], [1, -1])
    fn matmul(a: Value, b: Value) { product(&a, &b)? }

    /// The product of each element of `x` with each of `y`, or `f` of each pair.
    /// > outer([0.3, 0.7], [0.3, 0.7])
    fn outer(x: Numbers, y: Numbers, f: Option<Function>) using runtime {
        let mut matrix = Matrix::from_fn(x.len(), y.len(), |i, j| x[i] * y[j])?;
        for (cell, (i, j)) in matrix.values.iter_mut().zip((0..y.len()).flat_map(|j| (0..x.len()).map(move |i| (i, j)))) {
            *cell = f.as_ref().map_or(Ok(*cell), |f| f64::cast(&runtime.call(f, &[x[i].into(), y[j].into()])?))?;
        }
        matrix
    }

    /// The total of each row.
    /// > row_sums([[1, 2], [3, 4]])
    fn row_sums(m: Rc<Matrix>) { by_column(&m.values.transpose(), summary::sum) }

    /// The total of each column.
    /// > col_sums([[1, 2], [3, 4]])
    fn col_sums(m: Rc<Matrix>) { by_column(&m.values, summary::sum) }

    /// The mean of each row.
    /// > row_means([[1, 2], [3, 4]])
    fn row_means(m: Rc<Matrix>) { by_column(&m.values.transpose(), summary::mean) }

    /// The mean of each column.
    /// > col_means([[1, 2], [3, 4]])
    fn col_means(m: Rc<Matrix>) { by_column(&m.values, summary::mean) }

    /// The `x` for which `matmul(a, x)` is `b`, or without `b` the inverse of `a`. A matrix that is singular, or too
    /// nearly so for any digit to be right, is an error.
    /// > solve([[2, 1], [1, 3]], [3, 4])
    fn solve(a: Rc<Matrix>, b: Option<Value>) { solve(&a, b.as_ref())? }

    /// The inverse of a square matrix.
    /// > inverse([[2, 1], [1, 3]])
    fn inverse(m: Rc<Matrix>) { solve(&m, None)? }

    /// The determinant, or the log of its absolute value.
    /// > det([[2, 1], [1, 3]])
    fn det(m: Rc<Matrix>; log: bool = false) {
        let factors = square(&m)?.lu();
        if log { factors.u().diagonal().iter().map(|pivot| pivot.abs().ln()).sum() } else { factors.determinant() }
    }

    /// The lower triangle `L` for which `matmul(L, transpose(L))` is `m`, as in NumPy. R's `chol` is its transpose.
    /// > cholesky([[4, 2], [2, 3]])
    fn cholesky(m: Rc<Matrix>) {
        let factor = symmetric(&m)?.cholesky().ok_or_else(|| error!("the matrix is not positive definite"))?;
        m.with_values(factor.unpack().as_slice().to_vec())
    }

    /// The eigenvalues of a symmetric matrix, largest first, and its unit eigenvectors as columns. Each has its largest
    /// element positive. Properties: `values`, `vectors`.
    /// > eigen([[2, 1], [1, 2]]).values
    fn eigen(m: Rc<Matrix>) {
        let (values, vectors) = eigen(&m)?;
        let vectors = Matrix { row_names: m.row_names.clone(), ..plain(vectors) };
        Record::new("eigen decomposition", "Eigenvalues and eigenvectors")
            .show(Block::fields([("values", Value::from(values.clone()).sketch())]))
            .show(Block::Table(vectors.to_table(Some(" "))?))
            .field("values", values)
            .field("vectors", vectors)
    }

    /// A matrix with a row for each of `count` draws from a multivariate normal distribution.
    /// > rmvnorm(3, [0, 0], [[1, 0.5], [0.5, 1]])
    fn rmvnorm(count: Count, mean: Numbers, covariance: Rc<Matrix>) using runtime {
        let (root, size) = (square_root(&covariance)?.transpose(), covariance.shape().0);
        if mean.len() != 1 {
            super::summaries::check_paired(mean.len(), size)?;
        }
        let mut noise = Matrix::from_fn(size, count.0, |_, _| 0.0)?.values;
        Distribution::STANDARD_NORMAL.draw(&mut runtime.stream(), noise.as_mut_slice())?;
        // Summed in a fixed order, so that the draws do not depend on the processor.
        let draw = |i: usize, j: usize| (0..size).fold(mean[j % mean.len()], |total, k| total + root[(k, j)] * noise[(k, i)]);
        Matrix { column_names: covariance.column_names.clone(), ..Matrix::from_fn(count.0, size, draw)? }
    }
}

fn plain(values: DMatrix<f64>) -> Matrix {
    Matrix { values, row_names: None, column_names: None }
}

fn by_column(values: &DMatrix<f64>, f: fn(&[f64]) -> f64) -> Vector {
    values.column_iter().map(|column| f(column.as_slice())).collect()
}

fn filled(values: &[f64], rows: Option<Count>, columns: Option<Count>) -> Result<Matrix> {
    let other = |size: Option<Count>| values.len() / size.map_or(1, |size| size.0.max(1));
    let (height, width) =
        (rows.map_or(other(columns), |rows| rows.0), columns.map_or(other(rows), |columns| columns.0));
    if values.len() != 1 && Some(values.len()) != height.checked_mul(width) {
        bail!("{} values do not fill a {height} by {width} matrix", values.len());
    }
    Matrix::from_fn(height, width, |i, j| values[(i * width + j) % values.len()])
}

/// A matrix as it is, and a vector as one column.
fn as_matrix(value: &Value) -> Result<(Rc<Matrix>, bool)> {
    let is_matrix = matches!(value, Value::Matrix(_) | Value::Table(_))
        || matches!(value, Value::Array(rows) if rows.first().is_some_and(Value::is_sequence));
    if is_matrix {
        Ok((Rc::<Matrix>::cast(value)?, true))
    } else {
        Ok((filled(&Numbers::cast(value)?, None, Some(Count(1)))?.into(), false))
    }
}

fn side_by_side(parts: &[Value]) -> Result<Matrix> {
    let matrices = parts.iter().map(|part| Ok(as_matrix(part)?.0)).collect::<Result<Vec<_>>>()?;
    let height = matrices.iter().map(|matrix| matrix.shape().0).find(|&height| height != 1).unwrap_or(1);
    matrices
        .iter()
        .filter(|matrix| matrix.shape() != (1, 1))
        .try_for_each(|matrix| super::summaries::check_paired(matrix.shape().0, height))?;
    let columns: Vec<_> = matrices.iter().flat_map(|matrix| matrix.values.column_iter()).collect();
    Matrix::from_fn(height, columns.len(), |i, j| columns[j][i % columns[j].len()])
}

fn product(a: &Value, b: &Value) -> Result<Value> {
    let mismatch = |left: usize, right: usize| error!("the left side has {left} columns and the right has {right} rows"; "one may need `transpose`");
    if traced::is_in(a) != traced::is_in(b)
        && let (matrix, true) = as_matrix(if traced::is_in(a) { b } else { a })?
    {
        let (values, vector) = if traced::is_in(a) {
            (matrix.values.transpose(), traced::lift(a)?)
        } else {
            (matrix.values.clone(), traced::lift(b)?)
        };
        if values.ncols() != vector.length() {
            return Err(mismatch(values.ncols(), vector.length()));
        }
        return Ok(traced::vector(vector.transformed(Arc::new(values))));
    }
    let ((left, left_is_matrix), (right, right_is_matrix)) = (as_matrix(a)?, as_matrix(b)?);
    let left = if left_is_matrix { left } else { left.transposed().into() };
    if left.shape().1 != right.shape().0 {
        return Err(mismatch(left.shape().1, right.shape().0));
    }
    let mut values = Matrix::from_fn(left.shape().0, right.shape().1, |_, _| 0.0)?.values;
    for start in (0..values.ncols()).step_by(256) {
        limits::check()?;
        let width = 256.min(values.ncols() - start);
        left.values.mul_to(&right.values.columns(start, width), &mut values.columns_mut(start, width));
    }
    Ok(match (left_is_matrix, right_is_matrix) {
        (true, true) => {
            Matrix { values, row_names: left.row_names.clone(), column_names: right.column_names.clone() }.into()
        }
        (false, false) => values[0].into(),
        _ => values.as_slice().to_vec().into(),
    })
}

fn square(m: &Matrix) -> Result<DMatrix<f64>> {
    let (rows, columns) = m.shape();
    if rows != columns || !(1..=LARGEST_DECOMPOSED).contains(&rows) {
        bail!("the matrix is {rows} by {columns}, and must be square, with 1 to {LARGEST_DECOMPOSED} rows");
    } else if !m.values.iter().all(|x| x.is_finite()) {
        bail!("the matrix has a missing or infinite element");
    }
    Ok(m.values.clone())
}

fn symmetric(m: &Matrix) -> Result<DMatrix<f64>> {
    let values = square(m)?;
    if (&values - values.transpose()).amax() > 1e-9 * values.amax() {
        bail!("the matrix is not symmetric");
    }
    Ok(values)
}

fn solve(a: &Matrix, b: Option<&Value>) -> Result<Value> {
    let (values, singular) = (
        square(a)?,
        || error!("the matrix is singular, or too nearly so"; "look for rows or columns that depend on the others"),
    );
    // Pivoting needs rows of one size, and powers of 2 round nothing.
    let sizes: Vec<f64> =
        values.row_iter().map(|row| row.amax().max(f64::MIN_POSITIVE).log2().floor().exp2()).collect();
    let levelled = |matrix: &DMatrix<f64>| matrix.map_with_location(|row, _, x| x / sizes[row]);
    let factors = dense::view(&levelled(&values)).partial_piv_lu();
    let inverse = dense::owned(factors.inverse().as_ref()).map_with_location(|_, column, x| x / sizes[column]);
    if !inverse.iter().all(|x| x.is_finite()) {
        return Err(singular());
    }
    // Skeel's condition number, which a change of units in the rows does not alter; and the same for the columns.
    let condition = |a: DMatrix<f64>, inverse: DMatrix<f64>| (inverse.abs() * a.abs().column_sum()).max();
    if condition(values.transpose(), inverse.transpose()).min(condition(values.clone(), inverse.clone())) * f64::EPSILON
        > 0.01
    {
        return Err(singular());
    }
    let Some((right, is_matrix)) = b.map(as_matrix).transpose()? else {
        return Ok(
            Matrix { values: inverse, row_names: a.column_names.clone(), column_names: a.row_names.clone() }.into()
        );
    };
    super::summaries::check_paired(a.shape().0, right.shape().0)?;
    let solved = |right: &DMatrix<f64>| dense::owned(factors.solve(dense::view(&levelled(right))).as_ref());
    // One step of refinement takes out most of the rounding, so that 49 x = 49 gives exactly 1.
    let rough = solved(&right.values);
    let solution = solved(&(&right.values - values * &rough))
        .zip_map(&rough, |change, x| if change.is_finite() { x + change } else { x });
    Ok(if is_matrix { plain(solution).into() } else { solution.as_slice().to_vec().into() })
}

fn eigen(m: &Matrix) -> Result<(Vec<f64>, DMatrix<f64>)> {
    dense::eigen(&symmetric(m)?)
}

/// A matrix whose product with its transpose is `m`, which may be singular.
fn square_root(m: &Matrix) -> Result<DMatrix<f64>> {
    if let Some(factor) = symmetric(m)?.cholesky() {
        return Ok(factor.unpack());
    }
    let (values, vectors) = eigen(m)?;
    if values[values.len() - 1] < -1e-9 * values[0].abs() {
        bail!("this is not a covariance matrix, since it has a negative eigenvalue");
    }
    Ok(DMatrix::from_fn(values.len(), values.len(), |i, j| vectors[(i, j)] * values[j].max(0.0).sqrt()))
}
