//! Files in, and tables or genetics types out.

pub mod linkage;
pub mod merlin;
pub mod pedigree;
pub mod plink;
pub mod table;
mod variants;
pub mod vcf;
