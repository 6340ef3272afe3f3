//! The checks of quality control, one at a time.

use std::rc::Rc;

use foldhash::HashMap;

use super::traits::Status;
use super::{column, note_founders};
use crate::base::{Result, words};
use crate::data::{Table, Vector};
use crate::display::Block;
use crate::genetics::population::association::tables;
use crate::genetics::population::counts::{self, Counts, Group, Homozygosity};
use crate::genetics::population::quality::{SEX_LIMITS, hwe_p_values};
use crate::genetics::population::strand::Agreement;
use crate::genetics::population::{Calls, Genotypes, Ploidy, chromosome_name, trios};
use crate::script::{Record, Runtime};

functions! {
    /// For each variant: the counted allele's `frequency`, the share `missing`, the exact Hardy-Weinberg `hwe_p`, the `maf`,
    /// the allele's `count` in `n_alleles`, `n_missing`, and `n0`, `n1` and `n2`, the diploid people by copies. Missing
    /// calls are counted in everyone, and the rest in the founders unless `founders` is false.
    /// > variant_stats(simulate_genotypes(200, 4))
    fn variant_stats(genotypes: Rc<Genotypes>; founders: bool = true, mid_p: bool = false) using runtime {
        founders.then(|| note_founders(runtime, &genotypes));
        note_unsexed(runtime, &genotypes.calls);
        let (calls, counted) = (&genotypes.calls, if founders { genotypes.founders() } else { (0..genotypes.samples.len()).collect() });
        let (everyone, all, p_values) = runtime.watch(|| {
            let everyone = Group::everyone(calls).counts(calls)?;
            let some = (counted.len() < calls.people()).then(|| Group::new(calls, counted.iter().copied()).counts(calls)).transpose()?;
            let sexed = has_unsexed_x(calls).then(|| Group::sexed(calls, &counted).counts(calls)).transpose()?;
            let p_values = hwe_p_values(sexed.as_ref().or(some.as_ref()).unwrap_or(&everyone), calls.people(), mid_p)?;
            Ok((everyone, some, p_values))
        })?;
        let counts = all.as_ref().unwrap_or(&everyone);
        let by_copies = |copies: usize| column(counts, |counts| counts.diploid[copies].into());
        genotypes.variants.table([
            ("frequency", column(counts, Counts::frequency)),
            ("missing", column(&everyone, Counts::missing_rate)),
            ("hwe_p", column(&p_values, |p| *p)),
            ("maf", column(counts, |counts| if counts.called() == 0 { f64::NAN } else { counts.minor_frequency() })),
            ("count", column(counts, |counts| counts.alleles()[1])),
            ("n_alleles", column(counts, |counts| counts.alleles().iter().sum())),
            ("n_missing", column(&everyone, |counts| counts.missing.into())),
            ("n0", by_copies(0)),
            ("n1", by_copies(1)),
            ("n2", by_copies(2)),
        ])?
    }

    /// For each person: the share of calls `missing`, and `n_missing` of `n_variants`.
    /// > sample_stats(simulate_genotypes(4, 500, #{ missing: 0.02 }))
    fn sample_stats(genotypes: Rc<Genotypes>) using runtime {
        let calls = &genotypes.calls;
        let counts: Vec<[f64; 2]> = runtime.watch(|| counts::missing_by_person(calls))?.into_iter().map(|counts| counts.map(f64::from)).collect();
        genotypes.sample_table([("missing", column(&counts, |[missing, due]| missing / due)), ("n_missing", column(&counts, |counts| counts[0])), ("n_variants", column(&counts, |counts| counts[1]))])?
    }

    /// For each person, the `homozygotes` and `expected_homozygotes` in `n` calls on the autosomes, and their excess `f`. A
    /// low `f` suggests a contaminated sample, and a high one inbreeding.
    /// > heterozygosity(simulate_genotypes(4, 500))
    fn heterozygosity(genotypes: Rc<Genotypes>) using runtime {
        let genotypes = &*genotypes;
        let found = runtime.watch(|| counts::homozygosity(genotypes, Ploidy::Autosome))?;
        genotypes.sample_table([("homozygotes", column(&found, |own| own.observed)), ("expected_homozygotes", column(&found, |own| own.expected)), ("n", column(&found, |own| own.called)), ("f", column(&found, Homozygosity::f))])?
    }

    /// Each person's `recorded` sex beside that `inferred` from `f`, their excess of homozygotes on the X: female below
    /// the first of the `limits`, and male above the second. `conflict` marks those for whom the two differ.
    /// > head(sex_check(simulate_genotypes(50, 500, #{ chromosome: "X" })))
    fn sex_check(genotypes: Rc<Genotypes>; limits: [f64; 2] = SEX_LIMITS) {
        let (found, recorded) = (counts::homozygosity(&genotypes, Ploidy::X)?, || genotypes.samples.iter().map(|sample| sample.sex));
        let inferred = || found.iter().map(|own| own.sex(limits));
        let conflicts = recorded().zip(inferred()).map(|(recorded, inferred)| recorded.zip(inferred).is_some_and(|(a, b)| a != b)).collect();
        genotypes.sample_table([("recorded", super::sexes(recorded())), ("inferred", super::sexes(inferred())), ("f", column(&found, Homozygosity::f)), ("conflict", conflicts)])?
    }

    /// Fisher's test at each variant of whether calls are missing as often in cases as in controls. The `status` is a
    /// column of `traits`, or else the .fam file's phenotype.
    /// > let g = simulate_genotypes(100, 4, #{ missing: 0.1 });
    /// > differential_missingness(g, #{ traits: simulate_trait(g, #{ prevalence: 0.5 }), status: "trait" })
    fn differential_missingness(genotypes: Rc<Genotypes>; status: Status) using runtime {
        let found = by_status(runtime, &genotypes, &status, |groups| [groups[1].missing.into(), groups[0].missing.into(), tables::differential_missingness(groups).exp()])?;
        genotypes.variants.table(["missing_cases", "missing_controls", "p_value"].into_iter().enumerate().map(|(i, name)| (name, column(&found, |row| row[i]))))?
    }

    /// Each variant's alleles against a table of `allele` and `other` (or ALT and REF), matched by `id`, or else by
    /// `chromosome` and `position`. The `status` is "same", "swapped", "flipped" (the other strand), "flipped and swapped",
    /// "ambiguous" (A/T or C/G), "mismatch" or "absent". Nothing is changed.
    /// > check_alleles(genotypes(#{ rs1: [0, 1] }, #{ allele: "A", other: "G" }), table(#{ id: "rs1", allele: "T", other: "C" }))
    fn check_alleles(genotypes: Rc<Genotypes>, reference: Rc<Table>) {
        let statuses = Vector::texts(agreements(&genotypes, &reference)?.into_iter().map(Agreement::word));
        genotypes.variants.table([("other", Vector::Texts(genotypes.variants.others.clone())), ("status", statuses)])?
    }
}

