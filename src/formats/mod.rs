//! Files in, and tables or genetics types out.

pub mod pedigree;
pub mod table;
