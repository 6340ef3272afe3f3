//! Simulated genotypes and traits.

use std::rc::Rc;

use super::column;
use crate::base::{Error, Result, limits};
use crate::data::{Vector, summary};
use crate::genetics::population::counts::Group;
use crate::genetics::population::simulate::{Design, genetic_values};
use crate::genetics::population::{Genotypes, Ploidy, chromosome_name};
use crate::numeric::distributions::Distribution;
use crate::script::{Count, Counts, Labels, Level, Numbers, Positive, Probability, Runtime};

functions! {
    /// Phased genotypes of so many founders, or of several populations whose sizes are given and which differ by `fst`.
    /// Variants rs1, rs2 and so on are shared evenly among those that `chromosome` names, `spacing_kb` apart, with minor allele
    /// frequencies in the range `maf`. D' falls by a factor of e in `ld_kb`. With `children`, so many couples have one.
    /// > set_seed(1);
    /// > simulate_genotypes([100, 100], 1000, #{ fst: 0.05, missing: 0.01 })
    fn simulate_genotypes(
        people: Numbers, variants: Count;
        chromosome: Option<Labels>, fst: Probability = 0.05, maf: [f64; 2] = [0.05, 0.5], spacing_kb: Positive = 10, ld_kb: Positive = 30,
        missing: Probability = 0.0, children: Count = 0
    ) using runtime {
        let chromosomes: Vec<String> = chromosome.map_or_else(|| (1..=(variants.0 / 50).clamp(1, 22)).map(|number| number.to_string()).collect(), |names| names.0.iter().map(|name| chromosome_name(name)).collect());
        if people.is_empty() || !people.iter().all(|&size| size >= 1.0 && size.fract() == 0.0) || variants.0 == 0 {
            bail!("the numbers of people and of variants must be whole and positive");
        } else if chromosomes.is_empty() || Vector::texts(&chromosomes).groups().len() < chromosomes.len() || chromosomes.iter().any(|name| matches!(Ploidy::of(name), Ploidy::Y | Ploidy::Mitochondrial)) {
            bail!("`chromosome` names autosomes or the X, each once");
        } else if !(0.0 <= maf[0] && maf[0] <= maf[1] && maf[1] <= 0.5) || fst.0 == 1.0 {
            bail!("`maf` must rise within 0 to 0.5, and `fst` be below 1");
        } else if 2.0 * children.0 as f64 > summary::sum(&people) {
            bail!("each child needs two founders of their own");
        }
        let sizes = people.iter().map(|&size| size as usize).collect();
        let (spacing, decay) = (1000.0 * spacing_kb.0, 1000.0 * ld_kb.0);
        Design { sizes, variants: variants.0, chromosomes, fst: fst.0, frequencies: maf, spacing, decay, missing: missing.0, children: children.0 }.draw(&mut runtime.stream())?
    }

    /// A table of family, id and `trait`. The trait is the sum of each variant's effect for each copy, a shift for each of
    /// the samples' `populations`, and a standard normal part, of whose variance the share `heritability` comes from small
    /// effects at all autosomal variants. With `prevalence`, it is whether that sum is in the top so many.
    /// > let g = simulate_genotypes([3, 3], 20);
    /// > simulate_trait(g, #{ effects: #{ rs5: 0.4 }, populations: #{ pop2: 1 } })
    fn simulate_trait(genotypes: Rc<Genotypes>; effects: Option<Counts>, heritability: Probability = 0.0, populations: Option<Counts>, prevalence: Option<Level>) using runtime {
        let (ids, sizes): (Vec<String>, Vec<f64>) = effects.map_or(Vec::new(), |effects| effects.0).into_iter().unzip();
        let mut values = genetic_values(&genotypes, &genotypes.variants.find(&ids)?.into_iter().zip(sizes).collect::<Vec<_>>())?;
        let mut add = |more: Vec<f64>, variance: f64| values.iter_mut().zip(more).for_each(|(value, more)| *value += variance.sqrt() * more);
        if heritability.0 > 0.0 {
            add(polygenic(runtime, &genotypes)?, heritability.0);
        }
        add(normals(runtime, genotypes.samples.len())?, 1.0 - heritability.0);
        for (name, shift) in populations.map_or(Vec::new(), |shifts| shifts.0) {
            let own = genotypes.data.column("population")?.labels();
            own.contains(&name).then_some(()).ok_or_else(|| Error::unknown("population", &name, own.iter().collect::<indexmap::IndexSet<_>>()))?;
            add(own.iter().map(|own| if *own == name { shift } else { 0.0 }).collect(), 1.0);
        }
        let cut = prevalence.map(|share| summary::quantiles(&values, &[1.0 - share.0])[0]);
        genotypes.sample_table([("trait", cut.map_or_else(|| column(&values, |value| *value), |cut| values.iter().map(|&value| value > cut).collect()))])?
    }
}

fn normals(runtime: &Runtime, count: usize) -> Result<Vec<f64>> {
    limits::reserve::<f64>(count)?;
    let mut values = vec![0.0; count];
    Distribution::STANDARD_NORMAL.draw(&mut runtime.stream(), &mut values).map(|()| values)
}

/// Values with variance 1, to which each variant adds as much on average.
fn polygenic(runtime: &Runtime, genotypes: &Genotypes) -> Result<Vec<f64>> {
    let counts = Group::everyone(&genotypes.calls).counts(&genotypes.calls)?;
    let varying: Vec<usize> = genotypes
        .calls
        .of_ploidy(Ploidy::Autosome)
        .into_iter()
        .filter(|&variant| counts[variant].minor_frequency() > 0.0)
        .collect();
    if varying.is_empty() || genotypes.samples.len() < 2 {
        bail!("no autosomal variant varies, so the trait cannot be heritable");
    }
    let effect = |(&variant, draw): (&usize, f64)| {
        (variant, draw / (counts[variant].frequency() * (1.0 - counts[variant].frequency())).sqrt())
    };
    let values = genetic_values(
        genotypes,
        &varying.iter().zip(normals(runtime, varying.len())?).map(effect).collect::<Vec<_>>(),
    )?;
    let spread = summary::variance(&values).sqrt();
    Ok(values.into_iter().map(|value| value / spread).collect())
}
