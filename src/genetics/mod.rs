//! The genetics, free of scripts and pictures.

pub mod alleles;
pub mod linkage;
pub mod pedigree;
pub mod peeling;
pub mod population;
pub mod segregation;
pub mod study;
