//! A study's markers in order along each chromosome, and the places at which to report.

use crate::base::{Result, limits, words};
use crate::data::number::round_significant;
use crate::data::summary;
use crate::genetics::pedigree::Chromosome;
use crate::genetics::study::{Study, UNREAD};
use crate::numeric::distributions::Distribution;

/// Positions that differ by less are the same.
const SAME_PLACE: f64 = 1e-9;

#[derive(Clone, Debug)]
pub enum Places {
    Markers,
    /// Multiples of this many centimorgans, from at or before the first marker to at or after the last.
    Grid(f64),
    Given(Vec<f64>),
}

/// One chromosome. Each position is on the average, male and female maps.
#[derive(Clone, Debug)]
pub struct Segment {
    pub name: String,
    pub inheritance: Chromosome,
    pub markers: Vec<usize>,
    pub positions: Vec<[f64; 3]>,
    /// In rising order.
    pub places: Vec<[f64; 3]>,
}

impl Segment {
    pub fn is_x(&self) -> bool {
        self.inheritance == Chromosome::X
    }

    /// Between markers each sex's map is interpolated. Beyond them, all three advance alike.
    pub fn locate(&self, cm: f64) -> [f64; 3] {
        let next = self.positions.partition_point(|position| position[0] <= cm + SAME_PLACE);
        match (next.checked_sub(1).map(|last| self.positions[last]), self.positions.get(next)) {
            (Some(left), _) if cm - left[0] < SAME_PLACE => left,
            (Some(left), Some(right)) => [0, 1, 2].map(|map| {
                if map == 0 { cm } else { left[map] + (right[map] - left[map]) * (cm - left[0]) / (right[0] - left[0]) }
            }),
            (left, _) => {
                left.unwrap_or(self.positions[0]).map(|position| position - left.unwrap_or(self.positions[0])[0] + cm)
            }
        }
    }

    pub fn all(study: &Study, places: &Places) -> Result<Vec<Self>> {
        let mut by_name = indexmap::IndexMap::<&str, Vec<usize>>::new();
        for (index, marker) in study.markers.iter().enumerate() {
            if !marker.position.iter().all(|cm| cm.is_finite())
                || matches!(&*marker.chromosome, "Y" | "XY" | "MT" | "M" | "24" | "25" | "26")
            {
                bail!("marker {} has no position on an autosome or the X", marker.name; "give the study a map, or leave the marker out with `subset`");
            }
            by_name.entry(&marker.chromosome).or_default().push(index);
        }
        if by_name.is_empty() {
            bail!("the study has no markers");
        }
        by_name.sort_by_key(|name, _| (name.parse::<u32>().unwrap_or(u32::MAX), name.to_string()));
        by_name.into_values().map(|markers| Self::new(study, markers, places)).collect()
    }

    fn new(study: &Study, mut markers: Vec<usize>, places: &Places) -> Result<Self> {
        markers.sort_by(|&a, &b| {
            study.markers[a].position.partial_cmp(&study.markers[b].position).expect("positions are finite")
        });
        let positions: Vec<[f64; 3]> = markers.iter().map(|&marker| study.markers[marker].position).collect();
        if let Some(at) = positions.windows(2).position(|pair| pair[1][1] < pair[0][1] || pair[1][2] < pair[0][2]) {
            bail!("the male or female map runs backwards at marker {}", study.markers[markers[at + 1]].name);
        }
        let mut wanted: Vec<f64> = match places {
            Places::Markers => positions.iter().map(|position| position[0]).collect(),
            Places::Given(given) => given.clone(),
            Places::Grid(step) => {
                let (first, last) = (
                    (positions[0][0] / step + SAME_PLACE).floor(),
                    (positions[positions.len() - 1][0] / step - SAME_PLACE).ceil(),
                );
                limits::reserve::<[f64; 8]>(((last - first) as usize).saturating_mul(study.families.len()))?;
                (0..=(last - first) as usize).map(|i| round_significant((first + i as f64) * step, 12) + 0.0).collect()
            }
        };
        if wanted.is_empty() || !wanted.iter().all(|cm| cm.is_finite()) {
            bail!("the positions must be finite numbers");
        }
        wanted.sort_by(f64::total_cmp);
        wanted.dedup();
        let first = &study.markers[markers[0]];
        let mut segment = Self {
            name: first.chromosome.clone(),
            inheritance: first.inheritance(),
            markers,
            positions,
            places: Vec::new(),
        };
        segment.places = wanted.into_iter().map(|cm| segment.locate(cm)).collect();
        Ok(segment)
    }

