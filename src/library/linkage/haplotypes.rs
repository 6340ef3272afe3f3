//! The likeliest haplotypes, as a table and on the pedigree.

use std::sync::Arc;

use super::scan::Genome;
use crate::base::{Result, limits};
use crate::data::{Label, Table, Vector};
use crate::display::pedigree::{self, Annotations, Band};
use crate::display::{Block, Figure};
use crate::genetics::linkage::multipoint::haplotypes::{Gene, Haplotypes};
use crate::genetics::study::Study;
use crate::library::pedigrees::Families;
use crate::library::study::{StudyValue, family_names, marker_names};
use crate::script::{Argument, Probability, Record};

functions! {
    /// The likeliest phase of everyone's alleles. `table` has a row for each person, marker and `parent`, with the `allele`
    /// (NA where the data leave it open), the `founder` it came from, and whether a `crossover` came just before it.
    /// Where several paths are as likely, this is one of them. The plot colours each founder's two chromosomes.
    /// > let family = annotate(nuclear(3), #{ a: ["1/2", "3/4", "1/3", "1/4", "2/3"], b: ["1/2", "3/4", "1/3", "2/4", "2/3"] });
    /// > plot(haplotypes(study(family, #{ marker: ["a", "b"], chromosome: 1, position: [0, 10] })))
    fn haplotypes(study: Arc<Study>) using runtime {
        limits::reserve::<[f64; 40]>(study.families.iter().map(|family| family.genotypes.len()).sum())?;
        let genome = Genome::at_markers(study, Probability(0.0))?;
        let each = genome.run(runtime, |scan| scan.haplotypes())?;
        let table = table(&genome, &each)?;
        Record::new("haplotypes", "Likeliest haplotypes").field("table", table.clone()).show(Block::Table(table)).picture("pedigree", move |_| draw(&genome, &each))
    }
}

fn allele<'a>(study: &'a Study, marker: usize, gene: &Gene) -> Option<&'a str> {
    study.markers[marker].alleles.get(usize::from(gene.allele)).map(String::as_str)
}

fn table(genome: &Genome, each: &[Vec<Haplotypes>]) -> Result<Table> {
    let (study, mut rows) = (&*genome.study, Vec::new());
    for family in 0..study.families.len() {
        for (person, side) in
            (0..study.families[family].pedigree.people().len()).flat_map(|person| [(person, 0), (person, 1)])
        {
            let markers =
                genome.segments.iter().zip(each).flat_map(|(segment, all)| segment.markers.iter().zip(&all[family]));
            rows.extend(
                markers.filter_map(|(&marker, genes)| Some((family, person, side, marker, genes[person][side]?))),
            );
        }
    }
    let id = |family: usize, person: usize| &study.families[family].pedigree.people()[person].id;
    Table::new([
        ("family", family_names(study, rows.iter().map(|row| row.0))),
        ("id", Vector::texts(rows.iter().map(|row| id(row.0, row.1)))),
        ("parent", Vector::texts(rows.iter().map(|row| ["father", "mother"][row.2]))),
        ("marker", marker_names(study, rows.iter().map(|row| row.3))),
        ("allele", rows.iter().map(|row| allele(study, row.3, &row.4).map(Label::from)).collect()),
        ("founder", Vector::texts(rows.iter().map(|row| id(row.0, row.4.origin.0)))),
        ("crossover", rows.iter().map(|row| row.4.crossover).collect()),
    ])
}

fn draw(genome: &Genome, each: &[Vec<Haplotypes>]) -> Result<Figure> {
    let ([segment], [all]) = (&genome.segments[..], each) else {
        bail!("haplotypes are drawn for one chromosome"; "choose it first, as in `subset(study, #{{ chromosome: 1 }})`");
    };
    let mut all = all.iter();
    Families::cast(&StudyValue::from((*genome.study).clone()).families())?.panels(&mut |family| {
        let (genes, founders): (_, Vec<usize>) =
            (all.next().expect("there is one for each family"), family.founders().collect());
        let band = |marker: usize, gene: Gene| Band {
            allele: allele(&genome.study, marker, &gene).unwrap_or("?").to_owned(),
            origin: (founders.iter().position(|&founder| founder == gene.origin.0).unwrap_or(0), gene.origin.1),
            crossover: gene.crossover,
        };
        let strands = |person: usize| {
            segment
                .markers
                .iter()
                .zip(genes)
                .map(|(&marker, genes)| genes[person].map(|gene| gene.map(|gene| band(marker, gene))))
                .collect()
        };
        let haplotypes = (0..family.people().len()).map(strands).collect();
        pedigree::draw(
            family,
            &Annotations { title: Some(format!("Family {}", family.name())), haplotypes, ..Annotations::default() },
        )
    })
}
