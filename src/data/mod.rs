//! Vectors, tables and matrices. Copies share their storage until one of them is changed.

mod matrix;
pub mod number;
pub mod summary;
mod table;
mod vector;

pub use matrix::Matrix;
pub use number::{NA, is_na};
pub use table::{Join, Table};
pub use vector::{Cell, Key, Label, Vector};
