//! Allele frequencies from phenotype counts by gene counting, the EM algorithm of Ceppellini, Siniscalco and Smith
//! (1955). Genotypes are in Hardy-Weinberg proportions, and each shows exactly one phenotype.

use std::rc::Rc;

use foldhash::HashMap;

use super::{AlleleTable, Alleles, Genotype, check_count, split_genotype};
use crate::base::{Error, Result, words};
use crate::data::NA;
use crate::numeric::autodiff::{Real, Var};
use crate::numeric::em::EmProblem;
use crate::numeric::likelihood::{Model, Space};
use crate::numeric::special::x_ln_y;

/// The people of one sex, or of both at an autosomal locus, who show one phenotype.
#[derive(Clone, Debug)]
pub struct Class {
    pub phenotype: String,
    pub hemizygous: bool,
    pub genotypes: Vec<Genotype>,
    pub count: f64,
}

#[derive(Clone, Debug)]
pub struct GeneCounting {
    pub alleles: Alleles,
    pub classes: Vec<Class>,
}

impl Class {
    pub fn probability<R: Real>(&self, frequencies: &[R]) -> R {
        R::total(self.genotypes.iter().map(|genotype| genotype.probability(frequencies)))
    }
}

impl GeneCounting {
    /// `phenotypes` lists the genotypes that show each one. With `males` the locus is X-linked and `counts` are the
    /// women; a man shows the phenotype that lists his one allele or, failing that, the one of its homozygote.
    pub fn new(
        phenotypes: &[(String, Vec<String>)],
        counts: &[(String, f64)],
        males: Option<&[(String, f64)]>,
    ) -> Result<Self> {
        let mut alleles = Alleles::default();
        // Numbering the alleles by their homozygotes gives the customary order: A, B, O.
        for text in phenotypes.iter().flat_map(|(_, genotypes)| genotypes) {
            if matches!(split_genotype(text)?, (a, Some(b)) if a == b) {
                alleles.parse(text)?;
            }
        }
        let mut shown = HashMap::default();
        for (index, (phenotype, genotypes)) in phenotypes.iter().enumerate() {
            for text in genotypes {
                let genotype = alleles.parse(text)?;
                if males.is_none() && matches!(genotype, Genotype::Single(_)) {
                    bail!("`{text}` has one allele"; "write it as \"A/B\", or give `males` if the locus is X-linked");
                }
                if let Some(other) = shown.insert(genotype, index).filter(|&other| other != index) {
                    bail!(
                        "genotype `{text}` is listed under both `{}` and `{phenotype}`", phenotypes[other].0;
                        "each genotype shows one phenotype"
                    );
                }
            }
        }
        let unlisted: Vec<String> =
            alleles.pairs().filter(|pair| !shown.contains_key(pair)).map(|pair| alleles.label(pair)).collect();
        if !unlisted.is_empty() {
            bail!(
                "no phenotype lists {}", words::quoted_list(&unlisted);
                "list every genotype, even if nobody in the sample has its phenotype"
            );
        }
        let names: Vec<&str> = phenotypes.iter().map(|(name, _)| name.as_str()).collect();
        let mut classes = tally(&names, alleles.pairs().map(|pair| (pair, shown[&pair])), counts, false)?;
        if let Some(males) = males {
            let phenotype = |a| *shown.get(&Genotype::Single(a)).unwrap_or(&shown[&Genotype::Pair(a, a)]);
            classes.extend(tally(
                &names,
                (0..alleles.len()).map(|a| (Genotype::Single(a), phenotype(a))),
                males,
                true,
            )?);
        }
        let problem = Self { alleles, classes };
        if problem.people(false) + problem.people(true) == 0.0 {
            bail!("all the counts are zero");
        }
        Ok(problem)
    }

    pub fn abo(counts: &[(String, f64)]) -> Result<Self> {
        let groups = [("A", &["A/A", "A/O"][..]), ("AB", &["A/B"]), ("B", &["B/B", "B/O"]), ("O", &["O/O"])];
        let phenotypes =
            groups.map(|(name, genotypes)| (name.to_owned(), genotypes.iter().map(|&g| g.to_owned()).collect()));
        Self::new(&phenotypes, counts, None)
    }

    /// For ABO only. O comes from the square root of its phenotype's share; then A and B have a known sum, and the
    /// share of AB gives their product.
    pub fn smart_abo_start(&self) -> Vec<f64> {
        let share =
            |name| self.classes.iter().find(|c| c.phenotype == name).map_or(0.0, |c| c.count / self.people(false));
        let o = share("O").sqrt();
        let spread = ((1.0 - o).powi(2) - 2.0 * share("AB")).max(0.0).sqrt().copysign(share("A") - share("B"));
        // EM never moves a frequency away from zero.
        let start = [(1.0 - o + spread) / 2.0, (1.0 - o - spread) / 2.0, o].map(|p| if p > 1e-9 { p } else { 0.01 });
        start.iter().map(|p| p / start.iter().sum::<f64>()).collect()
    }