    /// Markers at least `gap` apart. Of those in the first half of each gap, it takes the most heterozygous.
    pub fn thinned(&self, study: &Study, gap: f64) -> Vec<usize> {
        let homozygosity =
            |&index: &usize| study.markers[self.markers[index]].frequencies.iter().map(|p| p * p).sum::<f64>();
        let (mut kept, mut next) = (Vec::new(), 0);
        while next < self.markers.len() {
            let candidates = (next..self.markers.len())
                .take_while(|&index| self.positions[index][0] < self.positions[next][0] + 0.5 * gap);
            let best = candidates.min_by(|a, b| homozygosity(a).total_cmp(&homozygosity(b))).unwrap_or(next);
            kept.push(self.markers[best]);
            next = self
                .positions
                .partition_point(|position| position[0] < self.positions[best][0] + gap - SAME_PLACE)
                .max(best + 1);
        }
        kept
    }
}

/// Markers in linkage disequilibrium make the sharing of common haplotypes look like descent, if founders are untyped.
/// This correlates neighbours' allele counts over unrelated people: the typed founders, or else one of each family.
pub fn disequilibrium_warning(study: &Study, segments: &[Segment]) -> Option<String> {
    const NEAR_CM: f64 = 2.0;
    const MOST_PEOPLE: usize = 300;
    let (mut people, mut has_untyped) = (Vec::new(), false);
    for family in study.families.iter().take(MOST_PEOPLE) {
        let typed = family.typed();
        let founders: Vec<usize> = family.pedigree.founders().filter(|&founder| typed[founder]).collect();
        has_untyped |= founders.len() < family.pedigree.founders().count();
        people.extend(
            founders
                .iter()
                .copied()
                .chain(typed.iter().position(|&typed| typed).filter(|_| founders.is_empty()))
                .map(|person| (family, person)),
        );
    }
    let dosages = |marker: usize| {
        let frequencies = &study.markers[marker].frequencies;
        let commonest =
            (0..frequencies.len()).max_by(|&a, &b| frequencies[a].total_cmp(&frequencies[b])).unwrap_or(0) as u8;
        people.iter().map(move |&(family, person)| family.at(marker)[person]).map(move |genotype| {
            (!genotype.contains(&UNREAD)).then(|| genotype.iter().filter(|&&allele| allele == commonest).count() as f64)
        })
    };
    let neighbours = segments
        .iter()
        .filter(|_| has_untyped)
        .flat_map(|segment| segment.markers.windows(2).zip(segment.positions.windows(2)));
    let pair = |markers: &[usize]| {
        let (x, y): (Vec<f64>, Vec<f64>) =
            dosages(markers[0]).zip(dosages(markers[1])).filter_map(|(x, y)| x.zip(y)).unzip();
        let r2 = summary::correlation(&x, &y).powi(2);
        (r2.is_finite() && x.len() >= 5).then_some((r2, (x.len() - 1) as f64))
    };
    let pairs: Vec<(f64, f64)> =
        neighbours.filter(|(_, at)| at[1][0] - at[0][0] < NEAR_CM).filter_map(|(markers, _)| pair(markers)).collect();
    // Without disequilibrium, r squared has a mean of 1 / (n - 1).
    let excess = pairs.iter().map(|(r2, df)| r2 - df.recip()).sum::<f64>() / pairs.len() as f64;
    let chance = |statistic: f64, df: usize| Distribution::chi_square(df as f64).tail(statistic, true);
    let is_widespread = excess > 0.03 && chance(pairs.iter().map(|(r2, df)| r2 * df).sum(), pairs.len()) < 1e-5;
    let strong = pairs.iter().filter(|(r2, df)| *r2 > 0.16 && chance(r2 * df, 1) < 1e-5 / pairs.len() as f64).count();
    (is_widespread || strong > 0).then(|| {
        let extent = if is_widespread { format!("mean r² {excess:.2}") } else { words::count(strong, "pair") };
        format!("neighbouring markers are in linkage disequilibrium ({extent}) and some founders are untyped, which fakes linkage; use `thin_markers`")
    })
}
