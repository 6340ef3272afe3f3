//! How closely people are related.

use std::rc::Rc;

use super::Id;
use crate::base::Result;
use crate::data::{Table, Vector};
use crate::genetics::pedigree::{Chromosome, Pedigree, ibd_from_jacquard};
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

    /// The chances that two people share 0, 1 and 2 genes identical by descent. Neither may be inbred.
    /// > let family = double_first_cousins();
    /// > ibd_coefficients(family, family.ids[family.size - 2], last(family.ids))
    fn ibd_coefficients(family: Rc<Pedigree>, a: Id, b: Id) {
        let states = family.jacquard([family.position(&a.0)?, family.position(&b.0)?], Chromosome::Autosome)?;
        ibd_from_jacquard(&states).ok_or_else(|| error!("one of the two is inbred"; "use `jacquard`, whose nine states cover that"))?.to_vec()
    }

    /// Jacquard's nine condensed identity coefficients, in his order. On the X, a man's one gene counts as both of his.
    /// > jacquard(nuclear(["M", "F"]).add_children(3, 4, 2), 5, 6)
    fn jacquard(family: Rc<Pedigree>, a: Id, b: Id; chromosome: Chromosome = "autosome") {
        family.jacquard([family.position(&a.0)?, family.position(&b.0)?], chromosome)?.to_vec()
    }
}
