//! Files in, and tables or genetics types out.

pub mod linkage;
pub mod merlin;
pub mod pedigree;
pub mod table;
