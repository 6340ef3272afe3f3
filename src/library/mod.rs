//! What scripts can call, by topic: thin declarations over the layers below.

mod alleles;
mod basics;
mod collections;
mod distributions;
pub mod help;
pub mod homework;
mod iteration;
mod linkage;
mod math;
mod matrices;
mod models;
mod pedigrees;
mod plots;
mod population;
mod random;
mod regression;
mod segregation;
mod statistics;
mod study;
mod summaries;
mod tables;
mod text;
mod vectors;

pub use collections::names;
pub use random::gather;

use crate::script::Topic;

pub const TOPICS: &[Topic] = &[
    Topic { name: "Basics", functions: &[basics::FUNCTIONS, help::FUNCTIONS] },
    Topic { name: "Mathematics", functions: &[math::ELEMENTARY, math::FUNCTIONS] },
    Topic { name: "Vectors", functions: &[vectors::FUNCTIONS] },
    Topic { name: "Summaries", functions: &[summaries::FUNCTIONS] },
    Topic { name: "Collections", functions: &[collections::FUNCTIONS] },
    Topic { name: "Text", functions: &[text::FUNCTIONS] },
    Topic { name: "Tables", functions: &[tables::FUNCTIONS, tables::files::FUNCTIONS] },
    Topic { name: "Matrices", functions: &[matrices::FUNCTIONS] },
    Topic { name: "Distributions", functions: distributions::FAMILIES },
    Topic { name: "Simulation", functions: &[random::FUNCTIONS] },
    Topic { name: "Plots", functions: &[plots::FUNCTIONS, plots::surfaces::FUNCTIONS, plots::compose::FUNCTIONS] },
    Topic {
        name: "Likelihoods",
        functions: &[
            models::declare::FUNCTIONS,
            models::fitting::FUNCTIONS,
            models::em::FUNCTIONS,
            models::intervals::FUNCTIONS,
            models::comparison::FUNCTIONS,
            models::pictures::FUNCTIONS,
            models::scalar::FUNCTIONS,
        ],
    },
    Topic {
        name: "Statistics",
        functions: &[regression::FUNCTIONS, statistics::FUNCTIONS, statistics::resampling::FUNCTIONS],
    },
    Topic { name: "Alleles", functions: &[alleles::FUNCTIONS, alleles::gene_counting::FUNCTIONS] },
    Topic { name: "Pedigrees", functions: &[pedigrees::build::FUNCTIONS, pedigrees::relatedness::FUNCTIONS] },
    Topic { name: "Segregation", functions: &[segregation::FUNCTIONS, segregation::families::FUNCTIONS] },
    Topic { name: "Markers", functions: &[study::files::FUNCTIONS, study::markers::FUNCTIONS] },
    Topic {
        name: "Linkage",
        functions: &[
            linkage::counts::FUNCTIONS,
            linkage::disease::FUNCTIONS,
            linkage::two_point::FUNCTIONS,
            linkage::multipoint::FUNCTIONS,
            linkage::sharing::FUNCTIONS,
            linkage::maps::FUNCTIONS,
            linkage::haplotypes::FUNCTIONS,
            linkage::simulation::FUNCTIONS,
        ],
    },
    Topic {
        name: "Genotypes",
        functions: &[population::files::FUNCTIONS, population::views::FUNCTIONS, population::simulation::FUNCTIONS],
    },
    Topic {
        name: "Quality",
        functions: &[population::checks::FUNCTIONS, population::relatives::FUNCTIONS, population::report::FUNCTIONS],
    },
    Topic {
        name: "Disequilibrium",
        functions: &[population::disequilibrium::FUNCTIONS, population::haplotypes::FUNCTIONS],
    },
    Topic { name: "Association", functions: &[population::association::FUNCTIONS, population::pictures::FUNCTIONS] },
    Topic { name: "Homework", functions: &[homework::author::FUNCTIONS, homework::student::FUNCTIONS] },
];
