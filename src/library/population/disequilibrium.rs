//! Linkage disequilibrium: of one pair, in windows, as a matrix, against distance, and pruning.

use std::rc::Rc;

use super::haplotypes::{self, Search, Spelling};
use super::views::chosen_variants;
use super::{column, note_founders, or_missing};
use crate::base::{Result, words};
use crate::data::number::brief;
use crate::data::{Matrix, Table, Vector, summary};
use crate::display::Block;
use crate::display::chart::{Chart, Mark};
use crate::genetics::alleles::check_count;
use crate::genetics::population::disequilibrium::{Gametes, Joint};
use crate::genetics::population::haplotypes::{Class, Phases};
use crate::genetics::population::windows::{self, Window};
use crate::genetics::population::{Calls, Genotypes};
use crate::script::{Argument, Count, Counts, Map, Positive, Probability, Record, Runtime, Value};

const GAMETES: [&str; 4] = ["AB", "Ab", "aB", "ab"];
const LARGEST_MATRIX: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
enum Measure {
    R2,
    R,
    DPrime,
    GenotypeR2,
}

choices!(Measure: "r2" => Measure::R2, "r" => Measure::R, "d_prime" => Measure::DPrime, "genotype_r2" => Measure::GenotypeR2);

functions! {
    /// Disequilibrium between two variants. The data are a map of the counts or frequencies of the haplotypes AB, Ab, aB and
    /// ab; or a 3 by 3 matrix of people, with rows AA, Aa and aa and columns BB, Bb and bb; or genotypes and two variants,
    /// whose counted alleles are A and B. Phase is estimated by EM in the founders called at both, unless `phased` says to
    /// use that of the file. Properties: `d`, `d_prime` (with the sign of D), `r`, `r2`, `haplotypes`, `frequencies`; and
    /// after EM `genotype_r2` (the squared correlation of allele counts), `loglik`, `trace`, `iterations`, `model`.
    /// > ld(#{ AB: 2655, Ab: 801, aB: 170, ab: 1382 })
    /// > ld([[143, 35, 3], [17, 5, 0], [2, 0, 0]]).d_prime
    fn ld(data: Value, first: Option<Value>, second: Option<Value>; phased: bool = false, search: Search) using runtime {
        match (&data, first.zip(second)) {
            (Value::Object(_), Some((first, second))) => of_variants(runtime, &*Rc::<Genotypes>::cast(&data)?, [first, second], phased, &search)?,
            (Value::Object(_), None) => bail!("name two variants"; "for many pairs use `ld_pairs` or `ld_matrix`"),
            (_, Some(_)) => bail!("variants are named only with genotypes"),
            (Value::Map(_), _) => record(of_counts(&Counts::cast(&data)?.0)?)?,
            _ => {
                let counts = Rc::<Matrix>::cast(&data).ok().filter(|counts| counts.shape() == (3, 3)).ok_or_else(|| error!("expected a map of haplotypes, a 3 by 3 matrix or genotypes"))?;
                counts.values.iter().try_for_each(|&count| check_count("a cell", count).map(drop))?;
                unphased(Joint { diploid: [2, 1, 0].map(|row| [2, 1, 0].map(|column| counts.values[(row, column)])), haploid: [0.0; 4] }, &search)?
            }
        }
    }

    /// Disequilibrium in the founders between each variant and those after it, in a `window` of so many variants and `kb`
    /// kilobases. The table has `r2`, `r` and `d_prime` from the likeliest haplotype frequencies; or with
    /// `measure: "genotype_r2"`, which is much faster, the squared correlation of allele counts. `min` is the least r squared.
    /// > ld_pairs(simulate_genotypes(200, 6, #{ chromosome: 1 }), #{ window: 3 })
    fn ld_pairs(genotypes: Rc<Genotypes>; window: Count = 100, kb: Positive = 1000, min: Probability = 0.0, measure: Measure = "r2") using runtime {
        note_founders(runtime, &genotypes);
        let (genotypes, window) = (&*genotypes, Window { variants: window.0, base_pairs: 1000.0 * kb.0 });
        let (pairs, columns): (Vec<[usize; 2]>, _) = if measure == Measure::GenotypeR2 {
            let found = runtime.watch(|| window.genotype_r2(genotypes, min.0))?;
            (found.iter().map(|pair| pair.0).collect(), vec![("genotype_r2", column(&found, |pair| pair.1))])
        } else {
            let found = runtime.watch(|| window.gametes(genotypes, min.0))?;
            (found.iter().map(|pair| pair.0).collect(), [("r2", Measure::R2), ("r", Measure::R), ("d_prime", Measure::DPrime)].map(|(name, measure)| (name, column(&found, |pair| measure.of(&pair.1)))).into())
        };
        let (variants, side) = (&genotypes.variants, |side: usize| pairs.iter().map(move |pair| Some(pair[side])));
        let [ids, alleles] = [&variants.ids, &variants.alleles].map(|labels| [0, 1].map(|which| Vector::Texts(labels.clone()).gather(side(which))));
        let places = [("chromosome", Vector::Texts(variants.chromosomes.clone()).gather(side(0))), ("position1", column(&pairs, |pair| variants.positions[pair[0]])), ("position2", column(&pairs, |pair| variants.positions[pair[1]]))];
        Table::new(["id1", "id2"].into_iter().zip(ids).chain(places).chain(["allele1", "allele2"].into_iter().zip(alleles)).chain(columns))?
    }

    /// A matrix of "r2", "r", "d_prime" or "genotype_r2" between every two variants, in the founders.
    /// > heat_map(ld_matrix(simulate_genotypes(200, 30, #{ chromosome: 1 })))
    fn ld_matrix(genotypes: Rc<Genotypes>, variants: Option<Value>; measure: Measure = "r2") using runtime {
        let kept = chosen_variants(&genotypes, variants.as_ref())?;
        if kept.len() > LARGEST_MATRIX {
            bail!("there are {} variants, and the limit is {LARGEST_MATRIX}", kept.len(); "take a region with `subset`, or use `ld_pairs`");
        }
        let calls = founder_calls(runtime, &genotypes, &kept)?;
        let (rows, places): (Vec<_>, Vec<usize>) = (0..kept.len()).map(|variant| (calls.row(variant), variant)).unzip();
        let cell = |a: usize, b: usize| {
            let joint = Joint::new(&calls, a, [&rows[a], &rows[b]]);
            or_missing(if measure == Measure::GenotypeR2 { joint.correlation().powi(2) } else { measure.of(&joint.gametes()) })
        };
        let lower = crate::base::parallel::map(&places, 100 * kept.len().pow(2), |&a| Ok((0..=a).map(|b| cell(a, b)).collect::<Vec<_>>()))?;
        Matrix::labelled(nalgebra::DMatrix::from_fn(kept.len(), kept.len(), |a, b| lower[a.max(b)][a.min(b)]), kept.iter().map(|&variant| genotypes.variants.name(variant)).collect())
    }

    /// The mean squared correlation of allele counts by distance, out to `kb` kilobases, between variants whose minor allele
    /// frequency is at least `maf`. Properties: `table` (kb, pairs, genotype_r2).
    /// > plot(ld_decay(simulate_genotypes(200, 500, #{ chromosome: 1 })))
    fn ld_decay(genotypes: Rc<Genotypes>; kb: Positive = 200, bins: Count = 20, maf: Probability = 0.05) using runtime {
        if !(1..=1000).contains(&bins.0) {
            bail!("`bins` must be from 1 to 1000");
        }
        let counts = genotypes.founder_counts(&genotypes.calls)?;
        let common = &genotypes.with_variants(&(0..counts.len()).filter(|&variant| counts[variant].minor_frequency() >= maf.0).collect::<Vec<_>>());
        let found = runtime.watch(|| Window { variants: usize::MAX, base_pairs: 1000.0 * kb.0 }.by_distance(common, bins.0))?;
        let (distances, means) = (column(&found, |bin| bin[1] / bin[0] / 1000.0), column(&found, |bin| bin[2] / bin[0]));
        let chart = Chart::new("Decay of disequilibrium", "distance (kb)", "mean genotype r²").with(Mark::Line { x: distances.numbers()?, y: means.numbers()?, dotted: true }).with(Mark::Horizontal(0.0));
        let table = Table::new([("kb", distances), ("pairs", column(&found, |bin| bin[0])), ("genotype_r2", means)])?;
        Record::new("decay curve", "Decay of disequilibrium").field("table", table.clone()).show(Block::Table(table)).picture("decay", move |_| Ok(chart.clone().into()))
    }

    /// The genotypes with no two variants in a `window` whose squared correlation of allele counts, in the founders, is above
    /// `r2`. The window moves on by `step` variants. Of a pair the rarer goes, and so does a variant that does not vary.
    /// > ld_prune(simulate_genotypes(200, 500), #{ window: 50, step: 5, r2: 0.2 })
    #[returns_copy]
    fn ld_prune(genotypes: Rc<Genotypes>; window: Count = 50, step: Count = 5, r2: Probability = 0.2) using runtime {
        if window.0 < 2 || !(1..=window.0).contains(&step.0) {
            bail!("`window` must be at least 2, and `step` from 1 to `window`");
        }
        let genotypes = &*genotypes;
        match runtime.watch(|| windows::prune(genotypes, window.0, step.0, r2.0))? {
            kept if kept.is_empty() => bail!("no variant varies in the founders"),
            kept => genotypes.with_variants(&kept),
        }
    }
}

