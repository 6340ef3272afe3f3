//! The Variant Call Format. Each ALT allele becomes a variant that counts it, against all the record's other alleles.

mod record;
mod write;

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use super::variants::Listing;
use crate::base::{Result, files, limits, parallel, words};
use crate::data::{Label, Table, Vector};
use crate::genetics::pedigree::Sex;
use crate::genetics::population::row::{CODES, MISSING, members, put};
use crate::genetics::population::{Genotypes, Ploidy, Sample, Store, chromosome_name};
pub use record::Census;
use record::Record;
pub use write::write;

const FIXED_COLUMNS: [&str; 9] = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"];
/// Text is read this many bytes at a time, which stay in the cache while they are parsed.
const PIECE: usize = 1 << 21;

/// What becomes of a call with one allele, such as `0/.` or `1`, in someone who has two chromosomes there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HalfCalls {
    Missing,
    Homozygous,
}

#[derive(Clone, Copy)]
pub struct Options {
    pub half_calls: HalfCalls,
    /// A call with a lower DP is missing.
    pub least_depth: u32,
    pub passing_only: bool,
}

#[derive(Default)]
struct Reader {
    ids: Vec<String>,
    lines: usize,
    listing: Listing,
    records: Vec<f64>,
    bytes: Vec<u8>,
    phase: Vec<u8>,
    /// Variants on the X, and who has one allele at each.
    on_x: Vec<(usize, Vec<u64>)>,
    census: Census,
    /// Calls with one allele that no lack of a chromosome explains.
    strays: usize,
}

pub fn read(path: &Path, options: Options, notes: &mut Vec<String>) -> Result<(Genotypes, Census)> {
    let (mut source, mut reader) = (files::reader(path)?, Reader::default());
    let outcome = reader
        .consume(&mut source, options)
        .and_then(|()| check_end(path))
        .and_then(|()| reader.finish(options, notes));
    outcome.map_err(|error| error.within(path.display()))
}

/// A BGZF file that is cut between two blocks is still valid gzip, but lacks the empty block that ends it.
fn check_end(path: &Path) -> Result<()> {
    let (mut file, mut ends) = (files::open(path)?, [[0; 28]; 2]);
    let is_read = file
        .read_exact(&mut ends[0])
        .and_then(|()| file.seek(SeekFrom::End(-28)))
        .and_then(|_| file.read_exact(&mut ends[1]))
        .is_ok();
    let is_block = |bytes: &[u8; 28]| bytes.starts_with(&[0x1f, 0x8b, 8, 4]) && bytes[12..14] == *b"BC";
    if is_read && is_block(&ends[0]) && !is_block(&ends[1]) {
        bail!("it is cut short, since it lacks the block that ends a BGZF file"; "copy or download it again");
    }
    Ok(())
}

impl Reader {
    fn consume(&mut self, source: &mut dyn Read, options: Options) -> Result<()> {
        let (mut text, mut filled) = (vec![0; PIECE], 0);
        loop {
            limits::check()?;
            let more = source.read(&mut text[filled..]).map_err(
                |cause| error!("it cannot be read past line {}: {cause}", self.lines; "it is cut short or damaged"),
            )?;
            filled += more;
            if more == 0 {
                // A last call that is cut to one allele would read as haploid.
                let last = text[..filled].rsplit(|&byte| byte == b'\t').next().unwrap_or_default();
                if (1..3).contains(&last.len()) && !last.contains(&b'\n') {
                    let line = self.lines + 1 + memchr::memchr_iter(b'\n', &text[..filled]).count();
                    bail!("line {line} ends in the middle of a call"; "the file is cut short, or needs a line break at its end");
                }
                return self.take(&text[..filled], options);
            } else if filled == text.len() {
                let end = memchr::memrchr(b'\n', &text).map_or(0, |last| last + 1);
                self.take(&text[..end], options)?;
                text.copy_within(end.., 0);
                filled -= end;
                text.resize(text.len().max(8 * filled), 0);
            }
        }
    }

