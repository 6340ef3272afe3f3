//! How closely people are related.

use std::rc::Rc;

use super::Id;
use crate::base::Result;
use crate::data::{Table, Vector};
use crate::genetics::pedigree::{Chromosome, Pedigree};
use crate::script::Value;

functions! {
    /// The probability that a gene drawn from `a` and one drawn from `b` are identical by descent. Without them, the
    /// matrix for everyone. Founders are unrelated and not inbred.
    /// > kinship(nuclear(2), "3", "4")
    /// > kinship(nuclear(2), #{ chromosome: "X" })
    fn kinship(family: Rc<Pedigree>, a: Option<Id>, b: Option<Id>; chromosome: Chromosome = "autosome") {
        match (a, b) {
            (Some(a), Some(b)) => Value::from(family.kinship(family.position(&a.0)?, family.position(&b.0)?, chromosome)?),
            (None, None) => family.kinship_matrix(chromosome)?.into(),
            _ => bail!("give two people, or none for the whole matrix"),
        }
    }

    /// The probability that a person's two genes are identical by descent, or a table of it for everyone. It is NA for
    /// a man's X.
    /// > inbreeding(cousins(1, #{ child: true }))
    fn inbreeding(family: Rc<Pedigree>, person: Option<Id>; chromosome: Chromosome = "autosome") {
        match person {
            Some(person) => Value::from(family.inbreeding(family.position(&person.0)?, chromosome)?),
            None => {
                let all = (0..family.people().len()).map(|person| family.inbreeding(person, chromosome));
                Table::new([("id", Vector::texts(family.ids())), ("inbreeding", all.collect::<Result<_>>()?)])?.into()
            }
        }
    }
}