impl Measure {
    fn of(self, gametes: &Gametes) -> f64 {
        match self {
            Self::R => gametes.r(),
            Self::DPrime => gametes.d_prime(),
            _ => gametes.r().powi(2),
        }
    }
}

/// The founders' calls at variants that everyone has as many copies of.
pub fn founder_calls(runtime: &Runtime, genotypes: &Genotypes, variants: &[usize]) -> Result<Calls> {
    note_founders(runtime, genotypes);
    alike(genotypes.calls.with_variants(variants).with_samples(&genotypes.founders()))
}

pub fn alike(calls: Calls) -> Result<Calls> {
    if calls.ploidy.is_empty() || calls.ploidy.iter().any(|&ploidy| ploidy != calls.ploidy[0]) {
        bail!("the variants must be all on autosomes, or all on one other chromosome");
    }
    Ok(calls)
}

fn of_counts(counts: &[(String, f64)]) -> Result<Gametes> {
    let values = GAMETES.map(|name| counts.iter().find(|count| count.0 == name).map_or(f64::NAN, |count| count.1));
    let total = summary::sum(&values);
    if counts.len() != 4 || !values.iter().all(|value| (0.0..f64::INFINITY).contains(value)) || total == 0.0 {
        bail!("expected a count or frequency for each of {}", words::quoted_list(&GAMETES));
    } else if total < 2.0 && (total - 1.0).abs() > 0.011 {
        bail!("the frequencies sum to {}", brief(total); "they must sum to 1, or be counts");
    }
    Ok(Gametes(values.map(|value| value / total)))
}