    fn header(&mut self, line: &[u8]) -> Result<()> {
        let text = str::from_utf8(line).map_err(|_| error!("line {} is not text", self.lines; "the name of a compressed file must end in .gz, and BCF is not read"))?;
        let names: Vec<&str> = text.split('\t').collect();
        if !names.iter().zip(FIXED_COLUMNS).all(|(name, fixed)| name.eq_ignore_ascii_case(fixed)) {
            bail!("line {} is not the header of a VCF", self.lines; "after the ## lines come {}, parted by tabs", FIXED_COLUMNS.join(" "));
        } else if names.len() <= FIXED_COLUMNS.len() {
            bail!("it lists sites, but no people");
        }
        self.ids = names[FIXED_COLUMNS.len()..].iter().map(|&id| id.to_owned()).collect();
        Ok(())
    }

    fn take(&mut self, text: &[u8], options: Options) -> Result<()> {
        let (mut lines, mut start) = (Vec::new(), 0);
        for end in
            memchr::memchr_iter(b'\n', text).chain((!text.is_empty() && !text.ends_with(b"\n")).then_some(text.len()))
        {
            let line = text[std::mem::replace(&mut start, end + 1)..end].trim_ascii_end();
            self.lines += 1;
            match line {
                [] | [b'#', b'#', ..] => {}
                _ if self.ids.is_empty() => self.header(line)?,
                _ => lines.push((self.lines, line)),
            }
        }
        let records = parallel::map(&lines, text.len() / 8, |&(number, line)| {
            Record::parse(line, &self.ids, options).map_err(|error| error.within(format_args!("line {number}")))
        })?;
        records.into_iter().for_each(|record| self.add(record, options));
        Ok(())
    }

    fn add(&mut self, record: Record, options: Options) {
        self.census.add(&record.census);
        if options.passing_only && record.census.filtered > 0 {
            return;
        }
        let (stride, first) = (self.ids.len().div_ceil(4), self.records.len());
        self.bytes.extend(&record.calls);
        if !record.phase.is_empty() {
            self.phase.resize(first * stride, 0);
            self.phase.extend(&record.phase);
        }
        let ploidy = Ploidy::of(&chromosome_name(record.chromosome));
        for (variant, allele) in (first..).zip(record.alternatives.split(',')) {
            self.listing.push(record.chromosome, record.id, record.position, [allele, record.reference]);
            self.records.push(self.census.records as f64);
            match ploidy {
                Ploidy::X => self.on_x.push((variant, record.single.clone())),
                Ploidy::Y | Ploidy::Mitochondrial => {}
                _ => members(record.single.iter().copied()).for_each(|person| self.stray(variant, person, options)),
            }
        }
    }

    fn place(&self, variant: usize, person: usize) -> (usize, usize) {
        (variant * self.ids.len().div_ceil(4) + person / 4, person % 4 * 2)
    }

    fn is_called(&self, variant: usize, person: usize) -> bool {
        let (at, shift) = self.place(variant, person);
        self.bytes[at] >> shift & 3 != CODES[usize::from(MISSING)]
    }

    fn stray(&mut self, variant: usize, person: usize, options: Options) {
        self.strays += usize::from(variant == 0 || self.records[variant] != self.records[variant - 1]);
        if options.half_calls == HalfCalls::Missing {
            let (at, shift) = self.place(variant, person);
            self.bytes[at] &= !(3 << shift);
            put(&mut self.bytes[at..], person % 4, CODES[usize::from(MISSING)]);
        }
    }

