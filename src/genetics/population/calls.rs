//! The packed matrix of calls, and views of it. It has the layout of a PLINK .bed file, so one is mapped as it is.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use memmap2::Mmap;

use super::row::{COPIES, MISSING, Row, mask_of};
use crate::base::{Result, files, limits, parallel, progress};
use crate::genetics::pedigree::Sex;

/// Variants are handed to a thread this many at a time.
pub const BLOCK: usize = 256;
/// The blocks whose results are held at once.
const BATCH: usize = 32;
/// So many calls can be read from any offset in one 64-bit word.
const PIECE: usize = 28;

type Stamp = Option<(u64, Option<SystemTime>)>;

enum Bytes {
    Owned(Vec<u8>),
    Mapped { map: Mmap, skip: usize, file: File, path: PathBuf, stamp: Stamp },
}

/// A row for each variant, with two bits for each person.
pub struct Store {
    bytes: Bytes,
    /// In the same layout, if any call is phased: 0 for one that is not, else 1, or 3 if it has the counted allele first.
    phase: Option<Vec<u8>>,
}

fn stamp(file: &File) -> Stamp {
    file.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok()))
}

impl Store {
    pub fn owned(bytes: Vec<u8>, phase: Option<Vec<u8>>) -> Self {
        Self { bytes: Bytes::Owned(bytes), phase }
    }

    /// The rows start after `skip` bytes.
    pub fn mapped(path: &Path, skip: usize) -> Result<Self> {
        let file = files::open(path)?;
        // SAFETY: another program could change the file. `Calls::verify` looks for that before each analysis.
        let map = unsafe { Mmap::map(&file) }.map_err(|cause| error!("cannot read {}: {cause}", path.display()))?;
        Ok(Self { bytes: Bytes::Mapped { map, skip, stamp: stamp(&file), file, path: path.to_owned() }, phase: None })
    }

