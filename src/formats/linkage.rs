//! The LINKAGE package's data file, and its pedigree file from before or after `makeped`.

use std::path::Path;

use foldhash::HashMap;

use super::merlin;
use super::pedigree::{Column, LEADING, PedigreeOptions, lines, records};
use crate::base::{Result, files};
use crate::genetics::linkage::MapFunction;
use crate::genetics::linkage::disease::{Condition, Disease, Rule};
use crate::genetics::study::{Marker, Study};
use crate::numeric::arithmetic::Comparison;

/// Lines of numbers. What follows `<<` or `#` is a comment, and may name a locus.
struct Lines<'a>(std::vec::IntoIter<(usize, Vec<f64>, &'a str)>);

impl<'a> Lines<'a> {
    fn new(text: &'a str) -> Result<Self> {
        let mut found = Vec::new();
        for (line, text) in lines(text) {
            let mut numbers = Vec::new();
            for word in text.split(['<', '#']).next().unwrap_or_default().split_whitespace() {
                match word.trim_end_matches(',').replace(',', ".").parse() {
                    Ok(number) => numbers.push(number),
                    Err(_)
                        if word.starts_with(|c: char| c.is_ascii_digit())
                            && word.contains([',', ';'])
                            && !word.contains(char::is_alphabetic) =>
                    {
                        bail!("line {line}: `{word}` is not a number"; "part the numbers with spaces")
                    }
                    Err(_) => break,
                }
            }
            let name = text.split_once('#').and_then(|(_, name)| name.split_whitespace().next());
            found.extend((!numbers.is_empty()).then(|| (line, numbers, name.unwrap_or_default())));
        }
        Ok(Self(found.into_iter()))
    }

    /// The next so many numbers, which start a line and may fill several, with the first line's name.
    fn take(&mut self, count: usize, what: &str) -> Result<(Vec<f64>, &'a str)> {
        let (mut numbers, mut first) = (Vec::new(), None);
        while numbers.len() < count {
            let (line, more, name) = self.0.next().ok_or_else(|| error!("the file ends before {what}"))?;
            if let Some((start, _)) = first
                && numbers.len() + more.len() > count
            {
                bail!("line {start} has too few numbers for {what}, which needs {count}");
            }
            numbers.extend(more);
            first.get_or_insert((line, name));
        }
        numbers.truncate(count);
        Ok((numbers, first.unwrap_or_default().1))
    }

    fn numbers(&mut self, count: usize, what: &str) -> Result<Vec<f64>> {
        Ok(self.take(count, what)?.0)
    }
}

struct DataFile {
    columns: Vec<Column>,
    markers: Vec<Marker>,
    disease: Option<Disease>,
}

fn affection(lines: &mut Lines, frequencies: &[f64], x_linked: bool) -> Result<Disease> {
    let &[_, frequency] = frequencies else {
        bail!("the disease locus has {} alleles, and must have 2", frequencies.len())
    };
    if (frequencies[0] + frequency - 1.0).abs() > 0.005 {
        bail!("the frequencies of the disease locus do not sum to 1");
    }
    let classes = lines.numbers(1, "the number of liability classes")?[0] as usize;
    let mut rule = |class: usize| {
        let women = lines.numbers(3, "the penetrances")?;
        let men = x_linked.then(|| lines.numbers(2, "the men's penetrances")).transpose()?;
        let condition = (classes > 1).then(|| Condition {
            column: "liability".to_owned(),
            comparison: Comparison::Equal,
            value: class.to_string(),
        });
        Ok(Rule { condition, penetrance: [women[0], women[1], women[2]], hemizygous: men.map(|men| [men[0], men[1]]) })
    };
    let disease = Disease { frequency, rules: (1..=classes).map(&mut rule).collect::<Result<_>>()?, column: None };
    disease.check().map(|()| disease)
}

