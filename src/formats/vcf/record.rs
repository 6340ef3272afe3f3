//! One line of a VCF.

use super::{FIXED_COLUMNS, Options};
use crate::base::simd::vectorized;
use crate::base::{Result, words};
use crate::genetics::population::row::{CODES, MISSING, put, words_for};

/// What the file held, before any option was applied.
#[derive(Clone, Copy, Debug, Default)]
pub struct Census {
    pub records: usize,
    pub multiallelic: usize,
    pub filtered: usize,
    /// Calls with no allele, calls such as `0/.`, and calls such as `0|1`.
    pub missing: usize,
    pub half: usize,
    pub phased: usize,
    /// Calls with a depth of 0, and with one below the least allowed.
    pub no_reads: usize,
    pub shallow: usize,
    /// Calls with no depth to hold against that.
    pub unmeasured: usize,
}

impl Census {
    pub(super) fn add(&mut self, more: &Self) {
        self.records += more.records;
        self.multiallelic += more.multiallelic;
        self.filtered += more.filtered;
        self.missing += more.missing;
        self.half += more.half;
        self.phased += more.phased;
        self.no_reads += more.no_reads;
        self.shallow += more.shallow;
        self.unmeasured += more.unmeasured;
    }
}

pub struct Record<'a> {
    pub chromosome: &'a str,
    pub position: f64,
    pub id: &'a str,
    pub reference: &'a str,
    pub alternatives: &'a str,
    /// A packed row for each ALT allele. A call with one allele is a homozygote.
    pub calls: Vec<u8>,
    /// The same for the phase, or nothing if no call has any.
    pub phase: Vec<u8>,
    /// A mask of those with one allele, or nothing if there are none.
    pub single: Vec<u64>,
    pub census: Census,
}

/// An allele's number or `.`, and what follows it.
#[inline(always)]
fn allele(text: &[u8]) -> Option<(Option<u32>, &[u8])> {
    let digits = text.iter().take(6).take_while(|byte| byte.is_ascii_digit()).count();
    match text {
        [b'.', rest @ ..] => Some((None, rest)),
        _ => (digits > 0).then(|| {
            (
                Some(text[..digits].iter().fold(0, |number, digit| 10 * number + u32::from(digit - b'0'))),
                &text[digits..],
            )
        }),
    }
}

impl<'a> Record<'a> {
    pub fn parse(line: &'a [u8], ids: &[String], options: Options) -> Result<Self> {
        let Some(end) = memchr::memchr_iter(b'\t', line).nth(FIXED_COLUMNS.len() - 1) else {
            bail!("it ends before its first call"; "the file is cut short, or its columns are not parted by tabs");
        };
        let fixed: Vec<&str> =
            str::from_utf8(&line[..end]).map_err(|_| error!("it is not UTF-8 text"))?.split('\t').collect();
        let position = fixed[1].parse::<f64>().ok().filter(|position| position.fract() == 0.0 && *position >= 0.0);
        let position = position.ok_or_else(|| error!("`{}` is not a position", words::shorten(fixed[1], 30)))?;
        let (rows, stride) = (fixed[4].split(',').count(), ids.len().div_ceil(4));
        let census = Census {
            records: 1,
            multiallelic: usize::from(rows > 1),
            filtered: usize::from(!matches!(fixed[6], "PASS" | "." | "NA")),
            ..Census::default()
        };
        let [calls, phase] = [0; 2].map(|_| vec![0; rows * stride]);
        let mut record = Self {
            chromosome: fixed[0],
            position,
            id: fixed[2],
            reference: fixed[3],
            alternatives: fixed[4],
            calls,
            phase,
            single: Vec::new(),
            census,
        };
        if fixed[8].split(':').next() != Some("GT") {
            bail!("its FORMAT is {}, which does not start with GT", fixed[8]; "only called genotypes are read, and not dosages");
        }
        let (text, depth_field) = (&line[end + 1..], fixed[8].split(':').position(|key| key == "DP"));
        let done = if rows == 1 && fixed[4] != "." && fixed[8] == "GT" && options.least_depth == 0 {
            record.plain_calls(text, ids.len())
        } else {
            0
        };
        record.any_calls(&text[4 * done..], ids, done, depth_field, options.least_depth)?;
        // Phase within a set says nothing across sets.
        if record.census.phased == 0 || fixed[8].split(':').any(|key| key == "PS") {
            record.phase.clear();
        }
        Ok(record)
    }

