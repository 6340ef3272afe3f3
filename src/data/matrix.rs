//! A matrix of numbers, whose rows and columns may have names.

use nalgebra::DMatrix;

use super::{Table, Vector};
use crate::base::{Result, limits};

#[derive(Clone, Debug)]
pub struct Matrix {
    pub values: DMatrix<f64>,
    pub row_names: Option<Vec<String>>,
    pub column_names: Option<Vec<String>>,
}

impl Matrix {
    pub fn from_fn(rows: usize, columns: usize, f: impl FnMut(usize, usize) -> f64) -> Result<Self> {
        limits::reserve::<f64>(rows.saturating_mul(columns))?;
        Ok(DMatrix::from_fn(rows, columns, f).into())
    }

    /// A square matrix with the same names on both sides.
    pub fn labelled(values: DMatrix<f64>, names: Vec<String>) -> Self {
        Self { values, row_names: Some(names.clone()), column_names: Some(names) }
    }

    pub fn from_rows(rows: &[impl AsRef<[f64]>]) -> Result<Self> {
        let width = rows.first().map_or(0, |row| row.as_ref().len());
        if let Some(odd) = rows.iter().position(|row| row.as_ref().len() != width) {
            bail!("row {odd} has {} values, but row 0 has {width}", rows[odd].as_ref().len());
        }
        Self::from_fn(rows.len(), width, |row, column| rows[row].as_ref()[column])
    }

    pub fn from_table(table: &Table) -> Result<Self> {
        let numbers =
            |(name, column): (&str, &Vector)| column.numbers().map_err(|e| e.within(format!("column `{name}`")));
        let columns = table.columns().map(numbers).collect::<Result<Vec<_>>>()?;
        let matrix = Self::from_fn(table.height(), table.width(), |row, column| columns[column][row])?;
        Ok(Self { column_names: Some(table.names().map(String::from).collect()), ..matrix })
    }

    pub fn shape(&self) -> (usize, usize) {
        self.values.shape()
    }

    /// A matrix of the same shape and names, from values in column order.
    pub fn with_values(&self, values: Vec<f64>) -> Self {
        let (rows, columns) = self.shape();
        let values = DMatrix::from_vec(rows, columns, values);
        Self { values, row_names: self.row_names.clone(), column_names: self.column_names.clone() }
    }

    pub fn row(&self, row: usize) -> Vector {
        self.values.row(row).iter().copied().collect()
    }

    pub fn column(&self, column: usize) -> Vector {
        self.values.column(column).iter().copied().collect()
    }

    pub fn take_rows(&self, rows: &[usize]) -> Self {
        Self {
            values: self.values.select_rows(rows),
            row_names: self.row_names.as_ref().map(|names| rows.iter().map(|&row| names[row].clone()).collect()),
            column_names: self.column_names.clone(),
        }
    }

    pub fn transposed(&self) -> Self {
        let (row_names, column_names) = (self.column_names.clone(), self.row_names.clone());
        Self { values: self.values.transpose(), row_names, column_names }
    }

    /// The names of the rows, or else their positions.
    pub fn row_labels(&self) -> Vec<String> {
        self.row_names.clone().unwrap_or_else(|| (0..self.values.nrows()).map(|row| row.to_string()).collect())
    }

    pub fn column_labels(&self) -> Vec<String> {
        self.column_names.clone().unwrap_or_else(|| (0..self.values.ncols()).map(|i| i.to_string()).collect())
    }

    /// The matrix as a table, after a column with the given name for the row labels.
    pub fn to_table(&self, row_header: Option<&str>) -> Result<Table> {
        let labels = row_header.map(|header| (header.to_owned(), Vector::texts(self.row_labels())));
        let columns = self.column_labels().into_iter().enumerate().map(|(i, name)| (name, self.column(i)));
        Table::new(labels.into_iter().chain(columns))
    }
}

impl From<DMatrix<f64>> for Matrix {
    fn from(values: DMatrix<f64>) -> Self {
        Self { values, row_names: None, column_names: None }
    }
}
