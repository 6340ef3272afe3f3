//! A trait locus with known parameters.

use crate::base::Result;
use crate::data::{Cell, Vector};
use crate::genetics::pedigree::Pedigree;
use crate::genetics::pedigree::coding::{self, StatusCoding};
use crate::numeric::arithmetic::Comparison;

#[derive(Clone, Debug)]
pub struct Condition {
    pub column: String,
    pub comparison: Comparison,
    pub value: String,
}

#[derive(Clone, Debug)]
pub struct Rule {
    /// `None` fits everyone.
    pub condition: Option<Condition>,
    /// For 0, 1 and 2 copies of the disease allele.
    pub penetrance: [f64; 3],
    /// For men without and with the allele on the X. The default is that of 0 and 2 copies.
    pub hemizygous: Option<[f64; 2]>,
}

#[derive(Clone, Debug)]
pub struct Disease {
    pub frequency: f64,
    /// The first that fits a person applies.
    pub rules: Vec<Rule>,
    /// The column of disease status, if it is not the family's own.
    pub column: Option<String>,
}

impl Condition {
    /// `None` if the person's value is missing.
    fn holds(&self, cell: Cell) -> Result<Option<bool>> {
        let (own, wanted) = (cell.to_string(), &self.value);
        Ok(match (cell, own.parse::<f64>(), wanted.parse::<f64>()) {
            (Cell::Missing, ..) => None,
            (cell, ..) if self.column.eq_ignore_ascii_case("sex") => Some(self.comparison.holds(
                coding::sex(&cell)?.map(|sex| sex as u8),
                coding::sex(&Cell::Text(wanted.as_str().into()))?.map(|sex| sex as u8),
            )),
            (_, Ok(own), Ok(wanted)) => Some(self.comparison.holds(own, wanted)),
            _ if self.comparison.is_equality() => Some(self.comparison.holds(&own, wanted)),
            _ => bail!("`{}` is {own:?}, which cannot be compared with {wanted}", self.column),
        })
    }
}

/// Each person's status, from the family's own or from another column.
pub fn statuses(pedigree: &Pedigree, column: Option<&str>) -> Result<Vec<Option<bool>>> {
    let Some(column) = column else { return Ok(pedigree.people().iter().map(|person| person.affected).collect()) };
    match pedigree.column(column)? {
        Vector::Numbers(_) => {
            bail!("`{column}` holds numbers, which could be coded 0/1 or 1/2"; "make it true and false first, with `annotate`")
        }
        words => words.cells().map(|cell| StatusCoding::OneTwo.read(&cell)).collect(),
    }
}

impl Disease {
    pub fn check(&self) -> Result<()> {
        let penetrances =
            self.rules.iter().flat_map(|rule| rule.penetrance.iter().chain(rule.hemizygous.iter().flatten()));
        if !(self.frequency > 0.0 && self.frequency < 1.0)
            || self.rules.is_empty()
            || !penetrances.into_iter().all(|p| (0.0..=1.0).contains(p))
        {
            bail!("the frequency must be between 0 and 1, and each penetrance from 0 to 1");
        }
        Ok(())
    }

    /// With another penetrance and phenocopy rate. The heterozygote keeps its place between the homozygotes.
    pub fn with_risks(&self, penetrance: f64, phenocopy: f64) -> Result<Self> {
        let dominance = match self.rules[..] {
            [Rule { condition: None, hemizygous: None, penetrance: [f0, f1, f2] }] if f0 != f2 => (f1 - f0) / (f2 - f0),
            _ => bail!("this needs a disease model with one set of penetrances, which differ between the homozygotes"),
        };
        let penetrance = [phenocopy, (1.0 - dominance) * phenocopy + dominance * penetrance, penetrance];
        let changed = Self { rules: vec![Rule { condition: None, hemizygous: None, penetrance }], ..self.clone() };
        changed.check().map(|()| changed)
    }

    /// For each person, the probability of the phenotype with 0, 1 and 2 copies, or `None` if it is unknown. A missing
    /// covariate makes it so, and the second result counts such people. A man on the X has 0 or 2 copies.
    pub fn evidence(
        &self,
        pedigree: &Pedigree,
        hemizygous: impl Fn(usize) -> bool,
    ) -> Result<(Vec<Option<[f64; 3]>>, usize)> {
        let columns = self
            .rules
            .iter()
            .map(|rule| rule.condition.as_ref().map(|condition| pedigree.column(&condition.column)).transpose())
            .collect::<Result<Vec<_>>>()?;
        let mut uncovered = 0;
        let mut person = |(person, status): (usize, Option<bool>)| {
            let Some(affected) = status else { return Ok(None) };
            for (rule, column) in self.rules.iter().zip(&columns) {
                match rule
                    .condition
                    .iter()
                    .zip(column)
                    .map(|(condition, column)| condition.holds(column.get(person)))
                    .next()
                    .unwrap_or(Ok(Some(true)))?
                {
                    Some(false) => continue,
                    None => return Ok((uncovered += 1, None).1),
                    Some(true) => {}
                }
                let risks = rule
                    .hemizygous
                    .filter(|_| hemizygous(person))
                    .map_or(rule.penetrance, |[without, with]| [without, with, with]);
                return Ok(Some(risks.map(|risk| if affected { risk } else { 1.0 - risk })));
            }
            bail!("no class of the disease model fits person {}", pedigree.people()[person].id; "check the liability column against the model")
        };
        let evidence =
            statuses(pedigree, self.column.as_deref())?.into_iter().enumerate().map(&mut person).collect::<Result<_>>();
        Ok((evidence.map_err(|error| error.within(format_args!("family {}", pedigree.name())))?, uncovered))
    }

    /// The evidence of each node, where `nodes` has each person's. People without a node are passed over.
    pub fn node_evidence(&self, pedigree: &Pedigree, nodes: &[usize], hemizygous: &[bool]) -> Result<Vec<[f64; 3]>> {
        let mut all = vec![[1.0; 3]; hemizygous.len()];
        let (evidence, _) = self.evidence(pedigree, |person| hemizygous.get(nodes[person]) == Some(&true))?;
        for (&node, own) in nodes.iter().zip(evidence) {
            if let Some((total, own)) = all.get_mut(node).zip(own) {
                *total = [0, 1, 2].map(|copies| total[copies] * own[copies]);
            }
        }
        Ok(all)
    }
}