fn record(gametes: Gametes) -> Result<Record> {
    let measures =
        [("d", gametes.d()), ("d_prime", gametes.d_prime()), ("r", gametes.r()), ("r2", gametes.r().powi(2))];
    let record = Record::new("measure of disequilibrium", "Linkage disequilibrium")
        .field("haplotypes", Map::zip(GAMETES, gametes.0))
        .field("frequencies", Map::zip(["A", "B"], gametes.frequencies()))
        .show(Block::fields(measures.map(|(name, value)| (name, brief(or_missing(value))))))
        .show(Block::Table(Table::new([
            ("haplotype", Vector::texts(GAMETES)),
            ("frequency", gametes.0.to_vec().into()),
        ])?))
        .notes(gametes.r().is_nan().then(|| "a variant does not vary, so D' and r are undefined".to_owned()));
    Ok(measures.into_iter().fold(record, |record, (name, value)| record.field(name, or_missing(value))))
}

fn unphased(joint: Joint, search: &Search) -> Result<Record> {
    let diploid = (0..9).map(|cell| Class {
        copies: vec![cell / 3, cell % 3],
        is_haploid: false,
        count: joint.diploid[usize::from(cell / 3)][usize::from(cell % 3)],
    });
    let haploid = [[2, 2], [2, 0], [0, 2], [0, 0]].into_iter().zip(joint.haploid).map(|(copies, count)| Class {
        copies: copies.into(),
        is_haploid: true,
        count,
    });
    let estimate = Rc::new(
        search.run(Phases::new(&diploid.chain(haploid).filter(|class| class.count > 0.0).collect::<Vec<_>>())?)?,
    );
    let record = record(joint.gametes())?
        .field("genotype_r2", or_missing(joint.correlation().powi(2)))
        .field("n", joint.people());
    haplotypes::with_history(record, &estimate, &Spelling(vec![["a".into(), "A".into()], ["b".into(), "B".into()]]))
}

fn of_variants(
    runtime: &Runtime,
    genotypes: &Genotypes,
    pair: [Value; 2],
    phased: bool,
    search: &Search,
) -> Result<Record> {
    let variants = [chosen_variants(genotypes, Some(&pair[0]))?, chosen_variants(genotypes, Some(&pair[1]))?].concat();
    if variants.len() != 2 {
        bail!("name two variants"; "for many pairs use `ld_pairs` or `ld_matrix`");
    }
    let calls = founder_calls(runtime, genotypes, &variants)?;
    let record = if phased {
        let counts = haplotypes::counted(&calls)?;
        record(of_counts(
            &GAMETES
                .into_iter()
                .zip([3, 1, 2, 0])
                .map(|(name, bits)| (name.to_owned(), counts.get(&bits).copied().unwrap_or(0.0)))
                .collect::<Vec<_>>(),
        )?)?
    } else {
        unphased(Joint::new(&calls, 0, [&calls.row(0), &calls.row(1)]), search)?
    };
    let named = |side: usize| {
        format!(
            "{} at {}",
            genotypes.variants.alleles[variants[side]].as_deref().unwrap_or("?"),
            genotypes.variants.name(variants[side])
        )
    };
    Ok(record.show(Block::fields([("A", named(0)), ("B", named(1))])))
}