    pub fn equal_start(&self) -> Vec<f64> {
        vec![1.0 / self.alleles.len() as f64; self.alleles.len()]
    }

    pub fn people(&self, hemizygous: bool) -> f64 {
        self.classes.iter().filter(|class| class.hemizygous == hemizygous).map(|class| class.count).sum()
    }

    pub fn expected(&self, class: &Class, frequencies: &[f64]) -> f64 {
        self.people(class.hemizygous) * class.probability(frequencies)
    }

    /// The likelihood-ratio statistic against phenotype frequencies that are free, with its degrees of freedom.
    pub fn goodness_of_fit(&self, frequencies: &[f64]) -> (f64, usize) {
        let sampled = || self.classes.iter().filter(|class| self.people(class.hemizygous) > 0.0);
        let statistic: f64 = sampled().map(|c| 2.0 * x_ln_y(c.count, c.count / self.expected(c, frequencies))).sum();
        let totals = [false, true].iter().filter(|&&sex| self.people(sex) > 0.0).count();
        (statistic.max(0.0), (sampled().count() + 1).saturating_sub(totals + frequencies.len()))
    }

    /// Its terms are the classes' log probabilities, without the multinomial constant.
    pub fn model(&self, start: &[f64]) -> Result<Model> {
        let classes = self.classes.clone();
        let formula = move |frequencies: Var| {
            let frequencies = frequencies.elements();
            Ok(Var::join(&classes.iter().map(|class| class.probability(&frequencies)).collect::<Vec<_>>()).log())
        };
        let women = self.classes.iter().filter(|class| !class.hemizygous).count();
        let model = Model::new(Space::frequencies(&self.alleles.names(), start)?, formula);
        let samples = [0..women, women..self.classes.len()].into_iter().filter(|sample| !sample.is_empty()).collect();
        Ok(Model {
            samples,
            em: Some(Rc::new(self.clone())),
            ..model.with_counts(self.classes.iter().map(|class| class.count).collect())
        })
    }

    /// The problem in which each genotype is its own phenotype.
    pub fn codominant(table: &AlleleTable) -> Self {
        let singles = (0..table.males.as_ref().map_or(0, Vec::len)).map(Genotype::Single);
        let class = |genotype| Class {
            phenotype: table.alleles.label(genotype),
            hemizygous: matches!(genotype, Genotype::Single(_)),
            genotypes: vec![genotype],
            count: table.observed(genotype),
        };
        Self { alleles: table.alleles.clone(), classes: table.alleles.pairs().chain(singles).map(class).collect() }
    }
}

fn tally(
    names: &[&str],
    shown: impl Iterator<Item = (Genotype, usize)>,
    counts: &[(String, f64)],
    hemizygous: bool,
) -> Result<Vec<Class>> {
    let class = |name: &&str| Class { phenotype: (*name).to_owned(), hemizygous, genotypes: Vec::new(), count: NA };
    let mut classes: Vec<Class> = names.iter().map(class).collect();
    shown.for_each(|(genotype, phenotype)| classes[phenotype].genotypes.push(genotype));
    for (name, count) in counts {
        let position = names
            .iter()
            .position(|known| known == name)
            .or_else(|| words::position_ignoring_case(name, names.iter().copied()));
        let class = &mut classes[position.ok_or_else(|| Error::unknown("phenotype", name, names))?];
        if class.genotypes.is_empty() && *count > 0.0 {
            bail!("no {} shows the phenotype `{name}`", if hemizygous { "man's genotype" } else { "genotype" });
        } else if !class.count.is_nan() {
            bail!("the phenotype `{}` is counted twice", class.phenotype);
        }
        class.count = check_count(name, *count)?;
    }
    classes.retain(|class| !class.genotypes.is_empty());
    if let Some(class) = classes.iter().find(|class| class.count.is_nan()) {
        let whose = if hemizygous { " among the males" } else { "" };
        bail!("there is no count for the phenotype `{}`{whose}", class.phenotype; "write 0 if nobody has it");
    }
    Ok(classes)
}

impl EmProblem for GeneCounting {
    fn update(&self, frequencies: &[f64]) -> Result<Vec<f64>> {
        let mut genes = vec![0.0; frequencies.len()];
        for class in self.classes.iter().filter(|class| class.count > 0.0) {
            let scale = class.count / class.probability(frequencies);
            for genotype in &class.genotypes {
                genotype.alleles().for_each(|allele| genes[allele] += scale * genotype.probability(frequencies));
            }
        }
        let total: f64 = genes.iter().sum();
        Ok(genes.iter().map(|count| count / total).collect())
    }

    /// Without the multinomial constant.
    fn ln_likelihood(&self, frequencies: &[f64]) -> Result<f64> {
        Ok(self.classes.iter().map(|class| x_ln_y(class.count, class.probability(frequencies))).sum())
    }
}
