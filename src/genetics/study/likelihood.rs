//! The likelihood of each marker on its own, and allele frequencies from pedigrees.

use std::sync::Arc;

use super::{Family, Study, Typing};
use crate::base::{Result, parallel};
use crate::genetics::pedigree::Chromosome;
use crate::genetics::peeling::single::Single;
use crate::genetics::peeling::{Call, Domains, Plan, Shape};
use crate::numeric::autodiff::{Real, Var};
use crate::numeric::likelihood::{Model, Space};

/// A family made ready for peeling at markers of one kind of inheritance.
pub struct Prepared {
    pub shape: Shape,
    pub nodes: Vec<usize>,
    pub plan: Plan,
}

impl Prepared {
    /// With `linked`, a gamete also carries one of two alleles at a trait locus.
    pub fn new(family: &Family, inheritance: Chromosome, alleles: usize, linked: bool) -> Result<Self> {
        let (shape, nodes) = Shape::of(&family.pedigree, inheritance)?;
        let mut is_typed = vec![false; shape.len()];
        nodes.iter().zip(family.typed()).for_each(|(&node, typed)| is_typed[node] |= typed);
        let (matters, factor) = (shape.with_ancestors(is_typed.clone()), 1 + usize::from(linked));
        let sizes = |node: usize| {
            let (genotypes, gametes) = if !matters[node] {
                (1, 1)
            } else if is_typed[node] {
                (2, 2)
            } else {
                (alleles.pow(2), alleles)
            };
            [genotypes * factor * factor, gametes * factor, gametes * factor]
        };
        Ok(Self { plan: Plan::new(&shape, &sizes).map_err(|error| family.about(None, error))?, shape, nodes })
    }
}

pub fn ln_likelihood<R: Real>(shape: &Shape, plan: &Plan, frequencies: &[R], calls: &[Call]) -> Result<R> {
    let Some(domains) = Domains::eliminated(shape, frequencies.len(), false, calls) else {
        return Ok(f64::NEG_INFINITY.into());
    };
    Single {
        shape,
        domains: &domains,
        frequencies,
        transmission: None,
        evidence: &|_, _| R::from(1.0),
        one: R::from(1.0),
    }
    .ln_likelihood(plan)
}

impl Study {
    /// For each family, `f` of each of these markers, with the family prepared and the marker read.
    pub fn each_typing<T: Send>(
        &self,
        markers: &[usize],
        linked: bool,
        f: impl Fn(usize, usize, &Prepared, &Typing) -> Result<T> + Sync,
    ) -> Result<Vec<Vec<T>>> {
        let alleles = markers.iter().map(|&marker| self.markers[marker].alleles.len()).max().unwrap_or(1);
        let kinds = [Chromosome::Autosome, Chromosome::X]
            .map(|kind| markers.iter().any(|&marker| self.markers[marker].inheritance() == kind).then_some(kind));
        let family = |&index: &usize| {
            let family = &self.families[index];
            let prepared = kinds.map(|kind| kind.map(|kind| Prepared::new(family, kind, alleles, linked)).transpose());
            let at = |&marker: &usize| {
                let (details, mut typing) = (&self.markers[marker], Typing::default());
                let prepared = prepared[details.inheritance() as usize]
                    .as_ref()
                    .map_err(Clone::clone)?
                    .as_ref()
                    .expect("each kind in use was prepared");
                let read = typing.read(family.at(marker), details, &prepared.nodes, &prepared.shape.hemizygous);
                read.and_then(|()| f(index, marker, prepared, &typing))
                    .map_err(|error| family.about(Some(details), error))
            };
            parallel::map(markers, 200 * markers.len() * family.pedigree.people().len(), at)
        };
        parallel::map(&(0..self.families.len()).collect::<Vec<_>>(), 1000 * markers.len() * self.families.len(), family)
    }

    pub fn all_markers(&self) -> Vec<usize> {
        (0..self.markers.len()).collect()
    }

    /// By family and marker. Genotypes that cannot all be right are an error.
    pub fn marker_ln_likelihoods(&self) -> Result<Vec<Vec<f64>>> {
        let one = |_, _, prepared: &Prepared, typing: &Typing| {
            if typing.clashes.is_empty() {
                ln_likelihood(&prepared.shape, &prepared.plan, &typing.frequencies, &typing.calls)
            } else {
                Ok(f64::NEG_INFINITY)
            }
        };
        let all = self.each_typing(&self.all_markers(), false, one)?;
        if all.iter().flatten().any(|ln| !ln.is_finite()) {
            self.require_consistent(&self.all_markers())?;
        }
        Ok(all)
    }

    /// A model of one marker's allele frequencies, with a term for each family.
    pub fn frequency_model(self: &Arc<Self>, marker: usize) -> Result<Model> {
        self.require_consistent(&[marker])?;
        let (study, details) = (self.clone(), &self.markers[marker]);
        let prepared = self
            .families
            .iter()
            .map(|family| Prepared::new(family, details.inheritance(), details.alleles.len(), false))
            .collect::<Result<Vec<_>>>()?;
        let formula = move |frequencies: Var| {
            let (frequencies, mut typing) = (frequencies.elements(), Typing::default());
            let mut term = |(family, Prepared { shape, nodes, plan }): (&Family, &Prepared)| {
                typing.read(family.at(marker), &study.markers[marker], nodes, &shape.hemizygous)?;
                ln_likelihood(shape, plan, &typing.lumped(&frequencies).collect::<Vec<_>>(), &typing.calls)
                    .map_err(|error| family.about(None, error))
            };
            Ok(Var::join(&study.families.iter().zip(&prepared).map(&mut term).collect::<Result<Vec<_>>>()?))
        };
        let space = Space::frequencies(&details.alleles, &self.counted_frequencies(marker))?;
        Ok(Model { title: Some(format!("Allele frequencies of {}", details.name)), ..Model::new(space, formula) })
    }
}
