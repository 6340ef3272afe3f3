//! Every Rust test that needs no public data, in one binary so that it links once.

mod alleles;
mod association;
mod command_line;
mod compiled;
mod data;
mod declarations;
mod derivatives;
mod distributions;
mod documents;
mod fitting;
mod genotype_files;
mod homework;
mod language;
mod layers;
mod lessons;
mod linkage_cases;
mod mistakes;
mod multipoint;
mod pedigrees;
mod peeling;
mod plots;
mod population;
mod reading;
mod segregation;
mod statistics;
mod support;
