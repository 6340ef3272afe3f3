//! Relatedness and ancestry from genotypes.

use std::rc::Rc;

use super::column;
use crate::base::{Result, limits, words};
use crate::data::{Label, Matrix, Table, Vector};
use crate::display::Block;
use crate::display::chart::{Chart, Mark};
use crate::genetics::population::Genotypes;
use crate::genetics::population::quality::outlying;
use crate::genetics::population::relatedness::{Bands, Moments, Pair, one_of_each};
use crate::genetics::population::structure::{Centred, Missing};
use crate::script::{Count, Record, Runtime, Value};

const MOST_COMPONENTS: usize = 200;

choices!(Missing: "mean" => Missing::Mean, "pairwise" => Missing::Pairwise);

/// The table of scores behind a `pca`.
pub struct Components(pub Table);

functions! {
    /// KING's robust `kinship` for each pair, or for those with at least `min`: about 0.5 for duplicates, 0.25 for the first
    /// degree and 0.125 for the second. It holds across populations. `n` variants are called in both, at `hethet` both are
    /// heterozygous, and at `ibs0` they are opposite homozygotes.
    /// > king(simulate_genotypes(20, 5000, #{ children: 1 }), #{ min: 0.0884 })
    fn king(genotypes: Rc<Genotypes>; min: Option<f64>) using runtime {
        let pairs = pairs(runtime, &genotypes, min, Pair::king)?;
        let counts = [("n", column(&pairs, |pair| pair.called.into())), ("hethet", column(&pairs, |pair| pair.both_heterozygous.into())), ("ibs0", column(&pairs, |pair| pair.ibs0.into()))];
        pair_table(&genotypes, &pairs, [("kinship", column(&pairs, Pair::king))].into_iter().chain(counts))?
    }

    /// For each pair, or for those with `pi_hat` at least `min`: the shares `p0`, `p1` and `p2` of the autosomes at which
    /// they have so many genes identical by descent, by the method of moments. It assumes one population, and uses
    /// variants with a minor allele frequency of at least `maf`, since rare ones make strangers look related.
    /// > pi_hat(simulate_genotypes(40, 5000, #{ children: 1 }), #{ min: 0.1875 })
    fn pi_hat(genotypes: Rc<Genotypes>; min: Option<f64>, maf: crate::script::Probability = 0.05) using runtime {
        let autosomal = genotypes.with_variants(&genotypes.calls.of_ploidy(crate::genetics::population::Ploidy::Autosome));
        let counts = autosomal.founder_counts(&autosomal.calls)?;
        let common: Vec<usize> = (0..counts.len()).filter(|&variant| counts[variant].minor_frequency() >= maf.0).collect();
        let moments = Moments::new(&common.iter().map(|&variant| counts[variant]).collect::<Vec<_>>())?;
        let pairs = pairs(runtime, &autosomal.with_variants(&common), min, |pair| moments.pi_hat(pair))?;
        let shares = ["p0", "p1", "p2"].into_iter().enumerate().map(|(genes, name)| (name, column(&pairs, |pair| moments.sharing(pair)[genes])));
        let counts = ["ibs0", "ibs1", "ibs2"].into_iter().enumerate().map(|(genes, name)| (name, column(&pairs, |pair| pair.ibs()[genes].into())));
        pair_table(&genotypes, &pairs, [("pi_hat", column(&pairs, |pair| moments.pi_hat(pair)))].into_iter().chain(shares).chain(counts))?
    }

    /// The genotypes without one of each pair whose KING `kinship` is above this. It keeps as many people as it easily can,
    /// and of two the one with fewer missing calls.
    /// > unrelated(simulate_genotypes(20, 5000, #{ children: 2 }))
    #[returns_copy]
    fn unrelated(genotypes: Rc<Genotypes>; kinship: f64 = 0.0884) using runtime {
        let (removed, names) = (one_of_each(&genotypes, &pairs(runtime, &genotypes, Some(kinship.next_up()), Pair::king)?)?, genotypes.sample_names());
        if !removed.is_empty() {
            runtime.note(format!("left out {}: {}", words::count(removed.len(), "relative"), words::quoted_list(&removed.iter().map(|entry| &names[entry.0]).collect::<Vec<_>>())));
        }
        genotypes.with_samples(&(0..names.len()).filter(|person| removed.binary_search_by_key(person, |entry| entry.0).is_err()).collect::<Vec<_>>())
    }

    /// The genomic relationship matrix of the autosomes, for the mixed model of `association` and for `heritability`. It is
    /// the mean product of each pair's centred allele counts, which unless `scaled` is false are also standardised.
    /// > relationship_matrix(simulate_genotypes(4, 500))
    fn relationship_matrix(genotypes: Rc<Genotypes>; scaled: bool = true, missing: Missing = "mean") using runtime {
        let genotypes = &*genotypes;
        let values = runtime.watch(|| Centred::new(genotypes, &(0..genotypes.samples.len()).collect::<Vec<_>>(), scaled)?.relationships(missing))?;
        Matrix::labelled(values, genotypes.sample_names())
    }

    /// Principal components of the standardised autosomal genotypes. Prune for LD first, or a long block can make a component
    /// of its own. A missing call counts as the mean; with `missing: "pairwise"` each pair uses the variants called in both.
    /// Properties: `eigenvalues`, `scores` (family, id, PC1 and so on, each of length 1), `outliers` (over 6 SDs out on a
    /// component), `variants` (how many were used). Its plots are "scores" and "scree".
    /// > plot(pca(simulate_genotypes([40, 40, 40], 1000), #{ components: 3 }))
    fn pca(genotypes: Rc<Genotypes>; components: Count = 10, missing: Missing = "mean") using runtime {
        if components.0 > MOST_COMPONENTS {
            bail!("the limit is {MOST_COMPONENTS} components");
        }
        let genotypes = &*genotypes;
        let (variants, (values, vectors)) = runtime.watch(|| {
            let centred = Centred::new(genotypes, &genotypes.founders(), true)?;
            Ok((centred.calls.variants(), centred.components(components.0, missing)?))
        })?;
        let names: Vec<String> = (1..=values.len()).map(|number| format!("PC{number}")).collect();
        let scores = genotypes.sample_table(names.iter().map(String::as_str).zip(vectors.column_iter().map(|column| column.iter().copied().collect())))?;
        let far: Vec<usize> = outlying(&vectors).into_iter().enumerate().filter(|entry| entry.1 > 6.0).map(|entry| entry.0).collect();
        let scree = Chart::new("Eigenvalues", "component", "eigenvalue").with(Mark::path((1..=values.len()).map(|number| number as f64).collect(), values.clone()));
        let (groups, shown) = (genotypes.data.find("population").cloned(), scores.clone());
        Record::new("principal component analysis", format!("Principal components of {}", words::count(scores.height(), "person")))
            .show(Block::fields([("variants", variants.to_string()), ("eigenvalues", Value::from(values.clone()).sketch()), ("outliers", far.len().to_string())]))
            .field("eigenvalues", values)
            .field("outliers", scores.take(&far))
            .field("scores", scores.clone())
            .field("variants", variants)
            .picture("scores", move |_| Ok(score_chart(&shown, groups.as_ref())?.into()))
            .picture("scree", move |_| Ok(scree.clone().into()))
            .holding(Rc::new(Components(scores)))
    }
}