fn parse_data(text: &str, notes: &mut Vec<String>) -> Result<DataFile> {
    let mut lines = Lines::new(text)?;
    let head = lines.numbers(3, "the number of loci")?;
    let (loci, x_linked) = (head[0] as usize, head[2] == 1.0);
    if lines.numbers(4, "the mutation rates")?.iter().any(|&setting| setting != 0.0) {
        bail!("it asks for mutation or haplotype frequencies, which are not supported"; "set its second line to 0 0 0 0");
    }
    let order = lines.numbers(loci, "the order of the loci")?;
    let (mut data, mut marker_of) = (DataFile { columns: Vec::new(), markers: Vec::new(), disease: None }, Vec::new());
    for locus in 1..=loci {
        let (kind, name) = lines.take(2, &format!("locus {locus}"))?;
        let frequencies = lines.numbers(kind[1] as usize, &format!("the frequencies of locus {locus}"))?;
        marker_of.push((kind[0] == 3.0).then_some(data.markers.len()));
        if kind[0] == 1.0 && data.disease.is_none() {
            let disease = data.disease.insert(affection(&mut lines, &frequencies, x_linked)?);
            data.columns.extend(
                [Column::Status("affected".to_owned())]
                    .into_iter()
                    .chain((disease.rules.len() > 1).then(|| Column::Number("liability".to_owned()))),
            );
        } else if kind[0] == 3.0 {
            let (name, alleles) = (
                if name.is_empty() { format!("locus_{locus}") } else { name.to_owned() },
                (1..=frequencies.len()).map(|allele| allele.to_string()).collect(),
            );
            let mut marker = Marker {
                name,
                chromosome: if x_linked { "X" } else { "0" }.to_owned(),
                position: [0.0; 3],
                alleles,
                frequencies,
            };
            merlin::normalise(&mut marker, notes)?;
            data.columns.push(Column::Marker(marker.name.clone()));
            data.markers.push(marker);
        } else {
            bail!("locus {locus} is of type {}", kind[0]; "one affection locus (type 1) and numbered markers (type 3) are supported");
        }
    }
    let by_sex = lines.numbers(2, "the sex difference")?[0];
    let mut gaps = || -> Result<Vec<f64>> {
        let gaps = lines.numbers(loci.saturating_sub(1), "the recombination fractions")?;
        if !gaps.iter().all(|gap| (0.0..f64::INFINITY).contains(gap)) {
            bail!("a recombination fraction is negative, or not finite");
        }
        // Later programs allow centimorgans here.
        Ok(if gaps.iter().any(|&gap| gap > 0.5) {
            notes.push("a gap between loci is over 0.5, so all were taken as centimorgans".to_owned());
            gaps
        } else {
            gaps.iter().map(|&theta| MapFunction::Haldane.distance_cm(theta.min(0.499_999))).collect()
        })
    };
    let male = gaps()?;
    let female = if by_sex == 2.0 {
        gaps()?
    } else if by_sex == 1.0 {
        lines.numbers(1, "the ratio of the maps").map(|ratio| male.iter().map(|gap| gap * ratio[0]).collect())?
    } else {
        male.clone()
    };
    let (mut sorted, mut place) = (order.clone(), None::<[f64; 2]>);
    sorted.sort_by(f64::total_cmp);
    if !sorted.iter().copied().eq((1..=loci).map(|locus| locus as f64)) {
        bail!("the order of the loci does not list 1 to {loci} once each");
    }
    for (step, &locus) in order.iter().enumerate() {
        place = place.map(|[men, women]| [men + male[step - 1], women + female[step - 1]]);
        if let Some(marker) = marker_of[locus as usize - 1] {
            let [men, women] = *place.get_or_insert([0.0; 2]);
            data.markers[marker].position = [0.5 * (men + women), men, women];
        }
    }
    Ok(data)
}

/// After `makeped`, three pointers come before sex and a proband code after it.
const ADDED: usize = 4;

/// For each founder who is a copy made to break a loop, the family, its id and the original's id.
fn loop_copies(text: &str) -> Result<HashMap<(&str, &str), &str>> {
    let people: Vec<Vec<&str>> = records(text)
        .map(|(_, words)| words.into_iter().take(9).collect())
        .filter(|words: &Vec<_>| words.len() == 9 && words[8] != "0")
        .collect();
    let mut copies = HashMap::default();
    for person in people.iter().filter(|person| person[8].parse::<u32>().is_ok_and(|code| code > 1)) {
        let with_code =
            |code: &str| people.iter().find(|other| other[0] == person[0] && other[1] != person[1] && other[8] == code);
        // A proband who also breaks the first loop keeps the code 1.
        let other = with_code(person[8]).or_else(|| with_code("1").filter(|_| person[8] == "2"));
        match other.map(|other| (person[2] == "0", other[2] == "0", other)) {
            Some((true, false, other)) => copies.insert((person[0], person[1]), other[1]),
            Some((false, true, other)) => copies.insert((person[0], other[1]), person[1]),
            Some((true, true, other)) => copies.insert((person[0], person[1].max(other[1])), person[1].min(other[1])),
            _ => bail!("in family {}, person {} breaks a loop but has no copy who is a founder", person[0], person[1]),
        };
    }
    Ok(copies)
}

pub fn read(
    pedigree_file: &Path,
    data_file: &Path,
    options: &PedigreeOptions,
) -> Result<(Study, Option<Disease>, Vec<String>)> {
    let mut notes = Vec::new();
    let data =
        parse_data(&files::read_text(data_file)?, &mut notes).map_err(|error| error.within(data_file.display()))?;
    let text = files::read_text(pedigree_file)?;
    let width = LEADING.len() + data.columns.iter().map(Column::width).sum::<usize>();
    let values = |words: &[&str]| {
        words.iter().position(|word| word.starts_with("Ped:") || word.starts_with("<<")).unwrap_or(words.len())
    };
    let is_processed = records(&text.replace('/', " ")).take(5).any(|(_, words)| values(&words) == width + ADDED);
    let study = if is_processed { loop_copies(&text) } else { Ok(HashMap::default()) }.and_then(|copies| {
        merlin::assemble(&text, &data.columns, data.markers, options, notes, &mut |words| {
            words.truncate(values(words));
            if words.len() != width + if is_processed { ADDED } else { 0 } {
                bail!(
                    "it has {} values, where the data file implies {width}, or {} after `makeped`",
                    words.len(),
                    width + ADDED
                );
            } else if copies.contains_key(&(words[0], words[1])) {
                words.clear();
            } else if is_processed {
                (2..4).for_each(|parent| {
                    words[parent] = copies.get(&(words[0], words[parent])).unwrap_or(&words[parent])
                });
                words.remove(8);
                words.drain(4..7);
            }
            Ok(())
        })
    });
    let (study, notes) = study.map_err(|error| error.within(pedigree_file.display()))?;
    Ok((study, data.disease, notes))
}
