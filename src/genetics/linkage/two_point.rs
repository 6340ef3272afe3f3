//! A trait locus and one marker, by peeling. A genotype is the marker's, with a trait allele beside each of its two.

use std::f64::consts::LN_10;
use std::sync::{Arc, OnceLock};

use super::LodPeak;
use super::disease::Disease;
use crate::base::Result;
use crate::genetics::peeling::single::founder_chance;
use crate::genetics::peeling::{Domains, Entries, LANES, Lanes, Locus, Shape, Weight, Y};
use crate::genetics::study::likelihood::Prepared;
use crate::genetics::study::{Study, Typing};
use crate::numeric::autodiff::{Real, Tape, Var};
use crate::numeric::em::EmProblem;
use crate::numeric::likelihood::{Model, Space};

struct Pair<'a, W> {
    shape: &'a Shape,
    domains: &'a Domains,
    frequencies: &'a [f64],
    disease_frequency: f64,
    evidence: &'a [[f64; 3]],
    /// For fathers and for mothers: the chance of each parental gamete of a double heterozygote, and of each
    /// recombinant one.
    gametes: [[W; 2]; 2],
    constant: fn(f64) -> W,
}

impl<W: Weight> Pair<'_, W> {
    /// The trait's alleles, as (paternal, maternal). A man's paternal one on the X is a dummy.
    #[inline(always)]
    fn phases(&self, node: usize) -> &'static [[u32; 2]] {
        if self.shape.hemizygous[node] { &[[0, 0], [0, 1]] } else { &[[0, 0], [0, 1], [1, 0], [1, 1]] }
    }
}

impl<W: Weight> Locus<W> for Pair<'_, W> {
    fn sizes(&self, node: usize) -> [usize; 3] {
        let [genotypes, paternal, maternal] = self.domains.sizes(node);
        [genotypes * self.phases(node).len(), paternal * self.phases(node).len() / 2, 2 * maternal]
    }

    #[inline(always)]
    fn person(&self, node: usize, entries: &mut Entries<W>) {
        let (phases, is_man) = (self.phases(node), self.shape.hemizygous[node]);
        let prior = |allele: u32| if allele == 1 { self.disease_frequency } else { 1.0 - self.disease_frequency };
        for (index, &[a, b]) in (0..).zip(self.domains.genotypes(node)) {
            for (state, &[paternal, maternal]) in (index * phases.len() as u32..).zip(phases) {
                let seen = self.evidence[node][(maternal + if is_man { maternal } else { paternal }) as usize];
                if seen == 0.0 {
                    continue;
                } else if self.shape.parents[node].is_none() {
                    let chance = founder_chance(self.frequencies, [a, b])
                        * prior(maternal)
                        * if is_man { 1.0 } else { prior(paternal) };
                    entries.push(([state, 0, 0], (self.constant)(seen * chance)));
                } else if let (Some(a), Some(b)) = (self.domains.gamete(node, 0, a), self.domains.gamete(node, 1, b)) {
                    entries.push((
                        [state, if is_man { a } else { 2 * a + paternal }, 2 * b + maternal],
                        (self.constant)(seen),
                    ));
                }
            }
        }
    }

    #[inline(always)]
    fn transmission(&self, child: usize, side: usize, entries: &mut Entries<W>) {
        let parent = self.shape.parents[child].map_or(child, |parents| parents[side]);
        let (phases, whole, half) = (self.phases(parent), (self.constant)(1.0), (self.constant)(0.5));
        for (index, &[a, b]) in (0..).zip(self.domains.genotypes(parent)) {
            let markers = [self.domains.gamete(child, side, a), self.domains.gamete(child, side, b)];
            for (state, &[first, second]) in (index * phases.len() as u32..).zip(phases) {
                let mut pass = |marker: Option<u32>, allele: u32, chance: &W| {
                    entries.extend(marker.map(|marker| ([state, 2 * marker + allele, 0], chance.clone())))
                };
                match (markers[0] == markers[1], first == second) {
                    _ if a == Y && self.shape.hemizygous[child] => pass(Some(0), 0, &whole),
                    _ if a == Y => pass(markers[1], second, &whole),
                    (true, true) => pass(markers[0], first, &whole),
                    (true, false) | (false, true) => {
                        pass(markers[0], first, &half);
                        pass(markers[1], second, &half);
                    }
                    (false, false) => {
                        let [parental, recombinant] = &self.gametes[side];
                        pass(markers[0], first, parental);
                        pass(markers[1], second, parental);
                        pass(markers[0], second, recombinant);
                        pass(markers[1], first, recombinant);
                    }
                }
            }
        }
    }
}