    fn bytes(&self) -> &[u8] {
        match &self.bytes {
            Bytes::Owned(bytes) => bytes,
            Bytes::Mapped { map, skip, .. } => &map[*skip..],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ploidy {
    Autosome,
    /// Diploid in everyone, but no autosome.
    Pseudoautosomal,
    X,
    Y,
    Mitochondrial,
}

impl Ploidy {
    pub const ALL: [Self; 5] = [Self::Autosome, Self::Pseudoautosomal, Self::X, Self::Y, Self::Mitochondrial];

    pub fn of(chromosome: &str) -> Self {
        match chromosome {
            "X" => Self::X,
            "Y" => Self::Y,
            "XY" => Self::Pseudoautosomal,
            "MT" => Self::Mitochondrial,
            _ => Self::Autosome,
        }
    }

    /// How many copies a person has. Unknown sex counts as two of the X and one of the Y.
    pub fn copies(self, sex: Option<Sex>) -> u8 {
        match (self, sex) {
            (Self::Y, Some(Sex::Female)) => 0,
            (Self::Y | Self::Mitochondrial, _) | (Self::X, Some(Sex::Male)) => 1,
            _ => 2,
        }
    }
}

#[derive(Clone)]
pub struct Calls {
    store: Arc<Store>,
    stride: usize,
    /// Each variant's row in the store.
    rows: Arc<Vec<usize>>,
    pub ploidy: Arc<Vec<Ploidy>>,
    /// Each person's column in the store.
    columns: Arc<Vec<usize>>,
    /// Short runs of those columns: where each starts, and its length. `None` for all of them.
    pieces: Option<Arc<Vec<[usize; 2]>>>,
    pub sexes: Arc<Vec<Option<Sex>>>,
    /// For each ploidy, who has no copy, one and two.
    masks: Arc<[[Vec<u64>; 3]; 5]>,
}

impl Calls {
    pub fn new(store: Store, ploidy: Vec<Ploidy>, sexes: Vec<Option<Sex>>) -> Self {
        let (rows, columns) = (Arc::new((0..ploidy.len()).collect()), Arc::new((0..sexes.len()).collect()));
        let (stride, masks) = (sexes.len().div_ceil(4), Arc::default());
        Self {
            store: store.into(),
            stride,
            rows,
            ploidy: ploidy.into(),
            columns,
            pieces: None,
            sexes: Arc::default(),
            masks,
        }
        .with_sexes(sexes)
    }

    pub fn people(&self) -> usize {
        self.columns.len()
    }

    pub fn variants(&self) -> usize {
        self.rows.len()
    }

    pub fn is_phased(&self) -> bool {
        self.store.phase.is_some()
    }

    /// Fails if the mapped file has been written over, since reading it would then give other calls, or a crash.
    pub fn verify(&self) -> Result<()> {
        match &self.store.bytes {
            Bytes::Mapped { file, path, stamp: then, .. } if stamp(file) != *then => {
                bail!("{} has changed since it was read", path.display(); "read it again")
            }
            _ => Ok(()),
        }
    }

    pub fn with_sexes(&self, sexes: Vec<Option<Sex>>) -> Self {
        let having = |ploidy: Ploidy, copies: u8| {
            mask_of(sexes.len(), (0..sexes.len()).filter(|&person| ploidy.copies(sexes[person]) == copies))
        };
        Self {
            masks: Ploidy::ALL.map(|ploidy| [0, 1, 2].map(|copies| having(ploidy, copies))).into(),
            sexes: sexes.into(),
            ..self.clone()
        }
    }

    pub fn with_variants(&self, kept: &[usize]) -> Self {
        let (rows, ploidy) = kept.iter().map(|&variant| (self.rows[variant], self.ploidy[variant])).unzip();
        Self { rows: Arc::new(rows), ploidy: Arc::new(ploidy), ..self.clone() }
    }

    pub fn with_samples(&self, kept: &[usize]) -> Self {
        if kept.iter().copied().eq(0..self.people()) {
            return self.clone();
        }
        let columns: Vec<usize> = kept.iter().map(|&person| self.columns[person]).collect();
        let pieces = columns
            .chunk_by(|a, b| a + 1 == *b)
            .flat_map(|run| run.chunks(PIECE))
            .map(|piece| [piece[0], piece.len()])
            .collect();
        Self { pieces: Some(Arc::new(pieces)), columns: columns.into(), ..self.clone() }
            .with_sexes(kept.iter().map(|&person| self.sexes[person]).collect())
    }

    pub fn of_ploidy(&self, ploidy: Ploidy) -> Vec<usize> {
        (0..self.variants()).filter(|&variant| self.ploidy[variant] == ploidy).collect()
    }

    pub fn autosomes(&self) -> Result<Self> {
        match self.of_ploidy(Ploidy::Autosome) {
            kept if kept.is_empty() => bail!("there are no variants on the autosomes"),
            kept => Ok(self.with_variants(&kept)),
        }
    }

    /// Who has no copy of this variant, who one, and who two.
    #[inline]
    pub fn copies_held(&self, variant: usize) -> &[Vec<u64>; 3] {
        &self.masks[self.ploidy[variant] as usize]
    }

    /// The code after the last person's, if the row's last byte has room for one.
    pub fn padding(&self, variant: usize) -> Option<u8> {
        let spare = Some(self.people() % 4).filter(|&used| used > 0 && self.pieces.is_none())?;
        Some(self.store.bytes()[(self.rows[variant] + 1) * self.stride - 1] >> (2 * spare) & 3)
    }

    /// As it is stored.
    pub fn read_raw(&self, variant: usize, row: &mut Row) {
        let source = &self.store.bytes()[self.rows[variant] * self.stride..][..self.stride];
        row.fill(self.people(), |packed| match &self.pieces {
            None => bytemuck::cast_slice_mut(packed)[..source.len()].copy_from_slice(source),
            Some(pieces) => gather(source, pieces, packed),
        });
    }

    /// A call that its person cannot have is missing: a heterozygote with one copy, or a woman's on the Y.
    pub fn read(&self, variant: usize, row: &mut Row) {
        self.read_raw(variant, row);
        if self.ploidy[variant] as usize > Ploidy::Pseudoautosomal as usize {
            let [absent, haploid, _] = self.copies_held(variant);
            row.blank(|word, row| row.called[word] & (absent[word] | haploid[word] & !row.homozygous[word]));
        }
    }

    pub fn row(&self, variant: usize) -> Row {
        let mut row = Row::default();
        self.read(variant, &mut row);
        row
    }

    /// Whether each of a person's two chromosomes has the counted allele, if the call is phased.
    pub fn phase(&self, variant: usize, person: usize) -> Option<[bool; 2]> {
        let (at, shift) = (self.rows[variant] * self.stride + self.columns[person] / 4, self.columns[person] % 4 * 2);
        let (phase, copies) =
            (self.store.phase.as_ref()?[at] >> shift & 3, COPIES[usize::from(self.store.bytes()[at] >> shift & 3)]);
        (phase != 0 && copies != MISSING).then_some(if copies == 1 {
            [phase == 3, phase != 3]
        } else {
            [copies == 2; 2]
        })
    }

    /// Does `work` on each block of variants, on all threads, and hands the results to `keep` in order.
    pub fn scan<T: Send>(
        &self,
        work: impl Fn(Range<usize>) -> Result<T> + Sync,
        mut keep: impl FnMut(T),
    ) -> Result<()> {
        self.try_scan(work, |result| {
            keep(result);
            Ok(())
        })
    }

    pub fn try_scan<T: Send>(
        &self,
        work: impl Fn(Range<usize>) -> Result<T> + Sync,
        mut keep: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        progress::begin(self.variants());
        let blocks: Vec<Range<usize>> =
            (0..self.variants()).step_by(BLOCK).map(|first| first..(first + BLOCK).min(self.variants())).collect();
        for batch in blocks.chunks(BATCH) {
            let results = parallel::map(batch, batch.len() * self.people() * 16, |block| {
                work(block.clone()).inspect(|_| progress::advance(block.len()))
            })?;
            results.into_iter().try_for_each(&mut keep)?;
        }
        Ok(())
    }

    /// `f` of each variant.
    pub fn each<T: Send>(&self, f: impl Fn(usize, &Row) -> Result<T> + Sync) -> Result<Vec<T>> {
        limits::reserve::<T>(self.variants())?;
        let mut all = Vec::with_capacity(self.variants());
        let work = |block: Range<usize>| {
            let mut row = Row::default();
            block.map(|variant| (self.read(variant, &mut row), f(variant, &row)).1).collect::<Result<Vec<T>>>()
        };
        self.scan(work, |results| all.extend(results))?;
        Ok(all)
    }
}

fn gather(source: &[u8], pieces: &[[usize; 2]], packed: &mut [u64]) {
    let (mut word, mut filled, mut next) = (0u64, 0, 0);
    for &[first, length] in pieces {
        let rest = &source[first / 4..];
        let bytes =
            rest.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|i| rest.get(i).copied().unwrap_or(0)));
        let bits = u64::from_le_bytes(bytes) >> (first % 4 * 2) & ((1 << (2 * length)) - 1);
        word |= bits << filled;
        filled += 2 * length;
        if filled >= 64 {
            filled -= 64;
            (packed[next], next, word) = (word.to_le(), next + 1, bits >> (2 * length - filled));
        }
    }
    packed.get_mut(next).into_iter().for_each(|last| *last = word.to_le());
}