fn has_unsexed_x(calls: &Calls) -> bool {
    calls.sexes.contains(&None) && calls.ploidy.contains(&Ploidy::X)
}

pub fn note_unsexed(runtime: &Runtime, calls: &Calls) {
    if has_unsexed_x(calls) {
        let unknown = words::count(calls.sexes.iter().filter(|sex| sex.is_none()).count(), "person");
        runtime.note(format!("tests on the X leave out the {unknown} of unknown sex; give it with `set_samples`"));
    }
}

/// `f` of the controls' and the cases' counts at each variant.
pub fn by_status<T: Send>(
    runtime: &Runtime,
    genotypes: &Genotypes,
    status: &Status,
    f: impl Fn(&[Counts; 2]) -> T + Sync,
) -> Result<Vec<T>> {
    let calls = &genotypes.calls;
    note_unsexed(runtime, calls);
    let groups = Group::by_status(calls, &status.require(runtime, genotypes)?);
    runtime.watch(|| calls.each(|variant, row| Ok(f(&groups.each_ref().map(|group| group.count(calls, variant, row))))))
}

pub fn agreements(genotypes: &Genotypes, reference: &Table) -> Result<Vec<Agreement>> {
    let labels = |names: &[&str]| names.iter().find_map(|name| reference.find(name)).map(Vector::labels);
    let (Some(alleles), Some(others)) = (labels(&["allele", "ALT", "A1"]), labels(&["other", "REF", "A2"])) else {
        bail!("the reference needs the columns `allele` and `other`, ALT and REF, or A1 and A2");
    };
    let (variants, mut rows) = (&genotypes.variants, HashMap::<String, Vec<usize>>::default());
    let places = labels(&["chromosome", "CHROM", "#CHROM", "chr"]).zip(labels(&["position", "POS", "BP"]));
    let ids = labels(&["id", "SNP", "rsid"]);
    if ids.is_none() && places.is_none() {
        bail!("the reference needs the column `id`, or `chromosome` and `position`");
    }
    let places = places.iter().flat_map(|(chromosomes, positions)| {
        chromosomes
            .iter()
            .zip(positions)
            .map(|(chromosome, position)| format!("{}:{position}", chromosome_name(chromosome)))
            .zip(0..)
    });
    ids.into_iter().flatten().zip(0..).chain(places).for_each(|(key, row)| rows.entry(key).or_default().push(row));
    let standing = |variant: usize| {
        let found = rows
            .get(&variants.name(variant))
            .or_else(|| rows.get(&format!("{}:{}", variants.chromosome(variant), variants.positions[variant])));
        let own = [&variants.alleles, &variants.others].map(|alleles| alleles[variant].as_deref());
        let each = found
            .into_iter()
            .flatten()
            .flat_map(|&row| alleles[row].split(',').map(move |allele| (allele, row)))
            .map(|(allele, row)| Agreement::of(own, [allele, &others[row]]));
        each.min_by_key(|&agreement| agreement as usize).unwrap_or(Agreement::Absent)
    };
    Ok((0..variants.ids.len()).map(standing).collect())
}

pub fn mendel_errors(runtime: &Runtime, genotypes: &Genotypes) -> Result<Record> {
    let trios = genotypes.trios();
    if trios.is_empty() {
        bail!("no one has both parents among the genotyped"; "name the parents with `set_samples`");
    }
    let found = runtime.watch(|| trios::inheritance(&genotypes.calls, &trios))?;
    let (total, id) = (found.errors_by_trio.iter().sum::<usize>(), |member: usize| {
        Vector::texts(trios.iter().map(|trio| &genotypes.samples[trio[member]].id))
    });
    let families = Vector::texts(trios.iter().map(|trio| &genotypes.samples[trio[0]].family));
    let table = Table::new([
        ("family", families),
        ("child", id(0)),
        ("father", id(1)),
        ("mother", id(2)),
        ("errors", Vector::counts(found.errors_by_trio)),
    ])?;
    Ok(Record::new(
        "count of Mendelian errors",
        format!("{} in {}", words::count(total, "Mendelian error"), words::count(trios.len(), "trio")),
    )
    .field("total", total)
    .field("trios", table.clone())
    .field("variants", genotypes.variants.table([("errors", Vector::counts(found.errors_by_variant))])?)
    .show(Block::Table(table)))
}
