//! Writes a record for each variant, with the counted allele as ALT.

use std::io::Write;
use std::ops::Range;
use std::path::Path;

use super::FIXED_COLUMNS;
use crate::base::Result;
use crate::base::files::{self, Draft};
use crate::genetics::population::Genotypes;
use crate::genetics::population::row::{MISSING, Row};

/// A name that ends in .gz gives BGZF, which tabix can index.
pub fn write(genotypes: &Genotypes, path: &Path) -> Result<()> {
    let mut draft = Draft::new(path)?;
    let failed = |cause: std::io::Error| error!("cannot write {}: {cause}", path.display());
    if files::is_gzipped(path) {
        let mut compressed = noodles_bgzf::io::Writer::new(draft.writer());
        write_text(genotypes, &mut |text| compressed.write_all(text).map_err(failed))?;
        compressed.finish().map_err(failed)?;
    } else {
        write_text(genotypes, &mut |text| draft.put(text))?;
    }
    draft.finish()
}

fn line(cells: &[&str]) -> Result<String> {
    match cells.iter().find(|cell| cell.is_empty() || cell.contains(char::is_control)) {
        Some(cell) => bail!("a VCF cannot hold {cell:?}"),
        None => Ok(cells.join("\t")),
    }
}

fn write_text(genotypes: &Genotypes, put: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let (Genotypes { calls, variants, .. }, names) = (genotypes, genotypes.sample_names());
    let chromosome = |variant: usize| Some(variants.chromosome(variant)).filter(|&name| name != "XY").unwrap_or("X");
    let contigs: String = (0..calls.variants())
        .map(chromosome)
        .collect::<indexmap::IndexSet<_>>()
        .iter()
        .map(|name| format!("##contig=<ID={name}>\n"))
        .collect();
    let header = line(&FIXED_COLUMNS.into_iter().chain(names.iter().map(String::as_str)).collect::<Vec<_>>())?;
    put(format!("##fileformat=VCFv4.2\n##source=Punnett\n{contigs}##FORMAT=<ID=GT,Number=1,Type=String,Description=\"Genotype\">\n{header}\n").as_bytes())?;
    let records = |block: Range<usize>| {
        let (mut text, mut row) = (Vec::new(), Row::default());
        for variant in block {
            let [id, allele, other] = [(&variants.ids, "."), (&variants.alleles, "."), (&variants.others, "N")]
                .map(|(labels, none)| labels[variant].as_deref().unwrap_or(none));
            text.extend(
                line(&[
                    chromosome(variant),
                    &variants.positions[variant].to_string(),
                    id,
                    other,
                    allele,
                    ".",
                    ".",
                    ".",
                    "GT",
                ])?
                .bytes(),
            );
            calls.read_raw(variant, &mut row);
            for (person, &sex) in calls.sexes.iter().enumerate() {
                let copies = row.copies(person);
                let call = match calls.phase(variant, person) {
                    Some([first, second]) => [b'\t', b'0' + u8::from(first), b'|', b'0' + u8::from(second)],
                    None => *[b"\t0/0", b"\t0/1", b"\t1/1", b"\t./."][usize::from(copies.min(MISSING))],
                };
                if copies != 1 && calls.ploidy[variant].copies(sex) == 1 {
                    text.extend(&call[..2])
                } else {
                    text.extend(call)
                }
            }
            text.push(b'\n');
        }
        Ok(text)
    };
    calls.try_scan(records, |text| put(&text))
}
