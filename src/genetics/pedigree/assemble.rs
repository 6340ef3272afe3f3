//! Links people into families, and lists every fault that prevents it.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::{Pedigree, Person, Sex};
use crate::base::{Result, limits, words};
use crate::data::Table;

const LISTED_FAULTS: usize = 200;
const ROLES: [(&str, Sex); 2] = [("father", Sex::Male), ("mother", Sex::Female)];

/// What children who share their one known parent are to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnknownParent {
    /// Full sibs.
    Shared,
    /// Half sibs.
    Separate,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Repairs {
    pub unknown_parent: Option<UnknownParent>,
    /// Whether a parent who is named but has no row becomes a founder. Otherwise that is taken for a typing slip.
    pub add_parents: bool,
}

#[derive(Debug)]
pub struct Assembly {
    pub families: Vec<Pedigree>,
    /// What was added or assumed, for the user to see.
    pub notes: Vec<String>,
}

pub(super) struct Entry {
    pub family: String,
    pub person: Person,
    pub parents: [Option<String>; 2],
    /// A label that identical twins share.
    pub twin: Option<String>,
}

pub(super) struct Faults<'a> {
    lines: Option<&'a [usize]>,
    found: Vec<(usize, String)>,
}

impl<'a> Faults<'a> {
    pub fn new(lines: Option<&'a [usize]>) -> Self {
        Self { lines, found: Vec::new() }
    }

    fn place(&self, row: usize) -> String {
        self.lines.map_or_else(|| format!("row {row}"), |lines| format!("line {}", lines[row]))
    }

    pub fn add_row(&mut self, row: usize, problem: &str) {
        self.found.push((row, format!("{}: {problem}", self.place(row))));
    }

    pub fn add(&mut self, family: &str, person: &Person, problem: &str) {
        let place = person.row.map_or(String::new(), |row| format!("{}, ", self.place(row)));
        self.found.push((
            person.row.unwrap_or(usize::MAX),
            format!("{place}person {} in family {family}: {problem}", person.id),
        ));
    }

    fn finish(mut self) -> Result<()> {
        if self.found.is_empty() {
            return Ok(());
        }
        self.found.sort_by_key(|fault| fault.0);
        let mut list: Vec<String> = self.found.iter().take(LISTED_FAULTS).map(|fault| fault.1.clone()).collect();
        if self.found.len() > LISTED_FAULTS {
            list.push(format!("and {} more", self.found.len() - LISTED_FAULTS));
        }
        bail!("the pedigree has {}\n  {}", words::count(self.found.len(), "fault"), list.join("\n  "))
    }
}

/// One family while it is being put together.
struct Draft<'a, 'f> {
    name: String,
    people: Vec<Person>,
    positions: HashMap<String, usize>,
    faults: &'a mut Faults<'f>,
    added: &'a mut Vec<String>,
    sexed: &'a mut Vec<String>,
}

pub(super) fn assemble(
    entries: Vec<Entry>,
    data: &Arc<Table>,
    repairs: Repairs,
    mut faults: Faults,
) -> Result<Assembly> {
    let mut grouped = IndexMap::<String, Vec<Entry>>::new();
    entries.into_iter().for_each(|entry| grouped.entry(entry.family.clone()).or_default().push(entry));
    let (mut families, mut added, mut sexed) = (Vec::new(), Vec::new(), Vec::new());
    for (name, entries) in grouped {
        limits::check()?;
        let mut draft = Draft {
            name,
            people: Vec::new(),
            positions: HashMap::default(),
            faults: &mut faults,
            added: &mut added,
            sexed: &mut sexed,
        };
        let entries: Vec<Entry> = entries.into_iter().filter(|entry| draft.enrol(&entry.person)).collect();
        let named: Vec<_> =
            entries.iter().enumerate().map(|(child, entry)| draft.find_parents(child, entry, repairs)).collect();
        draft.check_sexes(&named);
        draft.complete_parents(&entries, &named, repairs);
        draft.pair_twins(&entries);
        let descent = draft.order_by_descent();
        let Draft { name, people, positions, .. } = draft;
        families.push(Pedigree { name, people, positions, descent, data: data.clone(), variances: Default::default() });
    }
    faults.finish()?;
    let note = |what: &str, items: Vec<String>| {
        let more = if items.len() > 8 { format!("; and {} more", items.len() - 8) } else { String::new() };
        (!items.is_empty()).then(|| format!("{what}: {}{more}", items[..items.len().min(8)].join("; ")))
    };
    let notes = [note("added as stand-in founders", added), note("sex taken from being a parent", sexed)];
    Ok(Assembly { families, notes: notes.into_iter().flatten().collect() })
}