/// Coloured by the samples' `population`, if they have one.
fn score_chart(scores: &Table, groups: Option<&Vector>) -> Result<Chart> {
    let (x, y, chart) =
        (scores.column("PC1")?, scores.column("PC2")?, Chart::new("Principal components", "PC1", "PC2"));
    match groups.map(|groups| (groups, groups.groups())).filter(|groups| (2..=30).contains(&groups.1.len())) {
        Some((names, groups)) => groups.iter().try_fold(chart, |chart, rows| {
            Ok(chart.with(
                Mark::Points { x: x.take(rows).numbers()?, y: y.take(rows).numbers()? }
                    .labelled(names.get(rows[0]).to_string()),
            ))
        }),
        None => Ok(chart.with(Mark::Points { x: x.numbers()?, y: y.numbers()? })),
    }
}

fn pairs(
    runtime: &Runtime,
    genotypes: &Genotypes,
    least: Option<f64>,
    measure: impl Fn(&Pair) -> f64 + Sync,
) -> Result<Vec<Pair>> {
    if least.is_none() {
        limits::reserve::<[f64; 8]>(genotypes.samples.len().pow(2))
            .map_err(|error| error.with_hint("give `min`, to keep only the pairs that are related"))?;
    }
    runtime.watch(|| {
        Bands::new(&genotypes.calls.autosomes()?)?.pairs(|pair| least.is_none_or(|least| measure(pair) >= least))
    })
}

fn pair_table<'a>(
    genotypes: &Genotypes,
    pairs: &[Pair],
    columns: impl Iterator<Item = (&'a str, Vector)>,
) -> Result<Table> {
    let names: Vec<Label> = genotypes.sample_names().into_iter().map(Label::from).collect();
    let id = |side: usize| pairs.iter().map(|pair| Some(names[pair.people[side]].clone())).collect();
    Table::new([("id1", id(0)), ("id2", id(1))].into_iter().chain(columns))
}