    /// A man has one allele at most of the variants of the X where anyone has. Where the men have two, the variant is
    /// pseudoautosomal. Gives each person's sex, and those variants.
    fn settle_x(&mut self, options: Options) -> (Vec<Option<Sex>>, Vec<usize>) {
        let (on_x, people) = (std::mem::take(&mut self.on_x), self.ids.len());
        let is_single =
            |single: &[u64], person: usize| single.get(person / 64).is_some_and(|word| word >> (person % 64) & 1 == 1);
        let mut tallies = vec![[0; 2]; people];
        for (variant, single) in on_x.iter().filter(|entry| !entry.1.is_empty()) {
            (0..people)
                .filter(|&person| self.is_called(*variant, person))
                .for_each(|person| tallies[person][usize::from(is_single(single, person))] += 1);
        }
        // Stray half calls at a few variants do not make a man.
        let is_man = |&[two, one]: &[usize; 2]| one > two && (self.census.half == 0 || 4 * one > on_x.len());
        let has_men = tallies.iter().any(is_man);
        let sexes: Vec<Option<Sex>> = tallies
            .iter()
            .map(|tally| {
                (is_man(tally).then_some(Sex::Male)).or((has_men && tally[0] > 4 * tally[1]).then_some(Sex::Female))
            })
            .collect();
        let mut pseudoautosomal = Vec::new();
        for (variant, single) in on_x {
            let men = (0..people).filter(|&person| sexes[person] == Some(Sex::Male) && self.is_called(variant, person));
            let is_diploid = men.map(|man| if is_single(&single, man) { -1 } else { 1 }).sum::<i64>() > 0;
            pseudoautosomal.extend(is_diploid.then_some(variant));
            members(single.into_iter())
                .filter(|&person| is_diploid || sexes[person] != Some(Sex::Male))
                .for_each(|person| self.stray(variant, person, options));
        }
        (sexes, pseudoautosomal)
    }

    fn finish(mut self, options: Options, notes: &mut Vec<String>) -> Result<(Genotypes, Census)> {
        if self.ids.is_empty() {
            bail!("it has no #CHROM line, so it is not a VCF");
        }
        let has_x = !self.on_x.is_empty();
        let ((sexes, pseudoautosomal), census) = (self.settle_x(options), self.census);
        let men = sexes.iter().filter(|&&sex| sex == Some(Sex::Male)).count();
        let fate = if options.half_calls == HalfCalls::Missing {
            "missing; `half_calls: \"homozygous\"` keeps them"
        } else {
            "homozygous"
        };
        let remarks = [
            (census.unmeasured > 0, format!("{} with no DP: kept", words::count(census.unmeasured, "call"))),
            (
                census.multiallelic > 0,
                format!(
                    "{} with several ALT alleles became a variant for each",
                    words::count(census.multiallelic, "record")
                ),
            ),
            (
                men > 0,
                format!(
                    "the {men} people with one allele on the X were taken as male, those with two as female, and the {} where the men have two as XY",
                    words::count(pseudoautosomal.len(), "variant")
                ),
            ),
            (
                has_x && men == 0,
                "no one's sex is known, so everyone counts as diploid on the X; give it with `set_samples`".to_owned(),
            ),
            (self.strays > 0, format!("{} with one allele of two: taken as {fate}", words::count(self.strays, "call"))),
            (
                census.no_reads > 0 && options.least_depth == 0,
                format!(
                    "{} with a depth of 0: kept; unless they were imputed, use `min_depth: 1`",
                    words::count(census.no_reads, "call")
                ),
            ),
            (
                census.shallow > 0,
                format!("{} below `min_depth`: taken as missing", words::count(census.shallow, "call")),
            ),
            (
                census.filtered > 0,
                format!(
                    "{} failed a FILTER: {}",
                    words::count(census.filtered, "record"),
                    if options.passing_only { "left out" } else { "kept; `passing: true` leaves them out" }
                ),
            ),
        ];
        notes.extend(remarks.into_iter().filter(|remark| remark.0).map(|remark| remark.1));
        let (mut variants, both) =
            (self.listing.finish(Table::new([("record", Vector::from(self.records))])?), Label::from("XY"));
        pseudoautosomal
            .into_iter()
            .for_each(|variant| Arc::make_mut(&mut variants.chromosomes)[variant] = Some(both.clone()));
        let phase = (!self.phase.is_empty()).then(|| (self.phase.resize(self.bytes.len(), 0), self.phase).1);
        let samples = self.ids.iter().zip(sexes).map(|(id, sex)| Sample { sex, ..Sample::named(id) }).collect();
        Ok((Genotypes::new(Store::owned(self.bytes, phase), samples, Table::default(), variants)?, census))
    }
}