impl Draft<'_, '_> {
    fn fault(&mut self, person: usize, problem: &str) {
        self.faults.add(&self.name, &self.people[person], problem);
    }

    fn enrol(&mut self, person: &Person) -> bool {
        if let Some(&first) = self.positions.get(&person.id) {
            let first = self.faults.place(self.people[first].row.unwrap_or(0));
            self.faults.add(&self.name, person, &format!("this id is already used on {first}"));
            return false;
        }
        self.positions.insert(person.id.clone(), self.people.len());
        self.people.push(person.clone());
        true
    }

    fn add_founder(&mut self, mut id: String, side: usize, child: usize) -> usize {
        while self.positions.contains_key(&id) {
            id.push('\'');
        }
        self.added.push(format!("{id}, {} of {} in family {}", ROLES[side].0, self.people[child].id, self.name));
        self.enrol(&Person { id, sex: Some(ROLES[side].1), ..Person::default() });
        self.people.len() - 1
    }

    fn find_parents(&mut self, child: usize, entry: &Entry, repairs: Repairs) -> [Option<usize>; 2] {
        if let [Some(father), Some(mother)] = &entry.parents
            && father == mother
        {
            self.fault(child, &format!("{father} is given as both father and mother"));
            return [None; 2];
        }
        [0, 1].map(|side| {
            let (id, role) = (entry.parents[side].as_ref()?, ROLES[side].0);
            match self.positions.get(id) {
                Some(&parent) if parent == child => self.fault(child, &format!("is their own {role}")),
                Some(&parent) => return Some(parent),
                None if repairs.add_parents => return Some(self.add_founder(id.clone(), side, child)),
                None => {
                    // Faults past the end of the list need no advice, and looking for it takes time.
                    let others =
                        self.people.iter().filter(|p| p.id != entry.person.id && p.sex != Some(ROLES[1 - side].1));
                    let looked_at = if self.faults.found.len() < LISTED_FAULTS { usize::MAX } else { 0 };
                    let others: Vec<&str> = others.take(looked_at).map(|person| person.id.as_str()).collect();
                    let advice = match words::nearest(id, &others) {
                        Some(nearest) => format!("did you mean {nearest}?"),
                        None => "add a row, or use `add_parents: true`".to_owned(),
                    };
                    self.fault(child, &format!("the {role} {id} is not in this family; {advice}"));
                }
            }
            None
        })
    }

    fn check_sexes(&mut self, named: &[[Option<usize>; 2]]) {
        let mut first_child = vec![[None; 2]; self.people.len()];
        for (child, parents) in named.iter().enumerate().rev() {
            (0..2)
                .for_each(|side| parents[side].into_iter().for_each(|parent| first_child[parent][side] = Some(child)));
        }
        for (parent, children) in first_child.into_iter().enumerate() {
            let roles = [0, 1]
                .map(|side| children[side].map(|child| format!("the {} of {}", ROLES[side].0, self.people[child].id)));
            let (role, sex) = match roles {
                [None, None] => continue,
                [Some(father), Some(mother)] => {
                    self.fault(parent, &format!("is {father} but also {mother}"));
                    continue;
                }
                [Some(role), None] => (role, Sex::Male),
                [None, Some(role)] => (role, Sex::Female),
            };
            match self.people[parent].sex {
                Some(recorded) if recorded != sex => {
                    self.fault(parent, &format!("is recorded as {} but is {role}", recorded.word()))
                }
                Some(_) => {}
                None => {
                    self.people[parent].sex = Some(sex);
                    self.sexed.push(format!("{} in family {} is {}", self.people[parent].id, self.name, sex.word()));
                }
            }
        }
    }

