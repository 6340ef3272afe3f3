//! The textbook families. People are numbered from 1, generation by generation.

use super::{Origin, Pedigree, Repairs, Sex, from_table};
use crate::base::Result;
use crate::data::{Table, Vector};

#[derive(Default)]
struct Sketch(Vec<([usize; 2], Sex)>);

impl Sketch {
    fn child(&mut self, parents: [usize; 2], sex: Sex) -> usize {
        self.0.push((parents, sex));
        self.0.len()
    }

    fn founder(&mut self, sex: Sex) -> usize {
        self.child([0, 0], sex)
    }

    fn couple(&mut self) -> [usize; 2] {
        [self.founder(Sex::Male), self.founder(Sex::Female)]
    }

    /// Two sibships, by one shared parent or by two.
    fn half_sib_parents(&mut self, shared: Sex) -> [[usize; 2]; 2] {
        let other = if shared == Sex::Male { Sex::Female } else { Sex::Male };
        let [left, middle, right] = [other, shared, other].map(|sex| self.founder(sex));
        [left, right].map(|mate| if shared == Sex::Male { [middle, mate] } else { [mate, middle] })
    }

    /// Ends with a man and a woman from the two sibships and, if asked, their daughter.
    fn close(mut self, [left, right]: [[usize; 2]; 2], with_child: bool) -> Result<Pedigree> {
        let pair = [self.child(left, Sex::Male), self.child(right, Sex::Female)];
        if with_child {
            self.child(pair, Sex::Female);
        }
        self.finish()
    }

    fn finish(self) -> Result<Pedigree> {
        let parent = |side: usize| Vector::counts(self.0.iter().map(|person| person.0[side]));
        let table = Table::new([
            ("id", Vector::counts(1..=self.0.len())),
            ("father", parent(0)),
            ("mother", parent(1)),
            ("sex", Vector::texts(self.0.iter().map(|person| person.1.word()))),
        ])?;
        Ok(from_table(&table, Origin::default(), Repairs::default())?.families.remove(0))
    }
}

pub fn nuclear(children: &[Sex]) -> Result<Pedigree> {
    let mut sketch = Sketch::default();
    let parents = sketch.couple();
    for &sex in children {
        sketch.child(parents, sex);
    }
    sketch.finish()
}

pub fn half_sibs(shared: Sex, with_child: bool) -> Result<Pedigree> {
    let mut sketch = Sketch::default();
    let parents = sketch.half_sib_parents(shared);
    sketch.close(parents, with_child)
}

/// Degree 0 gives sibs, 1 first cousins, and so on. The two lines of descent run through men.
pub fn cousins(degree: usize, with_child: bool) -> Result<Pedigree> {
    let mut sketch = Sketch::default();
    let mut parents = [sketch.couple(); 2];
    for _ in 0..degree {
        parents = parents.map(|couple| [sketch.child(couple, Sex::Male), sketch.founder(Sex::Female)]);
    }
    sketch.close(parents, with_child)
}

/// The children of two brothers and two sisters.
pub fn double_first_cousins(with_child: bool) -> Result<Pedigree> {
    let mut sketch = Sketch::default();
    let [left, right] = [sketch.couple(), sketch.couple()];
    let brothers = [0; 2].map(|_| sketch.child(left, Sex::Male));
    let parents = brothers.map(|brother| [brother, sketch.child(right, Sex::Female)]);
    sketch.close(parents, with_child)
}