    /// Reads runs of 64 calls as long as each is 0, 1 or `.` twice, and gives how many it read.
    fn plain_calls(&mut self, text: &[u8], people: usize) -> usize {
        const RUN: usize = 64;
        let runs = text.as_chunks::<{ 4 * RUN }>().0.iter().take((people - 1) / RUN);
        vectorized(
            #[inline(always)]
            || {
                let mut done = 0;
                for (run, (calls, phase)) in runs.zip(
                    self.calls
                        .as_chunks_mut::<{ RUN / 4 }>()
                        .0
                        .iter_mut()
                        .zip(self.phase.as_chunks_mut::<{ RUN / 4 }>().0),
                ) {
                    let (mut codes, mut counts) = ([0u8; RUN], 0u32);
                    for (code, &call) in codes.iter_mut().zip(run.as_chunks::<4>().0) {
                        let call = u32::from_le_bytes(call);
                        let is = |pattern: &[u8; 4], mask: u32| u32::from(call & mask == u32::from_le_bytes(*pattern));
                        let (phased, missing) = (is(b"0|0\t", !0x0001_0001), is(b"./.\t", !0) | is(b".|.\t", !0));
                        let (valid, first, second) =
                            (phased | missing | is(b"0/0\t", !0x0001_0001), call & 1, call >> 16 & 1);
                        let called = (3 - (first | second) - 2 * (first & second)) ^ missing << 1;
                        *code = (called | phased << 4 | (phased & first) << 5) as u8;
                        counts += valid | missing << 8 | phased << 16;
                    }
                    if counts & 0xff != RUN as u32 {
                        break;
                    }
                    for ((calls, phase), &four) in calls.iter_mut().zip(phase).zip(codes.as_chunks::<4>().0) {
                        let packed = |shift: u32| {
                            ((u32::from_le_bytes(four) >> shift & 0x0303_0303).wrapping_mul(0x0104_1040) >> 24) as u8
                        };
                        (*calls, *phase) = (packed(0), packed(4));
                    }
                    self.census.missing += (counts >> 8 & 0xff) as usize;
                    self.census.phased += (counts >> 16) as usize;
                    done += RUN;
                }
                done
            },
        )
    }

    fn any_calls(
        &mut self,
        text: &[u8],
        ids: &[String],
        first: usize,
        depth_field: Option<usize>,
        least_depth: u32,
    ) -> Result<()> {
        let found = first + 1 + memchr::memchr_iter(b'\t', text).count();
        if found != ids.len() {
            bail!("it has {} for {}", words::count(found, "call"), words::count(ids.len(), "person"); "the file is cut short, or the line is damaged");
        }
        let (stride, most) = (
            ids.len().div_ceil(4),
            if self.alternatives == "." { 0 } else { self.alternatives.split(',').count() as u32 },
        );
        for (person, field) in (first..).zip(text.split(|&byte| byte == b'\t')) {
            let parts = allele(field).and_then(|(first, rest)| match rest {
                [separator @ (b'/' | b'|'), rest @ ..] => {
                    allele(rest).map(|(second, rest)| ([first, second], Some(*separator), rest))
                }
                _ => Some(([first, None], None, rest)),
            });
            let Some((mut alleles, separator, rest)) = parts.filter(|(alleles, _, rest)| {
                matches!(rest, [] | [b':', ..]) && alleles.iter().all(|&allele| allele <= Some(most))
            }) else {
                bail!("the call of {} is `{}`", ids[person], words::shorten(&String::from_utf8_lossy(field), 30); "it needs one or two alleles, each `.` or from 0 to {most}");
            };
            let (called, is_phased) =
                (alleles.iter().flatten().count(), separator == Some(b'|') && !alleles.contains(&None));
            self.census.missing += usize::from(called == 0);
            self.census.half += usize::from(called == 1 && separator.is_some());
            self.census.phased += usize::from(is_phased);
            if let Some(depth) = depth_field
                .filter(|_| called > 0)
                .and_then(|field| allele(rest.split(|&byte| byte == b':').nth(field)?)?.0)
            {
                self.census.no_reads += usize::from(depth == 0);
                self.census.shallow += usize::from(depth < least_depth);
                alleles = alleles.map(|allele| allele.filter(|_| depth >= least_depth));
            } else {
                self.census.unmeasured += usize::from(called > 0 && least_depth > 0);
            }
            if let [Some(only), None] | [None, Some(only)] = alleles {
                self.single.resize(words_for(ids.len()), 0);
                self.single[person / 64] |= 1 << (person % 64);
                alleles = [Some(only); 2];
            }
            for (counted, (calls, phase)) in (1..).zip(self.calls.chunks_mut(stride).zip(self.phase.chunks_mut(stride)))
            {
                let [first, second] = alleles.map(|allele| u8::from(allele == Some(counted)));
                put(calls, person, CODES[usize::from(if alleles[0].is_none() { MISSING } else { first + second })]);
                put(phase, person, u8::from(is_phased) * (1 + 2 * first));
            }
        }
        Ok(())
    }
}
