//! Rust notebooks: the library's values in the evcxr kernel, and `%%rust` cells in our own.

#[cfg(feature = "rust-cells")]
pub(super) mod cells;
mod inline;