    /// Gives a stand-in to each child with one known parent.
    fn complete_parents(&mut self, entries: &[Entry], named: &[[Option<usize>; 2]], repairs: Repairs) {
        let mut earlier = HashMap::<usize, (usize, usize)>::default();
        for (child, parents) in named.iter().enumerate() {
            let (known, side) = match *parents {
                [Some(father), Some(mother)] => {
                    self.people[child].parents = Some([father, mother]);
                    continue;
                }
                [Some(known), None] if entries[child].parents[1].is_none() => (known, 1),
                [None, Some(known)] if entries[child].parents[0].is_none() => (known, 0),
                _ => continue,
            };
            let stand_in = match (earlier.get(&known).copied(), repairs.unknown_parent) {
                (Some((_, stand_in)), Some(UnknownParent::Shared)) => stand_in,
                (Some((sib, stand_in)), None) => {
                    let problem = format!(
                        "has the same {} as {}, and neither has a known {}; use `unknown_parent: \"shared\"` if such \
                         children are full sibs, or \"separate\" if they are half sibs",
                        ROLES[1 - side].0,
                        self.people[sib].id,
                        ROLES[side].0
                    );
                    self.fault(child, &problem);
                    stand_in
                }
                _ => self.add_founder(format!("{}_of_{}", ROLES[side].0, self.people[child].id), side, child),
            };
            earlier.entry(known).or_insert((child, stand_in));
            self.people[child].parents = Some(if side == 0 { [stand_in, known] } else { [known, stand_in] });
        }
    }

    /// A label may be used again in another sibship.
    fn pair_twins(&mut self, entries: &[Entry]) {
        let mut sets = IndexMap::<_, Vec<usize>>::new();
        for (person, entry) in entries.iter().enumerate() {
            entry
                .twin
                .iter()
                .for_each(|label| sets.entry((label, self.people[person].parents)).or_default().push(person));
        }
        for ((label, _), twins) in sets {
            let sex = twins.iter().find_map(|&twin| self.people[twin].sex);
            if twins.len() == 1 {
                self.fault(
                    twins[0],
                    &format!("is marked as identical twin `{label}`, but no one with the same parents has that mark"),
                );
            }
            for &twin in &twins {
                if self.people[twin].sex.is_some_and(|own| Some(own) != sex) {
                    self.fault(
                        twin,
                        &format!("is not of the same sex as the identical twin {}", self.people[twins[0]].id),
                    );
                }
                self.people[twin].sex = sex;
                self.people[twin].twin_of = Some(twins[0]).filter(|&first| first != twin);
            }
        }
    }

    /// A depth-first walk through ancestors, with its own stack since lineages can be long.
    fn order_by_descent(&mut self) -> Vec<usize> {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            New,
            Open,
            Done,
        }
        let mut states = vec![State::New; self.people.len()];
        let (mut order, mut path) = (Vec::new(), Vec::new());
        for start in 0..self.people.len() {
            if states[start] == State::New {
                path.push((start, 0));
            }
            while let Some((person, next)) = path.pop() {
                states[person] = State::Open;
                let Person { parents, twin_of, .. } = self.people[person];
                let Some(earlier) = parents.into_iter().flatten().chain(twin_of).nth(next) else {
                    states[person] = State::Done;
                    order.push(person);
                    continue;
                };
                path.push((person, next + 1));
                match states[earlier] {
                    State::New => path.push((earlier, 0)),
                    State::Open => {
                        let cycle = path.iter().skip_while(|step| step.0 != earlier).take(20).map(|step| step.0);
                        let ids: Vec<&str> = cycle.chain([earlier]).map(|step| self.people[step].id.as_str()).collect();
                        self.fault(earlier, &format!("is their own ancestor: {}", ids.join(" is a child of ")));
                    }
                    State::Done => {}
                }
            }
        }
        order
    }
}