/// For each node, the chance of its phenotype with 0, 1 and 2 copies of the disease allele.
type Evidence = Vec<[f64; 3]>;

pub struct TwoPoint {
    pub study: Arc<Study>,
    pub disease: Disease,
    /// For each family, each node's evidence on an autosome and on the X.
    evidence: Vec<[OnceLock<Result<Evidence>>; 2]>,
}

impl TwoPoint {
    pub fn new(study: Arc<Study>, disease: Disease) -> Self {
        Self { evidence: study.families.iter().map(|_| Default::default()).collect(), study, disease }
    }

    /// `None` if the marker's genotypes are impossible.
    fn with_pair<W: Weight, T>(
        &self,
        [family, marker]: [usize; 2],
        prepared: &Prepared,
        typing: &Typing,
        constant: fn(f64) -> W,
        work: impl FnOnce(Pair<W>) -> Result<T>,
    ) -> Result<Option<T>> {
        let (Prepared { shape, nodes, .. }, frequencies) = (prepared, &typing.frequencies[..]);
        let evidence = self.evidence[family][self.study.markers[marker].inheritance() as usize].get_or_init(|| {
            self.disease.node_evidence(&self.study.families[family].pedigree, nodes, &shape.hemizygous)
        });
        let evidence = evidence.as_ref().map_err(Clone::clone)?;
        let domains =
            Domains::eliminated(shape, frequencies.len(), true, &typing.calls).filter(|_| typing.clashes.is_empty());
        let gametes = [0; 2].map(|_| [0; 2].map(|_| constant(0.25)));
        domains
            .map(|domains| {
                work(Pair {
                    shape,
                    domains: &domains,
                    frequencies,
                    disease_frequency: self.disease.frequency,
                    evidence,
                    gametes,
                    constant,
                })
            })
            .transpose()
    }

    /// By family, marker and pair of recombination fractions, which are the fathers' and the mothers'.
    pub fn lods(&self, markers: &[usize], thetas: &[[f64; 2]]) -> Result<Vec<Vec<Vec<f64>>>> {
        let all: Vec<[f64; 2]> = [[0.5; 2]].into_iter().chain(thetas.iter().copied()).collect();
        let at = |family, marker, prepared: &Prepared, typing: &Typing| {
            self.with_pair(
                [family, marker],
                prepared,
                typing,
                |x| Lanes([x; LANES]),
                |mut pair| {
                    let mut logs = Vec::with_capacity(all.len() + LANES);
                    for block in all.chunks(LANES) {
                        let lanes = |side: usize, f: fn(f64) -> f64| {
                            Lanes(std::array::from_fn(|lane| f(block[lane % block.len()][side])))
                        };
                        pair.gametes = [0, 1]
                            .map(|side| [lanes(side, |theta| 0.5 * (1.0 - theta)), lanes(side, |theta| 0.5 * theta)]);
                        let peeled = prepared.plan.run(&pair, &Lanes([1.0; LANES]))?;
                        logs.extend((0..block.len()).map(|lane| peeled.table[0].0[lane].ln() + peeled.ln_scale[lane]));
                    }
                    Ok(logs[0]
                        .is_finite()
                        .then(|| logs[1..].iter().map(|ln| (ln - logs[0]) / LN_10).collect::<Vec<_>>()))
                },
            )
        };
        let found = self.study.each_typing(markers, true, at)?;
        if let Some(family) = found.iter().position(|family| family.iter().any(|lods| !matches!(lods, Some(Some(_))))) {
            self.study.require_consistent(markers)?;
            return Err(self.study.families[family].about(None, impossible_phenotypes()));
        }
        Ok(found.into_iter().map(|family| family.into_iter().flatten().flatten().collect()).collect())
    }

    pub fn total_lods(&self, marker: usize, thetas: &[f64]) -> Result<Vec<f64>> {
        let lods = self.lods(&[marker], &thetas.iter().map(|&theta| [theta; 2]).collect::<Vec<_>>())?;
        Ok((0..thetas.len()).map(|i| lods.iter().map(|family| family[0][i]).sum()).collect())
    }

