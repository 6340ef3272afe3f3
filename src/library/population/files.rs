//! Reading and writing genotypes.

use std::path::PathBuf;
use std::rc::Rc;

use crate::base::Result;
use crate::data::Vector;
use crate::formats::plink;
use crate::formats::vcf::{self, HalfCalls};
use crate::genetics::population::Genotypes;
use crate::script::{Count, Map, Runtime};

choices!(HalfCalls: "missing" => HalfCalls::Missing, "homozygous" => HalfCalls::Homozygous);

options! {
    struct Reading { half_calls: HalfCalls = "missing", min_depth: Count = 0, passing: bool = false }
}

functions! {
    /// Reads `NAME.bed`, `.bim` and `.fam`, or else `NAME.ped` and `.map`. The allele that is counted is that of column 5
    /// of the .bim file; in a .ped file it is the rarer. Properties: `samples`, `variants`. `g["rs1"]` is each person's
    /// copies at a variant.
    /// > write_plink(simulate_genotypes(20, 100), "cohort");
    /// > read_plink("cohort")
    fn read_plink(name: PathBuf) using runtime { noting(runtime, |notes| plink::read(&name, notes))? }

    /// Reads a VCF, which may be gzipped. Each ALT allele becomes a variant that counts it. People with one allele on the X
    /// are taken as male. Elsewhere a call such as `0/.` is missing, unless `half_calls` is "homozygous". `min_depth`
    /// blanks calls with a lower DP, and `passing` leaves out records that failed a FILTER.
    /// > write_vcf(simulate_genotypes(20, 100), "cohort.vcf.gz");
    /// > read_vcf("cohort.vcf.gz")
    fn read_vcf(path: PathBuf; reading: Reading) using runtime { noting(runtime, |notes| vcf::read(&path, reading.options(), notes))?.0 }

    /// Counts what a VCF holds: `samples`, `records`, those that are `multiallelic` or `filtered`, and the calls that are
    /// `missing`, `half`, `phased` or made with `no_reads`.
    /// > write_vcf(simulate_genotypes(20, 100), "cohort.vcf");
    /// > vcf_summary("cohort.vcf")
    fn vcf_summary(path: PathBuf) {
        let options = vcf::Options { half_calls: HalfCalls::Missing, least_depth: 0, passing_only: false };
        let (genotypes, found) = vcf::read(&path, options, &mut Vec::new())?;
        let counts = [genotypes.samples.len(), found.records, found.multiallelic, found.filtered, found.missing, found.half, found.phased, found.no_reads];
        Map::zip(["samples", "records", "multiallelic", "filtered", "missing", "half", "phased", "no_reads"], counts)
    }

    /// Writes `NAME.bed`, `.bim` and `.fam`, with the counted allele in column 5. These files cannot hold phase. Here and
    /// in a VCF, the variants of a chromosome that is listed in several stretches are brought together.
    /// > write_plink(simulate_genotypes(20, 100), "cohort");
    fn write_plink(genotypes: Rc<Genotypes>, name: PathBuf) using runtime {
        if genotypes.data.find("phenotype").is_some_and(|column| matches!(column, Vector::Numbers(_)) && column.without_missing().labels().iter().all(|code| code == "0" || code == "1")) {
            runtime.note("the phenotype holds only 0 and 1, which PLINK reads as unknown and control; true and false are written as 2 and 1");
        }
        plink::write(&genotypes.contiguous(false), &name)?
    }

    /// Writes a VCF with the counted allele as ALT, in BGZF if the name ends in .gz. It cannot hold parents or phenotypes.
    /// > write_vcf(simulate_genotypes(20, 100), "cohort.vcf.gz");
    fn write_vcf(genotypes: Rc<Genotypes>, path: PathBuf) using runtime {
        let genotypes = &genotypes.contiguous(true);
        runtime.watch(|| vcf::write(genotypes, &path))?
    }
}

impl Reading {
    fn options(&self) -> vcf::Options {
        vcf::Options {
            half_calls: self.half_calls,
            least_depth: self.min_depth.0.try_into().unwrap_or(u32::MAX),
            passing_only: self.passing,
        }
    }
}

fn noting<T>(runtime: &Runtime, read: impl FnOnce(&mut Vec<String>) -> Result<T>) -> Result<T> {
    let mut notes = Vec::new();
    read(&mut notes).inspect(|_| notes.iter().for_each(|note| runtime.note(note)))
}