    /// Each family's log-likelihood, recorded as a function of the gametes' chances.
    fn terms(&self, marker: usize, gametes: [[Var; 2]; 2]) -> Result<Var> {
        let (details, mut typing) = (&self.study.markers[marker], Typing::default());
        let mut term = |(index, family)| {
            let prepared = Prepared::new(family, details.inheritance(), details.alleles.len(), true)?;
            typing.read(family.at(marker), details, &prepared.nodes, &prepared.shape.hemizygous)?;
            let peeled = self.with_pair([index, marker], &prepared, &typing, Var::from, |pair| {
                prepared.plan.run(&Pair { gametes, ..pair }, &Var::from(1.0))
            });
            Ok(peeled
                .map_err(|error| family.about(Some(details), error))?
                .map_or(f64::NEG_INFINITY.into(), |peeled| peeled.table[0].log() + peeled.ln_scale))
        };
        Ok(Var::join(&self.study.families.iter().enumerate().map(&mut term).collect::<Result<Vec<_>>>()?))
    }

    pub fn peak(&self, marker: usize) -> Result<LodPeak> {
        const STEP: f64 = 1e-6;
        // The slope's sign is all that is needed, and the lanes give a close pair of points at no cost.
        let curve = |theta: f64| {
            let lods = self.total_lods(
                marker,
                &[theta, theta * (1.0 - STEP), theta * (1.0 + STEP) + 1e-9 * f64::from(theta < 1e-9)],
            )?;
            Ok((lods[0], lods[2] - lods[1]))
        };
        LodPeak::find(&curve, 20)
    }

    /// Its parameter is `theta`, or `male` and `female`.
    pub fn model(self: &Arc<Self>, marker: usize, by_sex: bool) -> Result<Model> {
        self.lods(&[marker], &[])?;
        let (mut space, own) = (Space::default(), self.clone());
        for name in if by_sex { &["male", "female"][..] } else { &["theta"] } {
            space.scalar(name, 0.25, [0.0, 0.5])?;
        }
        let formula = move |thetas: Var| {
            own.terms(
                marker,
                [0, 1].map(|side| {
                    [thetas.element(side).complement(), thetas.element(side)].map(|share| share * 0.5.into())
                }),
            )
        };
        let tape = Tape::record(&[0.25; 4], |chances| {
            self.terms(marker, [0, 2].map(|first| [chances.element(first), chances.element(first + 1)]))
        })?;
        let title = Some(format!("Linkage to {}", self.study.markers[marker].name));
        Ok(Model { title, em: Some(std::rc::Rc::new(Counting(tape.into()))), ..Model::new(space, formula) })
    }
}

pub fn impossible_phenotypes() -> crate::base::Error {
    error!("its phenotypes cannot happen under the disease model"; "allow a phenocopy rate above 0 or a penetrance below 1, or check the statuses")
}

/// The log-likelihood in the four gamete chances. Each one's exponent counts the meioses of its kind in doubly
/// heterozygous parents, so a chance times the slope in it is the expected count.
struct Counting(std::cell::RefCell<Tape>);

impl Counting {
    fn chances(thetas: &[f64]) -> [f64; 4] {
        let [male, female] = [thetas[0], thetas[thetas.len() - 1]];
        [1.0 - male, male, 1.0 - female, female].map(|share| 0.5 * share)
    }
}

impl EmProblem for Counting {
    fn update(&self, thetas: &[f64]) -> Result<Vec<f64>> {
        let (chances, mut tape) = (Self::chances(thetas), self.0.borrow_mut());
        tape.replay(&chances)?;
        let counts: Vec<f64> = tape.gradient(None)?.iter().zip(chances).map(|(slope, chance)| slope * chance).collect();
        let share = |(counts, &theta): (&[f64], &f64)| {
            Some(counts.iter().skip(1).step_by(2).sum::<f64>() / counts.iter().sum::<f64>())
                .filter(|share| !share.is_nan())
                .unwrap_or(theta)
                .min(0.5)
        };
        Ok(counts.chunks(4 / thetas.len()).zip(thetas).map(share).collect())
    }

    fn ln_likelihood(&self, thetas: &[f64]) -> Result<f64> {
        let mut tape = self.0.borrow_mut();
        tape.replay(&Self::chances(thetas))?;
        Ok(tape.terms().iter().sum())
    }
}
